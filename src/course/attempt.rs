//! What a student has typed at an exercise, and which part of it is meant as the answer.
//!
//! The answer may start at any line, and is always judged on fresh data. So an earlier wrong command
//! never counts against a right answer that follows it. Only the state of the connections carries over.

use super::page::spelling;
use crate::lab::Lab;
use crate::lesson::{Answer, Exercise, Grade, Judge, Sample, exercise_limits};
use crate::notation::{Action, Record, parse};

/// How many of the latest lines are tried as the answer's first. A race costs a search for each.
const MAX_STARTS: usize = 30;
const MAX_STARTS_IN_A_RACE: usize = 4;
const LOOKS_BEFORE_A_REMINDER: usize = 3;

pub(super) struct Attempt<'a> {
    judge: &'a Judge,
    pub exercise: &'a Exercise,
    pub typed: Vec<Record>,
    /// The lines that were typed inside a transaction, where no answer can start.
    queued: Vec<usize>,
    /// Where the try that was last commented on starts and ends.
    commented: (usize, usize),
    pub hints_given: usize,
    pub knows_how_to_retry: bool,
}

/// How much to say, unasked, after a line that does not complete the answer.
pub(super) enum Effort {
    LookingAround,
    /// A read that may be meant as the answer, though the solution has another.
    Perhaps,
    UnderWay,
    /// As much has been typed as the solution has.
    Whole,
}

impl<'a> Attempt<'a> {
    pub fn new(judge: &'a Judge, exercise: &'a Exercise) -> Self {
        Attempt {
            judge,
            exercise,
            typed: Vec::new(),
            queued: Vec::new(),
            commented: (0, 0),
            hints_given: 0,
            knows_how_to_retry: false,
        }
    }

    /// The exercise's data, untouched.
    pub fn set_up(&self) -> Lab {
        let mut lab = Lab::new().with_limits(exercise_limits());
        for record in parse(self.judge.set_up(self.exercise).as_bytes()) {
            lab.run(&record, &mut |_| {});
        }
        lab
    }

    pub fn is_race(&self) -> bool {
        self.exercise.is_race()
    }

    pub fn add(&mut self, record: &Record, is_queued: bool) {
        self.queued.extend(is_queued.then_some(self.typed.len()));
        self.typed.push(record.clone());
    }

    /// Keeps only the first lines.
    pub fn truncate(&mut self, len: usize) {
        self.typed.truncate(len);
        self.queued.retain(|line| *line < len);
        if len < self.commented.1 {
            self.commented = (self.commented.0.min(len), len);
        }
    }

    /// Leaves the last line out of later comments, if it opened the first try.
    pub fn overlook_false_start(&mut self) {
        let len = self.typed.len();
        if self.commented == (len - 1, len - 1) {
            self.commented = (len, len);
        }
    }

    /// The grade of these lines, which are numbered from 1.
    pub fn grade(&self, lines: &[Record]) -> Grade {
        let numbered = |(line, record): (usize, &Record)| Record { line, ..record.clone() };
        self.judge.grade(self.exercise, &Answer::new((1..).zip(lines).map(numbered)))
    }

    /// The lines from `start` on. A student who sees that a database is still selected, or that a
    /// client still listens, does not say so again: so those lines come first.
    pub fn lines_from(&self, start: usize) -> Vec<Record> {
        let (earlier, own) = self.typed.split_at(start);
        let is_needed = !own.iter().any(sets_connection);
        let carried = earlier.iter().filter(|record| is_needed && sets_connection(record));
        carried.chain(own).cloned().collect()
    }

    /// Where a right answer starts, and its lines. It is all that was typed, less any looking around
    /// before it, or else as few of the latest lines as will do.
    pub fn right_answer(&self) -> Option<(usize, Vec<Record>)> {
        let len = self.typed.len();
        let passes = |lines: &[Record]| !lines.is_empty() && self.grade(lines).passed();
        if passes(&self.typed) {
            let is_needed =
                |at: &usize| self.typed[*at].may_write() || !passes(&self.typed[at + 1..]);
            let start = (0..len).find(is_needed)?;
            return Some((start, self.typed[start..].into()));
        }
        let reach = if self.is_race() { MAX_STARTS_IN_A_RACE } else { MAX_STARTS };
        let starts = (1..len).rev().filter(|start| !self.queued.contains(start));
        starts.take(reach).find_map(|start| {
            let mut readings = vec![self.typed[start..].to_vec(), self.lines_from(start)];
            readings.dedup_by_key(|lines| lines.len());
            Some((start, readings.into_iter().find(|lines| passes(lines))?))
        })
    }

    /// Whether lines before this one may have changed the data.
    pub fn is_spoilt_before(&self, start: usize) -> bool {
        self.typed[..start].iter().any(Record::may_write)
    }

