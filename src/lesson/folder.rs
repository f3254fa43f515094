//! A lesson with the files beside it, and the lessons that are built into the binary.

use std::path::Path;

use include_dir::{Dir, include_dir};

use super::markdown::{Block, Part, blocks, settings};
use super::model::{Fault, Lesson, Sample, Script, Section};
use crate::text;
use crate::text::Text;

static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons");

/// The Markdown file of a lesson that is a folder.
pub const MAIN_FILE: &str = "lesson.md";
/// The folders that may stand beside it.
pub const SUBFOLDERS: [&str; 3] = ["solutions", "wrong", "races"];

/// Whether a Markdown text means to be a lesson: its front matter has a format number.
pub fn is_lesson(source: &str) -> bool {
    let is_format =
        |(key, value, _): (&str, &str, _)| key == "format" && value.parse::<u32>().is_ok();
    source.starts_with("---")
        && matches!(blocks(source).first(), Some(Block { part: Part::FrontMatter, range, .. })
            if settings(&source[..range.end]).any(is_format))
}

/// The ids of the built-in lessons: the course in its order, then the unnumbered assignments.
pub fn built_in_ids() -> Vec<&'static str> {
    built_in_folders().into_iter().map(|folder| id_of(folder.path())).collect()
}

/// The id and source of each scenario in the course's `races` folders, in the course's order.
pub fn built_in_races() -> impl Iterator<Item = (&'static str, &'static str)> {
    let folders = LESSONS.dirs().filter_map(|lesson| lesson.get_dir(lesson.path().join("races")));
    let files = folders.flat_map(Dir::files);
    files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

fn built_in_folders() -> Vec<&'static Dir<'static>> {
    let is_lesson = |folder: &&Dir| folder.contains(folder.path().join(MAIN_FILE));
    let mut folders: Vec<_> = LESSONS.dirs().filter(is_lesson).collect();
    folders.sort_by_key(|folder| folder.path());
    folders
}

/// A folder's name, less a number such as `06-`.
fn id_of(folder: &Path) -> &str {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or("lesson");
    match name.split_once('-') {
        Some((number, id)) if number.parse::<u8>().is_ok() => id,
        _ => name,
    }
}

impl Lesson {
    /// `None` if no built-in lesson has this id.
    pub fn built_in(id: &str) -> Option<Result<Lesson, Vec<Fault>>> {
        let folder = built_in_folders().into_iter().find(|folder| id_of(folder.path()) == id)?;
        let source = LESSONS.get_file(folder.path().join(MAIN_FILE))?.contents_utf8()?;
        let files = folder.dirs().flat_map(Dir::files);
        let beside = files.filter_map(|file| Some((file.path(), file.contents_utf8()?)));
        Some(Lesson::from_folder(folder.path(), source, beside))
    }

    /// Reads a folder's [`MAIN_FILE`], with the path and text of each file in its [`SUBFOLDERS`].
    pub fn from_folder<'a>(
        folder: &Path,
        source: &str,
        beside: impl IntoIterator<Item = (&'a Path, &'a str)>,
    ) -> Result<Lesson, Vec<Fault>> {
        let file = folder.join(MAIN_FILE).display().to_string();
        // The current folder has no name of its own.
        let named = std::path::absolute(folder.join(".")).unwrap_or_default();
        let mut lesson = Lesson::parse(&file, id_of(&named), source)?;
        let mut beside: Vec<_> = beside.into_iter().collect();
        // By stem, so that `take.redis` comes before `take.other.redis` and is the one shown.
        beside.sort_by_key(|(path, _)| path.file_stem());
        let add = |(path, source): (&Path, &str)| {
            let cause = lesson.add_file(path, source).err()?;
            Some(Fault::new(&path.display().to_string(), 0, cause))
        };
        let faults: Vec<_> = beside.into_iter().filter_map(add).collect();
        if faults.is_empty() { Ok(lesson) } else { Err(faults) }
    }

    fn add_file(&mut self, path: &Path, source: &str) -> Result<(), Text> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let id = name.split('.').next().unwrap_or_default();
        let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
        let (file, source) = (path.display().to_string(), source.to_owned());
        if is_in("races") {
            self.races.insert(id.into(), Script { file, line: 1, source, hidden: false });
            return Ok(());
        }
        let exercise = self.sections.iter_mut().find_map(|section| match section {
            Section::Exercise(exercise) if exercise.id == id => Some(exercise),
            _ => None,
        });
        let exercise = exercise.ok_or_else(|| {
            text!("the lesson has no exercise named {id}", "课程里没有名为 {id} 的练习")
        })?;
        if is_in("wrong") {
            exercise.wrong.push((named_check(&source)?, Sample { file, line: 1, source }));
        } else {
            exercise.solutions.push(Sample { file, line: 1, source });
        }
        Ok(())
    }
}

fn named_check(wrong_answer: &str) -> Result<String, Text> {
    let named = |line: &str| {
        let comment = line.strip_prefix('#').or(line.strip_prefix("//"))?;
        Some(comment.trim().strip_prefix("fails:")?.trim().to_owned())
    };
    wrong_answer.lines().find_map(named).ok_or_else(|| {
        text!(
            "a wrong answer needs a line \"# fails: CHECK\" that names the check it must fail",
            "错误答案里要有一行“# fails: 检查名”，指明它应当通不过哪项检查"
        )
    })
}
