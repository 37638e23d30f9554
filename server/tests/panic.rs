//! A bug in one turn must not take the session or the process with it.

use std::{
    io::Write,
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::json;
use thresh::{
    agent::{Frontend, Host},
    config::{Config, Paths},
    lsp::framing,
    protocol::{EditorState, Event, EventBody, Outcome, PermissionParams, PermissionResult, Usage},
};

#[derive(Default)]
struct PanicsOnce {
    has_panicked: AtomicBool,
    ends: Mutex<Vec<(Outcome, Option<String>)>>,
}

impl Frontend for PanicsOnce {
    fn event(&self, event: Event) {
        if let EventBody::TurnEnded { outcome, prompt, .. } = event.body {
            self.ends.lock().push((outcome, prompt));
        }
    }

    fn usage(&self, _: Usage) {}

    fn ask(&self, _: PermissionParams) -> BoxFuture<'_, Option<PermissionResult>> {
        Box::pin(async { None })
    }

    fn editor_state(&self, _: Option<Vec<String>>) -> BoxFuture<'_, Option<EditorState>> {
        assert!(self.has_panicked.swap(true, Ordering::Relaxed), "a bug");
        Box::pin(async { None })
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_costs_one_turn() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        framing::read(&mut std::io::BufReader::new(&stream)).unwrap();
        let chunk = json!({ "choices": [{ "delta": { "content": "hi" }, "finish_reason": "stop" }] });
        write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\ndata: {chunk}\n\ndata: [DONE]\n\n").unwrap();
    });
    let folder = tempfile::tempdir().unwrap();
    let config =
        Config::new(Paths { config_folder: folder.path().join("home"), sessions: folder.path().join("sessions") });
    config.set_overrides(json!({ "model": { "base_url": url, "name": "m", "context_window": 100_000 } }));
    let frontend = Arc::new(PanicsOnce::default());
    let host = Host::new(folder.path(), Arc::new(config), frontend.clone());
    let session = host.new_session().unwrap();
    for text in ["first", "second"] {
        session.prompt(text.to_owned(), Vec::new(), false).unwrap();
    }
    session.wait_until_idle().await;
    host.outbox.delivered().await;
    assert_eq!(*frontend.ends.lock(), [(Outcome::Failed, Some("first".to_owned())), (Outcome::Completed, None)]);
}
