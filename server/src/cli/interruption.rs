//! Ctrl-C and the other signals that end a command.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::agent::Host;

pub const CANCELLED: u8 = 130;

/// How long the last output may take after a signal: its reader may have stopped reading.
const OUTPUT_TIMEOUT: Duration = Duration::from_millis(500);

/// After a signal, the process ends within this time whatever it is stuck on.
const DEADLINE: Duration = Duration::from_secs(4);

/// The token is cancelled at a signal, which from now on no longer ends the process at once.
pub fn watch() -> CancellationToken {
    let (signal, interrupted) = (crate::signals::termination(), CancellationToken::new());
    let trigger = interrupted.clone();
    tokio::spawn(async move {
        signal.await;
        trigger.cancel();
        tokio::time::sleep(DEADLINE).await;
        std::process::exit(CANCELLED.into());
    });
    interrupted
}

/// Waits until all events have been printed. False if a signal ended the wait first.
pub async fn print_the_rest(host: &Host, interrupted: &CancellationToken) -> bool {
    let timed_out = async {
        interrupted.cancelled().await;
        tokio::time::sleep(OUTPUT_TIMEOUT).await;
    };
    tokio::select! {
        () = host.env.outbox.delivered() => true,
        () = timed_out => false,
    }
}
