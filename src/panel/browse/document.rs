//! One document: its heading, the views of its text and metadata, and its removal.

use askama::Template;

use super::{copy, versions};
use crate::archive::{Archive, Document, Kept};
use crate::document::{CACHED_COPY, Content, Role, Section, Stored};
use crate::panel::format::{bytes, time};
use crate::panel::reports::Choice;
use crate::panel::{Csrf, Failure, Question, Reply, Tab, Visit, link};
use crate::reports::archive_named;
use crate::store::now;

/// How much of a text a page shows.
pub const MAX_SHOWN_BYTES: usize = 512 << 10;

type View = fn(&Visit, &Opened) -> Result<String, Failure>;

const VIEWS: [(&str, &str, View); 5] = [
    ("", "Text", text),
    ("cached", "Cached", copy::cached),
    ("metadata", "Metadata", metadata),
    ("raw", "Raw", copy::raw),
    ("versions", "Versions", versions::versions),
];

/// The document and the version that a request names.
pub struct Opened {
    pub archive: Archive,
    pub url: String,
    /// Versions may outlive it.
    pub document: Option<Document>,
    /// The latest, unless another is named. A page that gave an error has none.
    pub kept: Option<Kept>,
}

impl Opened {
    pub fn of(visit: &Visit) -> Result<Self, Failure> {
        let (config, url) = (visit.config()?, visit.value("url").to_owned());
        let named = archive_named(&config, visit.value("archive")).map_err(Failure::not_found)?;
        let mut archive = visit.wait(Archive::open(&config, &named.name))?;
        // A link may know only the database.
        let document = visit.wait(archive.databases().document(&url))?;
        let own = document.as_ref().and_then(|it| config.archives.iter().find(|own| own.id == it.archive));
        if let Some(own) = own.filter(|own| own.id != named.id) {
            archive = visit.wait(Archive::open(&config, &own.name))?;
        }
        let latest = visit.wait(archive.versions(&url, None, 1)).map_err(Failure::refused)?.pop();
        let kept = match visit.number("version").or(latest.map(|version| version.number)) {
            Some(number) => Some(visit.wait(archive.version(&url, number))?.ok_or_else(no_version)?),
            None if document.is_none() => return Err(Failure::not_found(archive.lacks(&url))),
            None => None,
        };
        Ok(Self { archive, url, document, kept })
    }

    /// The address of a page about this document.
    pub fn link(&self, page: &str, others: &[(&str, &str)]) -> String {
        link(
            page,
            &[&[("archive", self.archive.settings().name.as_str()), ("url", &self.url)], others].concat(),
        )
    }

    /// The same, for this version.
    pub fn link_to_version(&self, page: &str, view: &str) -> String {
        let number = self.earlier().map(|kept| kept.version.number.to_string()).unwrap_or_default();
        self.link(page, &[("version", &number), ("view", view)])
    }

    /// The version, if it is not the one that is searched.
    pub fn earlier(&self) -> Option<&Kept> {
        self.kept.as_ref().filter(|kept| !kept.version.is_current)
    }

    pub fn content(&self) -> Option<&Content> {
        self.kept.as_ref().map(|kept| &kept.content)
    }

    fn title(&self) -> &str {
        let sections = self.content().into_iter().flat_map(|content| &content.sections);
        let title = sections.into_iter().find(|section| section.name.eq_ignore_ascii_case("title"));
        title.map_or(&self.url, |title| &title.text[..title.text.floor_char_boundary(300)])
    }

    /// Only a web page's address is safe to follow from the panel.
    fn is_on_the_web(&self) -> bool {
        ["http://", "https://"].iter().any(|scheme| self.url.starts_with(scheme))
    }
}

pub fn no_version() -> Failure {
    Failure::not_found("There is no such version.")
}

#[derive(Template)]
#[template(path = "panel/browse/document.html")]
struct Page<'a> {
    opened: &'a Opened,
    views: Vec<Choice>,
    csrf: Csrf,
    /// HTML.
    view: String,
}

