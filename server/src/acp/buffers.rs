//! The client's buffers. It tells of no change, so it is asked, and not all of its answers can be believed.
//!
//! An answer that differs from the disk becomes an unsaved buffer of the workspace. A write through the client replaces
//! its whole buffer, so it is used only once the client has shown that it reads from there. Any other change goes to
//! the disk, where the editor notices it and keeps the user's text.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use agent_client_protocol_schema::v1::{ReadTextFileRequest, ReadTextFileResponse, SessionId, WriteTextFileRequest};
use futures_util::{StreamExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::timeout;

use super::client::Client;
use crate::{
    fs::Stamp,
    protocol::{ApplyEditParams, ApplyEditResult, TextEdit},
    text::{Hash, Snapshot, encoding},
    workspace::{BufferEditor, Place, Workspace, read_bytes, same_lines},
};

const READ_PATIENCE: Duration = Duration::from_secs(10);
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
const READS_AT_ONCE: usize = 16;

pub struct Buffers {
    client: Arc<Client>,
    session: OnceLock<(SessionId, Arc<Workspace>)>,
    /// By each file's name.
    known: Mutex<HashMap<String, Known>>,
    /// A read has gone unanswered, so none is sent until the next prompt.
    is_silent: AtomicBool,
}

#[derive(Clone, PartialEq)]
struct Known {
    uri: String,
    answer: Hash,
    standing: Standing,
}

/// What the client's answer is to the file.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// The same, and a write of its text would keep all other bytes.
    Saved,
    /// The same lines, or an earlier text of it. The disk counts.
    NoBetter,
    Unsaved,
}

impl Buffers {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, session: OnceLock::new(), known: Mutex::default(), is_silent: AtomicBool::new(false) }
    }

    pub fn serve(&self, session_id: &str, workspace: Arc<Workspace>) {
        _ = self.session.set((SessionId::new(session_id), workspace));
    }

    pub fn ask_again(&self) {
        self.is_silent.store(false, Ordering::Relaxed);
    }

    pub fn are_readable(&self) -> bool {
        self.client.can(|client| client.fs.read_text_file) && self.client.reads_buffers.load(Ordering::Relaxed)
    }

    fn session(&self) -> &(SessionId, Arc<Workspace>) {
        self.session.get().expect("no turn runs before its session is open")
    }

    /// The error says why there is no answer.
    async fn read(&self, place: &Place) -> Result<Snapshot, String> {
        let path = place.path.clone().filter(|path| !path.is_dir()).ok_or("it is no file")?;
        if self.is_silent.load(Ordering::Relaxed) {
            return Err("the editor does not answer".to_owned());
        }
        let request = ReadTextFileRequest::new(self.session().0.clone(), path);
        let Ok(answer) =
            timeout(READ_PATIENCE, self.client.request::<ReadTextFileResponse>("fs/read_text_file", request)).await
        else {
            self.is_silent.store(true, Ordering::Relaxed);
            return Err("the editor does not answer".to_owned());
        };
        Ok(Snapshot::new(answer?.content))
    }

    /// Says whether the workspace now has another text for it.
    async fn fetch_one(&self, place: Place) -> bool {
        let stamp = || place.path.as_deref().and_then(Stamp::of);
        let (before, answer) = (stamp(), self.read(&place).await);
        match answer {
            Ok(answer) if before == stamp() => self.take(&place, &answer),
            // A save fell in between, and the answer may be from before it.
            Ok(_) => self.forget(&place.name),
            Err(_) if self.is_silent.load(Ordering::Relaxed) => false,
            Err(_) => self.forget(&place.name),
        }
    }

    fn take(&self, place: &Place, answer: &Snapshot) -> bool {
        let (workspace, earlier) = (&self.session().1, self.known.lock().get(&place.name).cloned());
        let known = Known {
            uri: workspace.uri(place),
            answer: answer.hash(),
            standing: standing(workspace, place, answer, earlier.as_ref()),
        };
        if known.standing == Standing::Unsaved {
            self.client.reads_buffers.store(true, Ordering::Relaxed);
        }
        let writes_safely = self.are_readable() && self.client.can(|client| client.fs.write_text_file);
        match known.standing {
            Standing::Unsaved if earlier.as_ref() == Some(&known) => {}
            Standing::Unsaved => self.show(&known.uri, answer, true),
            Standing::Saved if writes_safely => self.show(&known.uri, answer, false),
            Standing::Saved | Standing::NoBetter => workspace.close(&known.uri),
        }
        let unsaved =
            |known: Option<&Known>| known.filter(|known| known.standing == Standing::Unsaved).map(|known| known.answer);
        let has_changed = unsaved(earlier.as_ref()) != unsaved(Some(&known));
        self.known.lock().insert(place.name.clone(), known);
        has_changed
    }

    fn show(&self, uri: &str, text: &Snapshot, is_unsaved: bool) {
        let workspace = &self.session().1;
        workspace.open(uri, 0, text.text(), true);
        workspace.report_dirty(uri, is_unsaved);
    }

    fn forget(&self, name: &str) -> bool {
        let known = self.known.lock().remove(name);
        known
            .inspect(|known| self.session().1.close(&known.uri))
            .is_some_and(|known| known.standing == Standing::Unsaved)
    }

    /// The protocol cannot make a write depend on the buffer's text, so that is read once more just before.
    async fn write(&self, edit: ApplyEditParams) -> Result<ApplyEditResult, String> {
        let (session_id, workspace) = self.session();
        let place = workspace.locate_uri(&edit.uri);
        let now = self.read(&place).await?;
        if edit.reload || now.text() != edit.expected_text {
            self.take(&place, &now);
            return Ok(ApplyEditResult { applied: false, text: now.text().to_owned(), saved: false, reason: None });
        }
        let new = Snapshot::new(workspace.encoding().apply(now.text(), &edit.edits));
        let request = WriteTextFileRequest::new(session_id.clone(), place.path.clone().unwrap_or_default(), new.text());
        let writing = timeout(WRITE_PATIENCE, self.client.request::<Value>("fs/write_text_file", request));
        let unanswered = "the editor did not answer, so the edit may or may not be in the buffer. Read the file again";
        writing.await.map_err(|_| unanswered)?.map_err(|why| format!("the editor refused: {why}"))?;
        self.known.lock().remove(&place.name);
        self.take(&place, &new);
        let saved = workspace.on_disk(&place).is_some_and(|file| same_lines(&file, &new));
        Ok(ApplyEditResult { applied: true, text: new.text().to_owned(), saved, reason: None })
    }
}

