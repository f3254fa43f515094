//! 64-bit floats: scores and timeouts.

use crate::bytes::Bytes;

/// Reads a float, refusing NaN and anything too large or too small to hold.
pub fn parse_double(text: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(text).ok()?.parse().ok()?;
    let mut significand = text.iter().take_while(|byte| !matches!(byte, b'e' | b'E'));
    let out_of_range = (number.is_infinite() || number == 0.0)
        && significand.any(|byte| matches!(byte, b'1'..=b'9'));
    (!number.is_nan() && !out_of_range).then_some(number)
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
