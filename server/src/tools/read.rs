//! `read`: lines of a file's current text.

use super::{Limits, MAX_BYTES, Output, Seen, walk};
use crate::{
    log::record::{Sight, SightKind, Span},
    text::{clip, plural},
    workspace::{Place, ReadError, Workspace},
};

pub struct Args {
    pub path: String,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

pub fn run(workspace: &Workspace, place: &Place, args: &Args, limits: Limits) -> Output {
    let document = match workspace.document(place) {
        Ok(document) => document,
        Err(error) => return Output::error(explain(workspace, place, &error)),
    };
    let (name, file, remark) = (&place.name, &document.text, document.remark());
    let (start, total) = (args.offset.unwrap_or(1).max(1) - 1, file.line_count());
    if start >= total.max(1) {
        return Output::error(format!("{name} has only {}.", plural(total, "line")));
    }
    let wanted_end =
        args.limit.filter(|&limit| limit > 0).map_or(total, |limit| start.saturating_add(limit).min(total));
    let end = start + limits.lines_that_fit((start..wanted_end).map(|line| file.line(line)));

    let mut spans = Vec::new();
    let text = if total == 0 {
        format!("[{name} is empty{remark}]")
    } else if end == start {
        let line = clip::middle_tokens(&clip::middle(file.line(start), MAX_BYTES - 200), limits.tokens);
        format!(
            "[{name}, line {} of {total}{remark}; too long to show whole, use grep or bash for the rest]\n{line}\n",
            start + 1
        )
    } else {
        let more = if end < wanted_end { format!("; go on with offset={}", end + 1) } else { String::new() };
        let mut text = format!("[{name}, lines {}-{end} of {total}{remark}{more}]\n", start + 1);
        spans.push(Span::append(&mut text, start, &file.shown(start..end)));
        text
    };
    let seen = Seen { sight: Sight::of(name, file, SightKind::Read, spans), found: Some(file.clone()) };
    Output { seen: vec![seen], ..Output::text(text) }
}

/// For a file that does not exist, also the names that may have been meant.
pub fn explain(workspace: &Workspace, place: &Place, error: &ReadError) -> String {
    let near = if *error == ReadError::Missing { walk::near_names(workspace, place) } else { Vec::new() };
    match near[..] {
        [] => error.describe(&place.name),
        _ => format!("{} Did you mean: {}?", error.describe(&place.name), near.join(", ")),
    }
}
