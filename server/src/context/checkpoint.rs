//! The message that replaces the past: a summary, and the parts that are computed and so cannot be forgotten.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use super::{Budget, Conversation, Entry, Files, Policy, Rewrite, View, refresh};
use crate::{
    chat::TokenUsage,
    log::record::{Body, Compaction, Record, Trigger},
    text::{Hash, clip, plural, tokens},
};

const LARGEST_FILE_LIST: u64 = 8_000;

#[derive(Clone)]
pub struct Summary {
    pub text: String,
    pub model: String,
    pub prompts_hash: Hash,
    pub usage: Option<TokenUsage>,
    pub focus: Option<String>,
}

pub struct Checkpoint<'a> {
    pub conversation: &'a Conversation,
    pub files: &'a Files,
    pub budget: &'a Budget,
    pub trigger: Trigger,
    /// The entries before this one are replaced.
    pub cut: usize,
    /// The turn whose request is still being worked on.
    pub open_turn: Option<u64>,
}

impl Checkpoint<'_> {
    pub fn records(&self, summary: Option<Summary>) -> Rewrite {
        let view = &self.conversation.view;
        let carried =
            view.summary.as_deref().map(|earlier| clip::middle_tokens(earlier, view.unscaled(self.budget.summary())));
        let summary_text = summary.as_ref().map(|summary| summary.text.clone()).or(carried);
        let checkpoint = self.text(summary_text.as_deref(), summary.is_some());
        let compaction = Compaction {
            trigger: self.trigger,
            before: 0,
            after: 0,
            through: last_id(&view.entries[..self.cut]),
            summary: summary_text,
            tokens: tokens::of_message(&checkpoint),
            checkpoint: checkpoint.into(),
            prompts_hash: summary.as_ref().map(|summary| summary.prompts_hash),
            usage: summary.as_ref().and_then(|summary| summary.usage),
            model: summary.as_ref().map(|summary| summary.model.clone()),
            focus: summary.and_then(|summary| summary.focus),
        };
        let bare = view.after(&[compaction.clone().into()]).size();
        let room =
            if self.trigger == Trigger::Manual { 0 } else { (self.budget.threshold * 3 / 5).saturating_sub(bare) };
        let notes = refresh::notes(view, self.files, self.leaving(), &self.refreshed(room));
        Rewrite::new(view, compaction.into(), notes)
    }

    fn replaced(&self) -> impl Iterator<Item = &Entry> {
        let view = &self.conversation.view;
        view.carried.iter().chain(&view.entries[..self.cut])
    }

    /// The entries whose file text leaves the context.
    fn leaving(&self) -> impl Iterator<Item = &Entry> {
        let pinned = &self.conversation.view.pinned_entries;
        self.replaced().filter(|entry| !pinned.contains(&entry.id) || entry.is_applied_edit())
    }

    /// The working set gets a current copy after the checkpoint, as far as there is room.
    fn refreshed(&self, room: u64) -> HashSet<String> {
        let view = &self.conversation.view;
        let (survey, policy) = (view.ledger.survey(), Policy::when_full(self.budget, room));
        let mut weights = HashMap::new();
        for held in self.leaving().flat_map(|entry| survey.real(entry.id)) {
            if policy.in_working_set(view, held.path) {
                *weights.entry(held.path).or_default() += view.scaled(tokens::rough(held.refresh_bytes));
            }
        }
        refresh::choose(view, weights, room)
    }

    fn text(&self, summary: Option<&str>, covers_all: bool) -> String {
        let mut text =
            "[Checkpoint. This replaces the earlier conversation, which `recall` can still search.]".to_owned();
        let kept: HashSet<u64> = self.conversation.view.entries[self.cut..].iter().map(|entry| entry.id).collect();
        let dropped = self.dropped_by_user();
        let prompts = self.conversation.branch.iter().map(|record| &**record).filter(|record| {
            matches!(record.body, Body::Prompt(_)) && !kept.contains(&record.id) && !dropped.contains(&record.id)
        });
        let (open, past): (Vec<&Record>, Vec<&Record>) =
            prompts.partition(|record| Some(record.turn) == self.open_turn);
        let pinned = &self.conversation.view.pinned_entries;
        let past: Vec<&Record> = past.into_iter().filter(|record| !pinned.contains(&record.id)).collect();

        let mut section = |title: &str, body: String| {
            if !body.is_empty() {
                _ = write!(text, "\n\n# {title}\n{}", body.trim_end());
            }
        };
        let title = "The user's past messages, already dealt with. What they say of how to work still holds.";
        section(title, self.past_messages(&past));
        section("Summary", summary.unwrap_or_default().to_owned());
        if !covers_all {
            section(
                "Not summarized",
                "No summary could be made of the latest work. Use `recall` to see it.".to_owned(),
            );
        }
        let carried = self.replaced().filter(|entry| pinned.contains(&entry.id));
        section("Pinned by the user", carried.filter_map(|entry| quoted_pin(self.conversation, entry.id)).collect());
        section("Files", self.file_lists());
        section(
            "The request that was open at this checkpoint",
            open.iter().map(|record| quoted(record, None)).collect(),
        );
        text
    }

    fn dropped_by_user(&self) -> HashSet<u64> {
        let in_force = self.conversation.rewrites.iter().filter_map(|&id| self.conversation.record(id));
        let prunes =
            in_force.filter_map(|record| if let Body::Prune(prune) = &record.body { Some(prune) } else { None });
        prunes
            .filter(|prune| prune.trigger == Trigger::Manual)
            .flat_map(|prune| prune.stubs.iter().map(|stub| stub.id))
            .collect()
    }

    /// The first message, and as many of the newest as fit. One that is too long does not crowd out older, shorter ones.
    fn past_messages(&self, past: &[&Record]) -> String {
        const FRAME_TOKENS: u64 = 8;
        const LEAST_EXCERPT: u64 = 60;
        let share = self.conversation.view.unscaled(self.budget.user_messages());
        let mut room = share;
        let mut chosen: Vec<Option<String>> = vec![None; past.len()];
        for index in (0..past.len().min(1)).chain((1..past.len()).rev()) {
            let Body::Prompt(prompt) = &past[index].body else { continue };
            let excerpt = (share / 4).min(room.saturating_sub(FRAME_TOKENS));
            if prompt.tokens + FRAME_TOKENS <= room {
                room -= prompt.tokens + FRAME_TOKENS;
                chosen[index] = Some(quoted(past[index], None));
            } else if excerpt >= LEAST_EXCERPT {
                room -= excerpt + FRAME_TOKENS;
                chosen[index] = Some(quoted(past[index], Some(excerpt)));
            }
        }
        let left_out = chosen.iter().filter(|message| message.is_none()).count();
        let note =
            (left_out > 0).then(|| format!("({} did not fit; `recall` finds them.)", plural(left_out, "more message")));
        chosen.into_iter().flatten().chain(note).collect()
    }

    fn file_lists(&self) -> String {
        let view = &self.conversation.view;
        let mut used: Vec<_> = view.ledger.files().filter(|(_, file)| file.last_used.is_some()).collect();
        used.sort_by_key(|(_, file)| std::cmp::Reverse(file.last_used));
        let mut lists = [("Created", Vec::new(), 0), ("Changed", Vec::new(), 0), ("Read", Vec::new(), 0)];
        let mut room = view.unscaled(self.budget.threshold / 10).min(LARGEST_FILE_LIST);
        for (index, (_, paths, left_out)) in lists.iter_mut().enumerate() {
            let list_of = |created, changed| {
                if created {
                    0
                } else if changed {
                    1
                } else {
                    2
                }
            };
            for (path, _) in used.iter().filter(|(_, file)| list_of(file.created, file.changed) == index) {
                match room.checked_sub(tokens::count(path) + 1) {
                    Some(left) => {
                        room = left;
                        paths.push(path.as_str());
                    }
                    None => *left_out += 1,
                }
            }
            paths.sort_unstable();
        }
        let line = |(name, paths, left_out): (&str, Vec<&str>, usize)| match (paths.len(), left_out) {
            (0, 0) => String::new(),
            (_, 0) => format!("{name}: {}\n", paths.join(", ")),
            _ => format!("{name}: {} and {left_out} more\n", paths.join(", ")),
        };
        lists.into_iter().map(line).collect()
    }
}

