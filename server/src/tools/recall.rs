//! `recall`: searches, or fetches from, all that was ever in the conversation.

use std::{collections::HashMap, fmt::Write, sync::Arc};

use serde_json::json;

use super::{
    Arguments, Effect, NewImage, Output, Prepared, Tool, Workbench,
    limits::{MAX_BYTES, MAX_LINES},
    recalled::Age,
    tool::{object, spec},
};
use crate::{
    chat::{Part, ToolSpec, unsigned_reasoning_of},
    log::record::{Body, Note, Record, ToolKind, Topic},
    text::{clip, tokens},
};

const MAX_HITS: usize = 8;
const MAX_TERMS: usize = 12;
const EXCERPT_BYTES: usize = 300;

pub struct Recall;

impl Tool for Recall {
    fn spec(&self) -> ToolSpec {
        spec(
            "recall",
            "Search this whole conversation, with all that was pruned or summarized, by query; or fetch an entry by id.",
            object(json!({ "query": "string", "id": "integer", "offset": "integer" }), &[]),
        )
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Recall
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        arguments.subject(&["query", "id"])
    }

    fn prepare(&self, arguments: &Arguments, bench: Workbench) -> Result<Prepared, String> {
        let args = Args {
            query: arguments.text(&["query"]),
            id: arguments.count(&["id"])?.map(|id| id as u64),
            offset: arguments.count(&["offset"])?.unwrap_or(0),
        };
        Ok(Prepared::blocking(Effect::Look, move || run(&bench, &args)))
    }
}

struct Args {
    query: Option<String>,
    id: Option<u64>,
    /// In bytes, for the rest of a long entry.
    offset: usize,
}

struct Item<'a> {
    record: &'a Record,
    label: String,
    /// For a result, the arguments of its call.
    arguments: &'a str,
    text: Arc<str>,
}

fn run(bench: &Workbench, args: &Args) -> Result<Output, String> {
    let branch = bench.services.branch();
    let items = items(&branch);
    match (args.id.filter(|&id| id > 0), args.query.as_deref().map(str::trim).filter(|query| !query.is_empty())) {
        (Some(id), _) => {
            let item = items
                .iter()
                .find(|item| item.record.id == id)
                .ok_or(format!("There is no entry #{id}. Search with query."))?;
            Ok(fetch(bench, item, args.offset))
        }
        (None, Some(query)) => Ok(search(bench, &items, query)),
        (None, None) => Err("Give a query or an id.".to_owned()),
    }
}

fn items(branch: &[Arc<Record>]) -> Vec<Item<'_>> {
    let mut arguments: HashMap<&str, &str> = HashMap::new();
    let mut items = Vec::new();
    for record in branch {
        let Some((text, _)) = record.content() else { continue };
        let item = |label: &str| Item { record, label: label.to_owned(), arguments: "", text: text.clone() };
        items.push(match &record.body {
            Body::Prompt(_) => item("the user said"),
            Body::Reply(reply) => {
                arguments =
                    reply.parts.iter().filter_map(Part::as_call).map(|call| (&*call.id, &*call.arguments)).collect();
                let said = format!("{}\n{text}", unsigned_reasoning_of(&reply.parts));
                Item { text: said.trim().into(), ..item("you said") }
            }
            Body::ToolResult(result) => Item {
                arguments: arguments.get(&*result.call_id).copied().unwrap_or_default(),
                text: result.full.clone().unwrap_or(text.clone()),
                ..item(&result.title)
            },
            Body::Compaction(_) => item("checkpoint"),
            _ => item("note"),
        });
    }
    items
}

fn fetch(bench: &Workbench, item: &Item, offset: usize) -> Output {
    let limits = bench.limits;
    let whole = if item.arguments.is_empty() {
        item.text.to_string()
    } else {
        format!("arguments: {}\n{}", item.arguments, item.text)
    };
    let start = whole.floor_char_boundary(offset);
    let mut end = whole.floor_char_boundary(start + MAX_BYTES - 500);
    end = whole[start..end].match_indices('\n').nth(MAX_LINES - 3).map_or(end, |(at, _)| start + at + 1);
    while let size = tokens::count(&whole[start..end])
        && size > limits.tokens
    {
        end = whole.floor_char_boundary(start + ((end - start) as u64 * limits.tokens / size) as usize);
    }
    let age = Age::of(bench, item.record);
    let mut text = format!("[#{} {}{}]\n{}", item.record.id, item.label, age.remark(), &whole[start..end]);
    if end < whole.len() {
        _ = write!(text, "\n[{} more bytes; go on with offset={end}]", whole.len() - end);
    }
    let mut images = Vec::new();
    for image in item.record.images().into_iter().filter(|_| start == 0) {
        match bench.services.blob(image.blob) {
            Some(bytes) => images.push(NewImage { bytes, mime: image.mime.to_string(), size: image.size }),
            None => text += "\n[The file of its image is lost.]",
        }
    }
    Output { seen: age.into_seen(), images, ..Output::text(text) }
}

