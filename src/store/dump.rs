//! `indexer -Edump`: `INSERT` statements without generated keys, which the SQL monitor loads into
//! any number and kind of databases.

use std::io::{self, Write};

use foldhash::HashMap;

use super::archive::versions::{self, having_originals};
use super::limits::Condition;
use super::restore::{NUMBER_COLUMNS, TEXT_COLUMNS};
use super::{Databases, Limits, Result, seed_of};
use crate::sql::{Connection, Row, values};

const ROWS_AT_A_TIME: usize = 64;

/// The columns of a table that are dumped.
#[derive(Default)]
struct Table {
    name: &'static str,
    texts: &'static [&'static str],
    numbers: &'static [&'static str],
    reals: &'static [&'static str],
    blobs: &'static [&'static str],
    is_distinct: bool,
}

/// A table whose rows belong to those of another.
struct Child {
    table: Table,
    key: &'static str,
    condition: &'static str,
}

struct Dump<'a> {
    connection: &'a mut Connection,
    condition: &'a Condition<'a>,
    out: &'a mut dyn Write,
}

impl Databases {
    pub async fn dump(&self, limits: &Limits, out: &mut dyn Write) -> Result<()> {
        let mut out = io::BufWriter::new(out);
        for (_, store) in self.within(limits) {
            let mut session = store.session().await?;
            let condition = limits.condition(session.dialect());
            let mut dump = Dump { connection: &mut session, condition: &condition, out: &mut out };
            dump.documents().await?;
            dump.versions().await?;
            // They belong to no document, so any limit leaves them out.
            if condition.values.is_empty() {
                dump.categories_and_queries().await?;
            }
        }
        Ok(out.flush()?)
    }
}

