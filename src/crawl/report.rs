//! What the operator sees of a run: a bar and a summary on a terminal, and under cron only trouble.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::io::Write;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};

use super::custom_log;
use super::rules::Rules;
use super::status::Class;
use super::task::{Fate, Finding};
use crate::config::Config;
use crate::store::{Known, Text};

/// An outage would else fill the operator's mail with one line for each document.
const MAX_WARNINGS: u64 = 10;

/// The documents that a run took up, by what became of them.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// New or changed.
    pub indexed: u64,
    pub unchanged: u64,
    /// Lists, files of other types, and pages that are not to be indexed.
    pub without_text: u64,
    pub redirected: u64,
    pub gone: u64,
    /// They keep their text, and are tried again.
    pub failed: u64,
    /// No longer covered by the rules, or forbidden by robots.txt.
    pub dropped: u64,
    pub put_off: u64,
    /// The size of those indexed.
    pub bytes: u64,
    pub elapsed: Duration,
    /// SIGINT or SIGTERM ended the run.
    pub interrupted: bool,
}

pub struct Report<'a> {
    config: &'a Config,
    rules: &'a Rules<'a>,
    starts: HashSet<&'a str>,
    bar: Option<ProgressBar>,
    start: Instant,
    tally: RefCell<Tally>,
}

#[derive(Default)]
struct Tally {
    summary: Summary,
    warnings: u64,
    undecodable: u64,
    first_undecodable: String,
}

impl<'a> Report<'a> {
    pub fn new(config: &'a Config, rules: &'a Rules<'a>, progress: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {human_pos}/{human_len} {wide_msg}");
        let bar = style.ok().filter(|_| progress).map(|style| ProgressBar::new(0).with_style(style));
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        let starts = rules.starts().iter().map(|start| start.url.as_str()).collect();
        Self { config, rules, starts, bar, start: Instant::now(), tally: RefCell::default() }
    }

    pub fn queued(&self, documents: u64) {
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
            Some(Class::Gone) => self.is_start(known),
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

    pub fn finish(&self, interrupted: bool) -> Summary {
        let Tally { summary, warnings, undecodable, first_undecodable } = self.tally.take();
        let summary = Summary { elapsed: self.start.elapsed(), interrupted, ..summary };
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        if warnings > MAX_WARNINGS {
            tracing::warn!(
                "{} more like these; `indexer -I -s 400-599` lists the failures",
                warnings - MAX_WARNINGS
            );
        }
        if undecodable > 0 {
            tracing::warn!(
                "{undecodable} of the documents, such as {first_undecodable}, had bytes that are not in their \
                 charset. Name the right one with RemoteCharset, and run `indexer -am`."
            );
        }
        match self.bar {
            Some(_) => drop(writeln!(std::io::stderr(), "{summary}")),
            None => self.note(&summary),
        }
        summary
    }
}

impl Tally {
    fn count(&mut self, known: &Known, fate: &Fate) {
        let summary = &mut self.summary;
        let finding = match fate {
            Fate::Recorded(finding) => finding,
            Fate::Deleted(_) | Fate::Forbidden(_) => return summary.dropped += 1,
            Fate::Left => return summary.put_off += 1,
        };
        match (finding.class, &finding.text) {
            (None, _) => summary.put_off += 1,
            (_, Text::Replaced { .. }) => {
                summary.indexed += 1;
                summary.bytes = summary.bytes.saturating_add(finding.visit.size);
            }
            (Some(Class::Redirect), _) => summary.redirected += 1,
            (Some(Class::Temporary), _) => summary.failed += 1,
            (Some(Class::Gone), _) if finding.visit.status != 415 => summary.gone += 1,
            (_, Text::Kept) => summary.unchanged += 1,
            (_, Text::Removed) => summary.without_text += 1,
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
        let others = [
            (self.unchanged, "unchanged"),
            (self.without_text, "without text"),
            (self.redirected, "redirected"),
            (self.gone, "missing or forbidden"),
            (self.failed, "failed"),
            (self.dropped, "dropped"),
            (self.put_off, "put off"),
        ];
        if self.interrupted {
            write!(out, "Interrupted; the next run goes on from here. ")?;
        } else if self.indexed == 0 && others.iter().all(|&(count, _)| count == 0) {
            return write!(out, "Nothing is due. `indexer -a` revisits every document.");
        }
        let (count, size) = (HumanCount(self.indexed), HumanBytes(self.bytes));
        let plural = if self.indexed == 1 { "" } else { "s" };
        write!(out, "Indexed {count} document{plural} ({size}) in {:.1} s", self.elapsed.as_secs_f32())?;
        for (count, what) in others.into_iter().filter(|&(count, _)| count > 0) {
            write!(out, "; {} {what}", HumanCount(count))?;
        }
        write!(out, ".")
    }
}
