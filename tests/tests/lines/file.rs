//! A file as the judge knows it: every line that it has had, and who added and removed each.

use std::ops::Range;

/// How many untouched lines must part a change from others' for a conflict to be needless.
const CLEAR_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Original,
    Turn(u64),
    User,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub added_by: Who,
    pub removed_by: Option<Who>,
    /// Its removal was a part of writing other lines.
    pub is_replaced: bool,
    /// Those whose edit, by the text alone, may as well have been made here.
    pub in_reach_of: Vec<Who>,
}

#[derive(Clone)]
pub struct File {
    pub lines: Vec<Line>,
}

impl Line {
    fn new(text: &str, added_by: Who) -> Self {
        let (removed_by, in_reach_of) = (None, Vec::new());
        Self { text: text.to_owned(), added_by, removed_by, is_replaced: false, in_reach_of }
    }

    /// It stands where something has been moved from or to.
    fn seam() -> Self {
        Self { removed_by: Some(Who::User), ..Self::new("", Who::User) }
    }

    pub fn is_there(&self) -> bool {
        self.removed_by.is_none()
    }

    fn touchers(&self) -> impl Iterator<Item = Who> {
        let all = [self.added_by].into_iter().chain(self.removed_by).chain(self.in_reach_of.iter().copied());
        all.filter(|who| *who != Who::Original)
    }
}

impl File {
    pub fn new(lines: &[String]) -> Self {
        Self { lines: lines.iter().map(|text| Line::new(text, Who::Original)).collect() }
    }

    pub fn texts(&self) -> Vec<String> {
        self.lines.iter().filter(|line| line.is_there()).map(|line| line.text.clone()).collect()
    }

    pub fn text(&self) -> String {
        self.texts().iter().map(|line| format!("{line}\n")).collect()
    }

    /// For each line of the text, its index among all.
    pub fn indexes(&self) -> Vec<usize> {
        (0..self.lines.len()).filter(|&index| self.lines[index].is_there()).collect()
    }

    /// The index that follows this many lines of the text.
    fn after(&self, count: usize) -> usize {
        count.checked_sub(1).map_or(0, |last| self.indexes()[last] + 1)
    }

    pub fn replace(&mut self, who: Who, old: Range<usize>, new: &[String]) {
        if new.is_empty() {
            self.note_reach(who, old.clone());
        }
        let (indexes, at, texts) = (self.indexes(), self.after(old.end), self.texts());
        for &index in &indexes[old.clone()] {
            (self.lines[index].removed_by, self.lines[index].is_replaced) = (Some(who), !new.is_empty());
        }
        self.lines.splice(at..at, new.iter().map(|text| Line::new(text, who)));
        let around = old.start.saturating_sub(new.len())..texts.len().min(old.end + new.len());
        let is_found_around = |line: &String| texts[around.clone()].iter().any(|other| other.trim() == line.trim());
        if old.is_empty() {
            self.note_reach(who, old.start..old.start + new.len());
        } else if who != Who::User && new.iter().any(is_found_around) {
            self.mark(who, around.start..around.end + new.len() - old.len());
        }
    }

    /// `to` is a line outside the block.
    pub fn move_block(&mut self, block: Range<usize>, to: usize) {
        self.note_reach(Who::User, block.clone());
        let (from, target) = (self.after(block.start)..self.after(block.end), self.after(to));
        let moved: Vec<Line> = self.lines.splice(from.clone(), [Line::seam()]).collect();
        let at = if to <= block.start { target } else { target + 1 - from.len() };
        self.lines.splice(at..at, [Line::seam()].into_iter().chain(moved).chain([Line::seam()]));
        let start = if to <= block.start { to } else { to - block.len() };
        self.note_reach(Who::User, start..start + block.len());
    }

    /// Among equal lines, these could have been put in, or taken out, further up or down.
    fn note_reach(&mut self, who: Who, block: Range<usize>) {
        let texts = self.texts();
        let same = |a: usize, b: usize| texts[a].trim() == texts[b].trim();
        let up = (1..=block.start).take_while(|by| same(block.start - by, block.end - by)).count();
        let down = (0..texts.len() - block.end).take_while(|by| same(block.start + by, block.end + by)).count();
        self.mark(who, block.start - up..block.start + down);
        self.mark(who, block.end - up..block.end + down);
    }

    fn mark(&mut self, who: Who, lines: Range<usize>) {
        for index in self.indexes()[lines].to_vec() {
            self.lines[index].in_reach_of.push(who);
        }
    }

    /// As if those turns had never been.
    pub fn without(&self, is_undone: impl Fn(Who) -> bool) -> Self {
        let mut lines: Vec<Line> = self.lines.iter().filter(|line| !is_undone(line.added_by)).cloned().collect();
        for line in &mut lines {
            line.removed_by = line.removed_by.filter(|&who| !is_undone(who));
        }
        Self { lines }
    }

    /// Whether someone has rewritten a line of theirs, so that the change cannot simply go.
    pub fn is_built_on(&self, is_undone: impl Fn(Who) -> bool) -> bool {
        let is_rewritten = |line: &Line| line.is_replaced && line.removed_by.is_some_and(|who| !is_undone(who));
        self.lines.iter().any(|line| is_undone(line.added_by) && is_rewritten(line))
    }

    /// Whether three untouched lines part all that those turns did from all that others did.
    pub fn is_clear(&self, is_undone: impl Fn(Who) -> bool) -> bool {
        self.least_distance(|line| line.touchers().any(&is_undone), |line| line.touchers().any(|who| !is_undone(who)))
            >= CLEAR_LINES
    }

    /// Whether the agent's own edit could have been made elsewhere, and others have worked just there. Then no one
    /// result is the right one.
    pub fn is_undecidable(&self, is_undone: impl Fn(Who) -> bool) -> bool {
        let is_in_agents_reach = |line: &Line| line.in_reach_of.iter().any(|who| matches!(who, Who::Turn(_)));
        let is_touched = |line: &Line, by_undone: bool| line.touchers().any(|who| is_undone(who) == by_undone);
        let meets = |own: bool| {
            self.least_distance(|line| is_in_agents_reach(line) && is_touched(line, own), |line| is_touched(line, !own))
                == 0
        };
        meets(true) || meets(false)
    }

    /// In lines of the text.
    fn least_distance(&self, is_one: impl Fn(&Line) -> bool, is_other: impl Fn(&Line) -> bool) -> usize {
        let (mut least, mut since) = (usize::MAX, [None::<usize>; 2]);
        for line in &self.lines {
            let kinds = [is_one(line), is_other(line)];
            for (kind, other) in [(0, 1), (1, 0)] {
                if kinds[kind] {
                    least = least.min(if kinds[other] { 0 } else { since[other].unwrap_or(usize::MAX) });
                }
            }
            for kind in 0..2 {
                since[kind] =
                    if kinds[kind] { Some(0) } else { since[kind].map(|lines| lines + usize::from(line.is_there())) };
            }
        }
        least
    }

    pub fn describe(&self) -> String {
        let line = |line: &Line| {
            format!("    {:9} {:14} |{}\n", format!("{:?}", line.added_by), format!("{:?}", line.removed_by), line.text)
        };
        self.lines.iter().map(line).collect()
    }
}
