//! What is kept between requests, and the ways to ask it.

use std::sync::{Arc, OnceLock};

use super::forms::Dictionaries;
use super::query::{self, Prefix, Syntax};
use super::run::Search;
use super::{Error, Parameters, Results};
use crate::config::{Backend, Config, DbAddr, SearchSettings};
use crate::index::{Index, Limit, Searcher, Visitor};
use crate::store::Reader;
use crate::text::Analyzer;

/// Searches the databases and nodes of one template.
pub struct Engine {
    pub(super) config: Arc<Config>,
    /// The `DBAddr` commands that are not nodes.
    pub(super) databases: Vec<Database>,
    pub(super) dictionaries: Dictionaries,
    /// They hold for every request.
    pub(super) limits: Vec<Limit>,
    prefixes: Vec<Prefix>,
    analyzer: OnceLock<Analyzer>,
}

pub(super) struct Database {
    /// Its place among all `DBAddr` commands: `dbnum`.
    pub number: usize,
    pub address: DbAddr,
    pub index: Index,
    pub sql: Arc<Reader>,
}

/// One visitor's question.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// As they stand once the template has had its say.
    pub parameters: &'a Parameters,
    /// The template's commands, with any changes by its operator block.
    pub settings: &'a SearchSettings,
    /// Decides which documents exist. Nodes are not told who it is.
    pub visitor: &'a Visitor,
    /// As it was sent; nodes get it.
    pub query_string: &'a str,
    /// The template's variables, by lower-case name, for `${NAME}` in a node's address.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// Fill `Document::explanation`.
    pub explain: bool,
}

impl Engine {
    /// Reads and opens nothing.
    pub fn new(config: Arc<Config>) -> Self {
        let local =
            config.databases.iter().enumerate().filter(|(_, a)| !matches!(a.backend, Backend::Node(_)));
        let databases = local.map(|(number, address)| Database {
            number,
            address: address.clone(),
            index: Index::of(address, &config.var_dir),
            sql: Arc::new(Reader::new(address, &config.var_dir)),
        });
        let prefixes = config.sections.iter().map(|section| Prefix {
            name: section.name.to_lowercase(),
            number: section.number,
            decimal: section.decimal,
        });
        Self {
            databases: databases.collect(),
            prefixes: prefixes.collect(),
            dictionaries: Dictionaries::default(),
            limits: Vec::new(),
            analyzer: OnceLock::new(),
            config,
        }
    }

    /// Searches only the documents within these limits.
    pub fn within(self, limits: Vec<Limit>) -> Self {
        Self { limits, ..self }
    }

    /// Whether `q` holds a word. No index is opened to find out.
    pub fn has_query(&self, request: &Request) -> bool {
        query::has_word(request.parameters.text("q"), self.syntax(request.settings), self.analyzer())
    }

    pub fn search(&self, request: &Request) -> Result<Results, Error> {
        Search::new(self, *request).and_then(Search::results).inspect_err(Error::log)
    }

    /// Up to `most` queries that complete the last word of `q`, best first. Each finds something.
    pub fn completions(&self, request: &Request, most: usize) -> Result<Vec<String>, Error> {
        Search::new(self, *request).and_then(|mut search| search.completions(most)).inspect_err(Error::log)
    }

    /// The number of documents in the databases that the visitor may know of.
    pub fn documents(&self, visitor: &Visitor) -> Result<u64, Error> {
        Ok(self.searchers(visitor)?.iter().map(|searcher| searcher.documents()).sum())
    }

    /// One for each database that is not a node.
    pub fn searchers(&self, visitor: &Visitor) -> Result<Vec<Searcher>, Error> {
        let searchers = self.databases.iter().map(|database| Ok(database.index.searcher(visitor)?));
        searchers.collect::<Result<_, Error>>().inspect_err(Error::log)
    }

    /// Words as the template's commands define them, with the stopwords of every language.
    pub(super) fn analyzer(&self) -> &Analyzer {
        self.analyzer.get_or_init(|| Analyzer::new(&self.config.text_settings(None)))
    }

    pub(super) fn syntax(&self, settings: &SearchSettings) -> Syntax<'_> {
        Syntax {
            prefixes: &self.prefixes,
            numbers: settings.numeric_operators,
            ranges: settings.range_operators,
            web: settings.web_syntax,
        }
    }
}
