//! Which open elements a tag closes: the rules of a browser's tree builder that decide where
//! text belongs, for pages that leave out or misplace their end tags.
//!
//! The functions take the open elements, outermost first, and say how many of them stay open.

use super::element::{Element, Kind};

/// `html` and `body` are always open.
pub(super) const BODY_DEPTH: usize = 2;

/// Deeper elements become siblings, as in browsers. This also bounds the searches below.
pub(super) const MAX_DEPTH: usize = 256;

/// The depth at which a start tag's element opens.
pub(super) fn depth_of_start(open: &[Element], new: Element) -> usize {
    let closed = match new.kind {
        Kind::Anchor => innermost(open, |it| it.kind == Kind::Anchor, Element::is_block),
        Kind::ListItem => open_item(open, |it| it.kind == Kind::ListItem),
        Kind::Term | Kind::Definition => {
            open_item(open, |it| matches!(it.kind, Kind::Term | Kind::Definition))
        }
        Kind::Cell => inside(open, &[Kind::Row, Kind::RowGroup, Kind::Table]),
        Kind::Row => inside(open, &[Kind::RowGroup, Kind::Table]),
        Kind::RowGroup => inside(open, &[Kind::Table]),
        Kind::Choice | Kind::Annotation => innermost(open, |it| it.kind == new.kind, |_| true),
        Kind::MainHeading | Kind::Heading => innermost(open, |it| it.kind.is_heading(), |_| true),
        _ => None,
    };
    let paragraph = || {
        let shields = |it: Element| it.is_block() || matches!(it.kind, Kind::Control | Kind::Template);
        new.is_block().then(|| innermost(open, |it| it.kind == Kind::Paragraph, shields))?
    };
    closed.or_else(paragraph).unwrap_or(open.len())
}

/// The depth of the element that an end tag closes; `None` if the tag is a stray one.
pub(super) fn depth_of_end(open: &[Element], ended: Element) -> Option<usize> {
    let stops = |it: Element| match ended.kind {
        Kind::Template => false,
        Kind::Table | Kind::RowGroup | Kind::Row | Kind::Cell => {
            matches!(it.kind, Kind::Table | Kind::Template)
        }
        Kind::Form => it.is_block() && it.kind != Kind::Paragraph,
        Kind::Other | Kind::Anchor | Kind::Dfn if !ended.is_block() => it.is_block(),
        _ => matches!(it.kind, Kind::Table | Kind::Cell | Kind::Template),
    };
    innermost(open, |it| it.key == ended.key, stops)
}

/// The item that a new one of the same list takes the place of.
fn open_item(open: &[Element], is_item: impl Fn(Element) -> bool) -> Option<usize> {
    innermost(open, is_item, |it| it.is_block() && !matches!(it.kind, Kind::Division | Kind::Paragraph))
}

/// The depth just inside the innermost of these parts of a table.
fn inside(open: &[Element], parents: &[Kind]) -> Option<usize> {
    Some(innermost(open, |it| parents.contains(&it.kind), |it| it.kind == Kind::Template)? + 1)
}

/// The depth of the innermost element that is `wanted`, unless one that `stops` comes first.
fn innermost(
    open: &[Element],
    wanted: impl Fn(Element) -> bool,
    stops: impl Fn(Element) -> bool,
) -> Option<usize> {
    let depth = open.iter().rposition(|&it| wanted(it) || stops(it))?;
    (depth >= BODY_DEPTH && wanted(open[depth])).then_some(depth)
}
