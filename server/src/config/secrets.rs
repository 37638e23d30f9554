//! Keeps API keys out of logs, requests' text and commands.

use std::sync::Arc;

use super::{Settings, variables};
use crate::text::Snapshot;

/// The key for whichever server is configured. The editors set it from their secret stores.
pub const OWN_KEY_VARIABLE: &str = "THRESH_API_KEY";

pub const KEY_VARIABLES: &[&str] = &[
    OWN_KEY_VARIABLE,
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
];

/// Masking a value such as `application/json` would garble ordinary source code.
const PUBLIC_HEADERS: &[&str] =
    &["accept", "anthropic-beta", "anthropic-version", "content-type", "http-referer", "user-agent", "x-title"];

/// A header may name the user, and commands still need these.
const PUBLIC_VARIABLES: &[&str] = &["HOME", "HOSTNAME", "LOGNAME", "PATH", "PWD", "USER", "USERNAME"];

/// How a masked key starts. The mask is as long as the key, so that offsets into the text stay right.
pub const MASK_START: &str = "[secret*";

#[derive(Default)]
pub struct Secrets {
    pub variables: Vec<String>,
    values: Vec<String>,
}

impl Secrets {
    pub fn of(settings: &Settings) -> Self {
        let models = || settings.profiles.values().chain([&settings.model]).chain(&settings.file_credentials);
        let is_public = |name: &str| PUBLIC_HEADERS.iter().any(|public| name.eq_ignore_ascii_case(public));
        let headers = || models().flat_map(|model| &model.headers).filter(|(name, _)| !is_public(name));

        let in_headers = headers().flat_map(|(_, value)| variables::names_in(value));
        let named = models().filter_map(|model| model.api_key_env.as_deref());
        let names = KEY_VARIABLES.iter().copied().chain(named).chain(in_headers);
        let variables: Vec<String> = names.filter(|name| !PUBLIC_VARIABLES.contains(name)).map(str::to_owned).collect();

        let of_variables = variables.iter().filter_map(|name| std::env::var(name).ok());
        let literal = headers()
            .filter(|(name, value)| !value.contains("${") && !is_label(name, value))
            .map(|(_, value)| value.clone());
        // In `Bearer abc`, the secret is one word.
        let words = |value: String| value.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        Self::new(of_variables.chain(literal).flat_map(words), variables.clone())
    }

    pub fn new(values: impl Iterator<Item = String>, variables: Vec<String>) -> Self {
        let mut values: Vec<String> = values.filter(|value| can_be_masked(value) && !is_dummy(value)).collect();
        // Longest first, since one key may contain another.
        values.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        values.dedup();
        Self { values, variables }
    }

    pub fn and<'a>(&'a self, more: impl IntoIterator<Item = &'a String>) -> Self {
        Self::new(self.values.iter().chain(more).cloned(), self.variables.clone())
    }

    /// `None` when the text holds no key.
    pub fn mask(&self, text: &str) -> Option<String> {
        let mut masked: Option<String> = None;
        for value in self.values.iter().filter(|value| text.contains(*value)) {
            masked = Some(masked.as_deref().unwrap_or(text).replace(value, &mask_of(value)));
        }
        masked
    }

    pub fn masked(&self, text: &str) -> String {
        self.mask(text).unwrap_or_else(|| text.to_owned())
    }

    /// The file as the model may see it. Its lines and bytes are where they were.
    pub fn masked_file(&self, file: &Arc<Snapshot>) -> Arc<Snapshot> {
        self.mask(file.text()).map_or_else(|| file.clone(), |masked| Arc::new(Snapshot::new(masked)))
    }

    /// For output that comes in pieces. Gives how many of the last bytes may be the start of a key, and must wait.
    pub fn mask_piece(&self, bytes: &mut [u8]) -> usize {
        for value in &self.values {
            let starts: Vec<usize> = memchr::memmem::find_iter(bytes, value).collect();
            for start in starts {
                bytes[start..start + value.len()].copy_from_slice(mask_of(value).as_bytes());
            }
        }
        let unfinished =
            |value: &String| (1..value.len()).rfind(|&length| bytes.ends_with(&value.as_bytes()[..length]));
        self.values.iter().filter_map(unfinished).max().unwrap_or(0)
    }
}

/// Whether a header is a plain label such as `X-Team: platform`, which must not be masked in source code.
fn is_label(header: &str, value: &str) -> bool {
    const LONGEST_WORD: usize = 14;
    let is_word = |word: &str| word.len() <= LONGEST_WORD && word.bytes().all(|byte| byte.is_ascii_lowercase());
    value.split(['-', '_', ' ', '.']).all(is_word) && !hints_at_secret(header) && !hints_at_secret(value)
}

/// Whether the name of a header, a variable or a flag suggests a secret.
pub fn hints_at_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    ["auth", "cookie", "credential", "key", "pass", "secret", "token"].iter().any(|hint| name.contains(hint))
        || name.ends_with("_pat")
}

fn mask_of(key: &str) -> String {
    format!("{MASK_START}{}]", "*".repeat(key.len() - MASK_START.len() - 1))
}

/// The mask must fit in its place, also inside a JSON string.
fn can_be_masked(value: &str) -> bool {
    value.len() > MASK_START.len() + 1 && value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}

/// Whether it is a placeholder key for a server that accepts any. Masking it would garble ordinary source code.
fn is_dummy(value: &str) -> bool {
    const LONGEST_WORD: usize = 12;
    const WORDS: &str = "any anything api change changeme default dummy empty example fake goes here ignored is key \
                         litellm llama lm lmstudio local localhost me my needed no none not ollama openai placeholder \
                         replace required set sk studio token unused used value vllm your";
    let lower = value.to_lowercase();
    let is_one_word = value.len() <= LONGEST_WORD && value[1..].bytes().all(|byte| byte.is_ascii_lowercase());
    if is_one_word && !lower.contains("secret") && !lower.contains("pass") {
        return true;
    }
    let is_filler = |word: &str| {
        WORDS.split(' ').any(|known| known == word)
            || word.bytes().all(|byte| byte == b'x')
            || "1234567890".starts_with(word)
    };
    lower.split(['-', '_', '.']).all(is_filler)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(value: &str) -> Secrets {
        Secrets::new([value.to_owned()].into_iter(), Vec::new())
    }

    #[test]
    fn dummies_are_left_alone_and_whatever_may_be_a_key_is_masked() {
        for dummy in [
            "placeholder",
            "Irrelevant",
            "not-needed",
            "sk-no-key-required",
            "YOUR_API_KEY",
            "sk-xxxxxxxxxx",
            "dummy-key-123",
        ] {
            assert_eq!(secrets(dummy).mask(dummy), None);
        }
        for key in ["sk-ant-api03-Zq7Xw2", "supersecret", "correct-horse-battery", "qhxkzmwvbtrlpdsa", "token-8271635"]
        {
            assert!(secrets(key).masked(key).starts_with(MASK_START), "{key}");
        }
    }

    #[test]
    fn the_start_of_a_key_at_the_end_of_a_piece_waits() {
        let mut piece = *b"sk-Zq7Xw2Vt9 and sk-Zq";
        assert_eq!(secrets("sk-Zq7Xw2Vt9").mask_piece(&mut piece), 5);
        assert_eq!(&piece, b"[secret****] and sk-Zq");
    }
}
