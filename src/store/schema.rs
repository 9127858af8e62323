//! The tables, and the steps that bring a database of any earlier version to them.

use super::sql::{Connection, Dialect, values};
use super::{Error, Result, lock};
use crate::config::DbAddr;

/// Step N turns version N into version N + 1. MySQL commits each statement of a step by itself, so
/// a step must be harmless to repeat.
const MIGRATIONS: &[fn(Dialect) -> Vec<String>] = &[create_tables];

pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Held while the tables change.
const SCHEMA_LOCK: i64 = 0x70_6F69_736B;

/// Its one row says that the tables are Poisk's, and every writer locks it first.
const STATE: Table = Table {
    name: "poisk_state",
    columns: "version {int}, identity {int}, last_change {int}, last_run {int}, dict_change {int}, \
              servers_hash {int}, migration {int}, counted_query {int}, broken_hash {int}, broken_edits {int}, \
              census_id {int}, census_rows {int}, census_public_rows {int}, listed_change {int}",
    indexes: &[],
};

const TABLES: &[Table] = &[
    Table {
        name: "url",
        columns: "rec_id {key}, url {url} NOT NULL UNIQUE, status {int}, docsize {int}, hops {int}, \
                  referrer {int}, last_mod_time {int}, next_index_time {int}, bad_since_time {int}, \
                  crc32 {int}, seed {int}, server_id {int}, site_id {int}, shows {int}, pop_rank {real}, \
                  doc_tag {text}, doc_category {text}, doc_access {text}, reason {text}, validator {text}, \
                  referrer_url {text}, last_run {int}, fetch_time {int}, archive {int}",
        indexes: &["next_index_time, rec_id", "status, rec_id WHERE status >= 400"],
    },
    Table { name: "urlinfo", columns: "url_id {int}, sname {name}, sval {text}", indexes: &["url_id"] },
    Table { name: "dict", columns: "url_id {int}, word {name}, intag {int}", indexes: &["word", "url_id"] },
    Table { name: "links", columns: "ot {int}, k {int}, weight {real}", indexes: &["ot", "k"] },
    Table {
        name: "server",
        columns: "rec_id {key}, url {text}, tag {text}, category {text}, enabled {int}, command {name}, \
                  ordre {int}, weight {real}, pop_weight {real}, parent {int}, by_indexer {int}",
        indexes: &[],
    },
    Table { name: "srvinfo", columns: "srv_id {int}, sname {name}, sval {text}", indexes: &["srv_id"] },
    Table {
        name: "categories",
        columns: "rec_id {key}, path {name}, link {name}, name {text}",
        indexes: &[],
    },
    Table {
        name: "qtrack",
        columns: "rec_id {key}, ip {text}, qwords {text}, qtime {int}, wtime {int}, found {int}",
        indexes: &["qtime"],
    },
    Table { name: "qinfo", columns: "q_id {int}, name {text}, value {text}", indexes: &["q_id"] },
    // The counts of `qtrack`, up to `poisk_state.counted_query`. Misses are searches that found nothing.
    Table {
        name: "poisk_search_day",
        columns: "day_number {id}, searches {int}, misses {int}",
        indexes: &[],
    },
    Table {
        name: "poisk_query_day",
        columns: "day_number {int}, words {name}, searches {int}, misses {int}, PRIMARY KEY (day_number, words)",
        indexes: &[],
    },
    // The sums of `poisk_query_day` over the last so many days, from that window's `first_day`.
    Table {
        name: "poisk_query_recent",
        columns: "days {int}, words {name}, searches {int}, misses {int}, PRIMARY KEY (days, words)",
        indexes: &["days, searches DESC, words", "days, misses DESC, words"],
    },
    Table { name: "poisk_query_window", columns: "days {id}, first_day {int}", indexes: &[] },
    Table {
        name: "poisk_broken",
        columns: "place {id}, url {text}, status {int}, reason {text}, since {int}, pages {int}, sources {text}",
        indexes: &[],
    },
    Table { name: "poisk_content", columns: "url_id {id}, content {blob}", indexes: &[] },
    // Each document's latest change. `bytes` is the size of its text, sections and original: 0 once they are gone.
    // A provisional text was made from the stored sections, not from the document.
    Table {
        name: "poisk_change",
        columns: "url_id {id}, number {int}, bytes {int}, provisional {int}, archive {int}, gathered {int}",
        indexes: &["number", "archive, gathered, url_id"],
    },
    // The documents that have text, up to `poisk_state.listed_change`, for the orders of a listing.
    Table {
        name: "poisk_listed",
        columns: "url_id {id}, archive {int}, modified {int}, popularity {real}, address {url} NOT NULL",
        indexes: &["archive, modified, url_id", "archive, popularity, url_id", "archive, address, url_id"],
    },
    // The documents under DetectClones. The checksum is the fingerprint with who may see them.
    Table {
        name: "poisk_checksum",
        columns: "url_id {id}, fingerprint {int}, checksum {int}, is_clone {int}",
        indexes: &["checksum, is_clone"],
    },
    // The runs under way. `givings` counts how often one has given claims back to its team.
    Table {
        name: "poisk_run",
        columns: "number {id}, team {int}, is_idle {int}, givings {int}",
        indexes: &[],
    },
    // When a site with a crawl delay was last asked, in milliseconds, and by whom.
    Table { name: "poisk_turn", columns: "site {id}, asked {int}, token {int}", indexes: &[] },
    Table { name: "poisk_claim", columns: "url_id {id}, run {int}", indexes: &[] },
    // Outcomes that wait for a verdict on their source. `held_of` is its size, if they are held back.
    Table {
        name: "poisk_loss",
        columns: "url_id {id}, has_words {int}, likeness {int}, first_run {int}, newest {int}, held_of {int}, \
                  outcome {blob}",
        indexes: &["likeness"],
    },
    // What the hold-back remembers of each server. The checksums are of its latest changed text.
    Table {
        name: "poisk_source",
        columns: "server_id {id}, commands_hash {int}, commands_run {int}, trusted {int}, old_checksum {int}, \
                  new_checksum {int}",
        indexes: &[],
    },
    Table { name: "poisk_outlinks", columns: "url_id {id}, is_public {int}, links {blob}", indexes: &[] },
    // For a page whose links changed, those that `poisk_inlinks` still counts.
    Table { name: "poisk_counted_links", columns: "url_id {id}, links {blob}", indexes: &[] },
    // By the hash of the target's URL, since links outlive a target's row.
    Table { name: "poisk_inlinks", columns: "target {id}, pages {int}, texts {blob}", indexes: &[] },
    // An archive's counters, the number of its log's last entry, and when its last gathering began.
    Table {
        name: "poisk_archive",
        columns: "id {id}, documents {int}, bytes {int}, versions {int}, version_bytes {int}, logged {int}, \
                  gathered {int}",
        indexes: &[],
    },
    Table {
        name: "poisk_gathering",
        columns: "number {key}, archive {int}, kind {int}, state {int}, started {int}, ended {int}, queued {int}, \
                  counts {text}, message {text}",
        indexes: &["archive, number"],
    },
    Table {
        name: "poisk_log",
        columns: "archive {int}, run {int}, last_entry {int}, written {int}, entries {blob}",
        indexes: &["archive, last_entry", "archive, run, last_entry"],
    },
    Table {
        name: "poisk_version",
        columns: "id {id}, archive {int}, url {url} NOT NULL, target {int}, number {int}, gathered {int}, \
                  replaced {int}, docsize {int}, bytes {int}, content {blob}",
        indexes: &["target, number", "archive, replaced, id"],
    },
    Table {
        name: "poisk_original",
        columns: "owner {int}, part {int}, packed {blob}",
        indexes: &["owner, part"],
    },
    Table { name: "poisk_limit", columns: "name {name}, url_id {int}", indexes: &["url_id"] },
];

