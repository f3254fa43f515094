//! Filling in the teacher's own export: Moodle's grading worksheet or Canvas's gradebook.
//!
//! Cells stay bytes, so whatever is not a grade goes back as it came, in any encoding.

use std::collections::HashMap;
use std::io::Read;

use super::export::{BYTE_ORDER_MARK, write_csv};
use super::names::is_number;
use super::one_line;
use super::report::{Report, Row, Rubric};
use crate::text;
use crate::text::{Text, decoded};

/// Excel saves "CSV" with any of these, by the system's language.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];
/// In order of preference.
const ID_HEADERS: [&str; 5] = ["Identifier", "ID", "Student ID", "学号", "學號"];
const GRADE_HEADERS: [&str; 3] = ["grade", "成绩", "成績"];

type Cells = Vec<Vec<u8>>;

pub struct Sheet {
    rows: Vec<Cells>,
    header: usize,
    id_column: usize,
    grade_column: usize,
    /// What full marks are written as.
    out_of: f64,
    delimiter: u8,
    has_mark: bool,
    has_crlf: bool,
}

pub struct Filled {
    pub bytes: Vec<u8>,
    /// How many marks were written.
    pub count: usize,
    /// The header of their column.
    pub column: String,
    /// Who was left out, and why.
    pub notes: Vec<Text>,
}

impl Sheet {
    pub fn read(
        bytes: &[u8],
        rubric: &Rubric,
        column: Option<&str>,
        out_of: Option<f64>,
    ) -> Result<Sheet, Text> {
        let mut text = Vec::new();
        let is_text = decoded(bytes).read_to_end(&mut text).is_ok() && !text.contains(&0);
        let readings = DELIMITERS.into_iter().filter(|_| is_text).filter_map(|delimiter| {
            let rows = parse(&text, delimiter)?;
            // Any title stands above the header, in fewer cells.
            let filled = |row: &Cells| row.iter().filter(|cell| !cell.is_empty()).count();
            let widest = rows.iter().map(filled).max().filter(|widest| *widest > 1)?;
            let header = rows.iter().position(|row| filled(row) > 1.max(widest / 2))?;
            Some((filled(&rows[header]), delimiter, header, rows))
        });
        let (_, delimiter, header, rows) = readings.max_by_key(|read| read.0).ok_or_else(|| {
            text!(
                "this is not a CSV file with a header row: give the export from Moodle or Canvas",
                "这不是带表头的 CSV 文件：请使用从 Moodle 或 Canvas 导出的文件"
            )
        })?;
        let headers: Vec<_> = (0..rows[header].len()).map(|at| cell(&rows[header], at)).collect();
        let named = |name: &str| headers.iter().position(|own| own.eq_ignore_ascii_case(name));
        let sheet = Sheet {
            id_column: ID_HEADERS.into_iter().find_map(named).unwrap_or(0),
            grade_column: grade_column(&headers, rubric, column)?,
            out_of: out_of.unwrap_or(rubric.max_score().into()),
            has_mark: text.len() != bytes.len(),
            has_crlf: text.windows(2).any(|pair| pair == b"\r\n"),
            rows,
            header,
            delimiter,
        };
        match (sheet.maximum(&headers), rubric.max_score()) {
            (Some(theirs), ours) if out_of.is_none() && theirs != f64::from(ours) => Err(text!(
                "the sheet's marks are out of {theirs} and the lesson's out of {ours}: add --out-of {theirs} to scale them, or --out-of {ours} to keep them",
                "成绩表的满分是 {theirs}，而课程的满分是 {ours}：加上 --out-of {theirs} 按比例换算，或加上 --out-of {ours} 保持原分"
            )),
            _ => Ok(sheet),
        }
    }

    fn body(&self) -> impl Iterator<Item = (usize, &Cells)> {
        self.rows.iter().enumerate().skip(self.header + 1)
    }

    /// Canvas gives it in a row without an id. Moodle gives it in every row, beside the grade.
    fn maximum(&self, headers: &[String]) -> Option<f64> {
        let number = |row: &Cells, at| number(&cell(row, at));
        let has_id = |row: &&Cells| !cell(row, self.id_column).is_empty();
        let rows = || self.body().map(|(_, row)| row);
        if assignment_name(&headers[self.grade_column]).is_some() {
            return rows()
                .take_while(|row| !has_id(row))
                .find_map(|row| number(row, self.grade_column));
        }
        let named = headers.iter().position(|name| name.eq_ignore_ascii_case("Maximum grade"));
        let column = named.unwrap_or(self.grade_column + 1);
        let mut maxima = rows().filter(has_id).map(|row| number(row, column));
        maxima.next()?.filter(|first| maxima.all(|other| other == Some(*first)))
    }

