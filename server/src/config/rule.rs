//! Rules that let a command run without asking.

use std::path::{Component, Path, PathBuf};

use super::{
    chain::{self, PlainCommand, plain_words},
    routine,
};

/// Ends a rule that covers only the very command that it spells out.
const EXACT: &str = " $";

/// Limits the `cd`s in a line. Each may fail, which doubles the folders that a later command may run in.
const MOST_FOLDER_CHANGES: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// A plain command that starts with these words.
    Prefix(Vec<String>),
    /// This command and no other, in the workspace's root.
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

    /// What would have to be added to `rules` for this line to run unasked: nothing, if they cover it.
    /// A `cd` needs no rule if it leads to where `is_inside` holds.
    pub fn missing(
        rules: &[Self],
        line: &str,
        is_inside: impl Fn(&Path) -> bool,
        is_secret: impl Fn(&Path) -> bool,
    ) -> Vec<Self> {
        let whole = Self::Exact(line.trim().to_owned());
        if rules.contains(&whole) {
            return Vec::new();
        }
        let Some(commands) = chain::commands(line) else { return vec![whole] };
        let (mut missing, mut folders, mut has_moved) = (Vec::new(), vec![PathBuf::new()], false);
        for command in &commands {
            let is_delicate = command.words[1..].iter().any(|word| is_delicate(word, &is_secret));
            let is_covered =
                |rule: &Self| rule.covers(command) && if rule.is_exact() { !has_moved } else { !is_delicate };
            if !enters_folder(command, &mut folders, &is_inside) && !rules.iter().chain(&missing).any(is_covered) {
                missing.push(if is_delicate {
                    Self::Exact(command.text.to_owned())
                } else {
                    Self::suggested_for(command)
                });
            }
            has_moved |= matches!(command.words[0].as_str(), "cd" | "pushd");
        }
        if has_moved && missing.iter().any(Self::is_exact) { vec![whole] } else { missing }
    }

    /// What allowing this command from now on should mean.
    fn suggested_for(command: &PlainCommand) -> Self {
        let needs_no_quotes = |word: &String| plain_words(word).is_some_and(|words| words == [word.as_str()]);
        match routine::leading_words(&command.words).map(|length| &command.words[..length]) {
            Some(words) if words.iter().all(needs_no_quotes) => Self::Prefix(words.to_vec()),
            _ => Self::Exact(command.text.to_owned()),
        }
    }

    fn covers(&self, command: &PlainCommand) -> bool {
        match self {
            Self::Prefix(start) => command.words.starts_with(start),
            Self::Exact(only) => command.text == only,
        }
    }

    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Exact(_))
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
        self.commands() + if self.is_exact() { EXACT } else { "" }
    }
}

/// Whether an argument needs an exact rule: allowing `tail` does not mean `tail .env`, nor `git log` its `--output`.
fn is_delicate(word: &str, is_secret: impl Fn(&Path) -> bool) -> bool {
    let may_match_hidden = |name: &str| name.starts_with('.') && name.contains(['*', '?', '[']);
    word.starts_with("--output=")
        || word.split(['=', ':']).any(|path| is_secret(Path::new(path)))
        || word.split('/').any(may_match_hidden)
}

