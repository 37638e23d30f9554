//! Asks the user about those effects of a call that nothing has settled.

use anyhow::Result;

use super::{
    Turn,
    permission::{self, PLAN_MODE_REFUSAL},
};
use crate::{
    agent::{
        Cancelled,
        session::{Recorder, model::Step},
        unless_cancelled,
    },
    chat::ToolCall,
    config::Rule,
    log::record::{DENIED_BY_USER, Mode},
    protocol::{Decision, PermissionParams},
    text::{Snapshot, hunk},
    tools::{Diff, Effect},
    workspace::Place,
};

/// The inner error tells the model why the call may not run.
pub async fn settle(turn: &Turn, step: &Step, call: &ToolCall, effects: Vec<Effect>) -> Result<Result<(), String>> {
    let (session, settings) = (&turn.session, &step.settings.permissions);
    let refusal = || {
        let mode = session.log.conversation().mode;
        effects.iter().find_map(|effect| permission::refusal(effect, mode, settings))
    };
    if let Some(refusal) = refusal() {
        return Ok(Err(refusal));
    }
    let is_settled = |effect: &Effect| session.grants.lock().cover(effect, settings, &session.host.workspace);
    for group in asked_together(turn, &effects) {
        if group.iter().all(|effect| is_settled(effect)) {
            continue;
        }
        let Some(question) = about_all(turn, call, &group) else { continue };
        match unless_cancelled(&turn.cancel, ask(turn, question, group[0])).await? {
            Ok(decision) => remember(turn, group[0], decision)?,
            Err(denial) => return Ok(Err(denial)),
        }
    }
    if turn.cancel.is_cancelled() {
        return Err(Cancelled.into());
    }
    // Plan mode may have been turned on just as the answer came.
    Ok(refusal().map_or(Ok(()), Err))
}

/// The changes to ordinary files are one question, which comes last. Each other effect has its own.
fn asked_together<'a>(turn: &Turn, effects: &'a [Effect]) -> Vec<Vec<&'a Effect>> {
    let workspace = &turn.session.host.workspace;
    let is_ordinary_change =
        |effect: &&Effect| matches!(effect, Effect::Change(place, Some(_)) if workspace.caution(place).is_none());
    let (changes, others): (Vec<&Effect>, Vec<&Effect>) = effects.iter().partition(is_ordinary_change);
    others.into_iter().map(|effect| vec![effect]).chain([changes]).collect()
}

fn about_all(turn: &Turn, call: &ToolCall, effects: &[&Effect]) -> Option<PermissionParams> {
    let mut questions: Vec<PermissionParams> = effects.iter().filter_map(|effect| about(turn, call, effect)).collect();
    if questions.len() <= 1 {
        return questions.pop();
    }
    let title = format!("Edit {} files", questions.len());
    let diff = questions.into_iter().filter_map(|question| question.diff).collect();
    Some(PermissionParams { diff: Some(diff), ..titled(turn, call, title) })
}

async fn ask(turn: &Turn, question: PermissionParams, effect: &Effect) -> Result<Decision, String> {
    let (host, log) = (&turn.session.host, &turn.session.log);
    let needs = question.caution.as_ref().map(|caution| format!(" ({caution})")).unwrap_or_default();
    // The user should see the call before the question about it.
    host.outbox.delivered().await;
    let answer = tokio::select! {
        answer = host.frontend.ask(question) => answer,
        () = plan_mode_begins(log), if !effect.only_reads() => return Err(PLAN_MODE_REFUSAL.to_owned()),
    };
    tracing::debug!(decision = ?answer.as_ref().map(|answer| answer.decision), "asked for permission");
    let Some(answer) = answer else {
        return Err(format!("Denied: this needs the user's permission{needs}, and none was given."));
    };
    match (answer.decision, answer.reason) {
        (Decision::Deny, Some(reason)) if !reason.trim().is_empty() => {
            Err(format!("{DENIED_BY_USER}, who says: {reason}"))
        }
        (Decision::Deny, _) => Err(format!("{DENIED_BY_USER}.")),
        (decision, _) => Ok(decision),
    }
}

async fn plan_mode_begins(log: &Recorder) {
    let mut appended = log.subscribe();
    while log.conversation().mode != Mode::Plan {
        _ = appended.changed().await;
    }
}

fn remember(turn: &Turn, effect: &Effect, decision: Decision) -> Result<()> {
    let (session, config) = (&turn.session, &turn.session.host.config);
    if decision != Decision::Once {
        session.grants.lock().add(effect, &session.host.workspace);
    }
    if let (Decision::Always, Effect::Run(command)) = (decision, effect)
        && let Err(error) = config.save_allow_rule(&Rule::suggested_for(command).stored())
    {
        let file = config.paths.config_file();
        turn.warn(&format!("The rule holds for this session only. Cannot save {}: {error:#}", file.display()))?;
    }
    Ok(())
}

fn about(turn: &Turn, call: &ToolCall, effect: &Effect) -> Option<PermissionParams> {
    Some(match effect {
        Effect::Look => return None,
        Effect::Read(place) | Effect::Change(place, None) => about_place(turn, call, "Read", place),
        Effect::Change(place, Some(Diff { old, new })) => {
            let verb = if old.is_some() { "Edit" } else { "Create" };
            let old = old.clone().unwrap_or_else(|| Snapshot::new("").into());
            PermissionParams {
                old_text: Some(old.text().to_owned()),
                new_text: Some(new.text().to_owned()),
                diff: Some(hunk::unified(&place.name, &hunk::between(&old, new))),
                ..about_place(turn, call, verb, place)
            }
        }
        Effect::Run(command) => PermissionParams {
            command: Some(command.clone()),
            rule: Some(Rule::suggested_for(command).commands()),
            options: vec![Decision::Once, Decision::Session, Decision::Always, Decision::Deny],
            ..titled(turn, call, "Run a command".to_owned())
        },
    })
}

fn about_place(turn: &Turn, call: &ToolCall, verb: &str, place: &Place) -> PermissionParams {
    let workspace = &turn.session.host.workspace;
    PermissionParams {
        caution: workspace.caution(place).map(str::to_owned),
        path: Some(place.name.clone()),
        uri: Some(workspace.uri(place)),
        ..titled(turn, call, format!("{verb} {}", place.name))
    }
}

fn titled(turn: &Turn, call: &ToolCall, title: String) -> PermissionParams {
    PermissionParams {
        session_id: turn.session.id.clone(),
        turn_id: turn.id,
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
