//! The commands that change a session without asking the model to work.

use std::{io::IsTerminal, process::ExitCode, sync::Arc};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{
    absolute,
    args::{Action, Target},
    config, render, run, say, tell,
    terminal::Terminal,
};
use crate::{agent::Session, protocol::Conflict};

pub async fn run(action: Action) -> Result<ExitCode> {
    let (which, overrides) = match &action {
        Action::Compact { which, model, .. } => (which.clone(), model.overrides()),
        Action::Prune(which) | Action::Undo(which) => (which.clone(), Value::Null),
        Action::Pin(target) | Action::Unpin(target) | Action::Drop(target) => (target.session.which(), Value::Null),
        Action::Revert(changes) => (changes.session.which(), Value::Null),
        Action::Rewind { session, .. } => (session.which(), Value::Null),
    };
    let terminal = Terminal::new(false);
    let (host, session) = which.resume(config(overrides)?, terminal.clone())?;
    let outcome = perform(action, &session, &terminal).await;
    host.shut_down().await;
    outcome
}

async fn perform(action: Action, session: &Arc<Session>, terminal: &Terminal) -> Result<ExitCode> {
    let is_pin = matches!(action, Action::Pin(_));
    match action {
        Action::Compact { focus, preview, edit, model, .. } => {
            if let Some(profile) = model.chosen_profile() {
                session.set_model(profile).await?;
            }
            if !preview && !edit {
                return run::finish(session, terminal, || session.compact(focus)).await;
            }
            review_summary(session, focus, edit).await?;
        }
        Action::Prune(_) => _ = session.prune().await?,
        Action::Undo(_) => _ = session.undo().await?,
        Action::Pin(target) | Action::Unpin(target) => {
            let (entry, path) = entry_or_path(&target)?;
            session.pin(entry, path.as_deref(), is_pin).await?;
            tell(&format!("- {} {}\n", if is_pin { "Pinned" } else { "Unpinned" }, target.target));
        }
        Action::Drop(target) => {
            let (entry, path) = entry_or_path(&target)?;
            session.drop_from_context(entry, path.as_deref()).await?;
        }
        Action::Revert(changes) => {
            let outcome = session.revert(changes.turn, absolute(changes.path)?.as_deref()).await?;
            if outcome.reverted.is_empty() && outcome.conflicts.is_empty() {
                tell("That has been reverted already.\n");
            }
            return Ok(report(&outcome.conflicts));
        }
        Action::Rewind { turn, revert, .. } => {
            let outcome = session.rewind(turn, revert).await?;
            say(&format!("{}\n", outcome.text));
            return Ok(report(&outcome.conflicts));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn report(conflicts: &[Conflict]) -> ExitCode {
    conflicts
        .iter()
        .for_each(|conflict| tell(&format!("! {} was left as it is: {}.\n", conflict.path, conflict.reason)));
    if conflicts.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn entry_or_path(target: &Target) -> Result<(Option<u64>, Option<String>)> {
    let entry = target.target.trim_start_matches('#').parse().ok();
    Ok((entry, absolute(entry.is_none().then(|| target.target.clone()))?))
}

async fn review_summary(session: &Arc<Session>, focus: Option<String>, mut edit: bool) -> Result<()> {
    let preview = session.preview(focus).await?;
    let mut summary = preview.summary;
    say(&format!(
        "This would go:\n{}\n{summary}\n\n{}\n",
        render::entries(&preview.dropped),
        render::resized(preview.before, preview.after)
    ));
    let can_ask = std::io::stdin().is_terminal();
    loop {
        if !edit {
            let mut answer = String::new();
            if can_ask {
                tell("[a]pply, [e]dit or [d]iscard? ");
                std::io::stdin().read_line(&mut answer)?;
            }
            if !answer.starts_with(['a', 'e']) {
                tell("Nothing was changed.\n");
                return Ok(());
            }
            edit = answer.starts_with('e');
        }
        if std::mem::take(&mut edit) {
            summary = edited(&summary)?;
        }
        match session.apply_preview(preview.preview_id, Some(summary.clone())).await {
            Err(error) if can_ask => tell(&format!("! {error:#}\n")),
            applied => return applied.map(drop),
        }
    }
}

fn edited(summary: &str) -> Result<String> {
    let editor = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| shlex::split(&std::env::var(name).ok()?).filter(|words| !words.is_empty()));
    let editor = editor.context("Set $VISUAL or $EDITOR to edit the summary.")?;
    let file = tempfile::Builder::new().prefix("thresh-summary-").suffix(".md").tempfile()?.into_temp_path();
    std::fs::write(&file, format!("{summary}\n"))?;
    let status = std::process::Command::new(&editor[0]).args(&editor[1..]).arg(&file).status();
    if !status.with_context(|| format!("Cannot start {}", editor[0]))?.success() {
        bail!("The editor failed, so nothing was changed.");
    }
    let (text, _) = crate::text::encoding::decode(std::fs::read(&file)?).context("The saved summary is not text.")?;
    Ok(crate::text::endings::to_lf(&text).into_owned())
}
