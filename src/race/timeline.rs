//! A trace as a picture: time runs down, with a column for each client and one for the keys.

use std::collections::BTreeSet;

use redlab_engine::{Bytes, Engine, State};
use unicode_width::UnicodeWidthStr;

use super::action::Action;
use super::inspect::{contents, has_changed};
use super::trace::{Deed, Step, Trace, brief, describe, span, stalls};
use crate::notation::command_text;
use crate::text;
use crate::text::{Lang, Line, Style, Text, harmless};

const RULE: &str = " | ";
/// A column is not squeezed below this, even if the picture is then too wide.
const MIN_COLUMN: usize = 14;
const MAX_ENTRY_CHARS: usize = 160;
const MAX_KEYS_IN_A_STEP: usize = 6;

/// Paragraphs, each of which starts on a new line.
type Cell = Vec<(Style, String)>;
/// The clock, the clients, and the keys.
type Row = Vec<Cell>;

impl Trace {
    /// The heading with the first keys, and then the lines of each step.
    pub fn timeline(&self, lang: Lang, width: usize) -> Vec<Vec<Line>> {
        let empty = Engine::new(self.start.now(), 0);
        let mut opening = self.blank_row();
        opening[self.names.len() + 1] = key_changes(empty.state(), &self.start, lang);
        let steps = self.steps.iter().enumerate().map(|(at, step)| self.row(step, at == 0, lang));
        let rows: Vec<Row> = [self.heading(lang), opening].into_iter().chain(steps).collect();

        let widths = column_widths(&rows, width);
        let rule = widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>().join("-+-");
        let mut frames: Vec<_> = rows.iter().map(|row| draw(row, &widths)).collect();
        let opening = frames.remove(1);
        frames[0].push(Line::new(Style::Faint, rule));
        frames[0].extend(opening);
        frames
    }

    fn blank_row(&self) -> Row {
        vec![Cell::new(); self.names.len() + 2]
    }

    fn heading(&self, lang: Lang) -> Row {
        let title = |words: Text| vec![entry(Style::Heading, words.get(lang))];
        let names = self
            .names
            .iter()
            .enumerate()
            .map(|(nth, name)| vec![entry(Style::Client(nth + 1), name)]);
        [title(text!("clock", "时钟"))]
            .into_iter()
            .chain(names)
            .chain([title(text!("keys", "键"))])
            .collect()
    }

    fn row(&self, step: &Step, is_first: bool, lang: Lang) -> Row {
        let mut row = self.blank_row();
        let mut put =
            |client: usize, style, words: Text| row[client + 1].push(entry(style, words.get(lang)));
        match &step.deed {
            Deed::Act { client, action: action @ Action::Send(_), reply, retries } => {
                put(*client, Style::Plain, describe(action, None));
                match (reply.as_ref().map(brief), retries) {
                    (Some(reply), false) => {
                        put(*client, Style::String, Text::same(format!("=> {reply}")))
                    }
                    (Some(reply), true) => put(
                        *client,
                        Style::String,
                        text!("=> {reply}, retries", "=> {reply}，重试"),
                    ),
                    (None, _) => put(*client, Style::Faint, text!("waits", "等待")),
                }
            }
            Deed::Act { client, action, reply, .. } => {
                put(*client, Style::Option, describe(action, reply.as_ref()))
            }
            Deed::Crash(client) => put(*client, Style::Bad, text!("crashes", "崩溃")),
            Deed::Pass { stalled } => {
                stalled.iter().for_each(|&client| put(client, Style::Bad, stalls()))
            }
        }
        for (client, reply) in &step.released {
            put(*client, Style::String, Text::same(format!("=> {}", brief(reply))));
        }
        if is_first || step.after.now() > step.before.now() {
            row[0].push(entry(Style::Number, &span(step.after.now() - self.start.now())));
        }
        row[self.names.len() + 1] = key_changes(&step.before, &step.after, lang);
        row
    }
}

