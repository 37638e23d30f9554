//! Rules that let a command run without asking.

/// Ends a rule that covers only the very command that it spells out.
const EXACT: &str = " $";

/// Programs and subcommands that people run all day with varying arguments, and so mean to allow with any.
/// Those whose purpose is to run something else, such as `npm run`, are not among them.
const ROUTINE: &[(&str, &[&str])] = &[
    ("cargo", &["build", "check", "test", "clippy", "fmt", "doc", "bench", "nextest", "tree"]),
    ("git", &["status", "diff", "log", "show", "blame", "add"]),
    ("go", &["build", "test", "vet", "fmt"]),
    ("npm", &["test", "ls"]),
    ("pnpm", &["test"]),
    ("yarn", &["test"]),
    ("dotnet", &["build", "test"]),
    ("ls", &[]),
    ("pytest", &[]),
    ("tsc", &[]),
];

#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// One plain command that starts with these words.
    Prefix(Vec<String>),
    /// This command and no other.
    Exact(String),
}

impl Rule {
    /// As written in `permissions.allow`.
    pub fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_suffix(EXACT) {
            Some(command) => Some(Self::Exact(command.trim().to_owned())),
            None => plain_words(text).map(Self::Prefix),
        }
    }

    /// What allowing this command from now on should mean.
    pub fn suggested_for(command: &str) -> Self {
        let words = plain_words(command).unwrap_or_default();
        let length = ROUTINE.iter().find(|(program, _)| words.first().is_some_and(|first| first == program)).and_then(
            |(_, subcommands)| {
                let is_known = words.get(1).is_some_and(|word| subcommands.contains(&word.as_str()));
                if subcommands.is_empty() { Some(1) } else { is_known.then_some(2) }
            },
        );
        length.map_or_else(|| Self::Exact(command.trim().to_owned()), |length| Self::Prefix(words[..length].to_vec()))
    }

    pub fn covers(&self, command: &str) -> bool {
        match self {
            Self::Prefix(start) => plain_words(command).is_some_and(|words| words.starts_with(start)),
            Self::Exact(only) => command.trim() == only,
        }
    }

    /// For the user to read.
    pub fn commands(&self) -> String {
        match self {
            Self::Prefix(words) => words.join(" "),
            Self::Exact(command) => command.clone(),
        }
    }

    /// As written in `permissions.allow`.
    pub fn stored(&self) -> String {
        self.commands() + if matches!(self, Self::Exact(_)) { EXACT } else { "" }
    }
}

/// The words of one command with no chain, pipe, redirection, substitution or expansion. When in doubt, `None`.
fn plain_words(command: &str) -> Option<Vec<String>> {
    let mut quote = None;
    for char in command.trim().chars() {
        match (quote, char) {
            (_, char) if char.is_control() && char != '\t' => return None,
            (Some(open), char) if char == open => quote = None,
            (Some('\''), _) => {}
            (_, '$' | '`' | '\\') | (None, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '{' | '}' | '#' | '!') => {
                return None;
            }
            (None, '\'' | '"') => quote = Some(char),
            _ => {}
        }
    }
    shlex::split(command).filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_more_arguments_but_no_other_command() {
        let rule = Rule::suggested_for("cargo test --lib");
        for command in ["cargo test", " cargo  test -p x 'a;b $(c)' \"d | e\"", "'cargo' test"] {
            assert!(rule.covers(command), "{command}");
        }
        let tails = [
            "; x",
            " && x",
            " | x",
            " & x",
            "\nx",
            " $(x)",
            " `x`",
            " \"$(x)\"",
            " > f",
            " 2>&1",
            " <(x)",
            " \\'; x \\'",
            " # '\nx'",
            "s",
            " 'open",
        ];
        for command in
            tails.map(|tail| format!("cargo test{tail}")).iter().map(String::as_str).chain(["X=1 cargo test", "cargo"])
        {
            assert!(!rule.covers(command), "{command}");
        }
    }

    #[test]
    fn any_other_command_is_allowed_only_as_it_stands() {
        for command in ["rm notes.txt", "npm run build", "cargo test | tail"] {
            let rule = Rule::parse(&Rule::suggested_for(command).stored()).unwrap();
            assert!(rule.covers(command) && !rule.covers(&format!("{command} -rf /")), "{command}");
        }
    }
}
