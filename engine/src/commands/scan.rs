//! The arguments and the reply that SCAN, SSCAN, HSCAN and ZSCAN share.

use crate::args::Args;
use crate::bytes::Bytes;
use crate::error::{Error, Result, until_nul};
use crate::glob;
use crate::number::parse_unsigned;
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
    pub fn cursor(args: &mut Args) -> Result<u64> {
        parse_unsigned(until_nul(args.bytes()?)).ok_or(Error::new("ERR invalid cursor"))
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