/// Whether it is a `cd` that stays inside, from whichever of `folders` it starts. Adds those that it leads to.
fn enters_folder(command: &PlainCommand, folders: &mut Vec<PathBuf>, is_inside: impl Fn(&Path) -> bool) -> bool {
    let [program, target] = &command.words[..] else { return false };
    let is_literal = !target.starts_with(['-', '~']) && !target.contains(['*', '?', '[']);
    let goes_up = Path::new(target).components().any(|part| part == Component::ParentDir);
    if program != "cd" || !is_literal || goes_up || folders.len() >= 1 << MOST_FOLDER_CHANGES {
        return false;
    }
    let entered: Vec<PathBuf> = folders.iter().map(|folder| folder.join(target)).collect();
    let stays_inside = entered.iter().all(|folder| is_inside(folder));
    folders.extend(entered);
    stays_inside
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing(rules: &[&str], line: &str) -> Vec<String> {
        let rules: Vec<Rule> = rules.iter().map(|rule| Rule::parse(rule).unwrap()).collect();
        let is_inside = |path: &Path| path.is_relative() && !path.ends_with("link");
        Rule::missing(&rules, line, is_inside, |path| path.ends_with(".env")).iter().map(Rule::stored).collect()
    }

    #[test]
    fn only_an_exact_rule_covers_a_command_that_names_a_secret() {
        for line in ["tail web/.env", "tail .e*", "git show HEAD:.env", "git show --output=../x"] {
            assert_eq!(missing(&["tail", "git show"], line), [format!("{line} $")]);
            assert_eq!(missing(&[&format!("{line} $")], line), [""; 0]);
        }
    }

    #[test]
    fn a_pipe_or_a_chain_is_covered_if_each_of_its_commands_is() {
        let lines = [
            " cargo  test -p x 'a;b $(c)' \"d | e\" \"f\\|g\"",
            "'cargo' test",
            "cargo test 2>&1 | tail -20",
            "cargo test > /dev/null && make lint || tail log; cargo test\n",
            "# first\ncargo test # then\ncargo test |& tail",
            "cd web && cd 'a b' && cargo test",
        ];
        for line in lines {
            assert_eq!(missing(&["cargo test", "tail", "make lint $"], line), [""; 0], "{line}");
        }
    }

    #[test]
    fn nothing_else_rides_along() {
        let tails = [
            "; x",
            " && x",
            " | x",
            " & x",
            " &",
            "\nx",
            "\rx",
            " $(x)",
            " `x`",
            " \"$(x)\"",
            " $X",
            " > f",
            " 2>f",
            " >&f",
            " >/dev/null/../../f",
            " >/dev/null f",
            " 2>&1 f",
            " < f",
            " <(x)",
            " <<E\n$(x)\nE",
            " \\'; x \\'",
            " \"\\\"\"; x \"",
            " # '\nx'",
            "#; x",
            " \\\n#; x",
            "s",
            " 'open",
            "; (x)",
            "; { x; }",
            "; PATH=. ; cargo test",
            "; export A=b",
            "; ! x",
            "; f() { x; }",
            "; cd /etc",
            "; cd ..",
            "; cd",
            "; cd -",
            "; cd ~",
            "; cd link",
            "; cd a; make lint",
            "; make lint -B",
        ];
        let lines = tails.map(|tail| format!("cargo test{tail}"));
        for line in lines.iter().map(String::as_str).chain(["X=1 cargo test", "cargo", "", "> f"]) {
            assert_ne!(missing(&["cargo test", "make lint $"], line), [""; 0], "{line}");
        }
    }

    #[test]
    fn the_rules_on_offer_are_useful_tomorrow_and_cover_the_line() {
        let cases: &[(&str, &[&str])] = &[
            ("python -m pytest tests/a.py -k 'one or two'", &["python -m pytest"]),
            (".venv/bin/python -m pytest -x", &[".venv/bin/python -m pytest"]),
            ("uv run pytest -q 2>&1 | tail -5", &["uv run pytest", "tail"]),
            ("cd web && CI=1 npm run build -- --watch", &["CI=1 npm run build"]),
            ("git status && git diff a && git diff b && rm a", &["git status", "git diff", "rm a $"]),
            ("./scripts/check fast", &["./scripts/check"]),
            ("python -c 'print(1)'", &["python -c 'print(1)' $"]),
            ("uv run rm a", &["uv run rm a $"]),
            ("git push origin", &["git push origin $"]),
            ("cd web && rm -r build", &["cd web && rm -r build $"]),
            ("ls $(pwd)", &["ls $(pwd) $"]),
        ];
        for (line, offered) in cases {
            assert_eq!(missing(&[], line), *offered);
            assert_eq!(missing(offered, line), [""; 0]);
        }
    }
}
