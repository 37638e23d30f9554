//! MCP servers and slash commands.

use super::{wire_structs, wire_words};

wire_words! {
    pub enum ServerState {
        Off,
        /// It is a project's, and waits for the user's trust.
        Untrusted,
        Starting,
        Ready,
        NeedsSignIn,
        Failed,
    }

    pub enum ServerAction {
        Trust,
        Distrust,
        Restart,
        SignIn,
        SignOut,
    }

    pub enum CommandSource {
        BuiltIn,
        Skill,
        /// One of `.claude/commands/`.
        File,
        Server,
    }
}

wire_structs! {
    pub struct ServerStatus {
        pub name: String,
        pub state: ServerState,
        /// Why it does not run. It may have several lines.
        pub problem: Option<String>,
    }

    pub struct ServerList {
        pub servers: Vec<ServerInfo>,
        /// What is wrong with the files that define servers.
        pub problems: Vec<String>,
    }

    pub struct ServerInfo {
        #[serde(flatten)]
        pub status: ServerStatus,
        /// The file that defines it.
        pub source: String,
        /// For a project's server, what the user must see before trusting it.
        pub definition: Option<String>,
        /// Of the definition.
        pub version: String,
        pub tools: Vec<String>,
        /// What can be done with it now.
        pub actions: Vec<ServerAction>,
    }

    pub struct ServerParams {
        pub name: String,
        pub action: ServerAction,
        /// For `trust`: that of the definition which the user has seen.
        pub version: Option<String>,
    }

    pub struct ServerManaged {
        /// For `signIn`: what to open in the browser.
        pub url: Option<String>,
    }

    pub struct CommandList {
        pub commands: Vec<CommandInfo>,
    }

    pub struct CommandInfo {
        /// Without the slash.
        pub name: String,
        /// What to type after it.
        pub hint: Option<String>,
        pub description: String,
        pub source: CommandSource,
    }
}
