//! The SQL monitor of `indexer -Q`, which also restores dumps.

mod insert;
mod loader;
mod statement;

use std::io::{BufRead, Write};

use futures_util::TryStreamExt;

use self::loader::{Kind, Loader, Pending};
use self::statement::{Effect, Statement};
use super::restore::{self, Restored};
use super::schema::{self, Found};
use super::sql::{Access, Connection, Dialect, Row};
use super::{Databases, Error, MAX_URL_LENGTH, Result, Store, place_of_seed};
use crate::config::Config;

pub struct Monitor<'a> {
    config: &'a Config,
    /// One for each `DBAddr`.
    databases: Vec<Database>,
    current: usize,
    /// Prompts and statements are printed.
    echoes: bool,
    prints_names: bool,
    line: usize,
    /// A `--seed` line has been read, so a dump's statements follow.
    in_dump: bool,
    loader: Loader,
    /// The `rec_id` of the latest `INSERT INTO url`.
    last_id: Option<i64>,
    failed: bool,
}

/// Each connection is opened when it is first needed.
#[derive(Default)]
struct Database {
    /// For the user's statements.
    connection: Option<Connection>,
    in_transaction: bool,
    store: Option<Store>,
    effect: Effect,
    /// The restored pages that had rows in the table `links`.
    linking: Vec<i64>,
}

/// What a monitor did.
pub struct Monitored {
    /// A statement failed.
    pub failed: bool,
    /// The databases whose indexes must be updated.
    pub changed: Vec<Store>,
}

impl<'a> Monitor<'a> {
    /// Starts on the database at `current` among the configuration's, which must have one there.
    pub fn new(config: &'a Config, current: usize, echoes: bool) -> Self {
        Self {
            config,
            databases: config.databases.iter().map(|_| Database::default()).collect(),
            current,
            echoes,
            prints_names: true,
            line: 0,
            in_dump: false,
            loader: Loader::default(),
            last_id: None,
            failed: false,
        }
    }

