//! Bringing a buffer and its file in sync, by a save or a reload.

use super::{BufferEditor, Origin, Place, Workspace, document::same_lines};
use crate::{protocol::ApplyEditParams, text::Snapshot};

impl Workspace {
    /// Has the editor save the buffer as it is. The error is the reason.
    pub async fn save(&self, editor: &dyn BufferEditor, place: &Place) -> Result<(), String> {
        let document = self.document(place).map_err(|error| error.describe("it"))?;
        let Origin::Buffer { uri, unsaved: true, disk_changed_too, .. } = &document.origin else { return Ok(()) };
        if *disk_changed_too {
            return Err("the file on disk has changed too".to_owned());
        }
        let request = ApplyEditParams { save: true, ..without_edits(uri, &document.text) };
        let answer = editor.apply_checked(request).ok_or("this editor cannot be asked to save")?.await?;
        if !answer.saved {
            return Err(answer.reason.unwrap_or_else(|| "it is being typed in".to_owned()));
        }
        self.saved(uri);
        Ok(())
    }

    /// Has the editor read the file again, if its buffer is saved and behind.
    pub async fn reload(&self, editor: &dyn BufferEditor, place: &Place) {
        let Ok(Origin::AheadOfBuffer { uri, buffer, .. }) = self.document(place).map(|document| document.origin) else {
            return;
        };
        let request = ApplyEditParams { reload: true, ..without_edits(&uri, &buffer) };
        if let Some(answer) = editor.apply_checked(request)
            && let Ok(answer) = answer.await
        {
            let holds = Snapshot::new(answer.text);
            if self.wait_for_buffer(&uri, |text| same_lines(text, &holds)).await && answer.applied {
                self.reloaded(&uri);
            }
        }
    }
}

fn without_edits(uri: &str, text: &Snapshot) -> ApplyEditParams {
    let (uri, expected_text) = (uri.to_owned(), text.text().to_owned());
    ApplyEditParams { uri, expected_text, edits: Vec::new(), reload: false, save: false }
}
