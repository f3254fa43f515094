//! C's `%.*g`, which Redis still uses in a few places.

use crate::bytes::Bytes;

pub(crate) fn format_17_digits(number: f64) -> Bytes {
    format_general(number, 17)
}

pub(crate) fn format_general(number: f64, digits: i32) -> Bytes {
    let scientific = format!("{number:.*e}", digits as usize - 1);
    let Some((significand, Ok(exponent))) = scientific
        .split_once('e')
        .map(|(significand, exponent)| (significand, exponent.parse::<i32>()))
    else {
        return scientific.to_lowercase().into();
    };
    match exponent {
        -4.. if exponent < digits => {
            trimmed(&format!("{number:.*}", (digits - 1 - exponent) as usize)).into()
        }
        _ => format!("{}e{exponent:+03}", trimmed(significand)).into(),
    }
}

fn trimmed(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
