//! The signals that ask the process to end.

/// From this call on, such a signal no longer ends the process, but resolves the future.
#[cfg(unix)]
pub fn termination() -> impl Future<Output = ()> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let mut signals: Vec<_> = kinds.into_iter().filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(move |context| {
        let has_come = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if has_come { Poll::Ready(()) } else { Poll::Pending }
    })
}

#[cfg(not(unix))]
pub fn termination() -> impl Future<Output = ()> {
    let ctrl_c = tokio::signal::windows::ctrl_c();
    async {
        match ctrl_c {
            Ok(mut ctrl_c) => _ = ctrl_c.recv().await,
            Err(_) => std::future::pending().await,
        }
    }
}
