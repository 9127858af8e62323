//! One crawl's use of the databases: queuing URLs, claiming those that are due, recording outcomes.
//!
//! A claim lasts as long as its run holds a lock, so that of a killed run is free at once, and that of
//! a silent one when its lease ends. A recorded document carries the number of the latest run begun,
//! and only later runs may take it again.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use tokio::sync::Mutex;

use super::lease::Lease;
use super::lock::RunLock;
use super::losses::{self, Outset};
use super::servers::{ServerOf, Servers, site_id};
use super::sql::{Connection, Dialect, Row, Value, values};
use super::team::{Standing, end_run};
use super::{
    Databases, DocumentId, HeldBack, Known, Limits, MAX_URL_LENGTH, NewUrl, Outcome, Result, ServerRow,
    Visit, now, place_of_seed, record, seed_of, site_of,
};

pub struct Run {
    pub(super) databases: Databases,
    servers: Servers,
    pub(super) limits: Limits,
    /// One for each database.
    pub(super) shares: Vec<Mutex<Share>>,
    outsets: Vec<Outset>,
    /// The operator has confirmed whatever losses the run finds.
    pub accepts_losses: bool,
}

/// A run's part in one database.
pub(super) struct Share {
    pub number: i64,
    lock: Option<RunLock>,
    lease: Option<Lease>,
    /// The `next_index_time` and `rec_id` up to which the queue has been read.
    pub cursor: (i64, i64),
    pub standing: Standing,
}

pub(super) const START_OF_QUEUE: (i64, i64) = (i64::MIN, i64::MIN);

impl Share {
    /// The time, but never before the cursor's: what is queued must lie ahead of it even if the clock is set back.
    fn now(&self) -> i64 {
        now().max(self.cursor.0)
    }
}

impl Databases {
    /// If the servers differ from the last run's, known documents get the tags and categories of these.
    pub async fn begin_run(
        &self,
        servers: Vec<ServerRow>,
        limits: &Limits,
        server_of: &ServerOf<'_>,
    ) -> Result<Run> {
        let servers = Servers::new(servers);
        let (mut shares, mut outsets) = (Vec::new(), Vec::new());
        for store in self.stores() {
            store.write_ahead().await?;
            let lease = Lease::take(store, self.lease_term()).await?;
            let mut transaction = store.begin().await?;
            let number = transaction.last_run + 1;
            let lock = RunLock::take(store, &mut transaction, number).await?;
            let mut share =
                Share { number, lock, lease, cursor: START_OF_QUEUE, standing: Standing::new(limits) };
            share.look_around(store, &mut transaction).await?;
            transaction.query("UPDATE poisk_state SET last_run = ?", &values![number]).await?;
            transaction.insert("poisk_run", "number, team", &values![number, share.standing.team]).await?;
            transaction.set_servers(&servers, server_of).await?;
            let newest = transaction.number("SELECT MAX(rec_id) FROM url", &[]).await?;
            outsets.push(Outset { run: number, newest });
            transaction.commit().await?;
            shares.push(Mutex::new(share));
        }
        Ok(Run {
            databases: self.clone(),
            servers,
            limits: limits.clone(),
            shares,
            outsets,
            accepts_losses: false,
        })
    }

    pub async fn find(&self, url: &str) -> Result<Option<Known>> {
        let sql = format!("SELECT {KNOWN_COLUMNS} FROM url WHERE url = ?");
        for (database, store) in self.stores().iter().enumerate() {
            if let Some(row) = store.session().await?.query(&sql, &values![url]).await?.first() {
                return known(row, database).map(Some);
            }
        }
        Ok(None)
    }
}

impl Run {
    /// Adds URLs that are due at once, and says which of them were new.
    pub async fn queue(&self, urls: &[NewUrl]) -> Result<Vec<bool>> {
        let mut seen = HashSet::default();
        let mut by_database = vec![Vec::new(); self.shares.len()];
        for (place, new) in urls.iter().enumerate() {
            if new.url.len() <= MAX_URL_LENGTH && seen.insert(&new.url) {
                by_database[place_of_seed(seed_of(&new.url), self.shares.len())].push(place);
            }
        }
        let mut is_new = vec![false; urls.len()];
        for (database, mut places) in
            by_database.into_iter().enumerate().filter(|(_, places)| !places.is_empty())
        {
            // A known URL stays where it is, though the number of databases has changed.
            for (_, other) in
                self.databases.stores().iter().enumerate().filter(|&(other, _)| other != database)
            {
                drop_known(&mut *other.session().await?, urls, &mut places).await?;
            }
            self.queue_in(database, urls, &mut places).await?;
            places.into_iter().for_each(|place| is_new[place] = true);
        }
        Ok(is_new)
    }

