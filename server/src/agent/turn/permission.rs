//! Whether an effect is allowed, refused, or for the user to decide. It goes by effects alone, never by the tool.

use std::collections::HashSet;

use crate::{
    config::{PermissionSettings, Policy, Rule},
    log::record::Mode,
    tools::Effect,
    workspace::{Place, Workspace},
};

pub const PLAN_MODE_REFUSAL: &str = "Refused: plan mode is on, so nothing can be changed and no command can run.";

/// What the user has allowed for this session.
#[derive(Default)]
pub struct Grants {
    edits: bool,
    commands: Vec<Rule>,
    /// Guarded places, by name.
    readable: HashSet<String>,
    changeable: HashSet<String>,
}

/// What to tell the model if the effect is ruled out, whatever the user might answer.
pub fn refusal(effect: &Effect, mode: Mode, settings: &PermissionSettings) -> Option<String> {
    let (policy, setting) = match effect {
        Effect::Look | Effect::Read(_) => return None,
        Effect::Change(..) => (settings.edit, "edit"),
        Effect::Run(_) => (settings.bash, "bash"),
    };
    if mode == Mode::Plan {
        return Some(PLAN_MODE_REFUSAL.to_owned());
    }
    (policy == Policy::Deny).then(|| format!("Refused: the user's settings forbid this (`permissions.{setting}`)."))
}

impl Grants {
    /// Whether the effect needs no question.
    pub fn cover(&self, effect: &Effect, settings: &PermissionSettings, workspace: &Workspace) -> bool {
        let is_guarded = |place: &Place| workspace.caution(place).is_some();
        match effect {
            Effect::Look => true,
            Effect::Read(place) | Effect::Change(place, None) => {
                !is_guarded(place) || self.readable.contains(&place.name)
            }
            Effect::Change(place, Some(_)) if is_guarded(place) => self.changeable.contains(&place.name),
            Effect::Change(_, Some(_)) => self.edits || settings.edit == Policy::Allow,
            Effect::Run(command) => {
                let mut saved = settings.allow.iter().filter_map(|rule| Rule::parse(rule));
                settings.bash == Policy::Allow
                    || saved.any(|rule| rule.covers(command))
                    || self.commands.iter().any(|rule| rule.covers(command))
            }
        }
    }

    /// Allows the like of this effect for the rest of the session.
    pub fn add(&mut self, effect: &Effect, workspace: &Workspace) {
        match effect {
            Effect::Look => {}
            Effect::Read(place) | Effect::Change(place, None) => {
                self.readable.insert(place.name.clone());
            }
            Effect::Change(place, Some(_)) if workspace.caution(place).is_some() => {
                self.readable.insert(place.name.clone());
                self.changeable.insert(place.name.clone());
            }
            Effect::Change(_, Some(_)) => self.edits = true,
            Effect::Run(command) => self.commands.push(Rule::suggested_for(command)),
        }
    }
}
