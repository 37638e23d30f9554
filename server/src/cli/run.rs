//! `thresh run`: one turn.

use std::{
    io::{IsTerminal, Read},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result};

use super::{
    args::{RunArgs, Which},
    config, current_folder,
    interruption::{self, CANCELLED},
    piped, tell,
    terminal::Terminal,
};
use crate::{
    agent::{Host, Session, TurnHandle, Typed, compaction::ahead},
    log::record::{Mode, Outcome},
};

const BAD_ARGUMENTS: u8 = 2;

pub async fn run(args: RunArgs) -> Result<ExitCode> {
    let mut prompt = args.prompt.join(" ");
    if args.stdin && (prompt == "-" || prompt.is_empty()) {
        tell("thresh: With --stdin, give the prompt as an argument: git diff | thresh run --stdin \"Review this\"\n");
        return Ok(ExitCode::from(BAD_ARGUMENTS));
    } else if prompt == "-" || (prompt.is_empty() && !std::io::stdin().is_terminal()) {
        prompt.clear();
        std::io::stdin().read_to_string(&mut prompt).context("Cannot read the prompt from stdin")?;
    }
    if prompt.trim().is_empty() {
        tell("thresh: Give a prompt, as in: thresh run \"explain src/main.rs\"\n");
        return Ok(ExitCode::from(BAD_ARGUMENTS));
    }
    let mut typed = Typed::from(prompt.as_str());
    if args.stdin {
        typed.attachments.extend(piped::attachment()?);
    }
    let has_warned = args.stdin || piped::warn_if_unread();
    let (config, terminal) = (config(args.overrides())?, Terminal::new(args.json));
    config.settings()?;
    let (host, session) = if args.continue_latest || args.session.is_some() {
        Which { id: args.session.clone(), session: None }.resume(config, terminal.clone())?
    } else {
        let host = Host::new(&current_folder()?, config, terminal.clone());
        (host.clone(), host.new_session()?)
    };
    let start = async || {
        if let Some(profile) = args.model.chosen_profile() {
            session.set_model(profile).await?;
        }
        session.set_mode(if args.plan { Mode::Plan } else { Mode::Act })?;
        steer_from_keyboard(&terminal, host.clone(), session.clone());
        let turn = host.prompt(&session, typed)?;
        if let Some(new_session) = &turn.new_session {
            tell(&format!("- Go on with: thresh run --session {}\n", new_session.id));
        }
        Ok(turn)
    };
    let code = finish(&host, &session, start).await;
    if !has_warned {
        // Check again: the program before the pipe may have written only now.
        piped::warn_if_unread();
    }
    code
}

fn steer_from_keyboard(terminal: &Arc<Terminal>, host: Arc<Host>, session: Arc<Session>) {
    let runtime = tokio::runtime::Handle::current();
    terminal.listen(move |line| {
        let _in_runtime = runtime.enter();
        if let Err(error) = host.prompt(&session, Typed { text: line, steers: true, ..Typed::default() }) {
            tell(&format!("! {error:#}\n"));
        }
    });
}

/// Starts a turn, waits for it and for any that the user has added, and shuts down. A signal cancels them.
pub async fn finish(
    host: &Host,
    session: &Session,
    start: impl AsyncFnOnce() -> Result<TurnHandle>,
) -> Result<ExitCode> {
    // The handlers must be in place before a command can be running.
    let interrupted = interruption::watch();
    let working = async {
        let outcome = start().await?.ended().await;
        session.wait_until_idle().await;
        ahead::finish(session).await;
        anyhow::Ok(outcome)
    };
    let outcome = interrupted.run_until_cancelled(working).await.unwrap_or(Ok(Outcome::Cancelled));
    host.shut_down().await;
    let is_printed = interruption::print_the_rest(host, &interrupted).await;
    Ok(match outcome? {
        _ if !is_printed => ExitCode::from(CANCELLED),
        Outcome::Completed => ExitCode::SUCCESS,
        Outcome::Cancelled => ExitCode::from(CANCELLED),
        Outcome::Failed => ExitCode::FAILURE,
    })
}
