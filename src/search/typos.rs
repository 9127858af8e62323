//! Misspelt words: `Suggest` offers a query, and `CorrectTypos` searches for one.

use std::cmp::Reverse;
use std::ops::Range;

use super::Error;
use super::interpret::{Reading, WordRole, Wording};
use super::query::{Link, Mode, Word, rewrite};
use super::questions::is_question_word;
use super::run::{Outcome, Search};
use super::statistics::documents_by_word;
use crate::index::KnownWord;

/// A longer query is pasted text, and is not corrected.
const MAX_CORRECTED_QUERY: usize = 32;
/// A query with more unknown words than this is in another language, not mistyped.
const MAX_TYPOS: usize = 4;
/// The most candidates for a word that are tried with the rest of the query.
const MAX_TRIALS: usize = 8;
/// A word in no more documents than this may itself be a slip.
const RARE_DOCUMENTS: u64 = 3;
/// A shorter word has too many neighbours to choose among.
const SHORT_WORD: usize = 3;
/// A word of this length is seldom near another by chance.
const LONG_WORD: usize = 6;

// How likely a slip is to give the very word that was typed. A letter can be left out or swapped
// in one way at each place, but mistaken or added in as many as there are keys.
const LIKELY: f64 = 1.0;
const UNLIKELY: f64 = 0.1;
/// A factor: first letters are seldom wrong.
const AT_START: f64 = 0.3;

/// A change to a query.
#[derive(Clone, Debug)]
struct Fix {
    /// In the query's text.
    span: Range<usize>,
    text: String,
    likelihood: f64,
    /// How many documents have the new text.
    documents: u64,
}

impl Fix {
    /// Common words are asked for more often than rare ones, but far from in proportion.
    fn merit(&self) -> f64 {
        self.likelihood * (self.documents as f64).sqrt()
    }
}

