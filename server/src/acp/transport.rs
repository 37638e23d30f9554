//! Moves messages, one on each line, between stdio and the agent. It outlives bad input.

use std::{
    io::{self, BufRead, Read, Write},
    panic::AssertUnwindSafe,
    process::ExitCode,
    sync::Arc,
};

use agent_client_protocol_schema::v1::Error;
use futures_util::FutureExt;
use serde_json::Value;

use super::{
    agent::Agent,
    client::{Client, explained},
};
use crate::{
    config::Config,
    rpc::{LARGEST_MESSAGE, Output, answer_in},
};

/// Serves until the end of stdin, or a signal.
pub async fn serve(config: Arc<Config>) -> ExitCode {
    let output = Output::start(|stdout, message| writeln!(stdout, "{message}").and_then(|()| stdout.flush()));
    let agent = Arc::new(Agent::new(config, Arc::new(Client::new(output.clone()))));
    let (ended, input_ended) = tokio::sync::oneshot::channel();
    let (runtime, for_reader) = (tokio::runtime::Handle::current(), agent.clone());
    let termination = crate::signals::termination();
    std::thread::spawn(move || {
        let _in_runtime = runtime.enter();
        let mut stdin = io::stdin().lock();
        while let Ok(Some(line)) = read_line(&mut stdin) {
            take(&for_reader, line);
        }
        _ = ended.send(());
    });
    tokio::select! {
        _ = input_ended => {}
        () = termination => {}
    }
    agent.shut_down().await;
    output.end().await;
    ExitCode::SUCCESS
}

/// `None` at the end of the input. The error says why a line is no message.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<Value, String>>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        if input.by_ref().take(LARGEST_MESSAGE as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    if line.len() == LARGEST_MESSAGE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(Err(format!("the message is larger than {} MB", LARGEST_MESSAGE >> 20))));
    }
    Ok(Some(serde_json::from_slice(&line).map_err(|error| error.to_string())))
}

fn take(agent: &Arc<Agent>, line: Result<Value, String>) {
    let client = &agent.client;
    let mut message = match line {
        Ok(message) => message,
        Err(why) => return client.respond(Value::Null, Err(explained(Error::parse_error(), why))),
    };
    let id = message.get("id").cloned();
    let Some(method) = message["method"].as_str().map(str::to_owned) else {
        return match id.as_ref().and_then(Value::as_i64).filter(|_| message.get("method").is_none()) {
            Some(id) => client.requests.answer(id, answer_in(message)),
            None if message.get("error").is_some() || message.get("result").is_some() => {}
            None => {
                client.respond(id.unwrap_or_default(), Err(explained(Error::invalid_request(), "it has no method")))
            }
        };
    };
    let (agent, params) = (agent.clone(), message["params"].take());
    let Some(id) = id else { return agent.notified(&method, params) };
    let mut handling = Box::pin(async move {
        let outcome = AssertUnwindSafe(agent.handle(&id, &method, params)).catch_unwind().await;
        let bug = || Err(explained(Error::internal_error(), "Thresh hit a bug in this request"));
        agent.respond(id, outcome.unwrap_or_else(|_| bug()));
    });
    // A prompt has its turn before the next message is read, so a cancel right after it finds that turn.
    if (&mut handling).now_or_never().is_none() {
        tokio::spawn(handling);
    }
}
