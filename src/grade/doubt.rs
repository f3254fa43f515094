//! Signs that marks were lost to the way a file was read, and not to what the student knows.

use memchr::memmem;
use redlab_engine::Bytes;
use redlab_engine::commands::is_redis_command;

use super::paper::{Paper, Part};
use super::stray::is_capitalised;
use crate::notation::Record;
use crate::text;
use crate::text::Text;

pub(super) fn mentions(record: &Record, keys: &[Bytes]) -> bool {
    let holds_key = |word: &Bytes| keys.iter().any(|key| memmem::find(word, key).is_some());
    record.argv.iter().skip(1).any(holds_key)
}

/// A command on these keys that was passed over: in a list item, in backticks, outside the fences.
pub(super) fn unread_line(
    paper: &Paper,
    part: Part,
    keys: &[Bytes],
    is_attempted: bool,
) -> Option<Text> {
    let is_unread = |number: usize| {
        paper.record_at(number).is_none()
            && paper.placeholders.binary_search(&number).is_err()
            && paper.shows(part, number)
    };
    let names_key = |line: &[u8], key: &Bytes| {
        memmem::find_iter(line, key).any(|at| ends_in_command(&line[..at], is_attempted))
    };
    let unread = paper
        .code_lines()
        .find(|(number, line)| is_unread(*number) && keys.iter().any(|key| names_key(line, key)));
    // What follows a label was run, but perhaps with words of a remark, or twice.
    let labelled = || paper.strays_of(part).find(|s| s.is_labelled && mentions(&s.record, keys));
    unread.map(|(line, _)| line).or_else(|| Some(labelled()?.record.line)).map(misread)
}

pub(super) fn misread(line: usize) -> Text {
    text!(
        "line {line} looks like an answer, but does not stand alone as a command, so it may have been misread",
        "第 {line} 行像是答案，但没有写成一条独立的命令，因此可能没有被正确识别"
    )
}

/// A call of redis-cli in a loop, with variables or with a script's file, or an `:eval`.
pub(super) fn shell_call(
    paper: &Paper,
    part: Part,
    keys: &[Bytes],
    is_attempted: bool,
) -> Option<Text> {
    let holds = |line: &[u8], word: &[u8]| memmem::find(line, word).is_some();
    let is_lost = |&(number, line): &(usize, &[u8])| {
        let is_call = match paper.record_at(number) {
            Some(record) => record.request().is_some() && holds(line, b":eval"),
            None => holds(line, b"redis-cli"),
        };
        is_call && keys.iter().any(|key| holds(line, key))
            || !is_attempted && paper.shell_calls.binary_search(&number).is_ok()
    };
    let (line, _) = paper.code_lines().filter(is_lost).find(|(at, _)| paper.shows(part, *at))?;
    Some(text!(
        "line {line} needs a shell or another file, so it was not run",
        "第 {line} 行需要 shell 或其他文件，因此没有执行"
    ))
}

/// Beside a real attempt, a command in the middle of a line is only talk about it.
fn ends_in_command(before: &[u8], is_attempted: bool) -> bool {
    let end = before.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |at| at + 1);
    let start = before[..end].iter().rposition(|b| !b.is_ascii_alphabetic()).map_or(0, |at| at + 1);
    let (lead, word) = (&before[..start], &before[start..end]);
    let is_first = lead.is_ascii() && !lead.iter().any(u8::is_ascii_alphabetic);
    let is_set_off = word.iter().all(u8::is_ascii_uppercase)
        || lead.trim_ascii_end().last().is_some_and(|last| !last.is_ascii_alphanumeric());
    is_redis_command(word)
        && if is_attempted { is_first && !is_capitalised(word) } else { is_first || is_set_off }
}

/// A command on these keys whose text cannot be what the task asked for, as the file is not UTF-8.
pub(super) fn other_encoding(paper: &Paper, part: Part, keys: &[Bytes]) -> Option<Text> {
    let has_wide_key = keys.iter().any(|key| !key.is_ascii());
    let is_garbled = |record: &&Record| {
        record.has_other_encoding
            && record.argv.iter().any(|word| str::from_utf8(word).is_err())
            && (has_wide_key || mentions(record, keys))
    };
    let line = paper.records_of(part).find(is_garbled)?.line;
    Some(text!(
        "line {line} is not UTF-8: save the file as UTF-8 and grade it again",
        "第 {line} 行不是 UTF-8 编码：请把文件另存为 UTF-8 后重新评分"
    ))
}

/// Whether the few commands in it may just be lines that start with a word such as `set`.
pub(super) fn is_mostly_prose(paper: &Paper) -> bool {
    let commands = paper.records.len() - paper.asides.len();
    !paper.is_certain && 2 * commands < paper.code_lines().count()
}
