//! Finds file text that a request passes off as current although the file no longer has it.
//!
//! The judge knows the request and the files, and nothing of the server's own books. It goes through the request from
//! the top, as a model would: what a message shows is a claim, until something further down takes it back.

mod calls;
mod claims;
mod mark;
mod tests;
mod text;

use std::collections::HashMap;

use thresh_tests::fake::{SeenCall, SeenMessage};

use self::claims::Claims;
pub use self::{
    claims::{Claim, Notices, Source},
    mark::{Mark, marks},
};

/// A file at the time of a request. One that is gone has no text.
#[derive(Default)]
pub struct FileNow {
    pub disk: String,
    pub unsaved_buffer: Option<String>,
}

impl FileNow {
    pub fn text(&self) -> &str {
        self.unsaved_buffer.as_ref().unwrap_or(&self.disk)
    }
}

pub struct Verdict {
    /// Claims that still stand at the end of the request, and are true.
    pub upheld: Vec<Claim>,
    pub stale: Vec<Claim>,
    /// Those since the model's last reply, so that each is counted once.
    pub new_notices: Notices,
}

pub fn judge(messages: &[SeenMessage], files: &HashMap<String, FileNow>) -> Verdict {
    let mut claims = Claims::default();
    let mut calls: &[SeenCall] = &[];
    for (index, message) in messages.iter().enumerate() {
        claims.message = index;
        match message.role.as_str() {
            "assistant" => {
                calls = &message.calls;
                claims.notices = Notices::default();
            }
            // A call takes effect where its result stands: the calls before it in the same reply saw the old text.
            "tool" => {
                let call = calls.iter().find(|call| call.id == message.call_ids[0]).expect("a result has its call");
                calls::read_result(&mut claims, call, &message.text);
            }
            _ => text::read_note(&mut claims, &message.text),
        }
    }
    let (buffers, disks) = (Lines::of(files, FileNow::text), Lines::of(files, |file| &file.disk));
    let holds = |claim: &Claim| buffers.uphold(claim) || (claim.source.may_show_the_disk() && disks.uphold(claim));
    let (upheld, stale) = claims.standing.into_iter().partition(holds);
    Verdict { upheld, stale, new_notices: claims.notices }
}

/// The lines of all files, and where each mark stands among them.
#[derive(Default)]
struct Lines {
    all: Vec<Option<Mark>>,
    places: HashMap<Mark, Vec<usize>>,
}

impl Lines {
    fn of(files: &HashMap<String, FileNow>, text: impl Fn(&FileNow) -> &str) -> Self {
        let mut lines = Self::default();
        for line in files.values().flat_map(|file| text(file).lines()) {
            let mark = marks(line).next();
            if let Some(mark) = mark {
                lines.places.entry(mark).or_default().push(lines.all.len());
            }
            lines.all.push(mark);
        }
        lines
    }

    fn places_of(&self, mark: Mark) -> &[usize] {
        self.places.get(&mark).map_or(&[], Vec::as_slice)
    }

    fn uphold(&self, claim: &Claim) -> bool {
        let has_lost_its_place = |&neighbours| self.line_between(neighbours).is_some_and(|now| now != claim.mark);
        self.places_of(claim.mark).len() >= claim.count && !claim.between.iter().any(has_lost_its_place)
    }

    fn line_between(&self, (above, below): (Mark, Mark)) -> Option<Mark> {
        match (self.places_of(above), self.places_of(below)) {
            ([above], [below]) if above + 2 == *below => self.all[above + 1],
            _ => None,
        }
    }
}
