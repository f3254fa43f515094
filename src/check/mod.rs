//! Holding the examples of a document against the engine. `docs/check.md` describes it for users.
//!
//! ```
//! let outcome = redlab::check::check(b"SET n 1\nINCR n => (integer) 3");
//! assert_eq!(outcome.differences[0].finding.line(), 2);
//! ```

mod cause;
mod examples;
mod expiry;
mod fix;
mod skip;
mod variation;

use foldhash::{HashMap, HashSet};
use redlab_engine::{Bytes, Reply, WARMED_TOGETHER};

pub use fix::fix;
pub use skip::{Skip, Skipped};

use crate::help;
use crate::lab::{Event, Examiner, Finding, Lab};
use crate::notation::prose::{Example, Spelling};
use crate::notation::{Action, Directive, Record, parse};
use crate::text::Text;
use cause::Origins;
use expiry::{Expiries, Mortals};
use variation::Variation;

#[derive(Debug, Default)]
pub struct Outcome {
    /// How many commands and directives were found, and how many expectations were compared.
    pub found: usize,
    pub checked: usize,
    pub differences: Vec<Difference>,
    pub skipped: Vec<Skipped>,
    pub has_unreadable_line: bool,
}

#[derive(Debug)]
pub struct Difference {
    pub finding: Finding,
    pub command: String,
    /// What probably led to it.
    pub causes: Vec<Text>,
}

/// Runs a document from top to bottom on an empty database.
pub fn check(text: &[u8]) -> Outcome {
    // Keeping a history costs time, and nothing else needs it.
    let may_undo = memchr::memmem::find(text, b":undo").is_some();
    let new = |outcome| {
        let lab = if may_undo { Lab::new().with_history() } else { Lab::new() };
        Checker { lab, outcome, ..Checker::default() }
    };
    let mut checker = new(Outcome::default());
    let spare = &mut Example::default();
    examples::read(text, |run| {
        let len = run.records.len();
        for start in (0..len).step_by(WARMED_TOGETHER) {
            checker.lab.warm((start..len).map(|at| run.records.argv(at)));
            run.visit(start..len.min(start + WARMED_TOGETHER), spare, |example, starts_afresh| {
                if starts_afresh {
                    checker = new(checker.finish());
                }
                checker.example(example);
            });
        }
    });
    let mut outcome = checker.finish();
    outcome.differences.sort_by_key(|difference| difference.finding.line());
    outcome
}

/// What `run` makes of a document: the parts that it runs, and the lines that it skips.
///
/// A pasted reply that `check` accepts is no longer expected, since `run` compares exactly.
pub fn runnable(text: &[u8]) -> (Vec<Vec<Record>>, Vec<Skipped>) {
    let Outcome { differences, skipped, .. } = check(text);
    let differing: HashSet<_> = differences.iter().map(|each| each.finding.line()).collect();
    let left_out: HashSet<_> = skipped.iter().map(|each| each.line).collect();
    let (mut parts, mut part) = (Vec::new(), Vec::new());
    let mut keep = |example: &Example, starts_afresh| {
        if starts_afresh {
            parts.push(std::mem::replace(&mut part, parse(b":reset")));
        }
        let mut record = example.record.clone();
        if example.spelling != Spelling::Arrows && !differing.contains(&record.line) {
            record.expected.take_if(|expected| !expected.starts_with("(error)"));
        }
        if !(left_out.contains(&record.line) || is_passed_over(&example.record)) {
            part.push(record);
        }
    };
    examples::read(text, |run| run.visit(0..run.records.len(), &mut Example::default(), &mut keep));
    parts.push(part);
    (parts, skipped)
}

/// `exit` and `help` have no reply to compare, and a line that redis-cli refused too did nothing.
fn is_passed_over(record: &Record) -> bool {
    match &record.action {
        Action::Directive(Directive::Request(_)) => true,
        Action::Unreadable(_) => {
            record.expected.as_ref().is_some_and(|reply| reply.text() == "Invalid argument(s)")
        }
        _ => false,
    }
}

#[derive(Default)]
struct Checker {
    lab: Lab,
    examiner: Examiner,
    origins: Origins,
    expiries: Expiries,
    variation: Variation,
    /// The commands that each client, by its place in the lab, has queued since MULTI.
    queues: HashMap<usize, Vec<Vec<Bytes>>>,
    outcome: Outcome,
}

/// What running one record showed, besides its findings.
#[derive(Default)]
struct Run {
    db: usize,
    is_parked: bool,
    /// For EXEC, the commands that it ran.
    queued: Vec<Vec<Bytes>>,
    mortals: Mortals,
}

impl Checker {
    fn example(&mut self, example: &Example) {
        let record = &example.record;
        self.outcome.found += 1;
        if let Some(reason) = Skip::before_running(example) {
            return self.skip(record, reason);
        }
        if is_passed_over(record) {
            return;
        }
        let run = self.run(example);
        if run.is_parked && example.spelling == Spelling::Pasted && !expects_timeout(record) {
            self.cancel_wait(record);
            return self.skip(record, Skip::OtherTerminal);
        }
        self.outcome.checked += usize::from(record.expected.is_some());
        self.examiner.judge(record);
        for finding in std::mem::take(&mut self.examiner.findings) {
            match finding.line() == record.line {
                true => self.weigh(finding, example, &run),
                false => self.weigh_late(finding),
            }
        }
        self.variation.note(example);
    }

