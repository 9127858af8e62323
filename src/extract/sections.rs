//! Turns what was read into the declared sections: their texts, stored copies and checksum.

use std::borrow::Cow;

use flate2::Compression;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::blocks::{Blocks, cut, folded};
use super::draft::Draft;
use super::variables::Variables;
use super::{Input, charset, date, html};
use crate::config::{self, Config, SectionPattern};
use crate::document::{CACHED_COPY, Role, Section, Stored, pack_copy};

const USER_DATE: &str = "User.Date";

/// Whether any section is made from the page source.
pub(super) fn need_source(config: &Config) -> bool {
    config.sections.iter().any(|section| match &section.pattern {
        Some(pattern) => pattern.source.is_none() && !section.after_headers,
        None => section.name.eq_ignore_ascii_case(CACHED_COPY),
    })
}

/// Lets each `afterheaders` pattern set the variable of its section's name.
pub(super) fn set_after_headers(config: &Config, body: &[u8], variables: &mut Variables) {
    for section in config.sections.iter().filter(|section| section.after_headers) {
        let source = || String::from_utf8_lossy(body);
        if let Some(value) = section.pattern.as_ref().and_then(|it| replacement(it, source, variables)) {
            variables.set(&section.name, value);
        }
    }
}

fn replacement<'s>(
    pattern: &SectionPattern,
    page_source: impl FnOnce() -> Cow<'s, str>,
    variables: &Variables,
) -> Option<String> {
    let source = pattern.source.as_ref().map_or_else(page_source, |source| variables.fill(source).into());
    Some(pattern.pattern.groups(&source)?.fill(&pattern.replacement))
}

/// Fills the sections that don't come from the body's text: imported ones, `meta.date`, `url.*` and `header.*`.
pub(super) fn add_from_outside(input: &Input, variables: &Variables, draft: &mut Draft) {
    input.imported.iter().for_each(|(name, value)| draft.add_value(name, value));
    if let Some(date) = draft.date.and_then(|seconds| Timestamp::from_second(seconds).ok()) {
        draft.add_if_empty("meta.date", &date.to_string());
    }
    let url = input.url;
    let folder = &url.path_and_query()[..url.path_and_query().len() - url.file().len()];
    let parts = [("proto", url.scheme_name()), ("host", url.host()), ("path", folder), ("file", url.file())];
    let name_charset = draft.settings.file_name_charset.unwrap_or(draft.settings.remote_charset);
    for (place, member) in draft.family("url.") {
        if let Some((_, part)) = parts.iter().find(|(name, _)| name.eq_ignore_ascii_case(member)) {
            draft.texts[place].add(&charset::decode_name(&Cow::from(percent_decode_str(part)), name_charset));
        }
    }
    for (place, header) in draft.family("header.") {
        variables.headers_named(header).for_each(|value| draft.texts[place].add(value));
    }
}

/// The sections of one document.
pub(super) struct Sections<'a> {
    config: &'a Config,
    pub indexed: Vec<Section>,
    pub stored: Vec<Stored>,
    pub user_date: Option<i64>,
    pub fingerprint: u64,
    checksum: crc32fast::Hasher,
}

impl<'a> Sections<'a> {
    /// `texts` has one entry for each declared section. Each stored copy becomes a variable.
    pub fn new(config: &'a Config, texts: Vec<Blocks>, source: &str, variables: &mut Variables) -> Self {
        let checksum = crc32fast::Hasher::new();
        let mut sections = Self {
            config,
            indexed: Vec::new(),
            stored: Vec::new(),
            user_date: None,
            fingerprint: 0,
            checksum,
        };
        for (declared, text) in config.sections.iter().zip(texts) {
            sections.add(declared, text, variables);
        }
        // Patterns come last, since their sources may name the other sections.
        for declared in config.sections.iter().filter(|declared| !declared.after_headers) {
            let found = declared.pattern.as_ref().and_then(|it| replacement(it, || source.into(), variables));
            if let Some(html) = found {
                sections.add(declared, html::without_tags(&html), variables);
            }
        }
        sections
    }

