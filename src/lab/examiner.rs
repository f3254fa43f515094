//! Holds a lab's replies against the expectations of the records that it runs.

use redlab_engine::Reply;

use super::{Event, Lab};
use crate::notation::{Action, Expectation, Record, reply_text};
use crate::text;
use crate::text::Text;

/// Of a command repeated more often than this, only the last reply can be expected.
const MAX_KEPT_REPLIES: usize = 1_000;
const MAX_QUOTED_CHARS: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// The record's expectation failed. `actual` is `None` if no reply ever came.
    Mismatch { record: Box<Record>, actual: Option<Reply> },
    /// A command with no expectation got an error.
    UnexpectedError { line: usize, reply: Reply },
    /// A line could not be read or carried out.
    Problem { line: usize, cause: Text },
}

impl Finding {
    pub fn line(&self) -> usize {
        match self {
            Finding::Mismatch { record, .. } => record.line,
            Finding::UnexpectedError { line, .. } | Finding::Problem { line, .. } => *line,
        }
    }

    pub fn message(&self) -> Text {
        match self {
            Finding::Problem { cause, .. } => cause.clone(),
            Finding::UnexpectedError { reply, .. } => {
                let reply = excerpt(&reply_text(reply));
                text!("an error that was not expected:{reply}", "出现了预期之外的错误：{reply}")
            }
            Finding::Mismatch { record, actual } => mismatch(record, actual.as_ref()),
        }
    }
}

fn mismatch(record: &Record, actual: Option<&Reply>) -> Text {
    let expectation = record.expected.as_ref();
    let expected = excerpt(&expectation.map(Expectation::text).unwrap_or_default());
    let actual = match actual {
        Some(reply) => Text::same(excerpt(&reply_text(reply))),
        None => text!(" no reply", " 没有回复"),
    };
    let is_utf8 = expectation.is_none_or(Expectation::is_utf8)
        && record.argv.iter().all(|word| str::from_utf8(word).is_ok());
    let note = match is_utf8 {
        true => Text::default(),
        false => text!(
            "\n  these lines hold bytes that are not UTF-8: was the file saved in another encoding?",
            "\n  这些行含有不是 UTF-8 的字节：文件是否以 GBK 等其他编码保存？"
        ),
    };
    let command = String::from_utf8_lossy(&record.source);
    let command = excerpt(command.lines().next().unwrap_or_default());
    text!(
        "the reply differs:{command}\n  expected:{expected}\n  actual:  {actual}{note}",
        "回复与预期不符：{command}\n  预期：{expected}\n  实际：{actual}{note}";
        actual, note
    )
}

/// Text to follow a label: beside it if it is one line, else below it.
fn excerpt(text: &str) -> String {
    let kept: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    let more = if kept.len() < text.len() { " …" } else { "" };
    match kept.contains('\n') {
        true => format!("\n{kept}{more}").replace('\n', "\n    "),
        false => format!(" {kept}{more}"),
    }
}

/// Give it every event, and then the record that caused them once that is complete.
#[derive(Default)]
pub struct Examiner {
    /// The latest record's own replies.
    replies: Vec<Reply>,
    /// The client that the latest record left parked.
    parked: Option<String>,
    /// Deliveries that the latest record caused, and those that a `NAME> =>` line may still claim.
    fresh: Vec<Delivery>,
    unclaimed: Vec<Delivery>,
    /// Records whose reply has yet to come, each with its client.
    awaited: Vec<(String, Record)>,
    pub findings: Vec<Finding>,
}

struct Delivery {
    line: usize,
    client: String,
    reply: Reply,
}

impl Examiner {
    #[inline]
    pub fn observe(&mut self, event: Event) {
        match event {
            Event::Replied(_, reply) => {
                if self.replies.len() == MAX_KEPT_REPLIES {
                    self.replies.pop();
                }
                self.replies.push(reply);
                self.parked = None;
            }
            Event::Parked(call) => self.parked = Some(call.client.name.into()),
            Event::Delivered { line, client, reply } => {
                match self.awaited.iter().position(|(name, _)| name == client.name) {
                    Some(at) => {
                        let (_, record) = self.awaited.remove(at);
                        self.compare(&record, Some(reply));
                    }
                    None => self.fresh.push(Delivery { line, client: client.name.into(), reply }),
                }
            }
            Event::Crashed(client) | Event::Cancelled(client) => {
                self.give_up(|name| name == client.name);
            }
            Event::Reset => self.give_up(|_| true),
            Event::Undone { line, .. } => self.awaited.retain(|(_, record)| record.line != line),
            Event::Problem { line, cause, .. } => {
                self.findings.push(Finding::Problem { line, cause })
            }
            Event::Directed(_) | Event::ClockMoved(_) | Event::Shown(_) => {}
        }
    }

    #[inline]
    pub fn judge(&mut self, record: &Record) {
        if record.action == Action::Delivery {
            return self.claim(record);
        }
        if !(self.fresh.is_empty() && self.unclaimed.is_empty()) {
            self.age_deliveries();
        }
        match (&record.expected, self.parked.take()) {
            (Some(_), Some(client)) => self.awaited.push((client, record.clone())),
            (Some(expected), None)
                if self.replies.len() > 1 && expected.matches_all(&self.replies) => {}
            (Some(_), None) => {
                if let Some(reply) = self.replies.pop() {
                    self.compare(record, Some(reply));
                }
            }
            (None, _) => {
                if let Some(reply) = self.replies.iter().find(|reply| reply.is_error()).cloned() {
                    self.findings.push(Finding::UnexpectedError { line: record.line, reply });
                }
            }
        }
        self.replies.clear();
    }

    /// Call after [`Lab::finish`]: replies that are still awaited will never come.
    pub fn finish(&mut self) {
        self.give_up(|_| true);
        self.unclaimed.append(&mut self.fresh);
        self.age_deliveries();
    }

    fn claim(&mut self, record: &Record) {
        let client = record.client.clone().unwrap_or_default();
        match self.unclaimed.iter().position(|delivery| delivery.client == client) {
            Some(at) => {
                let delivery = self.unclaimed.remove(at);
                self.compare(record, Some(delivery.reply));
            }
            None => self.awaited.push((client, record.clone())),
        }
    }

    fn age_deliveries(&mut self) {
        let old = std::mem::replace(&mut self.unclaimed, std::mem::take(&mut self.fresh));
        let errors = old.into_iter().filter(|delivery| delivery.reply.is_error());
        let finding = |Delivery { line, reply, .. }| Finding::UnexpectedError { line, reply };
        self.findings.extend(errors.map(finding));
    }

    fn give_up(&mut self, on: impl Fn(&str) -> bool) {
        let lost: Vec<_> = self.awaited.extract_if(.., |(name, _)| on(name)).collect();
        lost.iter().for_each(|(_, record)| self.compare(record, None));
    }

    fn compare(&mut self, record: &Record, actual: Option<Reply>) {
        let holds = record.expected.as_ref().is_none_or(|expected| match &actual {
            Some(reply) => expected.matches(reply),
            None => expected.accepts_anything(),
        });
        if !holds {
            self.findings.push(Finding::Mismatch { record: Box::new(record.clone()), actual });
        }
    }
}

impl Lab {
    /// Runs records as a whole file, passing over their requests, and returns all that went wrong.
    pub fn examine(&mut self, records: &[Record]) -> Vec<Finding> {
        let mut examiner = Examiner::default();
        for record in records {
            self.run(record, &mut |event| examiner.observe(event));
            examiner.judge(record);
        }
        self.finish(&mut |event| examiner.observe(event));
        examiner.finish();
        examiner.findings
    }
}