impl Search<'_> {
    /// `$(WS)`: the query in lower case, with a similar word, or none, for each that no document has.
    pub fn suggestion(&self, outcome: &Outcome) -> Result<Option<String>, Error> {
        let Reading { wording, parsed, .. } = &outcome.reading;
        let words = &parsed.words;
        let mut unknown = self.unknown_words(outcome)?;
        unknown.retain(|&at| !words[at].negated && words[at].text.contains(char::is_alphabetic));
        let (mut edits, mut replaced, mut dropped) = (Vec::<(Range<usize>, String)>::new(), false, false);
        for (position, word) in words.iter().enumerate() {
            let text = match unknown.iter().position(|&it| it == position) {
                None => Some(word.text.clone()),
                Some(MAX_CORRECTED_QUERY..) => None,
                Some(_) => self.nearest(word)?.inspect(|_| replaced = true),
            };
            let mut span = word.span.clone();
            if text.is_none() {
                dropped = true;
                // A joiner goes with it, since a `-` that is left over would exclude.
                let is_joined = |word: &Word| matches!(word.link, Link::Joiner(_));
                if words.get(position + 1).is_some_and(is_joined) {
                    span.end += 1;
                } else if is_joined(word) {
                    span.start = edits.last().map_or(span.start, |edit| edit.0.end);
                }
            }
            edits.push((span, text.unwrap_or_default()));
        }
        // An `OR` that has lost one side would be a word.
        let has_or = parsed.web_operators.iter().any(|span| span.len() > 1);
        let text = rewrite(&wording.text, edits.iter().map(|(span, text)| (span.clone(), text.as_str())));
        Ok((replaced && !(dropped && has_or)).then(|| Vec::from_iter(text.split_whitespace()).join(" ")))
    }

    /// The commonest of the words at the fewest edits.
    fn nearest(&self, word: &Word) -> Result<Option<String>, Error> {
        let mut near = self.respellings(word, 1)?;
        if near.is_empty() {
            near = self.respellings(word, 2)?;
        }
        Ok(near.into_iter().next().map(|fix| fix.text))
    }

    /// The query that was probably meant. It may still find nothing.
    pub fn correction(&mut self, outcome: &Outcome) -> Result<Option<String>, Error> {
        let reading = &outcome.reading;
        let words = &reading.parsed.words;
        // With every word required, results show that an unknown word was only an alternative.
        if words.len() > MAX_CORRECTED_QUERY || (outcome.total > 0 && reading.wording.mode == Mode::All) {
            return Ok(None);
        }
        let mut unknown = self.unknown_words(outcome)?;
        unknown.retain(|&position| is_correctable(reading, position));
        let fixes = match unknown.len() {
            0 if outcome.total == 0 => Vec::from_iter(self.fix_known_word(outcome)?),
            1..=MAX_TYPOS => self.fix_unknown_words(reading, &unknown)?,
            _ => Vec::new(),
        };
        let edits = fixes.iter().map(|fix| (fix.span.clone(), fix.text.as_str()));
        Ok((!fixes.is_empty()).then(|| rewrite(&reading.wording.text, edits)))
    }

    /// The positions of the words that no document has in any form or section.
    fn unknown_words(&self, outcome: &Outcome) -> Result<Vec<usize>, Error> {
        let Reading { parsed, roles, .. } = &outcome.reading;
        let mut unknown = Vec::new();
        for (position, documents) in documents_by_word(&outcome.words).into_iter().enumerate() {
            let is_missing = documents == 0 && matches!(roles[position], WordRole::Whole | WordRole::Part);
            if is_missing && self.frequency(&parsed.words[position].text)? == 0 {
                unknown.push(position);
            }
        }
        Ok(unknown)
    }

    /// Settles them from left to right, each in the company of the words that are known by then.
    fn fix_unknown_words(&mut self, reading: &Reading, unknown: &[usize]) -> Result<Vec<Fix>, Error> {
        let mut fixes: Vec<Fix> = Vec::new();
        for &position in unknown {
            let word = &reading.parsed.words[position];
            let done = fixes.last().map_or(0, |fix| fix.span.end);
            if word.span.start < done {
                continue;
            }
            let mut near = self.respellings(word, 1)?;
            near.extend(self.splits(reading, position)?);
            near.extend(self.joins(reading, position.saturating_sub(1)..position + 1)?);
            near.retain(|fix| fix.span.start >= done);
            let mut best = self.best_in_context(reading, &near, &fixes, unknown)?;
            if best.is_none() {
                best = self.best_in_context(reading, &self.respellings(word, 2)?, &fixes, unknown)?;
            }
            // No document has all the words, but a wider search may yet use a long one's neighbour.
            if best.is_none() && word.text.chars().count() >= LONG_WORD {
                best = near.into_iter().max_by(|a, b| a.merit().total_cmp(&b.merit()));
            }
            fixes.extend(best);
        }
        Ok(fixes)
    }

    /// Every word exists, yet no document has them all: one may be a slip that spells a rare word,
    /// or half of a word.
    fn fix_known_word(&mut self, outcome: &Outcome) -> Result<Option<Fix>, Error> {
        let reading = &outcome.reading;
        let words = &reading.parsed.words;
        let mut fixes = self.joins(reading, 0..words.len())?;
        for (position, documents) in documents_by_word(&outcome.words).into_iter().enumerate() {
            if words.len() == 1 || !is_correctable(reading, position) {
                continue;
            }
            // A slip may also have the stem of some other word: `mathes` finds `math`.
            let as_typed = self.frequency(&words[position].text)?;
            if as_typed == 0 || documents <= RARE_DOCUMENTS {
                let commoner = |fix: &Fix| fix.documents > as_typed.min(documents);
                fixes.extend(self.respellings(&words[position], 1)?.into_iter().filter(commoner));
            }
        }
        self.best_in_context(reading, &fixes, &[], &[])
    }

    /// The candidate with the most merit among documents that have the rest of the query too.
    fn best_in_context(
        &mut self,
        reading: &Reading,
        candidates: &[Fix],
        settled: &[Fix],
        unknown: &[usize],
    ) -> Result<Option<Fix>, Error> {
        let mut candidates = candidates.to_vec();
        candidates.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
        let mode = if reading.wording.mode == Mode::Phrase { Mode::Phrase } else { Mode::All };
        let mut best: Option<Fix> = None;
        for mut fix in candidates.into_iter().take(MAX_TRIALS) {
            // Company only lowers merit.
            if best.as_ref().is_some_and(|best| best.merit() >= fix.merit()) {
                break;
            }
            let mut edits: Vec<_> =
                settled.iter().chain([&fix]).map(|it| (it.span.clone(), it.text.as_str())).collect();
            for span in unknown.iter().map(|&position| &reading.parsed.words[position].span) {
                if !edits.iter().any(|(fixed, _)| fixed.contains(&span.start)) {
                    edits.push((span.clone(), " "));
                }
            }
            edits.sort_by_key(|(span, _)| span.start);
            let text = rewrite(&reading.wording.text, edits);
            fix.documents = fix.documents.min(self.count(Wording { text, mode })?);
            if fix.merit() > best.as_ref().map_or(0.0, Fix::merit) {
                best = Some(fix);
            }
        }
        Ok(best)
    }

    /// The indexed words at exactly `edits` edits. Digits are never changed: they tell models and versions apart.
    fn respellings(&self, word: &Word, edits: u8) -> Result<Vec<Fix>, Error> {
        let shortest = if edits == 1 { SHORT_WORD } else { LONG_WORD };
        if word.text.chars().filter(|c| c.is_alphabetic()).count() < shortest {
            return Ok(Vec::new());
        }
        let digits = |text: &str| text.chars().filter(|c| c.is_numeric()).collect::<String>();
        let mut similar = self.similar(&word.text, edits)?;
        similar.retain(|it| it.edits == edits && digits(&it.word) == digits(&word.text));
        let fix = |known: KnownWord| Fix {
            span: word.span.clone(),
            likelihood: likelihood(&word.text, &known.word),
            text: known.word,
            documents: known.documents,
        };
        Ok(similar.into_iter().map(fix).collect())
    }

    /// A word as two that stand together in some document: their space was missed, or mistyped.
    /// A number stays whole.
    fn splits(&mut self, reading: &Reading, position: usize) -> Result<Vec<Fix>, Error> {
        let words = &reading.parsed.words;
        let word = &words[position];
        let joiner = words[position..].iter().take(2).find_map(|word| match word.link {
            Link::Joiner(joiner) => Some(joiner),
            _ => None,
        });
        let mut fixes = Vec::new();
        for (at, letter) in word.text.char_indices().skip(1) {
            let (head, rest) = word.text.split_at(at);
            let after_digit = head.ends_with(char::is_numeric);
            // At the edge of a number even one character is a word, as in `pep8`.
            let shortest = if after_digit == letter.is_numeric() { 2 } else { 1 };
            if (after_digit && letter.is_numeric()) || !self.is_part(head, shortest)? {
                continue;
            }
            let mistyped = (!letter.is_numeric()).then(|| (&rest[letter.len_utf8()..], 2, UNLIKELY));
            for (tail, shortest, likelihood) in [(rest, shortest, LIKELY)].into_iter().chain(mistyped) {
                if self.is_part(tail, shortest)? {
                    let documents =
                        self.count(Wording { text: format!("{head} {tail}"), mode: Mode::Phrase })?;
                    let text = format!("{head}{}{tail}", joiner.unwrap_or(' '));
                    let fix =
                        Fix { span: word.span.clone(), text, likelihood: likelihood * UNLIKELY, documents };
                    fixes.extend((documents > 0).then_some(fix));
                }
            }
        }
        Ok(fixes)
    }

    fn is_part(&self, text: &str, shortest: usize) -> Result<bool, Error> {
        Ok(text.chars().count() >= shortest
            && !self.interpreter.is_stopword(text)
            && self.frequency(text)? > 0)
    }

    /// Each word at `firsts` and the next as one indexed word.
    fn joins(&self, reading: &Reading, firsts: Range<usize>) -> Result<Vec<Fix>, Error> {
        let mut fixes = Vec::new();
        let pairs = reading.parsed.words.windows(2).take(firsts.end).skip(firsts.start);
        for pair in pairs.filter(|pair| pair[1].link != Link::Operator && !pair[0].negated) {
            let text = [pair[0].text.as_str(), &pair[1].text].concat();
            let documents = if text.contains(char::is_alphabetic) { self.frequency(&text)? } else { 0 };
            let span = pair[0].span.start..pair[1].span.end;
            fixes.extend((documents > 0).then_some(Fix { span, text, likelihood: LIKELY, documents }));
        }
        Ok(fixes)
    }

    fn frequency(&self, word: &str) -> Result<u64, Error> {
        self.interpreter.searchers.iter().map(|searcher| Ok(searcher.frequency(word)?)).sum()
    }

    fn similar(&self, word: &str, max_edits: u8) -> Result<Vec<KnownWord>, Error> {
        self.known_words(|searcher| searcher.similar(word, max_edits))
    }

    /// What all the indexes list, less stopwords: fewest edits first, then commonest.
    pub fn known_words(
        &self,
        list: impl Fn(&crate::index::Searcher) -> Result<Vec<KnownWord>, crate::index::Error>,
    ) -> Result<Vec<KnownWord>, Error> {
        let mut words = Vec::new();
        for searcher in &self.interpreter.searchers {
            words.extend(list(searcher)?.into_iter().filter(|it| !self.interpreter.is_stopword(&it.word)));
        }
        words.sort_by(|a, b| a.word.cmp(&b.word));
        words.dedup_by(|again, first| {
            let is_same = again.word == first.word;
            first.documents += if is_same { again.documents } else { 0 };
            is_same
        });
        words.sort_by_key(|known| (known.edits, Reverse(known.documents)));
        Ok(words)
    }
}