    /// Adds those of `urls` at `places`, and leaves the places of the new ones.
    async fn queue_in(&self, database: usize, urls: &[NewUrl], places: &mut Vec<usize>) -> Result<()> {
        let foreign =
            places.iter().filter_map(|&place| urls[place].referrer.filter(|id| id.database != database));
        let foreign_urls = self.urls_of(foreign.collect()).await?;
        let share = self.shares[database].lock().await;
        let mut transaction = self.databases.stores()[database].begin().await?;
        drop_known(&mut transaction, urls, places).await?;

        let (now, mut rows, mut sites) = (share.now(), Vec::new(), BTreeMap::new());
        for NewUrl { url, hops, referrer, server } in places.iter().map(|&place| &urls[place]) {
            let referrer_id = referrer.filter(|id| id.database == database).map_or(0, |id| id.rec_id);
            let referrer_url = referrer.and_then(|id| foreign_urls.get(&id)).map_or("", String::as_str);
            rows.extend(values![url, *hops, referrer_id, referrer_url, now, seed_of(url), site_id(url)]);
            rows.extend(self.servers.labels(*server));
            sites.entry(site_of(url)).or_insert(*server);
        }
        let columns = "url, hops, referrer, referrer_url, next_index_time, seed, site_id, server_id, doc_tag, doc_category, doc_access, archive";
        transaction.insert("url", columns, &rows).await?;
        transaction.add_sites(&self.servers, &sites).await?;
        transaction.commit().await
    }

    async fn urls_of(&self, documents: HashSet<DocumentId>) -> Result<HashMap<DocumentId, String>> {
        let mut urls = HashMap::default();
        for id in documents {
            let mut session = self.databases.stores()[id.database].session().await?;
            for row in session.query("SELECT url FROM url WHERE rec_id = ?", &values![id.rec_id]).await? {
                urls.insert(id, row.text(0)?);
            }
        }
        Ok(urls)
    }

    /// Takes up to `max` due documents within the limits, those longest due first.
    pub async fn claim(&self, max: usize) -> Result<Vec<Known>> {
        let mut claimed = Vec::new();
        for (database, store) in self.databases.within(&self.limits) {
            let wanted = max - claimed.len();
            if wanted == 0 {
                break;
            }
            let mut share = self.shares[database].lock().await;
            if store.dialect() == Dialect::Postgres {
                // No transaction, so it waits for no other crawler's batch.
                let mut session = store.session().await?;
                share.look_around(store, &mut session).await?;
                claimed.extend(self.claim_next(&mut session, &mut share, database, wanted).await?);
            } else {
                let mut transaction = store.begin().await?;
                share.look_around(store, &mut transaction).await?;
                claimed.extend(self.claim_next(&mut transaction, &mut share, database, wanted).await?);
                transaction.commit().await?;
            }
        }
        if !claimed.is_empty() {
            self.set_busy().await?;
        }
        Ok(claimed)
    }

    /// Reads the queue on from the cursor, so that rows outside the limits are passed only once.
    async fn claim_next(
        &self,
        connection: &mut Connection,
        share: &mut Share,
        database: usize,
        max: usize,
    ) -> Result<Vec<Known>> {
        let dialect = connection.dialect();
        let (condition, ahead) = (self.limits.condition(dialect), dialect.after("next_index_time", "rec_id"));
        let mut sql = format!(
            "SELECT {KNOWN_COLUMNS} FROM url WHERE next_index_time <= ? AND {ahead} AND last_run < ? \
             AND NOT EXISTS (SELECT 1 FROM poisk_claim WHERE url_id = rec_id) AND {} \
             ORDER BY next_index_time, rec_id LIMIT ?",
            condition.sql
        );
        let (now, (time, id)) = (share.now(), share.cursor);
        let mut values = condition.values_after(&values![now, time, time, id, share.number]);
        values.push(max.into());
        if dialect == Dialect::Postgres {
            sql = claiming_in_postgres(&sql);
            values.push(share.number.into());
        }
        let rows = connection.query(&sql, &values).await?;
        let mut due = rows.iter().map(|row| known(row, database)).collect::<Result<Vec<_>>>()?;
        share.cursor = match due.last() {
            Some(last) if due.len() == max => (last.visit.next_index_time, last.id.rec_id),
            // All that is due has been seen, and what this run queues later gets a higher key.
            _ => (now, connection.number("SELECT MAX(rec_id) FROM url", &[]).await?),
        };
        if dialect == Dialect::Postgres {
            let mut are_taken = rows.iter().map(|row| matches!(row.int(row.width() - 1), Ok(1)));
            due.retain(|_| are_taken.next() == Some(true));
        } else {
            let claims: Vec<_> = due.iter().flat_map(|it| values![it.id.rec_id, share.number]).collect();
            connection.insert("poisk_claim", "url_id, run", &claims).await?;
        }
        Ok(due)
    }

