//! From a reply to what is recorded: parsing, links and packing, all on one worker thread.

use super::custom_log;
use super::host::retry_after;
use super::links::Links;
use super::original;
use super::redirects::cookie_advice;
use super::rules::Rules;
use super::site::unpacked;
use super::sitemap::Sitemap;
use super::status::Class;
use super::task::{self, Finding, Task, after};
use crate::config::{Config, Method};
use crate::document::Link;
use crate::extract::{self, Extracted, Extractor, Input, Objector, Verdict};
use crate::source::{Body, Failure, List, Part, Reply, Request, file};
use crate::store::{Aspect, COLLECTED, PackedContent, PackedLinks, Text, VARIANT, now};

/// What the worker threads share.
pub struct Digester<'a> {
    pub config: &'a Config,
    pub rules: &'a Rules<'a>,
    pub links: &'a Links<'a>,
    /// `-m`
    pub force: bool,
    pub keeps_originals: bool,
}

#[derive(Default)]
pub struct Supplements {
    /// The section names and texts from `SQLImportSection`.
    pub imported: Vec<(String, String)>,
    pub side_file: Option<Vec<u8>>,
}

pub enum Digested {
    Finding(Box<Finding>),
    /// It has still to be read.
    List(List),
}

impl From<Finding> for Digested {
    fn from(finding: Finding) -> Self {
        Self::Finding(Box::new(finding))
    }
}

