//! What a student has typed at an exercise, and which part of it is meant as the answer.
//!
//! The answer may start at any line, and is always judged on fresh data. So an earlier wrong command
//! never counts against a right answer that follows it.

use redlab_engine::{Command, Family, commands};

use super::page::spelling;
use crate::lab::Lab;
use crate::lesson::{Answer, Exercise, Grade, Judge, Kind, exercise_limits};
use crate::notation::{Action, Record, parse};

/// How many of the latest lines are tried as the answer's first. A race costs a search for each.
const MAX_STARTS: usize = 30;
const MAX_STARTS_IN_A_RACE: usize = 4;

pub(super) struct Attempt<'a> {
    judge: &'a Judge,
    pub exercise: &'a Exercise,
    pub typed: Vec<Record>,
    /// Where the try that was last commented on starts and ends.
    commented: (usize, usize),
    pub hints_given: usize,
    pub knows_how_to_retry: bool,
}

/// How much to say, unasked, after a line that does not complete the answer.
pub(super) enum Effort {
    LookingAround,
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
        matches!(self.exercise.kind, Kind::Race(_))
    }

    /// Keeps only the first lines.
    pub fn truncate(&mut self, len: usize) {
        self.typed.truncate(len);
        if len < self.commented.1 {
            self.commented = (self.commented.0.min(len), len);
        }
    }

    /// The grade of the lines from `start` on, which are numbered from 1.
    pub fn grade(&self, start: usize) -> Grade {
        let numbered = |(line, record): (usize, &Record)| Record { line, ..record.clone() };
        self.judge.grade(self.exercise, &Answer::new((1..).zip(&self.typed[start..]).map(numbered)))
    }

    /// Where a right answer starts, less any looking around before it.
    pub fn right_answer(&self) -> Option<usize> {
        let len = self.typed.len();
        let reach = if self.is_race() { MAX_STARTS_IN_A_RACE } else { MAX_STARTS };
        let passes = |start: &usize| *start < len && self.grade(*start).passed();
        let starts = [0].into_iter().chain(len.saturating_sub(reach).max(1)..len);
        let mut start = starts.into_iter().find(passes)?;
        while !may_write(&self.typed[start]) && passes(&(start + 1)) {
            start += 1;
        }
        Some(start)
    }

    /// Whether lines before this one may have changed the data.
    pub fn is_spoilt_before(&self, start: usize) -> bool {
        self.typed[..start].iter().any(may_write)
    }

    /// The latest try, to comment on: where it starts, and its grade. What was typed since the last
    /// comment is a new try if it opens as the old one did, or gains nothing from it.
    pub fn latest_try(&mut self) -> (usize, Grade) {
        let (old, new) = self.commented;
        let mut chosen = (old, self.grade(old));
        if old < new && self.typed[new..].iter().any(|record| self.is_effort(record)) {
            let opening = |start: usize| {
                self.typed[start..].iter().find(|record| self.is_effort(record)).and_then(name)
            };
            let alone = self.grade(new);
            let mut checks = alone.checks.iter().zip(&chosen.1.checks);
            if opening(old) == opening(new)
                || checks.all(|(new, all)| new.passed() || !all.passed())
            {
                chosen = (new, alone);
            }
        }
        self.commented = (chosen.0, self.typed.len());
        chosen
    }

    /// The grade of the try in hand.
    pub fn so_far(&self) -> Grade {
        self.grade(self.commented.0)
    }

    pub fn effort(&self) -> Effort {
        if !self.typed.last().is_some_and(|record| self.is_effort(record)) {
            return Effort::LookingAround;
        }
        let efforts = |records: &[Record]| records.iter().filter(|one| self.is_effort(one)).count();
        match efforts(&self.solution()) {
            needed @ 1.. if efforts(&self.typed[self.commented.1..]) >= needed => Effort::Whole,
            _ => Effort::UnderWay,
        }
    }

    /// A write is meant as an answer, and so is the read that ends the solution, once it is due.
    fn is_effort(&self, record: &Record) -> bool {
        let solution = self.solution();
        let is_due = self.typed.iter().any(may_write) || !solution.iter().any(may_write);
        may_write(record)
            || is_due && name(record).is_some() && solution.last().and_then(name) == name(record)
    }

    fn solution(&self) -> Vec<Record> {
        let sample = self.exercise.solutions.first().filter(|_| !self.wants_a_program());
        sample.map(|sample| sample.records()).unwrap_or_default()
    }

    pub fn wants_a_program(&self) -> bool {
        self.exercise.solutions.first().is_some_and(|sample| is_program(&sample.source))
    }

    /// The lines from `start` on, for a file. With `=> ...`, no reader can take one for a sentence.
    pub fn text(&self, start: usize) -> String {
        let line = |record: &Record| match record.action {
            Action::Command { .. } => spelling(record) + " => ...\n",
            _ => spelling(record) + "\n",
        };
        let counts = |record: &&Record| self.exercise.allowed.admits(&record.action);
        self.typed[start..].iter().filter(counts).map(line).collect()
    }
}

pub(super) fn is_program(source: &str) -> bool {
    Answer::new([]).or_program(source, 1).is_program()
}

fn command(record: &Record) -> Option<&'static Command> {
    commands::find(&record.argv).ok().filter(|_| matches!(record.action, Action::Command { .. }))
}

pub(super) fn name(record: &Record) -> Option<&'static str> {
    command(record).map(|command| command.name)
}

fn may_write(record: &Record) -> bool {
    command(record).is_some_and(|command| {
        command.writes || matches!(command.family, Family::Scripting | Family::Transactions)
    })
}
