//! A model may write "the rest is unchanged" in place of the rest, which would delete it.

use crate::text::{Snapshot, clip, hunk::Hunk, plural};

/// Changes this near each other count as one: a diff finds a closing brace again anywhere.
const NEAR_LINES: usize = 3;

const LONGEST_MARK_WORDS: usize = 16;

const COMMENT_STARTS: &[&str] =
    &["//", "#", "/*", "{/*", "*", "--", "<!--", ";", "%", "(*", "{-", "{#", "\"", "'", "[", "("];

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

/// Refuses a change that adds such a mark and removes lines around it.
pub fn refuse_elision(old: &Snapshot, hunks: &[Hunk]) -> Result<(), String> {
    for group in hunks.chunk_by(|above, below| below.old_line - above.old_lines().end <= NEAR_LINES) {
        let removed = group.iter().flat_map(|hunk| hunk.old.lines()).filter(|line| !line.trim().is_empty()).count();
        let is_mark = |line: &&str| fewest_lines_meant(line).is_some_and(|fewest| removed >= fewest);
        let is_new = |mark: &&str| !(0..old.line_count()).any(|line| old.line(line).trim() == *mark);
        let added = group.iter().flat_map(|hunk| hunk.new.lines()).map(str::trim);
        if let Some(mark) = added.filter(is_mark).find(is_new) {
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

/// If the line may stand for text that is left out: how many lines must go with it to be sure of that.
fn fewest_lines_meant(line: &str) -> Option<usize> {
    let is_comment = COMMENT_STARTS.iter().any(|start| line.starts_with(start)) && !line.ends_with([',', ';', '{']);
    // `...rest` spreads, and `... rest` elides.
    let is_prose = line == "..." || line.starts_with("... ") || line.starts_with('…');
    let spreads =
        line.starts_with(['[', '(']) && line.split("...").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    if (!is_comment && !is_prose) || spreads {
        return None;
    }
    let text = line.to_lowercase();
    let words: Vec<&str> = text.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let has_ellipsis = text.contains("...") || text.contains('…');
    let says_left_out = SAYS_LEFT_OUT.iter().any(|phrase| words.join(" ").ends_with(phrase));
    let only_names_the_rest = words.len() <= 5 && matches!(words[..], ["rest" | "remaining" | "existing", ..]);
    match words.len() {
        0 if has_ellipsis => Some(if is_comment { 5 } else { 20 }),
        length if length > LONGEST_MARK_WORDS => None,
        _ if has_ellipsis && (has(POINTERS) || has(CODE_WORDS) || says_left_out) && !line.starts_with(['"', '\'']) => {
            Some(2)
        }
        length if says_left_out && (has(CODE_WORDS) || length <= 2) => Some(5),
        _ if only_names_the_rest && has(CODE_WORDS) => Some(5),
        _ => None,
    }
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
        ] {
            assert!(!is_refused(line, 30), "{line}");
        }
        assert!(!is_refused("...", 5));
    }
}
