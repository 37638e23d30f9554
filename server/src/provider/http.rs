//! The HTTP client of one endpoint: its headers, proxy, certificates and time limits.

use std::error::Error as _;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{RequestBuilder, Response, redirect};
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use super::endpoint::Endpoint;
use super::error::{Error, Failure, Retry};
use super::stream::stalled;
use crate::config::ProviderKind;

const ANTHROPIC_VERSION: &str = "2026-10-21";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_ERROR: usize = 64 << 10;
/// OpenRouter's list of models is the largest page that we ask for.
const LARGEST_PAGE: usize = 16 << 20;

pub(super) struct Client {
    pub endpoint: Endpoint,
    inner: reqwest::Client,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Result<Self, Error> {
        // This fails only if a provider is installed already.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it is far quicker to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("thresh/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            // A redirect would carry `x-api-key` and the conversation to a host that the user never named.
            .redirect(redirect::Policy::none());
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
            if endpoint.base.scheme() == "http" {
                // Loading the system's certificates takes time, and fails where there are none.
                builder = builder.tls_certs_only([]);
            }
        }
        match builder.build() {
            Ok(inner) => Ok(Self { endpoint, inner }),
            Err(error) => Err(Failure::network(causes(error)).redacted(&endpoint).explain(&endpoint)),
        }
    }

    pub async fn post_for_stream(&self, path: &str, body: Vec<u8>, idle: Duration) -> Result<Response, Failure> {
        let request = self.inner.post(self.endpoint.url(path)).header(ACCEPT, "text/event-stream");
        self.send(request.header(CONTENT_TYPE, "application/json").body(body), idle).await
    }

    pub async fn get(&self, url: Url, patience: Duration) -> Result<Value, Failure> {
        self.json(self.inner.get(url), patience).await
    }

    pub async fn post(&self, url: Url, body: &Value, patience: Duration) -> Result<Value, Failure> {
        self.json(self.inner.post(url).header(CONTENT_TYPE, "application/json").body(body.to_string()), patience).await
    }

    async fn json(&self, request: RequestBuilder, patience: Duration) -> Result<Value, Failure> {
        let body = read_at_most(self.send(request, patience).await?, LARGEST_PAGE, patience).await;
        serde_json::from_slice(&body).map_err(|_| Failure::fatal("the answer is not JSON"))
    }

    async fn send(&self, mut request: RequestBuilder, patience: Duration) -> Result<Response, Failure> {
        let is_anthropic = self.endpoint.provider == ProviderKind::Anthropic;
        if is_anthropic {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        request = match &self.endpoint.key {
            Some(key) if is_anthropic => request.header("x-api-key", &key.value),
            Some(key) => request.bearer_auth(&key.value),
            None => request,
        };
        let response = timeout(patience, request.send()).await.map_err(|_| stalled(patience))?;
        let response = response.map_err(|error| self.unreachable(error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Err(Failure::from_response(status, &headers, &read_at_most(response, LARGEST_ERROR, patience).await))
    }

    fn unreachable(&self, error: reqwest::Error) -> Failure {
        let is_down = error.is_connect() && self.endpoint.is_loopback();
        let mut failure = Failure::network(causes(error));
        if failure.detail.contains("certificate") {
            failure.retry = Retry::Never;
        } else if is_down {
            failure.retry = Retry::Briefly;
        }
        failure
    }
}

pub(super) fn chunks(response: Response) -> impl Stream<Item = Result<Bytes, Failure>> {
    response.bytes_stream().map_err(|error| Failure::network(format!("the stream broke off ({})", causes(error))))
}

/// As much of a body as arrives in time.
async fn read_at_most(response: Response, limit: usize, patience: Duration) -> Vec<u8> {
    let (mut body, mut chunks) = (Vec::new(), pin!(chunks(response)));
    let _ = timeout(patience, async {
        while let Some(Ok(chunk)) = chunks.next().await {
            body.extend_from_slice(&chunk);
            if body.len() >= limit {
                break;
            }
        }
    })
    .await;
    body
}

/// The two deepest causes. Those above them only say that a request failed.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut messages = vec![error.to_string()];
    messages.extend(std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string));
    messages[messages.len().saturating_sub(2)..].join(": ")
}
