//! A student's commands, cut into tries.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::iter::repeat_n;
use std::rc::Rc;

use redlab_engine::{Bytes, Command, Family};

use super::deadline::Deadline;
use crate::notation::prose::is_comment;
use crate::notation::{self, Action, Directive, Record, Request};

/// The commands that are run of one answer, counting each repetition.
pub(super) const MAX_COMMANDS: usize = 10_000;

/// An answer, ready to be judged for any number of exercises.
#[derive(Clone)]
pub struct Answer {
    /// Never empty.
    pub(super) tries: Vec<Try>,
    /// It has more than [`MAX_COMMANDS`], and the rest are left out.
    pub(super) is_cut: bool,
    /// A Rhai program and its first line. Only a race runs it, in place of the commands.
    pub(super) program: Option<(Rc<str>, usize)>,
}

/// What stands between two flushes.
pub(super) type Try = Rc<[Rc<Act>]>;

/// One run of a command, a directive, or a line that could not be read.
#[derive(Clone)]
pub(super) struct Act {
    pub record: Record,
    pub command: Option<&'static Command>,
    /// When it happened, if the answer is a recording, which starts with `:reset` and a time.
    pub recorded_at: Option<i64>,
    /// The argument that is carried over to the exercise's clock.
    pub deadline: Option<Deadline>,
}

impl Answer {
    /// Expectations are ignored, and an `:undo` takes back the record before it.
    pub fn new(records: impl IntoIterator<Item = Record>) -> Self {
        let (mut tries, mut acts) = (Vec::<Try>::new(), Vec::<Rc<Act>>::new());
        let mut room = MAX_COMMANDS;
        let mut is_cut = false;
        let mut clock = None;
        let all = outside_transactions(what_counts(records)).into_iter().map(|record| {
            clock = clock_after(&record, clock);
            Act::new(record, clock)
        });
        let all: Vec<_> = all.collect();
        let uses_digests = all.iter().any(|(act, _)| act.is("EVALSHA") || act.is("EVALSHA_RO"));
        for (act, repeat) in all {
            if ends_a_try(&act.record) && room > 0 {
                let loads = script_loads(&acts, uses_digests);
                room = room.saturating_sub(1 + loads.len());
                tries.push(std::mem::replace(&mut acts, loads).into());
            } else if !matches!(act.record.action, Action::Command { .. }) {
                // Such as a recording's pauses and hang-ups, which may outnumber its commands.
                acts.extend((!is_cut).then(|| Rc::new(act)));
            } else {
                is_cut |= repeat > room;
                acts.extend(repeat_n(Rc::new(act), repeat.min(room)));
                room = room.saturating_sub(repeat);
            }
        }
        tries.retain(|acts| !acts.is_empty());
        if !acts.is_empty() || tries.is_empty() {
            tries.push(acts.into());
        }
        // A deadline may be the task's own date, or the program's "now" and a bit: both are tried.
        let tries = tries.iter().flat_map(|acts| [Some(acts.clone()), carried_over(acts)]);
        Answer { tries: tries.flatten().collect(), is_cut, program: None }
    }

    /// Reads a file of nothing but commands, or a Rhai program.
    pub fn parse(text: &[u8]) -> Self {
        Answer::new(notation::parse(text)).or_program(&String::from_utf8_lossy(text), 1)
    }

    /// Gives the answer the text that its commands were read from, which a race runs in their place
    /// if it is a Rhai program.
    pub fn or_program(self, text: &str, first_line: usize) -> Self {
        Answer { program: Answer::is_program(text).then(|| (text.into(), first_line)), ..self }
    }

    /// Whether the text calls `redis(...)`, which no command does.
    pub fn is_program(text: &str) -> bool {
        text.lines()
            .any(|line| !is_comment(line.as_bytes()) && line.replace(' ', "").contains("redis("))
    }
}

fn what_counts(records: impl IntoIterator<Item = Record>) -> Vec<Record> {
    let mut kept = Vec::new();
    for record in records {
        match record.action {
            Action::Directive(Directive::Undo) => drop(kept.pop()),
            Action::Directive(Directive::Request(Request::Exit)) => kept.push(record),
            Action::Directive(Directive::Request(_)) | Action::Delivery => {}
            _ => kept.push(record),
        }
    }
    kept
}

fn ends_a_try(record: &Record) -> bool {
    let is_mode =
        |word: &[u8]| word.eq_ignore_ascii_case(b"SYNC") || word.eq_ignore_ascii_case(b"ASYNC");
    let is_flush = (record.is("FLUSHALL") || record.is("FLUSHDB"))
        && match &record.argv[1..] {
            [mode] => is_mode(mode),
            modes => modes.is_empty(),
        };
    is_flush || matches!(record.action, Action::Directive(Directive::Reset(_)))
}

