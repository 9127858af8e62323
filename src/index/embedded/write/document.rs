//! A document as tantivy takes it.

use std::sync::Arc;

use tantivy::schema::{Field, OwnedValue};

use super::tokens::encode_terms;
use crate::index::analysis::Analysed;
use crate::index::embedded::schema::{self, ACCESS_ATTRIBUTE, ATTRIBUTES, CLONE_KEY, KEYS, Number, WORDS};

pub struct Prepared {
    fields: Vec<FieldValue>,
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
        let terms = encode_terms(&document.terms);
        let bytes = terms.len() + document.entry.capacity();
        let mut fields = vec![(WORDS, terms.into()), (ATTRIBUTES, attributes(&document))];
        fields.push((KEYS, schema::id_key(document.id).into()));
        if document.record.is_clone {
            let keys = [CLONE_KEY.to_owned(), schema::clone_key(document.record.crc32 as i32)];
            fields.extend(keys.map(|key| (KEYS, key.into())));
        }
        fields.extend(Number::ALL.map(|number| (number.field(), value_of(number, &document).into())));
        Self { fields, bytes, entry: document.entry.into(), room: None }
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