struct Table {
    name: &'static str,
    columns: &'static str,
    /// The columns of each, and perhaps a `WHERE`. MySQL has no such thing, and indexes every row.
    indexes: &'static [&'static str],
}

/// The column types, for SQLite, PostgreSQL and MySQL. Text sorts and compares by its bytes.
const TYPES: [(&str, [&str; 3]); 8] = [
    // A generated key is never used again, since the index knows documents by theirs.
    (
        "{key}",
        ["INTEGER PRIMARY KEY AUTOINCREMENT", "BIGSERIAL PRIMARY KEY", "BIGINT AUTO_INCREMENT PRIMARY KEY"],
    ),
    ("{id}", ["INTEGER PRIMARY KEY", "BIGINT PRIMARY KEY", "BIGINT PRIMARY KEY"]),
    ("{int}", ["BIGINT NOT NULL DEFAULT 0"; 3]),
    ("{real}", ["DOUBLE PRECISION NOT NULL DEFAULT 0"; 3]),
    ("{url}", ["TEXT", "TEXT COLLATE \"C\"", "VARBINARY(2600)"]),
    ("{name}", ["TEXT NOT NULL DEFAULT ''", "TEXT NOT NULL DEFAULT ''", "VARCHAR(255) NOT NULL DEFAULT ''"]),
    ("{text}", ["TEXT NOT NULL DEFAULT ''", "TEXT NOT NULL DEFAULT ''", "LONGTEXT NOT NULL DEFAULT ('')"]),
    ("{blob}", ["BLOB NOT NULL", "BYTEA NOT NULL", "LONGBLOB NOT NULL"]),
];

/// The most characters that a `{name}` holds.
pub const MAX_NAME_LENGTH: usize = 255;

