//! An archive's documents as the operator sees them: all of them, whatever their `Access`.
//!
//! A query goes through the public page's engine and commands. A listing without one is read from SQL.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use jiff::civil::Date;

use super::{Error, Result, template_commands};
use crate::archive::{Archive, DocumentCursor, DocumentOrder, KeptOpen};
use crate::config::{ArchiveSettings, Config, GroupBySite, local_zone};
use crate::index::{Limit, Visitor};
use crate::search::{self, Engine, Request};
use crate::sql::blocking;
use crate::text::Marked;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    /// With no query, the last gathered first.
    #[default]
    Best,
    Newest,
    Oldest,
    Popular,
    Address,
}

impl Sort {
    pub const ALL: [Self; 5] = [Self::Best, Self::Newest, Self::Oldest, Self::Popular, Self::Address];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|sort| sort.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["best", "newest", "oldest", "popular", "address"][self as usize]
    }

    /// As the parameter `s`.
    fn letters(self) -> &'static str {
        ["R", "D", "d", "P", "U"][self as usize]
    }

    fn order(self) -> DocumentOrder {
        use DocumentOrder::*;
        [LastGathered, Newest, Oldest, Popular, Address][self as usize]
    }
}

/// What to list. What is left empty is as on the public page.
#[derive(Clone, Debug, Default)]
pub struct Browsing {
    pub query: String,
    pub sort: Sort,
    /// The first and the last day on which the present text may have been gathered.
    pub from: Option<Date>,
    pub to: Option<Date>,
    /// As `wf`.
    pub weights: String,
    /// About how many characters an excerpt has.
    pub context: Option<usize>,
    /// A [`Listing::next`].
    pub place: String,
    pub size: usize,
}

#[derive(Default)]
pub struct Listing {
    /// A plain listing doesn't count within dates.
    pub total: Option<u64>,
    /// What was searched for in place of the query.
    pub reworded: Option<String>,
    pub hits: Vec<Hit>,
    pub next: Option<String>,
}

#[derive(Default)]
pub struct Hit {
    pub id: i64,
    pub url: String,
    pub title: Marked,
    pub excerpt: Marked,
    pub size: u64,
    /// Only a search knows the score, and only a listing in that order the time of gathering.
    pub score: Option<f32>,
    pub gathered: Option<i64>,
    pub modified: i64,
}

pub struct Browser<'a> {
    config: &'a Config,
    archive: Option<&'a ArchiveSettings>,
    /// The commands of `search.htm`, for the archive's database.
    commands: Arc<Config>,
}

impl<'a> Browser<'a> {
    /// `dir` is the folder of `search.htm`. With no archive, it is for all those in the main database.
    pub fn new(dir: &Path, config: &'a Config, archive: Option<&'a ArchiveSettings>) -> Self {
        // A host that only crawls has no template.
        let mut commands = template_commands(dir).unwrap_or_else(|_| config.clone());
        commands.databases = config.for_archive(archive.unwrap_or(&config.archives[0])).databases.clone();
        commands.var_dir = config.var_dir.clone();
        (commands.facets, commands.best_bets) = (Vec::new(), Vec::new());
        let settings = &mut commands.search;
        (settings.excerpt_whole_text, settings.use_local_cached_copy) = (true, false);
        (settings.group_by_site, settings.user_cache_query) = (Some(GroupBySite::No), None);
        Self { config, archive, commands: commands.into() }
    }

    /// Whether several archives share the main database.
    pub fn can_span_archives(config: &Config) -> bool {
        config.archives_in_use().filter(|archive| archive.databases.is_empty()).count() > 1
    }

