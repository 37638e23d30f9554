//! Finds the long stretches of bytes that two texts have in common. It is quick rather than thorough.

use std::ops::Range;

use memchr::memmem;

const PROBE_BYTES: usize = 64;

/// How far from its likely place a probe is looked for.
const REACH_BYTES: usize = 16 << 10;

/// The same bytes in both texts. Its ends may lie inside a character.
pub struct Stretch {
    pub old_start: usize,
    pub new_start: usize,
    pub length: usize,
}

/// The stretches of at least `shortest` bytes, in order.
pub fn stretches(old: &str, new: &str, shortest: usize) -> Vec<Stretch> {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let head = same_at_start(old, new);
    let tail = same_at_end(&old[head..], &new[head..]);
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut search = Search { old, new, shortest, found: vec![Stretch { old_start: 0, new_start: 0, length: head }] };
    search.divide(head..old_end, head..new_end);
    search.found.push(Stretch { old_start: old_end, new_start: new_end, length: tail });
    search.found.retain(|stretch| stretch.length >= shortest);
    search.found
}

struct Search<'a> {
    old: &'a [u8],
    new: &'a [u8],
    shortest: usize,
    found: Vec<Stretch>,
}

impl Search<'_> {
    /// Looks for a stretch near the middle, and then on either side of it. Dense changes end the search at once.
    fn divide(&mut self, old: Range<usize>, new: Range<usize>) {
        if old.len().min(new.len()) < self.shortest.max(4 * PROBE_BYTES) {
            return;
        }
        // Try up to three probes, since one may land on a change.
        let mut probes = [old.len() / 2, old.len() * 3 / 7, old.len() * 7 / 11].into_iter();
        let Some(stretch) = probes.find_map(|offset| self.stretch_around(offset, &old, &new)) else { return };
        let (old_rest, new_rest) = (stretch.old_start + stretch.length, stretch.new_start + stretch.length);
        self.divide(old.start..stretch.old_start, new.start..stretch.new_start);
        self.found.push(stretch);
        self.divide(old_rest..old.end, new_rest..new.end);
    }

    fn stretch_around(&self, offset: usize, old: &Range<usize>, new: &Range<usize>) -> Option<Stretch> {
        let (old_part, new_part) = (&self.old[old.clone()], &self.new[new.clone()]);
        let at = nearest(new_part, &old_part[offset..offset + PROBE_BYTES], offset)?;
        let back = same_at_end(&old_part[..offset], &new_part[..at]);
        let length = back + same_at_start(&old_part[offset..], &new_part[at..]);
        let stretch = Stretch { old_start: old.start + offset - back, new_start: new.start + at - back, length };
        (length >= self.shortest).then_some(stretch)
    }
}

fn nearest(text: &[u8], probe: &[u8], likely: usize) -> Option<usize> {
    let likely = likely.min(text.len());
    let (from, to) = (likely.saturating_sub(REACH_BYTES), text.len().min(likely + REACH_BYTES));
    let earlier = memmem::rfind(&text[from..to.min(likely + probe.len())], probe).map(|at| from + at);
    let later = memmem::find(&text[likely..to], probe).map(|at| likely + at);
    earlier.into_iter().chain(later).min_by_key(|at| at.abs_diff(likely))
}

fn same_at_start(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn same_at_end(a: &[u8], b: &[u8]) -> usize {
    a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}
