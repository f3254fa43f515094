//! `redlab check PATH...`

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Status;
use super::console::Console;
use super::lesson_file::{self, Unopened};
use crate::lab::Finding;
use crate::lesson::{Fault, prove};
use crate::notation::{Canvas, Expectation, reply_text};
use crate::text;
use crate::text::{Lang, Line, Style, Text};

#[derive(clap::Args)]
pub struct Args {
    /// Lessons, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the differences as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    checked: usize,
    differences: Vec<Difference>,
}

/// For a fault that is not about one command's reply, `command`, `expected` and `actual` are empty.
#[derive(Default, Serialize)]
struct Difference {
    file: String,
    line: usize,
    command: String,
    expected: String,
    actual: String,
    message: String,
}

struct Checker<'c> {
    console: &'c mut Console,
    report: Report,
    status: Status,
}

pub fn run(args: &Args, console: &mut Console) -> Status {
    let mut checker = Checker { console, report: Report::default(), status: Status::Held };
    for path in &args.paths {
        if checker.visit(path) == 0 {
            let path = path.display();
            checker.unusable(&text!("found no lesson at {path}", "在 {path} 没有找到课程"));
        }
    }
    let Checker { report, status, .. } = checker;
    report.print(args.json, console);
    status.max(if report.differences.is_empty() { Status::Held } else { Status::Failed })
}

impl Checker<'_> {
    /// Checks what is at or under the path, and returns how many files that was.
    fn visit(&mut self, path: &Path) -> usize {
        if lesson_file::names_a_lesson(path) {
            self.lesson(path);
            return 1;
        }
        if !path.is_dir() {
            return 0;
        }
        let entries = lesson_file::entries(path).inspect_err(|cause| self.unusable(cause));
        // A link to a folder could lead in a circle.
        let entries =
            entries.into_iter().flatten().filter(|path| !(path.is_symlink() && path.is_dir()));
        entries.map(|path| self.visit(&path)).sum()
    }

    fn lesson(&mut self, path: &Path) {
        let lang = self.console.lang;
        let faults = match lesson_file::open(path) {
            Err(Unopened::Unreadable(cause)) => return self.unusable(&cause),
            Err(Unopened::Faulty(faults)) => faults,
            Ok(lesson) => {
                let proof = prove(&lesson);
                self.report.checked += proof.checked;
                let difference = |finding| Difference::of_finding(&lesson.file, finding, lang);
                self.report.differences.extend(proof.findings.iter().map(difference));
                proof.faults
            }
        };
        self.report
            .differences
            .extend(faults.iter().map(|fault| Difference::of_fault(fault, lang)));
    }

    fn unusable(&mut self, cause: &Text) {
        self.console.complain("", cause);
        self.status = Status::Unusable;
    }
}

impl Difference {
    fn of_fault(Fault { file, line, cause }: &Fault, lang: Lang) -> Self {
        let message = cause.get(lang).into();
        Difference { file: file.clone(), line: *line, message, ..Difference::default() }
    }

    fn of_finding(file: &str, finding: &Finding, lang: Lang) -> Self {
        let plain =
            Difference::of_fault(&Fault::new(file, finding.line(), finding.message()), lang);
        match finding {
            Finding::Mismatch { record, actual, .. } => Difference {
                command: String::from_utf8_lossy(&record.source).into(),
                expected: record.expected.as_ref().map(Expectation::text).unwrap_or_default(),
                actual: actual.as_ref().map(reply_text).unwrap_or_default(),
                ..plain
            },
            Finding::UnexpectedError { reply, .. } => {
                Difference { actual: reply_text(reply), ..plain }
            }
            Finding::Problem { .. } => plain,
        }
    }
}

impl Report {
    fn print(&self, json: bool, console: &mut Console) {
        if json {
            return console.put(format!("{}\n", serde_json::json!(self)).as_bytes());
        }
        for Difference { file, line, message, .. } in &self.differences {
            let place = if *line == 0 { format!("{file}: ") } else { format!("{file}:{line}: ") };
            console.print(&Line::new(Style::Heading, place).then(Style::Plain, message));
        }
        let (checked, found) = (self.checked, self.differences.len());
        console.note(&text!(
            "checked: {checked}, differences: {found}",
            "已检查 {checked} 项，{found} 处不符"
        ));
    }
}
