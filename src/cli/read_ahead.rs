//! Reading and parsing a command file on a second thread, a bufferful ahead of running it.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, thread};

use super::files::{self, LineReader};
use crate::help::may_slip;
use crate::lab::check_version;
use crate::notation::{Batch, Parsed, Parser, Record};
use crate::text;
use crate::text::Text;

pub struct ReadAhead(Receiver<Result<Bufferful, Text>>);

/// The records of one bufferful, in the order of the fields.
pub struct Bufferful {
    /// What an earlier bufferful had `begun`, now that all its expectation has been read.
    pub completed: Option<Record>,
    pub batch: Batch,
    /// It can run, but more of its expectation may follow.
    pub begun: Option<Record>,
}

impl ReadAhead {
    /// The thread is never joined: after `exit` it may be waiting for input that does not come.
    pub fn open(path: &Path) -> Result<Self, Text> {
        let source = files::open(path).map_err(|error| files::unreadable(path, &error))?;
        let (full, bufferfuls) = mpsc::sync_channel(1);
        let own_path = path.to_owned();
        let read = move || {
            if let Err(cause) = read(source, &own_path, &full) {
                _ = full.send(Err(cause));
            }
        };
        thread::Builder::new().spawn(read).map_err(|error| files::unreadable(path, &error))?;
        Ok(ReadAhead(bufferfuls))
    }

    /// The next bufferful, or `None` at the end. `before_waiting` is called if it is not there yet.
    pub fn next(&self, before_waiting: impl FnOnce()) -> Result<Option<Bufferful>, Text> {
        let wait = |_| {
            before_waiting();
            self.0.recv()
        };
        self.0.try_recv().or_else(wait).ok().transpose()
    }
}

fn read(
    source: impl Read,
    path: &Path,
    full: &SyncSender<Result<Bufferful, Text>>,
) -> Result<(), Text> {
    let (mut reader, mut parser) = (LineReader::new(source), Parser::default());
    let (mut number, mut version, mut has_more, mut has_begun) = (0, Ok(()), true, false);
    let mut batch = Batch::default();
    while has_more && version.is_ok() {
        let mut completed = None;
        let keep = &mut |parsed: Parsed| match parsed {
            Parsed::Begun(_) => {}
            Parsed::Complete(record) if mem::take(&mut has_begun) => {
                completed = Some(record.clone());
            }
            // A slip gets its note even if the command succeeds, so it must not run bare.
            Parsed::Complete(record) if may_slip(&record.source) => batch.push_whole(record),
            Parsed::Complete(record) => batch.push(record),
        };
        let read = reader.read_some(|line| {
            number += 1;
            if number == 1 {
                version = check_version(line);
            }
            if version.is_ok() {
                parser.feed(number, line, keep);
            }
        });
        has_more = read.map_err(|error| files::unreadable(path, &error))?;
        if !has_more {
            parser.finish(keep);
        }
        let begun = parser.incomplete().filter(|_| !mem::replace(&mut has_begun, true)).cloned();
        has_more &= full.send(Ok(Bufferful { completed, batch: batch.take(), begun })).is_ok();
    }
    let path = path.display();
    version.map_err(|cause| text!("cannot read {path}: {cause}", "无法读取 {path}：{cause}"; cause))
}
