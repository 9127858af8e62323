//! `poisk migrate`: copies what is worth keeping from mnoGoSearch's tables, which are only read.
//!
//! While a migration is under way, `poisk_state.migration` is one more than the queries that it has copied,
//! so that the same command finishes one that was cut short.

use foldhash::HashMap;

use super::restore::{self, Restored, without_entities};
use super::schema::{self, Found};
use super::sql::{Access, Connection, Dialect, values};
use super::{Databases, Error, Result, Store, tracking};
use crate::config::{Config, DbAddr};
use crate::document::Stored;

const ROWS_AT_A_TIME: usize = 256;

/// What was copied, and the new database, whose index is still to be made.
pub struct Migrated {
    pub databases: Databases,
    pub documents: u64,
    pub categories: u64,
    pub queries: u64,
}

impl Migrated {
    /// Once the index is made. From then on the database refuses another migration.
    pub async fn finish(&self) -> Result<()> {
        note_progress(&mut *self.databases.stores()[0].session().await?, 0).await
    }
}

async fn note_progress(connection: &mut Connection, progress: u64) -> Result<()> {
    connection.query("UPDATE poisk_state SET migration = ?", &values![progress]).await?;
    Ok(())
}

/// Returns how many queries an earlier attempt has copied.
async fn begin(store: &Store) -> Result<u64> {
    let mut session = store.session().await?;
    let progress = session.number("SELECT migration FROM poisk_state WHERE last_run = 0", &[]).await? as u64;
    if progress == 0 && session.number("SELECT 1 FROM url LIMIT 1", &[]).await? == 1 {
        return Err(Error::NotEmpty { database: store.address().to_string() });
    }
    note_progress(&mut session, progress.max(1)).await?;
    Ok(progress.saturating_sub(1))
}

/// Copies from each `DBAddr` of `config` to `to`, which must have no documents yet.
pub async fn migrate(config: &Config, to: &DbAddr) -> Result<Migrated> {
    let mut sources = Vec::new();
    for address in &config.databases {
        sources.push(Source::open(config, address).await?);
    }
    let databases = Databases::open(&Config { databases: vec![to.clone()], ..config.clone() }).await?;
    let store = databases.stores()[0].clone();
    let copied_before = begin(&store).await?;
    store.write_ahead().await?;

    let mut migrated = Migrated { databases, documents: 0, categories: 0, queries: 0 };
    let mut categories = Vec::new();
    for mut source in sources {
        let own = source.select("categories", "ORDER BY rec_id").await?;
        source.copy_documents(&store, &own).await?;
        migrated.queries = source.copy_queries(&store, migrated.queries, copied_before).await?;
        categories.extend(own.into_iter().map(|columns| Restored { columns, ..Restored::default() }));
    }
    migrated.documents = store.session().await?.number("SELECT COUNT(*) FROM url", &[]).await? as u64;
    migrated.categories = store.restore_categories(&categories).await?;
    store.make_provisional_texts(config).await?;
    migrated.databases.rewrite_lists().await?;
    Ok(migrated)
}

/// A row by its columns' names, in lower case. Versions of mnoGoSearch differ in their columns.
type Columns = HashMap<String, String>;

fn text<'a>(row: &'a Columns, name: &str) -> &'a str {
    row.get(name).map_or("", String::as_str)
}

fn number(row: &Columns, name: &str) -> i64 {
    text(row, name).parse().unwrap_or(0)
}

struct Source<'a> {
    config: &'a Config,
    connection: Connection,
    tables: Vec<String>,
}

impl<'a> Source<'a> {
    /// The text is in `LocalCharset` whatever the database believes, so it is read as it is stored.
    async fn open(config: &'a Config, address: &DbAddr) -> Result<Self> {
        let mut connection = Connection::open(address, Access::Source).await?;
        if schema::inspect(&mut connection).await? != Found::MnoGoSearch {
            return Err(Error::NotMnoGoSearch { database: address.to_string() });
        }
        let tables = schema::table_names(&mut connection).await?;
        let as_stored = match connection.dialect() {
            Dialect::MySql if address.set_names.is_none() => "SET character_set_results = binary",
            Dialect::Postgres => {
                "SELECT set_config('client_encoding', current_setting('server_encoding'), false)"
            }
            _ => "SELECT 1",
        };
        connection.run(as_stored).await?;
        Ok(Self { config, connection, tables })
    }

