//! A lab joined to the console and the file system: what `run`, a pipe and the shell have in common.

use std::path::{Path, PathBuf};

use redlab_engine::Bytes;

use super::Status;
use super::console::Console;
use super::files::{self, LineReader};
use super::output::Output;
use crate::lab::{Echo, Event, Examiner, Finding, Lab, Problem, check_version};
use crate::notation::{Canvas, Parsed, Parser, Record, Request};
use crate::text;
use crate::text::Text;

const MAX_LOAD_DEPTH: usize = 16;

pub struct Session<'c> {
    pub lab: Lab,
    pub console: &'c mut Console,
    pub output: Output,
    pub status: Status,
    /// `exit` was read: the rest of the input is passed over.
    pub has_exited: bool,
    examiner: Examiner,
    /// The files that are being read, outermost first. Empty at a prompt.
    files: Vec<PathBuf>,
}

impl<'c> Session<'c> {
    pub fn new(lab: Lab, console: &'c mut Console, output: Output) -> Self {
        let (status, examiner) = (Status::Held, Examiner::default());
        Session { lab, console, output, status, has_exited: false, examiner, files: Vec::new() }
    }

    /// Runs a whole file, or standard input for `-`, and lets pending timeouts run out.
    pub fn run_file(&mut self, path: &Path) {
        self.files.push(path.to_owned());
        let outcome = self.stream(path);
        self.finish();
        self.files.pop();
        if let Err(cause) = outcome {
            self.fail(Status::Unusable, 0, &cause);
        }
    }

    /// Runs records that have been read already, as [`Session::run_file`] would.
    pub fn run_records(&mut self, path: &Path, records: &[Record]) {
        self.files.push(path.to_owned());
        records.iter().for_each(|record| self.run_record(record));
        self.finish();
        self.files.pop();
    }

    pub fn run_record(&mut self, record: &Record) {
        self.accept(Parsed::Begun(record));
        self.accept(Parsed::Complete(record));
    }

    /// Takes what a [`Parser`] announces: runs a record, and later checks its expectation.
    #[inline]
    pub fn accept(&mut self, parsed: Parsed) {
        match parsed {
            Parsed::Begun(_) if self.has_exited => {}
            Parsed::Begun(record) => {
                if let Some(request) = self.with_sink(|lab, mut sink| lab.run(record, &mut sink))
                    && let Err(cause) = self.grant(record, request)
                {
                    self.fail(Status::Unusable, record.line, &cause);
                }
            }
            Parsed::Complete(_) if self.has_exited => {}
            Parsed::Complete(record) => self.examiner.judge(record),
        }
        self.report();
    }

    /// Lets the lab do something, printing and examining its events.
    #[inline]
    pub fn with_sink<T>(&mut self, act: impl FnOnce(&mut Lab, &mut dyn FnMut(Event)) -> T) -> T {
        act(&mut self.lab, &mut |event| {
            self.output.write(self.console, &event);
            if let Event::Problem { kind: Problem::Unreadable, .. } = event {
                self.status = Status::Unusable;
            }
            self.examiner.observe(event);
        })
    }

    fn stream(&mut self, path: &Path) -> Result<(), Text> {
        let unreadable = |error| files::unreadable(path, &error);
        let mut reader = LineReader::new(files::open(path).map_err(unreadable)?);
        let (mut parser, mut number, mut version) = (Parser::default(), 0, Ok(()));
        let mut has_more = true;
        while has_more && !self.has_exited && version.is_ok() {
            // The read may wait, and whoever feeds the pipe may be waiting for these replies.
            self.console.flush();
            let read = reader.read_some(|line| {
                number += 1;
                if number == 1 {
                    version = check_version(line);
                }
                if version.is_ok() {
                    parser.feed(number, line, &mut |parsed| self.accept(parsed));
                }
            });
            has_more = read.map_err(unreadable)?;
        }
        parser.finish(&mut |parsed| self.accept(parsed));
        let path = path.display();
        version.map_err(
            |cause| text!("cannot read {path}: {cause}", "无法读取 {path}：{cause}"; cause),
        )
    }

    fn finish(&mut self) {
        self.with_sink(|lab, mut sink| lab.finish(&mut sink));
        self.examiner.finish();
        self.report();
        for client in self.lab.clients().filter(|client| self.lab.wait(*client).is_some()) {
            let name = client.name;
            self.console.note(&text!(
                "{name} is still waiting at the end of the input",
                "输入结束时 {name} 仍在等待"
            ));
        }
    }

    fn grant(&mut self, record: &Record, request: &Request) -> Result<(), Text> {
        match request {
            Request::Save(path) => files::write(path, &self.lab.transcript()?)?,
            Request::Load(path) => self.load(path)?,
            Request::Eval { file, keys, args } => {
                let count = Bytes::from(keys.len() as i64);
                let head = ["EVAL".into(), Bytes::new(&files::read(file)?), count];
                let command = Record::command(record.line, [&head[..], keys, args].concat());
                // The directive is complete later, and its expectation is this command's.
                self.accept(Parsed::Begun(&Record { client: record.client.clone(), ..command }));
            }
            Request::Exit => self.has_exited = true,
            Request::Clear if self.files.is_empty() => self.console.put(b"\x1b[H\x1b[2J"),
            Request::Clear => {}
            Request::Lesson(_) => {
                return Err(text!(
                    "this only works in a lesson: start one with redlab learn",
                    "这条指令只能在课程中使用：请用 redlab learn 开始学习"
                ));
            }
            Request::Show(_) | Request::Help(_) => {
                return Err(text!("this is not available here", "这里不能使用这条指令"));
            }
        }
        Ok(())
    }

    fn load(&mut self, path: &Path) -> Result<(), Text> {
        let real = path.canonicalize().ok();
        let is_same = |open: &PathBuf| real.is_some() && open.canonicalize().ok() == real;
        if path == Path::new("-") || self.files.iter().any(is_same) {
            let path = path.display();
            return Err(text!("{path} is already being read", "{path} 已经在读取中"));
        }
        if self.files.len() >= MAX_LOAD_DEPTH {
            return Err(text!(
                "files may :load each other only {MAX_LOAD_DEPTH} deep",
                ":load 最多只能嵌套 {MAX_LOAD_DEPTH} 层"
            ));
        }
        self.files.push(path.to_owned());
        let mark = self.lab.mark();
        let was_interactive = self.lab.set_interactive(false);
        let outcome = self.stream(path);
        self.lab.set_interactive(was_interactive);
        self.lab.merge_steps(mark);
        self.files.pop();
        self.has_exited = false;
        outcome
    }

    #[inline]
    fn report(&mut self) {
        if self.examiner.findings.is_empty() {
            return;
        }
        for finding in std::mem::take(&mut self.examiner.findings) {
            let is_transcript = self.output == Output::Notation(Echo::Commands);
            match finding {
                // Where only replies are printed, an error reply speaks for itself.
                Finding::UnexpectedError { .. } if !is_transcript => {
                    self.status = self.status.max(Status::Failed);
                }
                _ => self.fail(Status::Failed, finding.line(), &finding.message()),
            }
        }
    }

    fn fail(&mut self, status: Status, line: usize, cause: &Text) {
        self.status = self.status.max(status);
        let place = match self.files.last() {
            Some(path) if path == Path::new("-") => format!("<stdin>:{line}"),
            Some(path) => format!("{}:{line}", path.display()),
            None => String::new(),
        };
        self.console.complain(&place, cause);
    }
}
