//! Gathers the rows of a dump from its statements, to be restored many at a time.

use super::insert::{Insert, Literal};
use crate::document::Stored;
use crate::store::restore::{Restored, without_entities};
use crate::store::{PackedContent, PackedLinks, PackedOriginal};

const MAX_ROWS: usize = 2048;
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Document,
    Version,
    Category,
    Query,
}

/// A row, with the line of its first statement and the place of its database.
pub struct Pending {
    pub line: usize,
    pub database: usize,
    pub kind: Kind,
    pub row: Restored,
}

#[derive(Default)]
pub struct Loader {
    pending: Vec<Pending>,
    bytes: usize,
}

impl Loader {
    pub fn is_full(&self) -> bool {
        self.pending.len() >= MAX_ROWS || self.bytes >= MAX_BYTES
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
        let is_foreign = self.pending.last().is_some_and(Pending::is_foreign);
        let escaped = || Insert::parse(statement, true);
        let insert = is_foreign.then(escaped).flatten().filter(|insert| insert.table != "url");
        let Some(insert) = insert.or_else(|| Insert::parse(statement, false)).or_else(escaped) else {
            return false;
        };
        self.bytes += statement.len();
        let kind = match insert.table.as_str() {
            "url" => Kind::Document,
            "poisk_version" => Kind::Version,
            // With a key, it is a statement of the user's.
            _ if insert.columns.iter().any(|(name, _)| name == "rec_id") => return false,
            "categories" => Kind::Category,
            "qtrack" => Kind::Query,
            _ => return self.pending.last_mut().and_then(|last| last.add_child(insert)).is_some(),
        };
        row(insert).map(|row| self.pending.push(Pending { line, database, kind, row })).is_some()
    }
}

fn row(mut insert: Insert) -> Option<Restored> {
    let mut row =
        Restored { content: insert.take_bytes("content").map(PackedContent), ..Restored::default() };
    for (name, value) in insert.columns {
        let Literal::Bytes(bytes) = value else { return None };
        row.columns.insert(name, String::from_utf8(bytes).ok()?);
    }
    Some(row)
}

impl Pending {
    /// Only Poisk's documents have this column.
    fn is_foreign(&self) -> bool {
        self.kind == Kind::Document && !self.row.columns.contains_key("doc_tag")
    }

    fn add_child(&mut self, mut insert: Insert) -> Option<()> {
        let parent = ["url_id", "owner", "q_id", "ot"].into_iter().find_map(|key| insert.take(key));
        parent.filter(|id| *id == Literal::LastInsertId)?;
        let (table, is_foreign, row) = (std::mem::take(&mut insert.table), self.is_foreign(), &mut self.row);
        let mut text = |column| String::from_utf8(insert.take_bytes(column)?).ok();
        match (self.kind, table.as_str()) {
            (Kind::Document, "urlinfo") => {
                let (name, value) = (text("sname")?, text("sval")?);
                let value = if is_foreign { without_entities(&value) } else { value };
                row.stored.push(Stored { name, value });
            }
            (Kind::Document, "poisk_checksum") => row.fingerprint = Some(text("fingerprint")?.parse().ok()?),
            (Kind::Document, "poisk_change") => row.gathered = Some(text("gathered")?.parse().ok()?),
            // A damaged one is left out: the stored sections stand in for it until the next crawl.
            (Kind::Document, "poisk_content") => {
                row.content =
                    Some(PackedContent(insert.take_bytes("content")?)).filter(|it| it.unpack().is_ok());
            }
            (Kind::Document, "poisk_outlinks") => {
                let links = Some(PackedLinks(insert.take_bytes("links")?));
                row.links = links.filter(|it| it.for_each(|_, _| {}).is_ok()).unwrap_or_default();
            }
            (Kind::Document, "links") if text("k").is_none() => row.collects_links = true,
            (Kind::Document | Kind::Version, "poisk_original") => {
                row.original = Some(PackedOriginal(insert.take_bytes("packed")?));
            }
            (Kind::Query, "qinfo") => row.stored.push(Stored { name: text("name")?, value: text("value")? }),
            _ => return None,
        }
        Some(())
    }
}
