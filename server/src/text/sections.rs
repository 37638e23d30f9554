//! How far each definition of a file reaches, told by indentation alone.

use std::ops::Range;

use super::{
    Snapshot,
    outline::{LONGEST_LINE, defined_name, heading, is_document},
};

/// The prefixes of comments and attributes, which belong to the definition below them.
const PREAMBLES: &[&str] = &["//", "/*", "*", "#", "@", "--", "["];

#[derive(Debug, PartialEq)]
pub struct Section {
    pub name: String,
    /// From 0.
    pub lines: Range<usize>,
}

/// In the order of their first lines.
pub fn of(path: &str, file: &Snapshot) -> Vec<Section> {
    if is_document(path) {
        return of_document(file);
    }
    let section = |line: usize| {
        let text = Some(file.line(line)).filter(|text| text.len() <= LONGEST_LINE)?;
        let name = defined_name(text).or_else(|| block_name(text.trim())).or_else(|| long_head(file, line))?;
        Some(Section { name: name.to_owned(), lines: line..end_of(file, line) })
    };
    (0..file.line_count()).filter_map(section).collect()
}

fn block_name(text: &str) -> Option<&str> {
    (text.starts_with("impl ") || text.starts_with("impl<")).then(|| text.trim_end_matches(['{', '}', ' ']))
}

/// A function in the family of C whose brace is not on its first line.
fn long_head(file: &Snapshot, line: usize) -> Option<&str> {
    let text = file.line(line);
    let (head, _) = text.split_once('(')?;
    let mut later = (line + 1..file.line_count()).take(20).map(|next| file.line(next));
    let next = later.find(|next| indent(next) <= indent(text))?.trim();
    let opens_body = next == "{" || (next.starts_with(')') && next.ends_with('{') && !next.contains("=>"));
    let name_length = defined_name(&format!("{head}() {{")).filter(|_| opens_body)?.len();
    let head = head.trim_end();
    head.get(head.len().checked_sub(name_length)?..)
}

/// The line after the end of the definition that begins at `start`.
pub fn end_of(file: &Snapshot, start: usize) -> usize {
    let (depth, mut end) = (indent(file.line(start)), start + 1);
    for line in start + 1..file.line_count() {
        let text = file.line(line).trim();
        if text.is_empty() || (indent(file.line(line)) <= depth && is_interjection(text)) {
            continue;
        }
        let is_closer = text.starts_with(['}', ')', ']']) || text == "end";
        let goes_on = text == "{" || text.starts_with("where") || (is_closer && !ends_definition(text));
        match indent(file.line(line)) {
            deeper if deeper > depth => end = line + 1,
            same if same == depth && goes_on => end = line + 1,
            same if same == depth && is_closer => return line + 1,
            _ => break,
        }
    }
    end
}

/// The first line of the comments and attributes above a definition.
pub fn start_of(file: &Snapshot, line: usize) -> usize {
    let is_preamble = |above: &usize| PREAMBLES.iter().any(|start| file.line(*above).trim_start().starts_with(start));
    line - (0..line).rev().take_while(is_preamble).count()
}

/// Whether the line is one such as `#if` or `public:`, which is unindented even inside a definition.
fn is_interjection(text: &str) -> bool {
    ["#if", "#else", "#endif", "public:", "private:", "protected:"].iter().any(|start| text.starts_with(start))
}

/// Whether a closing line ends the definition, unlike the `) {` after a long parameter list.
fn ends_definition(closer: &str) -> bool {
    !closer.ends_with(['{', ':', '(', '['])
        && !closer.ends_with(" do")
        && (!closer.starts_with(')') || closer.ends_with(';'))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn of_document(file: &Snapshot) -> Vec<Section> {
    let (mut headings, mut in_code_block) = (Vec::new(), false);
    for line in 0..file.line_count() {
        let text = file.line(line);
        in_code_block ^= text.starts_with("```");
        let level = text.len() - text.trim_start_matches('#').len();
        headings.extend(heading(text).filter(|_| !in_code_block).map(|title| (line, level, title)));
    }
    let section = |(index, &(line, level, title)): (usize, &(usize, usize, &str))| {
        let next = headings[index + 1..].iter().find(|(_, other, _)| *other <= level);
        Section { name: title.to_owned(), lines: line..next.map_or(file.line_count(), |(line, ..)| *line) }
    };
    headings.iter().enumerate().map(section).collect()
}

#[test]
fn definitions_end_where_they_should() {
    for (path, text, expected) in [
        (
            "a.rs",
            "impl A {\n    fn a(\n        b: B,\n    ) -> C\n    where\n        B: D,\n    {\n    }\n}\nstruct E;\n",
            "impl A 0..9, a 1..8, E 9..10",
        ),
        (
            "a.py",
            "class A:\n    def a(\n        self,\n    ):\n        one\n\n        two\n\ndef b(): pass\n",
            "A 0..7, a 1..7, b 8..9",
        ),
        ("a.c", "int main(void)\n{\n#if A\n  run(\n    a\n  );\n#endif\n}\n", "main 0..8"),
        (
            "a.ts",
            "class A {\n  a(\n    b: B,\n  ): C {\n  }\n}\nexport const d = () => {\n  e();\n};\n",
            "A 0..6, a 1..5, d 6..9",
        ),
        ("a.rb", "module A\n  def a\n    1\n  end\nend\n", "A 0..5, a 1..4"),
        ("a.md", "# A\n## B\ntext\n## C\n", "A 0..4, B 1..3, C 3..4"),
    ] {
        let found: Vec<String> =
            of(path, &Snapshot::new(text)).iter().map(|it| format!("{} {:?}", it.name, it.lines)).collect();
        assert_eq!(found.join(", "), expected);
    }
}
