//! Folding of letter case and accents.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_canonical;

/// The `CaseFolding` command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum CaseFolding {
    #[default]
    Default,
    /// `I` folds to `ı`, and `İ` to `i`.
    Turkish,
}

/// Appends `word` to `out` in NFKC and lower case, without its break hints.
pub(super) fn fold_into(out: &mut String, word: &str, case: CaseFolding) {
    let visible = word.chars().filter(|&c| !is_break_hint(c));
    let mut push = |c: char| match c {
        'I' if case == CaseFolding::Turkish => out.push('ı'),
        'İ' => out.push('i'),
        'ς' => out.push('σ'),
        // A compatibility form may hold spaces or brackets, which no word does.
        _ if c.is_ascii() && !c.is_ascii_alphanumeric() => {}
        _ => out.extend(c.to_lowercase()),
    };
    if word.chars().all(is_normal) {
        visible.for_each(&mut push);
    } else {
        visible.nfkc().for_each(&mut push);
    }
}

/// The commonest letters that NFKC leaves alone wherever they stand.
fn is_normal(c: char) -> bool {
    matches!(c, '\0'..='\x7f' | 'À'..='ÿ' | 'Ѐ'..='џ' | '\u{4e00}'..='\u{9fff}')
}

/// Invisible characters that say where a line may break, or how a word is shaped.
pub(super) fn is_break_hint(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// A lower-case word as it is typed without accents. Marks go only where readers take the bare
/// letter for the same one: `é` is `e` and `ё` is `е`, but `й` and Indic vowel signs stay.
pub fn without_accents(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        return Cow::Borrowed(word);
    }
    let mut bare = String::with_capacity(word.len());
    for c in word.chars() {
        match c {
            'ß' => bare.push_str("ss"),
            'æ' => bare.push_str("ae"),
            'œ' => bare.push_str("oe"),
            'þ' => bare.push_str("th"),
            'ø' => bare.push('o'),
            'ł' => bare.push('l'),
            'đ' | 'ð' => bare.push('d'),
            'ħ' => bare.push('h'),
            'ı' => bare.push('i'),
            'ё' => bare.push('е'),
            _ if is_optional_mark(c) => {}
            // Latin and Greek.
            'À'..='\u{24f}' | '\u{370}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}' => {
                decompose_canonical(c, |part| bare.extend((!is_optional_mark(part)).then_some(part)));
            }
            _ => bare.push(c),
        }
    }
    Cow::Owned(bare)
}

/// Loose accents, Hebrew points and Arabic vowel marks.
pub(super) fn is_optional_mark(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}')
}

#[cfg(test)]
mod tests {
    use super::without_accents;

    #[test]
    fn accents_go_by_script() {
        let pairs =
            [("café", "cafe"), ("łódź", "lodz"), ("straße", "strasse"), ("ёлка", "елка"), ("ψυχή", "ψυχη")];
        for (word, bare) in pairs {
            assert_eq!(without_accents(word), bare);
        }
        for word in ["йод", "हिन्दी", "が"] {
            assert_eq!(without_accents(word), word);
        }
    }
}
