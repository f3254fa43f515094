//! Judging answers.
//!
//! Each exercise's set-ups are built once. An answer's every try runs on a copy of each, and the
//! author's checks then look at the result through the tests in the `on_*` modules.

mod answer;
mod blame;
mod chance;
mod deadline;
mod explore;
mod grade;
mod on_replays;
mod on_replies;
mod on_state;
mod playback;
mod prepare;
mod stage;
mod tally;
mod value;
mod verdict;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use redlab_engine::Bytes;

pub use answer::Answer;
pub use grade::{CheckResult, Failure, Grade, Trouble};
pub use stage::exercise_limits;

use super::model::{Exercise, Fault, Kind, Lesson};
use crate::lab::Lab;
use crate::sandbox::{Halt, Program, Sandbox};
use crate::text::Text;
use answer::Try;
use prepare::{Prepared, SetUp};
use stage::{Role, Shared, Stage, Trial};
use tally::Tally;

/// Judges any number of answers to one lesson's exercises, with one seed. Its methods take
/// exercises of that lesson, and panic on any other.
pub struct Judge {
    file: String,
    bilingual: bool,
    seed: u64,
    sandbox: Sandbox,
    stage: Shared,
    exercises: HashMap<String, Prepared>,
    /// The keys of all of them.
    keys: Vec<Bytes>,
}

impl Judge {
    /// Runs every set-up and check once, so an author's script errors show here.
    pub fn new(lesson: &Lesson, seed: u64) -> Result<Judge, Vec<Fault>> {
        let mut judge = Judge::without_exercises(lesson, seed);
        let mut faults = Vec::new();
        for exercise in lesson.exercises() {
            let prepared = match &exercise.kind {
                Kind::Commands { set_up, checks } => judge.prepare(exercise, set_up, checks),
                Kind::Race(script) => judge.prepare_race(exercise, script),
            };
            match prepared {
                Ok(prepared) => {
                    judge.keys.extend_from_slice(&prepared.keys);
                    judge.exercises.insert(exercise.id.clone(), prepared);
                }
                Err(fault) => faults.push(fault),
            }
        }
        if faults.is_empty() { Ok(judge) } else { Err(faults) }
    }

    fn without_exercises(lesson: &Lesson, seed: u64) -> Judge {
        let mut sandbox = Sandbox::new();
        let stage = Rc::new(RefCell::new(Stage {
            lab: Lab::new().with_limits(exercise_limits()),
            role: Role::Idle,
            brake: sandbox.brake(),
            interrupt: Rc::new(|| false),
        }));
        stage::register(&mut sandbox, &stage);
        chance::register(sandbox.rhai(), &stage);
        verdict::register(sandbox.rhai(), &stage);
        on_state::register(sandbox.rhai(), &stage);
        on_replies::register(sandbox.rhai(), &stage);
        on_replays::register(sandbox.rhai(), &stage);
        let (file, bilingual) = (lesson.file.clone(), lesson.bilingual);
        Judge { file, bilingual, seed, sandbox, stage, exercises: HashMap::new(), keys: Vec::new() }
    }

    /// Sets the backstop, which is asked after each command and while Lua runs. Once it says yes,
    /// the grade in hand ends with [`Trouble::Interrupted`].
    pub fn set_interrupt(&self, interrupt: impl Fn() -> bool + 'static) {
        let (stage, interrupt) = (&mut *self.stage.borrow_mut(), Rc::new(interrupt));
        stage.interrupt = interrupt.clone();
        stage.lab.stop_scripts_when(move || interrupt());
    }

    /// The transcript that makes the set-up which a student works in, when run in a new lab.
    pub fn set_up(&self, exercise: &Exercise) -> &str {
        &self.exercises[&exercise.id].set_ups[0].transcript
    }

    /// The keys that the exercise is about.
    pub fn keys(&self, exercise: &Exercise) -> &[Bytes] {
        &self.exercises[&exercise.id].keys
    }

    pub fn max_score(&self, exercise: &Exercise) -> u32 {
        Grade::new(exercise.points, self.exercises[&exercise.id].checks.clone(), None).max_score
    }

    pub(super) fn untranslated(&self) -> impl Iterator<Item = &Fault> {
        self.exercises.values().flat_map(|prepared| &prepared.untranslated)
    }

    /// The grade of the answer's best try. It is quick enough to ask after every line typed.
    pub fn grade(&self, exercise: &Exercise, answer: &Answer) -> Grade {
        let prepared = &self.exercises[&exercise.id];
        if let Some(scenario) = &prepared.scenario {
            return self.grade_race(exercise, prepared, scenario, answer);
        }
        let mut trouble = answer.is_cut.then_some(Trouble::TooManyCommands);
        let mut best = None;
        for acts in answer.tries.iter().rev() {
            let grade = self.grade_try(exercise, prepared, acts);
            if grade.passed() && !answer.is_cut {
                return grade;
            }
            // Among equal scores, feedback should be about the latest try at this exercise.
            let is_about_it =
                acts.iter().any(|act| prepared.keys.iter().any(|key| act.mentions(key)));
            let has_notes = grade.failures().any(|(_, failure)| !failure.notes.is_empty());
            let rank = (grade.score, is_about_it, !is_about_it && has_notes);
            let is_interrupted = grade.trouble == Some(Trouble::Interrupted);
            if is_interrupted || trouble.is_none() {
                trouble.clone_from(&grade.trouble);
            }
            if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                best = Some((rank, grade));
            }
            if is_interrupted {
                break;
            }
        }
        let (_, grade) = best.expect("an answer has at least one try");
        Grade { trouble, ..grade }
    }

    fn grade_try(&self, exercise: &Exercise, prepared: &Prepared, acts: &Try) -> Grade {
        let mut tally = Tally::new(self, prepared);
        for (nth, set_up) in prepared.set_ups.iter().enumerate() {
            if tally.has_more_to_learn(set_up) {
                let trial = Trial::new(
                    set_up.lab.clone(),
                    acts.clone(),
                    exercise.allowed,
                    prepared.keys.clone(),
                );
                let (trial, outcome) = self.run(&prepared.program, set_up, trial);
                tally.add(set_up, nth == 0, &trial, outcome);
            }
        }
        tally.grade(exercise)
    }

    /// Runs a try on a set-up, and then the checks.
    fn run(&self, checks: &Program, set_up: &SetUp, trial: Trial) -> (Trial, Result<(), Halt>) {
        self.stage.borrow_mut().role = Role::Checks(trial);
        let played = stage::rewind(&self.stage).and_then(|()| stage::play(&self.stage, |_| Ok(())));
        let outcome = played
            .map_err(|_| Halt::Stopped)
            .and_then(|()| self.sandbox.run_in(checks, &mut set_up.variables.clone()).map(drop));
        let Role::Checks(trial) = std::mem::take(&mut self.stage.borrow_mut().role) else {
            unreachable!("no script changes the role");
        };
        (trial, outcome)
    }

    fn translated(&self, words: &str) -> Option<Text> {
        Text::split(words).filter(|_| self.bilingual)
    }

    fn text(&self, words: &str) -> Text {
        self.translated(words).unwrap_or_else(|| Text::same(words))
    }
}
