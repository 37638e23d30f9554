//! Reads the meter, and keeps the frontend's copy of it current.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Notify, time::Instant};

use super::{Session, report};
use crate::{
    config::CompactionSettings,
    context::{Budget, Conversation, Files, Policy, prune::Plan},
    protocol::{Activity, ContextReport, Pressure, Usage},
    workspace::Workspace,
};

/// A little over a tenth of a second, so that no second holds more than ten notifications.
const INTERVAL: Duration = Duration::from_millis(105);

#[derive(Default)]
pub(super) struct MeterState {
    changed: Notify,
    last_sent: tokio::sync::Mutex<Option<(Instant, Usage)>>,
}

impl MeterState {
    pub fn poke(&self) {
        self.changed.notify_one();
    }
}

/// What the meter shows beyond the log.
pub struct Gauge {
    /// The name and the window.
    pub model: Option<(String, u64)>,
    pub settings: CompactionSettings,
    pub activity: Activity,
    pub warning: Option<String>,
}

pub struct Reading<'a> {
    pub session_id: &'a str,
    pub conversation: &'a Conversation,
    pub files: &'a Files,
    pub gauge: Gauge,
}

impl Reading<'_> {
    pub fn usage(&self) -> Usage {
        let Self { conversation, gauge, .. } = self;
        let (view, logged) =
            (&conversation.view, conversation.model.as_ref().map(|model| (model.name.clone(), model.window)));
        let (model, window) = gauge.model.clone().or(logged).unzip();
        let (budget, tokens) = (Budget::new(window.unwrap_or(0), &gauge.settings), view.size());
        Usage {
            session_id: self.session_id.to_owned(),
            tokens,
            window: budget.window,
            threshold: budget.threshold,
            reclaimable: Plan::new(view, self.files, Policy::manual(&budget)).gain(),
            estimated: !view.meter.anchored,
            pressure: match tokens.saturating_mul(100).checked_div(budget.threshold) {
                Some(90..) => Pressure::Critical,
                Some(75..) => Pressure::Warning,
                _ => Pressure::Normal,
            },
            activity: gauge.activity,
            kinds: report::kinds(view),
            model,
            cost: conversation.cost,
            warning: gauge.warning.clone(),
        }
    }

    pub fn report(&self, workspace: &Workspace) -> ContextReport {
        let (conversation, view) = (self.conversation, &self.conversation.view);
        ContextReport {
            usage: self.usage(),
            files: report::files(view, self.files, |path| workspace.uri(&workspace.locate(path))),
            entries: report::entries(view, &view.entries),
            totals: conversation.totals.into(),
            timeline: report::thinned(&conversation.timeline),
            can_undo: !conversation.rewrites.is_empty(),
        }
    }
}

impl Session {
    pub async fn context(&self) -> ContextReport {
        if self.lock().scratch.model.is_none() {
            self.look_up_model().await;
        }
        self.read_meter(false, |reading| reading.report(&self.host.workspace))
    }

    fn read_meter<T>(&self, turn_is_over: bool, read: impl FnOnce(Reading) -> T) -> T {
        tokio::task::block_in_place(|| {
            let files = self.current_files();
            let settings = self.host.config.settings().map(|settings| settings.compaction.clone()).unwrap_or_default();
            let state = self.lock();
            let activity = match state.queue.running_turn() {
                _ if state.scratch.compactions_running > 0 => Activity::Compacting,
                Some(_) if !turn_is_over => Activity::Working,
                _ => Activity::Idle,
            };
            let warning = state.scratch.backoff.as_ref().map(|backoff| backoff.reason.clone());
            let gauge = Gauge { model: state.scratch.model.clone(), settings, activity, warning };
            read(Reading { session_id: &self.id, conversation: &state.conversation, files: &files, gauge })
        })
    }

    pub(super) async fn keep_meter_current(self: Arc<Self>) {
        let mut typing = self.host.workspace.subscribe();
        self.closed.run_until_cancelled(self.look_up_model()).await;
        while !self.closed.is_cancelled() {
            let started = Instant::now();
            self.send_usage(false).await;
            // However large the files, following the user's typing takes at most a fifth of a core.
            tokio::time::sleep(INTERVAL.max(started.elapsed().saturating_sub(INTERVAL) * 4)).await;
            tokio::select! {
                () = self.meter.changed.notified() => {}
                _ = typing.changed() => {}
                () = self.closed.cancelled() => {}
            }
        }
    }

    pub(super) async fn send_last_usage_of_turn(self: &Arc<Self>) {
        // In a task of its own: whatever goes wrong in the meter, the turn must still end.
        let session = self.clone();
        _ = tokio::spawn(async move { session.send_usage(true).await }).await;
    }

    /// For a client that has opened the session anew.
    pub(super) fn resend_usage(self: &Arc<Self>) {
        let session = self.clone();
        tokio::spawn(async move {
            session.meter.last_sent.lock().await.iter_mut().for_each(|(_, usage)| usage.session_id.clear());
            session.meter.poke();
        });
    }

    async fn send_usage(&self, turn_is_over: bool) {
        let mut last_sent = self.meter.last_sent.lock().await;
        if let Some((time, _)) = &*last_sent
            && self.host.frontend.paces_usage()
        {
            tokio::time::sleep_until(*time + INTERVAL).await;
        }
        let usage = self.read_meter(turn_is_over, |reading| reading.usage());
        if turn_is_over || last_sent.as_ref().is_none_or(|(_, last)| *last != usage) {
            self.host.frontend.usage(usage.clone());
            *last_sent = Some((Instant::now(), usage));
        }
    }
}