impl Table {
    fn create(&self, dialect: Dialect) -> Vec<String> {
        let spell = |columns: String, (name, types): &(&str, [&str; 3])| {
            columns.replace(name, types[dialect as usize])
        };
        let (name, columns) = (self.name, TYPES.iter().fold(self.columns.to_owned(), spell));
        let indexes =
            self.indexes.iter().map(|index| index.split_at(index.find(" WHERE").unwrap_or(index.len())));
        if dialect == Dialect::MySql {
            let indexes: String = indexes.map(|(index, _)| format!(", INDEX ({index})")).collect();
            let options = "ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COLLATE=utf8mb4_bin";
            return vec![format!("CREATE TABLE IF NOT EXISTS {name} ({columns}{indexes}) {options}")];
        }
        // SQLite ends each index with the row's key, and can't seek to one that is named there again.
        let key = self
            .columns
            .split_once(" {")
            .filter(|(_, rest)| rest.starts_with("key}") || rest.starts_with("id}"));
        let ending = key.filter(|_| dialect == Dialect::Sqlite).map(|(key, _)| format!(", {key}"));
        let indexes = indexes.map(|(index, rows)| {
            let index = index.strip_suffix(ending.as_deref().unwrap_or_default()).unwrap_or(index);
            format!(
                "CREATE INDEX IF NOT EXISTS {name}_by_{} ON {name} ({index}){rows}",
                index.replace(" DESC", "").replace(", ", "_")
            )
        });
        [format!("CREATE TABLE IF NOT EXISTS {name} ({columns})")].into_iter().chain(indexes).collect()
    }
}

fn create_tables(dialect: Dialect) -> Vec<String> {
    TABLES.iter().flat_map(|table| table.create(dialect)).collect()
}

/// What a database holds under the names of Poisk's tables.
#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    Nothing,
    Poisk { version: i64 },
    MnoGoSearch,
    Other { table: &'static str },
}

pub async fn table_names(connection: &mut Connection) -> Result<Vec<String>> {
    let sql = connection.dialect().tables();
    connection.run(sql).await?.iter().map(|row| Ok(row.text(0)?.to_lowercase())).collect()
}

pub async fn inspect(connection: &mut Connection) -> Result<Found> {
    let names = table_names(connection).await?;
    let has = |name: &str| names.iter().any(|other| other == name);
    Ok(if has(STATE.name) {
        Found::Poisk { version: connection.number("SELECT version FROM poisk_state", &[]).await? }
    } else if has("url") && has("urlinfo") {
        Found::MnoGoSearch
    } else {
        TABLES
            .iter()
            .find(|table| has(table.name))
            .map_or(Found::Nothing, |table| Found::Other { table: table.name })
    })
}

/// The version of the tables, if there are any. Tables that this program mustn't touch are an error.
pub async fn version(connection: &mut Connection, address: &DbAddr) -> Result<Option<i64>> {
    let database = address.to_string();
    match inspect(connection).await? {
        Found::Nothing => Ok(None),
        Found::Poisk { version } if version <= VERSION => Ok(Some(version)),
        Found::Poisk { version } => Err(Error::Newer { database, version }),
        Found::MnoGoSearch => Err(Error::MnoGoSearch { database }),
        Found::Other { table } => Err(Error::NameTaken { database, table }),
    }
}

/// Creates the tables, or brings them up to date.
pub async fn upgrade(connection: &mut Connection, address: &DbAddr) -> Result<()> {
    let dialect = connection.dialect();
    lock::wait_for(connection, SCHEMA_LOCK).await?;
    connection.run(dialect.begin()).await?;
    // Another indexer may have got here first.
    let version = version(connection, address).await?.unwrap_or(0);
    if version == 0 {
        connection.run(&STATE.create(dialect).join(";")).await?;
        connection.run("DELETE FROM poisk_state").await?;
        connection.insert(STATE.name, "identity", &values![fastrand::i64(1..)]).await?;
    }
    for step in MIGRATIONS.iter().skip(version as usize) {
        connection.run(&step(dialect).join(";")).await?;
        connection.run("UPDATE poisk_state SET version = version + 1").await?;
    }
    connection.run("COMMIT").await?;
    lock::release(connection, SCHEMA_LOCK).await
}

pub async fn drop_tables(connection: &mut Connection) -> Result<()> {
    // If this is cut short, the rest can still be dropped, or created again.
    connection.run("UPDATE poisk_state SET version = 0").await?;
    for table in TABLES.iter().chain([&STATE]) {
        connection.run(&format!("DROP TABLE IF EXISTS {}", table.name)).await?;
    }
    if connection.dialect() == Dialect::Sqlite {
        connection.run("VACUUM").await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::Access;

    /// Else each claim would pass over all that came due in the same second.
    #[tokio::test]
    async fn sqlite_seeks_to_the_very_place_in_the_queue() {
        let scratch = tempfile::tempdir().unwrap();
        let address: DbAddr = format!("sqlite3://{}/t.db", scratch.path().display()).parse().unwrap();
        let mut connection = Connection::open(&address, Access::Create).await.unwrap();
        upgrade(&mut connection, &address).await.unwrap();
        let ahead = Dialect::Sqlite.after("next_index_time", "rec_id");
        let sql = format!("EXPLAIN QUERY PLAN SELECT url FROM url WHERE next_index_time <= ? AND {ahead}");
        let plan =
            connection.query(&sql, &values![0_i64, 0_i64, 0_i64, 0_i64]).await.unwrap()[0].text(3).unwrap();
        assert!(plan.contains("(next_index_time,rowid)>(?,?)"), "{plan}");
    }
}
