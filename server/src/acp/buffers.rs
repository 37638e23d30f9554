//! The client's buffers. It tells of no change, so it is asked, and not all of its answers can be believed.
//!
//! An answer that differs from the disk becomes an unsaved buffer of the workspace. A write through the client replaces
//! its whole buffer, so it is used only once the client has shown that it reads from there. Any other change goes to
//! the disk, where the editor notices it and keeps the user's text.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, atomic::Ordering},
    time::Duration,
};

use agent_client_protocol_schema::v1::{ReadTextFileRequest, ReadTextFileResponse, SessionId, WriteTextFileRequest};
use futures_util::{StreamExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    client::Client,
    spelling::Spelling,
    standing::{self, Circumstances, Standing},
};
use crate::{
    fs::Stamp,
    protocol::{ApplyEditParams, ApplyEditResult, TextEdit},
    text::{Hash, Snapshot, encoding, line_hashes},
    workspace::{BufferEditor, Place, Workspace},
};

const READ_PATIENCE: Duration = Duration::from_secs(10);
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
/// For a write that is under way when the user cancels.
const WRITE_GRACE: Duration = Duration::from_secs(1);
const READS_AT_ONCE: usize = 16;

const DIVERGED: &str = "it has unsaved changes in the editor and other changes on disk, which saving would erase. \
    The user must save or reload it first";

pub struct Buffers {
    client: Arc<Client>,
    spelling: Spelling,
    session: OnceLock<(SessionId, Arc<Workspace>)>,
    /// By each file's name.
    known: Mutex<HashMap<String, Known>>,
    /// The lines that each buffer is last known to have begun from. They outlast `known`, as the buffer does.
    bases: Mutex<HashMap<String, Vec<Hash>>>,
    /// Cancelled by the user, or by a read that has gone unanswered. Then none is sent until the next prompt.
    given_up: Mutex<CancellationToken>,
}

#[derive(Clone, PartialEq)]
struct Known {
    uri: String,
    answer: Hash,
    standing: Standing,
}

impl Buffers {
    pub fn new(client: Arc<Client>, spelling: Spelling) -> Self {
        let (known, bases, given_up) = Default::default();
        Self { client, spelling, session: OnceLock::new(), known, bases, given_up }
    }

    pub fn serve(&self, session_id: &str, workspace: Arc<Workspace>) {
        _ = self.session.set((SessionId::new(session_id), workspace));
    }

    pub fn give_up(&self) {
        self.given_up.lock().cancel();
    }

    pub fn ask_again(&self) {
        let mut given_up = self.given_up.lock();
        if given_up.is_cancelled() {
            *given_up = CancellationToken::new();
        }
    }

    pub fn are_readable(&self) -> bool {
        self.client.can(|client| client.fs.read_text_file) && self.client.reads_buffers.load(Ordering::Relaxed)
    }

    fn session(&self) -> &(SessionId, Arc<Workspace>) {
        self.session.get().expect("no turn runs before its session is open")
    }

    /// The error says why there is no answer.
    async fn read(&self, place: &Place) -> Result<Snapshot, String> {
        let path = place.path.as_deref().filter(|path| !path.is_dir()).ok_or("it is no file")?;
        let request = ReadTextFileRequest::new(self.session().0.clone(), self.spelling.for_client(path));
        let reading = timeout(READ_PATIENCE, self.client.request::<ReadTextFileResponse>("fs/read_text_file", request));
        let given_up = self.given_up.lock().clone();
        let Some(Ok(answer)) = given_up.run_until_cancelled(reading).await else {
            given_up.cancel();
            return Err("the editor did not answer".to_owned());
        };
        Ok(Snapshot::new(answer?.content))
    }

    /// The standing is `None` if a save fell in between, since the answer may be from before it.
    async fn read_and_judge(&self, place: &Place) -> Result<(Snapshot, Option<Standing>), String> {
        let stamp = || place.path.as_deref().and_then(Stamp::of);
        let before = stamp();
        let answer = self.read(place).await?;
        let standing = self.judge(place, &answer);
        Ok((answer, (before == stamp()).then_some(standing)))
    }

    fn judge(&self, place: &Place, answer: &Snapshot) -> Standing {
        let is_repeated = |earlier: &Known| earlier.standing != Standing::Unsaved && earlier.answer == answer.hash();
        let is_earlier_text = self.known.lock().get(&place.name).is_some_and(is_repeated)
            || self.bases.lock().get(&place.name).is_some_and(|base| base == answer.hashes());
        let circumstances = Circumstances { is_earlier_text, reads_buffers: self.are_readable() };
        standing::judge(&self.session().1, place, answer, circumstances)
    }

    /// Says whether the workspace now has another text for it.
    async fn fetch_one(&self, place: Place) -> bool {
        match self.read_and_judge(&place).await {
            Ok((answer, standing)) => self.take(&place, &answer, standing),
            Err(_) if self.given_up.lock().is_cancelled() => false,
            Err(_) => self.forget(&place.name),
        }
    }

