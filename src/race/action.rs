//! The steps that a client's program can take.

use redlab_engine::Bytes;

use super::ledger::Note;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Send(Vec<Bytes>),
    /// A step of its own, since the time may be stale when it is used.
    ReadClock,
    Sleep(i64),
    /// Forgets all but the first `keep` steps, and starts again from there after `pause` ms.
    Retry {
        keep: usize,
        pause: i64,
    },
    Enter(String),
    Leave(String),
    Note(String, Note),
    ReadNotes(String),
}

impl Action {
    /// By `now()`, or by TIME, which a script may call too.
    pub fn reads_clock(&self) -> bool {
        let Action::Send(argv) = self else { return *self == Action::ReadClock };
        let is_time = |word: &[u8]| word.eq_ignore_ascii_case(b"TIME");
        let is_call =
            |six: &[u8]| matches!(six, [b'"' | b'\'', name @ .., b'"' | b'\''] if is_time(name));
        argv.first().is_some_and(|name| is_time(name))
            || argv.iter().any(|word| word.windows(6).any(is_call))
    }

    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Action::Send(argv) => argv.iter().map(|word| size_of::<Bytes>() + word.len()).sum(),
                Action::Note(name, note) => name.len() + note.weight(),
                Action::Enter(name) | Action::Leave(name) | Action::ReadNotes(name) => name.len(),
                Action::ReadClock | Action::Sleep(_) | Action::Retry { .. } => 0,
            }
    }
}
