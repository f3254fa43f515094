//! 64-bit floats: scores and timeouts.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, FloatConvert};

use super::parse_long_double;
use crate::bytes::Bytes;

/// Reads a float, refusing NaN and anything too large or too small to hold.
pub fn parse_double(text: &[u8]) -> Option<f64> {
    let number = parse_whole(text)?;
    let exponent_marks: &[u8] = if is_hexadecimal(text) { b"pP" } else { b"eE" };
    let mut significand = text.iter().take_while(|byte| !exponent_marks.contains(byte));
    let out_of_range = (number.is_infinite() || number == 0.0)
        && significand.any(|byte| matches!(byte, b'1'..=b'9'));
    (!out_of_range).then_some(number)
}

/// Reads the end of a range: nothing is 0, spaces may lead, and too large a number is infinite.
pub(crate) fn parse_double_loosely(text: &[u8]) -> Option<f64> {
    if text.is_empty() { Some(0.0) } else { parse_whole(text.trim_ascii_start()) }
}

fn parse_whole(text: &[u8]) -> Option<f64> {
    if is_hexadecimal(text) {
        let number: Double = parse_long_double(text)?.convert(&mut false).value;
        return Some(f64::from_bits(number.to_bits() as u64));
    }
    str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| !number.is_nan())
}

fn is_hexadecimal(text: &[u8]) -> bool {
    matches!(text, [b'0', b'x' | b'X', ..] | [_, b'0', b'x' | b'X', ..])
}

/// Writes a float with the fewest digits that read back the same.
pub fn format_double(number: f64) -> Bytes {
    if !number.is_finite() || number == 0.0 {
        return number.to_string().to_lowercase().into();
    }
    if number.fract() == 0.0 && number.abs() <= (1_u64 << 62) as f64 {
        return (number as i64).into();
    }
    let scientific = format!("{number:e}");
    let (significand, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or_default();
    let digits = significand.bytes().filter(u8::is_ascii_digit).count() as i32;
    let last_digit = exponent - digits + 1;
    let is_plain = match last_digit {
        0.. => exponent < digits + 7,
        _ => last_digit > -7 || exponent.abs() < 4,
    };
    if is_plain { number.to_string().into() } else { format!("{significand}e{exponent:+}").into() }
}
