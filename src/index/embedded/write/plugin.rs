//! Has tantivy write and merge our files along with each segment.

use std::any::Any;

use tantivy::indexer::DocIdMapping;
use tantivy::schema::Schema;
use tantivy::schema::document::ErasedDocument;
use tantivy::{
    DocId, PluginMergeContext, PluginWriter, PluginWriterContext, Segment, SegmentPlugin, TantivyError,
};

use super::document::Prepared;
use crate::index::Error;
use crate::index::embedded::tables::{ENTRIES, TABLES, Tables, TablesWriter};

pub struct TablesPlugin;

impl SegmentPlugin for TablesPlugin {
    fn extensions(&self) -> &[&str] {
        &[ENTRIES, TABLES]
    }

    fn create_writer(&self, context: &PluginWriterContext) -> tantivy::Result<Box<dyn PluginWriter>> {
        Ok(Box::new(TablesWriter::create(context.segment)?))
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

impl PluginWriter for TablesWriter {
    fn add_document(&mut self, _: DocId, document: &dyn ErasedDocument, _: &Schema) -> tantivy::Result<()> {
        let document: &Prepared =
            document.as_any().downcast_ref().expect("the writer's one type of document");
        Ok(self.add(document.entry.clone())?)
    }

    fn serialize(self: Box<Self>, segment: &Segment, _: Option<&DocIdMapping>) -> tantivy::Result<()> {
        self.finish(segment)
    }

    fn mem_usage(&self) -> usize {
        self.memory()
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}