fn is_correctable(reading: &Reading, position: usize) -> bool {
    let word = &reading.parsed.words[position];
    reading.roles[position] == WordRole::Whole
        && !word.negated
        && !word.unspaced
        && !is_question_word(&word.text)
}

/// How likely it is that one who meant `meant` typed `typed`.
fn likelihood(typed: &str, meant: &str) -> f64 {
    let letters = |word: &str| {
        let mut letters: Vec<_> = word.chars().collect();
        letters.sort_unstable();
        letters
    };
    let without_doubles = |word: &str| {
        let mut letters: Vec<_> = word.chars().collect();
        letters.dedup();
        letters
    };
    let is_likely = meant.chars().count() > typed.chars().count()
        || letters(typed) == letters(meant)
        || without_doubles(typed) == without_doubles(meant)
        || crate::text::without_accents(typed) == crate::text::without_accents(meant);
    let place = if typed.chars().next() == meant.chars().next() { 1.0 } else { AT_START };
    place * if is_likely { LIKELY } else { UNLIKELY }
}

#[cfg(test)]
mod tests {
    use super::likelihood;

    #[test]
    fn a_missed_swapped_or_doubled_letter_is_likelier_than_a_stray_one() {
        for meant in ["cartts", "catrs", "cart"].map(|typed| likelihood(typed, "carts")) {
            assert!(meant > likelihood("carls", "carts"));
        }
        assert!(likelihood("carls", "carts") > likelihood("darts", "carts"));
    }
}
