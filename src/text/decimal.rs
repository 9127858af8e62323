//! The one word of a `decimal` section.

const DIGITS: usize = 9;

/// Spells a number so that equal numbers are equal words, and words sort as their numbers do.
/// Returns `None` unless `text` is digits, at most nine on each side of an optional point.
pub fn decimal_word(text: &str) -> Option<String> {
    let text = text.trim();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let has_digit = !whole.is_empty() || !fraction.is_empty();
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let fits = |part: &str| part.len() <= DIGITS && part.bytes().all(|b| b.is_ascii_digit());
    (has_digit && fits(whole) && fits(fraction)).then(|| format!("{whole:0>DIGITS$}.{fraction:0<DIGITS$}"))
}

#[cfg(test)]
mod tests {
    use super::decimal_word;

    #[test]
    fn words_compare_as_their_numbers() {
        assert_eq!(decimal_word("10.5"), decimal_word(" 010.50"));
        assert!(decimal_word("9.75") < decimal_word("10"));
        assert_eq!(decimal_word("0").as_deref(), Some("000000000.000000000"));
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", ".", "1.2.3", "ten", "1234567890", "-1"] {
            assert_eq!(decimal_word(text), None, "{text:?}");
        }
    }
}
