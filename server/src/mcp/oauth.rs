//! The tokens for a server, in a file that only their owner can read. They are bound to its URL and to their issuer.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialRefreshGuard, CredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{launch::Remote, oauth_client::OAuthClient, shared::Shared};
use crate::{
    config::Config,
    fs::{lock_folder, write_private},
    text::Hash,
};

pub struct TokenFile {
    path: PathBuf,
    url: String,
    config: Arc<Config>,
    renewing: Arc<Mutex<()>>,
    closed: CancellationToken,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Stored {
    url: String,
    pub credentials: Option<StoredCredentials>,
    /// What the server last asked for. The next sign-in may be another process's.
    pub challenge: Option<String>,
}

impl TokenFile {
    pub fn of(remote: &Remote, shared: &Shared) -> Self {
        let url = crate::net::without_credentials(&remote.url);
        // By its ending, the file tools and the sandbox know it for a secret.
        let path = shared.config.paths.tokens().join(format!("{}.key", Hash::of(remote.url.as_str())));
        Self {
            path,
            url,
            config: shared.config.clone(),
            renewing: shared.renewing.clone(),
            closed: shared.closed.clone(),
        }
    }

    /// A damaged file means a new sign-in.
    pub fn read(&self) -> Stored {
        let stored = std::fs::read(&self.path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let stored = stored.filter(|stored: &Stored| stored.url == self.url).unwrap_or_default();
        self.hide(&stored);
        stored
    }

    fn write(&self, stored: Stored) -> Result<(), AuthError> {
        self.hide(&stored);
        write_private(&self.path, json!(Stored { url: self.url.clone(), ..stored }).to_string().as_bytes())
            .map_err(|error| AuthError::CredentialStoreError(format!("cannot write {}: {error}", self.path.display())))
    }

    fn hide(&self, stored: &Stored) {
        let tokens = json!(stored.credentials.as_ref().map(|credentials| &credentials.token_response));
        let token = |name: &&str| tokens[*name].as_str().map(str::to_owned);
        self.config.hide(["access_token", "refresh_token"].iter().filter_map(token));
    }
}

#[async_trait::async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().credentials)
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.write(Stored { credentials: Some(credentials), ..self.read() })
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.write(Stored { credentials: None, ..self.read() })
    }

    /// A refresh token may be good for one use, and each editor window has a process of its own.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let in_this_process = self.renewing.clone().lock_owned().await;
        if self.closed.is_cancelled() {
            return Err(AuthError::CredentialStoreError("Thresh is ending".to_owned()));
        }
        Ok(Some(CredentialRefreshGuard::new((in_this_process, lock_folder(&self.config.paths.tokens()).await))))
    }
}

pub fn has_own_header(remote: &Remote) -> bool {
    remote.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

pub async fn manager(remote: &Remote, shared: &Shared) -> Result<AuthorizationManager> {
    let url = remote.url.clone();
    let mut manager = if crate::net::is_loopback(&url) {
        AuthorizationManager::new_with_oauth_http_client(url, Arc::new(OAuthClient)).await?
    } else {
        // The SDK's own client keeps a server from leading it to this machine. A company's server signs in at a
        // private address.
        AuthorizationManager::new_allowing_private_addresses(url).await?
    };
    if !has_own_header(remote) {
        manager.set_credential_store(TokenFile::of(remote, shared));
    }
    Ok(manager)
}

/// With the stored tokens, if there are any.
pub async fn signed_in(remote: &Remote, shared: &Shared) -> Result<AuthorizationManager> {
    let mut manager = manager(remote, shared).await?;
    let stored = TokenFile::of(remote, shared).read();
    if stored.credentials.is_none() || has_own_header(remote) {
        return Ok(manager);
    }
    let found = manager.resolve_metadata_from_challenge(stored.challenge.as_deref()).await?;
    manager.set_metadata(found.metadata);
    if manager.initialize_from_store().await?
        && let (Some(id), Some(secret)) = (&remote.client_id, &remote.client_secret)
    {
        manager.configure_client(OAuthClientConfig::new(id, remote.url.as_str()).with_client_secret(secret))?;
    }
    Ok(manager)
}

pub fn note_challenge(remote: &Remote, shared: &Shared, challenge: Option<&str>) {
    let file = TokenFile::of(remote, shared);
    if let Some(challenge) = challenge
        && let Err(error) = file.write(Stored { challenge: Some(challenge.to_owned()), ..file.read() })
    {
        tracing::warn!("{error}");
    }
}

pub fn forget(remote: &Remote, shared: &Shared) -> Result<()> {
    match std::fs::remove_file(TokenFile::of(remote, shared).path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error).context("Cannot remove the tokens"),
        _ => Ok(()),
    }
}
