//! The lines that look like commands but are not checked, and why.

use redlab_engine::Reply;
use redlab_engine::commands::{self, Refusal};

use crate::notation::prose::{Certainty, Example, Spelling};
use crate::notation::{Action, Directive, Request};
use crate::text;
use crate::text::Text;

const MAX_QUOTED_CHARS: usize = 60;
/// After these a real terminal only listens, until Ctrl-C.
const LISTENERS: [&str; 4] = ["SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR"];

#[derive(Debug)]
pub struct Skipped {
    pub line: usize,
    pub source: String,
    pub reason: Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Sentence,
    Placeholder,
    NeedsShell,
    NeedsFile,
    Unsupported,
    OtherTerminal,
    NotConnected,
}

impl Skip {
    pub(super) fn before_running(example: &Example) -> Option<Skip> {
        let Example { record, certainty, spelling, .. } = example;
        let name = record.argv.first().map_or(&[][..], |name| name);
        let listens = || LISTENERS.iter().any(|own| record.is(own));
        let is_unsent =
            || record.expected.as_ref().is_some_and(|reply| reply.starts_with("Could not connect"));
        // Run for nothing, "Get ready" would spoil a transaction, and "Subscribe now" all the rest.
        let is_harmful = || {
            let is_refused = |command: &redlab_engine::Command| {
                !command.arity.allows(record.argv.len() - command.name_words())
            };
            matches!(name, [b'A'..=b'Z', b'a'..=b'z', ..])
                && (listens() || commands::find(&record.argv).map_or(true, is_refused))
        };
        match (certainty, &record.action) {
            (Certainty::Placeholder, _) => Some(Skip::Placeholder),
            (Certainty::NeedsShell, _) => Some(Skip::NeedsShell),
            (_, Action::Directive(Directive::Request(request))) => {
                matches!(request, Request::Save(_) | Request::Load(_) | Request::Eval { .. })
                    .then_some(Skip::NeedsFile)
            }
            (Certainty::Maybe, _) if is_harmful() => Some(Skip::Sentence),
            _ if *spelling != Spelling::Pasted => None,
            _ if listens() => Some(Skip::OtherTerminal),
            _ => is_unsent().then_some(Skip::NotConnected),
        }
    }

    /// `reply` is `None` if the line could not be read or carried out.
    pub(super) fn after_failing(example: &Example, reply: Option<&Reply>) -> Option<Skip> {
        let record = &example.record;
        let is_own_fault = reply.is_some() || !matches!(record.action, Action::Command { .. });
        if matches!(commands::find(&record.argv), Err(Refusal::Unsupported(_))) {
            Some(Skip::Unsupported)
        } else {
            (example.certainty == Certainty::Maybe && is_own_fault).then_some(Skip::Sentence)
        }
    }

    fn why(self) -> Text {
        match self {
            Skip::Sentence => {
                text!("it fails, and may not be meant as a command", "执行不通，可能不是命令")
            }
            Skip::Placeholder => text!("it has a placeholder", "含有占位符"),
            Skip::NeedsShell => text!("it needs a shell", "需要 shell 才能执行"),
            Skip::NeedsFile => text!("a document cannot use files", "文档不能读写文件"),
            Skip::Unsupported => text!("redlab lacks this command", "redlab 不支持这条命令"),
            Skip::OtherTerminal => text!("it waits for another terminal", "它在等待另一个终端"),
            Skip::NotConnected => text!("it never reached a server", "它当时没有连上服务器"),
        }
    }
}

impl Skipped {
    pub fn message(&self) -> Text {
        let first = self.source.lines().next().unwrap_or_default();
        let start: String = first.chars().take(MAX_QUOTED_CHARS).collect();
        let more = if start.len() < self.source.len() { "…" } else { "" };
        let why = self.reason.why();
        text!("skipped ({why}): {start}{more}", "已跳过（{why}）：{start}{more}"; why)
    }
}
