//! A run's lease on a database server.
//!
//! The lease is the session itself: the server ends one that stays silent. That frees the run's lock,
//! and so its claims, and rolls back what it was writing. A host that wakes after that has no
//! connection left to write through. Only the server's clock counts.

use std::time::Duration;

use tokio::task::AbortHandle;

use super::sql::Dialect;
use super::{Result, Store};

/// The servers count in seconds, or in 31 bits of milliseconds.
const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_hours(24 * 24);
const RENEWALS_PER_TERM: u32 = 4;

/// It is renewed until it is ended or dropped.
pub struct Lease(AbortHandle);

impl Lease {
    /// `None` on SQLite, whose users share one host.
    pub async fn take(store: &Store, term: Duration) -> Result<Option<Self>> {
        let term = term.clamp(SHORTEST, LONGEST);
        let mut session = store.session().await?;
        let sql = match session.dialect() {
            Dialect::Sqlite => return Ok(None),
            Dialect::Postgres => set_in_postgres(
                "'idle_session_timeout', 'idle_in_transaction_session_timeout', 'tcp_user_timeout'",
                &format!("'{}'", term.as_millis()),
            ),
            Dialect::MySql => format!("SET wait_timeout = {0}, net_write_timeout = {0}", term.as_secs()),
        };
        session.run(&sql).await?;
        Ok(Some(Self(tokio::spawn(renew(store.clone(), term / RENEWALS_PER_TERM)).abort_handle())))
    }

    /// Lets the session be idle again, as it is while the index is written.
    pub async fn end(self, store: &Store) -> Result<()> {
        // With the session in hand, no renewal is cut short.
        let mut session = store.session().await?;
        drop(self);
        let sql = match session.dialect() {
            Dialect::Postgres => &set_in_postgres("'idle_session_timeout', 'tcp_user_timeout'", "reset_val"),
            _ => "SET wait_timeout = DEFAULT, net_write_timeout = DEFAULT",
        };
        session.run(sql).await?;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Unlike `SET`, it passes over the names that an older server lacks.
fn set_in_postgres(names: &str, value: &str) -> String {
    format!("SELECT set_config(name, {value}, false) FROM pg_settings WHERE name IN ({names})")
}

/// It ends at a failure, which the run meets and reports at its own next statement.
async fn renew(store: Store, pause: Duration) -> Result<()> {
    loop {
        tokio::time::sleep(pause).await;
        store.session().await?.run("SELECT 1").await?;
    }
}