    fn add(&mut self, declared: &config::Section, text: Blocks, variables: &mut Variables) {
        let text = text.finish();
        if text.text.is_empty() {
            return;
        }
        if declared.in_checksum {
            self.add_to_checksum(&declared.name, &text.text);
        }
        if declared.name.eq_ignore_ascii_case(USER_DATE) {
            self.user_date = date::parse(&text.text);
        }
        if let Some(copy) = self.store(declared, &self.joined(declared, &text)) {
            variables.set(&declared.name, copy);
        }
        if declared.number > 0 {
            let (name, number, decimal) = (declared.name.clone(), declared.number, declared.decimal);
            self.indexed.push(Section { name, number, decimal, ..text });
        }
    }

    /// Enough of a section's blocks for its stored copy. Menus that aren't indexed aren't shown.
    fn joined(&self, declared: &config::Section, text: &Section) -> String {
        let mut joined = String::new();
        for (span, block) in text.spans() {
            if joined.len() >= declared.length {
                break;
            }
            if block.role != Role::Menu || !self.config.indexer.drop_menus {
                joined.extend([if joined.is_empty() { "" } else { &declared.separator }, &text.text[span]]);
            }
        }
        joined
    }

    fn store(&mut self, declared: &config::Section, text: &str) -> Option<&str> {
        let value = Some(cut(text, declared.length)).filter(|value| !value.is_empty())?;
        self.stored.push(Stored { name: declared.name.clone(), value: value.to_owned() });
        self.stored.last().map(|stored| stored.value.as_str())
    }

    /// Stores the keys of a document's metadata that have no `Section` line.
    pub fn store_undeclared(&mut self, copies: Vec<Stored>, variables: &mut Variables) {
        for copy in copies {
            self.add_to_checksum(&copy.name, &copy.value);
            variables.set(&copy.name, &copy.value);
            self.stored.push(copy);
        }
    }

    fn add_to_checksum(&mut self, name: &str, text: &str) {
        for part in [name, "\0", text, "\0"] {
            self.checksum.update(part.as_bytes());
            self.fingerprint = mixed(self.fingerprint, part.as_bytes());
        }
    }

    /// Stores the sections that have no text but are named after a variable. They give no words.
    pub fn store_variables(&mut self, variables: &Variables) {
        for declared in &self.config.sections {
            let is_open = (declared.pattern.is_none() || declared.after_headers)
                && !declared.name.eq_ignore_ascii_case(CACHED_COPY)
                && !self.stored.iter().any(|stored| stored.name == declared.name);
            let Some(value) = variables.get(&declared.name).filter(|_| is_open) else { continue };
            self.store(declared, &folded(value.as_bytes()));
            if declared.name.eq_ignore_ascii_case(USER_DATE) {
                self.user_date = self.user_date.or_else(|| date::parse(value));
            }
        }
    }

    /// Stores the page source, in UTF-8, if `CachedCopy` is declared and has room for all of it.
    pub fn store_cached_copy(&mut self, source: &str) {
        let Some(declared) = self.config.section(CACHED_COPY).filter(|it| it.length > 0) else { return };
        // So that a page which adds or drops `noarchive` has changed.
        self.add_to_checksum(CACHED_COPY, "");
        if let Some(copy) = pack_copy(source, Compression::default(), declared.length) {
            self.store(declared, &copy);
        }
    }

    /// Of the sections' text, not of their markup.
    pub fn checksum(&self) -> u32 {
        self.checksum.clone().finalize()
    }
}

/// Continues a hash over `bytes`. It is kept in SQL, so it may depend on no library's version.
fn mixed(hash: u64, bytes: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    words.chain(rest.iter().map(|&byte| byte.into())).chain([bytes.len() as u64]).fold(hash, mix)
}
