//! The patterns of KEYS, SCAN and PSUBSCRIBE: `*`, `?`, `[a-z]`, `[^a]` and `\` to escape.

/// Only the latest `*` is ever retried, so no pattern takes more than quadratic time.
pub(crate) fn matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    // In Redis no pattern but the empty one matches an empty text; callers let a lone `*` through.
    if text.is_empty() {
        return pattern.is_empty();
    }
    let mut retry = None;
    while let Some((&byte, rest)) = text.split_first() {
        if let [b'*', after @ ..] = pattern {
            if after.is_empty() {
                return true;
            }
            (pattern, retry) = (after, Some((after, rest)));
        } else if let Some(after) = step(pattern, byte) {
            (pattern, text) = (after, rest);
        } else if let Some((after_star, resume)) = retry {
            (pattern, text) = (after_star, resume);
            retry = resume.get(1..).map(|next| (after_star, next));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// As KEYS and SCAN match: they take `*` for everything, the empty name too.
pub(crate) fn selects(pattern: &[u8], name: &[u8]) -> bool {
    pattern == b"*" || matches(pattern, name)
}

/// If the pattern's first item matches the byte, the rest of the pattern.
fn step(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (found, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (found, rest) = in_class(class, byte);
            (!found, rest)
        }
        [b'[', class @ ..] => in_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    found.then_some(rest)
}

fn in_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut found = false;
    loop {
        let (low, high, rest) = match class {
            [] => return (found, class),
            [b']', rest @ ..] => return (found, rest),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [low, b'-', high, rest @ ..] => (low, high, rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        // Redis compares C's `char`, which is signed on x86-64.
        let [low, high, byte] = [*low, *high, byte].map(u8::cast_signed);
        found |= (low.min(high)..=low.max(high)).contains(&byte);
        class = rest;
    }
}
