//! Tells the client what is left to review whenever that changes.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use tokio::{task::block_in_place, time::sleep};

use super::{catch_up::catch_up, pending};
use crate::{
    agent::Session,
    protocol::{PendingFile, PendingUpdate},
};

const INTERVAL: Duration = Duration::from_millis(100);

/// Files are polled, since editors report only changes to open ones.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub async fn keep_current(session: Arc<Session>) {
    let (mut typing, mut appended) = (session.env.workspace.subscribe(), session.log.subscribe());
    while !session.closed.is_cancelled() {
        let started = Instant::now();
        send(&session).await;
        // However large the files, following the typing takes at most a fifth of a core, and polling a twentieth.
        let took = started.elapsed();
        sleep(INTERVAL.max(took * 4)).await;
        tokio::select! {
            () = session.review.pushed.wake.notified() => {}
            _ = appended.changed() => {}
            _ = typing.changed() => {}
            () = sleep(POLL_INTERVAL.max(took * 20)) => {}
            () = session.closed.cancelled() => {}
        }
    }
}

pub(super) async fn send(session: &Session) {
    let (frontend, pushed) = (&session.env.frontend, &session.review.pushed);
    if !frontend.shows_pending() {
        return;
    }
    if let Err(error) = catch_up(session).await {
        tracing::warn!("cannot follow the files under review: {error:#}");
    }
    let mut last = pushed.last.lock().await;
    let earlier = last.take().filter(|_| !pushed.is_wanted_again.swap(false, Ordering::Relaxed));
    let (files, more) = block_in_place(|| pending::list(session, None));
    let is_news =
        |file: &&Arc<PendingFile>| earlier.as_ref().is_none_or(|(earlier, _)| earlier.get(&file.path) != Some(file));
    let changed: Vec<PendingFile> = files.iter().filter(is_news).map(|file| PendingFile::clone(file)).collect();
    if !changed.is_empty() || earlier.is_none_or(|(earlier, had_more)| (earlier.len(), had_more) != (files.len(), more))
    {
        let paths = files.iter().map(|file| file.path.clone()).collect();
        frontend.pending(PendingUpdate { session_id: session.id.clone(), paths, files: changed, more });
    }
    *last = Some((files.into_iter().map(|file| (file.path.clone(), file)).collect(), more));
}
