//! Reads a server's complaint about a size: that of the request, or that of the reply which it asks for.

/// Enough wherever they stand in an answer.
const SENTENCES: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "request too large for",
    "prompt is too long",
    "prompt too long",
    "exceed context limit",
    "exceeds the context window",
    "exceed the configured limit",
    "maximum context length",
    "maximum prompt length",
    "contextwindowexceeded",
    "exceeds the maximum number of tokens",
    "exceeds the available context size",
    "context size has been exceeded",
    "than the context length",
    "trying to keep the first",
];

/// The words before the limit in an overflow message.
const BEFORE_LIMIT: &[&str] = &[
    "maximum context length is ",
    "maximum prompt length is ",
    "model token limit: ",
    "exceeds the limit of ",
    "available context size (",
    "configured limit of ",
    "tokens allowed (",
    "tokens allowed ",
    "context length of only ",
    "context length (",
    "context length is ",
    "context length of ",
    "context window (",
    "context window of ",
    "max length of ",
    "max length ",
    "maximum length of ",
    "n_ctx: ",
    "(tpm): limit ",
    " > ",
];

const BYTE_UNITS: &[&str] = &["b", "byte", "bytes", "kb", "kib", "mb", "mib", "gb", "gib", "chars", "characters"];

const TOO_MANY_BYTES: &[&str] = &[
    "request_too_large",
    "entity too large",
    "payload too large",
    "payload_too_large",
    "content too large",
    "body too large",
    "body is too large",
    "payload size exceed",
    "body size exceed",
    "request size exceed",
];

const SUBJECTS: &[&str] = &["prompt", "input", "context", "conversation", "messages", "request", "tokens", "sequence"];
const MEASURES: &[&str] = &["length", "token", "context", "window", "too long"];
const EXCESSES: &[&str] = &[
    "exceed",
    "too long",
    "too large",
    "too big",
    "too many",
    "longer than",
    "larger than",
    "greater than",
    "more than",
    "more tokens than",
    "over the",
    "above the",
    "overflow",
    "does not fit",
    "beyond",
    "must have less than",
    "must be <=",
    "reduce the length",
    "range of input length",
];
const IN_CHINESE: &[&str] = &["超长", "过长", "长度超", "超出上下文", "超过最大长度"];

/// These have limits of their own, which no compaction helps with.
const OTHER_SUBJECTS: &[&str] = &[
    "please wait",
    "again later",
    "throttl",
    "concurrent",
    "budget",
    "memory",
    "rate limit",
    "per minute",
    "per min",
    "per day",
    "quota",
    "deadline",
    "timeout",
    "timed out",
    "image",
    "tools[",
    "tools.",
    ".name",
    ".id",
    "call_id",
    "description",
    "header",
    "array too long",
    "retries",
];

const OUTPUT_FIELDS: &[&str] = &[
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "max_new_tokens",
    "max tokens",
    "output tokens",
    "completion tokens",
];

/// A smaller number in a refusal is not the limit, but its lower end or a status.
const SMALLEST_OUTPUT_LIMIT: u64 = 512;

/// All texts here are in lower case.
pub(super) fn is_known_sentence(answer: &str) -> bool {
    mentions(answer, SENTENCES)
}

/// Whether it says, in words of its own, that the request is too long.
pub(super) fn says_too_long(detail: &str) -> bool {
    let detail = detail.replace('_', " ") + " " + detail;
    let is_about_length = mentions(&detail, SUBJECTS) && mentions(&detail, EXCESSES) && mentions(&detail, MEASURES);
    (is_about_length || mentions(&detail, IN_CHINESE))
        && !mentions(&detail, OTHER_SUBJECTS)
        && !is_about_output(&detail)
}

/// Whether it says that the request as a whole has too many bytes. One image that is too large is another matter.
pub(super) fn says_too_many_bytes(answer: &str) -> bool {
    let is_about_whole = mentions(answer, &["body", "payload", "request size", "total size", "total message size"]);
    let in_own_words = is_about_whole && mentions(answer, EXCESSES) && counts_bytes(answer);
    mentions(answer, TOO_MANY_BYTES) || (in_own_words && !mentions(answer, OTHER_SUBJECTS))
}

/// Whether the limit that a complaint about a request's body names is plainly one of tokens.
pub(super) fn limits_tokens(detail: &str) -> bool {
    let detail = without_thousands_separators(detail);
    let is_per_minute = mentions(&detail, &["(tpm)", "tokens per min"]);
    match window(&detail) {
        Some(limit) => {
            is_per_minute
                || detail.contains(&format!("{limit} tokens"))
                || detail.contains(&format!("tokens > {limit}"))
        }
        None => {
            let follows_number = |(at, _)| detail[..at].ends_with(|char: char| char.is_ascii_digit());
            is_per_minute || (detail.match_indices(" tokens").any(follows_number) && !counts_bytes(&detail))
        }
    }
}

