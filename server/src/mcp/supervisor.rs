//! One run of a server, from its start to its end.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    Catalog, Server, Status,
    child::Child,
    connection::{Connection, Handshake, NeedsSignIn},
    launch::Launch,
};
use crate::text::clip;

/// `npx` and `uvx` may first have to download it.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// However often a server says that its lists have changed, they are fetched no more often.
const LIST_INTERVAL: Duration = Duration::from_millis(500);

const LONGEST_PROBLEM_BYTES: usize = 1_500;

#[derive(Default)]
struct Run {
    child: Option<Child>,
    connection: Option<Arc<Connection>>,
}

pub async fn run(server: Arc<Server>, token: CancellationToken) {
    let mut run = Run::default();
    let stopped = async {
        token.cancelled().await;
        server.shared.between_renewals().await
    };
    let failure = tokio::select! {
        biased;
        _ = stopped => None,
        failure = run.serve(&server, &token) => Some(failure),
    };
    if let Some(connection) = run.connection {
        connection.close();
    }
    let (exit, last_words) = match run.child {
        Some(child) => child.stop().await,
        None => (None, String::new()),
    };
    let Some(failure) = failure else { return };
    let status = match failure.downcast_ref::<NeedsSignIn>() {
        Some(needs) => server.wants_sign_in(needs),
        None => {
            let mut why = exit
                .filter(|_| !failure.is::<tokio::time::error::Elapsed>())
                .map_or_else(|| failure.to_string(), |exit| format!("it ended ({exit})"));
            if !last_words.is_empty() {
                why += &format!(". Its last words:\n{last_words}");
            }
            let why = clip::middle(&server.shared.config.secrets().masked(&why), LONGEST_PROBLEM_BYTES);
            tracing::warn!(server = server.name(), "an MCP server failed: {why}");
            Status::Failed(why)
        }
    };
    server.report(&token, status);
}

impl Run {
    /// Goes on until something fails.
    async fn serve(&mut self, server: &Server, token: &CancellationToken) -> anyhow::Error {
        let silence = || format!("it gave no answer in {} s", START_TIMEOUT.as_secs());
        let (connection, catalog) =
            match timeout(START_TIMEOUT, self.start(server)).await.with_context(silence).flatten() {
                Ok(started) => started,
                Err(error) => return error,
            };
        tracing::info!(server = server.name(), tools = catalog.tools.len(), "an MCP server is ready");
        server.report_catalog(token, catalog);
        server.report(token, Status::Ready(connection.clone()));
        let following_lists = async {
            loop {
                connection.lists_changed().await;
                if let Ok(Ok(catalog)) = timeout(START_TIMEOUT, connection.catalog()).await {
                    server.report_catalog(token, catalog);
                }
                sleep(LIST_INTERVAL).await;
            }
        };
        tokio::select! {
            never = following_lists => never,
            ended = self.child_ends() => ended,
        }
    }

    async fn child_ends(&mut self) -> anyhow::Error {
        match &mut self.child {
            Some(child) => child.ended().await,
            None => std::future::pending().await,
        }
        anyhow!("it ended")
    }

    async fn start(&mut self, server: &Server) -> Result<(Arc<Connection>, Catalog)> {
        let launch = Launch::of(&server.definition, &server.shared.config).map_err(|error| anyhow!("{error:#}"))?;
        let connection = match self.connect(server, &launch, Handshake::NewestFirst).await {
            Err(error) if !error.is::<NeedsSignIn>() => self.connect(server, &launch, Handshake::Earlier).await,
            connected => connected,
        };
        let connection = Arc::new(connection.map_err(|error| with_hint(error, &launch))?);
        self.connection = Some(connection.clone());
        let catalog = connection.catalog().await?;
        Ok((connection, catalog))
    }

    async fn connect(&mut self, server: &Server, launch: &Launch, handshake: Handshake) -> Result<Connection> {
        if let Some(earlier) = self.child.take() {
            earlier.stop().await;
        }
        match launch {
            Launch::Remote(remote) => Connection::over_http(remote, &server.shared, handshake).await,
            Launch::Program(program) => {
                let (child, output, input) =
                    Child::start(program, &server.shared).map_err(|error| anyhow!("{error:#}"))?;
                self.child = Some(child);
                Connection::over_pipes(output, input, handshake).await
            }
        }
    }
}

fn with_hint(error: anyhow::Error, launch: &Launch) -> anyhow::Error {
    match launch {
        Launch::Remote(remote) if remote.url.path().ends_with("/sse") && !error.is::<NeedsSignIn>() => {
            anyhow!("{error}. The old SSE transport is not supported: try the server's /mcp address")
        }
        _ => error,
    }
}
