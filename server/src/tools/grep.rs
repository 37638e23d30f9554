//! `grep`: lines by regular expression.

use std::{collections::HashMap, fmt::Write};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use parking_lot::Mutex;

use super::{
    Arguments, Output, Prepared, Seen, Tool, Workbench,
    tool::spec,
    walk::{Glob, PATTERN, Scope, Search},
};
use crate::{
    chat::ToolSpec,
    log::record::{SightKind, Span, ToolKind},
    text::without_ending,
    workspace::{Place, Workspace},
};

const MAX_HITS: usize = 200;
const SHOWN_LINE_BYTES: usize = 300;
const LONGEST_SEARCHED_LINE: usize = 32 << 20;

/// The ledger follows hits in files up to this size: it looks at each such file before every request.
const LARGEST_FOLLOWED_FILE: u64 = 1 << 20;

struct Hit {
    place: Place,
    /// From 1.
    line: usize,
    text: String,
}

pub struct Grep;

impl Tool for Grep {
    fn spec(&self) -> ToolSpec {
        spec("grep", "Search the text of files for a regex, under path, in files that match glob.", Search::schema())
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
    let glob = Glob::optional(search.glob.as_deref())?;
    let build =
        |literal| RegexMatcherBuilder::new().multi_line(true).crlf(true).fixed_strings(literal).build(&search.pattern);
    let (matcher, mut text) = match build(false) {
        Ok(matcher) => (matcher, String::new()),
        Err(error) => {
            (build(true).map_err(|_| error.to_string())?, "[not a valid regex, so searched as plain text]\n".to_owned())
        }
    };
    let unsaved: HashMap<String, _> = workspace.unsaved().into_iter().map(|(place, text)| (place.name, text)).collect();

    let hits = Mutex::new(Vec::new());
    let (scope, glob, matcher, unsaved, found) = (&scope, &glob, &matcher, &unsaved, &hits);
    scope.visit(workspace, || {
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LONGEST_SEARCHED_LINE));
        let mut searcher = builder.line_terminator(grep_matcher::LineTerminator::crlf()).build();
        move |place: Place| {
            if !may_search(workspace, scope, &place) || !glob.as_ref().is_none_or(|glob| glob.matches(&place, scope)) {
                return !cancel.is_cancelled();
            }
            let mut in_file = Vec::new();
            let sink = Lossy(|line, text| {
                in_file.push(Hit {
                    place: place.clone(),
                    line: line as usize,
                    text: excerpt(matcher, without_ending(text)),
                });
                Ok(in_file.len() <= MAX_HITS)
            });
            // A file that cannot be read has no hits.
            _ = match (unsaved.get(&place.name), &place.path) {
                (Some(buffer), _) => searcher.search_slice(matcher, buffer.text().as_bytes(), sink),
                (None, Some(path)) => searcher.search_path(matcher, path, sink),
                (None, None) => Ok(()),
            };
            let mut found = found.lock();
            found.append(&mut in_file);
            found.len() <= MAX_HITS && !cancel.is_cancelled()
        }
    });

    let mut hits = hits.into_inner();
    hits.sort_by(|a, b| (&a.place.name, a.line).cmp(&(&b.place.name, b.line)));
    let lines: Vec<String> =
        hits.iter().take(MAX_HITS).map(|hit| format!("{}:{}:{}", hit.place.name, hit.line, hit.text)).collect();
    let shown = limits.lines_that_fit(lines.iter().map(String::as_str));
    let mut seen = Vec::new();
    for in_file in hits[..shown].chunk_by(|a, b| a.place == b.place) {
        let place = &in_file[0].place;
        let is_small = place
            .path
            .as_ref()
            .and_then(|path| path.metadata().ok())
            .is_none_or(|file| file.len() <= LARGEST_FOLLOWED_FILE);
        let file = is_small.then(|| workspace.document(place).ok()).flatten().map(|document| document.text);
        let mut spans = Vec::new();
        for hit in in_file {
            _ = write!(text, "{}:{}:", place.name, hit.line);
            let span = Span::append(&mut text, hit.line - 1, &format!("{}\n", hit.text));
            let is_whole =
                file.as_ref().is_some_and(|file| hit.line <= file.line_count() && file.line(hit.line - 1) == hit.text);
            spans.extend(is_whole.then_some(span));
        }
        if let Some(file) = file.filter(|_| !spans.is_empty()) {
            seen.push(Seen::lines(&place.name, file, SightKind::Glimpse, spans));
        }
    }
    if hits.is_empty() {
        text.push_str("No matches.");
    } else if shown < hits.len() {
        text.push_str("[there are more matches; narrow the pattern, the path or the glob]");
    }
    Ok(Output { seen, ..Output::text(text) })
}

/// The user agreed to the target itself, if it needed that. A secret within it is still passed over.
fn may_search(workspace: &Workspace, scope: &Scope, place: &Place) -> bool {
    match &scope.target {
        Some(target) if target.name == place.name => true,
        Some(target) if workspace.caution(target).is_some() => !place.looks_secret(),
        _ => workspace.caution(place).is_none(),
    }
}

fn excerpt(matcher: &RegexMatcher, line: &str) -> String {
    if line.len() <= SHOWN_LINE_BYTES {
        return line.to_owned();
    }
    let at = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = line.floor_char_boundary(at.saturating_sub(SHOWN_LINE_BYTES / 3));
    format!("…{}…", &line[start..line.floor_char_boundary(start + SHOWN_LINE_BYTES)])
}
