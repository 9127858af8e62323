//! The flow of a page's text: its blocks, their roles and anchors, and its links.

use super::menus::{Evidence, RegionId, Regions, Tally};
use crate::document::{Link, Role};
use crate::extract::blocks::{Blocks, cut, folded};

/// More than this is a teaser rather than a name for the target.
const LONGEST_LINK_TEXT: usize = 200;
const LONGEST_ANCHOR: usize = 256;

/// Where text stands. A block never spans two places.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Place {
    /// Never `Menu`, which is decided last.
    pub role: Role,
    pub region: RegionId,
    pub in_main: bool,
    pub in_main_heading: bool,
    /// `ContentSelector` covers it.
    pub selected: bool,
}

/// How an id stands to a heading or term. The closest gives its anchor.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    #[default]
    None,
    /// On an inline element just before it.
    Near,
    /// On an `<a>` just before it, or on a block that it opens.
    Before,
    Inside,
    Own,
}

/// The best id for the heading or term that is open, or that may come next.
#[derive(Default)]
struct Anchor {
    id: Vec<u8>,
    closeness: Closeness,
    position: usize,
}

/// A link whose text is being read.
struct OpenLink {
    /// Its place in `links`, if it is followed.
    number: Option<usize>,
    start: usize,
    within_page: bool,
}

#[derive(Default)]
pub(super) struct Body {
    text: Blocks,
    /// That of the open block.
    place: Place,
    /// One for each block that has ended.
    places: Vec<Place>,
    anchor: Anchor,
    links: Vec<Link>,
    /// One for each link.
    link_places: Vec<Place>,
    open_link: Option<OpenLink>,
    last_link_end: usize,
    regions: Regions,
    tally: Tally,
}

/// What a page's body comes to.
pub(super) struct Finished {
    pub text: Blocks,
    pub links: Vec<Link>,
    /// The text is what `ContentSelector` picked.
    pub selected: bool,
}

impl Body {
    pub fn write(&mut self, mut text: &[u8], place: Place) {
        if place != self.place {
            if self.place.role == Role::Term && place.role == Role::Text && !self.text.at_gap() {
                // The ending or the comma after a `<dfn>` stays with it. From 0xE0 on, scripts have no spaces.
                let length = text.iter().take_while(|&&byte| byte > b' ' && byte < 0xE0).count();
                self.text.write(&text[..length]);
                text = &text[length..];
            }
            if !text.trim_ascii_start().is_empty() {
                self.end_block();
                self.place = place;
            }
        }
        self.text.write(text);
    }

    pub fn gap(&mut self) {
        self.text.gap();
    }

    pub fn in_block(&self) -> bool {
        self.text.in_block()
    }

    pub fn end_block(&mut self) {
        if !self.text.in_block() {
            return;
        }
        let has_anchor = self.place.role != Role::Text && self.anchor.closeness != Closeness::None;
        let anchor = has_anchor.then(|| String::from_utf8_lossy(&self.anchor.id).into());
        self.text.end_block(self.place.role, anchor);
        self.places.push(self.place);
    }

    /// Call it where a heading or term starts, before offering its own id.
    pub fn start_heading(&mut self, is_main: bool) {
        self.forget_distant_anchor();
        self.anchor.closeness = self.anchor.closeness.min(Closeness::Before);
        self.tally.headings += 1;
        self.tally.main_headings += usize::from(is_main);
    }

    pub fn start_main(&mut self) {
        self.tally.mains += 1;
    }

    pub fn offer_anchor(&mut self, id: &[u8], closeness: Closeness) {
        if closeness <= Closeness::Before {
            self.forget_distant_anchor();
        }
        let is_better =
            closeness > self.anchor.closeness || matches!(closeness, Closeness::Before | Closeness::Own);
        if is_better && id.len() <= LONGEST_ANCHOR {
            id.clone_into(&mut self.anchor.id);
            (self.anchor.closeness, self.anchor.position) = (closeness, self.text.position());
        }
    }

    /// An id that text has followed leads to that text. A `<dfn>` may still be waiting for its own.
    fn forget_distant_anchor(&mut self) {
        if self.text.position() > self.anchor.position + 1 {
            if self.place.role == Role::Term && self.text.at_gap() {
                self.end_block();
            }
            self.anchor.closeness = Closeness::None;
        }
    }

    pub fn open_region(&mut self, parent: RegionId, evidence: Evidence) -> RegionId {
        self.regions.open(parent, evidence, self.tally())
    }

