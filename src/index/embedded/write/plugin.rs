//! Has tantivy write and merge our files along with each segment.

use std::any::Any;

use tantivy::index::SegmentComponent;
use tantivy::indexer::DocIdMapping;
use tantivy::schema::Schema;
use tantivy::schema::document::ErasedDocument;
use tantivy::{
    DocId, PluginMergeContext, PluginWriter, PluginWriterContext, Segment, SegmentPlugin, SegmentReader,
    TantivyError,
};

use super::document::Prepared;
use super::inverter::Inverter;
use crate::index::embedded::lists::List;
use crate::index::embedded::tables::{ENTRIES, TABLES, Tables, TablesWriter, WordsWriter};
use crate::index::error::{Error, Result};

pub struct TablesPlugin;

impl SegmentPlugin for TablesPlugin {
    fn extensions(&self) -> &[&str] {
        &[ENTRIES, TABLES]
    }

    fn create_writer(&self, context: &PluginWriterContext) -> tantivy::Result<Box<dyn PluginWriter>> {
        Ok(Box::new(NewSegment {
            tables: TablesWriter::create(context.segment)?,
            words: Inverter::default(),
        }))
    }

    fn merge(&self, context: PluginMergeContext) -> tantivy::Result<()> {
        merge(context.readers, context.target_segment).map_err(failure)
    }
}

fn failure(error: Error) -> TantivyError {
    TantivyError::InternalError(error.to_string())
}

/// A segment that is being merged.
struct Merged {
    tables: Tables,
    /// What each of its documents becomes, unless it is deleted.
    numbers: Vec<Option<DocId>>,
}

/// The index isn't sorted, so a merge lists the live documents of one segment after another.
fn merge(readers: &[SegmentReader], target: &Segment) -> Result<()> {
    let (mut writer, mut segments, mut next) = (TablesWriter::create(target)?, Vec::new(), 0..);
    for reader in readers {
        let open = |name: &str| reader.open_read(SegmentComponent::Custom(name.to_owned()));
        let tables = Tables::open(|name| Ok(open(name).map_err(TantivyError::from)?))?;
        let mut numbers = vec![None; reader.max_doc() as usize];
        for doc in reader.doc_ids_alive() {
            writer.add(tables.entries.get(doc)?.entry()?.into())?;
            numbers[doc as usize] = next.next();
        }
        segments.push(Merged { tables, numbers });
    }
    writer.finish(target, |words| merge_words(&segments, words))
}

fn merge_words(segments: &[Merged], writer: &mut WordsWriter) -> Result<()> {
    let mut lexicons: Vec<_> =
        segments.iter().map(|it| it.tables.lexicon.words_and_marks().peekable()).collect();
    while let Some(spelling) = lexicons.iter_mut().filter_map(|words| Some(words.peek()?.bytes)).min() {
        for (words, Merged { tables, numbers }) in lexicons.iter_mut().zip(segments) {
            let Some(word) = words.next_if(|word| word.bytes == spelling) else { continue };
            let list = List::open(&tables.lists, word.list)?;
            list.for_each_packed(&tables.lists, |doc, slot, size, positions| {
                if let Some(&Some(number)) = numbers.get(doc as usize) {
                    writer.list.add(number, slot, size, positions);
                }
            })?;
        }
        writer.end_word(spelling)?;
    }
    Ok(())
}

struct NewSegment {
    tables: TablesWriter,
    words: Inverter,
}

impl PluginWriter for NewSegment {
    fn add_document(&mut self, doc: DocId, document: &dyn ErasedDocument, _: &Schema) -> tantivy::Result<()> {
        let document: &Prepared =
            document.as_any().downcast_ref().expect("the writer's one type of document");
        self.words.add(doc, &document.words);
        Ok(self.tables.add(document.entry.clone())?)
    }

    fn serialize(self: Box<Self>, segment: &Segment, _: Option<&DocIdMapping>) -> tantivy::Result<()> {
        let Self { tables, words } = *self;
        tables.finish(segment, |writer| Ok(words.write(writer)?)).map_err(failure)
    }

    fn mem_usage(&self) -> usize {
        self.tables.memory() + self.words.memory()
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}
