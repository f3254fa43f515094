//! The command table. Each family keeps its entries beside its handlers.

mod blocking;
mod scan;
mod string;

mod lookup;

use std::sync::LazyLock;

use crate::command::{Command, Family};

pub use lookup::Refusal;

const FAMILIES: &[(Family, &[Command])] = &[(Family::String, string::COMMANDS)];

static TABLE: LazyLock<lookup::Table> = LazyLock::new(|| lookup::Table::new(FAMILIES));

/// Every supported command, family by family.
pub fn all() -> &'static [Command] {
    TABLE.commands()
}

/// The command that a line's first words name, in any letter case.
pub fn find(argv: &[impl AsRef<[u8]>]) -> Result<&'static Command, Refusal> {
    TABLE.find(argv)
}

/// Whether real Redis has a command that starts with this word, supported here or not.
pub fn is_redis_command(word: &[u8]) -> bool {
    !matches!(find(&[word]), Err(Refusal::Unknown))
}