fn counts_bytes(detail: &str) -> bool {
    // A lone "b" is more often the size of a model.
    detail.split(|char: char| !char.is_alphabetic()).any(|word| word != "b" && BYTE_UNITS.contains(&word))
}

pub(super) fn is_finish_reason(reason: &str) -> bool {
    reason == "model_length"
        || (reason.contains("context") && mentions(reason, &["exceed", "length", "window", "limit"]))
}

/// The largest reply that the server allows, if it has refused to be asked for `asked` tokens.
pub(super) fn output_limit(detail: &str, asked: u64) -> Option<u64> {
    if !is_about_output(detail) && !repeats_output_size(detail, asked) {
        return None;
    }
    let is_in_word = |char: char| char.is_ascii_alphanumeric() || "-_".contains(char);
    let joined = without_thousands_separators(detail);
    let numbers = joined.split(|char| !is_in_word(char)).map(|word| word.strip_prefix("1-").unwrap_or(word));
    let is_possible = |number: &u64| (SMALLEST_OUTPUT_LIMIT..asked).contains(number);
    let most = numbers.filter_map(|word| word.parse().ok()).filter(is_possible).max()?;
    Some(
        most - u64::from(
            detail.contains(&format!("{most} (exclusive)")) || detail.contains(&format!("less than {most}")),
        ),
    )
}

/// "Requested token count 16384 exceeds max_tokens" reads like an overflow. Only the number shows that it is none.
pub(super) fn repeats_output_size(detail: &str, asked: u64) -> bool {
    let joined = without_thousands_separators(detail);
    let has_number = joined.split(|char: char| !char.is_ascii_digit()).any(|number| number.parse() == Ok(asked));
    has_number && names_only_output(detail) && !is_known_sentence(detail)
}

fn is_about_output(detail: &str) -> bool {
    names_only_output(detail) && !blames_the_input(detail)
}

fn names_only_output(detail: &str) -> bool {
    let counts_input = ["input token", "input length", "inputs", "prompt", "in the messages"];
    mentions(detail, OUTPUT_FIELDS) && !mentions(detail, &counts_input)
}

/// In "tokens in request more than max tokens allowed", `max tokens` is the limit. What passes it stands first.
fn blames_the_input(detail: &str) -> bool {
    let Some(excess) = EXCESSES.iter().filter_map(|words| detail.find(words)).min() else { return false };
    let (culprit, limit) = detail.split_at(excess);
    let is_a_count = mentions(culprit, &["token", "length", "context", "messages", "conversation"])
        || limit.starts_with("more tokens");
    // In "max tokens exceeded for this request", the limit stands first, and nothing is said to pass it.
    let is_passive =
        culprit.ends_with("max tokens ") && limit.starts_with("exceeded") && !limit.starts_with("exceeded the");
    let is_input = is_passive || (is_a_count && !mentions(culprit, OUTPUT_FIELDS));
    is_input && !mentions(limit, &["output", "completion", "new_tokens"])
}

/// `8,192` is one number, and `[1,8192]` has two.
fn without_thousands_separators(text: &str) -> String {
    let mut joined = String::new();
    for (index, part) in text.split(',').enumerate() {
        let is_group = part.bytes().take_while(u8::is_ascii_digit).count() == 3;
        let continues = is_group && joined.ends_with(|char: char| char.is_ascii_digit()) && !joined.ends_with("[1");
        joined.extend([if index == 0 || continues { "" } else { "," }, part]);
    }
    joined
}

fn mentions(text: &str, fragments: &[&str]) -> bool {
    fragments.iter().any(|fragment| text.contains(fragment))
}

/// The window that an overflow's message names. A limit in another unit than tokens is none.
pub(super) fn window(detail: &str) -> Option<u64> {
    if counts_bytes(detail) && !detail.contains("token") {
        return None;
    }
    BEFORE_LIMIT.iter().find_map(|words| {
        let after = detail.split_once(words)?.1;
        let rest = after.trim_start_matches(|char: char| char.is_ascii_digit() || char == ',');
        let unit = rest.trim_start().split(|char: char| !char.is_alphabetic()).next().unwrap_or_default();
        let limit = after[..after.len() - rest.len()].replace(',', "").parse().ok()?;
        (limit > 0 && !BYTE_UNITS.contains(&unit)).then_some(limit)
    })
}
