//! Documents that are read with no fetch: kept originals, and files added by hand.

use futures_util::future::try_join_all;

use super::digest::{Digested, Digester, Supplements};
use super::ledger::Ledger;
use super::links::Links;
use super::pipeline::BATCH_BYTES;
use super::report::Report;
use super::rules::{Rules, Server, Target};
use super::signals::Signals;
use super::status::Class;
use super::task::{Fate, Finding, Task};
use super::workers::Workers;
use super::{Error, Options, original};
use crate::config::{ArchiveSettings, Config, Method};
use crate::document::Content;
use crate::source::{Body, Reply, http_date};
use crate::store::{ADDED_BY_HAND, Databases, Known, Limits, NewUrl, Outcome, Text, Visit, Visited, now};
use crate::url::Url;

const DOCUMENTS_AT_ONCE: usize = 512;

impl Options {
    /// For a run that claims nothing. Its limit keeps crawlers from taking it for an idle mate, and
    /// what it removes was asked for.
    pub(super) fn without_fetching(self) -> Self {
        Self { limits: Limits { urls: vec![String::new()], ..self.limits }, accept_losses: true, ..self }
    }
}

/// Reads an archive's originals anew. The links that they now give wait for the next crawl to find.
pub struct Reprocessing<'r, 'a> {
    pub archive: i64,
    pub digester: &'a Digester<'a>,
    pub databases: &'a Databases,
    pub report: &'a Report<'a>,
    pub ledger: &'r Ledger<'a>,
}

impl<'a> Reprocessing<'_, 'a> {
    /// Returns a note on the documents that have no original, if there are any.
    pub async fn run(
        &self,
        workers: &Workers<'a>,
        at_once: usize,
        signals: &Signals,
    ) -> Result<String, Error> {
        let mut after = None;
        self.report.queued(self.databases.counts(self.archive).await?.documents);
        while !signals.have_arrived() {
            let documents = self.databases.with_originals(self.archive, after, DOCUMENTS_AT_ONCE).await?;
            let Some(last) = documents.last() else { break };
            after = Some(last.id);
            let (mut outcomes, mut bytes) = (Vec::new(), 0);
            for some in documents.chunks(at_once) {
                for visited in
                    try_join_all(some.iter().map(|known| self.read(workers, known.clone()))).await?
                {
                    bytes += visited.as_ref().map_or(0, |visited| visited.text.bytes());
                    outcomes.extend(visited.map(Outcome::Visited));
                }
                if bytes >= BATCH_BYTES {
                    self.ledger.record(std::mem::take(&mut outcomes)).await?;
                    bytes = 0;
                }
            }
            self.ledger.record(outcomes).await?;
            self.digester.links.take_waiting();
        }
        self.renumber_the_rest(signals).await
    }

    /// A text alone can follow the `Section` lines' numbers, and lose the sections that have none.
    async fn renumber_the_rest(&self, signals: &Signals) -> Result<String, Error> {
        let renumber = |content: &mut Content| {
            content.sections.retain_mut(|section| {
                section.number = self.digester.config.section(&section.name).map_or(0, |it| it.number);
                section.number > 0
            });
        };
        let mut count = 0;
        for store in self.databases.stores() {
            let mut after = i64::MIN;
            while !signals.have_arrived()
                && let some @ 1.. = store.revise_texts(self.archive, &mut after, &renumber).await?
            {
                count += some;
            }
        }
        if count == 0 {
            return Ok(String::new());
        }
        let note = format!(
            "no original is kept of {count} of the documents, so their sections were only renumbered or dropped; \
             for new sections, selectors or parsers, set KeepOriginals yes and gather"
        );
        self.report.warn(&note);
        Ok(note)
    }

    /// `None` leaves the document as it is.
    async fn read(&self, workers: &Workers<'a>, known: Known) -> Result<Option<Visited>, Error> {
        let (digester, archive, mut document) = (self.digester, self.archive, known.clone());
        let Some(packed) = self.databases.original(&known).await? else { return Ok(None) };
        let read = move || {
            let is_by_hand = known.visit.next_index_time == ADDED_BY_HAND;
            let task = match is_by_hand {
                true => {
                    let url = digester.rules.url(&known.url).ok()?;
                    by_hand(known, server_for(digester.rules, archive, &url).ok()?, url)
                }
                false => Task::plan(digester.rules, known).ok()?,
            };
            let (reply, supplements) = original::reply(&packed).ok()?;
            let finding = finding(digester, &task, reply, &supplements);
            // With its text would go its original, which no crawl can bring back.
            Some(if is_by_hand { finding.and_then(with_text) } else { finding })
        };
        let fate = match workers.run(read).await.ok().flatten() {
            Some(Ok(finding)) => Fate::Recorded(finding),
            Some(Err(reason)) => {
                self.report.warn(format_args!("{} keeps its text: {reason}", document.url));
                Fate::Left
            }
            None => Fate::Left,
        };
        self.report.document(&document, &fate);
        let Fate::Recorded(Finding { server, visit, text, links, .. }) = fate else { return Ok(None) };
        // Whatever its text is now, it is the same version; and what its source last said still holds.
        document.visit.checksum = visit.checksum;
        let reason = if matches!(text, Text::Removed) { visit.reason } else { document.visit.reason.clone() };
        let visit = Visit { modified: visit.modified, reason, ..document.visit.clone() };
        Ok(Some(Visited { document, server, visit, text, links }))
    }
}

