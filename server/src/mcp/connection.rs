//! Talks to one server through the SDK, in whichever revision of the protocol that server knows.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, ClientCapabilities, ClientConfig, GetPromptRequestParams, Implementation,
        ProtocolVersion, ReadResourceRequestParams,
    },
    service::{
        ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, NotificationContext, RunningService,
        serve_client_with_lifecycle,
    },
    transport::{
        DynamicTransportError, StreamableHttpClientTransport,
        auth::AuthClient,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tokio::{io::DuplexStream, process::ChildStdin, sync::Notify};

use super::{answer::Answer, catalog::Catalog, http::HttpClient, launch::Remote, oauth, shared::Shared};
use crate::{net, text::clip};

/// A server may have any number of resources, and they serve only to complete a name.
const MOST_RESOURCES: usize = 500;

/// Between two tries to subscribe to changes of its lists.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct Connection(Service);

type Service = RunningService<RoleClient, Listener>;

/// Takes the notifications that a server sends.
#[derive(Default)]
struct Listener {
    lists_changed: Arc<Notify>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("thresh", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }
}

#[derive(Clone, Copy)]
pub enum Handshake {
    NewestFirst,
    /// Starts with `initialize`, for a server that exits at a request that it does not know.
    Legacy,
}

/// The server wants a token, or one that allows more. This is its `WWW-Authenticate` header.
#[derive(Debug)]
pub struct NeedsSignIn(pub Option<String>);

/// The server has answered a request with an error.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
}

impl std::fmt::Display for NeedsSignIn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it needs a sign-in")
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for NeedsSignIn {}
impl std::error::Error for Refusal {}

impl Handshake {
    fn mode(self) -> ClientLifecycleMode {
        match self {
            Self::NewestFirst => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            },
            Self::Legacy => ClientLifecycleMode::Initialize,
        }
    }
}

impl Connection {
    pub(super) async fn over_pipes(output: DuplexStream, input: ChildStdin, handshake: Handshake) -> Result<Self> {
        let service = serve_client_with_lifecycle(Listener::default(), (output, input), handshake.mode()).await;
        Self::start(service.map_err(of_handshake)?).await
    }

    pub(super) async fn over_http(remote: &Remote, shared: &Shared, handshake: Handshake) -> Result<Self> {
        let mut headers = HashMap::new();
        for (name, value) in &remote.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            headers
                .extend([header.with_context(|| format!("the header {name} has characters that no header may have"))?]);
        }
        let client = net::client_for(&remote.url).map_err(|problem| anyhow!(problem))?;
        let client = AuthClient::new(client, oauth::signed_in(remote, shared).await?);
        let config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str()).custom_headers(headers);
        let transport = StreamableHttpClientTransport::with_client(HttpClient(client), config);
        let service = serve_client_with_lifecycle(Listener::default(), transport, handshake.mode()).await;
        Self::start(service.map_err(of_handshake)?).await
    }

    async fn start(service: Service) -> Result<Self> {
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let connection = Self(service);
        connection.listen();
        Ok(connection)
    }

    /// In the stateless revision, a server tells of changes only when it is asked to.
    fn listen(&self) {
        if self.0.peer_info().is_none_or(|info| info.protocol_version != ProtocolVersion::V_2026_07_28) {
            return;
        }
        let (peer, lists_changed) = (self.0.peer().clone(), self.0.service().lists_changed.clone());
        tokio::spawn(async move {
            let mut pause = Duration::from_millis(250);
            while !peer.is_transport_closed() {
                if follow_list_changes(&peer, &lists_changed).await.is_err_and(|error| is_refusal(&error)) {
                    return;
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        });
    }

    pub(super) async fn lists_changed(&self) {
        self.0.service().lists_changed.notified().await;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.is_transport_closed()
    }

    pub(super) fn close(&self) {
        self.0.cancellation_token().cancel();
    }

    /// Its tools are of use even if its other lists fail.
    pub(super) async fn catalog(&self) -> Result<Catalog> {
        let info = self.0.peer_info().context("it has not said what it offers")?;
        let mut catalog = Catalog { instructions: info.instructions.clone(), ..Catalog::default() };
        match self.0.list_all_tools().await {
            Ok(tools) => catalog.tools = convert(&tools)?,
            Err(ServiceError::McpError(_)) if info.capabilities.tools.is_none() => {}
            Err(error) => return Err(of_request(error)),
        }
        if info.capabilities.prompts.is_some() {
            catalog.prompts = convert(&self.0.list_all_prompts().await.unwrap_or_default())?;
        }
        if info.capabilities.resources.is_some() {
            let resources = self.0.list_resources(None).await.into_iter().flat_map(|page| page.resources);
            catalog.resources = resources.take(MOST_RESOURCES).map(|resource| resource.uri.clone()).collect();
        }
        Ok(catalog)
    }

    /// Like the two below, it cancels its request when it is dropped.
    pub(super) async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Answer> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        Ok(Answer::of_call(&json!(self.0.call_tool(request).await.map_err(of_request)?)))
    }

    pub(super) async fn prompt(&self, name: &str, arguments: Map<String, Value>) -> Result<Answer> {
        let request = GetPromptRequestParams::new(name).with_arguments(arguments);
        Ok(Answer::of_prompt(&json!(self.0.get_prompt(request).await.map_err(of_request)?)))
    }

    pub(super) async fn resource(&self, uri: &str) -> Result<Answer> {
        let request = ReadResourceRequestParams::new(uri);
        Ok(Answer::of_resource(&json!(self.0.read_resource(request).await.map_err(of_request)?)))
    }
}

