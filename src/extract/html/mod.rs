//! HTML, read as browsers read it, in one pass and without building a tree.
//!
//! This is the hottest code of indexing: nothing is allocated for a tag or an attribute.

mod body;
mod element;
mod excluded;
mod head;
mod menus;
mod nesting;
mod page;
mod tag;
mod tokens;

pub(super) use head::declared_charset;

use super::blocks::Blocks;
use super::draft::Draft;
use page::Page;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Html,
    /// XHTML, in which `<script/>` is an empty element.
    Xml,
}

pub(super) fn read(html: &str, syntax: Syntax, draft: &mut Draft) {
    let marked = draft.settings.exclude_between.as_ref().map(|markers| excluded::mark(html, markers));
    let (title, body) = Page::read(marked.as_deref().unwrap_or(html), syntax, Some(draft));
    let body = body.finish();
    for (name, text) in [("title", title), ("body", body.text)] {
        if let Some(section) = draft.section(name) {
            section.append(text);
        }
    }
    draft.links = body.links;
    draft.selected |= body.selected;
}

/// The text of a page's body.
pub(super) fn body_text(html: &str) -> Blocks {
    Page::read(html, Syntax::Html, None).1.into_text()
}

/// All the text of a piece of HTML, a title's included.
pub(super) fn without_tags(html: &str) -> Blocks {
    let (mut text, body) = Page::read(html, Syntax::Html, None);
    text.append(body.into_text());
    text
}
