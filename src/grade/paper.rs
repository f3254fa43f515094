//! One text file of a student's: its commands, and the parts of it that exercises see.

use std::cell::OnceCell;

use super::names::exercise_of;
use crate::lesson::Answer;
use crate::notation::prose::{self, Certainty, Found};
use crate::notation::{Action, Record, lines};
use crate::text;
use crate::text::Text;

const MAX_RECORDS: usize = 50_000;

pub(super) struct Paper {
    pub name: String,
    pub text: Vec<u8>,
    /// What is run, in order.
    pub records: Vec<Record>,
    /// The lines of those that may be no part of the answer: a sentence such as `Set board scores`,
    /// or a subscription, which in redis-cli ends with a Ctrl-C that no file shows.
    pub asides: Vec<usize>,
    /// The lines that are not run because they have `<placeholders>`.
    pub placeholders: Vec<usize>,
    /// A prompt, a fence or a reply shows that some line is meant as a command.
    pub is_certain: bool,
    /// Where each part starts, and its exercise if the lesson has it.
    markers: Vec<(usize, Option<usize>)>,
    whole: OnceCell<Answer>,
}

/// The lines of a paper that an exercise sees.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    Own(usize),
    /// What is marked for no exercise.
    Unclaimed,
}

impl Paper {
    pub fn read(name: String, text: Vec<u8>, exercises: &[&str]) -> Result<Paper, Text> {
        let mut markers = vec![(0, exercise_of(&name, exercises))];
        let (mut records, mut asides, mut placeholders) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_certain = false;
        prose::read(&text, |found| match found {
            Found::Exercise { line, id } => {
                markers.push((line, exercises.iter().position(|own| own.eq_ignore_ascii_case(id))));
            }
            Found::Example(example) if example.certainty.runs() && records.len() <= MAX_RECORDS => {
                let record = &example.record;
                is_certain |= example.certainty == Certainty::Certain;
                let is_sentence = example.certainty == Certainty::Maybe && is_capitalised(record);
                if is_sentence || subscribes(record) {
                    asides.push(record.line);
                }
                records.push(Record { expected: None, ..record.clone() });
            }
            Found::Example(example) if example.certainty == Certainty::Placeholder => {
                placeholders.push(example.record.line);
            }
            Found::Example(_) => {}
        });
        if records.len() > MAX_RECORDS {
            return Err(text!(
                "it has more than {MAX_RECORDS} commands",
                "命令超过了 {MAX_RECORDS} 条"
            ));
        }
        let whole = OnceCell::new();
        Ok(Paper { name, text, records, asides, placeholders, is_certain, markers, whole })
    }

    /// Why there is nothing in it to grade, if so.
    pub fn blankness(&self) -> Option<Text> {
        if self.records.iter().any(|record| matches!(record.action, Action::Command { .. })) {
            return None;
        }
        Some(match self.records.first() {
            Some(Record { line, action: Action::Unreadable(cause), .. }) => {
                text!("line {line}: {cause}", "第 {line} 行：{cause}"; cause)
            }
            _ if self.text.trim_ascii().is_empty() => text!("it is empty", "文件是空的"),
            _ => no_commands(),
        })
    }

    pub fn has_part(&self, exercise: usize) -> bool {
        self.markers.iter().any(|(_, owner)| *owner == Some(exercise))
    }

    pub fn is_marked(&self) -> bool {
        self.markers.iter().any(|(_, owner)| owner.is_some())
    }

    pub fn shows(&self, part: Part, line: usize) -> bool {
        let owner = || self.markers[self.markers.partition_point(|(at, _)| *at <= line) - 1].1;
        match part {
            Part::Whole => true,
            Part::Own(exercise) => owner() == Some(exercise),
            Part::Unclaimed => owner().is_none(),
        }
    }

    pub fn records_of(&self, part: Part) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| self.shows(part, record.line))
    }

    pub fn record_at(&self, line: usize) -> Option<&Record> {
        self.records[..self.records.partition_point(|record| record.line <= line)]
            .last()
            .filter(|record| record.line == line)
    }

    pub fn answer(&self, part: Part) -> Answer {
        let new = || Answer::new(self.records_of(part).cloned());
        if part == Part::Whole { self.whole.get_or_init(new).clone() } else { new() }
    }

    /// The part as a Rhai program: its fenced lines if it has fences. The others are left blank,
    /// so that line numbers hold.
    pub fn program(&self, part: Part) -> String {
        let is_edge = |line: &[u8]| line.trim_ascii_start().starts_with(b"```");
        let is_marker = |number| self.markers.binary_search_by_key(&number, |(at, _)| *at).is_ok();
        let mut is_code = !lines(&self.text).any(|(_, line)| is_edge(line));
        let kept = lines(&self.text).map(|(number, line)| {
            is_code ^= is_edge(line);
            let counts =
                is_code && !is_edge(line) && !is_marker(number) && self.shows(part, number);
            if counts { line } else { &[] }
        });
        String::from_utf8_lossy(&kept.collect::<Vec<_>>().join(&b'\n')).into_owned()
    }
}

pub(super) fn no_commands() -> Text {
    text!("no Redis command was found in it", "其中没有找到 Redis 命令")
}

fn subscribes(record: &Record) -> bool {
    let is_named =
        |name: &[u8]| record.argv.first().is_some_and(|own| own.eq_ignore_ascii_case(name));
    record.client.is_none()
        && (is_named(b"SUBSCRIBE") || is_named(b"PSUBSCRIBE") || is_named(b"SSUBSCRIBE"))
}

fn is_capitalised(record: &Record) -> bool {
    matches!(record.argv.first().map(|name| &name[..]), Some([b'A'..=b'Z', b'a'..=b'z', ..]))
}
