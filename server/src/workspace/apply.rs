//! Putting new text in a file: through the editor if it is open, else on disk.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;

use super::{Document, Origin, Place, Workspace, disk::DiskFile, document::same_lines, position::Encoding};
use crate::{
    fs::{self, ChangedMeanwhile, Stamp},
    protocol::{ApplyEditParams, ApplyEditResult, Range, TextEdit},
    text::{Snapshot, hunk},
};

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
        let text_of = |document: &Document| document.text.clone();
        if self.document(place).ok().as_ref().map(text_of).as_deref().map(Snapshot::text)
            != current.map(|document| document.text.text())
        {
            return Err(ApplyError::Outdated);
        }
        // If our guess at the encoding cannot hold what the buffer already has, the editor knows better.
        let format = current
            .filter(|document| !document.format.is_guess() || document.format.encode(document.text.text()).is_ok());
        let format = format.map(|document| document.format).unwrap_or_default();
        let bytes = format.encode(new.text()).map_err(|error| ApplyError::Failed(error.to_string()))?;
        let Some(current) = current else { return write(place, &bytes, None) };
        let (uri, version, buffer, unsaved, ahead) = match &current.origin {
            Origin::Disk { stamp } if self.buffers.lock().at(&place.name).is_none() => {
                let applied = write(place, &bytes, Some(*stamp))?;
                let written = DiskFile::just_written(new.clone(), format, *stamp);
                self.disk_cache.lock().extend(place.path.clone().map(|path| (path, written)));
                return Ok(applied);
            }
            Origin::Disk { .. } => return Err(ApplyError::Outdated),
            Origin::Buffer { uri, version, unsaved, .. } => (uri, *version, &current.text, *unsaved, false),
            Origin::AheadOfBuffer { uri, version, buffer, .. } => (uri, *version, buffer, false, true),
        };

        let edits = text_edits(buffer, new, self.encoding());
        let request = ApplyEditParams {
            uri: uri.clone(),
            expected_text: buffer.text().to_owned(),
            edits: if ahead { Vec::new() } else { edits.clone() },
            reload: ahead,
            save: !unsaved && !ahead,
        };
        if let Some(answer) = editor.apply_checked(request) {
            let answer = answer.await.map_err(ApplyError::Failed)?;
            let holds = Snapshot::new(answer.text);
            let caught_up = self
                .wait_for_buffer(uri, |text| same_lines(text, &holds) || !Arc::ptr_eq(text, buffer) && !answer.applied)
                .await;
            return match (answer.applied, answer.reason) {
                (true, _) if ahead => {
                    self.reloaded(uri);
                    Err(ApplyError::Outdated)
                }
                (true, _) if answer.saved => {
                    if caught_up {
                        self.saved(uri);
                    }
                    Ok(Applied::OnDisk)
                }
                (true, reason) => Ok(Applied::InBuffer(reason.filter(|_| !unsaved))),
                (false, Some(reason)) if same_lines(&holds, buffer) && !ahead => {
                    Err(ApplyError::Failed(format!("the editor refused: {reason}")))
                }
                (false, _) => Err(ApplyError::Outdated),
            };
        }

        let Some(answer) = editor.apply_versioned(uri, version, edits.clone()) else {
            return match place.path.as_deref().filter(|_| !unsaved) {
                Some(path) => write(place, &bytes, Stamp::of(path)),
                None => Err(ApplyError::Failed("it has unsaved changes in an editor that takes no edits".to_owned())),
            };
        };
        let claimed = answer.await.map_err(ApplyError::Failed)?;
        // The user may type on before the change is reported, so look for the edit rather than for the exact text.
        let hunks = hunk::between(buffer, new);
        let shows_edit = |text: &Arc<Snapshot>| {
            same_lines(text, new)
                || hunk::revert(text, &hunks)
                    .is_ok_and(|without| hunk::between(&Snapshot::new(without), text).len() >= hunks.len())
        };
        if claimed && self.wait_for_buffer(uri, shows_edit).await {
            return Ok(Applied::InBuffer((!unsaved).then(|| "this editor cannot be asked to save".to_owned())));
        }
        match self.buffer_text(uri) {
            Some(text) if !claimed && !same_lines(&text, buffer) => Err(ApplyError::Outdated),
            _ if claimed => {
                Err(ApplyError::Failed("the editor's buffer does not show the edit. Read the file again".to_owned()))
            }
            _ => Err(ApplyError::Failed("the editor refused the edit".to_owned())),
        }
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
