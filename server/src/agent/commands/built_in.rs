//! The commands that Thresh carries out itself. Each is a turn, so it waits for those before it and can be awaited.

use anyhow::{Result, bail};

use super::{going_back::GoingBack, split, switches_mode};
use crate::{
    agent::{
        meter,
        room::{self, controls},
        turn::Turn,
        unless_cancelled,
    },
    log::record::{Level, Mode, Notice},
    protocol::ModelChoice,
};

#[derive(Clone, PartialEq)]
pub enum BuiltIn {
    Compact(Option<String>),
    Prune,
    Undo,
    GoingBack(GoingBack),
    Context,
    /// Without a mode, the other one.
    Plan(Option<Mode>),
    Model(Option<String>),
    /// With the new session's id, once there is one.
    New(Option<String>),
}

impl BuiltIn {
    /// Words that a command has no use for are refused, so that they stay with the user.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let Some((name, arguments)) = split(text).filter(|_| !switches_mode(text)) else { return Ok(None) };
        let given = Some(arguments.to_owned()).filter(|arguments| !arguments.is_empty());
        Ok(Some(match (name, arguments) {
            ("compact", _) => Self::Compact(given),
            ("model", _) => Self::Model(given),
            ("plan", "on") => Self::Plan(Some(Mode::Plan)),
            ("plan", "off") => Self::Plan(Some(Mode::Act)),
            ("plan", _) => Self::Plan(None),
            ("prune" | "undo" | "context" | "new" | "restore", _) if given.is_some() => {
                bail!("/{name} takes nothing after it.")
            }
            ("prune", _) => Self::Prune,
            ("undo", _) => Self::Undo,
            ("revert", _) => Self::GoingBack(GoingBack::revert(arguments)),
            ("rewind", _) => Self::GoingBack(GoingBack::rewind(arguments)?),
            ("restore", _) => Self::GoingBack(GoingBack::Restore),
            ("context", _) => Self::Context,
            ("new", _) => Self::New(None),
            _ => return Ok(None),
        }))
    }

    pub async fn run(self, turn: &Turn) -> Result<()> {
        let (session, cancel) = (&turn.session, &turn.cancel);
        match self {
            Self::Compact(focus) => room::compact_on_command(turn, focus).await,
            Self::Prune => unless_cancelled(cancel, controls::prune(session)).await?.map(drop),
            Self::Undo => unless_cancelled(cancel, room::undo(session)).await?.map(drop),
            Self::GoingBack(command) => command.run(turn).await,
            Self::Context => say(turn, unless_cancelled(cancel, meter::context(session)).await?.breakdown()),
            Self::Plan(mode) => {
                let other = if session.log.conversation().mode == Mode::Plan { Mode::Act } else { Mode::Plan };
                session.set_mode(mode.unwrap_or(other))
            }
            Self::Model(wanted) => unless_cancelled(cancel, model(turn, wanted)).await?,
            Self::New(id) => say(turn, format!("The new session is {}.", id.unwrap_or_default())),
        }
    }
}

/// A profile is also found by the name of its model.
async fn model(turn: &Turn, wanted: Option<String>) -> Result<()> {
    let list = turn.session.host.list_models(Some(&turn.session)).await;
    let line = |choice: &ModelChoice| {
        let mark = if choice.current { " (in use)" } else { "" };
        format!("{}: {}{mark}", choice.profile, choice.name.as_deref().unwrap_or("no name is set"))
    };
    let Some(wanted) = wanted else {
        return say(turn, list.models.iter().map(line).chain(list.problem).collect::<Vec<_>>().join("\n"));
    };
    let by_profile = list.models.iter().find(|choice| choice.profile == wanted);
    let chosen = by_profile.or(list.models.iter().find(|choice| choice.name.as_ref() == Some(&wanted)));
    let profile = chosen.map_or(&wanted, |choice| &choice.profile);
    turn.session.set_model(profile).await?;
    say(turn, format!("The model is that of the profile {profile}."))
}

pub(super) fn say(turn: &Turn, message: String) -> Result<()> {
    turn.session.log.append(turn.id, Notice { level: Level::Info, message: message.trim_end().to_owned() })
}
