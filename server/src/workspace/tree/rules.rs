//! Which files are ignored: by git's rules, also where there is no repository, and whether or not git tracks them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::workspace::{disk, git};

/// Ignored unless a rule says otherwise.
const GENERATED: &str = "node_modules/\n__pycache__/";

/// The rules of one file.
#[derive(Clone)]
pub struct RuleFile {
    text: Arc<[u8]>,
    matcher: Arc<Gitignore>,
}

/// Those that hold in a folder, the nearest first.
pub struct Rules<'a> {
    pub own: Option<&'a RuleFile>,
    pub above: Above<'a>,
}

pub enum Above<'a> {
    Folder(&'a Rules<'a>),
    Root(&'a OuterRules),
}

/// Those that reach a root from outside.
pub struct OuterRules {
    /// Each with the folder that it speaks of, the nearest first.
    files: Vec<(PathBuf, PathBuf, Option<RuleFile>)>,
    global: Gitignore,
    generated: RuleFile,
}

impl RuleFile {
    /// Gives `known` back if the file still says the same.
    pub fn read(file: &Path, folder: &Path, known: Option<&Self>) -> Option<Self> {
        let text = disk::read_bytes(file).ok()?;
        Some(known.filter(|known| *known.text == text).cloned().unwrap_or_else(|| Self::parse(&text, folder)))
    }

    fn parse(text: &[u8], folder: &Path) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(text).trim_start_matches('\u{feff}').lines() {
            // Git too passes over a line that it cannot read.
            _ = builder.add_line(None, line);
        }
        Self { text: text.into(), matcher: Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty())) }
    }
}

impl PartialEq for RuleFile {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Rules<'_> {
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        match (self.own.and_then(|own| verdict(&own.matcher, path, is_folder)), &self.above) {
            (Some(is_ignored), _) => is_ignored,
            (None, Above::Folder(rules)) => rules.ignore(path, is_folder),
            (None, Above::Root(rules)) => rules.ignore(path, is_folder),
        }
    }
}

impl OuterRules {
    pub fn of(root: &Path) -> Self {
        let top = git::root(root).unwrap_or(root);
        let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let mut files: Vec<_> = above.map(|folder| (folder.join(".gitignore"), folder.to_owned(), None)).collect();
        let shared = git::data_folders(top).pop().unwrap_or_else(|| top.join(".git"));
        files.push((shared.join("info/exclude"), top.to_owned(), None));
        let (global, _) = GitignoreBuilder::new(top).build_global();
        Self { files, global, generated: RuleFile::parse(GENERATED.as_bytes(), root) }
    }

    /// Says whether any has changed.
    pub fn refresh(&mut self) -> bool {
        let mut has_changed = false;
        for (file, folder, known) in &mut self.files {
            let now = RuleFile::read(file, folder, known.as_ref());
            has_changed |= now != *known;
            *known = now;
        }
        has_changed
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let of_files = self.files.iter().filter_map(|(.., rules)| Some(&*rules.as_ref()?.matcher));
        let mut matchers = of_files.chain([&self.global, &*self.generated.matcher]);
        let is_cache = || is_folder && path.join("CACHEDIR.TAG").exists();
        matchers.find_map(|matcher| verdict(matcher, path, is_folder)).unwrap_or_else(is_cache)
    }
}

fn verdict(matcher: &Gitignore, path: &Path, is_folder: bool) -> Option<bool> {
    let matched = matcher.matched(path, is_folder);
    (!matched.is_none()).then(|| matched.is_ignore())
}
