//! The byte string that keys, members, values and arguments are all made of.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

const INLINE: usize = 22;
/// What the allocator and the reference counts add to a string on the heap.
const HEAP_OVERHEAD: usize = 32;
/// A growing string doubles up to this size and then grows by it, as Redis's SDS does.
const GROWTH_STEP: usize = 1 << 20;

/// A binary-safe string that is cheap to clone: short ones lie inline, long ones are shared.
#[derive(Clone)]
pub struct Bytes(Storage);

#[derive(Clone)]
enum Storage {
    Inline(u8, [u8; INLINE]),
    Shared(Rc<[u8]>),
    /// Edited in place (APPEND, SETBIT), so it keeps spare room.
    Buffer(Rc<Vec<u8>>),
}

impl Bytes {
    pub const EMPTY: Bytes = Bytes(Storage::Inline(0, [0; INLINE]));

    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE {
            return Self::on_heap(bytes);
        }
        let mut inline = [0; INLINE];
        inline[..bytes.len()].copy_from_slice(bytes);
        Bytes(Storage::Inline(bytes.len() as u8, inline))
    }

    pub(crate) fn on_heap(bytes: &[u8]) -> Self {
        Bytes(Storage::Shared(bytes.into()))
    }

    pub(crate) fn buffer(bytes: Vec<u8>) -> Self {
        Bytes(Storage::Buffer(Rc::new(bytes)))
    }

    pub(crate) fn is_inline(&self) -> bool {
        matches!(self.0, Storage::Inline(..))
    }

    pub(crate) fn is_buffer(&self) -> bool {
        matches!(self.0, Storage::Buffer(_))
    }

    /// How long the string can grow before it needs more memory.
    pub fn capacity(&self) -> usize {
        match &self.0 {
            Storage::Buffer(buffer) => buffer.capacity(),
            _ => self.len(),
        }
    }

    /// Opens the string for editing, padded with zeros to at least `len` bytes.
    pub(crate) fn edit(&mut self, len: usize) -> &mut Vec<u8> {
        let capacity = match self.capacity() {
            0 => len,
            enough if enough >= len => enough,
            _ => len + len.min(GROWTH_STEP),
        };
        if !matches!(&self.0, Storage::Buffer(buffer) if Rc::strong_count(buffer) == 1) {
            // Zeroed memory is free until it is touched, which suits a sparse bitmap.
            let mut copy = vec![0; capacity];
            copy[..self.len()].copy_from_slice(self);
            copy.truncate(len.max(self.len()));
            *self = Self::buffer(copy);
        }
        let Storage::Buffer(buffer) = &mut self.0 else {
            unreachable!("made a buffer above");
        };
        let buffer = Rc::make_mut(buffer);
        buffer.reserve_exact(capacity - buffer.len());
        buffer.resize(len.max(buffer.len()), 0);
        buffer
    }

    /// The memory that the string takes beyond its own 24 bytes.
    pub(crate) fn weight(&self) -> usize {
        match self.len() {
            0..=INLINE => 0,
            len => len + HEAP_OVERHEAD,
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Storage::Shared(bytes) => bytes,
            Storage::Buffer(bytes) => bytes,
        }
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self::new(bytes)
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        Self::new(text.as_bytes())
    }
}

impl From<String> for Bytes {
    fn from(text: String) -> Self {
        Self::new(text.as_bytes())
    }
}

impl From<i64> for Bytes {
    fn from(number: i64) -> Self {
        itoa::Buffer::new().format(number).into()
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Bytes {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Bytes {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            // The padding is zeros, so whole arrays can be compared without a call to memcmp.
            (Storage::Inline(a_len, a), Storage::Inline(b_len, b)) => a_len == b_len && a == b,
            _ => **self == **other,
        }
    }
}

impl Eq for Bytes {}

impl PartialOrd for Bytes {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Bytes {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl Hash for Bytes {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (**self).hash(hasher);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}
