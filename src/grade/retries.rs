//! Work that was done more than once. A pasted terminal or a recording is a log: beside the answer
//! it may hold earlier tries, repeats and test data, with no flush between them. So may a report
//! with several fences for one task.

use std::collections::HashSet;

use redlab_engine::{Bytes, Command, Family};

use super::doubt::concerns;
use super::paper::{View, connection};
use crate::lesson::{Answer, Exercise};
use crate::notation::Record;

/// The records of all the shorter answers that are tried, for one exercise and file.
const MAX_WORK: usize = 20_000;
/// Each costs a whole search.
const MAX_SHORTER_IN_A_RACE: usize = 3;

/// The first run, if this is a recording of a program that was run several times.
pub(super) fn first_run<'p>(records: &[&'p Record]) -> Option<Vec<&'p Record>> {
    let work: Vec<_> =
        work(records).map(|at| Some((at, connection(records[at])?))).collect::<Option<_>>()?;
    let length = round(records)?;
    let (first, later) = work.split_at(length);
    let connections: HashSet<_> = first.iter().map(|(_, client)| client).collect();
    let is_afresh = later.iter().all(|(_, client)| !connections.contains(client));
    is_afresh.then(|| records[..later[0].0].to_vec())
}

/// The places of the commands, less those with which a library opens a connection.
fn work(records: &[&Record]) -> impl Iterator<Item = usize> {
    let is_work = |command: &Command| command.family != Family::Connection;
    (0..records.len()).filter(move |at| records[*at].known_command().is_some_and(is_work))
}

/// How many commands one round has, if the work is nothing but several rounds of the same. A lone
/// command is no round: repeating that is one way to count.
fn round(records: &[&Record]) -> Option<usize> {
    let work: Vec<_> = work(records).map(|at| &records[at].argv).collect();
    let mut lengths = (1..=work.len() / 2).filter(|length| work.len() % length == 0);
    lengths
        .find(|&length| work[length..] == work[..work.len() - length])
        .filter(|length| *length > 1)
}

/// The answer with only some of its writes to these keys, and the line of the first that is left out.
pub(super) fn shorter(
    &(paper, part): &View,
    exercise: &Exercise,
    keys: &[Bytes],
) -> impl Iterator<Item = (usize, Answer)> {
    let records: Vec<_> = paper.records_of(part).collect();
    let is_write = |at: &usize| records[*at].may_write() && concerns(records[*at], keys);
    let mut writes: Vec<_> = (0..records.len()).filter(is_write).collect();
    let is_scattered = matches!(writes[..], [first, .., last]
        if !paper.are_in_one_fence(records[first].line, records[last].line));
    // In an answer that was written down in one piece, every command is meant.
    if !(is_scattered || paper.is_log(part) || round(&records).is_some()) {
        writes.clear();
    }
    let mut seen = HashSet::new();
    let once: Vec<_> =
        writes.iter().copied().filter(|at| seen.insert(&records[*at].argv)).collect();
    let most =
        if exercise.is_race() { MAX_SHORTER_IN_A_RACE } else { MAX_WORK / records.len().max(1) };
    let repeated = (once.len() < writes.len()).then(|| stretches(&writes));
    let choices = stretches(&once).chain(repeated.into_iter().flatten());
    let choices = choices.filter(|kept| kept.len() < writes.len()).take(most.max(1));
    let choices: Vec<_> = choices.map(Vec::from).collect();
    choices.into_iter().filter_map(move |kept| {
        let is_dropped =
            |at: &usize| writes.binary_search(at).is_ok() && kept.binary_search(at).is_err();
        let first = writes.iter().copied().find(is_dropped)?;
        let rest = (0..records.len()).filter(|at| !is_dropped(at)).map(|at| records[at].clone());
        Some((records[first].line, Answer::new(rest)))
    })
}

/// Every run of neighbours. Those that reach the end come first, as a student's last try does.
fn stretches(all: &[usize]) -> impl Iterator<Item = &[usize]> {
    (1..=all.len()).rev().flat_map(move |end| (0..end).map(move |start| &all[start..end]))
}
