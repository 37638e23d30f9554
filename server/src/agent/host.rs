//! What the sessions of one process share.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::{Frontend, Session};
use crate::{
    config::{Config, DEFAULT_PROFILE, DiscoverySettings, ModelSettings, Settings},
    log::{Store, UnknownSession},
    protocol::{ModelChoice, ModelList},
    provider::{self, Model, WindowSource},
    tools::bash::ProcessGroups,
    workspace::Workspace,
};

/// How long turns get to log their end when the process is about to exit.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(2);

/// A profile's model, with the settings that led to it.
type Resolved = (ModelSettings, DiscoverySettings, Arc<Model>);

pub struct Host {
    pub workspace: Workspace,
    pub config: Config,
    pub store: Store,
    pub(super) frontend: Arc<dyn Frontend>,
    pub(super) processes: ProcessGroups,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
    /// Held while a log is being opened, so that two requests for one session get the same one.
    opening: Mutex<()>,
    models: Mutex<HashMap<String, Resolved>>,
}

impl Host {
    pub fn new(root: &Path, config: Config, frontend: Arc<dyn Frontend>) -> Arc<Self> {
        let host = Arc::new(Self {
            workspace: Workspace::new(root, &config.paths.config_folder),
            store: Store::new(config.paths.sessions.clone()),
            config,
            frontend,
            processes: ProcessGroups::default(),
            sessions: Mutex::default(),
            opening: Mutex::default(),
            models: Mutex::default(),
        });
        let weak = Arc::downgrade(&host);
        tokio::spawn(async move {
            while weak.upgrade().map(|host| host.processes.forget_ended()).is_some() {
                tokio::time::sleep(Duration::from_secs(2)).await;
            }
        });
        host
    }

    pub fn new_session(self: &Arc<Self>) -> Result<Arc<Session>> {
        Ok(self.adopt(Session::create(self.clone())?))
    }

    pub fn resume_session(self: &Arc<Self>, id: &str) -> Result<Arc<Session>> {
        let _opening = self.opening.lock();
        if let Ok(session) = self.session(id) {
            session.resend_usage();
            return Ok(session);
        }
        let path = self.store.log_path(id)?;
        Ok(self
            .adopt(Session::resume(self.clone(), id, path).with_context(|| format!("Cannot resume the session {id}"))?))
    }

    fn adopt(&self, session: Session) -> Arc<Session> {
        let session = Arc::new(session);
        self.sessions.lock().insert(session.id.clone(), session.clone());
        tokio::spawn(session.clone().keep_meter_current());
        session
    }

    pub fn session(&self, id: &str) -> Result<Arc<Session>> {
        let open = self.sessions.lock().get(id).cloned();
        match open {
            Some(session) => Ok(session),
            None if self.store.log_path(id).is_ok() => anyhow::bail!("The session {id} is not open. Resume it first."),
            None => Err(UnknownSession(id.to_owned()).into()),
        }
    }

    pub async fn close_session(&self, id: &str) -> Result<()> {
        self.session(id)?.close().await;
        self.sessions.lock().remove(id);
        Ok(())
    }

    pub fn settings_changed(&self) {
        for session in self.sessions.lock().values() {
            let session = session.clone();
            tokio::spawn(async move { session.look_up_model().await });
        }
    }

    pub async fn shut_down(&self) {
        let sessions: Vec<_> = self.sessions.lock().drain().map(|(_, session)| session).collect();
        let closing = futures_util::future::join_all(sessions.iter().map(|session| session.close()));
        _ = tokio::time::timeout(SHUTDOWN_PATIENCE, closing).await;
        self.processes.end_all();
    }

    /// With `look_again`, a local server or an assumed window is looked up anew: another model may have been loaded.
    pub async fn model(&self, settings: &Settings, profile: &str, look_again: bool) -> Result<Arc<Model>> {
        let wanted = settings.model_for(profile)?;
        let known = self.models.lock().get(profile).cloned();
        let known = known
            .filter(|(from, discovery, _)| (from, discovery) == (wanted, &settings.discovery))
            .map(|(.., model)| model);
        let may_have_changed = |model: &Model| model.info.local || model.info.window_source == WindowSource::Assumed;
        if let Some(model) = known.clone().filter(|model| !(look_again && may_have_changed(model))) {
            return Ok(model);
        }
        let found = provider::resolve(wanted, &settings.discovery).await?;
        // The known one has an open connection, and has learned what its server refuses.
        let model = known.filter(|known| known.info == found.info).unwrap_or_else(|| Arc::new(found));
        self.models.lock().insert(profile.to_owned(), (wanted.clone(), settings.discovery.clone(), model.clone()));
        Ok(model)
    }

    pub async fn list_models(&self, session: Option<&Session>) -> ModelList {
        let settings = match self.config.settings() {
            Ok(settings) => settings,
            Err(error) => return ModelList { models: Vec::new(), problem: Some(error.to_string()) },
        };
        let current =
            session.map_or_else(|| settings.starting_profile().to_owned(), |session| session.profile(&settings));
        let resolved = self.model(&settings, &current, false).await;
        let choice = |profile: &str| {
            let model = settings.model_for(profile).ok()?;
            let info = resolved.as_ref().ok().filter(|_| profile == current).map(|model| &model.info);
            let is_unused = profile == DEFAULT_PROFILE && profile != current && *model == ModelSettings::default();
            (!is_unused).then(|| ModelChoice {
                profile: profile.to_owned(),
                provider: info
                    .map(|info| info.provider)
                    .or(model.provider)
                    .map(|provider| provider.as_str().to_owned()),
                name: info.map(|info| info.name.clone()).or_else(|| model.name.clone()),
                current: profile == current,
            })
        };
        let models = settings.profile_names().filter_map(choice).collect();
        ModelList { models, problem: resolved.err().map(|error| format!("{error:#}")) }
    }
}
