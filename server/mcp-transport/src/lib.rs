//! Opens connections to MCP servers.
//!
//! The SDK's transports and decoders are generic, so they are compiled in the crate that uses them. This crate keeps
//! them out of the server, which is optimized and so slow to build. It boxes its futures, because an
//! `async fn` is compiled where it is awaited.

mod http;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use rmcp::{
    ClientHandler, RoleClient,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion},
    service::{
        ClientInitializeError, ClientLifecycleMode, NotificationContext, RunningService, serve_client_with_lifecycle,
    },
    transport::{
        StreamableHttpClientTransport, auth::AuthClient, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::{io::DuplexStream, process::ChildStdin, sync::Notify};

use http::HttpClient;

pub type Service = RunningService<RoleClient, Listener>;
pub type Opening = BoxFuture<'static, Result<Service, ClientInitializeError>>;

pub fn over_pipes(output: DuplexStream, input: ChildStdin, mode: ClientLifecycleMode) -> Opening {
    Box::pin(serve_client_with_lifecycle(Listener::default(), (output, input), mode))
}

pub fn over_http(
    client: AuthClient<reqwest::Client>,
    config: StreamableHttpClientTransportConfig,
    mode: ClientLifecycleMode,
) -> Opening {
    let transport = StreamableHttpClientTransport::with_client(HttpClient(client), config);
    Box::pin(serve_client_with_lifecycle(Listener::default(), transport, mode))
}

#[derive(Default)]
pub struct Listener {
    pub lists_changed: Arc<Notify>,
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
