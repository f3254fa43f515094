//! Work that was done more than once. In a pasted terminal, a recording or a report with several
//! fences, a command that stands twice may have been meant once.

use std::collections::{HashMap, HashSet};

use redlab_engine::{Bytes, Command, Family};

use super::doubt::concerns;
use super::paper::{View, connection};
use crate::lesson::Answer;
use crate::notation::Record;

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

/// The answer with each of its writes to these keys run once, and the line of the first repeat.
pub(super) fn without_repeats(&(paper, part): &View, keys: &[Bytes]) -> Option<(usize, Answer)> {
    let records: Vec<_> = paper.records_of(part).collect();
    let records = first_run(&records).unwrap_or(records);
    // In an answer that was written down in one piece, every command is meant.
    let is_loose = paper.is_log(part) || round(&records).is_some();
    let mut first_lines = HashMap::new();
    let (repeats, rest): (Vec<&Record>, Vec<_>) = records.into_iter().partition(|record| {
        let first = *first_lines.entry(&record.argv).or_insert(record.line);
        first < record.line
            && (is_loose || !paper.are_in_one_fence(first, record.line))
            && record.may_write()
            && concerns(record, keys)
    });
    Some((repeats.first()?.line, Answer::new(rest.into_iter().cloned())))
}
