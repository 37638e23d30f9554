//! Why something failed, and where the user can mend it.

use super::turn::LimitReached;
use crate::{
    config::BadSettings,
    log::record::Remedy,
    provider::{self, ErrorKind},
};

#[derive(Clone)]
pub struct Failure {
    pub message: String,
    pub remedy: Option<Remedy>,
}

impl Failure {
    pub fn of(error: &anyhow::Error) -> Self {
        let remedy = match error.downcast_ref::<provider::Error>().map(|error| error.kind) {
            Some(ErrorKind::Auth) => Some(Remedy::Key),
            Some(ErrorKind::NotConfigured | ErrorKind::Network | ErrorKind::Other) => Some(Remedy::Model),
            _ if error.is::<BadSettings>() => Some(Remedy::Settings),
            _ if error.is::<LimitReached>() => Some(Remedy::GoOn),
            _ => None,
        };
        Self { message: format!("{error:#}"), remedy }
    }

    /// A front end that has no buttons for the remedy gets it in words.
    pub fn worded(self, offers_remedies: bool) -> String {
        let advice = match self.remedy.filter(|_| !offers_remedies) {
            Some(Remedy::Key) => " `model.api_key_env` names the variable that holds the key.",
            Some(Remedy::Model) => " `thresh doctor` checks the model.",
            _ => "",
        };
        self.message + advice
    }
}