impl Digester<'_> {
    pub fn request<'r>(&self, task: &'r Task) -> Result<Request<'r>, Failure> {
        let target = task.target.as_ref().map_err(Failure::clone)?;
        let plain =
            task::request(self.rules, task.server, &task.url, target, self.config.indexer.max_doc_size);
        Ok(Request {
            part: if task.method == Method::CheckOnly { Part::Headers } else { Part::Whole },
            plugin: task.server.settings.plugin_for(&target.url),
            held: task.held().filter(|_| !self.rereads(task)),
            ..plain
        })
    }

    /// Whether a document is recorded anew even if it hasn't changed.
    fn rereads(&self, task: &Task) -> bool {
        self.force || task.known.lacks_original
    }

    pub fn fetch_file(&self, task: &Task) -> Result<Reply, Failure> {
        let request = Request { reader: Some(&Extractor::new(self.config)), ..self.request(task)? };
        file::fetch(self.config, &request.sparing_unreadable())
    }

    pub fn digest(&self, task: &Task, mut reply: Reply, supplements: &Supplements) -> Digested {
        if task.method == Method::CheckOnly {
            reply.body = Body::None;
        }
        let mut finding = task.finding(reply.status, "");
        match (finding.class, reply.body) {
            (Some(Class::Content), Body::List(list)) => return Digested::List(list),
            (_, body) => reply.body = body,
        }
        let input = input(task, &reply, supplements);
        match finding.class {
            Some(Class::Content) => return self.parse(task, &input, finding).into(),
            Some(Class::Redirect) => self.redirect(task, reply.header("Location"), &mut finding),
            Some(Class::Temporary) => {
                let asked = retry_after(&reply).map_or(0, after);
                finding.visit.next_index_time = finding.visit.next_index_time.max(asked);
            }
            _ => {}
        }
        finding.log_line = custom_log::before_parsing(self.config, &input);
        finding.into()
    }

    fn redirect(&self, task: &Task, location: Option<&str>, finding: &mut Finding) {
        let Some(location) = location else {
            finding.visit.reason = "it redirects, but doesn't say where".into();
            return;
        };
        let followed = self.links.follow_urls(task.page(), Some(task.known.id), vec![location.to_owned()]);
        if followed.first().is_some_and(|target| target.url == task.known.url) {
            finding.visit.reason = format!("it redirects to itself{}", cookie_advice(self.config));
        } else if followed.is_empty()
            && let Ok(url) = task.url.join(location)
            && let Err(refusal) = self.rules.admit(url.clone())
        {
            finding.visit.reason = format!("it redirects to {url}, but {refusal}");
        }
        finding.links = self.pack_links(task, &followed);
        finding.redirect = followed.into_iter().next().map(|target| target.url);
    }

    fn parse(&self, task: &Task, input: &Input, mut finding: Finding) -> Finding {
        let extractor = Extractor::new(self.config);
        let links_only = task.method == Method::HrefOnly;
        let mut extracted = match if links_only { extractor.links(input) } else { extractor.extract(input) } {
            Ok(extracted) => extracted,
            Err(error) => return self.unparsed(task, &error),
        };
        finding.log_line = custom_log::line(self.config, &extracted.variables);
        if extracted.verdict == Verdict::Skip {
            finding.visit.reason = "SkipIf matches".into();
            return finding;
        }

        self.take_as_sitemap(input.reply, &mut extracted);
        let base = extracted.base.as_ref().and_then(|base| task.url.join(base).ok());
        let base = base.as_ref().unwrap_or(&task.url);
        let follow = |links| self.links.follow(task.page(), Some(task.known.id), base, links);
        finding.links = self.pack_links(task, &follow(std::mem::take(&mut extracted.links)));
        let canonical = extracted.canonical.take().map(|url| Link { url, ..Link::default() });
        let canonical = canonical.and_then(|link| follow(vec![link]).pop());
        finding.canonical = canonical.map(|link| link.url).filter(|url| self.can_stand_in(url, task));

        self.describe(task, input.reply, &extracted, &mut finding);
        let earlier = &task.known.visit;
        if earlier.validator == COLLECTED && earlier.checksum == extracted.checksum && !self.force {
            (finding.visit.validator, finding.visit.reason) =
                (earlier.validator.clone(), earlier.reason.clone());
        } else {
            finding.text = self.text(task, input, extracted);
        }
        finding
    }

    /// A sitemap that a page links to is no document for visitors: it gives only its links.
    fn take_as_sitemap(&self, reply: &Reply, extracted: &mut Extracted) {
        if !extracted.content.media_type.ends_with("/xml") {
            return;
        }
        let settings = &self.config.indexer;
        let Some(xml) = unpacked(reply, settings.max_doc_size).ok().filter(|xml| Sitemap::is_one(xml)) else {
            return;
        };
        if settings.use_sitemap {
            let Sitemap { pages, parts } = Sitemap::parse(&xml);
            extracted.links.extend(pages.into_iter().chain(parts).map(|url| Link { url, ..Link::default() }));
        }
        extracted.content.sections.clear();
        extracted.stored.clear();
    }

    /// Whether `canonical` is another document, which the same visitors may find.
    fn can_stand_in(&self, canonical: &str, task: &Task) -> bool {
        let server = || self.rules.server(&self.rules.url(canonical).ok()?).ok();
        canonical != task.known.url
            && server().is_some_and(|it| it.settings.access == task.server.settings.access)
    }

    fn unparsed(&self, task: &Task, error: &extract::Error) -> Finding {
        let mut finding = task.finding(error.status(), error.to_string());
        if let (extract::Error::InnerStatus { location, .. }, Some(Class::Redirect)) = (error, finding.class)
        {
            self.redirect(task, location.as_deref(), &mut finding);
        }
        finding
    }

    fn describe(&self, task: &Task, reply: &Reply, extracted: &Extracted, finding: &mut Finding) {
        let visit = &mut finding.visit;
        let last_modified = reply.date("Last-Modified");
        if !self.config.indexer.index_time {
            visit.modified =
                extracted.user_date.or(last_modified).or_else(|| reply.date("Date")).unwrap_or(0);
        } else if visit.modified == 0 {
            visit.modified = now();
        }
        // Servers that compress often give tags that never match, and would spoil a sound date.
        let needs_tag = last_modified.is_none() || !task.fetched_url().scheme().is_web();
        let tag = reply.header("ETag").filter(|_| needs_tag).unwrap_or_default();
        visit.validator = if finding.canonical.is_some() { VARIANT } else { tag }.to_owned();
        visit.size = reply.size();
        visit.checksum = extracted.checksum;
        if extracted.truncated {
            visit.status = 206;
        }
        if let Verdict::NoIndex(objector) = extracted.verdict {
            let name;
            (name, visit.decided_by) = match objector {
                Objector::Settings => ("Index no or HrefOnly", Aspect::Method),
                Objector::Filter => ("NoIndexIf", Aspect::Filters),
                Objector::Page => ("the page", Aspect::Robots),
            };
            visit.reason = format!("{name} asks that it not be indexed");
        }
        finding.undecodable = extracted.undecodable;
    }

    fn text(&self, task: &Task, input: &Input, extracted: Extracted) -> Text {
        if extracted.content.sections.is_empty() && extracted.stored.is_empty() {
            Text::Removed
        } else if task.known.has_text
            && task.known.visit.checksum == extracted.checksum
            && !self.rereads(task)
        {
            Text::Kept
        } else {
            let Extracted { content, stored, fingerprint, .. } = extracted;
            let original = self.keeps_originals.then(|| original::pack(input));
            Text::Replaced { content: PackedContent::new(&content), stored, fingerprint, original }
        }
    }

    pub fn pack_links(&self, task: &Task, links: &[Link]) -> Option<PackedLinks> {
        let indexer = &self.config.indexer;
        let wanted = indexer.index_link_text || indexer.cross_words || task.server.settings.collect_links;
        wanted.then(|| PackedLinks::new(&task.known.url, links))
    }
}

pub fn input<'i>(task: &'i Task, reply: &'i Reply, supplements: &'i Supplements) -> Input<'i> {
    Input {
        url: &task.url,
        fetched_url: task.fetched_url(),
        settings: task.server.settings,
        hops: task.known.hops,
        reply,
        imported: &supplements.imported,
        side_file: supplements.side_file.as_deref(),
    }
}
