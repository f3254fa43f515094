//! Deciding from their paths which files belong to which student.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::names::{Stamp, exercise_of, is_litter, stem};
use super::one_line;
use super::upload::{is_known_kind, refusal_by_name};

/// More files than this under the only Canvas id are a class, not one student's drafts.
const MAX_LONE_DRAFTS: usize = 3;

/// A PATH of the command line, with all that it holds.
pub struct Input<T> {
    /// Absolute.
    pub path: PathBuf,
    pub kind: InputKind,
    /// A lone file is its own one entry.
    pub entries: Vec<Entry<T>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InputKind {
    File,
    Folder,
    Zip,
}

pub struct Entry<T> {
    /// From the input down.
    pub path: Vec<String>,
    /// How to read it. `None` for a folder.
    pub file: Option<T>,
}

pub struct Student<T> {
    pub id: String,
    pub name: String,
    /// By the names that the student gave them.
    pub files: Vec<(String, T)>,
}

pub struct Roster<T> {
    /// In order of name.
    pub students: Vec<Student<T>>,
    /// The command line names one student's work, not a class.
    pub is_single: bool,
}

impl<T> Roster<T> {
    pub fn of_class(mut inputs: Vec<Input<T>>, exercises: &[&str]) -> Self {
        inputs.iter_mut().for_each(Input::tidy);
        let trusts_canvas = are_canvas_names_sound(&inputs, exercises);
        let mut lone_names = HashMap::<String, usize>::new();
        for name in inputs.iter().filter_map(Input::lone_name) {
            *lone_names.entry(name.into()).or_default() += 1;
        }
        let mut is_single = inputs.len() == 1;
        let mut students = BTreeMap::new();
        for mut input in inputs {
            // `alice/ bob/`, each with its `homework.txt`, are two students and not two classes.
            let is_one_of_a_kind = input.lone_name().is_some_and(|name| lone_names[name] > 1);
            let (place, is_student) = input.settle(exercises, is_one_of_a_kind);
            is_single &= is_student;
            for entry in input.entries {
                enrol(&mut students, &place, entry, trusts_canvas);
            }
        }
        let mut students: Vec<_> = students.into_values().collect();
        students.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        Roster { students, is_single }
    }

    /// Everything is this student's.
    pub fn of_one(name: &str, inputs: Vec<Input<T>>) -> Self {
        let entries = inputs.into_iter().flat_map(|mut input| {
            input.tidy();
            input.entries
        });
        let files = entries.filter_map(|entry| Some((entry.path.join("/"), entry.file?))).collect();
        let student = Student { id: one_line(name), name: one_line(name), files };
        Roster { students: vec![student], is_single: true }
    }
}

/// Students by id and, unless Moodle or Canvas vouches for the id, by the folder they are found in.
type Register<T> = BTreeMap<(String, PathBuf), Student<T>>;

fn enrol<T>(students: &mut Register<T>, place: &Path, entry: Entry<T>, trusts_canvas: bool) {
    let path = &entry.path;
    let is_file = |depth: usize| depth + 1 == path.len() && entry.file.is_some();
    let stamped = path.iter().enumerate().find_map(|(depth, name)| {
        let canvas = || Stamp::canvas(name).filter(|_| trusts_canvas && is_file(depth));
        Some((depth, Stamp::moodle(name).or_else(canvas)?))
    });
    let (id, name, place, file) = match stamped {
        Some((depth, Stamp { id, name, file, .. })) => {
            let file = if is_file(depth) { file.into() } else { path[depth + 1..].join("/") };
            (id, name, PathBuf::new(), file)
        }
        None if is_file(0) => {
            // `li.txt` and `li.md` are one student's, but not `li.wei` and `li.na`.
            let place = if is_known_kind(&path[0]) { place.into() } else { place.join(&path[0]) };
            (stem(&path[0]), stem(&path[0]), place, path[0].clone())
        }
        None => (&*path[0], &*path[0], place.into(), path[1..].join("/")),
    };
    let student = students.entry((id.into(), place)).or_insert_with(|| Student {
        id: one_line(id),
        name: one_line(name),
        files: Vec::new(),
    });
    student.files.extend(entry.file.map(|source| (file, source)));
}

/// Names such as `hw_2026_1_ann.txt` only look like Canvas's, and would make a class one student.
/// Canvas gives each id one name and each file its own number, and a download has several ids.
fn are_canvas_names_sound<T>(inputs: &[Input<T>], exercises: &[&str]) -> bool {
    let names = inputs.iter().flat_map(|input| &input.entries).filter_map(|e| e.path.last());
    let stamps: Vec<_> = names.filter_map(|name| Stamp::canvas(name)).collect();
    let (mut owners, mut files) = (HashMap::new(), HashMap::new());
    let agree = stamps.iter().all(|stamp| {
        *owners.entry(stamp.id).or_insert(stamp.name) == stamp.name
            && *files.entry((stamp.id, stamp.attachment)).or_insert(stamp.file) == stamp.file
    });
    let drafts = stamps.iter().filter(|stamp| exercise_of(stamp.file, exercises).is_none());
    agree && (owners.len() > 1 || drafts.count() <= MAX_LONE_DRAFTS)
}

impl<T> Input<T> {
    fn is_lone_file(&self) -> bool {
        self.kind == InputKind::File
    }

