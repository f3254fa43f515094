//! The two ends of a range, by rank, by score or by name, and the ranks that lie between them.

use std::ops::Range;

use super::Direction;
use crate::args::index_range;
use crate::bytes::Bytes;
use crate::error::{Error, Result, until_nul};
use crate::number::parse_double_loosely;
use crate::value::{Scored, SortedSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum By {
    Rank,
    Score,
    Lex,
}

/// A place between entries. An inclusive minimum cuts before its equals, an inclusive maximum after.
pub(super) enum Cut<'a> {
    Start,
    End,
    Score { score: f64, after_equals: bool },
    Name { name: &'a [u8], after_equals: bool },
}

pub(super) enum Bounds<'a> {
    Ranks(i64, i64, Direction),
    Cuts(Cut<'a>, Cut<'a>),
}

impl<'a> Bounds<'a> {
    /// Going down, the maximum is written first.
    pub fn read(by: By, direction: Direction, first: &'a Bytes, second: &'a Bytes) -> Result<Self> {
        let (min, max) = if direction == Direction::Up { (first, second) } else { (second, first) };
        Ok(match by {
            By::Rank => Bounds::Ranks(first.integer()?, second.integer()?, direction),
            By::Score => Bounds::Cuts(Cut::score(min, false)?, Cut::score(max, true)?),
            By::Lex => Bounds::Cuts(Cut::name(min, false)?, Cut::name(max, true)?),
        })
    }

    /// The ranks inside, counted from the lowest score.
    pub fn ranks(&self, set: &SortedSet) -> Range<usize> {
        match self {
            Bounds::Ranks(start, stop, direction) => {
                direction.within(0..set.len(), index_range(*start, *stop, set.len()))
            }
            Bounds::Cuts(min, max) => {
                let start = min.rank(set);
                start..max.rank(set).max(start)
            }
        }
    }
}

impl Direction {
    /// The ranks at these positions of `all`, where positions count in this direction.
    pub(super) fn within(self, all: Range<usize>, positions: Range<usize>) -> Range<usize> {
        let (start, end) = (positions.start.min(all.len()), positions.end.min(all.len()));
        match self {
            Direction::Up => all.start + start..all.start + end,
            Direction::Down => all.end - end..all.end - start,
        }
    }
}

impl<'a> Cut<'a> {
    fn score(text: &[u8], is_max: bool) -> Result<Self> {
        let (text, after_equals) =
            text.strip_prefix(b"(").map_or((text, is_max), |rest| (rest, !is_max));
        let score = parse_double_loosely(until_nul(text))
            .ok_or(Error::new("ERR min or max is not a float"))?;
        Ok(Cut::Score { score, after_equals })
    }

    fn name(text: &'a [u8], is_max: bool) -> Result<Self> {
        match text {
            [b'-'] | [b'-', 0, ..] => Ok(Cut::Start),
            [b'+'] | [b'+', 0, ..] => Ok(Cut::End),
            [b'[', name @ ..] => Ok(Cut::Name { name, after_equals: is_max }),
            [b'(', name @ ..] => Ok(Cut::Name { name, after_equals: !is_max }),
            _ => Err(Error::new("ERR min or max not valid string range item")),
        }
    }

    fn rank(&self, set: &SortedSet) -> usize {
        set.partition_point(|Scored { score: own, member }| match *self {
            Cut::Start => false,
            Cut::End => true,
            Cut::Score { score, after_equals } => *own < score || (after_equals && *own == score),
            Cut::Name { name, after_equals } => {
                **member < *name || (after_equals && **member == *name)
            }
        })
    }
}