/// Until the stream ends, as when the server restarts.
async fn follow_list_changes(peer: &Peer<RoleClient>, lists_changed: &Notify) -> Result<()> {
    let wanted = json!({ "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true });
    let mut notifications = peer.listen(serde_json::from_value(wanted)?).await?;
    // The lists may have changed while nobody listened.
    lists_changed.notify_one();
    while notifications.next().await?.is_some() {
        lists_changed.notify_one();
    }
    Ok(())
}

fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ServiceError::McpError(_)))
}

fn convert<T: DeserializeOwned>(of_sdk: &impl Serialize) -> Result<T> {
    Ok(serde_json::from_value(json!(of_sdk))?)
}

fn of_handshake(error: ClientInitializeError) -> anyhow::Error {
    match error {
        error if error.is_authorization_required() || error.auth_challenge().is_some() => {
            NeedsSignIn(error.auth_challenge().map(str::to_owned)).into()
        }
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => of_handshake(*fallback),
        ClientInitializeError::TransportError { error, .. } => of_transport(&error),
        error => anyhow!("{error}"),
    }
}

fn of_request(error: ServiceError) -> anyhow::Error {
    match error {
        error if error.is_authorization_required() || error.auth_challenge().is_some() => {
            NeedsSignIn(error.auth_challenge().map(str::to_owned)).into()
        }
        ServiceError::McpError(error) => {
            let code = format!("error {}: ", error.code.0);
            Refusal { message: code.clone() + error.message.trim_start_matches(&format!("MCP {code}")) }.into()
        }
        ServiceError::TransportSend(error) => of_transport(&error),
        ServiceError::TransportClosed => anyhow!("it closed the connection"),
        ServiceError::ResponseTooLarge { max_line_length } => {
            Refusal { message: format!("its answer is larger than {} MB", max_line_length >> 20) }.into()
        }
        error => anyhow!("{error}"),
    }
}

fn of_transport(error: &DynamicTransportError) -> anyhow::Error {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        // The SDK does not give this as its source.
        Some(StreamableHttpError::Client(error)) => anyhow!(net::causes(error)),
        _ => anyhow!(without_page(&net::causes(&*error.error))),
    }
}

/// The SDK quotes the whole answer, and that of a wrong path is a web page.
pub(super) fn without_page(message: &str) -> String {
    let page = ["<!doctype", "<html"].iter().filter_map(|start| message.to_ascii_lowercase().find(start)).min();
    clip::one_line(message[..page.unwrap_or(message.len())].trim_end_matches([':', ' ']), 500)
}
