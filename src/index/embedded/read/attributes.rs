//! An attribute's values for the documents that a search found.

use tantivy::columnar::StrColumn;

use super::segment::Segment;
use crate::index::Attribute;
use crate::index::embedded::schema::attribute_key;
use crate::index::error::Result;

const READ_TOGETHER: usize = 128;

/// Whether all of a segment's documents have the same value.
pub fn is_uniform(segment: &Segment, attribute: &Attribute) -> Result<bool> {
    let column = attribute_key(attribute).map(|key| segment.attribute(&key)).transpose()?.flatten();
    Ok(column.is_some_and(|column| column.num_terms() == 1 && column.ords().get_cardinality().is_full()))
}

/// The values of some documents in one segment, as ranks that sort as the texts do.
pub struct Values {
    /// One for each document. Rank 0 is the empty text.
    pub ranks: Vec<u32>,
    texts: Texts,
}

/// The texts of the ranks from 1 on.
enum Texts {
    Column(StrColumn),
    Listed(Vec<String>),
}

impl Values {
    pub fn read(segment: &Segment, attribute: &Attribute, numbers: &[u32]) -> Result<Self> {
        let docs = numbers.iter().map(|number| number - segment.numbers.start);
        let Some(key) = attribute_key(attribute) else {
            let body =
                |doc| segment.tables.entries.get(doc)?.with_card(|card| card.stored("body").to_owned());
            let values: Vec<String> = docs.map(body).collect::<Result<_>>()?;
            let mut texts: Vec<String> = values.iter().filter(|text| !text.is_empty()).cloned().collect();
            texts.sort_unstable();
            texts.dedup();
            let ranks =
                values.iter().map(|value| texts.partition_point(|text| text <= value) as u32).collect();
            return Ok(Self { ranks, texts: Texts::Listed(texts) });
        };
        let Some(column) = segment.attribute(&key)? else {
            return Ok(Self { ranks: vec![0; numbers.len()], texts: Texts::Listed(Vec::new()) });
        };
        let mut ranks: Vec<u32> = docs.collect();
        match column.ords() {
            ords if !ords.get_cardinality().is_full() => ranks
                .iter_mut()
                .for_each(|doc| *doc = ords.first(*doc).map_or(0, |ordinal| ordinal as u32 + 1)),
            ords => {
                let mut ordinals = [0; READ_TOGETHER];
                for docs in ranks.chunks_mut(READ_TOGETHER) {
                    ords.values.get_vals(docs, &mut ordinals[..docs.len()]);
                    docs.iter_mut().zip(&ordinals).for_each(|(doc, &ordinal)| *doc = ordinal as u32 + 1);
                }
            }
        }
        Ok(Self { ranks, texts: Texts::Column(column) })
    }

    /// One more than the highest rank.
    pub fn span(&self) -> usize {
        1 + match &self.texts {
            Texts::Column(column) => column.num_terms(),
            Texts::Listed(texts) => texts.len(),
        }
    }

    /// Passes on the text of each rank. They must ascend, so that the dictionary is read once.
    pub fn texts(&self, ranks: impl Iterator<Item = u32>, mut each: impl FnMut(&str)) -> Result<()> {
        let mut ordinals = Vec::new();
        for rank in ranks {
            match rank.checked_sub(1) {
                Some(ordinal) => ordinals.push(u64::from(ordinal)),
                None => each(""),
            }
        }
        match &self.texts {
            Texts::Listed(texts) => ordinals.iter().for_each(|&ordinal| each(&texts[ordinal as usize])),
            Texts::Column(column) => {
                column.dictionary().sorted_ords_to_term_cb(&ordinals, |text| {
                    each(str::from_utf8(text).unwrap_or_default())
                })?;
            }
        }
        Ok(())
    }

    /// Whether each document's value passes a test, which is made once for each text.
    pub fn passing(&self, test: impl Fn(&str) -> bool) -> Result<impl Iterator<Item = bool>> {
        let mut present = fixedbitset::FixedBitSet::with_capacity(self.span());
        present.extend(self.ranks.iter().map(|&rank| rank as usize));
        let (mut passed, mut ranks) = (present.clone(), present.ones());
        self.texts(present.ones().map(|rank| rank as u32), |text| {
            if let Some(rank) = ranks.next() {
                passed.set(rank, test(text));
            }
        })?;
        Ok(self.ranks.iter().map(move |&rank| passed.contains(rank as usize)))
    }
}