    fn take(&self, place: &Place, answer: &Snapshot, standing: Option<Standing>) -> bool {
        let Some(standing) = standing else { return self.forget(&place.name) };
        let (workspace, earlier) = (&self.session().1, self.known.lock().get(&place.name).cloned());
        let known = Known { uri: workspace.uri(place), answer: answer.hash(), standing };
        self.note_base(place, answer, standing);
        if standing == Standing::Unsaved {
            self.client.reads_buffers.store(true, Ordering::Relaxed);
        }
        let writes_safely = self.are_readable() && self.client.can(|client| client.fs.write_text_file);
        match standing {
            Standing::Unsaved if earlier.as_ref() == Some(&known) => {}
            Standing::Unsaved => self.show(&known.uri, answer, true),
            Standing::Saved if writes_safely => self.show(&known.uri, answer, false),
            Standing::Saved | Standing::NoBetter | Standing::Behind => workspace.close(&known.uri),
        }
        let unsaved =
            |known: Option<&Known>| known.filter(|known| known.standing == Standing::Unsaved).map(|known| known.answer);
        let has_changed = unsaved(earlier.as_ref()) != unsaved(Some(&known));
        self.known.lock().insert(place.name.clone(), known);
        has_changed
    }

    /// The file's text is the buffer's base, unless the buffer has yet to take in a change to it.
    fn note_base(&self, place: &Place, answer: &Snapshot, standing: Standing) {
        let lags = standing == Standing::Behind || (standing == Standing::Unsaved && self.has_diverged(place, answer));
        if !lags {
            let lines = self.session().1.on_disk(place).map(|file| file.hashes().to_vec());
            self.bases.lock().insert(place.name.clone(), lines.unwrap_or_default());
        }
    }

    fn has_diverged(&self, place: &Place, buffer: &Snapshot) -> bool {
        let Some(file) = self.session().1.on_disk(place) else { return false };
        self.bases.lock().get(&place.name).is_some_and(|base| standing::has_diverged(&file, buffer, base))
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
    async fn edit(&self, edit: ApplyEditParams) -> Result<ApplyEditResult, String> {
        let workspace = &self.session().1;
        let place = workspace.locate_uri(&edit.uri);
        let (now, standing) = self.read_and_judge(&place).await?;
        if edit.reload || now.text() != edit.expected_text || matches!(standing, None | Some(Standing::Behind)) {
            self.take(&place, &now, standing);
            return Ok(ApplyEditResult { applied: false, text: now.text().to_owned(), saved: false, reason: None });
        }
        // A client may save what it is given, whether or not that is wanted.
        if self.has_diverged(&place, &now) {
            return Err(DIVERGED.to_owned());
        }
        let new = Snapshot::new(workspace.encoding().apply(now.text(), &edit.edits));
        self.write(&place, &new).await?;

        // A formatter may have changed it on the way.
        let holds = self.read(&place).await.unwrap_or(new);
        self.known.lock().remove(&place.name);
        let standing = self.judge(&place, &holds);
        self.take(&place, &holds, Some(standing));
        let saved = matches!(standing, Standing::Saved | Standing::NoBetter);
        Ok(ApplyEditResult { applied: true, text: holds.text().to_owned(), saved, reason: None })
    }

    async fn write(&self, place: &Place, text: &Snapshot) -> Result<(), String> {
        let path = self.spelling.for_client(place.path.as_deref().ok_or("it is no file")?);
        let request = WriteTextFileRequest::new(self.session().0.clone(), path, text.text());
        let given_up = self.given_up.lock().clone();
        let out_of_patience = async {
            _ = timeout(WRITE_PATIENCE, given_up.cancelled()).await;
            sleep(WRITE_GRACE).await;
        };
        tokio::select! {
            answer = self.client.request::<Value>("fs/write_text_file", request) => {
                answer.map(drop).map_err(|why| format!("the editor refused: {why}"))
            }
            () = out_of_patience => {
                Err("the editor did not answer, so the edit may or may not be in the buffer. Read the file again".into())
            }
        }
    }
}

impl BufferEditor for Buffers {
    fn must_be_asked(&self) -> bool {
        self.client.can(|client| client.fs.read_text_file)
    }

    fn replaced_by_command(&self, name: &str, old: &[u8]) {
        if self.must_be_asked()
            && let Some((text, _)) = encoding::decode(old.to_vec())
        {
            self.bases.lock().entry(name.to_owned()).or_insert_with(|| line_hashes(&text));
        }
    }

    fn fetch(&self, places: Vec<Place>) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            if !self.must_be_asked() {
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
        self.client.can(|client| client.fs.write_text_file).then(|| Box::pin(self.edit(edit)) as BoxFuture<_>)
    }

    fn apply_versioned(&self, _: &str, _: i32, _: Vec<TextEdit>) -> Option<BoxFuture<'_, Result<bool, String>>> {
        None
    }
}
