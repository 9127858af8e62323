//! The time. With a database server it is the server's, so that hosts whose clocks differ agree on
//! what is due.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

use super::{Result, Store};

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
/// What the server's clock showed at [`START`], in Unix milliseconds; 0 without a server.
static AT_START: AtomicI64 = AtomicI64::new(0);

/// The time in Unix seconds.
pub(crate) fn now() -> i64 {
    match AT_START.load(Relaxed) {
        0 => jiff::Timestamp::now().as_second(),
        at_start => (at_start + since_start()) / 1000,
    }
}

/// Sets [`now`] by the store's clock.
pub(super) async fn set_by(store: &Store) -> Result<()> {
    let mut session = store.session().await?;
    let (asked, sql) = (since_start(), format!("SELECT {}", session.dialect().milliseconds()));
    AT_START.store(session.number(&sql, &[]).await? - asked, Relaxed);
    Ok(())
}

fn since_start() -> i64 {
    START.elapsed().as_millis() as i64
}
