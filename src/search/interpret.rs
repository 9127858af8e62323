//! Reads a query as a template and a request's parameters say.

use std::borrow::Cow;

use super::forms::Forms;
use super::query::{Compiler, Mode, Parsed};
use super::{Engine, Error, Parameters};
use crate::config::SearchSettings;
use crate::index::{self, Matching, Query, Searcher, Stemming};
use crate::text::Analyzer;

/// A query and its mode. Each way to help a query that finds too little is another wording of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Wording {
    pub text: String,
    pub mode: Mode,
}

/// A wording, understood.
pub(super) struct Reading {
    pub wording: Wording,
    pub parsed: Parsed,
    pub query: Query,
    /// One for each of `parsed.words`.
    pub roles: Vec<WordRole>,
}

/// What a word does in its query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WordRole {
    /// It is looked up as it is spelt, so it can be misspelt.
    Whole,
    /// It is matched in part, as `wm` says.
    Part,
    /// A wildcard, a range, a number or `AlwaysFoundWord`.
    Pattern,
    Stopword,
}

pub(super) struct Interpreter<'a> {
    pub engine: &'a Engine,
    pub settings: &'a SearchSettings,
    pub parameters: &'a Parameters,
    /// The open indexes, in the order of `Engine::databases`.
    pub searchers: Vec<Searcher>,
    /// The language that `g` names.
    language: Option<String>,
    stopwords: Cow<'a, Analyzer>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        engine: &'a Engine,
        settings: &'a SearchSettings,
        parameters: &'a Parameters,
        searchers: Vec<Searcher>,
    ) -> Self {
        let primary_tag = |g: &str| g.split(['-', '_', '%']).next().map(str::to_ascii_lowercase);
        let language = parameters.all("g").next().and_then(primary_tag).filter(|tag| !tag.is_empty());
        let stopwords = match &language {
            Some(language) => Cow::Owned(Analyzer::new(&engine.config.text_settings(Some(language)))),
            None => Cow::Borrowed(engine.analyzer()),
        };
        Self { engine, settings, parameters, searchers, language, stopwords }
    }

    /// The query as it was typed.
    pub fn wording(&self) -> Wording {
        Wording { text: self.parameters.text("q").to_owned(), mode: Mode::named(self.parameters.text("m")) }
    }

    /// Folds as the index does, whatever the template says, since nothing else could match.
    pub fn analyzer(&self) -> &Analyzer {
        self.searchers.first().map_or(self.engine.analyzer(), |searcher| searcher.analyzer())
    }

    /// A word that an index left out can't be required, even if the template doesn't list it.
    pub fn is_stopword(&self, word: &str) -> bool {
        self.stopwords.is_stopword(word) || self.searchers.iter().any(|it| it.analyzer().is_stopword(word))
    }

    pub fn parse(&self, wording: &Wording) -> Parsed {
        Parsed::new(&wording.text, wording.mode, self.engine.syntax(self.settings), self.analyzer())
    }

    pub fn read(&self, wording: Wording) -> Result<Reading, Error> {
        let parsed = self.parse(&wording);
        let mut compiler = Compiler {
            parsed: &parsed,
            matching: self.matching(),
            min_partial_length: self.settings.substring_min_word_length,
            korean_forms: self.settings.stemming && self.parameters.flag("sp"),
            always_found: self.settings.always_found_word.as_ref().map(|word| self.analyzer().fold(word)),
            is_stopword: &|word| self.is_stopword(word),
            substitutes: Vec::new(),
        };
        let role = |position| match compiler.matching_at(position) {
            _ if compiler.is_stopword_at(position) => WordRole::Stopword,
            Matching::Whole if compiler.is_plain_at(position) => WordRole::Whole,
            _ if compiler.is_plain_at(position) => WordRole::Part,
            _ => WordRole::Pattern,
        };
        let roles: Vec<_> = (0..parsed.words.len()).map(role).collect();
        compiler.substitutes = Forms::new(self)?.substitutes(&wording.text, &parsed.words, &roles)?;
        let query = compiler.compile();
        Ok(Reading { wording, parsed, query, roles })
    }

    pub fn matching(&self) -> Matching {
        let named = [("beg", Matching::Prefix), ("end", Matching::Suffix), ("sub", Matching::Substring)];
        named
            .into_iter()
            .find(|(name, _)| self.parameters.is("wm", name))
            .map_or(Matching::Whole, |row| row.1)
    }

    pub fn stemming(&self) -> Stemming {
        let config = &self.engine.config;
        let ispell = config.affix_files.iter().chain(&config.spell_files);
        let languages: Vec<_> = ispell.map(|file| file.language.clone()).collect();
        match (self.parameters.flag("sp"), self.settings.stemming) {
            (true, true) => Stemming::All,
            (true, false) if !languages.is_empty() => Stemming::Languages(languages),
            _ => Stemming::Off,
        }
    }

    /// The forms that an index finds by itself.
    pub fn index_forms(&self) -> index::Forms {
        index::Forms {
            stemming: self.stemming(),
            language: self.language.clone(),
            default_language: Some(self.settings.default_language.clone()).filter(|tag| !tag.is_empty()),
            fold_accents: self.settings.fold_accents,
        }
    }
}
