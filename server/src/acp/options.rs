//! Plan mode, the model and the slash commands, as a client lists them.

use agent_client_protocol_schema::v1::*;

use super::{
    errors::{explained, refusal},
    session::OpenSession,
};
use crate::{agent::commands, log::record::Mode, protocol::word};

pub const MODE: &str = "mode";
const MODEL: &str = "model";

const MODES: [(&str, &str, &str); 2] =
    [("act", "Act", "Change files and run commands"), ("plan", "Plan", "Only look, and answer with a plan")];

fn current_mode(open: &OpenSession) -> String {
    word(open.session.info().mode)
}

/// For a client that knows modes but not config options.
pub fn modes(open: &OpenSession) -> SessionModeState {
    let modes = MODES.map(|(id, name, description)| SessionMode::new(id, name).description(description));
    SessionModeState::new(current_mode(open), modes.into())
}

/// Lists the profiles of the settings. Asking the provider for its models would delay the opening of a session.
pub fn all(open: &OpenSession) -> Vec<SessionConfigOption> {
    let modes = MODES.map(|(id, name, description)| SessionConfigSelectOption::new(id, name).description(description));
    let mode = SessionConfigOption::select(MODE, "Mode", current_mode(open), Vec::from(modes));
    let mut options = vec![mode.category(SessionConfigOptionCategory::Mode)];
    if let Ok(settings) = open.host.env.config.settings() {
        let choice = |profile: &str| {
            let name = settings.model_for(profile).ok().and_then(|model| model.name.clone());
            SessionConfigSelectOption::new(profile.to_owned(), name.unwrap_or(profile.to_owned()))
                .description(format!("The profile {profile}"))
        };
        let profiles: Vec<_> = settings.profile_names().map(choice).collect();
        let model = SessionConfigOption::select(MODEL, "Model", open.session.profile(&settings), profiles);
        options.push(model.category(SessionConfigOptionCategory::Model));
    }
    options
}

pub async fn set(open: &OpenSession, option: &str, value: &str) -> std::result::Result<(), Error> {
    let outcome = match (option, value) {
        (MODE, "act") => open.session.set_mode(Mode::Act),
        (MODE, "plan") => open.session.set_mode(Mode::Plan),
        (MODEL, profile) => open.session.set_model(profile).await,
        _ => return Err(explained(Error::invalid_params(), format!("there is no {option} {value:?}"))),
    };
    open.host.env.outbox.delivered().await;
    outcome.map_err(refusal)
}

/// Without `/new`, since in ACP only the client can start a session.
pub fn commands(open: &OpenSession) -> Vec<AvailableCommand> {
    let offered = commands::list(&open.host.env).into_iter().filter(|command| command.name != "new");
    let describe = |command: crate::protocol::CommandInfo| {
        let input = command.hint.map(|hint| AvailableCommandInput::Unstructured(UnstructuredCommandInput::new(hint)));
        AvailableCommand::new(command.name, command.description).input(input)
    };
    offered.map(describe).collect()
}