fn entry(style: Style, words: &str) -> (Style, String) {
    let words = harmless(words).replace(['\n', '\t'], " ");
    match words.char_indices().nth(MAX_ENTRY_CHARS) {
        Some((end, _)) => (style, format!("{}...", &words[..end])),
        None => (style, words),
    }
}

/// The keys that matter are those that change.
fn key_changes(before: &State, after: &State, lang: Lang) -> Cell {
    let keys_of = |db| {
        let entries = before.db(db).entries().iter().chain(after.db(db).entries());
        entries.map(move |(key, _)| (db, key))
    };
    let keys: BTreeSet<_> = (0..State::DATABASES).flat_map(keys_of).collect();
    let mut changed = keys.into_iter().filter(|(db, key)| has_changed(before, after, *db, key));
    let show = |(db, key)| entry(Style::Key, key_change(before, after, db, key).get(lang));
    let mut cell: Cell = changed.by_ref().take(MAX_KEYS_IN_A_STEP).map(show).collect();
    cell.extend(changed.next().map(|_| entry(Style::Faint, "...")));
    cell
}

fn key_change(before: &State, after: &State, db: usize, key: &Bytes) -> Text {
    // As an argument, a key is quoted only if it must be.
    let spelt = command_text(&["K".into(), key.clone()]).split_off(2);
    let name = if db == 0 { spelt } else { format!("[{db}] {spelt}") };
    let value = brief(&contents(after, db, key));
    match (after.db(db).contains(key), after.db(db).deadline(key)) {
        (false, _) if after.now() > before.now() => text!("{name} expires", "{name} 过期"),
        (false, _) => text!("{name} is gone", "{name} 没有了"),
        (true, Some(deadline)) => {
            Text::same(format!("{name} = {value}, TTL {}", span(deadline - after.now())))
        }
        (true, None) if before.db(db).deadline(key).is_some() => {
            text!("{name} = {value}, no TTL", "{name} = {value}，无 TTL")
        }
        (true, None) => Text::same(format!("{name} = {value}")),
    }
}

/// Each column as wide as it wants to be, and then the widest squeezed until all fit.
fn column_widths(rows: &[Row], room: usize) -> Vec<usize> {
    let wanted = |column: usize| {
        rows.iter().flat_map(|row| &row[column]).map(|(_, words)| words.width()).max()
    };
    let mut widths: Vec<usize> =
        (0..rows[0].len()).map(|column| wanted(column).unwrap_or(0)).collect();
    let room = room.saturating_sub(RULE.len() * (widths.len() - 1));
    for _ in room..widths.iter().sum() {
        if let Some(widest) = widths.iter_mut().max().filter(|widest| **widest > MIN_COLUMN) {
            *widest -= 1;
        }
    }
    widths
}

fn draw(row: &Row, widths: &[usize]) -> Vec<Line> {
    let columns: Vec<Cell> =
        row.iter().zip(widths).map(|(cell, &width)| wrap(cell, width)).collect();
    let draw_line = |at: usize| {
        let (mut line, mut padding) = (Line::default(), None);
        for (column, width) in columns.iter().zip(widths) {
            let (style, words) =
                column.get(at).map_or((Style::Plain, ""), |(style, words)| (*style, words));
            if let Some(padding) = padding {
                line = line.then(Style::Faint, " ".repeat(padding) + RULE);
            }
            padding = Some(width.saturating_sub(words.width()));
            line = line.then(style, words);
        }
        line.0.pop_if(|span| span.text.is_empty());
        if let Some(last) = line.0.last_mut() {
            last.text.truncate(last.text.trim_end().len());
        }
        line
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(draw_line).collect()
}

fn wrap(cell: &Cell, width: usize) -> Cell {
    let options = textwrap::Options::new(width)
        .subsequent_indent("  ")
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = |(style, words): &(Style, String)| {
        textwrap::wrap(words, &options)
            .iter()
            .map(|line| (*style, line.to_string()))
            .collect::<Cell>()
    };
    cell.iter().flat_map(lines).collect()
}
