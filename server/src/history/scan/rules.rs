//! Which files are ignored: by git's rules, also where there is no repository.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::workspace::{git, read_bytes};

/// Ignored unless a rule says otherwise.
const GENERATED: &str = "node_modules/\n__pycache__/";

/// The ignore rules that apply in a folder, the nearest first.
pub struct Rules<'a> {
    pub own: Option<Gitignore>,
    pub above: Above<'a>,
}

pub enum Above<'a> {
    Folder(&'a Rules<'a>),
    Root(&'a OuterRules),
}

/// The ignore rules from outside a workspace root, such as git's global ones, the nearest first.
pub struct OuterRules(Vec<Gitignore>);

/// Reads an ignore file whose patterns are relative to `folder`.
pub fn read(file: &Path, folder: &Path) -> Option<Gitignore> {
    parse(&String::from_utf8_lossy(&read_bytes(file).ok()?), folder)
}

fn parse(text: &str, folder: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.trim_start_matches('\u{feff}').lines() {
        // Git too passes over a line that it cannot read.
        _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

impl Rules<'_> {
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        match (self.own.as_ref().and_then(|own| verdict(own, path, is_folder)), &self.above) {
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
        let mut rules: Vec<Gitignore> = above.filter_map(|folder| read(&folder.join(".gitignore"), folder)).collect();
        let shared = git::data_folders(top).pop().unwrap_or_else(|| top.join(".git"));
        rules.extend(read(&shared.join("info/exclude"), top));
        rules.push(GitignoreBuilder::new(top).build_global().0);
        rules.extend(parse(GENERATED, root));
        Self(rules)
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let is_cache = || is_folder && path.join("CACHEDIR.TAG").exists();
        self.0.iter().find_map(|matcher| verdict(matcher, path, is_folder)).unwrap_or_else(is_cache)
    }
}

fn verdict(matcher: &Gitignore, path: &Path, is_folder: bool) -> Option<bool> {
    let matched = matcher.matched(path, is_folder);
    (!matched.is_none()).then(|| matched.is_ignore())
}
