//! A message from the user, with its attachments and a glance at the editor.

use std::ops::Range;

use anyhow::{Result, bail};

use super::Turn;
use crate::{
    agent::{
        session::{model::Step, results},
        unless_cancelled,
    },
    log::record::{Note, Prompt, SightKind, Span, Topic},
    protocol::{self, ActiveFile, Attachment},
    text::tokens,
    tools::{Output, Seen, read},
    workspace::{Place, Workspace},
};

const SELECTION_LINES: usize = 20;
const SELECTION_BYTES: usize = 1_500;

#[derive(Clone)]
pub struct UserMessage {
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub steering: bool,
}

/// A file, and its lines from 0 if not all.
type Excerpt = (Place, Option<Range<usize>>);

/// The user's words come last, so that they are what the model answers.
pub async fn deliver(turn: &Turn, step: &Step, message: UserMessage) -> Result<()> {
    let (session, workspace) = (&turn.session, &turn.session.host.workspace);
    let tokens = tokio::task::block_in_place(|| tokens::of_message(&message.text));
    refuse_oversized(turn, step, tokens)?;

    let excerpts = excerpts(workspace, &message);
    let limits = step.limits(&session.log.conversation().view);
    let secrets = session.host.config.secrets();
    let show = |(place, lines): &Excerpt| {
        read::show(workspace, &secrets, place, lines.clone().unwrap_or(read::ALL_LINES), limits)
    };
    let attached: Vec<Output> = excerpts.iter().map(show).collect();
    if let Some(failure) = attached.iter().find(|output| output.is_error) {
        bail!("Cannot attach that: {}", failure.text);
    }
    for output in attached {
        results::log_note(session, turn.id, Topic::Attachment, output)?;
    }
    let editor = unless_cancelled(&turn.cancel, session.host.frontend.editor_state(Some(Vec::new()))).await?;
    if let Some(active) = editor.and_then(|editor| editor.active)
        && let Some(glance) = glance(workspace, &active, &excerpts)
    {
        let note = results::note(session, turn.id, Topic::Editor, glance)?;
        session.log.append(turn.id, Note { active: Some(workspace.locate_uri(&active.uri).name), ..note })?;
    }
    let attachments = excerpts.iter().map(label).collect();
    session.log.append(turn.id, Prompt { parts: message.text.into(), steering: message.steering, attachments, tokens })
}

fn refuse_oversized(turn: &Turn, step: &Step, tokens: u64) -> Result<()> {
    let view = &turn.session.log.conversation().view;
    let (size, room) = (view.scaled(tokens), step.budget.threshold.saturating_sub(view.setup_size()));
    if size > room {
        bail!(
            "The prompt is about {size} tokens, and the model's window of {} has room for {room}. \
                 Shorten it, or put the text in a file for the agent to read in parts.",
            step.budget.window
        );
    }
    Ok(())
}

/// What is attached or mentioned, each once.
fn excerpts(workspace: &Workspace, message: &UserMessage) -> Vec<Excerpt> {
    let attached = message.attachments.iter().map(|each| (workspace.locate(&each.uri), each.range.map(lines_touched)));
    let mut excerpts: Vec<Excerpt> = Vec::new();
    for excerpt in attached.chain(mentions(workspace, &message.text)) {
        if !excerpts.contains(&excerpt) {
            excerpts.push(excerpt);
        }
    }
    excerpts
}

fn label((place, lines): &Excerpt) -> String {
    match lines {
        Some(lines) => format!("{}:{}-{}", place.name, lines.start + 1, lines.end),
        None => place.name.clone(),
    }
}

/// A range that ends at the very start of a line does not touch that line.
fn lines_touched(range: protocol::Range) -> Range<usize> {
    let (start, end) = (range.start.min(range.end), range.start.max(range.end));
    start.line as usize..end.line as usize + usize::from(end.character > 0 || end.line == start.line)
}

/// Each `@path`, `@path:10-20` or `@"a path"` that names a file.
fn mentions(workspace: &Workspace, text: &str) -> Vec<Excerpt> {
    const MOST_MENTIONS: usize = 100;
    let starts_word =
        |at: &usize| text[..*at].chars().next_back().is_none_or(|char| char.is_whitespace() || "([`'".contains(char));
    let mention = |at: usize| {
        let rest = &text[at + 1..];
        let word = |text: &'_ str| {
            text.split(char::is_whitespace)
                .next()
                .unwrap_or_default()
                .trim_end_matches(|char| ".,;:!?)]`'".contains(char))
                .to_owned()
        };
        let word = match rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            Some((path, after)) => format!("{path}{}", word(after)),
            None => word(rest),
        };
        let with_lines = word.rsplit_once(':').and_then(|(path, lines)| {
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            Some((path, Some(first.saturating_sub(1)..last.max(first).max(1))))
        });
        with_lines.into_iter().chain([(word.as_str(), None)]).find_map(|(path, lines)| {
            let place = workspace.locate(path);
            workspace.document(&place).is_ok().then_some((place, lines))
        })
    };
    text.match_indices('@').map(|(at, _)| at).filter(starts_word).take(MOST_MENTIONS).filter_map(mention).collect()
}

/// Where the user is. A short selection is quoted, unless it is attached anyway or may be a secret.
fn glance(workspace: &Workspace, active: &ActiveFile, attached: &[Excerpt]) -> Option<Output> {
    let place = workspace.locate_uri(&active.uri);
    let file = workspace.document(&place).ok()?.text;
    let cursor = active.cursor.map(|cursor| format!(", at line {}", cursor.line as u64 + 1)).unwrap_or_default();
    let selected = active.selection.filter(|range| range.start != range.end).map(lines_touched);
    let Some(lines) =
        selected.map(|lines| lines.start..lines.end.min(file.line_count())).filter(|lines| !lines.is_empty())
    else {
        return Some(Output::text(format!("[The user is in {}{cursor}]", place.name)));
    };
    let mut output = Output::text(format!(
        "[The user is in {}{cursor}, with lines {}-{} selected]",
        place.name,
        lines.start + 1,
        lines.end
    ));
    let is_short = lines.len() <= SELECTION_LINES && file.exact(lines.clone()).len() <= SELECTION_BYTES;
    if is_short && workspace.caution(&place).is_none() && !attached.contains(&(place.clone(), Some(lines.clone()))) {
        output.text.push('\n');
        let span = Span::append(&mut output.text, lines.start, &file.shown(lines));
        output.seen.push(Seen::lines(workspace, &place, file, SightKind::Glimpse, vec![span]));
    }
    Some(output)
}
