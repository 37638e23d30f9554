use std::time::{Duration, UNIX_EPOCH};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::fixture;
use crate::provider::endpoint::{Endpoint, Key};
use crate::provider::failure::{Failure, Retry};
use crate::provider::{ErrorKind, overflow, retry, wait};

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn failure(status: u16, body: impl ToString) -> Failure {
    Failure::from_response(status, &HeaderMap::new(), body.to_string().as_bytes())
}

fn saying(message: &str) -> Value {
    json!({"error": {"message": message}})
}

#[test]
fn knows_each_servers_overflow_and_its_limit() {
    let routed =
        json!({"message": "Provider returned error", "metadata": {"raw": "prompt is too long: 9 tokens > 8 maximum"}});
    for (status, body, limit) in [
        (400, fixture("overflow.json").parse().unwrap(), Some(2048)),
        (400, saying("prompt is too long: 210000 tokens > 200000 maximum"), Some(200_000)),
        (400, saying("input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000"), Some(200_000)),
        (413, saying("Request too large for llama on tokens per minute (TPM): Limit 6000, Requested 9000"), Some(6000)),
        (413, saying("Max size: 8000 tokens"), None),
        (400, saying("tokens in request more than max tokens allowed"), None),
        (413, saying("prompt is too long: 9,000 tokens > 8,000 maximum"), Some(8000)),
        (413, saying("This model's maximum context length is 4096 tokens"), Some(4096)),
        (400, saying("The number of tokens in the request is above the max tokens allowed"), None),
        (400, saying("Request has more tokens than max tokens allowed"), None),
        (400, saying("Max tokens exceeded for this request"), None),
        (400, saying("Total tokens (9000) exceed max_tokens (8192)"), None),
        (400, saying("This model's maximum prompt length is 131072 but the request contains 537812"), Some(131_072)),
        (400, saying("prompt token count of 140000 exceeds the limit of 128000"), Some(128_000)),
        (400, saying("Input is too long: 9000 characters > 4000 characters"), None),
        (400, json!({"error": {"code": "context_length_exceeded", "message": "Your input is long"}}), None),
        (400, saying("Input tokens exceed the configured limit of 922,000 tokens"), Some(922_000)),
        (429, saying("Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 40000"), Some(30_000)),
        (400, json!({"message": "This model's maximum context length is 4096 tokens"}), Some(4096)),
        (400, json!({"error": routed}), Some(8)),
        (400, json!([saying("The input token count (9) exceeds the maximum number of tokens allowed (8).")]), Some(8)),
        (400, json!({"error": "The number of tokens to keep is greater than the context length"}), None),
        (500, saying("the prompt is longer than the context length"), None),
        (400, saying("Prompt exceeds max length"), None),
        (400, saying("The input (9000 tokens) is longer than the model's context length (8192 tokens)."), Some(8192)),
        (400, saying("Input is too long for requested model."), None),
        (400, saying("Too many tokens in this request"), None),
        (422, saying("`inputs` tokens + `max_new_tokens` must be <= 4096"), None),
        (400, saying("Your request exceeded model token limit"), None),
        (400, saying("prompt too long; exceeded max context length by 12 tokens"), None),
    ] {
        let failure = failure(status, &body);
        assert_eq!((failure.kind, failure.retry), (ErrorKind::Overflow { limit }, Retry::Never), "{body}");
    }
}

