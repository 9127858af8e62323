//! Tells menus from a page's own text, by standard markup and by generic names.
//!
//! An element that may be a menu becomes a region. Only the end of the page shows whether a
//! region is one, or a wrapper around the content that happens to have such a name.

use super::element::{Common, Element, Kind, words};

/// A region with more text than this outside links, and most of the page's, is the content.
const LONGEST_MENU_PROSE: usize = 500;

const MENU_ROLES: &[&str] = &[
    "navigation",
    "banner",
    "contentinfo",
    "complementary",
    "search",
    "menu",
    "menubar",
    "toolbar",
    "dialog",
    "alertdialog",
];

/// The words of a class or id that suggest a menu. A word comes before those that it starts with.
const MENU_WORDS: &[(&str, Evidence)] = &[
    ("navigation", Evidence::Name),
    ("nav", Evidence::Name),
    ("breadcrumbs", Evidence::Name),
    ("breadcrumb", Evidence::Name),
    ("footer", Evidence::Name),
    // A restaurant has a menu, a book has sidebars and a table has a header.
    ("menu", Evidence::Hint),
    ("sidebar", Evidence::Hint),
    ("header", Evidence::Hint),
    ("pagination", Evidence::Hint),
];

/// Words that go with those without changing their sense.
const PLACE_WORDS: &[&str] = &[
    "site",
    "page",
    "global",
    "main",
    "primary",
    "sub",
    "top",
    "bottom",
    "left",
    "right",
    "side",
    "bar",
    "links",
    "container",
    "wrapper",
];

/// Why an element may be a menu, from the weakest reason up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// A word in its name. That counts only if it is mostly links.
    Hint,
    /// Its whole name.
    Name,
    /// Its element or role, or that it is hidden.
    Markup,
}

/// `in_content`: the element lies within `main`, an article or a section.
pub(super) fn evidence(element: Element, common: &Common, in_content: bool) -> Option<Evidence> {
    let by_markup = match element.kind {
        Kind::Menu | Kind::Control | Kind::TextArea => true,
        Kind::Margin if !in_content => true,
        // A tab that isn't the first is still the page's own text.
        _ => common.has_role(MENU_ROLES) || (common.hidden && !common.has_role(&["tabpanel"])),
    };
    if by_markup {
        return Some(Evidence::Markup);
    }
    if !element.is_block()
        || matches!(element.kind, Kind::Main | Kind::Term | Kind::MainHeading | Kind::Heading)
    {
        return None;
    }
    let names = [common.class, common.id].into_iter().filter(|names| may_have_menu_word(names));
    let by_name = names.flat_map(words).filter_map(evidence_of_name).max()?;
    Some(if in_content || element.kind == Kind::Section { Evidence::Hint } else { by_name })
}

/// A quick test that spares most names the closer look.
fn may_have_menu_word(names: &[u8]) -> bool {
    names.windows(3).any(|three| {
        let lower = [three[0] | 0x20, three[1] | 0x20, three[2] | 0x20];
        MENU_WORDS.iter().any(|(word, _)| word.as_bytes()[..3] == lower)
    })
}

fn evidence_of_name(name: &[u8]) -> Option<Evidence> {
    let (mut strongest, mut all_generic) = (None, true);
    for part in name.split(|byte| !byte.is_ascii_alphabetic()) {
        match generic_words(part) {
            Some(evidence) => strongest = strongest.max(evidence),
            None => all_generic = false,
        }
    }
    if all_generic { strongest } else { strongest.min(Some(Evidence::Hint)) }
}

/// The strongest evidence in a run of letters, if it is all generic words, like `topNavBar`.
fn generic_words(mut letters: &[u8]) -> Option<Option<Evidence>> {
    let mut strongest = None;
    while !letters.is_empty() {
        let menu_words = MENU_WORDS.iter().map(|&(word, evidence)| (word, Some(evidence)));
        let (word, evidence) =
            menu_words.chain(PLACE_WORDS.iter().map(|&word| (word, None))).find(|(word, _)| {
                letters.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
            })?;
        strongest = strongest.max(evidence);
        letters = &letters[word.len()..];
    }
    Some(strongest)
}

/// What a page has had so far, or what a region holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// Bytes of text.
    pub text: usize,
    /// Those of them that are in links.
    pub linked: usize,
    pub headings: usize,
    pub main_headings: usize,
    pub mains: usize,
}

impl Tally {
    fn since(self, start: Self) -> Self {
        Self {
            text: self.text.saturating_sub(start.text),
            linked: self.linked - start.linked,
            headings: self.headings - start.headings,
            main_headings: self.main_headings - start.main_headings,
            mains: self.mains - start.mains,
        }
    }

    fn prose(self) -> usize {
        self.text.saturating_sub(self.linked)
    }
}

/// The number of a region, from 1; 0 is the page.
pub(super) type RegionId = u32;

/// The elements of a page that may be menus.
#[derive(Default)]
pub(super) struct Regions(Vec<Region>);

struct Region {
    parent: RegionId,
    evidence: Evidence,
    start: Tally,
    end: Tally,
}

impl Regions {
    pub fn open(&mut self, parent: RegionId, evidence: Evidence, now: Tally) -> RegionId {
        self.0.push(Region { parent, evidence, start: now, end: now });
        self.0.len() as RegionId
    }

    pub fn close(&mut self, id: RegionId, now: Tally) {
        self.0[id as usize - 1].end = now;
    }

    /// For each [`RegionId`], whether it is a menu or lies in one, on at least that evidence.
    pub fn menus(&self, least: Evidence, page: Tally) -> Vec<bool> {
        let mut menus = vec![false];
        for region in &self.0 {
            menus.push(menus[region.parent as usize] || (region.evidence >= least && region.is_menu(page)));
        }
        menus
    }
}

impl Region {
    fn is_menu(&self, page: Tally) -> bool {
        let held = self.end.since(self.start);
        let is_content = held.main_headings > 0 || held.prose() > LONGEST_MENU_PROSE.max(page.prose() / 2);
        match self.evidence {
            _ if held.mains > 0 => false,
            Evidence::Markup => true,
            _ if is_content => false,
            // With a heading it may be a chapter whose id was made from its title.
            Evidence::Name if held.headings == 0 => true,
            Evidence::Name | Evidence::Hint => held.linked > held.prose(),
        }
    }
}
