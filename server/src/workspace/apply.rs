//! Putting new text in a file: through the editor if it is open, else on disk.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;

use super::{Document, Origin, Place, Workspace, disk::DiskFile, document::same_lines, position::Encoding};
use crate::{
    fs::{self, ChangedMeanwhile, Stamp},
    protocol::{ApplyEditParams, ApplyEditResult, Range, TextEdit},
    text::{Snapshot, encoding::Format, hunk},
};

/// How often to plan a change again after [`ApplyError::Outdated`]. A reload takes one attempt, and each keystroke
/// that lands in between takes another.
pub const APPLY_ATTEMPTS: usize = 6;

/// How long a `didChange` may take to follow an edit.
const SYNC_PATIENCE: Duration = Duration::from_secs(3);

pub trait BufferEditor: Send + Sync {
    /// `thresh/applyEdit`. `None` if the client lacks it.
    fn apply_checked(&self, edit: ApplyEditParams) -> Option<BoxFuture<'_, Result<ApplyEditResult, String>>>;

    /// A versioned `workspace/applyEdit`, whose answer is only a hint. `None` if the client lacks it.
    fn apply_versioned(
        &self,
        uri: &str,
        version: i32,
        edits: Vec<TextEdit>,
    ) -> Option<BoxFuture<'_, Result<bool, String>>>;
}

#[derive(Debug, PartialEq)]
pub enum Applied {
    OnDisk,
    /// With the reason, if the buffer should have been saved.
    InBuffer(Option<String>),
}

#[derive(Debug)]
pub enum ApplyError {
    /// The text is no longer what the edit was made for, and nothing was changed. Look again.
    Outdated,
    Failed(String),
}

/// A change to a file that the editor has open.
struct BufferChange<'a> {
    uri: &'a str,
    version: i32,
    /// What the buffer holds.
    old: &'a Arc<Snapshot>,
    new: &'a Snapshot,
    unsaved: bool,
    /// The disk has moved on, so the buffer must be reloaded before it is changed.
    is_behind: bool,
}

impl Workspace {
    /// `current` is `None` for a file that does not exist.
    pub async fn apply(
        &self,
        editor: &dyn BufferEditor,
        place: &Place,
        current: Option<&Document>,
        new: &Arc<Snapshot>,
    ) -> Result<Applied, ApplyError> {
        let _only_edit = self.editing.lock().await;
        let now = self.document(place).ok();
        if now.as_ref().map(|now| now.text.text()) != current.map(|then| then.text.text()) {
            return Err(ApplyError::Outdated);
        }
        let format = current.map(format_to_write).unwrap_or_default();
        let bytes = format.encode(new.text()).map_err(|error| ApplyError::Failed(error.to_string()))?;
        let Some(current) = current else { return write(place, &bytes, None) };
        let change = match &current.origin {
            Origin::Disk { stamp } => {
                return self.write_closed(place, &bytes, DiskFile::just_written(new.clone(), format, *stamp));
            }
            Origin::Buffer { uri, version, unsaved, .. } => {
                BufferChange { uri, version: *version, old: &current.text, new, unsaved: *unsaved, is_behind: false }
            }
            Origin::AheadOfBuffer { uri, version, buffer, .. } => {
                BufferChange { uri, version: *version, old: buffer, new, unsaved: false, is_behind: true }
            }
        };

        // Of the three ways to change a buffer, take the safest that the editor has.
        let edits = text_edits(change.old, new, self.encoding());
        if let Some(answer) = editor.apply_checked(change.checked_request(&edits)) {
            return self.follow_checked_edit(&change, answer.await.map_err(ApplyError::Failed)?).await;
        }
        if let Some(answer) = editor.apply_versioned(change.uri, change.version, edits) {
            return self.follow_versioned_edit(&change, answer.await.map_err(ApplyError::Failed)?).await;
        }
        match &place.path {
            Some(path) if !change.unsaved => write(place, &bytes, Stamp::of(path)),
            _ => Err(ApplyError::Failed("it has unsaved changes in an editor that takes no edits".to_owned())),
        }
    }