    /// Runs the statements of `input`. One that the database refuses is reported in `out`, and is no error.
    pub async fn read(&mut self, input: &mut dyn BufRead, out: &mut dyn Write) -> Result<()> {
        let (mut statement, mut bytes) = (Statement::default(), Vec::new());
        loop {
            if self.echoes {
                write!(out, "SQL>")?;
                out.flush()?;
            }
            bytes.clear();
            if input.read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            self.line += 1;
            let line = restore::decode(&bytes, self.config);
            let line = line.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']);
            if !(statement.is_empty() && self.take_dump_line(line, out).await?)
                && statement.push(line, self.dialect()?)
            {
                self.run(&std::mem::take(&mut statement), out).await?;
            }
        }
        self.run(&statement, out).await?;
        self.restore(out).await?;
        if self.echoes {
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }

    /// Runs one statement, as `--exec` does.
    pub async fn execute(&mut self, sql: &str, out: &mut dyn Write) -> Result<()> {
        let mut statement = Statement::default();
        self.line = 1;
        for line in sql.lines() {
            if statement.push(line, self.dialect()?) {
                self.run(&std::mem::take(&mut statement), out).await?;
            }
        }
        self.run(&statement, out).await?;
        Ok(out.flush()?)
    }

    /// Brings Poisk's own tables in line with what the statements did to `url` and `urlinfo`.
    pub async fn finish(mut self) -> Result<Monitored> {
        let mut changed = Vec::new();
        for place in 0..self.databases.len() {
            let Database { connection, effect, store, linking, .. } = &mut self.databases[place];
            let (effect, linking, mut has_tables) = (*effect, std::mem::take(linking), store.is_some());
            if let Some(mut connection) = connection.take() {
                has_tables |= matches!(schema::inspect(&mut connection).await, Ok(Found::Poisk { .. }));
                connection.close().await;
            }
            if effect == Effect::None || !has_tables {
                continue;
            }
            let store = self.store(place).await?;
            let mut transaction = store.begin().await?;
            for (table, column) in [("urlinfo", "url_id"), ("links", "ot"), ("links", "k")] {
                transaction.sweep(table, column, "1 = 1", i64::MIN).await?;
            }
            transaction.forget_census().await?;
            transaction.commit().await?;
            store.take_census().await?;
            store.restore_link_rows(&linking).await?;
            store.make_provisional_texts(self.config).await?;
            if effect == Effect::Edits {
                store.touch("").await?;
            }
            changed.push(store);
        }
        if self.in_dump && !changed.is_empty() {
            Databases::open(self.config).await?.list_broken_links().await?;
        }
        Ok(Monitored { failed: self.failed, changed })
    }

    fn dialect(&self) -> Result<Dialect> {
        Ok(Dialect::of(&self.config.databases[self.current])?)
    }

    /// A dump's lines are tried before the database's way of quoting has a say in where they end.
    async fn take_dump_line(&mut self, line: &str, out: &mut dyn Write) -> Result<bool> {
        if let Some(seed) = line.trim().strip_prefix("--seed=").and_then(|seed| seed.parse::<i64>().ok()) {
            if self.loader.is_full() {
                self.restore(out).await?;
            }
            (self.current, self.in_dump) = (place_of_seed(seed as u8, self.databases.len()), true);
            return Ok(true);
        }
        let Some(statement) = line.trim().strip_suffix(';') else { return Ok(false) };
        let is_taken = self.in_dump && self.loader.add(statement, self.line, self.current);
        if is_taken {
            self.echo(statement, out)?;
        }
        Ok(is_taken)
    }

    fn echo(&self, statement: &str, out: &mut dyn Write) -> Result<()> {
        if self.echoes {
            writeln!(out, "'{statement}'")?;
        }
        Ok(())
    }

    async fn run(&mut self, statement: &Statement, out: &mut dyn Write) -> Result<()> {
        if statement.is_empty() {
            return Ok(());
        }
        self.echo(statement.text(), out)?;
        if self.in_dump && self.loader.add(statement.text(), self.line, self.current) {
            return Ok(());
        }
        self.restore(out).await?;
        match statement.words()[..] {
            ["fields", switch @ ("on" | "off")] => self.prints_names = switch == "on",
            ["connection", number] => match number.parse() {
                Ok(place) if place < self.databases.len() => self.current = place,
                _ => self.report(
                    self.line,
                    &format!("there is no DBAddr number {number}, counting from 0"),
                    out,
                )?,
            },
            ["insert", "into", "bdicti", ..] => {}
            _ => {
                if let Err(error) = self.run_sql(statement, out).await {
                    let Some(refusal) = error.refusal() else { return Err(error) };
                    self.report(self.line, refusal.message(), out)?;
                }
            }
        }
        Ok(())
    }

    async fn run_sql(&mut self, statement: &Statement, out: &mut dyn Write) -> Result<()> {
        let (words, prints_names) = (statement.words(), self.prints_names);
        let sql = self.last_id.map_or_else(|| statement.text().to_owned(), |id| statement.with_last_id(id));
        let adds_url = words.starts_with(&["insert", "into", "url"]);
        if adds_url {
            // If it fails, its sections must not go to the document before it.
            self.last_id = Some(0);
        }
        let database = &mut self.databases[self.current];
        database.effect = database.effect.max(statement.effect());
        let connection = match &mut database.connection {
            Some(connection) => connection,
            closed => closed.insert(open(self.config, self.current).await?),
        };

        let mut results = connection.stream(&sql);
        let mut is_first = true;
        while let Some(row) = results.try_next().await? {
            if let Some(row) = &row {
                print(row, is_first && prints_names, out)?;
            }
            is_first = row.is_none();
        }
        drop(results);

        match words[..] {
            ["begin" | "start", ..] => database.in_transaction = true,
            ["commit" | "end", ..] | ["rollback"] => database.in_transaction = false,
            _ if adds_url => {
                self.last_id = Some(connection.number(connection.dialect().last_key(), &[]).await?)
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes the rows that the loader has gathered.
    async fn restore(&mut self, out: &mut dyn Write) -> Result<()> {
        let mut pending = self.loader.take();
        let last_line = pending.last().map(|last| last.line);
        while let Some(&Pending { database, kind, .. }) = pending.first() {
            let alike = pending.extract_if(.., |other| (other.database, other.kind) == (database, kind));
            let (lines, rows): (Vec<usize>, Vec<Restored>) = alike.map(|it| (it.line, it.row)).unzip();
            let ids = self.restore_in(database, kind, &rows).await?;
            for ((line, row), id) in lines.into_iter().zip(&rows).zip(ids) {
                if id.is_none() {
                    let url = row.text("url");
                    let message = match kind {
                        Kind::Version => {
                            format!("version {} of '{url}' is known already", row.text("number"))
                        }
                        _ => format!("'{url}' is known already, or not of 1 to {MAX_URL_LENGTH} bytes"),
                    };
                    self.report(line, &message, out)?;
                }
                if Some(line) == last_line && kind == Kind::Document {
                    self.last_id = id.or(Some(0));
                }
            }
        }
        Ok(())
    }

    /// Returns the keys of documents and versions; `None` for one that is refused.
    async fn restore_in(&mut self, place: usize, kind: Kind, rows: &[Restored]) -> Result<Vec<Option<i64>>> {
        // The store would wait for ever for a transaction of the user's.
        let was_in_transaction = self.databases[place].run_in_transaction("COMMIT").await?;
        let store = self.store(place).await?;
        let ids = match kind {
            Kind::Document => store.restore(rows).await?,
            Kind::Version => store.restore_versions(rows).await?,
            Kind::Category => store.restore_categories(rows).await.map(|_| Vec::new())?,
            Kind::Query => store.restore_queries(rows).await.map(|()| Vec::new())?,
        };
        let database = &mut self.databases[place];
        database.effect = database.effect.max(Effect::AddsOrDeletes);
        database
            .linking
            .extend(rows.iter().zip(&ids).filter_map(|(row, id)| id.filter(|_| row.collects_links)));
        if was_in_transaction {
            database.run_in_transaction("BEGIN").await?;
        }
        Ok(ids)
    }

    async fn store(&mut self, place: usize) -> Result<Store> {
        if let Some(store) = &self.databases[place].store {
            return Ok(store.clone());
        }
        let store = Store::open(&self.config.databases[place], &self.config.var_dir, Access::Create).await?;
        crate::privacy::close_files(self.config);
        store.write_ahead().await?;
        Ok(self.databases[place].store.insert(store).clone())
    }

    fn report(&mut self, line: usize, message: &str, out: &mut dyn Write) -> Result<()> {
        self.failed = true;
        Ok(writeln!(out, "ERROR at line {line}: {}", message.replace(char::is_control, " "))?)
    }
}

impl Database {
    /// Runs `sql` if the user has begun a transaction, and says whether that is so.
    async fn run_in_transaction(&mut self, sql: &str) -> Result<bool> {
        let Some(connection) = self.connection.as_mut().filter(|_| self.in_transaction) else {
            return Ok(false);
        };
        Ok(connection.run(sql).await.map(|_| true)?)
    }
}

/// Any database will do, but for mnoGoSearch's and a newer Poisk's.
async fn open(config: &Config, place: usize) -> Result<Connection> {
    let address = &config.databases[place];
    let mut connection = Connection::open(address, Access::Create).await?;
    match schema::version(&mut connection, address).await {
        Ok(_) | Err(Error::NameTaken { .. }) => Ok(connection),
        Err(error) => Err(error),
    }
}

fn print(row: &Row, with_names: bool, out: &mut dyn Write) -> Result<()> {
    if with_names {
        writeln!(out, "{}", (0..row.width()).map(|column| row.name(column)).collect::<Vec<_>>().join("\t"))?;
    }
    Ok(writeln!(out, "{}", row.texts()?.join("\t"))?)
}