fn standing(workspace: &Workspace, place: &Place, answer: &Snapshot, earlier: Option<&Known>) -> Standing {
    let has_not_reloaded =
        earlier.is_some_and(|earlier| earlier.standing != Standing::Unsaved && earlier.answer == answer.hash());
    let Some(file) = workspace.on_disk(place) else {
        let is_no_text = place.path.as_ref().is_some_and(|path| path.exists());
        // Some clients answer so for a file that does not exist.
        let is_empty = answer.text().trim().is_empty();
        return if is_no_text || is_empty || has_not_reloaded { Standing::NoBetter } else { Standing::Unsaved };
    };
    let bytes = place.path.as_deref().and_then(|path| read_bytes(path).ok()).unwrap_or_default();
    let is_plain = bytes == file.text().as_bytes() && !file.text().contains('\r');
    let ascii = |text: &Snapshot| text.text().bytes().filter(u8::is_ascii_graphic).collect::<Vec<_>>();
    let is_decoded_otherwise = str::from_utf8(&bytes).is_err()
        && (ascii(&file) == ascii(answer)
            || !encoding::may_be_text(answer.text().as_bytes())
            || answer.text().contains('\u{fffd}'));
    if is_plain && file.text() == answer.text() {
        Standing::Saved
    } else if is_same_text(&file, answer) || answer.text().is_empty() || has_not_reloaded || is_decoded_otherwise {
        Standing::NoBetter
    } else {
        Standing::Unsaved
    }
}

/// A client that splits a file into lines and joins them again may gain or lose one at the end.
fn is_same_text(file: &Snapshot, answer: &Snapshot) -> bool {
    let without_end = |text: &Snapshot| Snapshot::new(text.text().trim_end_matches(['\r', '\n']));
    same_lines(&without_end(file), &without_end(answer))
}

impl BufferEditor for Buffers {
    fn fetch(&self, places: Vec<Place>) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            if !self.client.can(|client| client.fs.read_text_file) {
                return false;
            }
            let fetching = stream::iter(places).map(|place| self.fetch_one(place)).buffer_unordered(READS_AT_ONCE);
            fetching.collect::<Vec<bool>>().await.contains(&true)
        })
    }

    fn fetch_only(&self, names: Vec<String>) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let others: Vec<String> = self.known.lock().keys().filter(|name| !names.contains(name)).cloned().collect();
            for name in others {
                self.forget(&name);
            }
            self.fetch(names.iter().map(|name| self.session().1.locate(name)).collect()).await;
        })
    }

    fn apply_checked(&self, edit: ApplyEditParams) -> Option<BoxFuture<'_, Result<ApplyEditResult, String>>> {
        self.client.can(|client| client.fs.write_text_file).then(|| Box::pin(self.write(edit)) as BoxFuture<_>)
    }

    fn apply_versioned(&self, _: &str, _: i32, _: Vec<TextEdit>) -> Option<BoxFuture<'_, Result<bool, String>>> {
        None
    }
}