/// Rare words weigh more than common ones, the whole phrase most, and the user's words a little more than others.
fn search(bench: &Workbench, items: &[Item], query: &str) -> Output {
    let phrase = query.to_lowercase();
    let (terms, context) = (terms_of(&phrase), bench.services.context());
    let repeats_others = |item: &&Item| match &item.record.body {
        Body::ToolResult(result) => result.kind() == ToolKind::Recall,
        body => matches!(body, Body::Note(Note { about: Topic::Refresh { .. }, .. })),
    };
    let present = |item| {
        let text = searchable(item).to_lowercase();
        (item, terms.iter().map(|term| text.contains(term)).collect::<Vec<bool>>())
    };
    let matched: Vec<_> =
        items.iter().filter(|item| !repeats_others(item)).map(present).filter(|(_, has)| has.contains(&true)).collect();
    let rarity = |term: usize| {
        (1.0 + items.len() as f64 / matched.iter().filter(|(_, has)| has[term]).count().max(1) as f64).ln()
    };
    let weights: Vec<f64> = (0..terms.len()).map(rarity).collect();
    let score = |(item, has): &(&'_ Item<'_>, Vec<bool>)| {
        let bias = match item.record.body {
            Body::Prompt(_) => 1.2,
            Body::Compaction(_) => 0.7,
            _ => 1.0,
        };
        bias * weights.iter().zip(has).filter(|(_, has)| **has).map(|(weight, _)| weight).sum::<f64>()
    };
    let mut ranked: Vec<(f64, &Item)> = matched.iter().map(|found| (score(found), found.0)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.record.id.cmp(&a.1.record.id)));

    let count = ranked.len();
    ranked.retain(|(_, item)| !context.has(item.record.id, &item.text));
    let in_context = count - ranked.len();

    let describe = |(_, item): &(f64, &Item)| {
        let text = searchable(item);
        let line = best_line(&text, &terms, &weights);
        let age = Age::of(bench, item.record).of_line(line, !item.text.contains(line));
        (format!("#{} {}{}\n  {}", item.record.id, item.label, age.remark(), excerpt(line, &terms)), age)
    };
    let (mut hits, ages): (Vec<String>, Vec<Age>) = ranked.iter().take(MAX_HITS).map(describe).unzip();
    hits.truncate(bench.limits.lines_that_fit(hits.iter().map(String::as_str)).max(1));
    let seen = ages.into_iter().take(hits.len()).flat_map(Age::into_seen).collect();
    let left_out =
        if in_context > 0 { format!("; {in_context} more that you still have above") } else { String::new() };
    let text = match ranked.len() {
        0 if in_context > 0 => "All that matches is still in the conversation above.".to_owned(),
        0 => "Nothing in this conversation matches.".to_owned(),
        count => format!("[best {} of {count}{left_out}; fetch one by id]\n{}", hits.len(), hits.join("\n")),
    };
    Output { seen, ..Output::text(text) }
}

/// The search terms: the whole phrase, then the stems of its words. Filler words such as "what" are dropped, since
/// their rarity in code and logs would give them too much weight.
fn terms_of(phrase: &str) -> Vec<&str> {
    const FILLERS: &str = "a about all an and any are as at be been before but by can could did do does earlier for from had \
                           has have how i if in into is it its last me my not of on or our said say should so tell that the \
                           their them then there these they this to told us was we were what when where which who why will \
                           with would you your";
    let words: Vec<&str> =
        phrase.split_whitespace().map(|word| word.trim_matches(|char: char| char.is_ascii_punctuation())).collect();
    let telling: Vec<&str> =
        words.iter().copied().filter(|word| !FILLERS.split(' ').any(|filler| filler == *word)).collect();
    let chosen = if telling.is_empty() { words } else { telling };
    [phrase].into_iter().chain(chosen.into_iter().filter(|word| !word.is_empty()).map(stem).take(MAX_TERMS)).collect()
}

/// So that "failing" finds "failed".
fn stem(word: &str) -> &str {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase());
    let stems = ["ing", "ure", "ed", "s"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.filter(|stem| is_plain && stem.len() >= 4).min_by_key(|stem| stem.len()).unwrap_or(word)
}

fn searchable(item: &Item) -> String {
    [&*item.text, "\n", &item.arguments.replace("\\n", "\n")].concat()
}

/// The first of the lines that hold most of the query.
fn best_line<'a>(text: &'a str, terms: &[&str], weights: &[f64]) -> &'a str {
    let weight = |line: &str| {
        let line = line.to_lowercase();
        terms.iter().zip(weights).filter(|(term, _)| line.contains(**term)).map(|(_, weight)| weight).sum::<f64>()
    };
    let weighed = text.lines().rev().map(|line| (line, weight(line)));
    weighed.max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(line, _)| line)
}

/// The part of a line around its first match.
fn excerpt(line: &str, terms: &[&str]) -> String {
    let lower = line.to_lowercase();
    let at = terms.iter().find_map(|term| lower.find(term)).unwrap_or(0);
    clip::one_line(&line[line.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES / 3))..], EXCERPT_BYTES)
}
