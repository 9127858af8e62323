//! Other wordings for a query that finds too little, in the order in which they are tried.

use std::ops::Range;

use super::interpret::{Reading, Wording};
use super::query::{Mode, rewrite};
use super::questions::topic;
use super::run::{Outcome, Search};
use super::{Error, Results};
use crate::index::ExcerptSettings;

/// How many of the best pages are checked for a query's own operators.
const PASTED_TEXT_HITS: usize = 3;

impl Search<'_> {
    /// The outcome to show. What was done to get it is noted in `notes`.
    pub fn best_outcome(&mut self, notes: &mut Results) -> Result<Outcome, Error> {
        let typed = self.first_wording()?;
        let typed = self.interpreter.read(typed)?;
        let reading = self.as_pasted(&typed)?.unwrap_or(typed);
        let mut typed = self.run(reading)?;
        if typed.total == 0
            && let Some(pasted) = self.without_prefixes(&typed.reading)?
        {
            typed = self.run(pasted)?;
        }
        // The words and addresses that nodes know can't be listed, so nothing is guessed beside them.
        let may_guess = self.may_reword() && typed.nodes.is_empty();
        if may_guess && let Some(named) = self.named_pages(&typed)? {
            return Ok(named);
        }
        let corrects = self.request.settings.correct_typos && may_guess;
        if corrects && let Some(text) = self.correction(&typed)? {
            let corrected = self.run_wording(text.clone(), typed.reading.wording.mode)?;
            let corrected = self.widened(corrected, notes)?;
            if corrected.total > 0 {
                notes.corrected = Some(text);
                return Ok(corrected);
            }
        }
        let outcome = self.widened(typed, notes)?;
        if outcome.total == 0 && self.request.settings.suggest {
            notes.suggestion = self.suggestion(&outcome)?;
        }
        Ok(outcome)
    }

    /// The query as typed; or the topic of a question that no page asks in those very words.
    fn first_wording(&mut self) -> Result<Wording, Error> {
        let typed = self.interpreter.wording();
        let relaxes = self.request.settings.relax_queries && self.may_reword() && typed.mode == Mode::All;
        let Some(text) = topic(&typed.text).filter(|_| relaxes) else { return Ok(typed) };
        let topic = Wording { text: text.to_owned(), mode: Mode::All };
        let is_asked = self.count(Wording { mode: Mode::Phrase, ..typed.clone() })? > 0;
        Ok(if !is_asked && self.count(topic.clone())? > 0 { topic } else { typed })
    }

    fn may_reword(&self) -> bool {
        !self.request.parameters.flag("exact")
    }

    fn run_wording(&mut self, text: String, mode: Mode) -> Result<Outcome, Error> {
        self.run(self.interpreter.read(Wording { text, mode })?)
    }

    /// The query with `-` and `OR` as plain text, if a page has them as typed: `find -name` and
    /// `CREATE OR REPLACE` were pasted, not composed.
    fn as_pasted(&mut self, typed: &Reading) -> Result<Option<Reading>, Error> {
        let Reading { wording, parsed, .. } = typed;
        if parsed.web_operators.is_empty() {
            return Ok(None);
        }
        let plain = |span: &Range<usize>| (span.clone(), if span.len() == 1 { " " } else { "or" });
        let text = rewrite(&wording.text, parsed.web_operators.iter().map(plain));
        let in_context = |operator: &Range<usize>| {
            let next = parsed.words.iter().position(|word| word.span.start >= operator.end)?;
            let end = parsed.words[next].span.end;
            Some(match operator.len() {
                1 => format!(" {}", &wording.text[operator.start..end]),
                _ => wording.text[parsed.words[next.checked_sub(1)?].span.start..end].to_owned(),
            })
        };
        let fragments: Vec<_> = parsed.web_operators.iter().filter_map(in_context).collect();
        self.if_spelt_out(Wording { text, mode: wording.mode }, &fragments)
    }

    /// The query with its prefixes as plain words, if a page has one as typed: `Author: Ann Lee`.
    fn without_prefixes(&mut self, typed: &Reading) -> Result<Option<Reading>, Error> {
        let Reading { wording, parsed, .. } = typed;
        if parsed.prefixes.is_empty() || !self.request.settings.web_syntax {
            return Ok(None);
        }
        let text = rewrite(&wording.text, parsed.prefixes.iter().map(|span| (span.end - 1..span.end, " ")));
        let in_context = |prefix: &Range<usize>| {
            let next = parsed.words.iter().find(|word| word.span.start >= prefix.end)?;
            Some(wording.text[prefix.start..next.span.end].to_owned())
        };
        let fragments: Vec<_> = parsed.prefixes.iter().filter_map(in_context).collect();
        self.if_spelt_out(Wording { text, mode: wording.mode }, &fragments)
    }

    /// The wording, if one of its best pages has one of the fragments.
    fn if_spelt_out(&mut self, wording: Wording, fragments: &[String]) -> Result<Option<Reading>, Error> {
        let pasted = self.interpreter.read(wording)?;
        let settings = ExcerptSettings { size: 512, padding: 40, whole_text: true, mark_stopwords: false };
        for found in self.probe(&pasted.query, PASTED_TEXT_HITS)? {
            for hit in &found.hits {
                let excerpt = found.excerpt(hit, &settings)?.text.text;
                if fragments.iter().any(|fragment| excerpt.contains(fragment)) {
                    return Ok(Some(pasted));
                }
            }
        }
        Ok(None)
    }

    /// Applies `StrictModeThreshold` and `RelaxQueries`, if they find more.
    fn widened(&mut self, strict: Outcome, notes: &mut Results) -> Result<Outcome, Error> {
        let (settings, Reading { wording, parsed, .. }) = (self.request.settings, &strict.reading);
        if wording.mode != Mode::All || parsed.terms.is_empty() {
            return Ok(strict);
        }
        if (strict.total as u64) < settings.strict_mode_threshold {
            let loose = self.run_wording(wording.text.clone(), Mode::Any)?;
            if loose.total > strict.total {
                notes.strict_total = Some(strict.total);
                return Ok(loose);
            }
        }
        let relaxes = strict.total == 0 && settings.relax_queries && self.may_reword();
        if relaxes && let Some(text) = self.best_words(&strict) {
            let relaxed = self.run_wording(text.clone(), Mode::Any)?;
            if relaxed.total > 0 {
                notes.relaxed = Some(text);
                return Ok(relaxed);
            }
        }
        Ok(strict)
    }
}