/// Records `bytes` as the document at `url`, which no crawl will fetch or remove. `config` is that of
/// the archive's database.
pub async fn add_by_hand(
    config: &Config,
    databases: &Databases,
    archive: &ArchiveSettings,
    url: &Url,
    content_type: Option<&str>,
    bytes: Vec<u8>,
) -> Result<(), Error> {
    let refused = |reason: String| Error::NotAdded { url: url.to_string(), reason };
    let rules = Rules::new(config, &[]);
    let server = server_for(&rules, archive.id, url).map_err(refused)?;
    let mut reply =
        Reply::new(200, Body::Bytes(bytes)).with_header("Date", http_date(now()).unwrap_or_default());
    reply.headers.extend(content_type.map(|name| ("Content-Type".to_owned(), name.to_owned())));

    let ledger = Ledger::begin(databases, &rules, config, &Options::default().without_fetching()).await?;
    let new = NewUrl { url: url.to_string(), hops: 0, referrer: None, server: server.index };
    let is_new = ledger.run().queue(&[new]).await?[0];
    let found = match databases.find(url.as_str()).await? {
        Some(document) => {
            let links = Links::new(&rules);
            let digester =
                Digester { config, rules: &rules, links: &links, force: true, keeps_originals: true };
            let task = by_hand(document, server, url.clone());
            let (outcome, found) = match finding(&digester, &task, reply, &Supplements::default())
                .and_then(with_text)
            {
                Ok(Finding { server, visit, text, links, .. }) => {
                    let (fetched, validator) = (task.known.visit.fetched, String::new());
                    let visit = Visit { next_index_time: ADDED_BY_HAND, fetched, validator, ..visit };
                    (
                        Some(Outcome::Visited(Visited { document: task.known, server, visit, text, links })),
                        Ok(()),
                    )
                }
                Err(reason) => (is_new.then_some(Outcome::Deleted(task.known.id)), Err(reason)),
            };
            ledger.record(Vec::from_iter(outcome)).await?;
            found
        }
        None => Err("its address is too long".to_owned()),
    };
    ledger.finish().await?;
    found.map_err(refused)
}

/// The server whose settings a file added by hand takes: its own, else the archive's first.
fn server_for<'a>(rules: &'a Rules<'a>, archive: i64, url: &Url) -> Result<&'a Server<'a>, String> {
    if let Ok(server) = rules.server(url) {
        return Some(server)
            .filter(|server| server.settings.archive == archive)
            .ok_or_else(|| format!("the server at {}, in another archive, covers it", server.line.origin));
    }
    let mut servers = rules.servers().iter().filter(|server| server.settings.archive == archive);
    let first = servers.next().ok_or("the archive has no Server or Realm whose settings it could take")?;
    match servers.all(|other| other.settings.access == first.settings.access) {
        true => Ok(first),
        false => {
            Err("the archive's servers differ in their Access; give it an address within one of them".into())
        }
    }
}

fn by_hand<'a>(known: Known, server: &'a Server<'a>, url: Url) -> Task<'a> {
    let target = Ok(Target { url: url.clone(), login: None, rule: None, names_host: false });
    Task { known, url, server, method: Method::Allow, target }
}

/// What a reply gives, or why it can't be read.
fn finding(
    digester: &Digester,
    task: &Task,
    reply: Reply,
    supplements: &Supplements,
) -> Result<Finding, String> {
    match digester.digest(task, reply, supplements) {
        Digested::Finding(finding) if finding.class == Some(Class::Content) => Ok(*finding),
        Digested::Finding(finding) => Err(finding.visit.reason),
        Digested::List(_) => Err("it is a list".into()),
    }
}

fn with_text(finding: Finding) -> Result<Finding, String> {
    match finding.text {
        Text::Replaced { .. } => Ok(finding),
        _ if finding.visit.reason.is_empty() => Err("it has no text".into()),
        _ => Err(finding.visit.reason),
    }
}
