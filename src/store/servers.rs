//! The tables `server` and `srvinfo`, and the tag, category and access that a document has from its server.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::sql::{Value, values};
use super::write::{Transaction, ids};
use super::{PAGE, Result, ServerRow, stable_hash};
use crate::url::origin_of;

/// Finds the place of a URL's server in the list, if that can be told without the network.
pub type ServerOf<'a> = dyn Fn(&str) -> Option<usize> + Sync + 'a;

/// Rows of `server` are keyed by hashes, so that they are the same in every database and run.
fn row_id(name: &str) -> i64 {
    // Short enough for JavaScript's numbers, and never 0.
    (stable_hash(name) & ((1 << 48) - 1)).max(1)
}

pub(super) fn site_id(url: &str) -> i64 {
    row_id(origin_of(url))
}

/// The servers of a run, each with the key of its row; and their places by those keys.
pub(super) struct Servers(Vec<(i64, ServerRow)>, HashMap<i64, usize>);

impl Servers {
    pub fn new(rows: Vec<ServerRow>) -> Self {
        let mut places = HashMap::default();
        let keyed = rows.into_iter().enumerate().map(|(place, row)| {
            let mut id = row_id(&format!("server {}", row.url));
            while places.contains_key(&id) {
                id += 1;
            }
            places.insert(id, place);
            (id, row)
        });
        Self(keyed.collect(), places)
    }

    pub fn id(&self, server: usize) -> i64 {
        self.0[server].0
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, &ServerRow)> {
        self.0.iter().map(|(id, row)| (*id, row))
    }

    /// The inverse of [`Self::id`].
    pub fn place(&self, id: i64) -> Option<usize> {
        self.1.get(&id).copied()
    }

    pub fn row(&self, server: usize) -> &ServerRow {
        &self.0[server].1
    }

    /// Values for `server_id`, `doc_tag`, `doc_category`, `doc_access` and `archive`.
    pub fn labels(&self, server: usize) -> [Value<'_>; 5] {
        let (id, row) = &self.0[server];
        values![*id, &row.tag, &row.category, &row.access, row.archive]
    }
}

impl Transaction<'_> {
    /// Writes the servers' rows and labels the documents by them, unless that was done for these servers.
    pub async fn set_servers(&mut self, servers: &Servers, server_of: &ServerOf<'_>) -> Result<()> {
        let hash = stable_hash(&format!("{:?}", servers.0));
        if self.number("SELECT servers_hash FROM poisk_state", &[]).await? == hash {
            return Ok(());
        }
        let earlier =
            ids(self.query("SELECT rec_id FROM server WHERE by_indexer = 1 AND parent = 0", &[]).await?)?;
        self.query_ids("DELETE FROM server WHERE rec_id IN", &earlier).await?;
        self.query_ids("DELETE FROM srvinfo WHERE srv_id IN", &earlier).await?;
        let (mut rows, mut settings) = (Vec::new(), Vec::new());
        for (order, (id, row)) in servers.0.iter().enumerate() {
            rows.extend(values![*id, &row.url, &row.tag, &row.category, true, "S", order, row.weight, true]);
            settings.extend(row.settings.iter().flat_map(|(name, value)| values![*id, name, value]));
        }
        self.insert(
            "server",
            "rec_id, url, tag, category, enabled, command, ordre, weight, by_indexer",
            &rows,
        )
        .await?;
        self.insert("srvinfo", "srv_id, sname, sval", &settings).await?;
        self.query("DELETE FROM server WHERE by_indexer = 1 AND parent <> 0", &[]).await?;
        self.set_sources(servers).await?;
        self.relabel_all(servers, server_of).await?;
        self.refile_versions(&|url| server_of(url).map(|server| servers.row(server).archive)).await?;
        self.query("UPDATE poisk_state SET servers_hash = ?", &values![hash]).await?;
        Ok(())
    }

    async fn relabel_all(&mut self, servers: &Servers, server_of: &ServerOf<'_>) -> Result<()> {
        let sql = format!(
            "SELECT rec_id, url, server_id, doc_tag, doc_category, doc_access, archive FROM url WHERE rec_id > ? ORDER BY rec_id LIMIT {PAGE}"
        );
        let mut last = i64::MIN;
        loop {
            let rows = self.query(&sql, &values![last]).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let (mut moved, mut urls) = (Vec::new(), Vec::new());
            for row in rows {
                let (url, server_id, access) = (row.text(1)?, row.int(2)?, row.text(5)?);
                last = row.int(0)?;
                // Its last server may no longer be its own, so that one may hide it but never reveal it.
                let is_safe = |&server: &usize| access.is_empty() || access == servers.row(server).access;
                let Some(server) = server_of(&url).or(servers.place(server_id).filter(is_safe)) else {
                    continue;
                };
                if servers.labels(server)
                    != values![server_id, &row.text(3)?, &row.text(4)?, &access, row.int(6)?]
                {
                    moved.push((last, site_id(&url), server));
                }
                urls.push((url, server));
            }
            self.relabel(servers, &moved).await?;
            self.add_sites(servers, &urls.iter().map(|(url, server)| (origin_of(url), *server)).collect())
                .await?;
        }
    }

    /// Gives each document a site, which a row that a user added lacks, and the labels of a server.
    pub async fn relabel(&mut self, servers: &Servers, documents: &[(i64, i64, usize)]) -> Result<()> {
        let mut rows = Vec::new();
        for &(id, site_id, server) in documents {
            rows.extend(values![id, site_id]);
            rows.extend(servers.labels(server));
        }
        let documents: Vec<i64> = documents.iter().map(|&(id, ..)| id).collect();
        self.tally(&documents, -1).await?;
        self.update("url", "rec_id, site_id, server_id, doc_tag, doc_category, doc_access, archive", &rows)
            .await?;
        self.tally(&documents, 1).await?;
        self.follow_archives(&documents).await?;
        self.regroup_clones(&documents).await?;
        self.recount_outlinks(&documents).await?;
        self.touch(&documents).await
    }

    /// Adds a row, under the given server, for each of the sites that has none.
    pub async fn add_sites(&mut self, servers: &Servers, sites: &BTreeMap<&str, usize>) -> Result<()> {
        let mut new: BTreeMap<i64, (String, usize)> =
            sites.iter().map(|(site, &server)| (row_id(site), (format!("{site}/"), server))).collect();
        let wanted: Vec<i64> = new.keys().copied().collect();
        for known in ids(self.query_ids("SELECT rec_id FROM server WHERE rec_id IN", &wanted).await?)? {
            new.remove(&known);
        }
        let mut rows = Vec::new();
        for (id, (url, server)) in &new {
            rows.extend(values![*id, url, true, "S", servers.row(*server).weight, true]);
            rows.extend(&servers.labels(*server)[..3]);
        }
        Ok(self
            .insert(
                "server",
                "rec_id, url, enabled, command, weight, by_indexer, parent, tag, category",
                &rows,
            )
            .await?)
    }
}
