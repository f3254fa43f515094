//! The `FIELDS numfields field ...` block of the newer hash commands.

use crate::args::Args;
use crate::bytes::Bytes;
use crate::error::{Error, Result};

/// Reads the block where it is all that is left.
pub(super) fn only<'a>(args: &mut Args<'a>) -> Result<&'a [Bytes]> {
    if !args.flag("FIELDS") {
        return Err(Error::new(
            "ERR Mandatory argument FIELDS is missing or not at the right position",
        ));
    }
    if args.bytes()?.count(1, "ERR Number of fields must be a positive integer")? != args.len() {
        return Err(Error::new("ERR The `numfields` parameter must match the number of arguments"));
    }
    Ok(args.rest())
}

/// The block where options may stand before and after it. Commands word its errors differently.
pub(super) struct Block {
    pub words_per_field: usize,
    /// The error, if too few words follow FIELDS.
    pub too_short: fn(&Args) -> Option<Error>,
    pub bad_count: &'static str,
}

impl Block {
    /// Reads all the arguments. `option` is given each other word, and says if it knows it.
    pub fn read<'a>(
        &self,
        args: &mut Args<'a>,
        mut option: impl FnMut(&str, &mut Args<'a>) -> Result<bool>,
    ) -> Result<&'a [Bytes]> {
        let mut fields = None;
        while let Some(word) = args.optional() {
            match &*word.keyword() {
                "FIELDS" if fields.is_some() => {
                    return Err(Error::new("ERR FIELDS keyword specified multiple times"));
                }
                "FIELDS" => fields = Some(self.words(args)?),
                other if option(other, args)? => {}
                _ => return Err(Error::quoting("ERR unknown argument: ", word, "")),
            }
        }
        fields.ok_or(Error::new("ERR missing FIELDS argument"))
    }

    fn words<'a>(&self, args: &mut Args<'a>) -> Result<&'a [Bytes]> {
        (self.too_short)(args).map_or(Ok(()), Err)?;
        let count =
            args.bytes()?.integer_in(1..=i32::MAX.into()).or(Err(Error::new(self.bad_count)))?;
        args.take(count as usize * self.words_per_field)
            .or(Err(Error::new("ERR wrong number of arguments")))
    }
}