    /// Sorts the entries, and drops litter and each folder that has something in it.
    fn tidy(&mut self) {
        if self.is_lone_file() {
            return;
        }
        for entry in &mut self.entries {
            if let Some(depth) = entry.path.iter().position(|name| is_litter(name)) {
                entry.path.truncate(depth);
                entry.file = None;
            }
        }
        self.entries.retain(|entry| !entry.path.is_empty());
        self.entries.sort_by(|a, b| b.path.cmp(&a.path));
        self.entries
            .dedup_by(|entry, inner| entry.file.is_none() && inner.path.starts_with(&entry.path));
        self.entries.reverse();
    }

    /// The stem of the only file in a folder or zip.
    fn lone_name(&self) -> Option<&str> {
        match &self.entries[..] {
            [only] if !self.is_lone_file() => Some(stem(&only.path[0])),
            _ => None,
        }
    }

    /// Makes each path start with its student. Returns the folder that the paths then start from,
    /// and whether the input is one student's.
    fn settle(&mut self, exercises: &[&str], is_student: bool) -> (PathBuf, bool) {
        let parent = self.path.parent().unwrap_or(&self.path).to_owned();
        let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let (own, is_zip) = (name_of(&self.path), self.kind == InputKind::Zip);
        if self.is_lone_file() {
            if Stamp::moodle(&name_of(&parent)).is_some() {
                self.put_under(&name_of(&parent));
            }
            return (parent, true);
        }
        let stamp = Stamp::moodle(&own).or_else(|| Stamp::canvas(&own).filter(|_| is_zip));
        if is_student || stamp.is_some() || self.answers_by_file(0, exercises) {
            self.put_under(&match stamp {
                Some(Stamp { id, name, .. }) => format!("{name}_{id}_assignsubmission_file"),
                None if is_zip => stem(&own).into(),
                None => own.clone(),
            });
            return (parent, true);
        }
        if is_zip && self.is_wrapped() && !self.answers_by_file(1, exercises) {
            self.entries.iter_mut().for_each(|entry| drop(entry.path.remove(0)));
        }
        (self.path.clone(), false)
    }

    fn put_under(&mut self, folder: &str) {
        self.entries.iter_mut().for_each(|entry| entry.path.insert(0, folder.into()));
    }

    /// Whether all that can be read at this depth is named for an exercise.
    fn answers_by_file(&self, depth: usize, exercises: &[&str]) -> bool {
        let names = self.entries.iter().filter_map(|entry| entry.path.get(depth));
        let mut readable = names.filter(|name| refusal_by_name(name).is_none()).peekable();
        readable.peek().is_some() && readable.all(|name| exercise_of(name, exercises).is_some())
    }

    /// Whether it is a class in one folder, which is what zipping that folder gives.
    fn is_wrapped(&self) -> bool {
        let at = |depth| -> HashSet<_> { self.entries.iter().map(|e| e.path.get(depth)).collect() };
        let is_moodle = |entry: &Entry<T>| Stamp::moodle(&entry.path[0]).is_some();
        let inner = at(1);
        at(0).len() == 1
            && inner.len() > 1
            && !inner.contains(&None)
            && !is_moodle(&self.entries[0])
    }
}
