//! What the sessions of one process share.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::{Failure, Frontend, Session, meter, outbox::Outbox, review, session::model, wire::events::Narrator};
use crate::{
    config::{Config, DEFAULT_PROFILE, DiscoverySettings, ModelSettings, Settings},
    context::Timelines,
    history::History,
    log::{Store, UnknownSession},
    mcp::Servers,
    process::Processes,
    protocol::{ModelCheck, ModelChoice, ModelList},
    provider::{self, Model, ModelInfo, WindowSource},
    skills::Skills,
    tools::Toolbox,
    workspace::Workspace,
};

/// How long turns get to log their end when the process is about to exit.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(2);

/// A profile's model, with the settings that led to it.
type Resolved = (ModelSettings, DiscoverySettings, Arc<Model>);

pub struct Host {
    pub workspace: Arc<Workspace>,
    pub config: Arc<Config>,
    pub store: Store,
    pub outbox: Outbox,
    pub servers: Arc<Servers>,
    pub skills: Arc<Skills>,
    pub(super) tools: Arc<Toolbox>,
    pub(super) frontend: Arc<dyn Frontend>,
    pub(super) processes: Arc<Processes>,
    pub(super) history: Arc<History>,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
    /// Held while a log is being opened, so that two requests for one session get the same one.
    opening: Mutex<()>,
    models: Mutex<HashMap<String, Resolved>>,
}

impl Host {
    pub fn new(root: &Path, config: Arc<Config>, frontend: Arc<dyn Frontend>) -> Arc<Self> {
        let tools = Toolbox::built_in(frontend.insight());
        Self::with_tools(root, config, frontend, tools)
    }

    pub fn with_tools(root: &Path, config: Arc<Config>, frontend: Arc<dyn Frontend>, tools: Toolbox) -> Arc<Self> {
        let workspace = Arc::new(Workspace::new(root, &config.paths.config_folder));
        let processes = Arc::new(Processes::new(workspace.clone(), &config.paths));
        tokio::spawn(keep_forgetting_ended(Arc::downgrade(&processes)));
        Arc::new(Self {
            servers: Arc::new(Servers::new(config.clone(), processes.clone())),
            skills: Arc::new(Skills::new(workspace.clone(), &config.paths)),
            history: History::of(&workspace.root(), &config.paths),
            workspace,
            store: Store::new(config.paths.sessions.clone()),
            config,
            outbox: Outbox::start(),
            tools: Arc::new(tools),
            frontend,
            processes,
            sessions: Mutex::default(),
            opening: Mutex::default(),
            models: Mutex::default(),
        })
    }

    pub(super) fn narrator<'a>(&'a self, session_id: &'a str) -> Narrator<'a> {
        Narrator {
            session_id,
            workspace: &self.workspace,
            tools: &self.tools,
            offers_remedies: self.frontend.offers_remedies(),
        }
    }

    pub fn new_session(self: &Arc<Self>) -> Result<Arc<Session>> {
        Ok(self.adopt(Session::create(self.clone())?))
    }

    pub fn resume_session(self: &Arc<Self>, id: &str) -> Result<Arc<Session>> {
        let _opening = self.opening.lock();
        if let Ok(session) = self.session(id) {
            session.resend_usage();
            session.review.pushed.send_again();
            return Ok(session);
        }
        let path = self.store.log_path(id)?;
        Ok(self
            .adopt(Session::resume(self.clone(), id, path).with_context(|| format!("Cannot resume the session {id}"))?))
    }

