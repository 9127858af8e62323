//! Edits to the configuration, and which losses each of them explains.
//!
//! A server has a row of `poisk_source` for each [`Aspect`] of its commands, with the run in which that
//! last changed. A loss was asked for if the aspect that caused it is newer than the document's last visit.

use foldhash::{HashMap, HashSet};

use crate::sql::values;
use crate::store::servers::Servers;
use crate::store::write::Transaction;
use crate::store::{Result, stable_hash};

/// The commands that can take a document's text in one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aspect {
    /// Which part of a page is its body.
    #[default]
    Body = 1,
    /// Whether its text is wanted at all.
    Method = 2,
    /// Whether robots.txt and `noindex` are obeyed.
    Robots = 3,
    /// `IndexIf` and `NoIndexIf`.
    Filters = 4,
    /// Which parser it gets.
    Types = 5,
    /// All that bears on reading a reply. It explains only what becomes of one that hasn't changed.
    Reading = 0,
}

impl Aspect {
    pub const ALL: [Self; 6] =
        [Self::Body, Self::Method, Self::Robots, Self::Filters, Self::Types, Self::Reading];

    /// A server's key has 48 bits, so the others are free.
    fn key(self, server_id: i64) -> i64 {
        server_id + ((self as i64) << 56)
    }
}

/// The run in which each aspect of some servers last changed.
pub(super) struct Edits(HashMap<i64, i64>);

impl Edits {
    pub async fn of(transaction: &mut Transaction<'_>, servers: impl Iterator<Item = i64>) -> Result<Self> {
        let keys = HashSet::from_iter(servers.flat_map(|id| Aspect::ALL.map(|aspect| aspect.key(id))));
        let sql = "SELECT server_id, commands_run FROM poisk_source WHERE server_id IN";
        let rows = transaction.query_ids(sql, &Vec::from_iter(keys)).await?;
        Ok(Self(rows.iter().map(|row| Ok((row.int(0)?, row.int(1)?))).collect::<Result<_>>()?))
    }

    /// `last_run` is a document's, and 0 for one that was migrated or restored.
    pub fn has_changed(&self, server_id: i64, aspect: Aspect, last_run: i64) -> bool {
        self.0.get(&aspect.key(server_id)).is_some_and(|&run| (1..run).contains(&last_run))
    }
}

impl Transaction<'_> {
    /// Notes the aspects that have changed, as of the run that is beginning.
    pub(in crate::store) async fn set_sources(&mut self, servers: &Servers) -> Result<()> {
        let mut known = HashMap::default();
        for row in self.query("SELECT server_id, commands_hash FROM poisk_source", &[]).await? {
            known.insert(row.int(0)?, row.int(1)?);
        }
        let familiar = HashSet::from_iter(known.values().copied());
        let (mut new, mut changed) = (Vec::new(), Vec::new());
        for (id, server) in servers.iter() {
            for (aspect, commands) in server.loss_limit.iter().flat_map(|limit| limit.commands) {
                let (key, hash) = (aspect.key(id), stable_hash(&format!("{aspect:?} {commands}")));
                match known.get(&key) {
                    // A new line may take its documents from another, whose commands are no news to them.
                    None if familiar.contains(&hash) => new.extend(values![key, hash, 0_i64]),
                    None => new.extend(values![key, hash, self.last_run + 1]),
                    Some(&old) if old != hash => changed.extend(values![key, hash, self.last_run + 1]),
                    Some(_) => {}
                }
            }
        }
        let columns = "server_id, commands_hash, commands_run";
        self.insert("poisk_source", columns, &new).await?;
        Ok(self.update("poisk_source", columns, &changed).await?)
    }
}
