//! A model may write "the rest is unchanged" in place of the rest, which would delete it.

use crate::text::{Snapshot, clip, hunk::Hunk, plural};

/// Hunks this close count as one, since a diff splits a large deletion at any matching line, such as a `}`.
const NEAR_LINES: usize = 3;

const LONGEST_MARK_WORDS: usize = 16;

const COMMENT_STARTS: &[&str] = &["//", "/*", "{/*", "* ", "--", "<!--", ";", "%", "(*", "{-", "{#", "\"\"\""];

/// Words that point at text which is not there.
const POINTERS: &[&str] = &[
    "rest",
    "remaining",
    "remainder",
    "existing",
    "previous",
    "other",
    "original",
    "same",
    "more",
    "unchanged",
    "omitted",
    "truncated",
    "snip",
    "etc",
    "keep",
    "continued",
    "continues",
    "before",
    "unmodified",
];

const CODE_WORDS: &[&str] = &[
    "code",
    "file",
    "function",
    "functions",
    "method",
    "methods",
    "class",
    "classes",
    "implementation",
    "content",
    "contents",
    "lines",
    "tests",
    "imports",
    "logic",
    "cases",
    "fields",
    "styles",
    "module",
    "component",
    "config",
    "everything",
    "rest",
    "body",
    "handlers",
    "routes",
    "sections",
    "document",
];

const SAYS_LEFT_OUT: &[&str] = &[
    "unchanged",
    "omitted",
    "the same",
    "as before",
    "as is",
    "goes here",
    "code here",
    "for brevity",
    "unmodified",
    "not shown",
    "same as original",
];

/// A comment with one of these words describes behaviour, and is no elision.
const CONDITIONS: &[&str] = &["param", "if", "when", "unless", "whether", "until", "usage"];

/// How sure it is that a line stands for text which is left out.
#[derive(Clone, Copy)]
enum Mark {
    /// An ellipsis, and words that point at the rest.
    Plain,
    /// Weaker signs, such as an ellipsis alone in a comment, or only words that say something is left out.
    Likely,
    /// An ordinary comment or a bare ellipsis, which is suspicious only if very many lines were removed.
    Possible,
}

impl Mark {
    fn holds(self, removed: usize, added: usize) -> bool {
        match self {
            Self::Plain => removed >= 2,
            Self::Likely => removed >= added + 4,
            Self::Possible => removed >= added * 2 + 18,
        }
    }
}

/// Refuses a change that adds such a mark and removes lines around it.
pub fn refuse_elision(old: &Snapshot, hunks: &[Hunk]) -> Result<(), String> {
    for group in hunks.chunk_by(|above, below| below.old_line - above.old_lines().end <= NEAR_LINES) {
        let removed = group.iter().flat_map(|hunk| hunk.old.lines()).filter(|line| !line.trim().is_empty()).count();
        let added: Vec<&str> = group.iter().flat_map(|hunk| hunk.new.lines()).map(str::trim).collect();
        let is_mark = |line: &&&str| removed >= 2 && mark_in(line).is_some_and(|mark| mark.holds(removed, added.len()));
        let is_new = |mark: &&&str| !(0..old.line_count()).any(|line| old.line(line).trim() == **mark);
        if let Some(mark) = added.iter().filter(is_mark).find(is_new) {
            return Err(format!(
                "Refused: `{}` would stand in the file in place of {}. Give the real text, or use edit on just the \
                 lines that change. To delete those lines, leave that one out.",
                clip::one_line(mark, 80),
                plural(removed, "line")
            ));
        }
    }
    Ok(())
}

