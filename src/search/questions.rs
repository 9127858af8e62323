//! `RelaxQueries`: the topic of a short question, and the words of a long one that are worth seeking.

use std::collections::HashSet;
use std::ops::Range;

use super::interpret::{Reading, WordRole};
use super::query::{Link, Term};
use super::run::{Outcome, Search};
use super::statistics::documents_by_word;

/// A shorter query is no question: its visitor meant every word.
const MIN_RELAXED_TERMS: usize = 3;
/// A word in fewer documents is never too common to help, however small the site.
const MIN_COMMON_DOCUMENTS: u64 = 20;
/// The rarest so many terms are kept.
const MAX_BEST_TERMS: usize = 24;
/// A page that has all the words of a longer topic has them by chance.
const MAX_TOPIC_WORDS: usize = 6;

const OPENING_WORDS: [&str; 8] = ["can", "how", "what", "when", "where", "which", "who", "why"];

/// The words that make a question of a topic. Pages that answer seldom have them, so by their
/// rarity they would pass for the topic itself.
const QUESTION_WORDS: &str = "am any anybody anyone are can could did do does had has have how i is me my please \
    should there was we were what when where which who whom whose why will would you your";

pub(super) fn is_question_word(word: &str) -> bool {
    QUESTION_WORDS.split(' ').any(|known| known == word)
}

/// What a short question is about: `create an index`, for `how do I create an index`. One opening
/// word is not enough to tell, as in `where current of`.
pub(super) fn topic(question: &str) -> Option<&str> {
    let (first, rest) = question.trim_start().split_once(' ')?;
    OPENING_WORDS.iter().find(|word| word.eq_ignore_ascii_case(first))?;
    let is_filler = |word: &&str| {
        let word = word.trim_end_matches([' ', '?']).to_lowercase();
        matches!(&*word, "to" | "a" | "an" | "the") || is_question_word(&word)
    };
    let fillers: usize = rest.split_inclusive(' ').take_while(is_filler).map(str::len).sum();
    let topic = &rest[fillers..];
    (fillers > 0 && (1..=MAX_TOPIC_WORDS).contains(&topic.split_whitespace().count())).then_some(topic)
}

impl Search<'_> {
    /// The terms that tell documents apart: not those in none, nor those in most.
    pub fn best_words(&self, outcome: &Outcome) -> Option<String> {
        let reading @ Reading { parsed, roles, .. } = &outcome.reading;
        let terms: Vec<_> = parsed.terms.iter().flat_map(|term| pieces(term, reading)).collect();
        let is_composed = parsed.words.iter().any(|word| word.negated || word.section.is_some());
        if terms.len() < MIN_RELAXED_TERMS || is_composed {
            return None;
        }
        let documents = documents_by_word(&outcome.words);
        let mut seen = HashSet::new();
        let candidate = |term: &Term| {
            let sought = term.words.clone().filter(|&at| roles[at] != WordRole::Stopword);
            let frequency = sought.map(|at| documents[at]).min().filter(|&it| it > 0)?;
            let text = spelling(term, reading);
            let folded = text.to_lowercase();
            (!is_question_word(&folded) && seen.insert(folded)).then_some((frequency, term.words.start, text))
        };
        let mut best: Vec<_> = terms.iter().filter_map(candidate).collect();
        best.sort_unstable();
        best.truncate(MAX_BEST_TERMS);
        let all_documents: u64 = self.interpreter.searchers.iter().map(|searcher| searcher.documents()).sum();
        let most = (all_documents / 2).max(MIN_COMMON_DOCUMENTS).max(best.first()?.0);
        best.retain(|&(frequency, ..)| frequency <= most);
        best.sort_unstable_by_key(|&(_, position, _)| position);
        Some(best.into_iter().map(|(.., text)| text).collect::<Vec<_>>().join(" "))
    }
}

/// A sentence without spaces falls into pairs of characters, most of its words being that long.
fn pieces(term: &Term, reading: &Reading) -> Vec<Term> {
    let Range { start, end } = term.words;
    let is_run = reading.parsed.words[start + 1..end].iter().all(|word| word.link == Link::Run);
    if term.quoted || term.words.len() < 3 || !is_run {
        return vec![term.clone()];
    }
    (start..end - 1).map(|first| Term { words: first..first + 2, ..term.clone() }).collect()
}

/// A term as it was typed.
fn spelling(term: &Term, reading: &Reading) -> String {
    let words = &reading.parsed.words[term.words.clone()];
    let typed = &reading.wording.text[words[0].span.start..words[words.len() - 1].span.end];
    match (words, &words[0].symbol_name) {
        ([_], Some(name)) => name.clone(),
        ([_, _, ..], _) if term.quoted => format!("\"{typed}\""),
        _ => typed.to_owned(),
    }
}
