//! The variables of a found document.

use percent_encoding::percent_decode_str;

use super::variables::{Page, nth, own};
use super::{dates, table};
use crate::search::Document;
use crate::template::{Charset, Trust, Value, Variables, escape};

/// A document, as `res` and the `storedoc` sections see it.
pub(super) struct Found<'a> {
    pub page: &'a Page<'a>,
    pub document: &'a Document,
}

type Compute = fn(&Found, &str) -> Option<Value>;
type Row = table::Row<Compute>;

/// Any other name is that of a stored section.
#[rustfmt::skip]
pub(super) static TABLE: table::Table<Compute> = table::Table::new(&[
    Row::new("URL", "The address", |found, _| Some(Value::outside(&found.document.url))),
    Row::new("Alias", "The address as the template's first matching `Alias` command rewrites it",
        |found, _| Some(Value::outside(found.alias()))),
    Row::new("MatchURL", "`Alias`, with the anchor of the heading or page under which the match stands",
        |found, _| Some(Value::outside(found.match_url()))),
    Row::new("MatchHeading", "The text of that heading",
        |found, _| found.document.excerpt.heading.as_ref().map(Value::outside)),
    Row::new("DisplayURL", "`Alias` for people to read: decoded, and without its scheme",
        |found, _| Some(Value::outside(readable(&found.alias())))),
    Row::new("title", "The stored title; empty if there is none",
        |found, _| found.stored("title").map(Value::outside)),
    Row::new("body", "The excerpt", |found, _| found.excerpt()),
    Row::new("Order", "The position in the whole result, from 1", |found, _| own(found.document.rank)),
    Row::new("Score", "From 0 to 100, as in `63.482%`",
        |found, _| own(format_args!("{:.3}%", found.document.score))),
    Row::new("ScoreDetails", "With the parameter `explain=1`, the parts of the score, a line each",
        |found, _| Some(Value::outside(found.document.explanation.join("\n")))),
    Row::new("Pop_Rank", "The popularity, from 0 to 1, as in `0.25000`",
        |found, _| own(format_args!("{:.5}", found.document.popularity))),
    Row::new("Last-Modified", "In local time, by `DateFormat` and `Locale`",
        |found, _| found.date(found.document)),
    Row::new("Last-Modified-Timestamp", "As Unix time", |found, _| own(found.document.modified?)),
    Row::new("Last-Modified-ISO", "As in `2020-01-15T12:00:00Z`",
        |found, _| own(dates::iso(found.document.modified?)?)),
    Row::new("Last-Modified-HTTP", "As in `Wed, 15 Jan 2020 12:00:00 GMT`, for RSS",
        |found, _| own(dates::http(found.document.modified?)?)),
    Row::new("Content-Length", "Bytes", |found, _| own(found.document.size)),
    Row::new("Content-Length-K", "Bytes / 1024, as in `0.15`",
        |found, _| own(format_args!("{:.2}", found.document.size as f64 / 1024.0))),
    Row::new("Content-Type", "The stored section, if `indexer.conf` declares it. It is never highlighted", |found, _| found.stored("content-type").map(Value::outside)),
    Row::new("MediaType", "The media type that the indexer found, as in `text/html`", |found, _| Some(Value::outside(&found.document.media_type))),
    Row::new("ID", "`url.rec_id`", |found, _| own(found.document.id)),
    Row::new("Site_id", "The site's number, which `site` takes", |found, _| own(found.document.site_id)),
    Row::new("crc32", "The checksum of the content", |found, _| own(found.document.crc32)),
    Row::new("dbnum", "The `DBAddr` that it came from, from 0", |found, _| own(found.document.database)),
    Row::new("DBOrder", "Its position among the results of that, from 1",
        |found, _| own(found.document.database_rank)),
    Row::new("tag", "With `LoadTagInfo`, its `Tag`",
        |found, _| found.page.settings.load_tag_info.then(|| Value::outside(&found.document.tag))),
    Row::new("PerSite", "The matches on its site when grouping, else 0",
        |found, _| own(found.document.per_site)),
    Row::new("sitelimit_href", "A link to the matches on its site; unset if the request has `site`",
        |found, _| Some(found.site_link().unwrap_or_default())),
    Row::new("stored_href", "A link to its cached copy, if it has one",
        |found, _| Some(found.copy_link().unwrap_or_default())),
    Row::new("nclones", "With `DetectClones`, the number of its other addresses, up to 5; unset if there is none",
        |found, _| own(found.document.clones.first().map(|_| found.document.clones.len())?)),
    Row::new("Clone#.URL", "One of them",
        |found, n| Some(Value::outside(&nth(&found.document.clones, n)?.url))),
    Row::new("Clone#.ID", "Its `url.rec_id`", |found, n| own(nth(&found.document.clones, n)?.id)),
    Row::new("Clone#.Last-Modified", "Its date", |found, n| found.date(nth(&found.document.clones, n)?)),
    Row::new("Clone#.Content-Length", "Its size", |found, n| own(nth(&found.document.clones, n)?.size)),
    Row::new("DY", "Nothing: older templates have it", |_, _| Some(Value::default())),
]);

