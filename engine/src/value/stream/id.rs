//! The ID of a stream entry: a time and a sequence number.

use std::fmt;

use crate::bytes::Bytes;
use crate::reply::Reply;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub ms: u64,
    pub seq: u64,
}

impl Id {
    pub const MIN: Id = Id { ms: 0, seq: 0 };
    pub const MAX: Id = Id { ms: u64::MAX, seq: u64::MAX };

    pub(crate) fn next(self) -> Option<Id> {
        self.number().checked_add(1).map(Id::of_number)
    }

    pub(crate) fn previous(self) -> Option<Id> {
        self.number().checked_sub(1).map(Id::of_number)
    }

    pub(super) fn number(self) -> u128 {
        u128::from(self.ms) << 64 | u128::from(self.seq)
    }

    fn of_number(number: u128) -> Id {
        Id { ms: (number >> 64) as u64, seq: number as u64 }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.ms, self.seq)
    }
}

impl From<Id> for Bytes {
    fn from(id: Id) -> Self {
        use std::io::Write;
        // Two numbers of up to 20 digits and a dash, without a trip to the allocator.
        let mut text = [0; 41];
        let mut rest = &mut text[..];
        write!(rest, "{id}").expect("every ID fits");
        let unused = rest.len();
        Bytes::new(&text[..text.len() - unused])
    }
}

impl From<Id> for Reply {
    fn from(id: Id) -> Self {
        Reply::Bulk(id.into())
    }
}