    /// The try in hand: where it starts, and its grade. What was typed since the last comment is
    /// either a new try or the rest of the old one.
    pub fn latest_try(&self) -> (usize, Grade) {
        let (old, new) = self.commented;
        let old = old.min(self.typed.len().saturating_sub(1));
        let lines = self.lines_from(old);
        let whole = self.grade(&lines);
        let Some(opening) = self.opening(&self.typed[new..]).filter(|_| old < new) else {
            return (old, whole);
        };
        let alone = self.grade(&self.lines_from(new));
        let is_repeated = count(&self.solution(), |record| name(record) == Some(opening)) > 1;
        let earlier = &lines[..lines.len() - (self.typed.len() - new)];
        let opens_a_solution = |sample: &Sample| self.opening(&sample.records()) == Some(opening);
        let starts_afresh = match self.opening(&self.typed[old..new]) {
            _ if is_repeated => beats(&alone, &whole) && !beats(&whole, &alone),
            Some(before) if before == opening => true,
            // Half an answer to a race does less, and so may well break less than the whole.
            before if self.is_race() => {
                before.is_some() && self.exercise.solutions.iter().any(opens_a_solution)
            }
            _ => !beats(&whole, &alone),
        };
        let needs_both = || beats(&whole, &alone) && beats(&whole, &self.grade(earlier));
        if starts_afresh && !needs_both() { (new, alone) } else { (old, whole) }
    }

    /// Notes that the try which starts here has been commented on.
    pub fn close_try(&mut self, start: usize) {
        self.commented = (start, self.typed.len());
    }

    fn opening(&self, lines: &[Record]) -> Option<&'static str> {
        lines.iter().find(|record| self.is_effort(record)).and_then(name)
    }

    pub fn effort(&self) -> Effort {
        let Some(last) = self.typed.last() else { return Effort::LookingAround };
        if !self.is_effort(last) {
            let is_a_read = name(last).is_some() && !sets_connection(last);
            let is_idle =
                self.typed.len() == LOOKS_BEFORE_A_REMINDER && self.opening(&self.typed).is_none();
            return match is_a_read && (is_idle || self.due_read().is_some()) {
                true => Effort::Perhaps,
                false => Effort::LookingAround,
            };
        }
        let efforts = |records: &[Record]| count(records, |one| self.is_effort(one));
        match efforts(&self.solution()) {
            needed @ 1.. if efforts(&self.typed[self.commented.1..]) >= needed => Effort::Whole,
            _ => Effort::UnderWay,
        }
    }

    /// A write is meant as an answer, and so is the read that is due.
    fn is_effort(&self, record: &Record) -> bool {
        record.may_write() || self.due_read().is_some_and(|due| name(record) == Some(due))
    }

    /// The read that ends the solution, once any writing has begun.
    fn due_read(&self) -> Option<&'static str> {
        let solution = self.solution();
        let is_due =
            self.typed.iter().any(Record::may_write) || !solution.iter().any(Record::may_write);
        solution.last().filter(|last| is_due && !last.may_write()).and_then(name)
    }

    fn solution(&self) -> Vec<Record> {
        let sample = self.exercise.solutions.first().filter(|_| !self.wants_a_program());
        sample.map(|sample| sample.records()).unwrap_or_default()
    }

    pub fn wants_a_program(&self) -> bool {
        self.exercise.solutions.first().is_some_and(|sample| Answer::is_program(&sample.source))
    }

    /// The lines, for a file. With `=> ...`, no reader can take one for a sentence.
    pub fn text(&self, lines: &[Record]) -> String {
        let line = |record: &Record| match record.action {
            Action::Command { .. } => spelling(record) + " => ...\n",
            _ => spelling(record) + "\n",
        };
        let counts = |record: &&Record| self.exercise.allowed.admits(&record.action);
        lines.iter().filter(counts).map(line).collect()
    }
}

/// Whether one passes a check that the other fails.
fn beats(one: &Grade, other: &Grade) -> bool {
    one.checks.iter().zip(&other.checks).any(|(one, other)| one.passed() && !other.passed())
}

pub(super) fn name(record: &Record) -> Option<&'static str> {
    record.known_command().map(|command| command.name)
}

/// How many such commands the lines run.
fn count(records: &[Record], is_meant: impl Fn(&Record) -> bool) -> usize {
    let times = |record: &Record| match record.action {
        Action::Command { repeat } if is_meant(record) => repeat as usize,
        _ => 0,
    };
    records.iter().map(times).sum()
}

fn sets_connection(record: &Record) -> bool {
    name(record).is_some_and(|name| name == "SELECT" || name.ends_with("SUBSCRIBE"))
}