fn mark_in(line: &str) -> Option<Mark> {
    let text = remark_in(line)?.to_lowercase();
    let words: Vec<&str> = text.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let has_ellipsis = text.contains("...") || text.contains('…');
    let says_left_out = SAYS_LEFT_OUT.iter().any(|phrase| words.join(" ").ends_with(phrase));
    let only_names_the_rest = words.len() <= 5 && matches!(words[..], ["rest" | "remaining" | "existing", ..]);
    match words.len() {
        0 if has_ellipsis => Some(if text == "..." { Mark::Possible } else { Mark::Likely }),
        length if length > LONGEST_MARK_WORDS || has(CONDITIONS) => None,
        _ if has_ellipsis && (says_left_out || (has(POINTERS) && has(CODE_WORDS))) => Some(Mark::Plain),
        _ if has_ellipsis && (has(POINTERS) || has(CODE_WORDS)) => Some(Mark::Likely),
        length if says_left_out && (has(CODE_WORDS) || length <= 2) => Some(Mark::Likely),
        _ if only_names_the_rest && has(CODE_WORDS) => Some(Mark::Likely),
        ..=9 if has(POINTERS) && has(CODE_WORDS) => Some(Mark::Possible),
        _ => None,
    }
}

/// The part of the line that is words and not code: a comment, also one after a stand-in such as `pass`.
fn remark_in(line: &str) -> Option<&str> {
    let stand_ins = ["pass ", "... ", "return ", "return; ", "todo!() ", "{ "];
    let after_code = stand_ins.iter().find_map(|code| line.strip_prefix(code)).map(str::trim_start);
    let line = after_code.filter(|rest| rest.starts_with(['#', '/'])).unwrap_or(line);
    // `... rest` elides. `[...rest]` spreads, `#define` is code, and `## Title` is a heading.
    let is_prose = line == "..." || line.starts_with("... ") || line.starts_with('…');
    let is_bracketed =
        line.starts_with(['[', '(', '<']) && line.ends_with([']', ')', '>']) && !line.contains([',', '=', '/', '"']);
    let spreads = line.split("...").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    let is_hash_comment = line.strip_prefix('#').is_some_and(|rest| rest.starts_with([' ', '.', '…']));
    let is_comment = is_hash_comment || COMMENT_STARTS.iter().any(|start| line.starts_with(start));
    (is_prose || is_comment || (is_bracketed && !spreads)).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::hunk;

    fn is_refused(line: &str, removed: usize) -> bool {
        let body: String = (0..removed).map(|number| format!("call({number});\n")).collect();
        let (old, new) = (Snapshot::new(format!("top\n{body}end\n")), Snapshot::new(format!("top\n  {line}\nend\n")));
        refuse_elision(&old, &hunk::between(&old, &new)).is_err()
    }

    #[test]
    fn marks_are_refused_only_in_place_of_lines() {
        for mark in [
            "// ... rest of code here",
            "# ... existing code ...",
            "/* … other functions … */",
            "{/* ... rest of the component ... */}",
            "<!-- rest of the file unchanged -->",
            "-- remaining functions stay the same",
            "// (implementation omitted for brevity)",
            "// rest of the code",
            "// Rest of the file remains unchanged.",
            "[... 199 more functions ...]",
            "... (unchanged)",
            "pass  # ... rest of code here",
            "# ... rest of code here;",
            "# [previous code]",
            "# Keep the existing code",
            "# The rest of the file is not changed",
            "<rest of code here>",
            "// ...",
            "...",
        ] {
            assert!(is_refused(mark, 30), "{mark}");
            assert!(!is_refused(mark, 0), "{mark}");
        }
    }

    #[test]
    fn code_and_true_comments_pass() {
        for line in [
            "...rest,",
            "const { a, ...other } = props;",
            "[...existing, item]",
            "(...rest) => run(rest)",
            "\"Loading more content...\"",
            "// Skip the rest of the line if it is a comment",
            "# The old parser is gone: see the new module",
            "// Wait for it...",
            "#define LOG(file, ...) fprintf(file, __VA_ARGS__)",
            "/// Usage: tool [OPTIONS] FILE...",
            "## Existing tests",
            "// Skip the file if its content is unchanged",
        ] {
            assert!(!is_refused(line, 30), "{line}");
        }
        assert!(!is_refused("...", 5));
    }
}
