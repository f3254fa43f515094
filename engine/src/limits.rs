//! How much a client may ask of the engine. All are counted, never timed, so runs repeat exactly.

/// Enough for the deepest script, even unoptimised. A main thread has only 1 MiB on Windows.
pub const STACK: usize = 16 << 20;

/// The longest string that Redis allows.
pub(crate) const MAX_STRING: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of data in all databases together.
    pub memory: usize,
    /// Bytes in one reply, with 32 more for each of its items.
    pub reply: usize,
    /// Steps in one Lua script. A step is an instruction, or as much work in a library function.
    pub script_work: u64,
    /// Bytes that one Lua script may hold. The script cache may hold as many.
    pub script_memory: usize,
}

impl Default for Limits {
    /// Room for one longest string and its reply, in a process of 2 GiB.
    fn default() -> Self {
        Limits {
            memory: 768 << 20,
            reply: MAX_STRING + (1 << 20),
            script_work: 300_000_000,
            script_memory: 192 << 20,
        }
    }
}
