//! What an index is asked: a query tree, limits, an order and facets.

use std::ops::{Bound, Range, RangeInclusive};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::text::Wildcard;

/// One search in one index.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub query: Query,
    pub weights: Weights,
    pub forms: Forms,
    /// All must hold.
    pub limits: Vec<Limit>,
    /// Most important first. Ties go by score, and then by a fixed order.
    pub order: Vec<Order>,
    pub grouping: Grouping,
    /// Factors for the scores of some documents or sites.
    pub boosts: Vec<Boost>,
    /// The ranks to return, from 0. They are cheap: only `Searcher::document` reads a document.
    pub ranks: Range<usize>,
    pub facets: Vec<FacetRequest>,
    /// Fill `Hit::explanation`.
    pub explain: bool,
    /// Nobody will read `Found::words`.
    pub is_probe: bool,
}

impl Request {
    pub(super) fn is_by_score(&self) -> bool {
        matches!(self.order[..], [] | [Order { key: OrderKey::Score, descending: true }])
    }
}

/// What a document must hold. Only documents with at least one of the tree's words, negated or
/// not, are considered, unless the tree has an `Everything`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Query {
    #[default]
    Nothing,
    /// Every document, as for `AlwaysFoundWord`.
    Everything,
    /// Counts as present in every document that the other words bring in.
    Stopword(String),
    Word(Word),
    Phrase(Phrase),
    And(Vec<Query>),
    Or(Vec<Query>),
    AtLeast(usize, Vec<Query>),
    Not(Box<Query>),
}

/// One word of a query, with what may stand for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Folded by `text::Analyzer`.
    pub text: String,
    pub matching: Matching,
    /// Other single words that count too, for less. A form of several words is an `Or` in the tree.
    pub alternatives: Vec<(String, Origin)>,
    /// Where this word itself comes from: `Typed`, unless the tree was extended with it.
    pub origin: Origin,
    /// Only this section number is searched.
    pub section: Option<u8>,
    /// Its share of the score; 1 is usual.
    pub importance: f32,
    /// Its place among the query's words, from 0. Neighbours that stand together in a document score more.
    pub order: usize,
    /// The symbols typed with it, as in `c++`, `c#` or `.net` (see `text::symbol_name`): pages with
    /// that very name come first.
    pub symbol_name: Option<String>,
}

impl Word {
    /// A typed whole word, in any section.
    pub fn new(text: impl Into<String>, order: usize) -> Self {
        Self {
            text: text.into(),
            matching: Matching::Whole,
            alternatives: Vec::new(),
            origin: Origin::Typed,
            section: None,
            importance: 1.0,
            order,
            symbol_name: None,
        }
    }
}

/// Which indexed words a query word stands for. The index expands these itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Matching {
    Whole,
    Prefix,
    Suffix,
    Substring,
    /// Words between two others in code-point order; `Word::text` is only a label.
    Between(Bound<String>, Bound<String>),
    /// Words that are numbers below, or above, this one.
    Below(f64),
    Above(f64),
}

/// Why a word is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Typed,
    Form,
    Synonym,
}

/// Adjacent words, in order, within one section.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    pub places: Vec<Place>,
    /// The section must consist of exactly these words.
    pub whole_section: bool,
    /// It was typed as one name, such as `max_pool_size`, so `maxPoolSize` counts too where the
    /// index splits identifiers.
    pub identifier: bool,
}

/// One position in a phrase.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Word(Word),
    /// Stands for any one word.
    Stopword(String),
}

/// The `wf` digit of each section number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights(pub [u8; 256]);

impl Default for Weights {
    fn default() -> Self {
        Self([1; 256])
    }
}

/// The forms that the index finds by itself for whole words and their alternatives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forms {
    pub stemming: Stemming,
    /// Stem in this language only, whatever the document's is (`g`).
    pub language: Option<String>,
    /// The language of documents that have none (`DefaultLang`).
    pub default_language: Option<String>,
    /// A word also finds its spellings with other accents, or none.
    pub fold_accents: bool,
}

/// The languages in which words with one stem are forms of each other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stemming {
    #[default]
    Off,
    Languages(Vec<String>),
    All,
}

/// A condition on documents. It changes no score.
#[derive(Clone, Debug)]
pub enum Limit {
    /// The value, empty if the document has none, matches one of the patterns.
    Matches(Attribute, Vec<Wildcard>),
    /// The value is one of these, exactly: a facet's choice.
    Equals(Attribute, Vec<String>),
    /// Unix times.
    Modified(RangeInclusive<i64>),
    /// When its present text was first seen.
    Gathered(RangeInclusive<i64>),
    /// By `ArchiveSettings::id`.
    Archive(i64),
    Site(Vec<i64>),
    /// By `url.rec_id`.
    Documents(Vec<i64>),
    /// Another request finds it: a search within results. Its query, weights, forms and limits count.
    FoundBy(Box<Request>),
    Not(Box<Limit>),
}

/// A short text that the index keeps for each document, to limit, sort and count by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attribute {
    Url,
    /// The address up to its first folder, `http://h/docs/`, under what its site's pages share.
    Area,
    Tag,
    Category,
    /// As the crawl found them, whether or not a `Section` stores them.
    MediaType,
    Language,
    /// The year of modification, in UTC.
    Year,
    /// A stored section, by its name in any letter case.
    Stored(String),
}

impl Attribute {
    /// Its name in an index. It has no dots, which would part a field's path.
    pub(super) fn key(&self) -> String {
        let key = match self {
            Self::Url => "url",
            Self::Area => "area",
            Self::Tag => "tag",
            Self::Category => "category",
            Self::MediaType => "type",
            Self::Language => "language",
            Self::Year => "year",
            Self::Stored(name) => {
                return format!("_{}", utf8_percent_encode(&name.to_lowercase(), NON_ALPHANUMERIC));
            }
        };
        key.to_owned()
    }

    pub(super) fn is_body(&self) -> bool {
        matches!(self, Self::Stored(name) if name.eq_ignore_ascii_case("body"))
    }
}

/// One key of the order.
#[derive(Clone, Debug)]
pub struct Order {
    pub key: OrderKey,
    pub descending: bool,
}

#[derive(Clone, Debug)]
pub enum OrderKey {
    Score,
    Popularity,
    Modified,
    /// By code point, a missing value being empty.
    Attribute(Attribute),
    /// By the place of `url.rec_id` in this list; documents that it lacks come after them.
    Listed(Vec<i64>),
}

/// `GroupBySite`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    None,
    /// Only each site's best document; the total counts sites.
    BestOfSite,
    /// The score of a site's k-th best document is divided by k.
    SpreadSites,
}

/// Multiplies scores.
#[derive(Clone, Debug)]
pub enum Boost {
    /// By `url.rec_id`.
    Documents(Vec<(i64, f32)>),
    /// By `url.site_id`.
    Sites(Vec<(i64, f32)>),
}

/// Counts the matching documents for each value of an attribute.
#[derive(Clone, Debug)]
pub struct FacetRequest {
    pub attribute: Attribute,
    /// The visitor's choices, if any. They limit the results and the other facets, but not this
    /// facet's own counts, so that its alternatives stay in view.
    pub chosen: Vec<String>,
    /// How many of the commonest values to return.
    pub size: usize,
}

/// How long an excerpt is, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExcerptSettings {
    pub size: usize,
    pub padding: usize,
    /// Take it from the whole text even if the document has no cached copy.
    pub whole_text: bool,
    /// The query's stopwords are highlighted too.
    pub mark_stopwords: bool,
}
