//! The arguments and the reply that SCAN, SSCAN, HSCAN and ZSCAN share.

use crate::args::Args;
use crate::bytes::Bytes;
use crate::error::{Error, Result, until_nul};
use crate::glob;
use crate::reply::Reply;
use crate::value::Kind;

pub(super) struct Scan<'a> {
    pub count: usize,
    pattern: Option<&'a Bytes>,
    /// SCAN's TYPE option.
    pub type_name: Option<&'a Bytes>,
    /// HSCAN's NOVALUES option.
    pub no_values: bool,
}

impl<'a> Scan<'a> {
    /// Reads a cursor as C's `strtoull` would, except that Redis refuses plain negative numbers.
    pub fn cursor(args: &mut Args) -> Result<u64> {
        let word = until_nul(args.bytes()?);
        let text = str::from_utf8(word).unwrap_or_default().trim_ascii_start();
        let cursor = match (crate::number::parse_integer(word), text.strip_prefix('-')) {
            (Some(number), _) => u64::try_from(number).ok(),
            (None, Some(digits)) if !digits.starts_with('+') => {
                digits.parse().ok().map(u64::wrapping_neg)
            }
            (None, _) => text.parse().ok(),
        };
        cursor.ok_or(Error::new("ERR invalid cursor"))
    }

    /// Reads the options for scanning a value of this kind, or the keyspace.
    pub fn options(args: &mut Args<'a>, of: Option<Kind>) -> Result<Self> {
        let mut scan = Scan { count: 10, pattern: None, type_name: None, no_values: false };
        while let Some(option) = args.keyword() {
            match &*option {
                "COUNT" => match args.integer()? {
                    count @ 1.. => scan.count = count as usize,
                    _ => return Err(Error::SYNTAX),
                },
                "MATCH" => scan.pattern = Some(args.bytes()?),
                "TYPE" if of.is_none() => scan.type_name = Some(args.bytes()?),
                "NOVALUES" if of == Some(Kind::Hash) => scan.no_values = true,
                "NOVALUES" => {
                    return Err(Error::new("ERR NOVALUES option can only be used in HSCAN"));
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(scan)
    }

    pub fn selects(&self, name: &Bytes) -> bool {
        self.pattern.is_none_or(|pattern| glob::selects(pattern, name))
    }

    pub fn reply(next_cursor: u64, found: Reply) -> Reply {
        Reply::list([Bytes::from(next_cursor as i64).into(), found])
    }
}
