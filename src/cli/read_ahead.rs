//! Reading and parsing a command file on a second thread, a bufferful ahead of running it.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

use super::batch::Batch;
use super::files::{self, LineReader};
use crate::lab::check_version;
use crate::notation::Parser;
use crate::text;
use crate::text::Text;

pub struct ReadAhead {
    batches: Receiver<Result<Batch, Text>>,
    spent: Sender<Batch>,
}

impl ReadAhead {
    /// The thread is never joined: after `exit` it may be waiting for input that does not come.
    pub fn open(path: &Path) -> Result<Self, Text> {
        let source = files::open(path).map_err(|error| files::unreadable(path, &error))?;
        let ((full, batches), (spent, spare)) = (mpsc::sync_channel(1), mpsc::channel());
        let own_path = path.to_owned();
        let read = move || {
            if let Err(cause) = read(source, &own_path, &full, &spare) {
                _ = full.send(Err(cause));
            }
        };
        thread::Builder::new().spawn(read).map_err(|error| files::unreadable(path, &error))?;
        Ok(ReadAhead { batches, spent })
    }

    /// The next batch, or `None` at the end. `before_waiting` is called if it is not there yet.
    pub fn next(&self, before_waiting: impl FnOnce()) -> Result<Option<Batch>, Text> {
        let wait = |_| {
            before_waiting();
            self.batches.recv()
        };
        self.batches.try_recv().or_else(wait).ok().transpose()
    }

    /// Hands a batch back, so that its memory is used again.
    pub fn recycle(&self, batch: Batch) {
        _ = self.spent.send(batch);
    }
}

fn read(
    source: impl Read,
    path: &Path,
    full: &SyncSender<Result<Batch, Text>>,
    spare: &Receiver<Batch>,
) -> Result<(), Text> {
    let (mut reader, mut parser) = (LineReader::new(source), Parser::default());
    let (mut number, mut version, mut has_more) = (0, Ok(()), true);
    while has_more && version.is_ok() {
        let mut batch = spare.try_recv().map(Batch::emptied).unwrap_or_default();
        let read = reader.read_some(|line| {
            number += 1;
            if number == 1 {
                version = check_version(line);
            }
            if version.is_ok() {
                parser.feed(number, line, &mut |parsed| batch.note(parsed));
            }
        });
        has_more = read.map_err(|error| files::unreadable(path, &error))?;
        if !has_more {
            parser.finish(&mut |parsed| batch.note(parsed));
        }
        has_more &= full.send(Ok(batch)).is_ok();
    }
    let path = path.display();
    version.map_err(|cause| text!("cannot read {path}: {cause}", "无法读取 {path}：{cause}"; cause))
}
