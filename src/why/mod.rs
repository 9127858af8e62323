//! Why a URL is found, or is not: what the rules, robots.txt, the record and the index each say of it.

mod facts;
mod verdict;

use std::borrow::Cow;

pub use facts::local_time;
pub use verdict::Verdict;

use crate::archive::KeptOpen;
use crate::config::{BadValue, Config, Method, Origin, without_passwords};
pub use crate::crawl::RobotsVerdict;
use crate::crawl::Ruling;
use crate::index::{self, Index, Visitor};
use crate::store::{self, Databases, Document, Relations};
use crate::url::{self, Url};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NoArchive(#[from] BadValue),
    #[error("can't use the URL '{url}': {cause}")]
    Url { url: String, cause: url::Error },
    #[error(transparent)]
    Config(#[from] crate::config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

type Indexes = KeptOpen<Vec<Index>>;

/// How far to look.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// By default, the first archive that covers the URL.
    pub archive: Option<&'a str>,
    /// Fetches the robots.txt of a URL that the rules admit. The URL itself is never fetched.
    pub robots: bool,
    /// Reads the database and the index, if they are there, and leaves the index open here.
    pub indexes: Option<&'a Indexes>,
}

/// It is displayed as `poisk why` prints it.
#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    /// The address under which it is kept, which may differ from the one asked about.
    pub url: String,
    /// The name of the archive that it belongs to.
    pub archive: Option<String>,
    pub server: Option<Origin>,
    /// The line that decided: a filter, or else the server.
    pub rule: Option<Origin>,
    /// What is done with it, or why it is not crawled.
    pub method: Result<Method, String>,
    /// Where an alias has it fetched from, with the alias's line unless it is `AliasProg`.
    pub alias: Option<(Url, Option<Origin>)>,
    pub robots: RobotsVerdict,
    /// `None` if no database was read.
    pub record: Option<Record>,
}

/// What the database and the index have.
#[derive(Clone, Debug)]
pub struct Record {
    pub document: Option<Document>,
    pub relations: Relations,
    /// Or why the index can't tell.
    pub is_indexed: Result<bool, String>,
}

/// What the configuration alone says. It blocks only for the name of a host, under `Subnet`.
pub fn rules(config: &Config, url: &str, archive: Option<&str>) -> Result<Report, Error> {
    explain(config, url, Options { archive, ..Options::default() })
}

/// It blocks, and may not be called from async code.
pub fn explain(config: &Config, url: &str, options: Options) -> Result<Report, Error> {
    let url =
        config.url(url.trim()).map_err(|cause| Error::Url { url: without_passwords(url).into(), cause })?;
    let config = &*if options.indexes.is_some() {
        store::with_server_tables::<Error>(config)?
    } else {
        Cow::Borrowed(config)
    };
    let asked = options.archive.map(|name| config.require_archive(name)).transpose()?;
    let config = match asked {
        Some(archive) => config.for_archive(archive),
        None => home(config, &url, options)?,
    };
    let ruling = Ruling::of(&config, &url, options.robots)?;
    let record = record(&config, &[&ruling.url, &url], options)?;
    let document = record.as_ref().and_then(|record| record.document.as_ref());
    let id = ruling.archive.or(document.map(|document| document.archive));
    let archive =
        config.archives.iter().find(|archive| Some(archive.id) == id).map(|archive| archive.name.clone());
    let verdict = match (&archive, asked) {
        (Some(owner), Some(asked)) if *owner != asked.name => Verdict::Elsewhere(owner.clone()),
        _ => Verdict::of(&ruling, record.as_ref()),
    };
    let url = document.map_or_else(|| ruling.url.to_string(), |document| document.url.clone());
    let Ruling { server, rule, method, alias, robots, .. } = ruling;
    Ok(Report { verdict, url, archive, server, rule, method, alias, robots, record })
}

/// The configuration of the first database whose rules admit the URL, else that has it, else that covers it.
fn home<'c>(config: &'c Config, url: &Url, options: Options) -> Result<Cow<'c, Config>, Error> {
    let (mut best, mut best_claim) = (Cow::Borrowed(config), None);
    for candidate in config.by_database().filter(|candidate| matches!(candidate, Cow::Owned(_))) {
        let ruling = Ruling::of(&candidate, url, false)?;
        if ruling.method.is_ok() {
            return Ok(candidate);
        }
        let has_it = record(&candidate, &[url], options)?.is_some_and(|it| it.document.is_some());
        let claim = Some((has_it, ruling.server.is_some()));
        if claim > best_claim {
            (best, best_claim) = (candidate, claim);
        }
    }
    Ok(best)
}

/// Of the first of `urls` that has a row. `None` if it isn't asked for, or there are no tables yet.
fn record(config: &Config, urls: &[&Url], options: Options) -> Result<Option<Record>, Error> {
    let Some(indexes) = options.indexes else { return Ok(None) };
    let read = async {
        let databases = match Databases::open_existing(config).await {
            Err(store::Error::NoTables { .. }) => return Ok(None),
            opened => opened?,
        };
        let mut document = None;
        for url in urls {
            if document.is_none() {
                document = databases.document(url.as_str()).await?;
            }
        }
        let relations = databases.relations(document.as_ref().map_or(urls[0].as_str(), |it| &it.url)).await?;
        Ok::<_, store::Error>(Some((document, relations)))
    };
    let found = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(read)?;
    Ok(found.map(|(document, relations)| {
        let is_indexed =
            document.as_ref().map_or(Ok(false), |document| is_indexed(config, document, indexes));
        Record { is_indexed: is_indexed.map_err(|error| error.with_advice()), document, relations }
    }))
}

fn is_indexed(config: &Config, document: &Document, indexes: &Indexes) -> Result<bool, index::Error> {
    indexes.lend(config, |kept| {
        let open = || config.databases.iter().map(|address| Index::of(address, &config.var_dir)).collect();
        let index = &kept.get_or_insert_with(open)[document.database];
        Ok(index.searcher(&Visitor::operator())?.find_url(&document.url)?.is_some())
    })
}
