//! Reads the documents of a page from their indexes, with their excerpts and clones.

use super::cached::read_originals;
use super::merge::Entry;
use super::run::{Outcome, Search};
use super::{Document, Error, Section};
use crate::config::SearchSettings;
use crate::index::{self, ExcerptSettings, Hit};

const MAX_CLONES: usize = 5;

impl Document {
    pub(super) fn of_hit(hit: &Hit) -> Self {
        Self {
            id: hit.id,
            site_id: hit.site_id,
            score: hit.score,
            popularity: hit.popularity,
            modified: Some(hit.modified),
            per_site: hit.per_site,
            explanation: hit.explanation.clone(),
            ..Self::default()
        }
    }

    /// With all that the index keeps of it.
    pub(super) fn filled(self, kept: index::Document, settings: &SearchSettings) -> Self {
        let sections =
            kept.stored.into_iter().map(|it| Section { name: it.name, value: it.value, marks: None });
        Self {
            id: kept.id,
            site_id: kept.site_id,
            url: kept.url,
            modified: Some(kept.modified),
            size: kept.size,
            crc32: kept.crc32,
            tag: if settings.load_tag_info { kept.tag } else { String::new() },
            media_type: kept.media_type,
            language: kept.language,
            sections: sections.collect(),
            has_cached_copy: kept.has_cached_copy,
            ..self
        }
    }
}

impl Search<'_> {
    pub fn page_of(&self, outcome: &mut Outcome) -> Result<Vec<Document>, Error> {
        let settings = self.request.settings;
        let mut entries = self.entries(outcome)?;
        for (Entry { document, hit, .. }, rank) in entries.iter_mut().zip(self.shown()) {
            document.rank = rank + 1;
            let Some((position, hit)) = hit else { continue };
            let searcher = &self.interpreter.searchers[*position];
            *document = std::mem::take(document).filled(searcher.document(hit)?, settings);
            if settings.excerpt_size > 0 {
                document.excerpt = outcome.found[*position].excerpt(hit, &self.excerpt_settings())?;
            }
            if settings.detect_clones {
                let clone = |kept| {
                    Document { database: document.database, ..Document::default() }.filled(kept, settings)
                };
                document.clones = searcher.clones(hit, MAX_CLONES)?.into_iter().map(clone).collect();
            }
        }
        if settings.use_local_cached_copy {
            self.use_originals(&mut entries, outcome);
        }
        Ok(entries.into_iter().map(|entry| entry.document).collect())
    }

    fn excerpt_settings(&self) -> ExcerptSettings {
        let settings = self.request.settings;
        ExcerptSettings {
            size: settings.excerpt_size,
            padding: settings.excerpt_padding,
            whole_text: settings.excerpt_whole_text,
            mark_stopwords: settings.excerpt_stopword,
        }
    }

    /// Takes excerpts from the documents' own addresses, where those can be read.
    fn use_originals(&self, entries: &mut [Entry], outcome: &Outcome) {
        let settings = self.excerpt_settings();
        let indexed =
            entries.iter_mut().filter_map(|entry| Some((entry.hit.as_ref()?.0, &mut entry.document)));
        let (positions, documents): (Vec<_>, Vec<_>) = indexed.unzip();
        let originals = read_originals(documents.iter().map(|it| &**it), &self.interpreter.engine.config);
        for ((position, document), original) in positions.into_iter().zip(documents).zip(originals) {
            let Some(original) = original else { continue };
            let text = crate::extract::plain_text(&original, super::cached::is_html(&document.media_type));
            let highlighter = outcome.found[position].highlighter(settings.mark_stopwords);
            document.excerpt.text = highlighter.excerpt(&text, &settings);
            document.has_cached_copy = true;
        }
    }
}
