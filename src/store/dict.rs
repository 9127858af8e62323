//! The table `dict` of `dbmode=single`, for users' own SQL. It follows the changes, as the index does.

use super::changes::changes;
use super::schema::MAX_NAME_LENGTH;
use super::sql::values;
use super::{Result, Store};
use crate::config::Config;
use crate::document::Content;
use crate::text::{Analyzer, decimal_word};

/// `intag` has the position in this many bits, under the section's number.
const POSITION_BITS: u32 = 24;

const DOCUMENTS_A_TRANSACTION: usize = 256;

/// How many rows are held before they are written.
const MAX_ROWS: usize = 100_000;

impl Store {
    pub(super) async fn refresh_dict(&self, config: &Config) -> Result<()> {
        if !self.address().fills_dict {
            return Ok(());
        }
        let analyzer = Analyzer::new(&config.text_settings(None));
        loop {
            let mut transaction = self.begin().await?;
            let after = transaction.number("SELECT dict_change FROM poisk_state", &[]).await?;
            let changes = changes(&mut transaction, after, DOCUMENTS_A_TRANSACTION).await?;
            let Some(last) = changes.last() else { return transaction.commit().await };
            let documents: Vec<i64> = changes.iter().map(|change| change.id).collect();
            transaction.query_ids("DELETE FROM dict WHERE url_id IN", &documents).await?;

            let mut occurrences = Vec::new();
            for change in &changes {
                if let Some(record) = change.record.as_ref().filter(|record| !record.is_clone) {
                    for_each_word(&record.content.unpack()?, &analyzer, |word, intag| {
                        occurrences.push((change.id, word.to_owned(), intag));
                    });
                }
                if occurrences.len() >= MAX_ROWS || change.id == last.id {
                    let rows: Vec<_> =
                        occurrences.iter().flat_map(|(id, word, intag)| values![*id, word, *intag]).collect();
                    transaction.insert("dict", "url_id, word, intag", &rows).await?;
                    occurrences.clear();
                }
            }
            transaction.query("UPDATE poisk_state SET dict_change = ?", &values![last.number]).await?;
            transaction.commit().await?;
        }
    }
}

/// Calls `visit` with each indexed word and its `intag`.
fn for_each_word(content: &Content, analyzer: &Analyzer, mut visit: impl FnMut(&str, u32)) {
    for section in &content.sections {
        let intag = |position: u32| {
            u32::from(section.number) << POSITION_BITS | position.min((1 << POSITION_BITS) - 1)
        };
        if section.decimal {
            if let Some(word) = decimal_word(&section.text) {
                visit(&word, intag(1));
            }
            continue;
        }
        let (mut words, mut position) = (analyzer.words(&section.text), 0);
        while let Some(word) = words.next_word() {
            position += 1;
            if !analyzer.is_stopword(word.text) && word.text.len() <= MAX_NAME_LENGTH {
                visit(word.text, intag(position));
            }
        }
    }
}
