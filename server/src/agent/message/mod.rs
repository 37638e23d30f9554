//! A message from the user, from the moment that it is accepted until it is delivered.

mod excerpt;
mod mentions;

pub(super) use excerpt::{Excerpt, lines_touched};

use anyhow::{Result, bail};

use self::mentions::Mention;
use crate::{
    log::record::{Attached, Queued},
    protocol::Attachment,
    workspace::Workspace,
};

/// Far more than any window holds, so that a slip such as pasting a log is refused before it is counted.
const LARGEST_PROMPT: usize = 8 << 20;

/// What the user sends.
#[derive(Default)]
pub struct Typed {
    pub text: String,
    pub attachments: Vec<Attachment>,
    /// It joins the running turn, if there is one.
    pub steers: bool,
    /// The returned messages that it takes the place of. By default, those whose lines it has.
    pub replaces: Option<Vec<u64>>,
}

impl From<&str> for Typed {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

pub(super) struct UserMessage {
    /// Of its `queued` record.
    pub id: u64,
    pub text: String,
    pub steering: bool,
    excerpts: Vec<Excerpt>,
    pub pasted: Vec<Pasted>,
}

/// Attached text that is no file's, such as what was piped in.
pub(super) struct Pasted {
    pub name: String,
    pub text: String,
}

/// What is attached or mentioned, each once, and a warning for each mention that attaches nothing.
pub(super) struct Gathered {
    pub excerpts: Vec<Excerpt>,
    pub warnings: Vec<String>,
}

impl UserMessage {
    /// Takes note of what the chosen lines hold now, since the file may change before they are delivered.
    pub fn new(workspace: &Workspace, Typed { text, attachments, steers, .. }: Typed) -> Result<Self> {
        let size = text.len() + attachments.iter().flat_map(|each| &each.text).map(String::len).sum::<usize>();
        if text.trim().is_empty() {
            bail!("The prompt is empty.");
        } else if size > LARGEST_PROMPT {
            bail!("The prompt is {size} bytes long; the limit is {} MB. Put the text in a file.", LARGEST_PROMPT >> 20);
        }
        let mut message = Self { id: 0, text, steering: steers, excerpts: Vec::new(), pasted: Vec::new() };
        for Attachment { uri, range, text, mentioned, .. } in attachments {
            match (range, text) {
                (None, Some(text)) => message.pasted.push(Pasted { name: uri, text }),
                (range, text) => {
                    let excerpt = Excerpt::new(workspace, workspace.locate(&uri), range.map(lines_touched), text);
                    message.excerpts.push(Excerpt { mentioned: mentioned == Some(true), ..excerpt });
                }
            }
        }
        message.excerpts = message.gather(workspace).excerpts;
        Ok(message)
    }

    /// Mentions are looked up each time: an earlier turn may make or remove their files.
    pub fn gather(&self, workspace: &Workspace) -> Gathered {
        let (mentions, warnings) = mentions::find(workspace, &self.text);
        let names = |mention: &Mention, excerpt: &Excerpt| excerpt.is(&mention.place, &mention.lines);
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for excerpt in &self.excerpts {
            let counts = !excerpt.mentioned || mentions.iter().any(|mention| names(mention, excerpt));
            if counts && !excerpts.iter().any(|earlier| earlier.is_same(excerpt)) {
                excerpts.push(excerpt.clone());
            }
        }
        for mention in mentions {
            if !excerpts.iter().any(|excerpt| names(&mention, excerpt)) {
                excerpts
                    .push(Excerpt { mentioned: true, ..Excerpt::new(workspace, mention.place, mention.lines, None) });
            }
        }
        Gathered { excerpts, warnings }
    }

    pub fn record(&self) -> Queued {
        let attachments = self.excerpts.iter().map(Excerpt::record).chain(self.pasted.iter().map(Pasted::record));
        Queued {
            text: Some(self.text.clone()),
            steering: self.steering,
            attachments: attachments.collect(),
            replaces: Vec::new(),
        }
    }
}

impl Pasted {
    fn record(&self) -> Attached {
        let (uri, label) = (self.name.clone(), self.name.clone());
        Attached { uri, lines: None, text: Some(self.text.clone()), label, mentioned: false }
    }
}