impl Dump<'_> {
    async fn documents(&mut self) -> Result<()> {
        let (texts, numbers) = (&TEXT_COLUMNS, &NUMBER_COLUMNS);
        let table = Table { texts, numbers, reals: &["pop_rank"], ..Table::named("url") };
        let child = |table, condition| Child { table, key: "url_id", condition };
        // A provisional text is left out, since loading makes it again.
        let is_final =
            "(SELECT provisional FROM poisk_change WHERE poisk_change.url_id = poisk_content.url_id) = 0";
        let children = [
            child(Table { texts: &["sname", "sval"], ..Table::named("urlinfo") }, "1 = 1"),
            child(Table { blobs: &["content"], ..Table::named("poisk_content") }, is_final),
            child(Table { numbers: &["gathered"], ..Table::named("poisk_change") }, "gathered > 0"),
            child(Table { numbers: &["fingerprint"], ..Table::named("poisk_checksum") }, "1 = 1"),
            child(Table { blobs: &["links"], ..Table::named("poisk_outlinks") }, "1 = 1"),
            // A page's rows differ only in their targets' keys. One says that they are to be made again.
            Child {
                table: Table { reals: &["weight"], is_distinct: true, ..Table::named("links") },
                key: "ot",
                condition: "1 = 1",
            },
        ];
        let referrer =
            "COALESCE((SELECT url FROM url AS source WHERE source.rec_id = url.referrer), referrer_url)";
        let select =
            format!("SELECT rec_id, seed, {} FROM url", table.columns().replace("referrer_url", referrer));
        self.rows(&table, &select, &children).await
    }

    async fn categories_and_queries(&mut self) -> Result<()> {
        let categories = Table { texts: &["path", "link", "name"], ..Table::named("categories") };
        let (texts, numbers) = (&["ip", "qwords"], &["qtime", "wtime", "found"]);
        let queries = Table { texts, numbers, ..Table::named("qtrack") };
        let parameters = Table { texts: &["name", "value"], ..Table::named("qinfo") };
        let parameters = [Child { table: parameters, key: "q_id", condition: "1 = 1" }];
        for (table, children) in [(categories, &[][..]), (queries, &parameters)] {
            let select = format!("SELECT rec_id, 0, {} FROM {}", table.columns(), table.name);
            self.rows(&table, &select, children).await?;
        }
        Ok(())
    }

    /// `select` gives each row's `rec_id`, its seed, and the table's columns.
    async fn rows(&mut self, table: &Table, select: &str, children: &[Child]) -> Result<()> {
        let sql = format!("{select} WHERE rec_id > ? AND {} ORDER BY rec_id", self.condition.sql);
        let mut after = i64::MIN;
        while let Some((ids, rows)) = self.page(&sql, &mut after).await? {
            let children = self.children(children, &ids).await?;
            let owners = if table.name == "url" { &ids[..] } else { &[] };
            let originals = having_originals(self.connection, owners).await?;
            for (id, row) in ids.iter().zip(&rows) {
                self.insert(row.int(1)?, table, row)?;
                self.out.write_all(children.get(id).map_or(&[], String::as_bytes))?;
                if originals.contains(id) {
                    self.original(*id).await?;
                }
            }
        }
        Ok(())
    }

    async fn versions(&mut self) -> Result<()> {
        let numbers = &["archive", "number", "gathered", "replaced", "docsize", "bytes"];
        let table = Table { texts: &["url"], numbers, blobs: &["content"], ..Table::named("poisk_version") };
        let sql = versions::select(&format!("id, url, {}", table.columns()), &self.condition.sql);
        let mut after = i64::MIN;
        while let Some((ids, rows)) = self.page(&sql, &mut after).await? {
            let owners = Vec::from_iter(ids.iter().map(|id| -id));
            let originals = having_originals(self.connection, &owners).await?;
            for (owner, row) in owners.iter().zip(&rows) {
                self.insert(seed_of(&row.text(1)?).into(), &table, row)?;
                if originals.contains(owner) {
                    self.original(*owner).await?;
                }
            }
        }
        Ok(())
    }

    /// The keys and rows that follow the key `after`, which is moved past them.
    async fn page(&mut self, sql: &str, after: &mut i64) -> Result<Option<(Vec<i64>, Vec<Row>)>> {
        let (sql, values) = (format!("{sql} LIMIT {ROWS_AT_A_TIME}"), values![*after]);
        let rows = self.connection.query(&sql, &self.condition.values_after(&values)).await?;
        let ids = rows.iter().map(|row| row.int(0)).collect::<Result<Vec<_>, _>>()?;
        let Some(&last) = ids.last() else { return Ok(None) };
        *after = last;
        Ok(Some((ids, rows)))
    }

    fn insert(&mut self, seed: i64, table: &Table, row: &Row) -> Result<()> {
        let (name, columns, literals) = (table.name, table.columns(), table.literals(row, 2)?);
        Ok(writeln!(self.out, "--seed={seed}\nINSERT INTO {name} ({columns}) VALUES ({literals});")?)
    }

    /// The statements that follow each row's own.
    async fn children(&mut self, children: &[Child], ids: &[i64]) -> Result<HashMap<i64, String>> {
        let mut statements: HashMap<i64, String> = HashMap::default();
        for Child { table, key, condition } in children {
            let (name, columns) = (table.name, table.columns());
            let distinct = if table.is_distinct { "DISTINCT " } else { "" };
            let sql = format!("SELECT {distinct}{key}, {columns} FROM {name} WHERE {condition} AND {key} IN");
            let head = format!("INSERT INTO {name} ({key},{columns}) VALUES(last_insert_id(),");
            for row in self.connection.query_ids(&sql, ids).await? {
                statements.entry(row.int(0)?).or_default().extend([&head, &table.literals(&row, 1)?, ");\n"]);
            }
        }
        Ok(statements)
    }

    /// They are read one at a time, since each may be large.
    async fn original(&mut self, owner: i64) -> Result<()> {
        let Some(original) = versions::original(self.connection, owner).await? else { return Ok(()) };
        let packed = hex_literal(&original.0);
        Ok(writeln!(
            self.out,
            "INSERT INTO poisk_original (owner,packed) VALUES(last_insert_id(),{packed});"
        )?)
    }
}

impl Table {
    fn named(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    fn columns(&self) -> String {
        [self.texts, self.numbers, self.reals, self.blobs].concat().join(",")
    }

    /// The values of its columns, which begin at `first` in the row.
    fn literals(&self, row: &Row, first: usize) -> Result<String> {
        let mut literals = Vec::new();
        for _ in self.texts {
            literals.push(text_literal(&row.text(first + literals.len())?));
        }
        for _ in self.numbers {
            literals.push(row.int(first + literals.len())?.to_string());
        }
        for _ in self.reals {
            literals.push(row.real(first + literals.len())?.to_string());
        }
        for _ in self.blobs {
            literals.push(hex_literal(&row.blob(first + literals.len())?));
        }
        Ok(literals.join(","))
    }
}

/// Standard SQL has no way to write a line end within one line, other than in hex.
pub(super) fn text_literal(text: &str) -> String {
    if text.contains(char::is_control) {
        hex_literal(text.as_bytes())
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

fn hex_literal(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
    "X'".chars()
        .chain(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]))
        .chain(['\''])
        .collect()
}
