//! How much a client may ask of the engine. All are counted, never timed, so runs repeat exactly.

/// The longest string that Redis allows.
pub(crate) const MAX_STRING: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of data in all databases together.
    pub memory: usize,
    /// Bytes in one reply, with 32 more for each of its items.
    pub reply: usize,
}

impl Default for Limits {
    /// Room for one longest string and its reply, in a process of 2 GiB.
    fn default() -> Self {
        Limits { memory: 768 << 20, reply: MAX_STRING + (1 << 20) }
    }
}