/// A flush that was discarded never happened. One that EXEC ran cuts its transaction in two, so
/// that the tries on both sides have a whole one.
fn outside_transactions(records: Vec<Record>) -> Vec<Record> {
    let mut open = HashMap::<_, (&Record, Vec<usize>)>::new();
    let mut replacements = HashMap::new();
    for (at, record) in records.iter().enumerate() {
        if record.is("MULTI") {
            open.insert(&record.client, (record, Vec::new()));
        } else if record.is("EXEC") || record.is("DISCARD") {
            let Some((multi, flushes)) = open.remove(&record.client) else { continue };
            for at in flushes {
                let cut = [record, &records[at], multi].map(Record::clone);
                replacements.insert(at, record.is("EXEC").then_some(cut));
            }
        } else if let Some((_, flushes)) = open.get_mut(&record.client) {
            flushes.extend(ends_a_try(record).then_some(at));
        }
    }
    if replacements.is_empty() {
        return records;
    }
    let replaced = |(at, record)| match replacements.remove(&at) {
        Some(cut) => cut.map_or(Vec::new(), Vec::from),
        None => vec![record],
    };
    records.into_iter().enumerate().flat_map(replaced).collect()
}

fn clock_after(record: &Record, before: Option<i64>) -> Option<i64> {
    match record.action {
        Action::Directive(Directive::Reset(start)) => start,
        Action::Directive(Directive::Sleep(millis)) => before?.checked_add(millis),
        _ => before,
    }
}

/// Redis keeps its scripts through a flush. Those of EVAL matter only if a digest is ever used.
fn script_loads(acts: &[Rc<Act>], uses_digests: bool) -> Vec<Rc<Act>> {
    let mut known = HashSet::new();
    let load = |act: &Rc<Act>| {
        let is_eval = uses_digests && (act.is("EVAL") || act.is("EVAL_RO"));
        let at = act.is("SCRIPT LOAD").then_some(2).or(is_eval.then_some(1))?;
        let script = act.record.argv.get(at).filter(|&script| known.insert(script.clone()))?;
        let argv = vec!["SCRIPT".into(), "LOAD".into(), script.clone()];
        Some(Rc::new(Act::new(Record::command(act.record.line, argv), None).0))
    };
    acts.iter().filter_map(load).collect()
}

/// The same try with its deadlines on the exercise's clock, if it has any.
fn carried_over(acts: &Try) -> Option<Try> {
    let find = |act: &Act| Deadline::find(act.command?, &act.record.argv, act.recorded_at?);
    let carry = |act: &Rc<Act>| match find(act) {
        None => act.clone(),
        deadline => Rc::new(Act { deadline, ..Act::clone(act) }),
    };
    acts.iter().any(|act| find(act).is_some()).then(|| acts.iter().map(carry).collect())
}

impl Act {
    fn new(mut record: Record, recorded_at: Option<i64>) -> (Act, usize) {
        let repeat = match &mut record.action {
            Action::Command { repeat } => std::mem::replace(repeat, 1),
            _ => 1,
        };
        let command = record.known_command();
        (Act { record, command, recorded_at, deadline: None }, repeat as usize)
    }

    /// What is run when the exercise's clock shows `now`.
    pub fn record_at(&self, now: i64) -> Cow<'_, Record> {
        let mut record = Cow::Borrowed(&self.record);
        if let Some(deadline) = self.deadline {
            deadline.carry_over(&mut record.to_mut().argv, now);
        }
        record
    }

    pub fn is(&self, name: &str) -> bool {
        self.command.is_some_and(|command| command.name.eq_ignore_ascii_case(name))
    }

    pub fn is_script(&self) -> bool {
        self.command.is_some_and(|command| command.family == Family::Scripting)
    }

    /// Whether the keys can differ after it.
    pub fn may_write(&self) -> bool {
        let is_directive = matches!(self.record.action, Action::Directive(_));
        self.command.map_or(is_directive, |command| command.writes)
            || self.is_script()
            || self.is("EXEC")
    }

    pub fn mentions(&self, key: &Bytes) -> bool {
        let words = self.record.argv.get(1..).unwrap_or_default();
        let in_script = |script: &Bytes| memchr::memmem::find(script, key).is_some();
        words.contains(key) || self.is_script() && words.iter().any(in_script)
    }
}
