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
        let text = wording.text.trim();
        if !has_names || !text.rsplit(' ').next().is_some_and(|last| last.contains(['.', '/'])) {
            return Ok(None);
        }
        let end = match Url::parse(text) {
            // Whichever the scheme, since sites move from `http` to `https`.
            Ok(url) => url.as_str()[url.scheme_name().len()..].to_owned(),
            Err(_) if typed.total == 0 => format!("/{}", normalize_escapes(text.trim_start_matches('/'))),
            Err(_) => return Ok(None),
        };
        let end = end.trim_end_matches('/');
        if end.is_empty() {
            return Ok(None);
        }
        let patterns = ["", "/", "/index.html"].map(|rest| Wildcard::ending_with(&format!("{end}{rest}")));
        let mut reading = self.interpreter.read(wording.clone())?;
        reading.query = Query::Or(vec![reading.query, Query::Everything]);
        self.run_within(reading, &Limit::Matches(Attribute::Url, patterns.into()))
    }
}
