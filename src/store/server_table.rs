//! The rows that a `ServerTable` line names.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Result;
use super::sql::{Access, Connection, Row, blocking};
use crate::config::{self, Config, ServerTable, TableRow};

/// The commands that a row has in columns of its own.
const COLUMNS: [(&str, &str); 3] = [("tag", "Tag"), ("category", "Category"), ("weight", "ServerWeight")];

/// Blocks, since it is part of loading a configuration.
pub fn server_table(table: &ServerTable) -> Result<Vec<TableRow>> {
    blocking(read(table)).map_err(|error| error.at(&table.origin))
}

async fn read(table: &ServerTable) -> Result<Vec<TableRow>> {
    let mut connection = Connection::open(&table.database, Access::Read).await?;
    let sql =
        format!("SELECT * FROM {} WHERE enabled = 1 AND parent = 0 ORDER BY ordre, rec_id", table.table);
    let servers = connection.run(&sql).await?;
    let mut settings: HashMap<String, Vec<(String, String)>> = HashMap::default();
    for row in connection.run(&format!("SELECT srv_id, sname, sval FROM {}", table.info_table)).await? {
        settings.entry(row.text(0)?).or_default().push((row.text(1)?, row.text(2)?));
    }
    connection.close().await;

    let table_row = |row: &Row| {
        let mut columns = row.by_name(|bytes| String::from_utf8_lossy(bytes).trim().to_owned())?;
        let mut take = |name: &str| columns.remove(name).unwrap_or_default();
        // The indexer's own notes on the last run's servers would keep a removed one alive.
        if take("by_indexer") == "1" {
            return Ok(None);
        }
        let mut own = COLUMNS.map(|(column, command)| (command.to_owned(), take(column))).to_vec();
        own.extend(settings.remove(&take("rec_id")).unwrap_or_default());
        Ok(Some(TableRow { command: take("command"), url: take("url"), settings: own }))
    };
    servers.iter().map(table_row).filter_map(Result::transpose).collect()
}

/// The configuration with the rows of its `ServerTable` lines in their places.
pub fn with_server_tables<E: From<config::Error> + From<super::Error>>(
    config: &Config,
) -> Result<Cow<'_, Config>, E> {
    let mut config = Cow::Borrowed(config);
    if !config.server_tables.is_empty() {
        config.to_mut().load_server_tables::<E>(|table| Ok(server_table(table)?))?;
    }
    Ok(config)
}
