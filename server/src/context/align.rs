//! Finds where the lines of a file have gone since the ledger last saw it.

use std::ops::Range;

use super::ledger::FileKnowledge;
use crate::{
    log::record::{Excerpt, ExcerptKind, Move, Restored},
    text::{
        Hash, Snapshot,
        mapping::{LineIndex, Mapping, moves_between},
    },
};

/// A shorter run that turns up elsewhere may be a coincidence rather than a move.
const SHORTEST_JUMP: usize = 3;

/// A record with more moves keeps only those around the lines that are shown.
const MOST_UNNEEDED_MOVES: usize = 64;

/// The excerpt that brings the ledger to `now`. `earlier` has the hashes of all lines of the ledger's version.
pub fn excerpt(path: &str, known: &FileKnowledge, earlier: Option<&[Hash]>, now: Option<&Snapshot>) -> Excerpt {
    let Some(now) = now else {
        return Excerpt { path: path.to_owned(), kind: ExcerptKind::ChangedByOthersPartlyShown, ..Excerpt::default() };
    };
    let kind =
        if known.is_known_whole() { ExcerptKind::ChangedByOthers } else { ExcerptKind::ChangedByOthersPartlyShown };
    let mut excerpt = Excerpt::of(path, now, kind, Vec::new());
    if known.hash == excerpt.hash {
        return excerpt;
    }
    let standing = known.standing();
    let moves = match earlier {
        Some(earlier) => {
            let moves = slide_deletions(moves_between(earlier, now.hashes()), earlier, now, &standing);
            excerpt.jumps = jumps(Mapping { moves: &moves, line_count: now.line_count() }, earlier, now, &standing);
            moves
        }
        None => {
            excerpt.unsure = !known.is_known_whole();
            moves_of_shown_lines(known, now, excerpt.unsure)
        }
    };
    let moves = needed(moves, known);
    excerpt.restored = restored(known, Mapping { moves: &moves, line_count: now.line_count() }, now);
    Excerpt { moves: Some(moves), ..excerpt }
}

/// Among repeated lines, a diff cannot tell which were deleted. To be safe, assume the ones that the model was shown.
fn slide_deletions(moves: Vec<Move>, old: &[Hash], now: &Snapshot, standing: &[Range<usize>]) -> Vec<Move> {
    let shown_before = count_before_each_line(standing, old.len());
    let edges = [Move { from: 0, to: 0, count: 0 }, Move { from: old.len(), to: now.line_count(), count: 0 }];
    let mut moves = [&edges[..1], &moves, &edges[1..]].concat();
    for index in 1..moves.len() {
        let (above, below) = (moves[index - 1], moves[index]);
        let deleted = above.old().end..below.from;
        if deleted.is_empty() || above.to + above.count != below.to {
            continue;
        }
        let up = (1..=above.count).take_while(|by| old[deleted.start - by] == old[deleted.end - by]).count();
        let down = (0..below.count).take_while(|by| old[deleted.start + by] == old[deleted.end + by]).count();
        let shown_lines = |start: usize| shown_before[start + deleted.len()] - shown_before[start];
        let starts = deleted.start - up..=deleted.start + down;
        let best = starts.max_by_key(|&start| (shown_lines(start), start == deleted.start)).unwrap_or(deleted.start);
        let (kept_above, from) = (best - above.from, best + deleted.len());
        moves[index - 1].count = kept_above;
        moves[index] = Move { from, to: above.to + kept_above, count: below.old().end - from };
    }
    moves.retain(|step| step.count > 0);
    moves
}

fn count_before_each_line(ranges: &[Range<usize>], line_count: usize) -> Vec<usize> {
    let mut counts = vec![0; line_count + 1];
    for line in ranges.iter().flat_map(|range| range.start..range.end.min(line_count)) {
        counts[line + 1] = 1;
    }
    for line in 1..=line_count {
        counts[line] += counts[line - 1];
    }
    counts
}

/// Moved blocks that the diff missed: runs of shown lines that occur exactly once in both versions.
fn jumps(mapping: Mapping, old: &[Hash], now: &Snapshot, standing: &[Range<usize>]) -> Vec<Move> {
    let (in_old, in_new) = (LineIndex::new(old), LineIndex::new(now.hashes()));
    let mut jumps = Vec::new();
    for run in standing.iter().filter(|run| run.len() >= SHORTEST_JUMP && run.len() < old.len()) {
        let is_whole = mapping.within(run.clone()).next().is_some_and(|step| step.count == run.len());
        if !is_whole
            && let Some(lines) = old.get(run.clone())
            && let Some(to) = in_new.only_place(lines)
            && in_old.only_place(lines).is_some()
        {
            jumps.push(Move { from: run.start, to, count: run.len() });
        }
    }
    jumps
}

/// Locates the shown lines when the earlier version is not cached. With `has_holes`, only part of the file was shown,
/// so a run counts as found only if it has not moved, or is unique.
fn moves_of_shown_lines(known: &FileKnowledge, now: &Snapshot, has_holes: bool) -> Vec<Move> {
    let mut shown: Vec<(usize, Hash)> = Vec::new();
    for piece in known.pieces().filter(|piece| piece.stands()) {
        shown.extend(piece.at.clone().zip(piece.shown.hashes().iter().copied()));
    }
    shown.sort_unstable();
    shown.dedup_by_key(|(line, _)| *line);
    let hashes: Vec<Hash> = shown.iter().map(|&(_, hash)| hash).collect();

    let (index, mut moves) = (LineIndex::new(now.hashes()), Vec::new());
    for found in moves_between(&hashes, now.hashes()) {
        let mut to = found.to;
        for run in shown[found.old()].chunk_by(|a, b| a.0 + 1 == b.0) {
            let (from, count) = (run[0].0, run.len());
            let is_unique = || count >= SHORTEST_JUMP && index.only_place(&now.hashes()[to..to + count]).is_some();
            if !has_holes || from == to || is_unique() {
                moves.push(Move { from, to, count });
            }
            to += count;
        }
    }
    moves
}

/// Keeps a long list's moves only around shown lines. A copy that an undo restores may then count as wholly stale.
fn needed(moves: Vec<Move>, known: &FileKnowledge) -> Vec<Move> {
    if moves.len() <= MOST_UNNEEDED_MOVES {
        return moves;
    }
    let mut is_needed = vec![false; moves.len()];
    for piece in known.pieces() {
        let above = moves.partition_point(|step| step.from < piece.at.start).saturating_sub(1);
        let below = moves.partition_point(|step| step.old().end <= piece.at.end).min(moves.len() - 1);
        is_needed[above.min(below)..=below].fill(true);
    }
    moves.into_iter().zip(is_needed).filter(|&(_, is_needed)| is_needed).map(|(step, _)| step).collect()
}

fn restored(known: &FileKnowledge, mapping: Mapping, now: &Snapshot) -> Vec<Restored> {
    let mut restored = Vec::new();
    for piece in known.pieces().filter(|piece| !piece.stands()) {
        let (at, shown) = (mapping.place_of(piece.at.clone()), piece.shown.hashes());
        if now.hashes().get(at.clone()) == Some(shown) {
            restored.push(Restored { line: at.start, hash: Hash::of_lines(shown) });
        }
    }
    restored
}
