//! Sets of lines, as ranges in order.

use std::ops::Range;

/// Ranges that are at most `bridge` lines apart become one. Empty ones are left out.
pub fn merged(ranges: impl IntoIterator<Item = Range<usize>>, bridge: usize) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end + bridge => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// Both lists must be [`merged`].
pub fn without(ranges: &[Range<usize>], holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut left = Vec::new();
    for range in ranges {
        let mut start = range.start;
        let first_hole = holes.partition_point(|hole| hole.end <= start);
        for hole in holes[first_hole..].iter().take_while(|hole| hole.start < range.end) {
            left.push(start..hole.start);
            start = hole.end;
        }
        left.push(start..range.end);
    }
    left.retain(|range| !range.is_empty());
    left
}

pub fn line_count(ranges: &[Range<usize>]) -> usize {
    ranges.iter().map(Range::len).sum()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn ranges() -> impl Strategy<Value = Vec<Range<usize>>> {
        prop::collection::vec((0..30usize, 0..6usize).prop_map(|(start, length)| start..start + length), 0..6)
    }

    proptest! {
        #[test]
        fn they_behave_like_sets(some in ranges(), holes in ranges()) {
            let set = |ranges: &[Range<usize>]| ranges.iter().cloned().flatten().collect::<BTreeSet<usize>>();
            let left = without(&merged(some.clone(), 0), &merged(holes.clone(), 0));
            prop_assert_eq!(set(&left), &set(&some) - &set(&holes));
            prop_assert_eq!(line_count(&left), set(&left).len());
        }
    }
}
