//! SQL, the record of all that was crawled, on SQLite, PostgreSQL or MySQL.
//!
//! The indexer opens [`Databases`], with a [`Store`] for each `DBAddr`. A crawl writes through a
//! [`Run`], and the index follows [`Store::changes`]. A search that needs SQL has a [`Reader`].

mod archive;
mod broken_links;
mod census;
mod changes;
mod claim;
mod clock;
mod clones;
mod crawled;
mod databases;
mod dict;
mod dump;
mod error;
mod known;
mod lease;
mod limits;
mod lists;
mod lock;
mod losses;
mod migrate;
mod monitor;
mod packed;
mod queue;
mod reader;
mod record;
mod reports;
mod restore;
mod run;
mod schema;
mod server_table;
mod servers;
mod session;
mod signals;
mod spool;
mod tallies;
mod team;
mod tracking;
mod turns;
mod write;

pub use archive::*;
pub use broken_links::BrokenLink;
pub use changes::{Change, Record, Sample, SamplePlace};
pub(crate) use clock::now;
pub use crawled::{
    DocumentId, Known, Limits, MAX_URL_LENGTH, NewUrl, Outcome, ServerRow, Text, VARIANT, Visit, Visited,
};
pub use databases::{Databases, create, drop_tables};
pub use error::Error;
pub use losses::{Aspect, HeldBack, LossLimit};
pub use migrate::{Migrated, migrate};
pub use monitor::{Monitor, Monitored};
pub use packed::{PackedContent, PackedLinks};
pub use reader::{Category, Reader};
pub use reports::StatusCount;
pub use run::Run;
pub use server_table::{server_table, with_server_tables};
pub use servers::ServerOf;
pub use session::Store;
pub use signals::{Inlinks, popularity};
pub use spool::{create_spool, spool_dir};
pub use tallies::{Ranking, Tally, Window, counted_form};
pub use team::Mates;
pub use tracking::Tracked;
pub use turns::Turns;

use crate::sql;
pub use crate::sql::ValueOf;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// How many documents a walk over the database holds at a time.
const PAGE: usize = 1024;

/// `url.seed`, which decides the database that a URL goes to.
fn seed_of(url: &str) -> u8 {
    crc32fast::hash(url.as_bytes()) as u8
}

/// Which of `count` databases a seed goes to.
fn place_of_seed(seed: u8, count: usize) -> usize {
    usize::from(seed) * count / 256
}

/// 64-bit FNV-1a. It is stored, so it must never change.
fn stable_hash(text: &str) -> i64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    text.bytes().fold(0xCBF2_9CE4_8422_2325, step) as i64
}
