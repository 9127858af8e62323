//! What the operator sees of a run: a bar and a summary on a terminal, and under cron only trouble.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::io::Write;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};

use super::redirects::Redirects;
use super::rules::Rules;
use super::status::Class;
use super::task::{Fate, Finding};
use super::{Options, custom_log};
use crate::config::{ArchiveSettings, Config};
use crate::store::{Event, Known, LogEntry, Progress, RunCounts, Text};

/// An outage would else fill the operator's mail with one line for each document.
const MAX_WARNINGS: u64 = 10;

/// The last line of a run.
struct Summary {
    counts: RunCounts,
    elapsed: Duration,
    /// SIGINT or SIGTERM ended the run.
    interrupted: bool,
}

pub struct Report<'a> {
    config: &'a Config,
    rules: &'a Rules<'a>,
    starts: HashSet<&'a str>,
    bar: Option<ProgressBar>,
    is_trial: bool,
    start: Instant,
    tally: RefCell<Tally>,
}

#[derive(Default)]
struct Tally {
    progress: Progress,
    bytes_fetched: u64,
    warnings: u64,
    undecodable: u64,
    first_undecodable: String,
    redirects: Redirects,
}

impl<'a> Report<'a> {
    pub fn new(config: &'a Config, rules: &'a Rules<'a>, options: &Options) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {human_pos}/{human_len} {wide_msg}");
        let bar = style.ok().filter(|_| options.progress).map(|style| ProgressBar::new(0).with_style(style));
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        let starts = rules.starts().iter().map(|start| start.url.as_str()).collect();
        Self {
            config,
            rules,
            starts,
            bar,
            is_trial: options.is_trial,
            start: Instant::now(),
            tally: RefCell::default(),
        }
    }

    /// The counts so far, and the entries for the gathering log since the last call.
    pub fn progress(&self) -> Progress {
        let progress = &mut self.tally.borrow_mut().progress;
        Progress { entries: std::mem::take(&mut progress.entries), ..*progress }
    }

    pub fn bytes_fetched(&self) -> u64 {
        self.tally.borrow().bytes_fetched
    }

    pub fn queued(&self, documents: u64) {
        self.tally.borrow_mut().progress.queued += documents;
        self.bar.iter().for_each(|bar| bar.inc_length(documents));
    }

    pub fn doing(&self, what: &str) {
        self.bar.iter().for_each(|bar| bar.set_message(what.to_owned()));
    }

    pub fn note(&self, message: impl Display) {
        tracing::info!("{message}");
    }

    /// Something that needs the operator.
    pub fn warn(&self, message: impl Display) {
        self.tally.borrow_mut().warnings += 1;
        if self.tally.borrow().warnings > MAX_WARNINGS {
            return self.note(message);
        }
        tracing::warn!("{message}");
    }

    pub fn document(&self, known: &Known, fate: &Fate) {
        self.tally.borrow_mut().count(known, fate);
        if let Some(bar) = &self.bar {
            bar.inc(1);
            if bar.position() % 16 == 1 {
                self.doing(&known.url);
            }
        }
        match fate {
            Fate::Recorded(finding) => self.finding(known, finding),
            Fate::Deleted(reason) | Fate::Forbidden(reason) => {
                self.line(self.is_start(known), format_args!("{} is dropped: {reason}", known.url));
            }
            Fate::Left => self.note(format_args!("{} is left for a later run", known.url)),
        }
        self.custom_log(known, fate);
    }

    fn finding(&self, known: &Known, Finding { visit, class, .. }: &Finding) {
        let is_trouble = match class {
            None => return self.note(format_args!("{} is put off", known.url)),
            Some(Class::Temporary) => true,
            Some(Class::Gone | Class::Other) => self.is_start(known),
            Some(Class::Redirect) => !visit.reason.is_empty() && self.is_start(known),
            Some(_) => false,
        };
        let colon = if visit.reason.is_empty() { "" } else { ": " };
        self.line(is_trouble, format_args!("{} {}{colon}{}", visit.status, known.url, visit.reason));
    }

    fn line(&self, is_trouble: bool, message: fmt::Arguments) {
        if is_trouble { self.warn(message) } else { self.note(message) }
    }

    fn is_start(&self, known: &Known) -> bool {
        self.starts.contains(&*known.url)
    }

    fn custom_log(&self, known: &Known, fate: &Fate) {
        let bare = |status, tag| custom_log::without_reply(self.config, &known.url, status, known.hops, tag);
        let line = match fate {
            Fate::Recorded(finding) => {
                let tag = &self.rules.servers()[finding.server].settings.tag;
                finding.log_line.clone().or_else(|| bare(finding.visit.status, tag))
            }
            Fate::Deleted(_) | Fate::Forbidden(_) | Fate::Left => bare(known.visit.status, ""),
        };
        if let Some(line) = line {
            // A reader that has gone away is no reason to stop crawling.
            let print = || drop(writeln!(std::io::stdout(), "{line}"));
            match &self.bar {
                Some(bar) => bar.suspend(print),
                None => print(),
            }
        }
    }

