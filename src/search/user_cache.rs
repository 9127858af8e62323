//! `UserCacheQuery`: hands every result to the operator's SQL.

use super::Error;
use super::run::{Outcome, Search};
use crate::config::Piece;
use crate::store::ValueOf;

impl Search<'_> {
    pub fn run_user_cache_query(&mut self, outcome: &Outcome) -> Result<(), Error> {
        let Some(sql) = &self.request.settings.user_cache_query else { return Ok(()) };
        let parameters = self.request.parameters;
        let all = self.ask_indexes(&outcome.reading.query, 0..usize::MAX, true)?;
        for (found, database) in all.iter().zip(&self.interpreter.engine.databases) {
            let total = found.hits.len();
            let rows = found.hits.iter().enumerate().map(|(rank, hit)| {
                move |place: &Piece| match place {
                    Piece::Variable(name) if name.eq_ignore_ascii_case("url_id") => hit.id.to_string(),
                    Piece::Variable(name) if name.eq_ignore_ascii_case("score") => {
                        format!("{:.0}", hit.score * 1e3)
                    }
                    Piece::Variable(name) if name.eq_ignore_ascii_case("rank") => rank.to_string(),
                    Piece::Variable(name) if name.eq_ignore_ascii_case("total") => total.to_string(),
                    _ => parameters.at(place),
                }
            });
            let rows: Vec<_> = rows.collect();
            database.sql.execute(sql, &rows.iter().map(|row| row as &ValueOf).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
