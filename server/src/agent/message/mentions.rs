//! Each `@path`, `@path:10-20` or `@"a path"` in a message, and each `@server:uri`.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use crate::{
    agent::{Environment, attachable::NAMED},
    mcp::Server,
    tools::read,
    workspace::{Place, ReadError, Workspace},
};

const MOST_MENTIONS: usize = 100;

/// A longer extension is more likely a decorator's, as in `@pytest.fixture`.
const LONGEST_EXTENSION: usize = 6;

pub struct Mention {
    pub place: Place,
    /// Zero-based.
    pub lines: Option<Range<usize>>,
}

/// Each word after an `@`, with where it is and whether it was in quotes.
fn words(text: &str) -> impl Iterator<Item = (usize, (String, bool))> {
    let starts_word =
        |at: &usize| text[..*at].chars().next_back().is_none_or(|char| char.is_whitespace() || "([`'".contains(char));
    let marks = text.match_indices('@').map(|(at, _)| at).filter(starts_word);
    marks.take(MOST_MENTIONS).map(|at| (at, word_at(&text[at + 1..])))
}

pub fn has(text: &str, name: &str) -> bool {
    words(text).any(|(_, (word, _))| word == name)
}

/// Each `@server:uri`, once.
pub fn resources(env: &Environment, text: &str) -> Vec<(Arc<Server>, String)> {
    let words: BTreeSet<String> = words(text).map(|(_, (word, _))| word).collect();
    words.iter().filter_map(|word| resource(env, word)).collect()
}

/// In `@docs:10`, `docs` is a file even if a server has that name.
fn resource(env: &Environment, word: &str) -> Option<(Arc<Server>, String)> {
    let (server, uri) = env.servers.named_in(word).filter(|(_, uri)| uri.starts_with(char::is_alphabetic))?;
    Some((server, uri.to_owned()))
}

/// The mentions that name a file, and a warning for each that looks like a path but names none.
pub fn find(env: &Environment, text: &str) -> (Vec<Mention>, Vec<String>) {
    let (workspace, mut mentions, mut warnings) = (&*env.workspace, Vec::new(), Vec::new());
    for (at, (word, is_quoted)) in
        words(text).filter(|(_, (word, _))| resource(env, word).is_none() && !NAMED.contains(&&**word))
    {
        let (mention, error) = match resolve(workspace, &word) {
            Ok(mention) => {
                mentions.push(mention);
                continue;
            }
            Err(failure) => failure,
        };
        let is_in_code_block = text[..at].matches("```").count() % 2 == 1;
        let is_meant = is_quoted || error != ReadError::Missing || looks_like_file(&mention.place);
        if is_meant && !word.is_empty() && !is_in_code_block {
            let reason = read::explain(workspace, &mention.place, &error);
            let warning = format!("Nothing was attached for @{word}: {reason}");
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
    }
    (mentions, warnings)
}

/// The word at the start of `text`, and whether it was in quotes.
fn word_at(text: &str) -> (String, bool) {
    fn first_word(text: &str) -> &str {
        let word = text.split(char::is_whitespace).next().unwrap_or_default();
        word.trim_end_matches(|char| ".,;:!?)]`'".contains(char))
    }
    match text.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
        Some((path, after)) => (format!("{path}{}", first_word(after)), true),
        None => (first_word(text).to_owned(), false),
    }
}

/// Reads the word as `path:lines`, or else as a plain path, since a file's name may itself end in `:10`.
fn resolve(workspace: &Workspace, word: &str) -> Result<Mention, (Mention, ReadError)> {
    let check = |path: &str, lines| {
        let mention = Mention { place: workspace.locate(path), lines };
        match workspace.document(&mention.place) {
            Ok(_) => Ok(mention),
            Err(ReadError::Folder) if !path.trim_matches('/').is_empty() => Ok(Mention { lines: None, ..mention }),
            Err(_) if read::is_image(workspace, &mention.place) => Ok(Mention { lines: None, ..mention }),
            Err(error) => Err((mention, error)),
        }
    };
    match with_lines(word) {
        Some((path, lines)) => check(path, Some(lines)).or_else(|failure| check(word, None).map_err(|_| failure)),
        None => check(word, None),
    }
}

fn with_lines(word: &str) -> Option<(&str, Range<usize>)> {
    let (path, lines) = word.rsplit_once(':')?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    Some((path, first.saturating_sub(1)..last.max(first).max(1)))
}

/// Whether a mention looks like a path, rather than a person, a package such as `@types/node`, or a decorator.
fn looks_like_file(Place { name, path, .. }: &Place) -> bool {
    let is_in_folder =
        name.contains('/') && path.as_ref().and_then(|path| path.parent()).is_some_and(|folder| folder.is_dir());
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_extension = (1..=LONGEST_EXTENSION).contains(&extension.len())
        && extension.chars().all(|char| char.is_ascii_alphanumeric())
        && extension.starts_with(char::is_alphabetic);
    !name.contains(['(', '@'])
        && (has_extension || is_in_folder || name.ends_with("file") || name.matches('/').count() > 1)
}
