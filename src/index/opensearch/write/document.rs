//! A document, and the record of a term, as OpenSearch takes them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use crate::index::analysis::{Analysed, Counted};
use crate::index::expand::has_forms;
use crate::index::matching::number;
use crate::index::opensearch::places::Places;
use crate::index::opensearch::schema::{
    self, GAP, HOLE, MAX_TERM_BYTES, MAX_VALUE_BYTES, PUBLIC, SECTION_END, SECTION_START,
};
use crate::index::opensearch::state::Summary;
use crate::index::ranking::scoring::SlotSize;
use crate::index::term::{END_MARK, Kind, START_MARK, Slot, Spelling, Spot};
use crate::text::{Stemmer, without_accents};

/// A request has at most 100 MB (`http.max_content_length`), and other documents may share it.
const MAX_DOCUMENT_BYTES: usize = 90 << 20;

/// A removed document stays as an empty one. OpenSearch forgets the version of a deletion after a
/// minute (`index.gc_deletes`), and then a slower indexer could bring the document back.
pub const TOMBSTONE: &str = "{}";

pub struct Prepared {
    pub(super) json: String,
    /// Its different terms, each with its slot.
    pub(super) terms: Vec<(String, Slot)>,
    pub(super) stemmer: Option<Stemmer>,
    pub(super) summary: Summary,
}

/// What a term of the document is in `words`.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Word,
    /// It has no position of its own.
    Alias,
    SectionStart,
    SectionEnd,
    Omitted,
}

struct Spelled {
    term: String,
    slot: Slot,
    part: Part,
}

impl From<Analysed<'_>> for Prepared {
    fn from(document: Analysed) -> Self {
        let (record, lengths) = (document.record, document.terms.lengths());
        let terms: Vec<Spelled> = document.terms.terms().map(spell).collect();
        let texts: Vec<&str> = terms.iter().map(|it| it.term.as_str()).collect();
        let language = schema::language(&document.language);
        let places = Places::pack(language, lengths.clone(), &texts, document.terms.occurrences());
        let readers: Vec<&str> = record.access.lines().filter(|name| *name != PUBLIC).collect();
        let attributes =
            document.attributes().filter(|(_, value)| !value.is_empty()).map(|(attribute, value)| {
                (attribute.key(), value[..value.floor_char_boundary(MAX_VALUE_BYTES)].into())
            });
        let mut json = json!({
            "id": document.id,
            "site": record.site_id,
            "modified": record.modified,
            "gathered": record.gathered,
            "archive": record.archive,
            "popularity": document.popularity(),
            "access": if record.access.is_empty() { &[PUBLIC] } else { &readers[..] },
            "clone": record.is_clone.then_some(record.crc32 as i32),
            "language": language,
            "attributes": attributes.collect::<Map<_, _>>(),
            "lengths": lengths.iter().map(|&(slot, words)| (slot.number().to_string(), words.into())).collect::<Map<_, _>>(),
            "words": in_order(&terms, document.terms.occurrences()),
            "entry": BASE64_STANDARD.encode(&document.entry),
            "places": BASE64_STANDARD.encode(places),
        })
        .to_string();
        if json.len() > MAX_DOCUMENT_BYTES {
            tracing::warn!(
                "{} is too large for OpenSearch, and is not indexed; lower MaxDocSize",
                record.url
            );
            json = TOMBSTONE.to_owned();
        }
        let size = |words: u32| SlotSize { words: words.into(), documents: 1 };
        let words = terms.into_iter().filter(|it| matches!(it.part, Part::Word | Part::Alias));
        Self {
            json,
            terms: words.map(|it| (it.term, it.slot)).collect(),
            stemmer: Stemmer::of_language(&document.language),
            summary: Summary {
                slots: lengths.into_iter().map(|(slot, words)| (slot, size(words))).collect(),
                has_restricted: !record.access.is_empty(),
                has_groups: readers.iter().any(|name| name.starts_with('@')),
                languages: vec![language.to_owned()],
            },
        }
    }
}

fn spell(Counted { spelling, slot, .. }: Counted) -> Spelled {
    let word = Spelling::parse(spelling.as_bytes()).written;
    let term = schema::term(word, slot);
    let part = match (word, slot.kind) {
        (START_MARK, _) => Part::SectionStart,
        (END_MARK, _) => Part::SectionEnd,
        _ if term.len() > MAX_TERM_BYTES => Part::Omitted,
        (_, Kind::Alias) => Part::Alias,
        _ => Part::Word,
    };
    Spelled { term, slot, part }
}

/// The values of `words`: runs of terms, one to a position. A section's marks stand just outside it,
/// and the aliases come last, since no phrase has them.
fn in_order(terms: &[Spelled], occurrences: &[(u32, Spot)]) -> Vec<String> {
    let (mut runs, mut run, mut aliases, mut next) = (Vec::new(), String::new(), String::new(), 0);
    let push = |text: &mut String, token: &str| text.extend([token, " "]);
    for here in occurrences.chunk_by(|a, b| a.1.position() == b.1.position()) {
        let position = here[0].1.position();
        let parts =
            |part| here.iter().map(|&(place, _)| &terms[place as usize]).filter(move |it| it.part == part);
        if position - next >= GAP {
            runs.push(std::mem::take(&mut run));
        } else {
            (next..position).for_each(|_| push(&mut run, HOLE));
        }
        parts(Part::SectionStart).take(1).for_each(|_| push(&mut run, SECTION_START));
        push(&mut run, parts(Part::Word).next().map_or(HOLE, |it| &it.term));
        parts(Part::SectionEnd).take(1).for_each(|_| push(&mut run, SECTION_END));
        parts(Part::Alias).for_each(|it| push(&mut aliases, &it.term));
        next = position + 1;
    }
    runs.extend([run, aliases]);
    runs
}

/// What an update has seen of one term.
pub struct Tally {
    pub slot: Slot,
    pub documents: i64,
    /// That of the first document.
    pub stemmer: Option<Stemmer>,
}

impl Tally {
    pub fn record(&self, term: &str) -> Value {
        let word = schema::word_of(term);
        let stemmer = has_forms(word).then(|| self.stemmer.unwrap_or_else(|| Stemmer::of_script(word)));
        json!({
            "word": word,
            "bare": without_accents(word),
            "slot": self.slot.number(),
            "documents": self.documents,
            "number": number(word).map(|number| number.min(f64::MAX)),
            "stemmer": stemmer.map(Stemmer::name),
            "stem": stemmer.map(|stemmer| without_accents(&stemmer.stem(word)).into_owned()),
        })
    }
}
