//! Plan mode: switches it for `/plan` and `/approve`, and quotes the approved plan.

use anyhow::{Context, Result};

use super::{Session, compaction::controls, session::Turn, slash::ModeSwitch, unless_cancelled};
use crate::log::record::Mode;

/// Earlier answers in plan mode are quoted along with the last one, up to this total size.
const LONGEST_PLAN_BYTES: usize = 16 << 10;

pub async fn switch_mode(turn: &Turn, text: &str) -> Result<()> {
    match ModeSwitch::parse(text) {
        None => Ok(()),
        Some(ModeSwitch::ToPlan) => turn.session.set_mode(Mode::Plan),
        Some(ModeSwitch::Approve { clears }) => {
            approved_plan(&turn.session)?;
            if clears {
                unless_cancelled(&turn.cancel, controls::clear_exploration(&turn.session)).await??;
            }
            turn.session.set_mode(Mode::Act)
        }
    }
}

/// The text for `/approve`. It quotes the plan, so that one entry holds both the plan and its approval.
pub fn approved_plan(session: &Session) -> Result<String> {
    let conversation = session.log.conversation();
    let plan = &conversation.view.plan;
    plan.proposal.context("There is no plan to approve: the last answer was not given in plan mode.")?;
    let mut quoted = String::new();
    for (answer, _) in plan.answers.iter().rev().filter_map(|&reply| conversation.record(reply)?.content()) {
        if quoted.is_empty() {
            quoted = answer.to_string();
        } else if answer.len() + quoted.len() <= LONGEST_PLAN_BYTES {
            quoted = format!("{answer}\n[Your next answer, which counts where the two differ]\n{quoted}");
        } else {
            break;
        }
    }
    Ok(format!(
        "[The user approved this plan of yours. Carry it out, and keep its steps in todo until all are done]\n{quoted}"
    ))
}

/// Returns to plan mode if `text`, a prompt that was withdrawn or rewound, had approved the plan.
pub fn take_approval_back(session: &Session, text: &str) -> Result<()> {
    let is_waiting = session.log.conversation().view.plan.proposal.is_some();
    if is_waiting && matches!(ModeSwitch::parse(text), Some(ModeSwitch::Approve { .. })) {
        session.set_mode(Mode::Plan)
    } else {
        Ok(())
    }
}
