//! The answer in one line.

use std::fmt;

use super::{Record, RobotsVerdict};
use crate::config::Method;
use crate::crawl::Ruling;
use crate::store::Document;

/// What decides whether searches find a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With who may find it, one a line, unless everyone may.
    Found {
        access: String,
    },
    /// The index still has it, but it is refused for this reason.
    Leaving(String),
    /// Searches show this document, which has the same text.
    Duplicate(String),
    /// SQL has its text.
    NotIndexed,
    /// The index can't be read, for this reason.
    IndexUnreadable(String),
    RemovedByHand,
    /// By the rules or by robots.txt, for this reason.
    Refused(String),
    /// Its last visit gave none, for this reason.
    NoText(String),
    /// Its method keeps no text.
    NotRead(Method),
    /// Its robots.txt can't be had, for this reason.
    SiteDown(String),
    Queued,
    /// Pages link to it, and yet it has no row.
    NotFollowed,
    NotLinked,
    /// The rules admit it, and no database has said more.
    Admitted,
    /// It belongs to this archive, and not to the one that was asked about.
    Elsewhere(String),
}

impl Verdict {
    pub(super) fn of(ruling: &Ruling, record: Option<&Record>) -> Self {
        let refusal = match (&ruling.method, &ruling.robots) {
            (Err(reason), _) | (_, RobotsVerdict::Forbids(reason)) => Some(reason.clone()),
            _ => None,
        };
        let document = record.and_then(|record| record.document.as_ref());
        if let Some((record, document)) = record.zip(document) {
            if document.is_removed {
                return Self::RemovedByHand;
            } else if document.content.is_some() {
                return Self::with_text(record, document, refusal.filter(|_| !document.by_hand));
            }
        }
        match (refusal, &ruling.method, &ruling.robots, document) {
            (Some(reason), ..) => Self::Refused(reason),
            (_, &Ok(method @ (Method::HrefOnly | Method::Skip)), ..) => Self::NotRead(method),
            (.., Some(document)) if document.status != 0 => Self::NoText(lack_of_text(document)),
            (_, _, RobotsVerdict::Unavailable(reason), _) => Self::SiteDown(reason.clone()),
            (.., Some(_)) => Self::Queued,
            _ => match record.filter(|_| !ruling.is_start).map(|record| record.relations.inlinks.pages) {
                None => Self::Admitted,
                Some(0) => Self::NotLinked,
                Some(_) => Self::NotFollowed,
            },
        }
    }

    fn with_text(record: &Record, document: &Document, refusal: Option<String>) -> Self {
        match (&record.is_indexed, record.relations.duplicates.first()) {
            (_, Some(original)) if document.is_clone => Self::Duplicate(original.clone()),
            (Err(reason), _) => Self::IndexUnreadable(reason.clone()),
            (Ok(false), _) => Self::NotIndexed,
            (Ok(true), _) => {
                refusal.map_or_else(|| Self::Found { access: document.access.clone() }, Self::Leaving)
            }
        }
    }

    /// Whether searches find it, or nothing is known to keep them from doing so after the next run.
    pub fn is_good(&self) -> bool {
        matches!(self, Self::Found { .. } | Self::Queued | Self::Admitted)
    }
}

fn lack_of_text(Document { status, reason, .. }: &Document) -> String {
    match status {
        200..=299 | 304 if !reason.is_empty() => reason.clone(),
        200..=299 | 304 => "it has no text".to_owned(),
        _ if !reason.is_empty() => format!("its last fetch gave status {status}: {reason}"),
        300..=399 => format!("it redirects elsewhere, with status {status}"),
        _ => format!("its last fetch gave status {status}"),
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Found { access } if access.is_empty() => write!(out, "Found: it is in the index."),
            Self::Found { access } => write!(out, "Found, but only by {}.", access.replace('\n', ", ")),
            Self::Leaving(reason) => write!(out, "Found until it is next due, since {reason}."),
            Self::Duplicate(url) => {
                write!(out, "Not found by itself: searches show {url}, which has the same text.")
            }
            Self::NotIndexed => {
                write!(out, "Not found yet: the index is behind the database; run indexer --index.")
            }
            Self::IndexUnreadable(reason) => write!(out, "Not found: {reason}."),
            Self::RemovedByHand => {
                write!(out, "Not found: it was removed by hand, and stays out until it is restored.")
            }
            Self::Refused(reason) => write!(out, "Not crawled: {reason}."),
            Self::NoText(reason) => write!(out, "Not found: {reason}."),
            Self::NotRead(method) => write!(out, "Not found: {} keeps no text of it.", method.name()),
            Self::SiteDown(reason) => write!(out, "Not crawled until robots.txt can be read: {reason}."),
            Self::Queued => write!(out, "Not found yet: it is queued for the next run."),
            Self::NotFollowed => {
                write!(
                    out,
                    "Not crawled: it is linked to, but not queued; see MaxHops, MaxDocPerSite and HoldBadHrefs."
                )
            }
            Self::NotLinked => {
                write!(out, "Not crawled: the rules admit it, but no link or sitemap has led to it.")
            }
            Self::Admitted => write!(out, "The rules admit it."),
            Self::Elsewhere(archive) => write!(out, "Not in this archive: it belongs to {archive}."),
        }
    }
}
