//! The standard half of the server: the life cycle, document sync and settings.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::{
    jsonrpc::{self, Error, ErrorCode},
    ls_types::*,
};

use super::{
    client::{Abilities, Editor},
    commands, methods,
};
use crate::{
    agent::Host,
    config::{Config, Paths},
    diagnostics,
    log::UnknownSession,
    protocol,
    workspace::{TextChange, position::Encoding},
};

const REQUEST_FAILED: i64 = -32803;

pub(super) struct Backend {
    pub editor: Arc<Editor>,
    /// Set by `initialize`.
    host: OnceLock<Arc<Host>>,
}

pub(super) fn refusal(error: anyhow::Error) -> Error {
    tracing::debug!("refused a request: {error:#}");
    let code =
        if error.is::<UnknownSession>() { ErrorCode::InvalidParams } else { ErrorCode::ServerError(REQUEST_FAILED) };
    Error { code, message: format!("{error:#}").into(), data: None }
}

pub(super) fn explained(error: Error, why: &str) -> Error {
    Error { message: format!("{}: {why}", error.message).into(), ..error }
}

pub(super) fn decode<T: DeserializeOwned>(params: Value) -> jsonrpc::Result<T> {
    serde_json::from_value(params).map_err(|error| Error::invalid_params(error.to_string()))
}

fn folder_path(uri: &Uri) -> Option<PathBuf> {
    url::Url::parse(uri.as_str()).ok()?.to_file_path().ok()
}

impl Backend {
    pub fn new(editor: Arc<Editor>) -> Self {
        Self { editor, host: OnceLock::new() }
    }

    pub fn host(&self) -> &Arc<Host> {
        self.host.get().expect("the router passes on nothing before initialize")
    }

    pub fn host_if_initialized(&self) -> Option<&Arc<Host>> {
        self.host.get()
    }

    fn take_settings(&self, mut settings: Value) {
        let config = &self.host().config;
        config.set_overrides(settings.get_mut("thresh").map(Value::take).unwrap_or(settings));
    }

    /// A turn reports them too, but the user should hear at once.
    pub fn report_bad_settings(&self) {
        if let Err(error) = self.host().config.settings() {
            tracing::error!("{error}");
            self.editor.show(MessageType::ERROR, &format!("Thresh: {error}"));
        }
    }

    pub fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<Value> {
        #[expect(deprecated, reason = "clients without workspace folders still send it")]
        let root_uri = params.root_uri.as_ref();
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let mut roots: Vec<PathBuf> = folders.filter_map(folder_path).collect();
        if roots.is_empty() {
            roots.push(root_uri.and_then(folder_path).unwrap_or_else(|| ".".into()));
        }
        let offered =
            params.capabilities.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        let chosen = offered.filter_map(|kind| Some((kind.clone(), Encoding::from_name(kind.as_str())?))).next();
        let (encoding_kind, encoding) = chosen.unwrap_or((PositionEncodingKind::UTF16, Encoding::Utf16));

        self.editor.set_abilities(Abilities::of(&params.capabilities));
        let config = Arc::new(Config::new(Paths::from_environment().map_err(refusal)?));
        let host = self.host.get_or_init(|| Host::new(&roots[0], config, self.editor.clone()));
        for root in &roots {
            host.workspace.add_root(root);
        }
        host.workspace.set_encoding(encoding);
        self.take_settings(params.initialization_options.unwrap_or_default());
        diagnostics::start(&host.config);
        let client = params.client_info.map(|client| format!("{} {}", client.name, client.version.unwrap_or_default()));
        tracing::info!(version = env!("CARGO_PKG_VERSION"), client, ?roots, "the language server started");

        let own = protocol::Capabilities {
            version: protocol::VERSION,
            requests: methods::REQUESTS.iter().map(|&name| name.to_owned()).collect(),
            features: None,
            diagnostic_log: Some(host.config.paths.diagnostic_log().display().to_string()),
        };
        Ok(json!({
            "serverInfo": { "name": "thresh", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": encoding_kind,
                "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": { "includeText": false } },
                "executeCommandProvider": { "commands": commands::NAMES },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
                "experimental": { "thresh": own },
            },
        }))
    }

    pub fn did_open(&self, params: DidOpenTextDocumentParams) {
        let document = params.text_document;
        self.host().workspace.open(
            document.uri.as_str(),
            document.version,
            &document.text,
            self.editor.abilities().has_plugin,
        );
    }

    pub fn did_change(&self, params: DidChangeTextDocumentParams) {
        let position = |Position { line, character }| protocol::Position { line, character };
        let change = |change: TextDocumentContentChangeEvent| TextChange {
            range: change.range.map(|range| protocol::Range { start: position(range.start), end: position(range.end) }),
            text: change.text,
        };
        let changes = params.content_changes.into_iter().map(change).collect();
        self.host().workspace.change(params.text_document.uri.as_str(), params.text_document.version, changes);
    }

    pub fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.host().workspace.saved(params.text_document.uri.as_str());
    }

    pub fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.host().workspace.close(params.text_document.uri.as_str());
    }

    pub fn buffer_state(&self, params: protocol::BufferState) {
        self.host().workspace.report_dirty(&params.uri, params.dirty);
    }

    pub fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.take_settings(params.settings);
        self.report_bad_settings();
        self.host().settings_changed();
    }

    pub fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let workspace = &self.host().workspace;
        for root in params.event.removed.iter().filter_map(|folder| folder_path(&folder.uri)) {
            workspace.remove_root(&root);
        }
        for root in params.event.added.iter().filter_map(|folder| folder_path(&folder.uri)) {
            workspace.add_root(&root);
        }
    }
}
