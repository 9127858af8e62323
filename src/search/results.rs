//! What a search gives a page or a JSON answer. There is no markup in it.

use std::ops::Range;

use crate::index::{Excerpt, Found};
use crate::text::Marked;

/// The outcome of one search.
#[derive(Default)]
pub struct Results {
    /// Matching documents, or sites when grouping.
    pub total: usize,
    /// How many of those can be paged to under `ResultsLimit`.
    pub reachable: usize,
    /// Some shards of an index didn't answer, so documents may be missing.
    pub is_partial: bool,
    pub page: Page,
    /// This page's documents.
    pub documents: Vec<Document>,
    /// Each word of the query, followed by its forms.
    pub words: Vec<WordStat>,
    /// A query to try, with `Suggest`, when nothing was found.
    pub suggestion: Option<String>,
    /// The query that was searched in place of the one typed, with `CorrectTypos`.
    pub corrected: Option<String>,
    /// The best words, any of which will do, if no document had them all (`RelaxQueries`).
    pub relaxed: Option<String>,
    /// How many documents had all the words, if `StrictModeThreshold` loosened the search.
    pub strict_total: Option<usize>,
    /// The token for searching within these results.
    pub qid: Option<String>,
    pub facets: Vec<Facet>,
    /// Only on the first page.
    pub best_bets: Vec<BestBet>,
    /// The answers of the indexes, by `dbnum`: they know what to highlight.
    pub(super) found: Vec<(usize, Found)>,
    pub(super) mark_stopwords: bool,
}

impl Results {
    /// For a request without a query.
    pub fn none(request: &super::Request) -> Self {
        Self { page: Page::new(request.parameters, request.settings.results_limit), ..Self::default() }
    }

    /// Highlights a value of one of the `documents`.
    pub fn mark(&self, document: &Document, text: &str) -> Marked {
        match self.found.iter().find(|(database, _)| *database == document.database) {
            Some((_, found)) => found.highlighter(self.mark_stopwords).mark(text),
            None => Marked::plain(text),
        }
    }

    /// A stored section of one of the `documents`, highlighted.
    pub fn section(&self, document: &Document, name: &str) -> Option<Marked> {
        let section = document.section(name)?;
        Some(match &section.marks {
            Some(marks) => Marked { text: section.value.clone(), marks: marks.clone() },
            None => self.mark(document, &section.value),
        })
    }
}

/// Which of the results are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// `np`, from 0.
    pub number: usize,
    /// `ps`.
    pub size: usize,
    /// The number of results before the page.
    pub skip: usize,
}

/// A found document.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// Its position in the whole result, from 1.
    pub rank: usize,
    /// The `DBAddr` it came from, from 0.
    pub database: usize,
    /// Its position among the results of that `DBAddr`, from 1.
    pub database_rank: usize,
    /// `url.rec_id`.
    pub id: i64,
    pub site_id: i64,
    pub url: String,
    /// From 0 to 100.
    pub score: f32,
    /// From 0 to 1.
    pub popularity: f32,
    /// Unix time. A node may give none.
    pub modified: Option<i64>,
    /// Bytes.
    pub size: u64,
    pub crc32: i32,
    /// Empty without `LoadTagInfo`.
    pub tag: String,
    pub media_type: String,
    pub language: String,
    /// The matches on its site when grouping, else 0.
    pub per_site: usize,
    pub excerpt: Excerpt,
    /// The stored sections, or the other children of a node's item.
    pub sections: Vec<Section>,
    pub has_cached_copy: bool,
    /// The link to the cached copy, as a node gave it.
    pub cached_link: Option<String>,
    /// Other addresses of the same content, with `DetectClones`.
    pub clones: Vec<Document>,
    /// The parts of the score, a line each, if the request asked.
    pub explanation: Vec<String>,
}

impl Document {
    /// The stored section of that name, in any letter case.
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name.eq_ignore_ascii_case(name))
    }
}

/// A stored section of a found document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub value: String,
    /// A node's own highlights. Others are found on demand, by [`Results::section`].
    pub marks: Option<Vec<Range<usize>>>,
}

/// How often a query word, or one of its forms, was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordStat {
    pub word: String,
    /// The query word's position, from 0.
    pub order: usize,
    pub origin: WordOrigin,
    pub hits: u64,
    pub documents: u64,
}

/// Why a word is listed. The numbers are those of `$(wordN.origin)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WordOrigin {
    Typed = 1,
    Form = 2,
    Synonym = 3,
    Stopword = 5,
}

/// The values of one `Facet` command among the results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facet {
    pub name: String,
    /// The parameter that chooses a value; it may be repeated.
    pub parameter: String,
    /// Commonest first. Chosen values are among them, however rare.
    pub values: Vec<FacetValue>,
}

/// One choice of a facet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FacetValue {
    pub value: String,
    pub count: usize,
    pub chosen: bool,
}

/// A page that the operator pinned to the query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BestBet {
    pub url: String,
    pub title: String,
    pub text: String,
}
