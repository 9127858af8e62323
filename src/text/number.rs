//! The number that a text starts with, as parameters and template operators read it.

/// The integer that a text starts with, or else 0. It saturates at 64 bits.
pub fn leading_integer(text: &str) -> i64 {
    let digits = leading(text, false);
    digits.parse().unwrap_or_else(|_| digits.parse().map_or(0, |huge: f64| huge as i64))
}

/// Likewise, with its fraction.
pub fn leading_decimal(text: &str) -> f64 {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_saturate_and_end_where_their_digits_do() {
        assert_eq!(leading_integer("99999999999999999999"), i64::MAX);
        assert_eq!(leading_integer(" -9223372036854775808"), i64::MIN);
        assert_eq!(["x1", "-", "+7.9"].map(leading_integer), [0, 0, 7]);
        assert_eq!(leading_decimal("12.5.1%"), 12.5);
    }
}