    pub fn close_region(&mut self, id: RegionId) {
        self.regions.close(id, self.tally());
    }

    fn tally(&self) -> Tally {
        Tally { text: self.text.position(), ..self.tally }
    }

    /// Adds a link without text, unless it leads nowhere new. Returns its number.
    pub fn add_link(&mut self, url: &[u8], place: Place) -> Option<usize> {
        if url.is_empty() || url.starts_with(b"#") || url.starts_with(b"data:") {
            return None;
        }
        self.links.push(Link { url: str::from_utf8(url).ok()?.to_owned(), ..Link::default() });
        self.link_places.push(place);
        Some(self.links.len() - 1)
    }

    /// Starts the text of an `<a href>`; `number` is that of its link.
    pub fn start_link(&mut self, number: Option<usize>, within_page: bool) {
        // Links with nothing between them are set apart by their style.
        if self.last_link_end == self.text.position() {
            self.text.gap();
        }
        self.open_link = Some(OpenLink { number, start: self.text.position(), within_page });
    }

    /// Lets an image's `alt` stand in for the text of the link that it is in.
    pub fn describe_link(&mut self, alt: &[u8]) {
        if let Some(OpenLink { number: Some(number), .. }) = self.open_link
            && self.links[number].text.is_empty()
        {
            cut(&folded(alt), LONGEST_LINK_TEXT).clone_into(&mut self.links[number].text);
        }
    }

    pub fn end_link(&mut self) {
        let Some(link) = self.open_link.take() else { return };
        let text = self.text.since(link.start);
        if text.is_empty() {
            return;
        }
        if (link.within_page || self.place.role != Role::Text) && is_permalink_sign(text) {
            self.text.rewind(link.start);
            return self.text.gap();
        }
        self.tally.linked += text.len();
        self.last_link_end = self.text.position();
        if let (Some(number), Ok(text)) = (link.number, str::from_utf8(text)) {
            cut(text, LONGEST_LINK_TEXT).clone_into(&mut self.links[number].text);
        }
    }

    /// All the text, with no block taken for a menu.
    pub fn into_text(mut self) -> Blocks {
        self.end_link();
        self.end_block();
        self.text
    }

    /// The selected text if there is any, else all of it with its menus marked.
    pub fn finish(mut self) -> Finished {
        self.end_link();
        self.end_block();
        let selected = self.places.iter().any(|place| place.selected);
        if selected {
            let all = std::mem::take(&mut self.text);
            self.text.append_chosen(all, |number| self.places[number].selected);
            self.mark_links(|place| !place.selected);
        } else {
            self.mark_menus();
        }
        Finished { text: self.text, links: self.links, selected }
    }

    /// Marks menus by all the evidence, or else by markup alone, as long as some text is left.
    fn mark_menus(&mut self) {
        let has_main = self.places.iter().any(|place| place.in_main);
        for least in [Evidence::Hint, Evidence::Markup] {
            let menus = self.regions.menus(least, self.tally());
            let is_menu = |place: &Place| menus[place.region as usize] || (has_main && !place.in_main);
            if self.places.iter().all(is_menu) {
                continue;
            }
            // Without `main`, the only h1 may be the page's title although it stands in the header.
            let keeps_h1 = !has_main && !self.places.iter().any(|it| it.in_main_heading && !is_menu(it));
            for (block, place) in self.text.blocks_mut().iter_mut().zip(&self.places) {
                if is_menu(place) && !(keeps_h1 && place.in_main_heading) {
                    (block.role, block.anchor) = (Role::Menu, None);
                }
            }
            return self.mark_links(is_menu);
        }
    }

    fn mark_links(&mut self, is_menu: impl Fn(&Place) -> bool) {
        for (link, place) in self.links.iter_mut().zip(&self.link_places) {
            link.in_menu = is_menu(place);
        }
    }
}

/// A sign, an icon font's glyph or an invisible filler, and nothing else.
fn is_permalink_sign(text: &[u8]) -> bool {
    let is_sign = |c| {
        matches!(
            c,
            '¶' | '#' | '§' | '🔗' | '⚓' | '\u{200B}' | '\u{FE0E}' | '\u{FE0F}' | '\u{E000}'..='\u{F8FF}'
        )
    };
    text.len() <= 8 && str::from_utf8(text).is_ok_and(|text| text.chars().all(is_sign))
}