    /// A table that doesn't exist has no rows.
    async fn select(&mut self, table: &str, rest: &str) -> Result<Vec<Columns>> {
        if !self.tables.iter().any(|name| name == table) {
            return Ok(Vec::new());
        }
        let rows = self.connection.run(&format!("SELECT * FROM {table} {rest}")).await?;
        rows.iter()
            .map(|row| Ok(row.by_name(|bytes| restore::decode(bytes, self.config).trim_end().to_owned())?))
            .collect()
    }

    /// The rows of `table` that follow the key `after`, each with its rows of `child`.
    async fn page(
        &mut self,
        table: &str,
        after: i64,
        child: &str,
        key: &str,
    ) -> Result<Vec<(Columns, Vec<Columns>)>> {
        let rows = self
            .select(table, &format!("WHERE rec_id > {after} ORDER BY rec_id LIMIT {ROWS_AT_A_TIME}"))
            .await?;
        let last = rows.last().map_or(after, |row| number(row, "rec_id"));
        let mut children: HashMap<i64, Vec<Columns>> = HashMap::default();
        for row in self.select(child, &format!("WHERE {key} > {after} AND {key} <= {last}")).await? {
            children.entry(number(&row, key)).or_default().push(row);
        }
        let with_children = |row: Columns| {
            let own = children.remove(&number(&row, "rec_id")).unwrap_or_default();
            (row, own)
        };
        Ok(rows.into_iter().map(with_children).collect())
    }

    async fn copy_documents(&mut self, store: &Store, categories: &[Columns]) -> Result<()> {
        let servers = self.select("server", "").await?;
        let servers: HashMap<i64, &Columns> =
            servers.iter().map(|row| (number(row, "rec_id"), row)).collect();
        let mut after = -i64::MAX;
        loop {
            let page = self.page("url", after, "urlinfo", "url_id").await?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after = number(last, "rec_id");
            let mut documents = Vec::new();
            for (mut columns, sections) in page {
                if let Some(server) = servers.get(&number(&columns, "server_id")) {
                    columns.insert("doc_tag".into(), text(server, "tag").into());
                    columns.insert(
                        "doc_category".into(),
                        category_path(text(server, "category"), categories).into(),
                    );
                }
                columns.remove("next_index_time");
                // Under another spelling, the next crawl would add the document a second time.
                if let Ok(url) = self.config.url(text(&columns, "url")) {
                    columns.insert("url".into(), url.into());
                }
                let stored = |row: &Columns| Stored {
                    name: text(row, "sname").into(),
                    value: without_entities(text(row, "sval")),
                };
                let stored =
                    sections.iter().map(stored).filter(|section| !section.value.is_empty()).collect();
                documents.push(Restored { columns, stored, ..Restored::default() });
            }
            store.restore(&documents).await?;
        }
    }

    /// Counts on from `count`, and passes over the queries up to `copied_before`.
    async fn copy_queries(&mut self, store: &Store, mut count: u64, copied_before: u64) -> Result<u64> {
        let mut after = -i64::MAX;
        loop {
            let page = self.page("qtrack", after, "qinfo", "q_id").await?;
            let Some((last, _)) = page.last() else { return Ok(count) };
            after = number(last, "rec_id");
            let (length, mut transaction) = (page.len() as u64, store.begin().await?);
            for (columns, parameters) in page.into_iter().skip(copied_before.saturating_sub(count) as usize) {
                let stored = |it| Stored { name: text(it, "name").into(), value: text(it, "value").into() };
                let stored = parameters.iter().map(stored).collect();
                let query = Restored { columns, stored, ..Restored::default() }.query();
                tracking::insert(&mut transaction, &[query]).await?;
            }
            count += length;
            note_progress(&mut transaction, count.max(copied_before) + 1).await?;
            transaction.commit().await?;
        }
    }
}

/// `server.category` is a path, or the key of one in `categories`, or 0.
fn category_path<'a>(category: &'a str, categories: &'a [Columns]) -> &'a str {
    let find = |column| categories.iter().find(|row| text(row, column) == category);
    find("path")
        .or_else(|| find("rec_id"))
        .map_or(if category == "0" { "" } else { category }, |row| text(row, "path"))
}
