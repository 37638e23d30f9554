//! `/name arguments`. Text that names no command is an ordinary prompt.

mod built_in;
mod expansion;
mod going_back;
mod planning;

pub(super) use built_in::BuiltIn;
pub(super) use expansion::{Expansion, expand};

pub(super) use planning::{switch_mode, switches_mode, take_approval_back};

use super::Host;
use crate::{
    protocol::{CommandInfo, CommandSource},
    text::clip,
};

const DESCRIPTION_CHARS: usize = 200;

/// The name, what to type after it, and what it does.
const BUILT_IN: [(&str, Option<&str>, &str); 12] = [
    ("compact", Some("[focus]"), "Replace the past with a summary"),
    ("prune", None, "Remove stale copies and old output now"),
    ("undo", None, "Take back the last prune, drop or compaction"),
    ("revert", Some("[turn] [path]"), "Take a turn's changes out of the files"),
    ("rewind", Some("[turn] [files]"), "Go back to before a prompt; with files, revert them too"),
    ("restore", None, "Undo what the last revert, take-back or rewind did to the files"),
    ("context", None, "Show what fills the context"),
    ("plan", Some("[on, off or a request]"), "Switch plan mode, in which nothing can be changed"),
    ("approve", Some("[clear] [wishes]"), "Carry out the plan; with clear, prune the exploration first"),
    ("model", Some("[profile]"), "List the models, or switch to one"),
    ("new", None, "Start a new session"),
    ("init", Some("[wishes]"), "Draft an AGENTS.md for this workspace"),
];

/// The name and the arguments, if the text has the form of a command.
fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim().strip_prefix('/')?;
    let (name, arguments) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    Some((name, arguments.trim()))
}

/// Of two with one name, the first counts. It blocks.
pub fn list(host: &Host) -> Vec<CommandInfo> {
    let mut commands: Vec<CommandInfo> = Vec::new();
    let mut add = |name: &str, hint: Option<&str>, description: &str, source| {
        if !commands.iter().any(|earlier| earlier.name == name) {
            let description = clip::one_line(description, DESCRIPTION_CHARS);
            let hint = hint.filter(|hint| !hint.is_empty()).map(str::to_owned);
            commands.push(CommandInfo { name: name.to_owned(), hint, description, source });
        }
    };
    for (name, hint, description) in BUILT_IN {
        add(name, hint, description, CommandSource::BuiltIn);
    }
    for skill in host.skills.refresh().skills.iter().filter(|skill| skill.is_for_user) {
        let source = if skill.is_command { CommandSource::File } else { CommandSource::Skill };
        add(&skill.name, skill.hint.as_deref(), &skill.description, source);
    }
    for server in host.servers.enabled() {
        for prompt in &server.catalog().unwrap_or_default().prompts {
            let name = format!("{}:{}", server.name(), expansion::typed_name(prompt));
            add(&name, Some(&prompt.usage()), &prompt.description, CommandSource::Server);
        }
    }
    commands
}
