//! Reads a stream of server-sent events into a reply, within limits of size and silence.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};
use tokio::time::timeout;

use super::OnProgress;
use super::draft::{Draft, Finished};
use super::failure::Failure;

pub(super) const LARGEST_EVENT: usize = 8 << 20;
/// A connection can be used again only once its body has been read to the end, which follows the last event.
const LINGER: Duration = Duration::from_millis(250);

/// Knows one API's events.
pub(super) trait Decoder: Send {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) -> Result<Flow, Failure>;

    /// No more events come.
    fn end(&mut self, _draft: &mut Draft<'_>) {}
}

#[derive(PartialEq, Eq)]
pub(super) enum Flow {
    More,
    End,
}

/// What has arrived since the last event.
#[derive(Default)]
struct Pending {
    length: usize,
    /// Kept until the first event, in case the body is no event stream.
    body: Option<Vec<u8>>,
    failure: Option<Failure>,
}

pub(super) async fn read(
    chunks: impl Stream<Item = Result<Bytes, Failure>> + Send,
    mut decoder: Box<dyn Decoder>,
    idle: Duration,
    on: OnProgress<'_>,
) -> Result<Finished, Failure> {
    let pending = Mutex::new(Pending { body: Some(Vec::new()), ..Pending::default() });
    let chunks = Box::pin(chunks);
    let watched = stream::unfold(chunks, |mut chunks| async {
        let next = timeout(idle, chunks.next()).await.unwrap_or_else(|_| Some(Err(stalled(idle))))?;
        Some((pending.lock().admit(next), chunks))
    })
    .boxed();
    // Some servers leave out the blank line after their last event.
    let mut events = pin!(SseByteStream::new(watched.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]))));
    let mut draft = Draft::new(on);
    while let Some(event) = events.next().await {
        let event = match event {
            Ok(event) => event,
            // Only the usage is lost if a stream fails after saying why the reply ended.
            Err(_) if draft.stop.is_some() => break,
            Err(error) => return Err(pending.lock().failure.take().unwrap_or_else(|| garbled(error))),
        };
        *pending.lock() = Pending::default();
        if decode(event, &mut *decoder, &mut draft)? == Flow::End {
            let _ = timeout(LINGER, events.count()).await;
            break;
        }
    }
    if let Some(body) = pending.lock().body.take() {
        decode_whole_body(body.trim_ascii(), &mut *decoder, &mut draft)?;
    }
    decoder.end(&mut draft);
    draft.finish()
}

impl Pending {
    fn admit(&mut self, chunk: Result<Bytes, Failure>) -> Result<Bytes, std::io::Error> {
        self.failure = Some(match chunk {
            Ok(chunk) if self.length + chunk.len() <= LARGEST_EVENT => {
                self.length += chunk.len();
                if let Some(body) = &mut self.body {
                    body.extend_from_slice(&chunk);
                }
                return Ok(chunk);
            }
            Ok(_) => Failure::fatal(format!("a stream event is larger than {} MiB", LARGEST_EVENT >> 20)),
            Err(failure) => failure,
        });
        Err(std::io::ErrorKind::Other.into())
    }
}

fn decode(event: Sse, decoder: &mut dyn Decoder, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
    let data = event.data.as_deref().unwrap_or_default().trim();
    let is_error = event.event.as_deref() == Some("error");
    if data == "[DONE]" {
        draft.accept_whole_calls();
        return Ok(Flow::End);
    }
    match serde_json::from_str::<Value>(data) {
        Ok(value) if is_error || holds_error(&value) => Err(Failure::from_event(&value)),
        Ok(value) => {
            let flow = decoder.event(&value, draft)?;
            draft.check_size().map(|()| flow)
        }
        Err(_) if is_error => Err(Failure::from_event(&data.into())),
        // Skipping it could drop a piece of an edit.
        Err(error) if data.starts_with('{') => Err(garbled(error)),
        Err(_) => Ok(Flow::More),
    }
}

/// A 200 can also bring an error, a whole reply from a server that does not stream, or a web page.
fn decode_whole_body(body: &[u8], decoder: &mut dyn Decoder, draft: &mut Draft<'_>) -> Result<(), Failure> {
    match serde_json::from_slice::<Value>(body) {
        Ok(value) if holds_error(&value) => return Err(Failure::from_event(&value)),
        Ok(value) => decoder.event(&value, draft).and_then(|_| draft.check_size())?,
        Err(_) if body.starts_with(b"<") => {}
        Err(_) => return Ok(()),
    }
    match draft.stop {
        Some(_) => Ok(()),
        None => Err(Failure::fatal("the answer is not an event stream, so `model.base_url` may be wrong")),
    }
}

fn holds_error(value: &Value) -> bool {
    let value = value.get(0).unwrap_or(value);
    value["type"] == "error"
        || value["error"].is_object()
        || value["error"].as_str().is_some_and(|text| !text.is_empty())
}

pub(super) fn stalled(idle: Duration) -> Failure {
    Failure::network(format!("nothing arrived for {} seconds (`model.idle_timeout_seconds`)", idle.as_secs_f64()))
}

fn garbled(error: impl std::fmt::Display) -> Failure {
    Failure::network(format!("the stream is garbled ({error})"))
}
