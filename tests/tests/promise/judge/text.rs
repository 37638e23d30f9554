//! What the text of a message shows and takes back. All that the judge knows of the server's wording is here.

use super::{Source, calls, claims::Claims};

/// A message in the user's role.
pub fn read_note(claims: &mut Claims, text: &str) {
    read(claims, text, Source::Attachment);
}

pub fn read(claims: &mut Claims, text: &str, source: Source) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if first.starts_with("[pruned #") {
        read(claims, rest, if first.contains("clipped") { Source::Clipped } else { source });
    } else if first.starts_with("[Checkpoint") {
        read_checkpoint(claims, rest);
    } else if first.starts_with("[#") {
        read_recalled_entry(claims, first, rest);
    } else if first.starts_with("[best ") {
        read_recall_hits(claims, rest);
    } else {
        for (header, body) in sections(text, |line| line.starts_with('[')) {
            read_block(claims, header, &body, source);
        }
    }
}

/// Each header with the lines under it. Lines before the first come under an empty one.
fn sections(text: &str, mut is_header: impl FnMut(&str) -> bool) -> Vec<(&str, String)> {
    let mut sections = vec![("", String::new())];
    for line in text.lines() {
        if is_header(line) {
            sections.push((line, String::new()));
        } else {
            sections.last_mut().unwrap().1.extend([line, "\n"]);
        }
    }
    sections
}

fn read_block(claims: &mut Claims, header: &str, body: &str, source: Source) {
    let (path, words) = header.trim_start_matches('[').split_once(' ').unwrap_or_default();
    let (is_blanket, is_gone) = (words.contains("Read it again"), words.contains("is gone"));
    if is_blanket || is_gone {
        claims.take_back_file(path);
        claims.notices.blanket += usize::from(is_blanket);
        claims.notices.gone += usize::from(!is_blanket);
    }
    if (words.starts_with("was changed") || words.starts_with("is back")) && body.starts_with("@@") {
        claims.notices.exact += 1;
        // All removals come first, or a line that moved up would be taken back from its new place.
        claims.take_back(&lines_where(body, |line| line.starts_with('-')));
        claims.show_loose(&lines_where(body, is_not_an_old_line), Source::Notice);
    } else if words.starts_with("now, lines ") {
        claims.show_run(body, if source == Source::Attachment { Source::Refresh } else { source });
    } else if (path.ends_with(',') && words.starts_with("lines ")) || words.ends_with("selected]") {
        claims.show_run(body, source);
    } else {
        claims.show_loose(&lines_where(body, is_not_an_old_line), source);
    }
}

fn lines_where(text: &str, wanted: impl Fn(&str) -> bool) -> String {
    text.split_inclusive('\n').filter(|line| wanted(line)).collect()
}

/// Git quotes a line of the old text after `@@`. Quotation marks are only found in what is left of a call's arguments.
fn is_not_an_old_line(line: &str) -> bool {
    !line.starts_with('-') && !line.starts_with("@@") && !line.contains('"')
}

/// Each pinned entry is read as the message that it once was.
fn read_checkpoint(claims: &mut Claims, text: &str) {
    let mut last_id = 0;
    // The ids ascend. A lower one belongs to an older checkpoint, which a pinned recall quotes.
    let starts_entry = |line: &str| match entry_id(line) {
        Some(id) if id > last_id && line.ends_with(':') => {
            last_id = id;
            true
        }
        _ => false,
    };
    let first = claims.standing.len();
    let notices = claims.notices;
    for (_, entry) in sections(text, starts_entry) {
        read(claims, &entry, Source::Checkpoint);
    }
    claims.notices = notices;
    claims.standing.iter_mut().skip(first).for_each(|claim| claim.source = Source::Checkpoint);
}

fn entry_id(line: &str) -> Option<u64> {
    line.strip_prefix('#')?.split([',', ':', ' ']).next()?.parse().ok()
}

fn warns_of_age(header: &str) -> bool {
    header.contains("stale") || header.contains("may have changed")
}

fn read_recalled_entry(claims: &mut Claims, header: &str, text: &str) {
    if warns_of_age(header) {
        return;
    }
    claims.quote(Source::Recall, |quoted| {
        let call = text.strip_prefix("arguments: ").and_then(|rest| rest.split_once('\n'));
        let (arguments, result) = call.unwrap_or(("", text));
        calls::read_change(quoted, arguments, result);
        read(quoted, result, Source::Recall);
    });
}

fn read_recall_hits(claims: &mut Claims, text: &str) {
    for (header, excerpt) in sections(text, |line| line.starts_with(['#', '['])) {
        // Where the list was clipped, a hit may have lost its header.
        if entry_id(header).is_none() || warns_of_age(header) {
            continue;
        }
        let excerpt = excerpt.trim_start();
        let shown = match excerpt.split_once("\"new_text\"") {
            Some((_, new_text)) => new_text,
            None if excerpt.contains("\"old_text\"") || excerpt.starts_with(['-', '@']) => continue,
            None => excerpt,
        };
        claims.show_loose(shown, Source::RecallHit);
    }
}
