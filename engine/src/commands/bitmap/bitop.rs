//! BITOP. A shorter string counts as padded with zeros.

use crate::args::Args;
use crate::bytes::Bytes;
use crate::commands::string::length;
use crate::context::{Context, Outcome};
use crate::error::{Error, Result};
use crate::value::Value;

/// The strings are combined a block at a time, so that the work stays in the cache.
const BLOCK: usize = 1024;
type Block = [u8; BLOCK];

pub(super) fn bitop(cx: &mut Context, args: &mut Args) -> Outcome {
    let (name, destination, keys) = (args.bytes()?.keyword(), args.bytes()?, args.rest());
    let combine: fn(&[&[u8]], usize) -> Block = match &*name {
        "NOT" if keys.len() != 1 => {
            return Err(Error::new("ERR BITOP NOT must be called with a single source key."));
        }
        "DIFF" | "DIFF1" | "ANDOR" if keys.len() < 2 => {
            return Err(format!(
                "ERR BITOP {} must be called with at least two source keys.",
                &*name
            )
            .into());
        }
        "AND" => |all, at| fold(all, at, u8::MAX, |a, b| a & b),
        "OR" => any,
        "XOR" => |all, at| fold(all, at, 0, |a, b| a ^ b),
        "NOT" => |all, at| fold(all, at, 0, |_, b| !b),
        "DIFF" => |all, at| mix(any(&all[1..], at), all[0], at, |others, first| first & !others),
        "DIFF1" => |all, at| mix(any(&all[1..], at), all[0], at, |others, first| others & !first),
        "ANDOR" => |all, at| mix(any(&all[1..], at), all[0], at, |others, first| others & first),
        "ONE" => exactly_one,
        _ => return Err(Error::SYNTAX),
    };
    let len =
        keys.iter().try_fold(0, |longest, key| length(cx, key).map(|len| len.max(longest)))?;
    let reused = if keys.contains(destination) { 0 } else { length(cx, destination).unwrap_or(0) };
    cx.db.reserve(len.saturating_sub(reused))?;
    // Fresh memory costs more than the work does, so an earlier result's is used again.
    let old = (len == 0 || reused > 0).then(|| cx.db.remove(destination)).flatten();
    if len == 0 {
        return Ok(len.into());
    }
    let mut result = if let Some(Value::String(old)) = old { old.into_room() } else { Vec::new() };
    result.shrink_to(len);
    result.reserve_exact(len);

    let read = |key| Ok(cx.db.get::<Bytes>(key)?.map_or(&[][..], |value| value));
    let sources = keys.iter().map(read).collect::<Result<Vec<_>>>()?;
    for at in (0..len).step_by(BLOCK) {
        result.extend_from_slice(&combine(&sources, at)[..BLOCK.min(len - at)]);
    }
    cx.db.set(destination, Value::String(Bytes::buffer(result)), None);
    Ok(len.into())
}

fn any(sources: &[&[u8]], at: usize) -> Block {
    fold(sources, at, 0, |a, b| a | b)
}

fn exactly_one(sources: &[&[u8]], at: usize) -> Block {
    let (mut seen, mut repeated) = ([0; BLOCK], [0; BLOCK]);
    for source in sources {
        repeated = mix(repeated, &mix(seen, source, at, |a, b| a & b), 0, |a, b| a | b);
        seen = mix(seen, source, at, |a, b| a | b);
    }
    mix(seen, &repeated, 0, |seen, repeated| seen & !repeated)
}

fn fold(sources: &[&[u8]], at: usize, start: u8, operator: impl Fn(u8, u8) -> u8) -> Block {
    sources.iter().fold([start; BLOCK], |block, source| mix(block, source, at, &operator))
}

/// Combines a block with the bytes of `source` from `at` on.
#[inline]
fn mix(mut block: Block, source: &[u8], at: usize, operator: impl Fn(u8, u8) -> u8) -> Block {
    let source = source.get(at..).unwrap_or_default();
    let (covered, padded) = block.split_at_mut(source.len().min(BLOCK));
    covered.iter_mut().zip(source).for_each(|(a, &b)| *a = operator(*a, b));
    padded.iter_mut().for_each(|a| *a = operator(*a, 0));
    block
}