impl Variables for Found<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        match TABLE.find(name) {
            // Even an unset one hides a parameter of its name.
            Some((compute, filling)) => (compute(self, filling)
                .or_else(|| self.stored(name).map(Value::outside)))
            .or_else(|| (name != "tag").then(Value::default)),
            None => self.stored(name).map(Value::outside),
        }
    }

    fn highlighted(&self, name: &str) -> Option<Value> {
        let (results, document) = (&self.page.results, self.document);
        let marked = match name {
            "matchheading" => {
                document.excerpt.heading.as_ref().map(|heading| results.mark(document, heading))
            }
            _ if name != "title" && TABLE.find(name).is_some() => None,
            _ => results.section(document, name),
        };
        marked.map(|marked| Value::marked(&marked)).or_else(|| self.get(name))
    }
}

impl Found<'_> {
    fn stored(&self, name: &str) -> Option<&str> {
        Some(&self.document.section(name)?.value)
    }

    fn excerpt(&self) -> Option<Value> {
        let excerpt = &self.document.excerpt.text;
        (!excerpt.text.is_empty()).then(|| Value::marked(excerpt))
    }

    fn alias(&self) -> String {
        let url = &self.document.url;
        self.page
            .setup
            .config
            .aliases
            .iter()
            .find_map(|alias| alias.apply(url))
            .unwrap_or_else(|| url.clone())
    }

    pub fn match_url(&self) -> String {
        match (self.alias(), &self.document.excerpt.anchor) {
            (url, Some(anchor)) if !url.contains('#') => url + "#" + anchor,
            (url, _) => url,
        }
    }

    fn date(&self, document: &Document) -> Option<Value> {
        let settings = &self.page.settings;
        let date = dates::local(document.modified?, &settings.date_format, &settings.locale)?;
        // Only the operator's format can bring markup.
        Some(if date.contains(['<', '&']) { Value::operator(date) } else { Value::outside(date) })
    }

    fn site_link(&self) -> Option<Value> {
        let sent = &self.page.sent;
        let is_limited = sent.values("site").any(|site| !site.is_empty());
        let site = self.document.site_id.to_string();
        (!is_limited).then(|| sent.link(|parameter| parameter.key == "site", Some(("site", &site))))
    }

    fn copy_link(&self) -> Option<Value> {
        let database = |separator: &str| match self.document.database {
            0 => String::new(),
            number => format!("dbnum={number}{separator}"),
        };
        if let Some(given) = &self.document.cached_link {
            // A node doesn't know its own number here.
            return Some(Value::outside(given.replacen("?cc=1&", &format!("?cc=1&{}", database("&")), 1)));
        }
        self.document.has_cached_copy.then_some(())?;
        let encode = |text: &str| escape::url(text, Charset::new(self.page.charset));
        let found_words = self.page.results.words.iter().filter(|word| word.hits > 0);
        let words = found_words.map(|word| encode(&word.word)).collect::<Vec<_>>().join("+");
        let matching = encode(self.page.get("wm").as_ref().map_or("wrd", Value::text));
        let (database, url) = (database("&amp;"), encode(&self.document.url));
        Some(Value::new(
            format!("?cc=1&amp;{database}URL={url}&amp;q={words}&amp;wm={matching}"),
            Trust::Link,
        ))
    }
}

/// An address without its scheme or percent-encoding.
pub(super) fn readable(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    percent_decode_str(rest).decode_utf8().map_or_else(|_| rest.into(), String::from)
}
