//! What the blocking commands share: timeouts, and the arguments of LMPOP and ZMPOP.

use rustc_apfloat::{Float, Round};

use crate::args::Args;
use crate::bytes::Bytes;
use crate::error::{Error, Result};
use crate::number::{LongDouble, parse_integer, parse_long_double};

const OUT_OF_RANGE: Error = Error::new("ERR timeout is out of range");

/// When a wait of this many seconds, fractions allowed, ends. Zero waits for ever.
pub(super) fn deadline_in_seconds(timeout: &Bytes, now: i64) -> Result<Option<i64>> {
    let not_float = Error::new("ERR timeout is not a float or out of range");
    let seconds = parse_long_double(timeout).ok_or(not_float)?;
    let millis = (seconds * LongDouble::from_u128(1000).value).value;
    // The conversion saturates, and the largest integer is out of range.
    deadline(millis.to_i128_r(64, Round::TowardPositive, &mut false).value as i64, now)
}

/// When a wait of this many whole milliseconds ends. Zero waits for ever.
pub(super) fn deadline_in_millis(timeout: &Bytes, now: i64) -> Result<Option<i64>> {
    let not_integer = Error::new("ERR timeout is not an integer or out of range");
    deadline(parse_integer(timeout).ok_or(not_integer)?, now)
}

fn deadline(millis: i64, now: i64) -> Result<Option<i64>> {
    match millis {
        ..0 => Err(Error::new("ERR timeout is negative")),
        0 => Ok(None),
        1.. => now.checked_add(millis).map(Some).ok_or(OUT_OF_RANGE),
    }
}

/// `numkeys key [key ...] <end> [COUNT count]`. The blocking forms read their timeout after this.
pub(super) struct MultiPop<'a, End> {
    pub keys: &'a [Bytes],
    pub end: End,
    pub count: usize,
}

impl<'a, End> MultiPop<'a, End> {
    /// `end` reads the word that says where to pop: LEFT or RIGHT, MIN or MAX.
    pub fn parse(args: &mut Args<'a>, end: impl FnOnce(&Bytes) -> Result<End>) -> Result<Self> {
        let numkeys = args.bytes()?.count(1, "ERR numkeys should be greater than 0")?;
        let keys = args.take(numkeys)?;
        let end = end(args.bytes()?)?;
        let mut count = 1;
        if args.flag("COUNT") {
            count = args.bytes()?.count(1, "ERR count should be greater than 0")?;
        }
        args.finish()?;
        Ok(MultiPop { keys, end, count })
    }
}
