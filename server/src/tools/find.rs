//! `find`: files by name.

use parking_lot::Mutex;

use super::{
    Arguments, Output, Prepared, Tool, Workbench, output,
    tool::spec,
    walk::{self, Glob, PATTERN, Scope, Search},
};
use crate::{
    chat::ToolSpec,
    log::record::ToolKind,
    workspace::{Place, Workspace},
};

const MAX_FILES: usize = 500;

pub struct Find;

impl Tool for Find {
    fn spec(&self) -> ToolSpec {
        spec("find", "List the files under path whose name matches a glob pattern.", Search::schema())
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Search
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        arguments.subject(PATTERN)
    }

    fn prepare(&self, arguments: &Arguments, bench: Workbench) -> Result<Prepared, String> {
        let search = Search::parse(arguments, &bench.workspace)?;
        Ok(Prepared::blocking(search.effect(), move || run(&bench, &search)))
    }
}

fn run(bench: &Workbench, search: &Search) -> Result<Output, String> {
    let (workspace, limits, cancel) = (&*bench.workspace, bench.limits, &bench.cancel);
    let scope = Scope::existing(workspace, search.target.clone())?;
    let pattern = match search.pattern.trim() {
        "" | "." => "*".to_owned(),
        glob if glob.contains(['*', '?', '[', '{']) => glob.to_owned(),
        folder if folder.ends_with('/') => format!("**/{folder}**"),
        part if part.contains('/') => format!("**/*{part}*"),
        part => format!("*{part}*"),
    };
    let globs = [Some(Glob::new(&pattern)?), Glob::optional(search.glob.as_deref())?];
    let found = Mutex::new(Vec::new());
    scope.visit(workspace, || {
        |place: Place| {
            if globs.iter().flatten().all(|glob| glob.matches(&place, &scope)) {
                found.lock().push(place.name);
            }
            !cancel.is_cancelled()
        }
    });
    let mut names = found.into_inner();
    // Where not all fit, those near the top of the tree say most about it.
    names.sort_by_cached_key(|name| (name.matches('/').count(), name.clone()));
    let left_out = names.split_off(limits.lines_that_fit(names.iter().take(MAX_FILES).map(String::as_str))).len();
    names.sort();
    let short = output::listed(names.iter().map(String::as_str));
    let text = match (names.len(), left_out) {
        (0, 0) => "No files match.".to_owned(),
        (_, 0) => names.join("\n"),
        _ => format!("{}\n[{left_out} more; narrow the pattern or the path]", names.join("\n")),
    };
    Ok(Output { short, ..Output::text(text) })
}

/// Names for completing `@path`: those that hold the query's characters in order.
pub fn complete(workspace: &Workspace, query: &str, limit: usize) -> Vec<String> {
    let query = query.trim_start_matches(['@', '"']).to_lowercase();
    let score = |name: &str| {
        let name = name.to_lowercase();
        let base = name.rsplit('/').next().unwrap_or_default();
        let mut rest = name.chars();
        let ranks = [
            name.starts_with(&query) || base.starts_with(&query),
            name.contains(&query),
            query.chars().all(|char| rest.any(|next| next == char)),
        ];
        ranks.iter().position(|&holds| holds).map(|rank| -((rank * 10_000 + name.len()) as f64))
    };
    let quoted = |name: String| if name.contains(char::is_whitespace) { format!("\"{name}\"") } else { name };
    walk::best_names(workspace, limit, score).into_iter().map(quoted).collect()
}
