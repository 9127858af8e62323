//! Gathers the documents of a dump from its statements, to be restored many at a time.

use super::insert::{Insert, Literal};
use crate::document::Stored;
use crate::store::PackedContent;
use crate::store::restore::{Restored, without_entities};

const MAX_DOCUMENTS: usize = 2048;
const MAX_BYTES: usize = 16 << 20;

/// A document, with the line of its first statement and the place of its database.
pub struct Pending {
    pub line: usize,
    pub database: usize,
    pub document: Restored,
}

#[derive(Default)]
pub struct Loader {
    pending: Vec<Pending>,
    bytes: usize,
}

/// Only Poisk's dumps have this column.
fn is_poisks(document: &Restored) -> bool {
    document.columns.contains_key("doc_tag")
}

impl Loader {
    pub fn is_full(&self) -> bool {
        self.pending.len() >= MAX_DOCUMENTS || self.bytes >= MAX_BYTES
    }

    pub fn take(&mut self) -> Vec<Pending> {
        std::mem::take(self).pending
    }

    /// Takes the statement if it is one of a dump's. mnoGoSearch's word lists are passed over.
    pub fn add(&mut self, statement: &str, line: usize, database: usize) -> bool {
        let mut words = statement.split([' ', '(']).filter(|word| !word.is_empty());
        if ["INSERT", "INTO", "bdicti"]
            .iter()
            .all(|wanted| words.next().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
        {
            return true;
        }
        // mnoGoSearch quotes as its database does.
        let is_foreign = self.pending.last().is_some_and(|last| !is_poisks(&last.document));
        let escaped = || Insert::parse(statement, true);
        let insert = is_foreign.then(escaped).flatten().filter(|insert| insert.table != "url");
        let Some(insert) = insert.or_else(|| Insert::parse(statement, false)).or_else(escaped) else {
            return false;
        };
        self.bytes += statement.len();
        if insert.table == "url" {
            document(insert).map(|document| self.pending.push(Pending { line, database, document })).is_some()
        } else {
            self.pending.last_mut().and_then(|last| add_child(&mut last.document, insert)).is_some()
        }
    }
}

fn document(insert: Insert) -> Option<Restored> {
    let mut document = Restored::default();
    for (name, value) in insert.columns {
        let Literal::Bytes(bytes) = value else { return None };
        document.columns.insert(name, String::from_utf8(bytes).ok()?);
    }
    Some(document)
}

fn add_child(document: &mut Restored, mut insert: Insert) -> Option<()> {
    insert.take("url_id").filter(|id| *id == Literal::LastInsertId)?;
    let table = std::mem::take(&mut insert.table);
    let mut text = |column| String::from_utf8(insert.take_bytes(column)?).ok();
    match table.as_str() {
        "urlinfo" => {
            let (name, value) = (text("sname")?, text("sval")?);
            let value = if is_poisks(document) { value } else { without_entities(&value) };
            document.stored.push(Stored { name, value });
        }
        "poisk_checksum" => document.fingerprint = Some(text("fingerprint")?.parse().ok()?),
        // A damaged one is left out: the stored sections stand in for it until the next crawl.
        "poisk_content" => {
            document.content =
                Some(PackedContent(insert.take_bytes("content")?)).filter(|it| it.unpack().is_ok());
        }
        _ => return None,
    }
    Some(())
}