    /// `file` has the new text, and the stamp that the old one must still have.
    fn write_closed(&self, place: &Place, bytes: &[u8], file: DiskFile) -> Result<Applied, ApplyError> {
        let was_opened_meanwhile = self.buffers.lock().at(&place.name).is_some();
        if was_opened_meanwhile {
            return Err(ApplyError::Outdated);
        }
        let applied = write(place, bytes, Some(file.stamp))?;
        if let Some(path) = &place.path {
            self.disk_cache.lock().insert(path.clone(), file);
        }
        Ok(applied)
    }

    async fn follow_checked_edit(
        &self,
        change: &BufferChange<'_>,
        answer: ApplyEditResult,
    ) -> Result<Applied, ApplyError> {
        let holds = Snapshot::new(answer.text);
        let is_reported = |text: &Arc<Snapshot>| {
            let was_typed_in = !answer.applied && !Arc::ptr_eq(text, change.old);
            was_typed_in || same_lines(text, &holds)
        };
        let caught_up = self.wait_for_buffer(change.uri, is_reported).await;
        if !answer.applied {
            return Err(match answer.reason {
                Some(reason) if same_lines(&holds, change.old) && !change.is_behind => {
                    ApplyError::Failed(format!("the editor refused: {reason}"))
                }
                _ => ApplyError::Outdated,
            });
        }
        if change.is_behind {
            self.reloaded(change.uri);
            return Err(ApplyError::Outdated);
        }
        if !answer.saved {
            return Ok(Applied::InBuffer(answer.reason.filter(|_| !change.unsaved)));
        }
        if caught_up {
            self.saved(change.uri);
        }
        Ok(Applied::OnDisk)
    }

    /// The editor's word counts only once its buffer shows the edit.
    async fn follow_versioned_edit(&self, change: &BufferChange<'_>, claimed: bool) -> Result<Applied, ApplyError> {
        if !claimed {
            let was_typed_in = self.buffer_text(change.uri).is_some_and(|text| !same_lines(&text, change.old));
            let refused = ApplyError::Failed("the editor refused the edit".to_owned());
            return Err(if was_typed_in { ApplyError::Outdated } else { refused });
        }
        // The user may type on before the change is reported, so look for the edit rather than for the exact text.
        let hunks = hunk::between(change.old, change.new);
        let shows_edit = |text: &Arc<Snapshot>| {
            same_lines(text, change.new)
                || hunk::revert(text, &hunks)
                    .is_ok_and(|without| hunk::between(&Snapshot::new(without), text).len() >= hunks.len())
        };
        if !self.wait_for_buffer(change.uri, shows_edit).await {
            return Err(ApplyError::Failed(
                "the editor's buffer does not show the edit. Read the file again".to_owned(),
            ));
        }
        Ok(Applied::InBuffer((!change.unsaved).then(|| "this editor cannot be asked to save".to_owned())))
    }

    async fn wait_for_buffer(&self, uri: &str, wanted: impl Fn(&Arc<Snapshot>) -> bool) -> bool {
        let mut changes = self.subscribe();
        let waiting = async {
            while let Some(text) = self.buffer_text(uri) {
                if wanted(&text) {
                    return true;
                }
                _ = changes.changed().await;
            }
            false
        };
        tokio::time::timeout(SYNC_PATIENCE, waiting).await.unwrap_or(false)
    }
}

impl BufferChange<'_> {
    fn checked_request(&self, edits: &[TextEdit]) -> ApplyEditParams {
        ApplyEditParams {
            uri: self.uri.to_owned(),
            expected_text: self.old.text().to_owned(),
            edits: if self.is_behind { Vec::new() } else { edits.to_vec() },
            reload: self.is_behind,
            save: !self.unsaved && !self.is_behind,
        }
    }
}

/// If our guess at the encoding cannot hold what the buffer already has, the editor knows better.
fn format_to_write(document: &Document) -> Format {
    let is_wrong_guess = document.format.is_guess() && document.format.encode(document.text.text()).is_err();
    if is_wrong_guess { Format::default() } else { document.format }
}