#[test]
fn retries_only_what_can_heal() {
    let spent =
        json!({"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}});
    for (status, body, kind, retried) in [
        (429, saying("You exceeded your current quota of requests per minute"), ErrorKind::RateLimit, true),
        (429, json!({"error": {"type": "insufficient_quota"}}), ErrorKind::Quota, false),
        (429, json!({"error": {"code": "project_spend_limit_exceeded"}}), ErrorKind::Quota, false),
        (429, spent, ErrorKind::Quota, false),
        (400, saying("Your credit balance is too low"), ErrorKind::Quota, false),
        (402, saying("Insufficient Balance"), ErrorKind::Quota, false),
        (401, saying("No"), ErrorKind::Auth, false),
        (400, json!([saying("API key not valid")]), ErrorKind::Auth, false),
        (400, saying("No"), ErrorKind::Other, false),
        (400, saying("Invalid 'tools[0].name': string too long for this request"), ErrorKind::Other, false),
        (500, saying("context deadline exceeded"), ErrorKind::Other, true),
        (400, saying("max_tokens exceeds the limit for this request"), ErrorKind::Other, false),
        (429, saying("Too many tokens in this request, please wait"), ErrorKind::RateLimit, true),
        (500, saying("Too many tokens, please wait before trying again."), ErrorKind::Other, true),
        (400, saying("Budget has been exceeded for token abc on this request"), ErrorKind::Other, false),
        (403, saying("Your input was flagged"), ErrorKind::Content, false),
        (503, json!({"error": {"code": "moderation_unavailable"}}), ErrorKind::Other, true),
        (503, json!({"error": {"code": "moderation_error"}}), ErrorKind::Other, true),
        (500, json!({"error": {"type": "guardrail_timeout"}}), ErrorKind::Other, true),
        (500, json!({"error": {"code": "content_filter_timeout"}}), ErrorKind::Other, true),
        (503, json!({"error": {"type": "unavailable", "code": "cyber_policy"}}), ErrorKind::Content, false),
        (400, saying("max_tokens exceeded the limit for this request"), ErrorKind::Other, false),
        (408, saying("Timeout"), ErrorKind::Other, true),
        (529, saying("Overloaded"), ErrorKind::Other, true),
        (500, fixture("bad-arguments.json").parse().unwrap(), ErrorKind::Other, false),
    ] {
        let failure = failure(status, &body);
        assert_eq!((failure.kind, retry::delay(&failure, 1, 1).is_some()), (kind, retried), "{body}");
    }
}

#[test]
fn headers_overrule_the_status() {
    let delay = |status, pairs: &[_]| retry::delay(&Failure::from_response(status, &headers(pairs), b""), 1, 1);
    assert_eq!(delay(500, &[("x-should-retry", "false")]), None);
    assert!(delay(400, &[("x-should-retry", "true")]).is_some());
    assert_eq!(delay(402, &[("retry-after", "2")]), Some(Duration::from_secs(2)));
    assert_eq!(delay(429, &[("retry-after", "2"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
    assert_eq!(delay(429, &[("retry-after", "3600")]), None);
}

#[test]
fn the_longer_wait_of_the_headers_and_the_body_counts() {
    for (header, seconds) in [("0", 45), ("60", 60)] {
        let failure = Failure::from_response(429, &headers(&[("retry-after", header)]), b"Try again in 45s");
        assert_eq!(failure.retry_after, Some(Duration::from_secs(seconds)));
    }
}

#[test]
fn reads_retry_after_as_a_date_and_ignores_nonsense() {
    let wait = |value| wait::in_headers(&headers(&[("retry-after", value)]), UNIX_EPOCH + Duration::from_secs(10));
    assert_eq!(wait("Thu, 01 Jan 1970 00:00:40 GMT"), Some(Duration::from_secs(30)));
    assert_eq!(wait("Thu, 01 Jan 1970 00:00:01 GMT"), Some(Duration::ZERO));
    assert_eq!(["-1", "NaN", "1e99", "soon"].map(wait), [None; 4]);
}

#[test]
fn backoff_doubles_up_to_a_ceiling_and_then_gives_up() {
    let seconds = |attempt| retry::delay(&Failure::network(""), attempt, 99).map(|delay| delay.as_secs_f64());
    for (attempt, longest) in [(1, 0.5), (2, 1.0), (5, 8.0), (99, 30.0)] {
        assert!((longest * 0.75..=longest).contains(&seconds(attempt).unwrap()), "attempt {attempt}");
    }
    assert_eq!(seconds(100), None);
}

#[test]
fn a_message_is_one_short_line_without_the_key() {
    let key = Some(Key { variable: "MY_KEY".into(), value: "s3cret-key".into() });
    let endpoint = Endpoint { key, ..Endpoint::new("base_url", "http://host/v1", None).unwrap() };
    let message = |body| failure(401, body).redacted(&endpoint).explain(&endpoint).message;
    assert_eq!(
        message(saying("Bad key:\n\u{1b}s3cret-key.")),
        "The API key was refused by host (HTTP 401): Bad key: [redacted]. \
         Check the key in MY_KEY, and that it may use this model."
    );
    assert!(message(saying("Has it expired?")).contains("expired? Check"));
    let clipped = message(saying(&"s3cret-key é".repeat(999)));
    assert!(clipped.len() < 800 && !clipped.contains("s3"), "{clipped}");
}

#[test]
fn reads_the_limit_on_the_output() {
    for (message, limit) in [
        ("range of max_tokens should be [1, 8192]", Some(8192)),
        ("max_tokens must be in [1,8192]", Some(8192)),
        ("max_tokens must be between 1 and 8,192", Some(8192)),
        ("max_tokens: 16384 > 4096, the maximum number of output tokens for claude-3-haiku-2024", Some(4096)),
        ("`max_tokens` must be less than or equal to `8192`, which is less than the `context_window`", Some(8192)),
        ("maxoutputtokens: the supported range is from 1 (inclusive) to 8193 (exclusive)", Some(8192)),
        ("max_tokens is not supported (400)", None),
        ("temperature must be below 1000", None),
        ("total tokens (9000) exceed max_tokens (8192)", None),
        ("requested token count 16384 exceeds max_tokens limit of 8192", Some(8192)),
        ("requested generation length 16,384 is greater than max_tokens 4096", Some(4096)),
        ("the requested 16384 tokens exceed the max tokens of 8192 for a reply", Some(8192)),
        ("9000 input tokens and 16384 output tokens exceed max_tokens (12000)", None),
        ("requested 16384 tokens, more than the max output tokens of 8192", Some(8192)),
    ] {
        assert_eq!(overflow::output_limit(message, 16_384), limit, "{message}");
    }
}

#[test]
fn a_limit_on_bytes_is_no_window() {
    for (status, body) in [
        (413, json!("<html>")),
        (413, json!({"error": {"type": "request_too_large", "message": "Request exceeds the maximum size"}})),
        (413, saying("body size 2048 > 1581")),
        (413, saying("request too large for gateway: size 9000 > 1581")),
        (413, saying("litellm.ContextWindowExceededError: request_too_large body 9000 > 1581")),
        (400, saying("litellm.ContextWindowExceededError: request_too_large body 9000 > 1581")),
        (413, saying("Payload exceeds the limit of 2048 (token bucket gateway)")),
        (413, saying("A request of 3000 tokens is too large: body 9000 > 1581")),
        (413, saying("prompt is too long: 9000 bytes > 1581 maximum")),
        (400, saying("Request payload size exceeds the limit: 20971520 bytes.")),
        (400, saying("The body is larger than the max length of 4096 KB")),
        (500, saying("request entity too large")),
    ] {
        let failure = failure(status, &body);
        assert_eq!((failure.kind, failure.retry), (ErrorKind::TooManyBytes, Retry::Never), "{body}");
    }
    assert_eq!(
        failure(400, saying("image exceeds 5 MB maximum: 6000000 bytes > 5242880 bytes")).kind,
        ErrorKind::Other
    );
}

#[test]
fn reads_the_wait_from_the_body() {
    let wrapped = json!({"error": {"details": [{"retryDelay": "37s"}]}}).to_string();
    for (body, seconds) in [
        (saying("Rate limit reached. Please try again in 45s. Visit the docs"), Some(45.0)),
        (saying("Please try again in 1m30.5s."), Some(90.5)),
        (saying("Please retry in 12.25s."), Some(12.25)),
        (saying("Please retry after 20 seconds."), Some(20.0)),
        (saying("Please wait about 1 minute and 5 seconds before retrying"), Some(65.0)),
        (saying("Your quota will reset after 2h3m."), Some(7_380.0)),
        (saying("Rate limit exceeded. Wait 45 seconds and try again."), Some(45.0)),
        (saying("Rate limit exceeded, try again later (in 45 seconds)"), Some(45.0)),
        (saying("Please try again in 6ms."), Some(0.5)),
        (saying(&format!("VertexAIException - {wrapped}")), Some(37.0)),
        (json!({"error": {"details": [{"retryDelay": {"seconds": 9}}]}}), Some(9.0)),
        (json!({"error": {"retry_after": 7, "limit": 100}}), Some(7.0)),
        (json!({"error": {"retry_after_ms": 2500}}), Some(2.5)),
        (json!({"error": {"resets_in_seconds": 11}}), Some(11.0)),
        (saying("Please wait and try again in a moment. Limit: 30000"), None),
        (saying("Try again after 2027-01-05T10:00:00Z"), None),
        (saying("Gave up after the longest wait: 600s"), None),
        (saying("Please wait: 50 requests are allowed"), None),
    ] {
        assert_eq!(failure(429, &body).retry_after.map(|wait| wait.as_secs_f64()), seconds, "{body}");
    }
    let in_stream = Failure::from_event(&json!({"code": "rate_limit_exceeded", "message": "Try again in 11s."}));
    assert_eq!(retry::delay(&in_stream, 1, 6), Some(Duration::from_secs(11)));
}

#[test]
fn the_retries_outlast_a_rate_limit_of_a_minute_that_names_no_wait() {
    let limited = failure(429, saying("Slow down"));
    assert!((1..=6).filter_map(|attempt| retry::delay(&limited, attempt, 6)).sum::<Duration>().as_secs() > 60);
}

#[test]
fn an_error_inside_a_stream_is_retried_only_if_it_can_heal() {
    for (error, kind, retried) in [
        (json!({"code": "cyber_policy"}), ErrorKind::Content, false),
        (json!({"code": "bio_policy"}), ErrorKind::Content, false),
        (json!({"code": "image_content_policy_violation"}), ErrorKind::Content, false),
        (json!({"type": "guardrail_blocked"}), ErrorKind::Content, false),
        (json!({"code": "500", "message": "This was flagged for possible risk"}), ErrorKind::Content, false),
        (json!({"code": "400", "message": "No"}), ErrorKind::Other, false),
        (json!({"code": "data_residency_mismatch"}), ErrorKind::Other, false),
        (json!({"type": "permission_error"}), ErrorKind::Auth, false),
        (json!({"status": "RESOURCE_EXHAUSTED"}), ErrorKind::RateLimit, true),
        (json!({"code": "server_error", "message": "The retry policy gave up"}), ErrorKind::Other, true),
        (json!({"code": "500", "message": "This request was blocked by our safety policy"}), ErrorKind::Content, false),
        (json!({"type": "server_error", "message": "It violates our cybersecurity policy"}), ErrorKind::Content, false),
        (json!({"type": "server_error", "code": "new_policy"}), ErrorKind::Content, false),
        (json!({"type": "server_error", "code": "content_filter"}), ErrorKind::Content, false),
        (json!({"type": "server_error", "code": "stream_length_mismatch"}), ErrorKind::Other, true),
        (json!({"type": "overloaded_error"}), ErrorKind::Other, true),
    ] {
        let failure = Failure::from_event(&json!({"error": error}));
        assert_eq!((failure.kind, retry::delay(&failure, 1, 1).is_some()), (kind, retried), "{error}");
    }
}