    fn run(&mut self, example: &Example) -> Run {
        let record = &example.record;
        let db = self.db_of(record);
        let command = record.known_command();
        let mortals = Mortals::of(record, command, self.lab.state().db(db));
        let mut run = Run { db, mortals, ..Run::default() };
        let steered = variation::with_stated_id(record, &self.lab, db);
        self.lab.run(steered.as_ref().unwrap_or(record), &mut |event| {
            match &event {
                Event::Parked(_) => run.is_parked = true,
                Event::Replied(call, Reply::Status(status)) if **status == *b"QUEUED" => {
                    self.queues.entry(call.client.nth).or_default().push(call.argv().to_vec());
                    self.origins.note(record, command, &Reply::ok());
                }
                Event::Replied(call, reply) => {
                    self.origins.note(record, command, reply);
                    let is_open = || call.state.client(call.id).is_some_and(|c| c.in_transaction());
                    if !self.queues.is_empty() && !is_open() {
                        run.queued = self.queues.remove(&call.client.nth).unwrap_or_default();
                    }
                }
                Event::Crashed(client) => drop(self.queues.remove(&client.nth)),
                Event::Reset => (self.origins, self.queues, self.variation) = Default::default(),
                _ => {}
            }
            self.examiner.observe(event);
        });
        run
    }

    fn db_of(&self, record: &Record) -> usize {
        let client = match &record.client {
            Some(name) => self.lab.clients().find(|client| client.name == name),
            None => Some(self.lab.current()),
        };
        client.map_or(0, |client| self.lab.db(client))
    }

    fn cancel_wait(&mut self, record: &Record) {
        let action = Action::Directive(Directive::Cancel(record.client.clone()));
        let cancel = Record { action, ..Record::default() };
        self.lab.run(&cancel, &mut |event| self.examiner.observe(event));
        self.examiner.judge(&cancel);
        self.variation.lose_track_of(&record.argv);
    }

    /// Decides whether a finding about the example that has just run is a difference.
    fn weigh(&mut self, finding: Finding, example: &Example, run: &Run) {
        let record = &example.record;
        let reply = match &finding {
            Finding::Mismatch { actual, .. } => actual.as_ref(),
            Finding::UnexpectedError { reply, .. } => Some(reply),
            Finding::Problem { .. } => None,
        };
        let is_unreadable = matches!(record.action, Action::Unreadable(_));
        if let Some(reason) = Skip::after_failing(example, reply) {
            self.outcome.checked -= usize::from(record.expected.is_some());
            return self.skip(record, reason);
        }
        let mut lapse = None;
        if let (Finding::Mismatch { .. }, Some(reply)) = (&finding, reply) {
            let probe = &mut Probe { lab: &mut self.lab, db: run.db };
            if self.variation.explains(record, reply, &run.queued, probe) {
                return;
            }
            lapse = self.expiries.lapse(record, &run.mortals, probe);
            // In a real terminal time passes unannounced. Elsewhere the author has to say so.
            if let Some(lapse) = lapse.as_ref().filter(|_| example.spelling == Spelling::Pasted) {
                return lapse.follow(record, probe);
            }
        }
        let error = if let Some(Reply::Error(error)) = reply { Some(error) } else { None };
        let db = self.lab.state().db(run.db);
        let mut causes = Vec::from_iter(help::advice(record, error, db));
        if causes.is_empty() && reply.is_some() {
            causes.extend(self.origins.explain(record, db));
            causes.extend(lapse.map(|lapse| lapse.advice()));
        }
        self.outcome.has_unreadable_line |= is_unreadable;
        self.outcome.differences.push(Difference { finding, command: source(record), causes });
    }

    /// A finding about an earlier line, whose client had to wait for its reply.
    fn weigh_late(&mut self, finding: Finding) {
        let mut command = String::new();
        if let Finding::Mismatch { record, actual, .. } = &finding {
            let db = self.db_of(record);
            let probe = &mut Probe { lab: &mut self.lab, db };
            if actual
                .as_ref()
                .is_some_and(|reply| self.variation.explains(record, reply, &[], probe))
            {
                return;
            }
            command = source(record);
        }
        self.outcome.differences.push(Difference { finding, command, causes: Vec::new() });
    }

    fn skip(&mut self, record: &Record, reason: Skip) {
        self.variation.has_listener |= reason == Skip::OtherTerminal;
        self.outcome.skipped.push(Skipped { line: record.line, source: source(record), reason });
    }

    fn finish(&mut self) -> Outcome {
        self.lab.finish(&mut |event| self.examiner.observe(event));
        self.examiner.finish();
        for finding in std::mem::take(&mut self.examiner.findings) {
            self.weigh_late(finding);
        }
        std::mem::take(&mut self.outcome)
    }
}

fn expects_timeout(record: &Record) -> bool {
    record.expected.as_ref().is_some_and(|expected| expected.matches(&Reply::Nil))
}

fn source(record: &Record) -> String {
    String::from_utf8_lossy(&record.source).into_owned()
}

/// Asks the lab questions, and steers it, through a client that no document can name.
struct Probe<'a> {
    lab: &'a mut Lab,
    db: usize,
}

impl Probe<'_> {
    fn call(&mut self, argv: Vec<Bytes>) -> Reply {
        let mut answer = Reply::Nil;
        for argv in [vec!["SELECT".into(), (self.db as i64).into()], argv] {
            let record = Record { client: Some("(check)".into()), ..Record::command(0, argv) };
            self.lab.run(&record, &mut |event| {
                if let Event::Replied(_, reply) = event {
                    answer = reply;
                }
            });
        }
        answer
    }
}