/// An entry as it was first given, also if it has been clipped since.
pub fn quoted_pin(conversation: &Conversation, id: u64) -> Option<String> {
    let record = conversation.record(id)?;
    let (text, _) = record.content()?;
    Some(match &record.body {
        Body::ToolResult(result) => format!("#{id}, {}:\n{text}\n\n", result.title),
        Body::Reply(_) => format!("#{id}, you said:\n{text}\n\n"),
        Body::Prompt(_) => format!("#{id}, the user said:\n{text}\n\n"),
        _ => format!("#{id}:\n{text}\n\n"),
    })
}

fn quoted(record: &Record, max_tokens: Option<u64>) -> String {
    let text = record.content().map(|(text, _)| text).unwrap_or_default();
    match max_tokens {
        Some(max_tokens) => format!("#{}: {}\n\n", record.id, clip::middle_tokens(&text, max_tokens)),
        None => format!("#{}: {text}\n\n", record.id),
    }
}

pub fn last_id(entries: &[Entry]) -> u64 {
    entries.iter().rev().map(|entry| entry.id).find(|&id| id != 0).unwrap_or(0)
}

/// Where to cut so that about `keep` tokens stay, or `None` if nothing comes before them.
/// What the model has yet to answer in an open turn always stays.
pub fn cut(view: &View, keep: u64, open_turn: Option<u64>) -> Option<usize> {
    let cut = view.tail_start(keep).min(open_turn.map_or(usize::MAX, |turn| view.unanswered_start(turn)));
    (cut > 0).then_some(cut)
}

/// The user wants room now, so a short conversation keeps a shorter tail than usual, or none.
pub fn cut_on_command(view: &View, budget: &Budget, open_turn: Option<u64>) -> Option<usize> {
    let new_past = |cut: usize| view.entries[..cut].iter().filter(|entry| entry.is_new_past());
    let whole = view.size().saturating_sub(view.setup_size());
    let frees_enough = |&cut: &usize| new_past(cut).map(|entry| view.size_of(entry)).sum::<u64>() * 4 > whole;
    let with_tail = cut(view, budget.keep_recent.min(whole / 2), open_turn).filter(frees_enough);
    with_tail.or_else(|| cut(view, 0, open_turn)).filter(|&cut| new_past(cut).next().is_some())
}

/// The cut that keeps the most, up to `keep_recent`, and still leaves comfortable room beside a summary of this size.
pub fn fitting_cut(
    conversation: &Conversation,
    files: &Files,
    budget: &Budget,
    open_turn: Option<u64>,
    summary: u64,
) -> Option<usize> {
    let view = &conversation.view;
    let carried = view.summary.as_deref().map_or(0, |earlier| view.scaled(tokens::count(earlier)).min(summary));
    let fits = |&cut: &usize| {
        let bare = Checkpoint { conversation, files, budget, trigger: Trigger::Manual, cut, open_turn }.records(None);
        bare.after + summary - carried <= budget.comfortable()
    };
    let cuts = [budget.keep_recent, budget.keep_recent / 2].map(|keep| cut(view, keep, open_turn));
    cuts.into_iter().flatten().find(fits).or_else(|| cut(view, 0, open_turn))
}