pub fn document(visit: &Visit) -> Reply {
    let opened = Opened::of(visit)?;
    let (current, _, view) = VIEWS.into_iter().find(|view| view.0 == visit.value("view")).unwrap_or(VIEWS[0]);
    let views = VIEWS.map(|(name, label, _)| Choice {
        label: label.into(),
        address: opened.link_to_version("document", name),
        is_current: name == current,
    });
    let page = Page { opened: &opened, views: views.into(), csrf: visit.csrf(), view: view(visit, &opened)? };
    visit.page(Tab::Browse, opened.title(), &page)
}

#[derive(Template)]
#[template(path = "panel/browse/text.html")]
struct Text<'a> {
    opened: &'a Opened,
    /// Each one's name and blocks.
    sections: Vec<(&'a str, Vec<(Role, String)>)>,
    is_cut: bool,
}

fn text(_: &Visit, opened: &Opened) -> Result<String, Failure> {
    let mut sections = Vec::from_iter(opened.content().into_iter().flat_map(|content| &content.sections));
    sections.sort_by_key(|section| section.is_body());
    let is_cut = sections.iter().any(|section| section.text.len() > MAX_SHOWN_BYTES);
    let sections =
        sections.into_iter().map(|section| (section.name.as_str(), shown_blocks(section))).collect();
    Ok(Text { opened, sections, is_cut }.render()?)
}

/// A menu's entries stand on one line.
fn shown_blocks(section: &Section) -> Vec<(Role, String)> {
    let end = section.text.floor_char_boundary(MAX_SHOWN_BYTES);
    let spans = section.spans().take_while(|(span, _)| span.start < end);
    let blocks =
        Vec::from_iter(spans.map(|(span, block)| (block.role, &section.text[span.start..span.end.min(end)])));
    let lines = blocks.chunk_by(|a, b| a.0 == Role::Menu && b.0 == Role::Menu);
    lines.map(|line| (line[0].0, Vec::from_iter(line.iter().map(|block| block.1)).join(" · "))).collect()
}

#[derive(Template)]
#[template(path = "panel/browse/metadata.html")]
struct Metadata<'a> {
    facts: Vec<(&'a str, String)>,
    stored: Vec<&'a Stored>,
}

fn metadata(_: &Visit, opened: &Opened) -> Result<String, Failure> {
    let when = |seconds: i64| if seconds > 1 { time(seconds) } else { String::new() };
    let mut facts = vec![("Archive", opened.archive.settings().name.clone())];
    if let Some(Kept { version, content, .. }) = &opened.kept {
        facts.extend([
            ("Version", version.number.to_string()),
            ("Gathered", when(version.gathered)),
            ("Size", bytes(version.size)),
            ("Type", content.media_type.clone()),
            ("Language", content.language.clone()),
        ]);
    }
    let present = opened.document.as_ref().filter(|_| opened.earlier().is_none());
    if let Some(document) = present {
        let access =
            if document.access.is_empty() { "Everyone".into() } else { document.access.replace('\n', ", ") };
        facts.extend([
            ("Status", format!("{} {}", document.status, document.reason)),
            ("Modified", when(document.modified)),
            ("Last fetched", when(document.fetched)),
            (
                "Due again",
                if (1..=now()).contains(&document.next_due) { "Now".into() } else { when(document.next_due) },
            ),
            ("Links from the start", document.hops.to_string()),
            ("Who may find it", access),
        ]);
    }
    facts.retain(|(_, value)| !value.is_empty());
    let stored = present.into_iter().flat_map(|document| &document.stored);
    let stored = stored.filter(|section| !section.name.eq_ignore_ascii_case(CACHED_COPY)).collect();
    Ok(Metadata { facts, stored }.render()?)
}

pub fn remove(visit: &Visit) -> Reply {
    let opened = Opened::of(visit)?;
    visit.confirm(Question {
        title: "Remove this document?".into(),
        text: format!("{} will be deleted with its versions, and will not be gathered again.", opened.url),
        action: "Remove",
        back: opened.link("document", &[]),
    })?;
    visit.wait(opened.archive.remove(&opened.url))?;
    visit.redirect(
        &link("browse", &[("archive", &opened.archive.settings().name)]),
        "The document is removed.",
    )
}
