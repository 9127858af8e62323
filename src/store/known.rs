//! Reading a document's row.

use super::{Databases, DocumentId, Known, Result, Visit};
use crate::sql::{Row, values};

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
            ..Visit::default()
        },
    })
}

impl Databases {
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
