//! How operators read numbers.

/// The integer that a text starts with, or else 0. It saturates at 64 bits.
pub fn integer(text: &str) -> i64 {
    let digits = leading(text, false);
    digits.parse().unwrap_or_else(|_| digits.parse().map_or(0, |huge: f64| huge as i64))
}

pub(super) fn decimal(text: &str) -> f64 {
    leading(text, true).parse().unwrap_or(0.0)
}

fn leading(text: &str, mut point_allowed: bool) -> &str {
    let text = text.trim_ascii_start();
    let belongs = |&(at, byte): &(usize, u8)| match byte {
        b'+' | b'-' => at == 0,
        b'.' => std::mem::take(&mut point_allowed),
        _ => byte.is_ascii_digit(),
    };
    &text[..text.bytes().enumerate().take_while(belongs).count()]
}
