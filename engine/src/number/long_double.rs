//! The 80-bit floats of INCRBYFLOAT, which is why 300 + 0.1 is `300.10000000000000001` on x86-64.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::X87DoubleExtended;

use super::float_text::{is_zero_or_infinity, parse_float};
use crate::bytes::Bytes;

pub(crate) type LongDouble = X87DoubleExtended;

/// Redis reads these numbers through a buffer of this size.
const MAX_TEXT: usize = 5 * 1024;
const DECIMALS: u32 = 17;

/// Reads what C's `strtold` reads, refusing NaN and anything too large or too small to hold.
pub(crate) fn parse_long_double(text: &[u8]) -> Option<LongDouble> {
    if let Some(number) = parse_short_decimal(text) {
        return Some(number);
    }
    let number: LongDouble = (text.len() < MAX_TEXT).then(|| parse_float(text))??;
    (number.is_finite_non_zero() || is_zero_or_infinity(text)).then_some(number)
}

/// The usual case, such as `-12.5`, by one exact division. The library's way is far slower.
fn parse_short_decimal(text: &[u8]) -> Option<LongDouble> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let point = unsigned.iter().position(|&byte| byte == b'.').unwrap_or(unsigned.len());
    let (whole, fraction) = (&unsigned[..point], unsigned.get(point + 1..).unwrap_or_default());
    if whole.len() + fraction.len() > 38 || fraction.len() > 26 {
        return None;
    }
    let push = |number: u128, &byte| Some(10 * number + u128::from(char::from(byte).to_digit(10)?));
    let digits = whole.iter().chain(fraction).try_fold(0, push).filter(|&digits| digits > 0)?;
    // 10^n is 5^n * 2^n. The quotient has at least 67 bits, and its last stands for any remainder.
    let (shift, decimals) = (digits.leading_zeros(), fraction.len() as u32);
    let (dividend, divisor) = (digits << shift, 5_u128.pow(decimals));
    let quotient = (dividend / divisor) | u128::from(dividend % divisor != 0);
    let magnitude = LongDouble::from_u128(quotient).value.scalbn(-((shift + decimals) as i32));
    Some(if unsigned.len() < text.len() { -magnitude } else { magnitude })
}

/// Writes a finite number with 17 decimals, less the zeros at their end.
pub(crate) fn format_long_double(number: LongDouble) -> Bytes {
    let bits = number.to_bits();
    // The number is `significand / 2^shift`.
    let (significand, shift) = (u128::from(bits as u64), 16383 + 63 - (bits >> 64 & 0x7fff) as i32);
    if shift <= 0 {
        return format!("{number:MAX_TEXT$.MAX_TEXT$}").into();
    }
    let (one, shift) = (10_u128.pow(DECIMALS), shift.min(127));
    let exact = significand * one;
    let round_half_to_even = (1 << (shift - 1)) - 1 + (exact >> shift & 1);
    let scaled = (exact + round_half_to_even) >> shift;
    let sign = if number.is_negative() && scaled != 0 { "-" } else { "" };
    let text = format!("{sign}{}.{:02$}", scaled / one, scaled % one, DECIMALS as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}
