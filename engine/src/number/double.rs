//! 64-bit floats: scores, weights and coordinates.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::float_text::{is_hexadecimal, is_zero_or_infinity, parse_float};
use super::grisu;
use crate::bytes::Bytes;

/// Whole numbers up to this are written as integers.
const MAX_INTEGER: f64 = (1_u64 << 62) as f64;
/// The most zeros that are written to avoid an exponent.
const ZEROS: &[u8] = b"0000000";

/// Reads a float, refusing NaN and anything too large or too small to hold.
pub fn parse_double(text: &[u8]) -> Option<f64> {
    let number = parse_rounding(text)?;
    ((number.is_finite() && number != 0.0) || is_zero_or_infinity(text)).then_some(number)
}

/// Reads the end of a range: nothing is 0, spaces may lead, and too large a number is infinite.
pub(crate) fn parse_double_loosely(text: &[u8]) -> Option<f64> {
    match text.iter().position(|byte| !matches!(byte, b' ' | b'\t'..=b'\r')) {
        Some(start) => parse_rounding(&text[start..]),
        None => text.is_empty().then_some(0.0),
    }
}

fn parse_rounding(text: &[u8]) -> Option<f64> {
    if is_hexadecimal(text) {
        return parse_float(text).map(|number: Double| f64::from_bits(number.to_bits() as u64));
    }
    str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| !number.is_nan())
}

/// Writes a float with Redis's digits, and with an exponent where Redis has one.
pub fn format_double(number: f64) -> Bytes {
    if !number.is_finite() || (number == 0.0 && number.is_sign_negative()) {
        return number.to_string().to_lowercase().into();
    }
    if number.abs() <= MAX_INTEGER && number as i64 as f64 == number {
        return (number as i64).into();
    }
    let (digits, last_place) = grisu::digits(number.abs());
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    let first_place = last_place + digits.len() as i32 - 1;
    let sign: &[u8] = if number < 0.0 { b"-" } else { b"" };
    match (first_place, last_place) {
        (_, 0..=7) => join(&[sign, digits, &ZEROS[..last_place as usize]]),
        (0.., -6..0) | (0..=3, ..0) => {
            let (whole, fraction) = digits.split_at(first_place as usize + 1);
            join(&[sign, whole, b".", fraction])
        }
        (_, -6..0) | (-3..0, _) => {
            join(&[sign, b"0.", &ZEROS[..(-1 - first_place) as usize], digits])
        }
        _ => {
            let (first, rest) = digits.split_at(1);
            let point: &[u8] = if rest.is_empty() { b"" } else { b"." };
            let marker: &[u8] = if first_place < 0 { b"e" } else { b"e+" };
            join(&[sign, first, point, rest, marker, &Bytes::from(i64::from(first_place))])
        }
    }
}

/// Joins the parts of a number without asking for memory.
fn join(parts: &[&[u8]]) -> Bytes {
    let (mut text, mut len) = ([0; 32], 0);
    for part in parts {
        text[len..len + part.len()].copy_from_slice(part);
        len += part.len();
    }
    Bytes::new(&text[..len])
}
