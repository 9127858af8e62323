//! Changing the stored texts that have no original from which they could be made anew.

use super::counts::Tally;
use crate::document::Content;
use crate::sql::values;
use crate::store::{PackedContent, Result, Store};

const TEXTS_AT_ONCE: usize = 64;

impl Store {
    /// Revises the next few such texts of an archive, after the document `after`, which is moved past
    /// them. Returns how many there were.
    pub async fn revise_texts(
        &self,
        archive: i64,
        after: &mut i64,
        revise: &dyn Fn(&mut Content),
    ) -> Result<usize> {
        // The sum keeps the planner to the order of the keys.
        let sql = format!(
            "SELECT url_id, bytes, content FROM poisk_change JOIN poisk_content USING (url_id) \
             WHERE url_id > ? AND archive + 0 = ? AND NOT EXISTS (SELECT 1 FROM poisk_original WHERE owner = url_id) \
             ORDER BY url_id LIMIT {TEXTS_AT_ONCE}"
        );
        let mut transaction = self.begin().await?;
        let rows = transaction.query(&sql, &values![*after, archive]).await?;
        let (mut tally, mut revised) = (Tally::default(), Vec::new());
        for row in &rows {
            let (id, bytes, packed) = (row.int(0)?, row.int(1)?, PackedContent(row.blob(2)?));
            *after = id;
            let earlier = packed.unpack()?;
            let mut content = earlier.clone();
            revise(&mut content);
            if content != earlier {
                let repacked = PackedContent::new(&content);
                let new_bytes = bytes - packed.bytes() as i64 + repacked.bytes() as i64;
                tally.text(archive, -bytes);
                tally.text(archive, new_bytes);
                revised.push((id, new_bytes, repacked));
            }
        }
        let contents = revised.iter().flat_map(|(id, _, content)| values![*id, &content.0[..]]);
        transaction.update("poisk_content", "url_id, content", &Vec::from_iter(contents)).await?;
        let sizes = Vec::from_iter(revised.iter().flat_map(|&(id, bytes, _)| values![id, bytes]));
        transaction.update("poisk_change", "url_id, bytes", &sizes).await?;
        transaction.touch(&Vec::from_iter(revised.iter().map(|&(id, ..)| id))).await?;
        transaction.count(tally).await?;
        transaction.commit().await.map(|()| rows.len())
    }
}
