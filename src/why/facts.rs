//! A report in words.

use std::fmt;

use jiff::Timestamp;

use super::{Record, Report, RobotsVerdict};
use crate::archive::text_in_roles;
use crate::config::{Origin, local_zone};
use crate::document::Role;
use crate::store::{Document, now};

/// How much of the extracted text is quoted.
const MAX_TEXT_BYTES: usize = 800;
const LABEL_WIDTH: usize = 14;

type Facts = Vec<(&'static str, String)>;

impl Report {
    /// All but the verdict, as labels with their values. A value may have several lines.
    pub fn facts(&self) -> Facts {
        let mut facts = vec![("URL", self.url.clone())];
        facts.extend(self.archive.clone().map(|name| ("Archive", name)));
        facts.extend(self.server.as_ref().map(|line| ("Server", quoted(line))));
        facts
            .extend(self.rule.iter().filter(|_| self.rule != self.server).map(|line| ("Rule", quoted(line))));
        facts.extend(self.alias.as_ref().map(|(url, line)| {
            (
                "Fetched from",
                format!("{url}, by {}", line.as_ref().map_or("AliasProg".to_owned(), Origin::to_string)),
            )
        }));
        facts.extend(robots(&self.robots).map(|text| ("robots.txt", text)));
        self.record.iter().for_each(|record| record.add_facts(&mut facts));
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }
}

impl Record {
    fn add_facts(&self, facts: &mut Facts) {
        self.document.iter().for_each(|document| add_visits(document, facts));
        let (inlinks, referrers) = (&self.relations.inlinks, &self.relations.referrers);
        facts.push(("Referrers", referrers.join("\n")));
        if inlinks.pages > 0 {
            let texts: String =
                inlinks.texts.iter().take(5).map(|(text, _)| format!(", as \"{text}\"")).collect();
            let plural = if inlinks.pages == 1 { "" } else { "s" };
            facts.push(("Linked from", format!("{} public page{plural}{texts}", inlinks.pages)));
        }
        facts.push(("Duplicates", self.relations.duplicates.join("\n")));
        let is_indexed = self.is_indexed.as_ref().map(|&yes| if yes { "yes" } else { "no" }.to_owned());
        facts.push(("In the index", is_indexed.unwrap_or_else(String::clone)));
        if let Some(content) = self.document.as_ref().and_then(|document| document.content.as_ref()) {
            // Menus come first, and would fill the quotation.
            let text = text_in_roles(content, |role| role != Role::Menu);
            let start = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim_end();
            facts.push(("Text", format!("{start}{}", if text.len() > MAX_TEXT_BYTES { " …" } else { "" })));
        }
    }
}

fn add_visits(document: &Document, facts: &mut Facts) {
    let Document { status, reason, size, .. } = document;
    let last_fetch = match (document.by_hand, status) {
        (true, _) => "none: it was added by hand".to_owned(),
        (false, 0) => "none yet".to_owned(),
        (false, _) => {
            let colon = if reason.is_empty() { "" } else { ": " };
            format!("{}, status {status}, {size} bytes{colon}{reason}", local_time(document.fetched))
        }
    };
    facts.push(("Last fetch", last_fetch));
    if document.next_due > 0 {
        facts.push((
            "Next due",
            if document.next_due > now() { local_time(document.next_due) } else { "now".into() },
        ));
    }
    facts.extend((document.gathered > 0).then(|| ("Gathered", local_time(document.gathered))));
    facts.push(("ID", document.id.to_string()));
}

fn quoted(line: &Origin) -> String {
    format!("{line}: {}", line.text)
}

fn robots(verdict: &RobotsVerdict) -> Option<String> {
    Some(match verdict {
        RobotsVerdict::NotAsked => return None,
        RobotsVerdict::NotObeyed => "doesn't apply".to_owned(),
        RobotsVerdict::Allows { url, delay } if delay.is_zero() => format!("{url} allows it"),
        RobotsVerdict::Allows { url, delay } => format!("{url} allows it, with a Crawl-delay of {delay:?}"),
        RobotsVerdict::Forbids(reason) | RobotsVerdict::Unavailable(reason) => reason.clone(),
    })
}

/// Unix seconds by the local clock; 0 is a time that is not known.
pub fn local_time(seconds: i64) -> String {
    let time = Timestamp::from_second(seconds).ok().filter(|_| seconds > 0);
    time.map_or("unknown".into(), |time| {
        local_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
    })
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n", self.verdict)?;
        for (mut label, value) in self.facts() {
            for line in value.lines() {
                writeln!(out, "{:LABEL_WIDTH$}{line}", std::mem::take(&mut label))?;
            }
        }
        Ok(())
    }
}
