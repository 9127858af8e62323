//! Splits text into folded words.
//!
//! A word is a run of letters and digits. In scripts that are written without spaces each
//! character is a word, and a query for several of them is a phrase. Korean has spaces, but
//! joins its particles to foreign words and numbers too, so a word also ends where Hangul does.

use std::collections::BTreeSet;
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::eight::Eight;
use super::fold::{CaseFolding, fold_into, is_break_hint, is_optional_mark, without_accents};
use super::names::ZERO_WIDTH_SPACE;

/// The commands that decide what a word is.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct TextSettings {
    pub min_word_length: usize,
    pub max_word_length: usize,
    pub strip_accents: bool,
    pub case_folding: CaseFolding,
    /// The words of the `StopwordFile`s that apply, as the files spell them.
    pub stopwords: BTreeSet<String>,
}

impl Default for TextSettings {
    fn default() -> Self {
        Self {
            min_word_length: 1,
            max_word_length: 32,
            strip_accents: false,
            case_folding: CaseFolding::Default,
            stopwords: BTreeSet::new(),
        }
    }
}

/// Finds and folds words under one set of [`TextSettings`].
#[derive(Clone, Debug)]
pub struct Analyzer {
    lengths: std::ops::RangeInclusive<usize>,
    strip_accents: bool,
    case_folding: CaseFolding,
    stopwords: foldhash::HashSet<String>,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::new(&TextSettings::default())
    }
}

impl Analyzer {
    pub fn new(settings: &TextSettings) -> Self {
        let mut analyzer = Self {
            lengths: settings.min_word_length..=settings.max_word_length,
            strip_accents: settings.strip_accents,
            case_folding: settings.case_folding,
            stopwords: Default::default(),
        };
        analyzer.stopwords = settings.stopwords.iter().map(|word| analyzer.fold(word)).collect();
        analyzer
    }

    /// The words of `text`, stopwords included: each takes one position.
    pub fn words<'a>(&'a self, text: &'a str) -> Words<'a> {
        Words { analyzer: self, text, at: 0, folded: String::new() }
    }

    /// The folded words of a short text, such as a synonym.
    pub fn split(&self, text: &str) -> Vec<String> {
        let (mut words, mut all) = (self.words(text), Vec::new());
        while let Some(token) = words.next_word() {
            all.push(token.text.to_owned());
        }
        all
    }

    /// Folds one word as [`Self::words`] would.
    pub fn fold(&self, word: &str) -> String {
        let mut folded = String::new();
        self.fold_into(&mut folded, word);
        folded
    }

    /// Whether a folded word is listed as a stopword, or is too short or too long.
    #[inline]
    pub fn is_stopword(&self, word: &str) -> bool {
        // Most words are settled by their bytes, without counting characters.
        let fits = (*self.lengths.start() <= 1 && word.len() <= *self.lengths.end())
            || self.lengths.contains(&word.chars().count())
            || word.starts_with(is_unspaced);
        !fits || (!self.stopwords.is_empty() && self.stopwords.contains(word))
    }

    fn fold_into(&self, out: &mut String, word: &str) {
        fold_into(out, word, self.case_folding);
        if self.strip_accents && !out.is_ascii() {
            *out = without_accents(out).into_owned();
        }
    }
}

/// One word of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// The folded word; never empty.
    pub text: &'a str,
    /// Where it stands in the text.
    pub span: Range<usize>,
    /// It is one character of a script without spaces (Chinese, Japanese, Thai).
    pub unspaced: bool,
}

impl Token<'_> {
    /// Whether the word, as its text has it, may be in camel case.
    #[inline]
    pub fn has_inner_capital(&self, written: &str) -> bool {
        !std::ptr::eq(written, self.text) && written.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
    }

    /// Whether [`zero_width_parts`](super::zero_width_parts) has any for the word as its text has it.
    #[inline]
    pub fn has_zero_width_space(&self, written: &str) -> bool {
        // Folding drops it.
        written.len() != self.text.len() && written.contains(ZERO_WIDTH_SPACE)
    }
}

/// A cursor over the words of a text. It lends each one, so that none is allocated.
pub struct Words<'a> {
    analyzer: &'a Analyzer,
    text: &'a str,
    at: usize,
    folded: String,
}