    pub fn fill(mut self, report: &Report) -> Filled {
        let mut places = HashMap::<String, Vec<usize>>::new();
        let mut students = HashMap::<&str, usize>::new();
        report.rows.iter().for_each(|row| *students.entry(&row.id).or_default() += 1);
        for (at, row) in self.body() {
            let id = cell(row, self.id_column);
            let id = if students.contains_key(&*id) { &id } else { participant(&id) };
            places.entry(id.into()).or_default().push(at);
        }
        let (mut count, mut notes) = (0, Vec::new());
        for row in &report.rows {
            let who = row.label();
            match places.get(&row.id).map(Vec::as_slice) {
                None => notes.push(text!("{who} is not in the sheet", "成绩表里没有 {who}")),
                Some(&[at]) if students[&*row.id] == 1 => {
                    count += usize::from(row.marks.grade().is_some());
                    notes.extend(self.write(at, row, report.rubric.max_score()));
                }
                Some([_]) => notes.push(text!(
                    "{who} is a duplicate: several submissions have this id, so none was written",
                    "{who} 重复：有多份作业使用这个编号，因此都没有填写"
                )),
                Some(_) => notes.push(text!(
                    "{who} is a duplicate: several rows have this id, so none was filled",
                    "{who} 重复：成绩表里有多行使用这个编号，因此都没有填写"
                )),
            }
        }
        let absent =
            places.iter().filter(|(id, _)| !id.is_empty() && !students.contains_key(&***id));
        let mut absent: Vec<_> = absent.flat_map(|(_, rows)| rows).collect();
        absent.sort();
        notes.extend(absent.into_iter().map(|at| {
            let who =
                one_line(&format!("{}, {}", cell(&self.rows[*at], 0), cell(&self.rows[*at], 1)));
            text!("no submission from {who}", "没有收到作业：{who}")
        }));
        let column = one_line(&cell(&self.rows[self.header], self.grade_column));
        Filled { bytes: self.into_bytes(), count, column, notes }
    }

    /// Returns a note if the cell held another mark.
    fn write(&mut self, at: usize, row: &Row, max_score: u32) -> Option<Text> {
        let (cells, who) = (&mut self.rows[at], row.label());
        let old = one_line(&cell(cells, self.grade_column));
        let Some(grade) = row.marks.grade() else {
            return (!old.is_empty()).then(|| {
                text!("{who} keeps the sheet's mark, {old}", "{who} 保留成绩表里原有的分数 {old}")
            });
        };
        let new =
            (100.0 * f64::from(grade) * self.out_of / f64::from(max_score.max(1))).round() / 100.0;
        // Where cells are split at semicolons, the comma is the decimal mark.
        let written = new.to_string().replace('.', if self.delimiter == b';' { "," } else { "." });
        cells.resize(cells.len().max(self.grade_column + 1), Vec::new());
        cells[self.grade_column] = written.into_bytes();
        (!old.is_empty() && number(&old) != Some(new))
            .then(|| text!("{who} had {old}, and now has {new}", "{who} 原为 {old}，现为 {new}"))
    }

    fn into_bytes(self) -> Vec<u8> {
        let end = if self.has_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut format = csv::WriterBuilder::new();
        format.flexible(true).delimiter(self.delimiter).terminator(end);
        [if self.has_mark { BYTE_ORDER_MARK } else { &[] }, &write_csv(&format, self.rows)].concat()
    }
}

fn parse(text: &[u8], delimiter: u8) -> Option<Vec<Cells>> {
    let mut format = csv::ReaderBuilder::new();
    format.has_headers(false).flexible(true).delimiter(delimiter);
    let rows = format.from_reader(text).into_byte_records();
    rows.map(|row| Some(row.ok()?.iter().map(Vec::from).collect())).collect()
}

fn cell(row: &Cells, at: usize) -> String {
    row.get(at).map(|cell| String::from_utf8_lossy(cell).trim().into()).unwrap_or_default()
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// The number of `Participant 12`, in any language.
fn participant(cell: &str) -> &str {
    let number = cell.trim_start_matches(|c: char| !c.is_ascii_digit());
    if is_number(number) { number } else { cell }
}

/// Canvas heads an assignment's column `Name (id)`.
fn assignment_name(header: &str) -> Option<&str> {
    let (name, id) = header.strip_suffix(')')?.rsplit_once('(')?;
    is_number(id).then(|| name.trim_end())
}

fn grade_column(headers: &[String], rubric: &Rubric, wanted: Option<&str>) -> Result<usize, Text> {
    let only = |test: &dyn Fn(&str) -> bool| {
        let mut found = (0..headers.len()).filter(|at| test(&headers[*at]));
        found.next().filter(|_| found.next().is_none())
    };
    let named = |names: &[&str]| {
        let is_named =
            |own: &str| names.iter().any(|name| name.to_lowercase() == own.to_lowercase());
        only(&is_named).or_else(|| only(&|header| assignment_name(header).is_some_and(is_named)))
    };
    let found = match wanted {
        Some(name) => named(&[name.trim()]),
        None => named(&GRADE_HEADERS)
            .or_else(|| named(&[&rubric.lesson, &rubric.title.en, &rubric.title.zh]))
            .or_else(|| only(&|header| assignment_name(header).is_some())),
    };
    found.ok_or_else(|| {
        let known = one_line(&headers.join(" | "));
        if known.contains(char::REPLACEMENT_CHARACTER) {
            return text!(
                "its header is not UTF-8: in Excel, save it as \"CSV UTF-8\"",
                "表头不是 UTF-8 编码：请在 Excel 里另存为“CSV UTF-8”"
            );
        }
        text!(
            "cannot tell which column takes the marks: name one of these with --column: {known}",
            "无法确定成绩应填在哪一列：请用 --column 指定下列之一：{known}"
        )
    })
}
