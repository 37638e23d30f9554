//! Whether a call may run, and asking the user where that is not settled.

use std::collections::HashSet;

use anyhow::Result;

use super::{step::Step, turn::Turn, unless_cancelled};
use crate::{
    chat::ToolCall,
    config::{Policy, Rule},
    log::record::Mode,
    protocol::{Decision, PermissionParams},
    text::{Snapshot, hunk},
    workspace::Place,
};

/// What the user has allowed for this session.
#[derive(Default)]
pub(super) struct Grants {
    edits: bool,
    commands: Vec<Rule>,
    /// Guarded places, each for reading (false) or for changing (true).
    places: HashSet<(String, bool)>,
}

/// What to tell the model, if the call may not run.
pub(super) type Verdict = Result<(), String>;

impl Turn {
    /// Whether changes of this kind are ruled out, whatever the user might answer.
    pub(super) fn forbids(&self, policy: Policy, setting: &str) -> Verdict {
        match (self.session.lock().conversation.mode, policy) {
            (Mode::Plan, _) => {
                Err("Refused: plan mode is on, so nothing can be changed and no command can run.".to_owned())
            }
            (_, Policy::Deny) => Err(format!("Refused: the user's settings forbid this (`permissions.{setting}`).")),
            _ => Ok(()),
        }
    }

    /// Looking at a guarded place is asked about first: even the error of a failed edit shows the file's text.
    pub(super) async fn may_read(&self, call: &ToolCall, place: &Place) -> Result<Verdict> {
        let key = (place.name.clone(), false);
        let Some(caution) = self.session.host.workspace.caution(place) else { return Ok(Ok(())) };
        if self.session.lock().scratch.grants.places.contains(&key) {
            return Ok(Ok(()));
        }
        let answer = self.ask_user(self.about_place(call, "Read", place, Some(caution))).await?;
        Ok(answer.map(|decision| {
            self.session.lock().scratch.grants.places.extend((decision == Decision::Session).then_some(key))
        }))
    }

    pub(super) async fn may_change(
        &self,
        step: &Step,
        call: &ToolCall,
        place: &Place,
        old: Option<&Snapshot>,
        new: &Snapshot,
    ) -> Result<Verdict> {
        let (caution, key) = (self.session.host.workspace.caution(place), (place.name.clone(), true));
        let is_granted = {
            let grants = &self.session.lock().scratch.grants;
            if caution.is_some() {
                grants.places.contains(&key)
            } else {
                grants.edits || step.settings.permissions.edit == Policy::Allow
            }
        };
        if is_granted {
            return Ok(Ok(()));
        }
        let nothing = Snapshot::new("");
        let question = PermissionParams {
            old_text: Some(old.unwrap_or(&nothing).text().to_owned()),
            new_text: Some(new.text().to_owned()),
            diff: Some(hunk::unified(&place.name, &hunk::between(old.unwrap_or(&nothing), new))),
            ..self.about_place(call, if old.is_some() { "Edit" } else { "Create" }, place, caution)
        };
        Ok(self.ask_user(question).await?.map(|decision| match (decision, &mut self.session.lock().scratch.grants) {
            (Decision::Session, grants) if caution.is_some() => grants.places.extend([(key.0.clone(), false), key]),
            (Decision::Session, grants) => grants.edits = true,
            _ => {}
        }))
    }

    pub(super) async fn may_run(&self, step: &Step, call: &ToolCall, command: &str) -> Result<Verdict> {
        let permissions = &step.settings.permissions;
        let saved = permissions.allow.iter().filter_map(|rule| Rule::parse(rule));
        let granted = self.session.lock().scratch.grants.commands.clone();
        if permissions.bash == Policy::Allow || saved.chain(granted).any(|rule| rule.covers(command)) {
            return Ok(Ok(()));
        }
        let rule = Rule::suggested_for(command);
        let question = PermissionParams {
            command: Some(command.to_owned()),
            rule: Some(rule.commands()),
            options: vec![Decision::Once, Decision::Session, Decision::Always, Decision::Deny],
            ..self.question(call, "Run a command".to_owned())
        };
        let decision = match self.ask_user(question).await? {
            Ok(decision) => decision,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let config = &self.session.host.config;
        if decision == Decision::Always
            && let Err(error) = config.save_allow_rule(&rule.stored())
        {
            let file = config.paths.config_file();
            self.session.warn(
                self.id,
                &format!("The rule holds for this session only. Cannot save {}: {error:#}", file.display()),
            )?;
        }
        self.session.lock().scratch.grants.commands.extend((decision != Decision::Once).then_some(rule));
        Ok(Ok(()))
    }

    async fn ask_user(&self, question: PermissionParams) -> Result<Result<Decision, String>> {
        let needs = question.caution.as_ref().map(|caution| format!(" ({caution})")).unwrap_or_default();
        let answer = unless_cancelled(&self.cancel, self.session.host.frontend.ask(question)).await?;
        Ok(match answer {
            None => Err(format!("Denied: this needs the user's permission{needs}, and none was given.")),
            Some(answer) if answer.decision != Decision::Deny => Ok(answer.decision),
            Some(answer) => Err(match answer.reason.filter(|reason| !reason.trim().is_empty()) {
                Some(reason) => format!("Denied by the user, who says: {reason}"),
                None => "Denied by the user.".to_owned(),
            }),
        })
    }

    fn about_place(&self, call: &ToolCall, verb: &str, place: &Place, caution: Option<&str>) -> PermissionParams {
        PermissionParams {
            caution: caution.map(str::to_owned),
            path: Some(place.name.clone()),
            uri: Some(self.session.host.workspace.uri(place)),
            ..self.question(call, format!("{verb} {}", place.name))
        }
    }

    fn question(&self, call: &ToolCall, title: String) -> PermissionParams {
        PermissionParams {
            session_id: self.session.id.clone(),
            turn_id: self.id,
            call_id: call.id.to_string(),
            tool: call.name.to_string(),
            title,
            caution: None,
            command: None,
            path: None,
            uri: None,
            old_text: None,
            new_text: None,
            diff: None,
            options: vec![Decision::Once, Decision::Session, Decision::Deny],
            rule: None,
        }
    }
}