    /// Unless one is named, a query is for all, as on the public page, and a listing for the first.
    pub fn usual_archive(config: &'a Config, query: &str) -> Option<&'a ArchiveSettings> {
        config.archives_in_use().next().filter(|_| query.is_empty() || !Self::can_span_archives(config))
    }

    /// The public page's `wf`.
    pub fn usual_weights(&self) -> &str {
        self.commands.search.weights.as_deref().unwrap_or_default()
    }

    pub fn list(&self, wanted: &Browsing, engines: &KeptOpen<Engine>) -> Result<Listing> {
        if wanted.query.trim().is_empty() {
            blocking(self.read_in_order(wanted))
        } else {
            engines.lend(&self.commands, |engine| self.search(wanted, engine))
        }
    }

    async fn read_in_order(&self, wanted: &Browsing) -> Result<Listing> {
        let in_main = self.config.archives.iter().filter(|it| it.databases.is_empty()).map(|it| it.id);
        let ids = self.archive.map_or_else(|| in_main.collect(), |archive| vec![archive.id]);
        let first =
            Archive::open(self.config, &self.archive.unwrap_or(&self.config.archives[0]).name).await?;
        let (databases, times) = (first.databases(), wanted.has_dates().then(|| wanted.times()));
        let place: Option<DocumentCursor> = wanted.place.parse().ok();
        let page = databases.documents(&ids, wanted.sort.order(), times, place.as_ref(), wanted.size).await?;
        let hits = Vec::from_iter(page.documents.into_iter().map(|document| Hit {
            id: document.id,
            url: document.url,
            title: Marked::plain(document.title),
            size: document.size,
            gathered: (wanted.sort == Sort::Best).then_some(document.gathered),
            modified: document.modified,
            ..Hit::default()
        }));
        let mut total = 0;
        for id in ids {
            total += databases.counts(id).await?.documents;
        }
        let next = page.next.map(|place| place.to_string());
        Ok(Listing { total: (!wanted.has_dates()).then_some(total), reworded: None, hits, next })
    }

    fn search(&self, wanted: &Browsing, kept: &mut Option<Engine>) -> Result<Listing> {
        let mut settings = self.commands.search.clone();
        settings.excerpt_size = wanted.context.unwrap_or(settings.excerpt_size);
        settings.excerpt_padding = wanted.context.map_or(settings.excerpt_padding, |size| size / 2);
        let mut limits = Vec::from_iter(self.archive.map(|archive| Limit::Archive(archive.id)));
        limits.extend(wanted.has_dates().then(|| Limit::Gathered(wanted.times())));
        let parameters = [
            ("q", wanted.query.as_str()),
            ("s", wanted.sort.letters()),
            ("wf", &wanted.weights),
            ("ps", &wanted.size.to_string()),
            ("offs", &wanted.place),
        ];
        let request = Request {
            parameters: &parameters.into_iter().collect(),
            settings: &settings,
            visitor: &Visitor::operator(),
            query_string: "",
            variable: &|_| None,
            explain: false,
        };
        let engine = kept.take().unwrap_or_else(|| Engine::new(self.commands.clone()));
        let results = match kept.insert(engine.within(limits)).search(&request) {
            Err(search::Error::NotIndexed(_)) => return Ok(Listing::default()),
            results => results.map_err(Error::Search)?,
        };
        let hit = |document: &search::Document| Hit {
            id: document.id,
            url: document.url.clone(),
            title: results.section(document, "title").unwrap_or_default(),
            excerpt: document.excerpt.text.clone(),
            size: document.size,
            score: Some(document.score),
            gathered: None,
            modified: document.modified.unwrap_or(0),
        };
        let next = results.page.skip.saturating_add(results.page.size);
        Ok(Listing {
            total: Some(results.total as u64),
            reworded: results.relaxed.clone().or(results.corrected.clone()),
            hits: results.documents.iter().map(hit).collect(),
            next: (next < results.reachable).then(|| next.to_string()),
        })
    }
}

impl Browsing {
    pub fn has_dates(&self) -> bool {
        self.from.or(self.to).is_some()
    }

    /// The Unix times of the days from `from` to `to`.
    fn times(&self) -> RangeInclusive<i64> {
        let start =
            |day: Date| Some(day.to_zoned_datetime(local_zone().clone()).ok()?.timestamp().as_second());
        let end = self.to.and_then(|day| start(day.tomorrow().ok()?)).unwrap_or(i64::MAX);
        self.from.and_then(start).unwrap_or(0)..=end - 1
    }
}
