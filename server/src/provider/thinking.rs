//! Whether a model can be asked to think, and how it is asked not to. Many think unasked, and some always do.

use serde_json::{Value, json};

use super::{Target, names};
use crate::chat::{Message, Part, Request};

pub(super) const NO_EFFORT: &str = "none";
const LOWEST_EFFORT: &str = "low";

/// Before it, Claude thinks within a budget of tokens.
pub(super) const FIRST_ADAPTIVE_VERSION: (u32, u32) = (4, 6);

/// From the best to the last resort.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ThinkingOff {
    #[default]
    Disabled,
    /// Claude's mode without thinking, in which its notes between calls still arrive as thinking blocks.
    BetweenTools,
    /// The model always thinks, and is asked to do little of it.
    LowestEffort,
    /// The model refuses the effort "none" and offers no low one, so it thinks as much as it likes.
    OwnEffort,
    /// The server takes no word on thinking at all.
    Unspecified,
}

const ABOUT_THINKING: &[&str] = &["thinking", "reasoning", "effort"];

/// These are about earlier reasoning in the conversation, or about a summary of it.
const NOT_ABOUT_THE_SETTING: &[&str] = &["signature", "block", "reasoning_content", "encrypted", "item", "summar"];

const ALWAYS_THINKS: &[&str] = &["adaptive", "mandatory", "cannot be disabled", "only works in thinking"];

/// Beside "none", these show that the field is known, and only its value is refused.
const ABOUT_THE_VALUE: &[&str] =
    &["unsupported value", "invalid value", "supported values", "support 'none'", "'none' is not"];

impl ThinkingOff {
    /// What is known by the model's name. A refusal corrects it.
    pub fn for_model(name: &str) -> Self {
        let Some(version) = names::claude_version(name) else { return Self::Disabled };
        let is = |tier: &str| name.to_lowercase().contains(tier);
        if is("sonnet") && version == (5, 5) {
            Self::BetweenTools
        } else if is("fable") || is("mythos") || (version >= (5, 5) && !is("haiku")) {
            Self::LowestEffort
        } else {
            Self::Disabled
        }
    }

    /// What to try after this refusal, which is in lower case.
    pub fn after(self, refusal: &str) -> Self {
        let mentions = |fragments: &[&str]| fragments.iter().any(|fragment| refusal.contains(fragment));
        let words = || refusal.split(|char: char| !char.is_alphabetic());
        if !is_about_the_setting(refusal) {
            return self;
        }
        let offers_an_effort = words().any(|word| word == LOWEST_EFFORT);
        if self < Self::BetweenTools && refusal.contains("between_tools") {
            Self::BetweenTools
        } else if self < Self::LowestEffort && (offers_an_effort || mentions(ALWAYS_THINKS)) {
            Self::LowestEffort
        } else if self < Self::OwnEffort && words().any(|word| word == NO_EFFORT) && mentions(ABOUT_THE_VALUE) {
            Self::OwnEffort
        } else {
            Self::Unspecified
        }
    }

    /// The `thinking` field of Anthropic's API, which some servers of Chat Completions take too.
    pub fn field(self) -> Option<Value> {
        match self {
            Self::Disabled => Some(json!({"type": "disabled"})),
            Self::BetweenTools => Some(json!({"type": "between_tools"})),
            Self::LowestEffort | Self::OwnEffort | Self::Unspecified => None,
        }
    }

    pub fn effort(self) -> Option<&'static str> {
        match self {
            Self::Disabled | Self::BetweenTools => Some(NO_EFFORT),
            Self::LowestEffort => Some(LOWEST_EFFORT),
            Self::OwnEffort | Self::Unspecified => None,
        }
    }
}

/// The refusal is in lower case.
pub(super) fn is_about_the_setting(refusal: &str) -> bool {
    let mentions = |fragments: &[&str]| fragments.iter().any(|fragment| refusal.contains(fragment));
    (mentions(ABOUT_THINKING) || refusal.contains("'none'")) && !mentions(NOT_ABOUT_THE_SETTING)
}

pub(super) fn has_budget(name: &str) -> bool {
    names::claude_version(name).is_some_and(|version| version < FIRST_ADAPTIVE_VERSION)
}

/// The effort for the APIs of OpenAI. A gateway that passes no signed thinking on must see to the rule of
/// [`can_think_on`] itself, and applying it here would end the thinking after each turn's first step.
pub(super) fn effort_at_gateway<'a>(request: &Request, target: &Target<'a>) -> Option<&'a str> {
    let is_signed = |message: &Message| matches!(message, Message::Assistant { parts, origin } if **origin == *target.origin && parts.iter().any(Part::is_signed));
    let has_rule = || target.adaptations.wants_signed_thinking || request.messages.iter().any(is_signed);
    target.reasoning_effort.filter(|_| can_think_on(request, target) || !has_rule())
}

/// With a budget, Claude's round of tool calls must have begun with thinking, which a rewrite may have removed.
pub(super) fn can_think_on(request: &Request, target: &Target<'_>) -> bool {
    if !has_budget(target.name) || target.reasoning_effort == Some(NO_EFFORT) {
        return true;
    }
    // Words of the user's that follow results join their message, and so begin no new round.
    let ends_round = |message: &Message| matches!(message, Message::Assistant { parts, .. } if parts.iter().all(|part| part.as_call().is_none()));
    let start = request.messages.iter().rposition(ends_round).map_or(0, |answer| answer + 1);
    for message in &request.messages[start..] {
        if let Message::Assistant { parts, origin } = message {
            return matches!(parts.first(), Some(Part::Reasoning { sealed, .. }) if target.own(origin, sealed).is_some());
        }
    }
    true
}

/// A gateway reads an effort of "none" as no word on thinking, which leaves it on for these.
pub(super) fn is_claude_that_thinks_unasked(name: &str) -> bool {
    names::claude_version(name) >= Some((5, 0))
}

pub(super) fn stays_on_warning(name: &str) -> String {
    format!("Thinking cannot be turned off for {name}, so it goes on despite `model.reasoning_effort = \"none\"`.")
}
