//! The fields and settings of a generation, and how terms are spelled in it.

use serde_json::{Value, json};

use crate::config::IndexAddr;
use crate::index::Attribute;
use crate::index::term::Slot;
use crate::text::Stemmer;

/// `index.max_result_window`: no hit beyond it can be fetched.
pub const WINDOW: usize = 100_000;
/// `index.max_terms_count`, as it is by default.
pub const MAX_TERMS: usize = 65_536;
/// The default of `indices.query.bool.max_clause_count`, 1,024, less a reserve. It bounds a whole
/// query's leaves, and the terms of one scoring leaf.
pub const MAX_CLAUSES: usize = 1_016;
/// A term is the `_id` of its record, which has at most 512 bytes. A longer one is not indexed.
pub const MAX_TERM_BYTES: usize = 500;
/// Lucene's limit for a keyword.
pub const MAX_VALUE_BYTES: usize = 32_766;
/// `index.position_increment_gap`: what parts two values of `words`.
pub const GAP: u32 = 32;

/// In `words`, these take a position each. No term is so short.
pub const HOLE: &str = "_";
pub const SECTION_START: &str = "^";
pub const SECTION_END: &str = "$";
/// In a query, parts the terms that may stand at one position.
pub const EITHER: &str = "\u{1}";

/// The `access` of a document that everyone may see.
pub const PUBLIC: &str = "";

/// A word and two characters for its slot.
pub fn term(word: &str, slot: Slot) -> String {
    let digit = |value: usize| char::from(b'(' + value as u8);
    let mut term = String::with_capacity(word.len() + 2);
    term.push_str(word);
    term.extend([digit(slot.number() / 48), digit(slot.number() % 48)]);
    term
}

pub fn word_of(term: &str) -> &str {
    &term[..term.len() - 2]
}

/// All that forms depend on in a document's language: its stemmer, that it has none, or that it is
/// unknown. Pages can name any number of languages.
pub fn language(tag: &str) -> &'static str {
    if tag.is_empty() { "" } else { Stemmer::of_language(tag).map_or("other", Stemmer::name) }
}

pub fn attribute_field(attribute: &Attribute) -> String {
    format!("attributes.{}", attribute.key())
}

/// The body of the request that makes a generation.
pub fn definition(address: &IndexAddr, write_alias: &str) -> Value {
    json!({ "settings": settings(address), "mappings": mappings(), "aliases": { write_alias: {} } })
}

pub fn replicas(address: &IndexAddr) -> String {
    format!("0-{}", address.replicas.unwrap_or(1))
}

fn settings(address: &IndexAddr) -> Value {
    json!({
        "number_of_shards": address.shards.unwrap_or(1),
        "auto_expand_replicas": replicas(address),
        // Changes show when they are committed, after the records of their terms.
        "refresh_interval": -1,
        "max_result_window": WINDOW,
        "max_terms_count": MAX_TERMS,
        "max_regex_length": 32_768,
        // A field for each of up to 1,536 slots, and for each stored section.
        "mapping.total_fields.limit": 4096,
        // A term scores its count; queries make BM25F of that, so no score depends on its shard.
        "similarity.count": { "type": "scripted", "script": { "source": "return query.boost * doc.freq;" } },
        // Threads would share that script's variables.
        "search.concurrent_segment_search.mode": "none",
        "analysis": {
            "tokenizer": {
                "terms": { "type": "whitespace", "max_token_length": MAX_TERM_BYTES },
                "choices": { "type": "whitespace", "max_token_length": 1 << 20 },
            },
            "filter": {
                "holes": { "type": "stop", "stopwords": [HOLE] },
                "either": {
                    "type": "pattern_capture", "patterns": [format!("([^{EITHER}]+)")], "preserve_original": false,
                },
            },
            "analyzer": {
                "terms": { "tokenizer": "terms", "filter": ["holes"] },
                "choices": { "tokenizer": "choices", "filter": ["holes", "either"] },
            },
        },
    })
}

fn mappings() -> Value {
    let column = |kind: &str| json!({ "type": kind, "index": false });
    let key = json!({ "type": "keyword", "doc_values": false });
    let packed = json!({ "type": "binary", "store": true });
    json!({
        "_source": { "enabled": false },
        "date_detection": false,
        "dynamic_templates": [
            { "lengths": { "path_match": "lengths.*", "mapping": column("integer") } },
            { "body": { "path_match": "attributes._body", "mapping": column("keyword") } },
            { "attributes": { "path_match": "attributes.*", "mapping": { "type": "keyword" } } },
        ],
        "properties": {
            "id": { "type": "long" },
            "site": { "type": "long" },
            "modified": { "type": "long" },
            "gathered": { "type": "long" },
            "archive": { "type": "long" },
            "popularity": column("long"),
            "access": key,
            "clone": key,
            "language": key,
            "words": {
                "type": "text", "analyzer": "terms", "search_analyzer": "choices", "search_quote_analyzer": "choices",
                "similarity": "count", "norms": false, "position_increment_gap": GAP,
            },
            "entry": packed,
            "places": packed,
            // The record of a term.
            "word": { "type": "keyword" },
            "bare": key,
            "slot": { "type": "short" },
            "documents": column("long"),
            "number": { "type": "double", "doc_values": false },
            "stemmer": key,
            "stem": key,
        },
    })
}
