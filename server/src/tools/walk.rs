//! The walk that `grep`, `find` and path completion share: ignore files obeyed, links not followed, buffers included.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use ignore::{WalkBuilder, WalkState};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Arguments, Effect, arguments::PATH, tool::object};
use crate::workspace::{Place, ReadError, Workspace};

pub const PATTERN: &[&str] = &["pattern", "query", "regex"];

pub struct Search {
    pub pattern: String,
    /// The whole workspace when absent.
    pub target: Option<Place>,
    pub glob: Option<String>,
}

impl Search {
    pub fn schema() -> Value {
        object(json!({ "pattern": "string", "path": "string", "glob": "string" }), &["pattern"])
    }

    pub fn parse(arguments: &Arguments, workspace: &Workspace) -> Result<Self, String> {
        Ok(Self {
            pattern: arguments.required(PATTERN)?,
            target: arguments.text(PATH).filter(|path| !path.is_empty()).map(|path| workspace.locate(&path)),
            glob: arguments.text(&["glob", "include"]),
        })
    }

    pub fn effect(&self) -> Effect {
        self.target.clone().map_or(Effect::Look, Effect::Read)
    }
}

/// A glob without a slash is for the file's name, and one with a slash for its path.
pub struct Glob {
    matcher: GlobMatcher,
    name_only: bool,
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let pattern = pattern.trim_start_matches("./");
        let lower_case = !pattern.chars().any(char::is_uppercase);
        let glob = GlobBuilder::new(pattern).literal_separator(true).case_insensitive(lower_case).build();
        Ok(Self {
            matcher: glob.map_err(|error| error.to_string())?.compile_matcher(),
            name_only: !pattern.contains('/'),
        })
    }

    pub fn optional(pattern: Option<&str>) -> Result<Option<Self>, String> {
        pattern.filter(|pattern| !pattern.is_empty()).map(Self::new).transpose()
    }

    pub fn matches(&self, place: &Place, scope: &Scope) -> bool {
        let name = Path::new(&place.name);
        if self.name_only {
            return self.matcher.is_match(name.file_name().unwrap_or_default());
        }
        let within = |folder: &PathBuf| place.path.as_ref()?.strip_prefix(folder).ok();
        self.matcher.is_match(name) || scope.folders.iter().filter_map(within).any(|path| self.matcher.is_match(path))
    }
}

pub struct Scope {
    folders: Vec<PathBuf>,
    /// The one place that was asked for, if any.
    pub target: Option<Place>,
}

impl Scope {
    /// Refuses a target that does not exist, naming those that may have been meant.
    pub fn existing(workspace: &Workspace, target: Option<Place>) -> Result<Self, String> {
        if let Some(place) = &target
            && let Err(error @ ReadError::Missing) = workspace.document(place)
        {
            return Err(super::read::explain(workspace, place, &error));
        }
        Ok(Self::new(workspace, target))
    }

    fn new(workspace: &Workspace, target: Option<Place>) -> Self {
        Self {
            folders: target.as_ref().map_or_else(|| workspace.roots(), |place| Vec::from_iter(place.path.clone())),
            target,
        }
    }

    /// Calls a visitor for each file, from several threads, until one returns false.
    pub fn visit<Visitor: FnMut(Place) -> bool + Send>(
        &self,
        workspace: &Workspace,
        new_visitor: impl Fn() -> Visitor,
    ) {
        // Buffers that have no file yet come first, since the walk cannot find them.
        let mut visitor = new_visitor();
        for place in workspace.open_places() {
            let in_scope = match &place.path {
                Some(path) => self.folders.iter().any(|folder| path.starts_with(folder)) && !path.exists(),
                None => self.target.as_ref().is_none_or(|target| target.name == place.name || target.name == "."),
            };
            if in_scope && workspace.document(&place).is_ok() && !visitor(place) {
                return;
            }
        }
        let is_outermost =
            |folder: &&PathBuf| !self.folders.iter().any(|other| other != *folder && folder.starts_with(other));
        let mut folders = self.folders.iter().filter(is_outermost);
        let Some(mut builder) = folders.next().map(WalkBuilder::new) else { return };
        for folder in folders {
            builder.add(folder);
        }
        builder
            .hidden(false)
            .require_git(false)
            .filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git");
        builder.build_parallel().run(|| {
            let mut visitor = new_visitor();
            Box::new(move |entry| match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    if visitor(workspace.place_of_resolved(entry.into_path())) {
                        WalkState::Continue
                    } else {
                        WalkState::Quit
                    }
                }
                _ => WalkState::Continue,
            })
        });
    }
}

/// The best-scoring names of the workspace. In a huge tree, only of the files that come first.
pub fn best_names(workspace: &Workspace, limit: usize, score: impl Fn(&str) -> Option<f64> + Sync) -> Vec<String> {
    const FILES_LOOKED_AT: usize = 100_000;
    let state = Mutex::new((0, Vec::new()));
    Scope::new(workspace, None).visit(workspace, || {
        |place: Place| {
            let scored = score(&place.name).map(|score| (score, place.name));
            let (count, found) = &mut *state.lock();
            found.extend(scored);
            *count += 1;
            *count < FILES_LOOKED_AT
        }
    });
    let (_, mut found) = state.into_inner();
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    found.into_iter().take(limit).map(|(_, name)| name).collect()
}

pub fn near_names(workspace: &Workspace, missing: &Place) -> Vec<String> {
    let base_name = |name: &str| name.rsplit('/').next().unwrap_or_default().to_lowercase();
    let wanted = base_name(&missing.name);
    best_names(workspace, 3, |name| {
        let likeness = strsim::normalized_damerau_levenshtein(&base_name(name), &wanted);
        (likeness >= 0.7).then(|| likeness + strsim::normalized_levenshtein(name, &missing.name))
    })
}