    pub fn finish(&self, archive: &ArchiveSettings, interrupted: bool) {
        let redirects = std::mem::take(&mut self.tally.borrow_mut().redirects);
        for start in &self.starts {
            if let Some(fault) = redirects.dead_end(start, self.config) {
                self.warn(format_args!("{start} {fault}"));
            }
        }
        let Tally { progress, warnings, undecodable, first_undecodable, .. } = &*self.tally.borrow();
        let (warnings, undecodable) = (*warnings, *undecodable);
        let summary = Summary { counts: progress.counts, elapsed: self.start.elapsed(), interrupted };
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        if warnings > MAX_WARNINGS {
            let advice = if self.is_trial { "" } else { "; `indexer -I -s 400-599` lists the failures" };
            tracing::warn!("{} more like these{advice}", warnings - MAX_WARNINGS);
        }
        if undecodable > 0 {
            let advice = match self.is_trial {
                true => "In a set-up that `poisk init` writes, RemoteCharset can name the right one.",
                false => {
                    "If they name none, set RemoteCharset; if a wrong one, mend that. Then run `indexer -am`."
                }
            };
            tracing::warn!(
                "{undecodable} of the documents, such as {first_undecodable}, had bytes that are not in their \
                 charset. {advice}"
            );
        }
        let summary = match self.config.archives.len() {
            1 => summary.to_string(),
            _ if summary.counts.done() == 0 && self.config.servers_of(archive).next().is_none() => return,
            _ => format!("{}: {summary}", archive.name),
        };
        match self.bar {
            Some(_) => drop(writeln!(std::io::stderr(), "{summary}")),
            None => self.note(&summary),
        }
    }
}

impl Tally {
    fn count(&mut self, known: &Known, fate: &Fate) {
        self.redirects.note(&known.url, fate);
        let Progress { counts, entries, .. } = &mut self.progress;
        let finding = match fate {
            Fate::Recorded(finding) => finding,
            Fate::Deleted(reason) | Fate::Forbidden(reason) => {
                entries.push(LogEntry::new(Event::Dropped, &known.url, 0, reason));
                return counts.dropped += 1;
            }
            Fate::Left => return counts.put_off += 1,
        };
        // What is as it was is only counted, unless it is trouble.
        let visit = &finding.visit;
        let is_news = known.has_text || visit.status != known.visit.status;
        let (count, event) = match (finding.class, &finding.text) {
            (None, _) => (&mut counts.put_off, None),
            (_, Text::Replaced { .. }) => {
                counts.bytes = counts.bytes.saturating_add(visit.size);
                let changed = (visit.checksum != known.visit.checksum).then_some(Event::Changed);
                (&mut counts.indexed, if known.has_text { changed } else { Some(Event::New) })
            }
            (Some(Class::Redirect), _) => (&mut counts.redirected, is_news.then_some(Event::Redirected)),
            (Some(Class::Temporary), _) => (&mut counts.failed, Some(Event::Failed)),
            (Some(Class::Gone), _) if visit.status != 415 => (&mut counts.gone, Some(Event::Gone)),
            (_, Text::Kept) => (&mut counts.unchanged, None),
            (_, Text::Removed) => (&mut counts.without_text, is_news.then_some(Event::WithoutText)),
        };
        *count += 1;
        entries.extend(event.map(|event| LogEntry::new(event, &known.url, visit.status, &visit.reason)));
        if finding.class == Some(Class::Content) {
            self.bytes_fetched = self.bytes_fetched.saturating_add(visit.size);
        }
        if finding.undecodable {
            self.undecodable += 1;
            if self.first_undecodable.is_empty() {
                self.first_undecodable.clone_from(&known.url);
            }
        }
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (RunCounts { indexed, bytes, .. }, others) = (self.counts, self.counts.others());
        if self.interrupted {
            write!(out, "Interrupted; the next run goes on from here. ")?;
        } else if self.counts.done() == 0 {
            return write!(out, "Nothing is due. `indexer -a` revisits every document.");
        }
        let (count, size) = (HumanCount(indexed), HumanBytes(bytes));
        let plural = if indexed == 1 { "" } else { "s" };
        write!(out, "Indexed {count} document{plural} ({size}) in {:.1} s", self.elapsed.as_secs_f32())?;
        for (count, what) in others.into_iter().filter(|&(count, _)| count > 0) {
            write!(out, "; {} {what}", HumanCount(count))?;
        }
        write!(out, ".")
    }
}
