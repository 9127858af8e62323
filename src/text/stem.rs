//! Snowball stems. The index keeps words as written, and finds a word's forms when it is asked for.

use std::borrow::Cow;

use frostem::Algorithm;

use super::without_accents;

/// The stemmer of one language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stemmer(Algorithm);

impl Stemmer {
    /// For a language tag such as `de` or `pt-BR`, if Snowball has the language.
    pub fn of_language(tag: &str) -> Option<Self> {
        let primary = tag.split(['-', '_']).next()?;
        let name = if matches!(primary, "nb" | "nn") { "no" } else { primary };
        Algorithm::from_name(name).ok().map(Self)
    }

    /// For a word of unknown language: Russian if it is Cyrillic, else English.
    pub fn of_script(word: &str) -> Self {
        Self(if word.starts_with(|c| matches!(c, 'Ѐ'..='ӿ')) {
            Algorithm::Russian
        } else {
            Algorithm::English
        })
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn stem(self, word: &str) -> Cow<'_, str> {
        frostem::Stemmer::new(self.0).stem(word)
    }

    /// What the forms of `word` begin with, accents aside: where to seek them in a sorted list.
    pub fn shared_start(self, word: &str) -> String {
        let (word, stem) = (without_accents(word), self.stem(word));
        let stem = without_accents(&stem);
        let mut start: String =
            word.chars().zip(stem.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
        // Stemmers rewrite a stem's last letter: `happy` gives `happi`, and `hoping` `hope`.
        let last_may_differ = self.0 != Algorithm::English || start.ends_with(['e', 'i', 'y']);
        if start == stem && last_may_differ && start.chars().count() > 2 {
            start.pop();
        }
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_begin_with_the_shared_start() {
        let forms = [
            ("en", "happy happiness"),
            ("en", "hope hoping hopes"),
            ("en", "run running"),
            ("en-GB", "query queries queried"),
            ("en", "use using used"),
            ("de", "haus häuser"),
            ("fr", "cheval chevaux"),
            ("ru", "цапля цапли цаплей"),
        ];
        for (language, words) in forms {
            let stemmer = Stemmer::of_language(language).unwrap();
            for (word, form) in words.split(' ').flat_map(|a| words.split(' ').map(move |b| (a, b))) {
                assert_eq!(stemmer.stem(word), stemmer.stem(form));
                assert!(without_accents(form).starts_with(&stemmer.shared_start(word)), "{word} {form}");
            }
        }
    }
}
