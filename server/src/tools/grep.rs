//! `grep`: lines by regular expression.

use std::{collections::HashMap, fmt::Write};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use parking_lot::Mutex;

use super::{
    Arguments, Output, Prepared, Seen, Tool, Workbench, output,
    tool::spec,
    walk::{Glob, PATTERN, Scope, Search},
};
use crate::{
    chat::ToolSpec,
    config::Secrets,
    log::record::{SightKind, Span, ToolKind},
    text::without_ending,
    workspace::{Place, Workspace},
};

const MAX_HITS: usize = 200;
const SHOWN_LINE_BYTES: usize = 300;
const LONGEST_SEARCHED_LINE: usize = 32 << 20;

/// A file whose hits are followed is kept in memory. This is how much one search may add to that.
const MOST_FOLLOWED_BYTES: u64 = 64 << 20;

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
                    text: excerpt(matcher, without_ending(text), &bench.secrets),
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
    let seen = list(bench, &hits[..shown], &mut text);
    if hits.is_empty() {
        text.push_str("No matches.");
    } else if shown < hits.len() {
        text.push_str("[there are more matches; narrow the pattern, the path or the glob]");
    }
    let short =
        output::listed(hits[..shown].chunk_by(|a, b| a.place == b.place).map(|in_file| &*in_file[0].place.name));
    Ok(Output { seen, short: short.or(Some("no matches".to_owned())), ..Output::text(text) })
}

/// Appends the hits to the result's text.
fn list(bench: &Workbench, hits: &[Hit], text: &mut String) -> Vec<Seen> {
    let (mut seen, mut bytes_left) = (Vec::new(), MOST_FOLLOWED_BYTES);
    for in_file in hits.chunk_by(|a, b| a.place == b.place) {
        let place = &in_file[0].place;
        let size = place.path.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
        let file =
            if size <= bytes_left { bench.workspace.document(place).ok().map(|document| document.text) } else { None };
        let mut spans = Vec::new();
        for hit in in_file {
            _ = write!(text, "{}:{}:", place.name, hit.line);
            let line = hit.line - 1;
            let whole = Span::append(text, line, &format!("{}\n", hit.text));
            match file.as_ref().filter(|file| line < file.line_count()) {
                Some(file) if bench.secrets.masked(file.line(line)) == hit.text => spans.push(whole),
                Some(file) => spans.push(Span::by_hash(file, line..line + 1)),
                None => {}
            }
        }
        match file {
            Some(file) => {
                bytes_left -= size;
                seen.push(Seen::lines(&bench.workspace, place, file, SightKind::Glimpse, spans));
            }
            None => _ = writeln!(text, "[{} cannot be watched, so its hits may be stale by now]", place.name),
        }
    }
    seen
}

/// The user agreed to the target itself, if it needed that. A secret within it is still passed over.
fn may_search(workspace: &Workspace, scope: &Scope, place: &Place) -> bool {
    match &scope.target {
        Some(target) if target.name == place.name => true,
        Some(target) if workspace.caution(target).is_some() => !place.looks_secret(),
        _ => workspace.caution(place).is_none(),
    }
}

/// Keys are masked before the cut, which would leave a part that no mask matches.
fn excerpt(matcher: &RegexMatcher, line: &str, secrets: &Secrets) -> String {
    if line.len() <= SHOWN_LINE_BYTES {
        return secrets.masked(line);
    }
    let at = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let line = secrets.masked(line);
    let start = line.floor_char_boundary(at.saturating_sub(SHOWN_LINE_BYTES / 3));
    format!("…{}…", &line[start..line.floor_char_boundary(start + SHOWN_LINE_BYTES)])
}