    /// Records outcomes in one transaction for each database. A page's links must be queued before.
    pub async fn record(&self, mut outcomes: Vec<Outcome>) -> Result<()> {
        for (database, store) in self.databases.stores().iter().enumerate() {
            let mut outcomes: Vec<&mut Outcome> =
                outcomes.iter_mut().filter(|outcome| outcome.id().database == database).collect();
            if !outcomes.is_empty() {
                let mut transaction = store.begin().await?;
                transaction.drop_overruled(&mut outcomes).await?;
                let outset = (!self.accepts_losses).then_some(self.outsets[database]);
                losses::stage(&mut transaction, &self.servers, outset, &mut outcomes).await?;
                let outcomes: Vec<&Outcome> = outcomes.into_iter().map(|outcome| &*outcome).collect();
                record::outcomes(&mut transaction, &self.servers, &outcomes).await?;
                transaction.commit().await?;
            }
        }
        Ok(())
    }

    /// Applies the staged losses of the sources that are in order, and returns those that are held back.
    pub async fn settle_losses(&self) -> Result<Vec<HeldBack>> {
        losses::settle(&self.databases, &self.servers, &self.outsets, !self.limits.urls.is_empty()).await
    }

    /// Gives back what was claimed and not recorded, and remakes the named lists.
    pub async fn finish(&self) -> Result<()> {
        for (store, share) in self.databases.stores().iter().zip(&self.shares) {
            let mut share = share.lock().await;
            if let Some(lock) = share.lock.take() {
                let mut transaction = store.begin().await?;
                end_run(&mut transaction, share.number, lock).await?;
                transaction.commit().await?;
            }
            if let Some(lease) = share.lease.take() {
                lease.end(store).await?;
            }
        }
        self.databases.list_broken_links().await?;
        self.databases.rewrite_lists().await
    }
}

/// Drops the places of those URLs that the database has.
async fn drop_known(connection: &mut Connection, urls: &[NewUrl], places: &mut Vec<usize>) -> Result<()> {
    let keys: Vec<Value<'_>> = places.iter().map(|&place| Value::Text(&urls[place].url)).collect();
    let rows = connection.query_in("SELECT url FROM url WHERE url IN", &keys).await?;
    let known = rows.iter().map(|row| row.text(0)).collect::<Result<HashSet<_>, _>>()?;
    places.retain(|&place| !known.contains(&urls[place].url));
    Ok(())
}

/// Claims what `select` finds, passing over the rows that others are claiming. A last column says whether
/// each was taken: another's claim may have been committed since the statement began.
fn claiming_in_postgres(select: &str) -> String {
    format!(
        "WITH due AS ({select} FOR UPDATE OF url SKIP LOCKED), taken AS (INSERT INTO poisk_claim (url_id, run) \
         SELECT rec_id, ? FROM due ON CONFLICT DO NOTHING RETURNING url_id) \
         SELECT *, CAST(CAST(rec_id IN (SELECT url_id FROM taken) AS INTEGER) AS BIGINT) FROM due \
         ORDER BY next_index_time, rec_id"
    )
}

pub(super) const KNOWN_COLUMNS: &str = "rec_id, url, hops, server_id, \
     (SELECT bytes FROM poisk_change WHERE url_id = rec_id AND provisional = 0), \
     status, docsize, last_mod_time, crc32, next_index_time, bad_since_time, reason, validator, doc_access, fetch_time";

pub(super) fn known(row: &Row, database: usize) -> Result<Known> {
    Ok(Known {
        id: DocumentId { database, rec_id: row.int(0)? },
        url: row.text(1)?,
        hops: row.int(2)? as u32,
        server_id: row.int(3)?,
        access: row.text(13)?,
        has_text: row.int(4)? > 0,
        lacks_original: false,
        visit: Visit {
            status: row.int(5)? as u16,
            size: row.int(6)? as u64,
            modified: row.int(7)?,
            checksum: row.int(8)? as u32,
            fetched: row.int(14)?,
            next_index_time: row.int(9)?,
            bad_since: row.int(10)?,
            reason: row.text(11)?,
            validator: row.text(12)?,
        },
    })
}