    fn adopt(&self, session: Session) -> Arc<Session> {
        let session = Arc::new(session);
        self.sessions.lock().insert(session.id.clone(), session.clone());
        tracing::info!(session = session.id, "opened a session");
        tokio::spawn(meter::keep_current(session.clone()));
        if self.frontend.shows_pending() {
            tokio::spawn(review::keep_current(session.clone()));
        }
        if self.frontend.stays_open() {
            let host = session.host.clone();
            tokio::task::spawn_blocking(move || {
                host.skills.refresh();
                host.refresh_servers();
            });
        }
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

    /// Makes room among the stored versions, in the background. What any session of any workspace needs stays.
    pub(super) fn evict_copies(self: &Arc<Self>) {
        let host = self.clone();
        tokio::task::spawn_blocking(move || {
            let needed =
                || host.store.read_all().flat_map(|log| Timelines::of(&log.records).needed_versions()).collect();
            if let Err(error) = host.history.copies.evict(needed) {
                tracing::warn!("cannot make room among the copies of files: {error}");
            }
        });
    }

    /// Settings that are not valid leave the servers as they are.
    pub fn refresh_servers(&self) {
        if let Ok(settings) = self.config.settings() {
            self.servers.refresh(&settings, &self.workspace.roots());
        }
    }

    pub fn settings_changed(&self) {
        if !self.sessions.lock().is_empty() {
            self.refresh_servers();
        }
        for session in self.sessions.lock().values() {
            let session = session.clone();
            tokio::spawn(async move { model::look_up(&session).await });
        }
    }

    pub async fn shut_down(&self) {
        let sessions: Vec<_> = self.sessions.lock().drain().map(|(_, session)| session).collect();
        let closing = futures_util::future::join_all(sessions.iter().map(|session| session.close()));
        _ = tokio::time::timeout(SHUTDOWN_PATIENCE, closing).await;
        self.servers.stop_all().await;
        self.processes.end_all();
    }

    /// With `look_again`, a local server or an assumed window is looked up anew: another model may have been loaded.
    pub async fn model(&self, settings: &Settings, profile: &str, look_again: bool) -> Result<Arc<Model>> {
        let wanted = settings.model_for(profile)?;
        let if_current = |(from, discovery, model): &Resolved| {
            ((from, discovery) == (wanted, &settings.discovery)).then(|| model.clone())
        };
        let known = self.models.lock().get(profile).and_then(if_current);
        let may_have_changed = |model: &Model| model.info.local || model.info.window_source == WindowSource::Assumed;
        if let Some(model) = known.filter(|model| !(look_again && may_have_changed(model))) {
            return Ok(model);
        }
        let found = provider::resolve(wanted, &settings.discovery).await?;
        let ModelInfo { name, window, provider, .. } = &found.info;
        tracing::debug!(profile, name, window, api = provider.as_str(), "found the model");
        // The known one has an open connection, and has learned what its server refuses. Another look-up may have
        // added it in the meantime.
        let mut models = self.models.lock();
        let known = models.get(profile).and_then(if_current);
        let model = known.filter(|known| known.info == found.info).unwrap_or_else(|| Arc::new(found));
        models.insert(profile.to_owned(), (wanted.clone(), settings.discovery.clone(), model.clone()));
        Ok(model)
    }

    pub async fn list_models(&self, session: Option<&Session>) -> ModelList {
        let settings = match self.config.settings() {
            Ok(settings) => settings,
            Err(error) => return self.model_list(Vec::new(), Some(error)),
        };
        let current = profile_of(session, &settings);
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
        self.model_list(models, resolved.err())
    }

    fn model_list(&self, models: Vec<ModelChoice>, error: Option<anyhow::Error>) -> ModelList {
        let failure = error.as_ref().map(Failure::of);
        let remedy = failure.as_ref().and_then(|failure| failure.remedy).map(Into::into);
        let problem = failure.map(|failure| failure.worded(self.frontend.offers_remedies()));
        ModelList { models, available: Vec::new(), problem, remedy }
    }

    /// The names that the server of the profile in use lists, whether or not one of them is chosen.
    pub async fn available_models(&self, session: Option<&Session>) -> Vec<String> {
        let Ok(settings) = self.config.settings() else { return Vec::new() };
        let Ok(model) = settings.model_for(&profile_of(session, &settings)) else { return Vec::new() };
        provider::available(model, &settings.discovery).await
    }

    pub async fn check_model(&self, session: Option<&Session>) -> ModelCheck {
        let mut lines = Vec::new();
        let checking = async {
            let settings = self.config.settings()?;
            let model = self.model(&settings, &profile_of(session, &settings), true).await?;
            let ModelInfo { name, base_url, window, .. } = &model.info;
            lines.push(format!("{name} at {base_url}, with a window of {window} tokens."));
            lines.extend(model.warnings.clone());
            provider::check(&model, &mut |_, line| lines.push(line.to_owned())).await
        };
        let outcome = checking.await;
        lines.extend(outcome.as_ref().err().map(|error| format!("{error:#}")));
        ModelCheck { ok: outcome.is_ok(), report: self.config.secrets().masked(&lines.join("\n")) }
    }
}

fn profile_of(session: Option<&Session>, settings: &Settings) -> String {
    session.map_or_else(|| settings.starting_profile().to_owned(), |session| model::profile(session, settings))
}

async fn keep_forgetting_ended(processes: Weak<Processes>) {
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        let Some(processes) = processes.upgrade() else { return };
        processes.groups.forget_ended();
    }
}
