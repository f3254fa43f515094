//! What the parser announced for one bufferful, on its way from one thread to another.
//!
//! Most records are bare commands. Those lie flat in two vectors, because memory that is read in
//! order crosses between processors far faster than memory that is reached by pointers.

use std::ops::Range;

use redlab_engine::Bytes;

use crate::help::may_slip;
use crate::notation::{Action, Parsed, Record};

#[derive(Default)]
pub struct Batch {
    /// The last record of an earlier batch, now that all its expectation has been read.
    pub completed: Option<Record>,
    pub entries: Vec<Entry>,
    /// More of the last entry's expectation may follow.
    pub is_open: bool,
    words: Vec<Bytes>,
    sources: Vec<u8>,
}

pub enum Entry {
    /// One command and nothing else, with no slip in it.
    Bare {
        line: usize,
        words: Range<usize>,
        source: Range<usize>,
    },
    Other(Box<Record>),
}

impl Batch {
    #[inline]
    pub fn note(&mut self, parsed: Parsed) {
        match parsed {
            Parsed::Begun(record) => self.push(record),
            Parsed::Complete(record) if !self.is_open => self.completed = Some(record.clone()),
            Parsed::Complete(record) if record.expected.is_some() => {
                if !matches!(self.entries.last(), Some(Entry::Other(begun)) if **begun == *record) {
                    self.entries.pop();
                    self.push(record);
                }
            }
            Parsed::Complete(_) => {}
        }
        self.is_open = matches!(parsed, Parsed::Begun(_));
    }

    #[inline]
    fn push(&mut self, record: &Record) {
        let Record { line, client, action, argv, source, expected, has_other_encoding } = record;
        let is_bare =
            matches!((client, action, expected), (None, Action::Command { repeat: 1 }, None));
        if !is_bare || *has_other_encoding || may_slip(source) {
            return self.entries.push(Entry::Other(Box::new(record.clone())));
        }
        let (words, source) = (append(&mut self.words, argv), append(&mut self.sources, source));
        self.entries.push(Entry::Bare { line: *line, words, source });
    }

    /// The word that is most often a key.
    #[inline]
    pub fn second_word<'a>(&'a self, entry: &'a Entry) -> Option<&'a Bytes> {
        match entry {
            Entry::Bare { words, .. } => self.words[words.clone()].get(1),
            Entry::Other(record) => record.argv.get(1),
        }
    }

    /// An entry's record. A bare command is written into `spare`, which must be used for nothing else.
    #[inline]
    pub fn record<'a>(&self, entry: &'a Entry, spare: &'a mut Record) -> &'a Record {
        match entry {
            Entry::Other(record) => record,
            Entry::Bare { line, words, source } => {
                (spare.line, spare.action) = (*line, Action::Command { repeat: 1 });
                spare.argv.clear();
                spare.argv.extend_from_slice(&self.words[words.clone()]);
                spare.source.clear();
                spare.source.extend_from_slice(&self.sources[source.clone()]);
                spare
            }
        }
    }

    /// An empty batch with this one's memory, unless a very long line has made that large.
    pub fn emptied(mut self) -> Batch {
        const LARGE: usize = 1 << 20;
        self.entries.clear();
        self.words.clear();
        self.sources.clear();
        let batch = Batch { completed: None, is_open: false, ..self };
        if batch.sources.capacity() > LARGE { Batch::default() } else { batch }
    }
}

#[inline]
fn append<T: Clone>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    all.extend_from_slice(more);
    all.len() - more.len()..all.len()
}
