//! What the names of files say: whose they are, which exercise they answer, what is in them.

/// A name that Moodle or Canvas gave to a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// Canvas's number for the file.
    pub attachment: Option<&'a str>,
    /// What the student called it. Empty for a folder.
    pub file: &'a str,
}

impl<'a> Stamp<'a> {
    /// `<Full name>_<participant id>_assignsubmission_file[_<file>]`.
    pub fn moodle(name: &'a str) -> Option<Self> {
        let (student, rest) = name.split_once("_assignsubmission_")?;
        let (name, id) = student.rsplit_once('_').filter(|(_, id)| is_number(id))?;
        let file = rest.split_once('_').map_or("", |(_, file)| file);
        Some(Stamp { id, name, attachment: None, file })
    }

    /// `<lastfirst>[_LATE]_<user id>_<attachment id>_<file>`.
    pub fn canvas(name: &'a str) -> Option<Self> {
        let (name, rest) = name.split_once('_').filter(|(name, _)| !is_number(name))?;
        let rest = rest.strip_prefix("LATE_").or(rest.strip_prefix("late_")).unwrap_or(rest);
        let (id, rest) = rest.split_once('_').filter(|(id, _)| is_number(id))?;
        let (attachment, file) = rest.split_once('_').filter(|(number, _)| is_number(number))?;
        Some(Stamp { id, name, attachment: Some(attachment), file })
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a file or folder of this name was left by a system or an editor.
pub fn is_litter(name: &str) -> bool {
    let is_known = |known: &&str| known.eq_ignore_ascii_case(name);
    name.starts_with('.')
        || name.starts_with("~$")
        || ["__MACOSX", "Thumbs.db", "desktop.ini", "node_modules"].iter().any(is_known)
}

pub(super) fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(super) fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}

/// The exercise that a file is named for: `lock.txt`, `Lock.redis.txt`, `lock/answer.md`, or
/// `lock-1.txt` and `lock (1).txt` as Canvas and browsers number them.
pub(super) fn exercise_of(path: &str, ids: &[&str]) -> Option<usize> {
    let find = |name: &str| ids.iter().position(|id| id.eq_ignore_ascii_case(name));
    path.rsplit('/').find_map(|name| {
        let name = name.split('.').next()?;
        let numbered = name.trim_end_matches(')').rsplit_once(['-', '(']);
        let unnumbered = numbered.filter(|(_, number)| is_number(number));
        find(name).or_else(|| find(unnumbered?.0.trim_end()))
    })
}
