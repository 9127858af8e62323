//! All the databases of a configuration.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell};

use super::sql::{Access, Connection, Row, Template, ValueOf};
use super::{Limits, Result, Store, clock, lists, schema};
use crate::config::{Backend, Config, Fillable, NamedList, Piece};

/// A [`Store`] for each `DBAddr`. Clones share the connections.
#[derive(Clone)]
pub struct Databases(Arc<Shared>);

struct Shared {
    /// To the first database, for the operator's SQL. It is closed before the stores are.
    operators: OnceCell<Mutex<Connection>>,
    stores: Vec<Store>,
    lists: Vec<NamedList>,
    lease_term: Duration,
}

/// Makes the tables that are missing.
pub async fn create(config: &Config) -> Result<()> {
    Databases::open(config).await.map(drop)
}

/// Removes Poisk's tables and named lists.
pub async fn drop_tables(config: &Config) -> Result<()> {
    let mut connections = Vec::new();
    for address in &config.databases {
        if !matches!(&address.backend, Backend::Sqlite(file) if !file.exists()) {
            let mut connection = Connection::open(address, Access::Write).await?;
            connections.extend(schema::version(&mut connection, address).await?.and(Some(connection)));
        }
    }
    for mut connection in connections {
        schema::drop_tables(&mut connection).await?;
        connection.close().await;
    }
    config
        .databases
        .iter()
        .try_for_each(|address| lists::keep_only(&lists::dir(address, &config.var_dir), &[]))
}

impl Databases {
    /// Makes the tables if they are missing.
    pub async fn open(config: &Config) -> Result<Self> {
        Self::open_with(config, Access::Create).await
    }

    /// Fails if there are no tables.
    pub async fn open_existing(config: &Config) -> Result<Self> {
        Self::open_with(config, Access::Write).await
    }

    async fn open_with(config: &Config, access: Access) -> Result<Self> {
        let mut stores = Vec::new();
        for address in &config.databases {
            stores.push(Store::open(address, &config.var_dir, access).await?);
        }
        crate::privacy::close_files(config);
        if let Some(store) = stores.iter().find(|store| store.is_on_server()) {
            clock::set_by(store).await?;
        }
        let (lists, lease_term) = (config.lists.clone(), config.indexer.crawler_lease);
        Ok(Self(Arc::new(Shared { operators: OnceCell::new(), stores, lists, lease_term })))
    }

    pub fn stores(&self) -> &[Store] {
        &self.0.stores
    }

    pub(super) fn lease_term(&self) -> Duration {
        self.0.lease_term
    }

    /// The stores that `-D` allows, with their places.
    pub(super) fn within(&self, limits: &Limits) -> Vec<(usize, &Store)> {
        let allowed = |&(place, _): &(usize, &Store)| limits.database.is_none_or(|only| only == place);
        self.stores().iter().enumerate().filter(allowed).collect()
    }

    /// Makes the lists of `Limit`, `UserScore`, `UserSiteScore` and `UserOrder` anew.
    pub async fn rewrite_lists(&self) -> Result<()> {
        for store in self.stores() {
            store.rewrite_lists(&self.0.lists).await?;
        }
        Ok(())
    }

    /// The names and texts of the sections that `SQLImportSection` gives.
    pub async fn import_sections(
        &self,
        sql: &Fillable,
        value_of: &ValueOf<'_>,
    ) -> Result<Vec<(String, String)>> {
        let mut sections = Vec::new();
        for row in self.run_operators(sql, value_of).await? {
            let texts = row.texts()?;
            sections.extend(texts.as_chunks().0.iter().map(|[name, text]| (name.clone(), text.clone())));
        }
        Ok(sections)
    }

    /// Runs `SQLExportHref`.
    pub async fn export_href(&self, sql: &Fillable, url: &str, hops: u32) -> Result<()> {
        let value_of = |place: &Piece| match place {
            Piece::Variable(name) if name.eq_ignore_ascii_case("URL") => url.to_owned(),
            Piece::Variable(name) if name.eq_ignore_ascii_case("Hops") => hops.to_string(),
            _ => String::new(),
        };
        self.run_operators(sql, &value_of).await.map(drop)
    }

    async fn run_operators(&self, sql: &Fillable, value_of: &ValueOf<'_>) -> Result<Vec<Row>> {
        let open =
            || async { Connection::open(self.stores()[0].address(), Access::Write).await.map(Mutex::new) };
        let mut connection = self.0.operators.get_or_try_init(open).await?.lock().await;
        let sql = Template::new(sql, connection.dialect())?.fill(value_of);
        Ok(connection.run(&sql).await?)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(connection) = self.operators.take() {
            super::sql::blocking(connection.into_inner().close());
        }
    }
}
