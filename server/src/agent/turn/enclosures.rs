//! What a message brings along beside files: images, servers' resources, and what its `/name` stands for.

use anyhow::{Result, bail};
use tokio::task::block_in_place;

use super::Turn;
use crate::{
    agent::{
        commands::{self, Expansion},
        message::{PastedImage, UserMessage, mentions},
        unless_cancelled,
    },
    log::record::{Extension, Topic},
    mcp::{Answer, Server},
    tools::{Limits, Output, mcp, read},
};

#[derive(Default)]
pub struct Enclosures {
    pub notes: Vec<Enclosed>,
    /// Counts as the user's own words, and so is never pruned.
    pub prompt: Option<String>,
    pub warnings: Vec<String>,
}

pub struct Enclosed {
    pub about: Topic,
    pub label: String,
    pub output: Output,
}

impl Enclosures {
    pub async fn of(turn: &Turn, message: &UserMessage, limits: Limits) -> Result<Self> {
        let (host, mut enclosures) = (&turn.session.host, Self::default());
        match unless_cancelled(&turn.cancel, commands::expand(host, &message.text)).await?? {
            None => {}
            Some(Expansion::Prompt(text)) => enclosures.prompt = Some(text),
            Some(Expansion::Skill { name, text }) => {
                let output = Output { of: Some(Extension::skill(&name)), ..Output::text(text) };
                enclosures.notes.push(Enclosed {
                    label: format!("the skill {name}"),
                    about: Topic::Skill { name },
                    output,
                });
            }
            Some(Expansion::OfServer { server, heading, answer }) => {
                enclosures.prompt = Some(format!("{heading}\n{}", answer.text));
                for bytes in answer.images {
                    enclosures.add_image(&format!("From {server}"), Some(bytes), limits);
                }
            }
        }
        for PastedImage { name, blob } in &message.images {
            enclosures.add_image(name, turn.session.blobs.get(*blob), limits);
        }
        for (server, uri) in mentions::resources(host, &message.text) {
            let answer = unless_cancelled(&turn.cancel, server.resource(&uri)).await?;
            let label = format!("{}:{uri}", server.name());
            match answer.and_then(|answer| resource(turn, &server, &label, answer, limits)) {
                Ok(output) => enclosures.notes.push(Enclosed { about: Topic::Enclosure, label, output }),
                Err(error) => enclosures.add_failure(&label, &format!("{error:#}")),
            }
        }
        Ok(enclosures)
    }

    fn add_image(&mut self, name: &str, bytes: Option<Vec<u8>>, limits: Limits) {
        let bytes = bytes.ok_or_else(|| "is lost".to_owned());
        match bytes.and_then(|bytes| block_in_place(|| read::enclose_image(name, bytes, limits))) {
            Ok(output) => self.notes.push(Enclosed { about: Topic::Enclosure, label: name.to_owned(), output }),
            Err(problem) => self.add_failure(name, &format!("{name} {problem}.")),
        }
    }

    /// The message is sent all the same, and the model knows what it lacks.
    pub fn add_failure(&mut self, name: &str, why: &str) {
        self.warnings.push(format!("Nothing was attached for {name}: {why}"));
        let output = Output::text(format!("[The user's attachment {name} is missing: {why}]"));
        self.notes.push(Enclosed { about: Topic::Enclosure, label: format!("{name} (failed)"), output });
    }
}

fn resource(turn: &Turn, server: &Server, label: &str, answer: Answer, limits: Limits) -> Result<Output> {
    if answer.is_error {
        bail!("{}", answer.text);
    }
    let output = block_in_place(|| mcp::bounded(answer, turn.session.host.config.secrets(), limits));
    let text = format!("[{label}, attached by the user]\n{}", output.text);
    Ok(Output { text, of: Some(Extension::server(server.name())), ..output })
}
