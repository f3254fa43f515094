//! Members in order of score: a B-tree whose branches count, so that a rank is found in log time.
//!
//! Nodes split but never merge; an emptied one is dropped. A small set is a single vector.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::bytes::Bytes;

const LEAF: usize = 64;
const BRANCH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// Never NaN.
    pub score: f64,
    pub member: Bytes,
}

impl Scored {
    #[inline]
    pub(crate) fn precedes(&self, other: &Scored) -> bool {
        self.score < other.score || (self.score == other.score && self.member < other.member)
    }
}

impl Eq for Scored {}

impl Hash for Scored {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // Adding zero turns -0 into the 0 that it equals.
        ((self.score + 0.0).to_bits(), &self.member).hash(hasher);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ranking {
    Leaf(Vec<Scored>),
    Branch(Vec<Child>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Child {
    last: Scored,
    len: usize,
    node: Ranking,
}

impl Child {
    fn new(node: Ranking) -> Option<Child> {
        Some(Child { last: node.last()?.clone(), len: node.len(), node })
    }
}

impl Default for Ranking {
    fn default() -> Self {
        Ranking::Leaf(Vec::new())
    }
}

impl Ranking {
    /// How many entries come before the first for which `is_before` is false.
    pub fn partition_point(&self, is_before: &impl Fn(&Scored) -> bool) -> usize {
        match self {
            Ranking::Leaf(entries) => entries.partition_point(is_before),
            Ranking::Branch(children) => {
                let (before, rest) =
                    children.split_at(children.partition_point(|child| is_before(&child.last)));
                let within = rest.first().map_or(0, |child| child.node.partition_point(is_before));
                before.iter().map(|child| child.len).sum::<usize>() + within
            }
        }
    }

    pub fn find(&self, member: &Bytes) -> Option<&Scored> {
        match self {
            Ranking::Leaf(entries) => entries.iter().find(|entry| entry.member == *member),
            Ranking::Branch(children) => children.iter().find_map(|child| child.node.find(member)),
        }
    }

    /// Visits the stretches of entries that have these ranks, lowest first.
    pub fn visit<'a>(&'a self, mut ranks: Range<usize>, visit: &mut impl FnMut(&'a [Scored])) {
        match self {
            Ranking::Leaf(entries) => visit(&entries[ranks]),
            Ranking::Branch(children) => {
                for child in children {
                    if ranks.is_empty() {
                        return;
                    }
                    if ranks.start < child.len {
                        child.node.visit(ranks.start..ranks.end.min(child.len), visit);
                    }
                    ranks =
                        ranks.start.saturating_sub(child.len)..ranks.end.saturating_sub(child.len);
                }
            }
        }
    }

    /// Adds an entry that is not there yet.
    pub fn insert(&mut self, entry: Scored) {
        if let Some(upper) = self.insert_below(entry) {
            let halves = [std::mem::take(self), upper];
            *self = Ranking::Branch(halves.into_iter().filter_map(Child::new).collect());
        }
    }

    /// Returns the upper half, if the node had to split.
    fn insert_below(&mut self, entry: Scored) -> Option<Ranking> {
        match self {
            Ranking::Leaf(entries) => {
                entries.insert(entries.partition_point(|other| other.precedes(&entry)), entry);
                split(entries, LEAF).map(Ranking::Leaf)
            }
            Ranking::Branch(children) => {
                let at = child_for(children, &entry);
                let child = &mut children[at];
                child.len += 1;
                if child.last.precedes(&entry) {
                    child.last = entry.clone();
                }
                let upper = Child::new(child.node.insert_below(entry)?)?;
                *child = Child::new(std::mem::take(&mut child.node))?;
                children.insert(at + 1, upper);
                split(children, BRANCH).map(Ranking::Branch)
            }
        }
    }

    /// Removes an entry that is there.
    pub fn remove(&mut self, entry: &Scored) {
        match self {
            Ranking::Leaf(entries) => {
                entries.remove(entries.partition_point(|other| other.precedes(entry)));
                if entries.len() * 4 < entries.capacity() {
                    entries.shrink_to(entries.len() * 2);
                }
            }
            Ranking::Branch(children) => {
                let at = child_for(children, entry);
                let child = &mut children[at];
                child.len -= 1;
                child.node.remove(entry);
                match child.node.last() {
                    Some(last) if child.last == *entry => child.last = last.clone(),
                    Some(_) => {}
                    None => _ = children.remove(at),
                }
                if let Some(only) = (children.len() == 1).then(|| children.remove(0)) {
                    *self = only.node;
                }
            }
        }
    }

    fn last(&self) -> Option<&Scored> {
        match self {
            Ranking::Leaf(entries) => entries.last(),
            Ranking::Branch(children) => children.last().map(|child| &child.last),
        }
    }

    fn len(&self) -> usize {
        match self {
            Ranking::Leaf(entries) => entries.len(),
            Ranking::Branch(children) => children.iter().map(|child| child.len).sum(),
        }
    }
}

fn child_for(children: &[Child], entry: &Scored) -> usize {
    children[..children.len() - 1].partition_point(|child| child.last.precedes(entry))
}

/// Takes the upper half of a full node. The lower keeps no spare room, for rising scores never return to it.
fn split<T>(items: &mut Vec<T>, full: usize) -> Option<Vec<T>> {
    let upper = (items.len() >= full).then(|| items.split_off(full / 2))?;
    items.shrink_to_fit();
    Some(upper)
}
