//! The copy of one document: from its index, from its node, or from its own address.

use flate2::Compression;
use url::Url;

use super::engine::Database;
use super::fetch::{Bounds, fetch_all};
use super::interpret::Interpreter;
use super::{Document, Engine, Error, Request, node};
use crate::config::{Config, Node};
use crate::document::{pack_copy, unpack_copy};
use crate::index::{self, Found, Matching};
use crate::text::{Analyzer, Marked, Wildcard};

/// A document, and its text as it was indexed.
pub struct CachedCopy {
    pub document: Document,
    /// The copy as it is stored: zlib in Base64. Empty if the document has none.
    pub base64: String,
    /// The copy itself.
    pub text: String,
    pub is_html: bool,
    marker: Marker,
}

enum Marker {
    Index {
        found: Box<Found>,
        mark_stopwords: bool,
    },
    /// A node's index is out of reach, but the link to a copy spells out the forms that were found.
    Words {
        analyzer: Analyzer,
        words: Vec<Wildcard>,
    },
}

impl CachedCopy {
    fn new(document: Document, base64: String, marker: Marker, request: &Request) -> Self {
        let known_type = Some(&document.media_type).filter(|name| !name.is_empty());
        let is_html = is_html(known_type.unwrap_or(&request.settings.default_content_type));
        Self { text: unpack_copy(&base64).unwrap_or_default(), document, base64, is_html, marker }
    }

    /// Highlights the query's words in a piece of the copy.
    pub fn mark(&self, text: &str) -> Marked {
        let (analyzer, words) = match &self.marker {
            Marker::Index { found, mark_stopwords } => return found.highlighter(*mark_stopwords).mark(text),
            Marker::Words { analyzer, words } => (analyzer, words),
        };
        let (mut marked, mut tokens) = (Marked::plain(text), analyzer.words(text));
        while let Some(token) = tokens.next_word() {
            if words.iter().any(|word| word.matches(token.text)) {
                marked.marks.push(token.span);
            }
        }
        marked
    }
}

impl Engine {
    /// The document that `URL` and `dbnum` name; `None` if it is unknown.
    pub fn cached_copy(&self, request: &Request) -> Result<Option<CachedCopy>, Error> {
        let number = request.parameters.count("dbnum");
        let copy = if let Some(database) = self.databases.iter().find(|it| it.number == number) {
            self.copy_in_index(database, request)
        } else if let Some(node) = self.nodes().find(|&(it, _)| it == number) {
            self.copy_on_node(node, request)
        } else {
            Ok(None)
        };
        copy.inspect_err(Error::log)
    }

    fn copy_in_index(&self, database: &Database, request: &Request) -> Result<Option<CachedCopy>, Error> {
        let searcher = database.index.searcher(request.visitor)?;
        let Some(hit) = searcher.find_url(request.parameters.text("URL"))? else { return Ok(None) };
        let document = Document { database: database.number, ..Document::default() };
        let document = document.filled(searcher.document(&hit)?, request.settings);
        let wanted = request.settings.use_local_cached_copy.then_some(&document);
        let base64 = match read_originals(wanted.into_iter(), &self.config).pop().flatten() {
            Some(original) => pack_copy(&original, Compression::fast(), usize::MAX).unwrap_or_default(),
            None => searcher.cached_copy(&hit)?.unwrap_or_default(),
        };
        let interpreter =
            Interpreter::new(self, request.settings, request.parameters, vec![searcher.clone()]);
        let query = interpreter.read(interpreter.wording())?.query;
        let found = searcher.search(&index::Request {
            query,
            forms: interpreter.index_forms(),
            ..Default::default()
        })?;
        let marker =
            Marker::Index { found: Box::new(found), mark_stopwords: request.settings.excerpt_stopword };
        Ok(Some(CachedCopy::new(document, base64, marker, request)))
    }

    fn copy_on_node(&self, node: (usize, &Node), request: &Request) -> Result<Option<CachedCopy>, Error> {
        let query_string = node::without_first(request.query_string, "dbnum");
        let answers = self.ask(&[node], &query_string, request)?;
        let Some(item) = answers.into_iter().flat_map(|(_, answer)| answer.documents).next() else {
            return Ok(None);
        };
        let base64 = item.section("cached-content").map(|it| it.value.split_whitespace().collect());
        let interpreter = Interpreter::new(self, request.settings, request.parameters, Vec::new());
        let (before, after) = match interpreter.matching() {
            Matching::Whole => ("", ""),
            Matching::Prefix => ("", "%"),
            Matching::Suffix => ("%", ""),
            _ => ("%", "%"),
        };
        let typed = interpreter.parse(&interpreter.wording()).words;
        let words = typed.iter().map(|word| Wildcard::like(&[before, &word.text, after].concat())).collect();
        let marker = Marker::Words { analyzer: self.analyzer().clone(), words };
        let document = Document { database: node.0, ..item };
        Ok(Some(CachedCopy::new(document, base64.unwrap_or_default(), marker, request)))
    }
}

pub(super) fn is_html(media_type: &str) -> bool {
    media_type.to_ascii_lowercase().contains("html")
}

/// For `UseLocalCachedCopy`: what each document's address gives now, if that is text.
pub(super) fn read_originals<'a>(
    documents: impl Iterator<Item = &'a Document>,
    config: &Config,
) -> Vec<Option<String>> {
    let is_text = |it: &&Document| it.media_type.starts_with("text/") || is_html(&it.media_type);
    let readable: Vec<_> =
        documents.map(|it| Some(it).filter(is_text).zip(Url::parse(&it.url).ok())).collect();
    let addresses: Vec<_> = readable.iter().flatten().map(|(_, url)| (url, None)).collect();
    let mut bodies = fetch_all(&addresses, Bounds::of(config)).into_iter();
    let read = |entry: &Option<(&Document, Url)>| {
        let (document, _) = entry.as_ref()?;
        let body = bodies.next()?.inspect_err(|error| tracing::debug!("{}: {error}", document.url)).ok()?;
        let charset = document.section("Charset").map_or("", |section| &section.value);
        Some(
            crate::extract::decode(&body, &format!("{}; charset={charset}", document.media_type))
                .into_owned(),
        )
    };
    readable.iter().map(read).collect()
}
