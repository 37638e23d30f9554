//! Every count equals that of `tiktoken-rs`.

use proptest::prelude::*;
use thresh_o200k::count;
use tiktoken_rs::o200k_base_singleton as tiktoken;

#[test]
fn each_token_of_the_vocabulary() {
    let tokens = (0..).map_while(|rank| tiktoken().decode_bytes(&[rank]).ok());
    let texts: Vec<String> = tokens.filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
    assert!(texts.len() > 190_000);
    for text in texts {
        assert_eq!(count(&text), tiktoken().count_ordinary(&text), "{text:?}");
    }
}

#[test]
fn code_long_runs_and_the_names_of_special_tokens() {
    let code = include_str!("../src/merge.rs");
    for text in ["", "a <|endoftext|>", code, &" ".repeat(2049), &"ab".repeat(999), &"=".repeat(777), &"穀".repeat(500)]
    {
        assert_eq!(count(text), tiktoken().count_ordinary(text), "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn random_text(text in r"([a-zA-Z]{1,12}|[ \t\r\n\u{a0}\u{3000}]{1,4}|'[sSdl]l?|[0-9]{1,5}|[ -/]{1,3}|\p{M}|\p{Han}{1,6}|(?s:.)){0,30}") {
        prop_assert_eq!(count(&text), tiktoken().count_ordinary(&text));
    }
}
