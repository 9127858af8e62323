//! Adding new URLs to the queue, which is the table `url`.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::servers::site_id;
use super::{DocumentId, MAX_URL_LENGTH, NewUrl, Result, Run, place_of_seed, seed_of};
use crate::sql::{Connection, Value, values};
use crate::url::origin_of;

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
            sites.entry(origin_of(url)).or_insert(*server);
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
}

/// Drops the places of those URLs that the database has.
async fn drop_known(connection: &mut Connection, urls: &[NewUrl], places: &mut Vec<usize>) -> Result<()> {
    let keys: Vec<Value<'_>> = places.iter().map(|&place| Value::Text(&urls[place].url)).collect();
    let rows = connection.query_in("SELECT url FROM url WHERE url IN", &keys).await?;
    let known = rows.iter().map(|row| row.text(0)).collect::<Result<HashSet<_>, _>>()?;
    places.retain(|&place| !known.contains(&urls[place].url));
    Ok(())
}
