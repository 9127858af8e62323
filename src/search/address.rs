//! Finds a page by its pasted address, or by the end of that, such as `prices.html`.

use super::Error;
use super::run::{Outcome, Search};
use crate::index::{Attribute, Limit, Query};
use crate::text::Wildcard;
use crate::url::{Url, normalize_escapes};

impl Search<'_> {
    /// The pages that the query names, under `IndexFileNames`. Only a whole address goes before pages
    /// that have the words: `index.html` and `node.js` are topics too.
    pub fn named_pages(&mut self, typed: &Outcome) -> Result<Option<Outcome>, Error> {
        let wording = &typed.reading.wording;
        let has_names = self.interpreter.searchers.iter().any(|it| it.commit().settings.file_names);
        let text = wording.text.trim().trim_matches(['<', '>']).split('#').next().unwrap_or_default();
        if !has_names || !text.rsplit(' ').next().is_some_and(|last| last.contains(['.', '/'])) {
            return Ok(None);
        }
        let end = match Url::parse(text) {
            // Whichever the scheme, since sites move from `http` to `https`.
            Ok(url) => url.as_str()[url.scheme_name().len()..].to_owned(),
            Err(_) if typed.total == 0 => format!("/{}", normalize_escapes(text.trim_start_matches('/'))),
            Err(_) => return Ok(None),
        };
        // Links gain parameters on their way, such as `?highlight=nest`.
        let bare = end.split_once('?').filter(|_| typed.total == 0).map(|(bare, _)| bare);
        for end in [end.as_str()].into_iter().chain(bare) {
            let Some(limit) = ending_with(end) else { continue };
            let mut reading = self.interpreter.read(wording.clone())?;
            // The words of an address would pick an excerpt, and a heading to link to, by chance.
            reading.query = Query::Everything;
            if let Some(named) = self.run_within(reading, &limit)? {
                return Ok(Some(named));
            }
        }
        Ok(None)
    }
}

/// The addresses with this end, which starts with `/` or `://`, whether or not they have `www.` there.
fn ending_with(end: &str) -> Option<Limit> {
    let end = end.trim_end_matches('/');
    let (lead, name) = end.split_at(end.find(|c| c != ':' && c != '/')?);
    let name = name.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(name);
    let spellings =
        |www| ["", "/", "/index.html"].map(|rest| Wildcard::ending_with(&format!("{lead}{www}{name}{rest}")));
    Some(Limit::Matches(Attribute::Url, ["", "www."].map(spellings).concat()))
}
