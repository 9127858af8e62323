//! Has tantivy write and merge our files along with each segment, and take our posting lists.

use std::any::Any;

use tantivy::index::SegmentComponent;
use tantivy::indexer::DocIdMapping;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::Schema;
use tantivy::schema::document::ErasedDocument;
use tantivy::{
    Directory, DocId, PluginMergeContext, PluginWriter, PluginWriterContext, Segment, SegmentPlugin,
    TantivyError,
};

use super::document::Prepared;
use super::inverter::Inverter;
use crate::index::Error;
use crate::index::embedded::schema::{KEYS, WORDS};
use crate::index::embedded::tables::{ENTRIES, TABLES, Tables, TablesWriter};

pub struct TablesPlugin;

impl SegmentPlugin for TablesPlugin {
    fn extensions(&self) -> &[&str] {
        &[ENTRIES, TABLES]
    }

    fn create_writer(&self, context: &PluginWriterContext) -> tantivy::Result<Box<dyn PluginWriter>> {
        let tables = TablesWriter::create(context.segment)?;
        Ok(Box::new(NewSegment { tables, words: Inverter::default(), keys: Inverter::default() }))
    }

    /// The index isn't sorted, so a merge lists the live documents of one segment after another.
    fn merge(&self, context: PluginMergeContext) -> tantivy::Result<()> {
        let failed = |error: Error| TantivyError::InternalError(error.to_string());
        let mut writer = TablesWriter::create(context.target_segment)?;
        for reader in context.readers {
            let tables = Tables::open(reader).map_err(failed)?;
            for doc in reader.doc_ids_alive() {
                writer.add(tables.entries.get(doc).and_then(|kept| kept.entry()).map_err(failed)?.into())?;
            }
        }
        writer.finish(context.target_segment)
    }
}

struct NewSegment {
    tables: TablesWriter,
    words: Inverter,
    keys: Inverter,
}

impl PluginWriter for NewSegment {
    fn add_document(&mut self, doc: DocId, document: &dyn ErasedDocument, _: &Schema) -> tantivy::Result<()> {
        let document: &Prepared =
            document.as_any().downcast_ref().expect("the writer's one type of document");
        self.words.add(doc, &document.words);
        self.keys.add(doc, &document.keys);
        Ok(self.tables.add(document.entry.clone())?)
    }

    fn serialize(self: Box<Self>, segment: &Segment, _: Option<&DocIdMapping>) -> tantivy::Result<()> {
        // tantivy has just written them, empty.
        for empty in [SegmentComponent::Terms, SegmentComponent::Postings, SegmentComponent::Positions] {
            segment
                .index()
                .directory()
                .delete(&segment.relative_path(empty))
                .map_err(std::io::Error::other)?;
        }
        let mut lists = InvertedIndexSerializer::open(segment)?;
        self.words.write(lists.new_field(WORDS, 0, None)?)?;
        self.keys.write(lists.new_field(KEYS, 0, None)?)?;
        lists.close()?;
        self.tables.finish(segment)
    }

    fn mem_usage(&self) -> usize {
        self.tables.memory() + self.words.memory() + self.keys.memory()
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}
