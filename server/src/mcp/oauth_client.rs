//! The requests of a sign-in to a server on this machine, which must need neither a proxy nor the system's certificates.

use anyhow::{Result, anyhow, ensure};
use rmcp::transport::auth::{OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest};

use crate::net;

const LARGEST_ANSWER: usize = 1 << 20;

pub struct OAuthClient;

impl OAuthHttpClient for OAuthClient {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Ok(send(request).await?) })
    }
}

async fn send(OAuthHttpRequest { request, timeout, .. }: OAuthHttpRequest) -> Result<http::Response<Vec<u8>>> {
    let mut request = reqwest::Request::try_from(request)?;
    *request.timeout_mut() = timeout;
    let client = net::client_for(request.url()).map_err(|problem| anyhow!(problem))?;
    let mut response = client.execute(request).await?;

    let mut answer = http::Response::new(Vec::new());
    *answer.status_mut() = response.status();
    *answer.headers_mut() = response.headers().clone();
    while let Some(chunk) = response.chunk().await? {
        answer.body_mut().extend_from_slice(&chunk);
        ensure!(answer.body().len() <= LARGEST_ANSWER, "its answer is too large");
    }
    Ok(answer)
}
