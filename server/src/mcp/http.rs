//! Wraps the SDK's HTTP client to notice an expired session that a server reports in a non-standard way.

use std::{collections::HashMap, sync::Arc};

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    model::{ClientJsonRpcMessage, JsonRpcMessage},
    transport::{
        auth::AuthClient,
        common::client_side_sse::BoxedSseResponse,
        streamable_http_client::{StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse},
    },
};

type Headers = HashMap<HeaderName, HeaderValue>;
type Outcome<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub struct HttpClient(pub AuthClient<reqwest::Client>);

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    /// After a restart, many answer an unknown session with an error that has no id, in place of a 404. It would
    /// match no request, and so leave ours waiting.
    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let has_session = session.is_some();
        match self.0.post_message(uri, message, session, token, headers).await? {
            StreamableHttpPostResponse::Json(JsonRpcMessage::Error(error), _) if error.id.is_none() && has_session => {
                Err(StreamableHttpError::SessionExpired)
            }
            response => Ok(response),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<()> {
        self.0.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<BoxedSseResponse> {
        self.0.get_stream(uri, session, last_event, token, headers).await
    }
}
