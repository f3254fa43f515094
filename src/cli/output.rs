//! The ways of printing what a lab does, and the flags that choose one.

use super::console::Console;
use super::events;
use crate::lab::{Echo, Event, write_event};
use crate::notation::Format;
use crate::text::{Line, Span, Style};

#[derive(clap::Args, Clone, Copy, Default)]
#[group(id = "format", multiple = false)]
pub struct FormatFlags {
    /// Print replies as redis-cli does on a terminal
    #[arg(long)]
    no_raw: bool,
    /// Print replies as redis-cli --raw does
    #[arg(long)]
    raw: bool,
    /// Print replies as redis-cli --csv does
    #[arg(long)]
    csv: bool,
    /// Print replies as redis-cli -2 --json does
    #[arg(long)]
    json: bool,
}

impl FormatFlags {
    pub fn output(self) -> Option<Output> {
        let flags = [
            (self.no_raw, Format::NoRaw),
            (self.raw, Format::Raw),
            (self.csv, Format::Csv),
            (self.json, Format::Json),
        ];
        flags.into_iter().find(|(is_set, _)| *is_set).map(|(_, format)| Output::RedisCli(format))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Notation(Echo),
    RedisCli(Format),
    Events,
}

impl Output {
    #[inline(always)]
    pub fn write(self, console: &mut Console, event: &Event) {
        match (self, event) {
            (_, Event::Shown(text)) => self.show(console, &[Line::plain(text.get(console.lang))]),
            (Output::Notation(echo), _) => write_event(console, event, echo),
            (Output::Events, _) => events::write(console, event),
            (Output::RedisCli(format), Event::Replied(call, reply)) => {
                format.write(console, call.argv(), reply);
            }
            (Output::RedisCli(format), Event::Delivered { reply, .. }) => {
                format.write(console, &[], reply);
            }
            (Output::RedisCli(_), _) => {}
        }
    }

    /// Prints what is not a reply, such as a help page or a picture, where it does no harm.
    pub fn show(self, console: &mut Console, lines: &[Line]) {
        for line in lines {
            match self {
                Output::Notation(Echo::RepliesOnly) => console.print(line),
                Output::Notation(Echo::Commands) => console.print(&commented(line)),
                Output::RedisCli(_) | Output::Events => console.eprint(line),
            }
        }
    }
}

fn commented(line: &Line) -> Line {
    let add = |line: Line, span: &Span| line.then(span.style, span.text.replace('\n', "\n# "));
    line.0.iter().fold(Line::new(Style::Faint, "# "), add)
}
