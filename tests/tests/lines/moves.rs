//! What the agent and the user do to a file.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use super::file::{File, Who};

/// Lines of the text, and what takes their place.
pub type Splice = (Range<usize>, Vec<String>);

/// Often a twin of another line in the file, since those are what goes wrong.
fn new_lines(random: &mut Rng, texts: &[String], count: usize, tag: &str) -> Vec<String> {
    let line = |_| match random.choice(texts).unwrap() {
        twin if random.bool() => twin.clone(),
        other => format!("{other} {tag}{}", random.u32(..10_000)),
    };
    (0..count).map(line).collect()
}

fn block_at(random: &mut Rng, start: usize, lengths: Range<usize>, total: usize) -> Range<usize> {
    start.min(total)..total.min(start + random.usize(lengths))
}

/// Near or on what has been changed before, half of the time.
fn some_line(random: &mut Rng, file: &File) -> usize {
    let indexes = file.indexes();
    let is_agents = |index: &usize| {
        [Some(file.lines[*index].added_by), file.lines[*index].removed_by]
            .iter()
            .any(|who| matches!(who, Some(Who::Turn(_))))
    };
    match random.choice(Vec::from_iter((0..file.lines.len()).filter(is_agents))).filter(|_| random.bool()) {
        Some(index) => (indexes.partition_point(|&other| other < index) + random.usize(..9))
            .saturating_sub(4)
            .min(indexes.len() - 1),
        None => random.usize(..indexes.len()),
    }
}

/// Changes the file, and gives the arguments of the `edit` that does the same.
pub fn agent_edits(random: &mut Rng, file: &mut File, turn: u64) -> Value {
    let texts = file.texts();
    let words = texts.iter().flat_map(|line| line.split(|char: char| !char.is_ascii_alphabetic()));
    let is_rare = |word: &&str| (2..=6).contains(&texts.iter().filter(|line| line.contains(word)).count());
    let word = random.choice(Vec::from_iter(words.filter(|word| word.len() > 4)));
    if let Some(word) = word.filter(|_| random.bool()).filter(is_rare) {
        let new = word.to_uppercase() + &turn.to_string();
        for (number, line) in texts.iter().enumerate().filter(|(_, line)| line.contains(word)) {
            file.replace(Who::Turn(turn), number..number + 1, &[line.replace(word, &new)]);
        }
        return json!([{ "old_text": word, "new_text": new, "replace_all": true }]);
    }
    let before = file.text();
    while file.text() == before {
        let start = some_line(random, file);
        let (old, count) = (block_at(random, start, 0..4, texts.len()), random.usize(..4));
        let new = new_lines(random, &texts, count, "agent");
        if new != texts[old.clone()] {
            file.replace(Who::Turn(turn), old, &new);
        }
    }
    unique_edit(&before, &file.text())
}

/// With just enough of the text around the change for it to match once.
fn unique_edit(before: &str, after: &str) -> Value {
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let edit = |around: usize| {
        let (start, left) = (head.saturating_sub(around), tail.saturating_sub(around));
        [&old, &new].map(|lines| lines[start..lines.len() - left].concat())
    };
    let is_unique = |[old, _]: &[String; 2]| !old.trim().is_empty() && before.find(old) == before.rfind(old);
    let [old_text, new_text] = (1..).map(edit).find(is_unique).unwrap();
    json!([{ "old_text": old_text, "new_text": new_text }])
}

/// Changes the file, and gives the edits that an editor would report, one after another.
pub fn user_edits(random: &mut Rng, file: &mut File) -> Vec<Splice> {
    let (texts, line) = (file.texts(), some_line(random, file));
    let start = line.saturating_sub(random.usize(..8));
    let block = block_at(random, start, 2..16, texts.len());
    let outside =
        random.choice(Vec::from_iter((0..block.start).chain(block.end + 1..=texts.len()))).unwrap_or(block.end);
    let splices = match random.u8(..8) {
        0 | 1 => vec![(line..line + 1, vec![format!("{} user{}", texts[line], random.u32(..10_000))])],
        2 | 3 => {
            let count = random.usize(1..4);
            vec![(line..line, new_lines(random, &texts, count, "user"))]
        }
        4 => vec![(block_at(random, line, 1..4, texts.len()), Vec::new())],
        5 => {
            let to = if random.bool() { block.end } else { outside };
            vec![(to..to, texts[block].to_vec())]
        }
        6 => block
            .filter(|&line| !texts[line].trim().is_empty())
            .map(|line| (line..line + 1, vec![format!("    {}", texts[line])]))
            .collect(),
        _ => {
            file.move_block(block.clone(), outside);
            let to = if outside <= block.start { outside } else { outside - block.len() };
            return vec![(block.clone(), Vec::new()), (to..to, texts[block].to_vec())];
        }
    };
    for (old, new) in &splices {
        file.replace(Who::User, old.clone(), new);
    }
    splices
}