/// Whether a byte may be part of a word.
static MAY_BE_LETTER: [bool; 256] = {
    let mut may_be = [true; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        may_be[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    may_be
};

impl Words<'_> {
    #[inline]
    pub fn next_word(&mut self) -> Option<Token<'_>> {
        let bytes = self.text.as_bytes();
        loop {
            let start =
                self.at + bytes[self.at..].iter().position(|&byte| MAY_BE_LETTER[usize::from(byte)])?;
            let (mut end, mut has_capital) = (start, false);
            loop {
                let eight = Eight::of(&bytes[end..]);
                let letters = eight.alphanumerics();
                has_capital |= eight.capitals().within_leading(letters).any();
                end += letters.leading();
                if letters.leading() < Eight::BYTES {
                    break;
                }
            }
            let turkish = self.analyzer.case_folding == CaseFolding::Turkish;
            if bytes.get(end).is_some_and(|next| !next.is_ascii()) || turkish {
                let Some(unspaced) = self.read_any_script(start) else { continue };
                return Some(Token { text: &self.folded, span: start..self.at, unspaced });
            }
            self.at = end;
            let mut text = &self.text[start..end];
            if has_capital {
                self.folded.clear();
                self.folded.push_str(text);
                self.folded.make_ascii_lowercase();
                text = &self.folded;
            }
            return Some(Token { text, span: start..end, unspaced: false });
        }
    }

    /// Moves past so many words.
    pub fn skip(&mut self, mut words: u32) {
        let bytes = self.text.as_bytes();
        while words > 0 {
            // In ASCII, a word ends wherever something else follows a letter, so the steps overlap by a byte.
            let mut reached = self.at;
            while let Some(eight) =
                bytes[reached..].get(..Eight::BYTES).map(Eight::of).filter(|it| it.is_ascii())
                && let ended = eight.alphanumerics().run_ends().count()
                && ended < words
            {
                (words, reached) = (words - ended, reached + Eight::BYTES - 1);
            }
            // Any word that has begun is still to be counted, and what is left of it is a word too.
            self.at = reached;
            words = if self.next_word().is_some() { words - 1 } else { 0 };
        }
    }

    /// Moves past the word at `start` and folds it, or past one character if no word starts there.
    /// Returns whether the word is of a script without spaces.
    fn read_any_script(&mut self, start: usize) -> Option<bool> {
        let mut chars = self.text[start..].char_indices();
        let (_, first) = chars.next()?;
        self.at = start + first.len_utf8();
        // Dashes, quotes and spaces are common, and slow to look up.
        if matches!(first, '\u{a0}' | '\u{2000}'..='\u{206f}') || !first.is_alphanumeric() {
            return None;
        }
        let (unspaced, hangul) = (is_unspaced(first), is_hangul(first));
        for (offset, c) in chars.filter(|&(_, c)| !is_break_hint(c)) {
            let is_alike = !unspaced && !is_unspaced(c) && is_hangul(c) == hangul;
            let continues = (is_alike && c.is_alphanumeric()) || is_mark(c);
            if !continues {
                break;
            }
            self.at = start + offset + c.len_utf8();
        }
        self.folded.clear();
        self.analyzer.fold_into(&mut self.folded, &self.text[start..self.at]);
        // Marks alone, such as a tatweel, would be empty without accents, and so a part of every word.
        (!self.folded.chars().all(is_optional_mark)).then_some(unspaced)
    }
}

/// Combining marks, and the half-width voicing marks that NFKC turns into them.
fn is_mark(c: char) -> bool {
    c >= '\u{300}' && (is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}'))
}

/// Korean syllables, and the letters of which they are made.
#[inline]
pub fn is_hangul(c: char) -> bool {
    c >= '\u{1100}'
        && matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3131}'..='\u{318e}' | '\u{ac00}'..='\u{d7ff}')
}

fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Burmese
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{30ff}' | '\u{31f0}'..='\u{31ff}' | '\u{ff66}'..='\u{ff9f}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn split(text: &str) -> String {
        Analyzer::default().split(text).join(" ")
    }

    #[test]
    fn words_are_runs_of_letters_and_digits() {
        assert_eq!(split("It's max_pool 2.4 — Цапля, ÉTANG’s"), "it s max pool 2 4 цапля étang s");
        assert_eq!(split("हिन्दी भाषा"), "हिन्दी भाषा");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn skipping_any_words_is_like_reading_them(text in "([aZ7]{1,9}|[ ,]{1,9}|[é用한—\u{ad}\u{301}\u{640}]){0,30}") {
            let analyzer = Analyzer::default();
            let mut read = analyzer.words(&text);
            for count in 0..32 {
                let mut skipped = analyzer.words(&text);
                skipped.skip(count);
                prop_assert_eq!(skipped.next_word(), read.next_word());
            }
        }
    }

    #[test]
    fn capitals_fold_wherever_they_stand() {
        assert_eq!(split("a B abcdefgH abcdefghI aB"), "a b abcdefgh abcdefghi ab");
    }

    #[test]
    fn spellings_of_one_word_fold_alike() {
        assert_eq!(split("cafe\u{301} ﬁsh Ｒｅｅｄ Hunde\u{ad}steuer"), "café fish reed hundesteuer");
        assert_eq!(split("ΟΔΟΣ"), split("οδος"));
        assert_eq!(split("ｶﾞ"), "ガ");
    }

    #[test]
    fn text_without_spaces_is_split_by_character() {
        assert_eq!(split("用Linux写"), "用 linux 写");
        assert_eq!(split("ที่ดี"), "ที่ ดี");
    }

    #[test]
    fn hangul_stands_apart_from_other_letters() {
        assert_eq!(split("Linux는 2024년 학교에"), "linux 는 2024 년 학교에");
        assert_eq!(split("\u{1112}\u{1161}\u{11a8}\u{1100}\u{116d}"), "학교");
    }

    #[test]
    fn marks_alone_are_no_word() {
        assert_eq!(split("ـ a ـــ \u{64e} \u{5b4} \u{fe70} كـتاب"), "a كـتاب");
    }

    #[test]
    fn settings_change_folding_and_stopwords() {
        let analyzer = Analyzer::new(&TextSettings {
            min_word_length: 3,
            case_folding: CaseFolding::Turkish,
            stopwords: ["The".to_owned()].into(),
            ..TextSettings::default()
        });
        assert_eq!(analyzer.split("ISI İyi"), ["ısı", "iyi"]);
        assert!(analyzer.is_stopword("the") && analyzer.is_stopword("да"));
        assert!(!analyzer.is_stopword("reed") && !analyzer.is_stopword("写"));
    }
}
