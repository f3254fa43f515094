//! The files that grading writes. None of them ever replaces an input.

use std::fs;
use std::path::{Path, PathBuf};

use super::Args;
use crate::cli::console::Console;
use crate::cli::files;
use crate::grade::sheet::{Filled, Sheet};
use crate::grade::{Report, Rubric, feedback};
use crate::text;
use crate::text::Text;

pub fn read_sheet(path: &Path, rubric: &Rubric, args: &Args) -> Result<Sheet, Text> {
    let (bytes, place) = (files::read_raw(path)?, path.display());
    let sheet = Sheet::read(&bytes, rubric, args.column.as_deref(), args.out_of);
    sheet.map_err(|cause| text!("{place}: {cause}", "{place}: {cause}"; cause))
}

/// Writes `NAME-graded.csv` beside the sheet. An earlier copy may hold marks that were added by
/// hand, so it is kept, and this one gets a number.
pub fn write_sheet(path: &Path, filled: Filled, console: &mut Console) -> Result<(), Text> {
    let Filled { bytes, count, column, notes } = filled;
    let place = path.display().to_string();
    notes.iter().for_each(|note| console.complain(&place, note));
    if count == 0 {
        return Err(text!(
            "{place}: no mark has a row to go in, so no copy was written",
            "{place}: 没有任何成绩能对应到表中的行，因此没有生成副本"
        ));
    }
    let stem = path.file_stem().unwrap_or_default().display();
    let numbered = (2..).map(|nth| format!("{stem}-graded-{nth}.csv"));
    let names = [format!("{stem}-graded.csv")].into_iter().chain(numbered);
    let is_free = |copy: &PathBuf| {
        copy.symlink_metadata().is_err() || fs::read(copy).is_ok_and(|old| old == bytes)
    };
    let copy = names.map(|name| path.with_file_name(name)).find(is_free).expect("numbers go on");
    files::write(&copy, &bytes)?;
    let copy = copy.display();
    console.note(&text!(
        "Marks written to {copy}: {count}, in the column \"{column}\"",
        "已把 {count} 个成绩写入 {copy} 的“{column}”列"
    ));
    Ok(())
}

pub fn write_feedback(
    folder: &Path,
    report: &Report,
    inputs: &[PathBuf],
    console: &mut Console,
) -> Result<(), Text> {
    let paths: Vec<_> = feedback::file_names(&report.rows).iter().map(|n| folder.join(n)).collect();
    files::spare(inputs, &paths)?;
    files::create_folder(folder)?;
    for (path, row) in paths.iter().zip(&report.rows) {
        files::write_quickly(path, feedback::plain(&feedback::lines(report, row)).as_bytes())?;
    }
    let folder = folder.display();
    console.note(&text!("Feedback written to {folder}", "反馈已写入 {folder}"));
    Ok(())
}
