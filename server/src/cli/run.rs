//! `thresh run`: one turn.

use std::{
    io::{IsTerminal, Read},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result};

use super::{
    args::{RunArgs, Which},
    config, current_folder, tell,
    terminal::Terminal,
};
use crate::{
    agent::{Host, Session},
    log::record::Mode,
    protocol::Outcome,
};

const BAD_ARGUMENTS: u8 = 2;
const CANCELLED: u8 = 130;

pub async fn run(args: RunArgs) -> Result<ExitCode> {
    crate::text::tokens::warm_up();
    let mut prompt = args.prompt.join(" ");
    if prompt == "-" || (prompt.is_empty() && !std::io::stdin().is_terminal()) {
        prompt.clear();
        std::io::stdin().read_to_string(&mut prompt).context("Cannot read the prompt from stdin")?;
    }
    if prompt.trim().is_empty() {
        tell("thresh: Give a prompt, as in: thresh run \"explain src/main.rs\"\n");
        return Ok(ExitCode::from(BAD_ARGUMENTS));
    }
    let (config, terminal) = (config(args.overrides())?, Terminal::new(args.json));
    config.settings()?;
    let (host, session) = if args.continue_latest || args.session.is_some() {
        Which { id: args.session.clone(), session: None }.resume(config, terminal.clone())?
    } else {
        let host = Host::new(&current_folder()?, config, terminal.clone());
        (host.clone(), host.new_session()?)
    };
    let outcome = async {
        if let Some(profile) = args.model.chosen_profile() {
            session.set_model(profile).await?;
        }
        session.set_mode(if args.plan { Mode::Plan } else { Mode::Act })?;
        let (steered, runtime) = (session.clone(), tokio::runtime::Handle::current());
        terminal.listen(move |line| {
            let _in_runtime = runtime.enter();
            if let Err(error) = steered.prompt(line, Vec::new(), true) {
                tell(&format!("! {error:#}\n"));
            }
        });
        finish(&session, &terminal, || session.prompt(prompt, Vec::new(), false)).await
    };
    let outcome = outcome.await;
    host.shut_down().await;
    outcome
}

/// Starts a turn and waits for it. Ctrl-C cancels it.
pub async fn finish(
    session: &Arc<Session>,
    terminal: &Terminal,
    start: impl FnOnce() -> Result<u64>,
) -> Result<ExitCode> {
    let interrupted = Box::pin(crate::signals::termination());
    let interrupted = futures_util::future::maybe_done(interrupted);
    tokio::pin!(interrupted);
    // The handlers must be in place before a command can be running.
    futures_util::FutureExt::now_or_never(&mut interrupted);
    terminal.forget_outcome();
    start()?;
    tokio::select! {
        () = session.wait_until_idle() => {}
        () = interrupted => {
            session.cancel(None);
            session.wait_until_idle().await;
        }
    }
    Ok(match terminal.last_outcome() {
        Some(Outcome::Completed) => ExitCode::SUCCESS,
        Some(Outcome::Cancelled) => ExitCode::from(CANCELLED),
        _ => ExitCode::FAILURE,
    })
}