fn write(place: &Place, bytes: &[u8], expected: Option<Stamp>) -> Result<Applied, ApplyError> {
    let path = place.path.as_deref().ok_or_else(|| ApplyError::Failed("that buffer is not open".to_owned()))?;
    match tokio::task::block_in_place(|| fs::replace(path, bytes, expected)) {
        Ok(()) => Ok(Applied::OnDisk),
        Err(error) if error.is::<ChangedMeanwhile>() => Err(ApplyError::Outdated),
        Err(error) => Err(ApplyError::Failed(format!("{error:#}"))),
    }
}

/// Edits as small as the change, so that the cursor, marks and folds around it stay.
pub fn text_edits(old: &Snapshot, new: &Snapshot, encoding: Encoding) -> Vec<TextEdit> {
    let edit = |hunk: hunk::Hunk| {
        let (from, to) = (hunk.old.as_str(), hunk.new.as_str());
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            pairs.take_while(|(a, b)| a == b).map(|(char, _)| char.len_utf8()).sum()
        };
        // No position lies between a CR and its LF.
        let mut head = same(&mut from.chars().zip(to.chars()));
        head -= usize::from(from[..head].ends_with('\r'));
        let mut tail = same(&mut from[head..].chars().rev().zip(to[head..].chars().rev()));
        let parts_crlf =
            |text: &str| text[..text.len() - tail].ends_with('\r') && text[text.len() - tail..].starts_with('\n');
        tail -= usize::from(parts_crlf(from) || parts_crlf(to));
        let bytes = old.bytes(hunk.old_lines());
        let range =
            Range { start: encoding.position(old, bytes.start + head), end: encoding.position(old, bytes.end - tail) };
        TextEdit { range, new_text: to[head..to.len() - tail].to_owned() }
    };
    hunk::between(old, new).into_iter().map(edit).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::{
        protocol::Position,
        text::{lines_with_endings, without_ending},
        workspace::TextChange,
    };

    const TEXT: &str = "[aé😀\n\r\u{2028}\u{c}]{0,14}";

    fn encodings() -> impl Strategy<Value = Encoding> {
        prop_oneof![Just(Encoding::Utf8), Just(Encoding::Utf16), Just(Encoding::Utf32)]
    }

    fn positions() -> impl Strategy<Value = Position> {
        (0..6u32, 0..12u32).prop_map(|(line, character)| Position { line, character })
    }

    fn opened(text: &str, encoding: Encoding) -> Workspace {
        let workspace = Workspace::new(Path::new("."), Path::new("."));
        workspace.set_encoding(encoding);
        workspace.open("untitled:1", 0, text, true);
        workspace
    }

    /// The specification's rule, on a plain string.
    fn offset(text: &str, position: Position, encoding: Encoding) -> usize {
        let start: usize = lines_with_endings(text).take(position.line as usize).map(str::len).sum();
        let line = lines_with_endings(&text[start..]).next().map_or("", without_ending);
        let mut column = 0;
        let fits = |char: &char| {
            column += match encoding {
                Encoding::Utf8 => char.len_utf8(),
                Encoding::Utf16 => char.len_utf16(),
                Encoding::Utf32 => 1,
            };
            column <= position.character as usize
        };
        start + line.chars().take_while(fits).map(char::len_utf8).sum::<usize>()
    }

    proptest! {
        #[test]
        fn document_sync_matches_a_plain_string(
            mut text in TEXT,
            encoding in encodings(),
            changes in prop::collection::vec((positions(), positions(), TEXT), 1..8),
        ) {
            let workspace = opened(&text, encoding);
            for (start, end, new) in changes {
                let from = offset(&text, start, encoding);
                text.replace_range(from..offset(&text, end, encoding).max(from), &new);
                workspace.change("untitled:1", 1, vec![TextChange { range: Some(Range { start, end }), text: new }]);
                let synced = workspace.buffer_text("untitled:1").unwrap();
                prop_assert_eq!(synced.text(), &text);
            }
        }

        #[test]
        fn edits_turn_the_old_text_into_the_new(old in TEXT, new in TEXT, encoding in encodings()) {
            let mut text = old.clone();
            for edit in text_edits(&Snapshot::new(&old), &Snapshot::new(&new), encoding).iter().rev() {
                text.replace_range(offset(&old, edit.range.start, encoding)..offset(&old, edit.range.end, encoding), &edit.new_text);
            }
            prop_assert_eq!(text, new);
        }
    }
}
