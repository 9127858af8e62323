//! A document as tantivy takes it.

use std::sync::Arc;

use tantivy::schema::{Field, OwnedValue};

use super::inverter::Runs;
use crate::index::analysis::Analysed;
use crate::index::embedded::schema::{self, ACCESS_ATTRIBUTE, ATTRIBUTES, Number};
use crate::index::term::{CLONE_MARK, Kind, Slot, Spot};

pub struct Prepared {
    /// Only the columns.
    fields: Vec<FieldValue>,
    pub(super) words: Runs,
    /// The packed entry.
    pub(super) entry: Arc<Vec<u8>>,
    /// About how much memory it takes.
    pub(super) bytes: usize,
    /// Held until the document is indexed, to bound those that wait.
    pub(super) room: Option<tokio::sync::OwnedSemaphorePermit>,
}

type FieldValue = (Field, OwnedValue);

impl tantivy::Document for Prepared {
    type Value<'a> = &'a OwnedValue;
    type FieldsValuesIter<'a> =
        std::iter::Map<std::slice::Iter<'a, FieldValue>, fn(&FieldValue) -> (Field, &OwnedValue)>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.fields.iter().map(|(field, value)| (*field, value))
    }
}

impl From<Analysed<'_>> for Prepared {
    fn from(document: Analysed) -> Self {
        let mut words = Runs::of_words(&document.terms);
        if document.record.is_clone {
            for mark in [CLONE_MARK, &schema::clone_mark(document.record.crc32 as i32)] {
                words.push(mark, Slot { section: 0, kind: Kind::Text }, &[Spot::default()]);
            }
        }
        let bytes = words.memory() + document.entry.capacity();
        let mut fields = vec![(ATTRIBUTES, attributes(&document))];
        fields.extend(Number::ALL.map(|number| (number.field(), value_of(number, &document).into())));
        Self { fields, words, bytes, entry: document.entry.into(), room: None }
    }
}

fn value_of(number: Number, document: &Analysed) -> i64 {
    match number {
        Number::Id => document.id,
        Number::Site => document.record.site_id,
        Number::Modified => document.record.modified,
        Number::Archive => document.record.archive,
        Number::Gathered => document.record.gathered,
        Number::Popularity => document.popularity(),
    }
}

fn attributes(document: &Analysed) -> OwnedValue {
    let access = &document.record.access;
    // Empty values are kept, since a column without gaps is faster to read.
    let keyed = document
        .attributes()
        .filter_map(|(attribute, value)| Some((schema::attribute_key(&attribute)?, value)));
    let present = keyed.chain((!access.is_empty()).then(|| (ACCESS_ATTRIBUTE.to_owned(), access.into())));
    OwnedValue::Object(present.map(|(key, value)| (key, value.into_owned().into())).collect())
}
