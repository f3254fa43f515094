//! The ways that C lets a float be written: decimal, hexadecimal, `inf` and `infinity`.

use rustc_apfloat::{Float, Round};

/// Reads a float of any width. One that is too large or too small becomes infinity or zero.
pub(super) fn parse_float<F: Float>(text: &[u8]) -> Option<F> {
    let text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let magnitude = match unsigned {
        "inf" | "infinity" => F::INFINITY,
        _ => parse_finite(unsigned)?,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Checks the form first, because the library also accepts `1e` and `nan`.
fn parse_finite<F: Float>(text: &str) -> Option<F> {
    let (prefix, radix, marker) =
        if text.starts_with("0x") { ("0x", 16, 'p') } else { ("", 10, 'e') };
    let body = &text[prefix.len()..];
    let (significand, exponent) = body.split_once(marker).unwrap_or((body, "0"));
    let all_digits =
        |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    let digits = significand.replacen('.', "", 1);
    if !all_digits(&digits, radix)
        || !all_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10)
    {
        return None;
    }
    if digits.bytes().all(|digit| digit == b'0') {
        return Some(F::ZERO);
    }
    let exponent: i16 = exponent.parse().ok()?;
    let plain = format!("{prefix}{significand}{marker}{exponent}");
    Some(F::from_str_r(&plain, Round::NearestTiesToEven).ok()?.value)
}

pub(super) fn is_hexadecimal(text: &[u8]) -> bool {
    matches!(text, [b'0', b'x' | b'X', ..] | [_, b'0', b'x' | b'X', ..])
}

/// Whether a float was written as zero or infinity, and did not just round to one of them.
pub(super) fn is_zero_or_infinity(text: &[u8]) -> bool {
    let (radix, marker) = if is_hexadecimal(text) { (16, b'p') } else { (10, b'e') };
    let mut significand = text.iter().take_while(|byte| byte.to_ascii_lowercase() != marker);
    significand.all(|&byte| matches!(char::from(byte).to_digit(radix), None | Some(0)))
}
