//! Walks a page's tokens, and knows for each where in the tree it stands.

use super::body::{Body, Closeness, Place};
use super::element::{Common, Element, Kind, Layout};
use super::nesting::{BODY_DEPTH, MAX_DEPTH, depth_of_end, depth_of_start};
use super::tag::Tag;
use super::tokens::{Next, Sink, tokenize};
use super::{Syntax, excluded, head, menus};
use crate::config::SelectorMatcher;
use crate::document::Role;
use crate::extract::blocks::Blocks;
use crate::extract::draft::Draft;

/// The comments between which text is left out. `<noindex>` shares the first pair's switch.
const HIDING_COMMENTS: [(&str, &str); 4] = [
    ("noindex", "/noindex"),
    ("UdmComment", "/UdmComment"),
    ("X-BotPNI", "X-BotPNI-End"),
    excluded::COMMENTS,
];

/// What an element hands down to its content.
#[derive(Clone, Copy, Default)]
struct Scope {
    place: Place,
    target: Target,
    /// It lies in `main`, an article or a section.
    in_content: bool,
    /// It is SVG or MathML.
    foreign: bool,
}

/// Where text goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Target {
    #[default]
    Body,
    Title,
    /// It is a script or the like.
    Nowhere,
    /// `IgnoreSelector` covers it. Only its links count.
    Ignored,
    /// A template is no part of the page, links and all.
    Inert,
}

pub(super) struct Page<'p, 'a> {
    /// `None` for a piece of HTML of which only the text is wanted.
    draft: Option<&'p mut Draft<'a>>,
    syntax: Syntax,
    open: Vec<Element>,
    /// One for each open element.
    scopes: Vec<Scope>,
    content: Option<SelectorMatcher<'a>>,
    ignored: Option<SelectorMatcher<'a>>,
    /// The `attribute.X` sections: their places in the draft, and each `X`.
    attribute_sections: Vec<(usize, &'a str)>,
    /// A bit for each pair of [`HIDING_COMMENTS`] that is open.
    hiding: u8,
    in_head: bool,
    has_title: bool,
    title: Blocks,
    body: Body,
}

impl<'p, 'a> Page<'p, 'a> {
    /// Reads a page, and returns its title and body. All else goes straight to `draft`.
    pub fn read(html: &str, syntax: Syntax, draft: Option<&'p mut Draft<'a>>) -> (Blocks, Body) {
        let settings = draft.as_ref().map(|draft| draft.settings);
        let mut page = Self {
            attribute_sections: draft.iter().flat_map(|draft| draft.family("attribute.")).collect(),
            content: settings.and_then(|it| it.content_selector.as_deref()).map(SelectorMatcher::new),
            ignored: settings.and_then(|it| it.ignore_selector.as_deref()).map(SelectorMatcher::new),
            draft,
            syntax,
            open: Vec::new(),
            scopes: Vec::new(),
            hiding: 0,
            in_head: true,
            has_title: false,
            title: Blocks::default(),
            body: Body::default(),
        };
        page.open_implied("html");
        page.open_implied("body");
        tokenize(html.as_bytes(), &mut page);
        page.close_to(0);
        page.title.end_block(Role::Text, None);
        (page.title, page.body)
    }

    fn scope(&self) -> Scope {
        self.scopes.last().copied().unwrap_or_default()
    }

    fn open_implied(&mut self, name: &str) {
        self.open(Element::named(name.as_bytes()), &Tag::implied(name), &Common::default());
    }

    /// Gives the implied `html` or `body` the attributes of a real tag, for selectors to see.
    fn reopen_root(&mut self, element: Element, tag: &Tag) {
        let depth = usize::from(element.kind == Kind::Body);
        if self.open.len() == BODY_DEPTH {
            self.close_to(depth);
            // A page that is hidden until its script has run is no menu.
            self.open(element, tag, &Common::default());
            if element.kind == Kind::Html {
                self.open_implied("body");
            }
        }
    }

    /// Closes what a start tag ends, and opens what it needs.
    fn make_room(&mut self, element: Element) {
        while element.is_block() && self.scope().foreign {
            self.close_to(self.open.len() - 1);
        }
        if element.kind == Kind::Anchor {
            self.body.end_link();
        }
        self.close_to(depth_of_start(&self.open, element).min(MAX_DEPTH));
        if element.kind == Kind::Row && self.open.last().is_some_and(|it| it.kind == Kind::Table) {
            self.open_implied("tbody");
        }
    }

    fn open(&mut self, element: Element, tag: &Tag, common: &Common) {
        let mut scope = self.scope();
        if scope.target == Target::Body {
            self.part_text(element);
        }
        let depth = self.open.len();
        let covers = |matcher: &mut SelectorMatcher| matcher.enter(depth, tag.name, |name| tag.get(name));
        scope.place.selected = self.content.as_mut().is_some_and(covers);
        if self.ignored.as_mut().is_some_and(covers) && scope.target != Target::Inert {
            scope.target = Target::Ignored;
        }
        self.enter(element.kind, tag, &mut scope);
        if scope.target == Target::Body {
            self.locate(element, tag, common, &mut scope);
        }
        self.open.push(element);
        self.scopes.push(scope);
    }

    /// Decides where an element's text goes.
    fn enter(&mut self, kind: Kind, tag: &Tag, scope: &mut Scope) {
        match kind {
            Kind::Foreign => scope.foreign = true,
            Kind::ForeignObject => scope.foreign = false,
            _ if scope.target == Target::Inert => {}
            Kind::Template if tag.get("shadowrootmode").is_none() => scope.target = Target::Inert,
            _ if scope.target == Target::Ignored => {}
            Kind::Script | Kind::Opaque | Kind::Annotation => scope.target = Target::Nowhere,
            Kind::Description if scope.foreign => scope.target = Target::Nowhere,
            Kind::Title if scope.foreign || self.has_title => scope.target = Target::Nowhere,
            Kind::Title => (scope.target, self.has_title) = (Target::Title, true),
            _ => {}
        }
    }

    /// Decides what an element's text is for.
    fn locate(&mut self, element: Element, tag: &Tag, common: &Common, scope: &mut Scope) {
        let place = &mut scope.place;
        let in_heading = place.role != Role::Text;
        let is_label = in_heading && element.kind == Kind::Control;
        if let Some(evidence) = menus::evidence(element, common, scope.in_content).filter(|_| !is_label) {
            place.region = self.body.open_region(place.region, evidence);
        }
        if element.kind == Kind::Main || common.has_role(&["main"]) {
            self.body.start_main();
            place.in_main = true;
        }
        scope.in_content |= place.in_main || element.kind == Kind::Section || common.has_role(&["article"]);

        let role = match element.kind {
            Kind::MainHeading | Kind::Heading => Some(Role::Heading),
            Kind::Term => Some(Role::Term),
            Kind::Dfn if !in_heading && !self.body.in_block() => Some(Role::Term),
            _ => common.has_role(&["heading"]).then_some(Role::Heading),
        };
        if let Some(role) = role {
            (place.role, place.in_main_heading) = (role, element.kind == Kind::MainHeading);
            self.body.start_heading(place.in_main_heading);
        }

        let is_anchor = element.kind == Kind::Anchor;
        let id =
            if common.id.is_empty() && is_anchor { tag.get("name").unwrap_or_default() } else { common.id };
        if !id.is_empty() && !matches!(element.kind, Kind::Link | Kind::Meta) {
            let closeness = match role {
                Some(_) => Closeness::Own,
                None if in_heading => Closeness::Inside,
                None if is_anchor || element.is_block() => Closeness::Before,
                None => Closeness::Near,
            };
            self.body.offer_anchor(id, closeness);
        }
    }

    /// Takes the links and the attributes' texts from the tag of the innermost element.
    fn harvest(&mut self, kind: Kind, tag: &Tag, common: &Common) {
        let Scope { place, target, .. } = self.scope();
        let Some(draft) = self.draft.as_deref_mut().filter(|_| target != Target::Inert) else { return };
        head::read(kind, tag, common, self.in_head, draft);

        let mut number = None;
        if kind != Kind::Base && !common.has_rel("nofollow") {
            number = self.body.add_link(common.href, place);
            self.body.add_link(common.src, place);
        }
        let is_shown = target != Target::Ignored && self.hiding == 0;
        match kind {
            Kind::Anchor if !common.href.is_empty() => self.body.start_link(number, common.href[0] == b'#'),
            Kind::Image if is_shown => self.body.describe_link(tag.get("alt").unwrap_or_default()),
            Kind::Meta => _ = self.body.add_link(head::refresh_target(tag).unwrap_or("").as_bytes(), place),
            _ => {}
        }
        for &(section, attribute) in self.attribute_sections.iter().filter(|_| is_shown) {
            draft.texts[section].add(tag.text(attribute).unwrap_or_default());
        }
    }

    /// Closes elements until `depth` of them are open.
    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth
            && let (Some(element), Some(scope)) = (self.open.pop(), self.scopes.pop())
        {
            if element.kind == Kind::Anchor {
                self.body.end_link();
            }
            let parent = self.scope();
            if parent.target == Target::Body {
                self.part_text(element);
            }
            if scope.place.region != parent.place.region {
                self.body.close_region(scope.place.region);
            }
        }
    }

    fn part_text(&mut self, element: Element) {
        match element.layout {
            Layout::Inline => {}
            Layout::Apart => self.body.gap(),
            Layout::Block => self.body.end_block(),
        }
    }

    fn hide(&mut self, pair: usize, hidden: bool) {
        self.hiding = self.hiding & !(1 << pair) | u8::from(hidden) << pair;
        self.body.gap();
    }
}

impl Sink for Page<'_, '_> {
    fn start(&mut self, tag: &Tag) -> Next {
        let (element, common) = (Element::named(tag.name), Common::of(tag));
        match element.kind {
            Kind::Head => {}
            Kind::NoIndex => self.hide(0, true),
            Kind::Html | Kind::Body => self.reopen_root(element, tag),
            _ => {
                self.make_room(element);
                self.open(element, tag, &common);
            }
        }
        self.harvest(element.kind, tag, &common);

        let foreign = self.scope().foreign;
        let is_xml = foreign || self.syntax == Syntax::Xml;
        if (element.kind.is_void() || (tag.self_closing && is_xml)) && self.open.last() == Some(&element) {
            self.close_to(BODY_DEPTH.max(self.open.len() - 1));
            return Next::Markup;
        }
        element.kind.text_state().filter(|_| !foreign).map_or(Next::Markup, Next::Text)
    }

    fn end(&mut self, name: &[u8]) {
        let element = Element::named(name);
        match (depth_of_end(&self.open, element), element.kind) {
            (Some(depth), _) => self.close_to(depth),
            (None, Kind::NoIndex) => self.hide(0, false),
            (None, Kind::Anchor) => self.body.end_link(),
            // A browser makes an element of a lone `</p>` or `</br>`.
            (None, Kind::Paragraph | Kind::Void | Kind::Form) => self.part_text(element),
            (None, _) => {}
        }
    }

    fn text(&mut self, text: &[u8]) {
        let Scope { place, target, .. } = self.scope();
        match target {
            _ if self.hiding != 0 => {}
            Target::Body => {
                self.body.write(text, place);
                self.in_head = self.in_head && !self.body.in_block();
            }
            Target::Title => self.title.write(text),
            Target::Nowhere | Target::Ignored | Target::Inert => {}
        }
    }

    fn comment(&mut self, text: &[u8]) {
        let is = |marker: &str| text.trim_ascii().eq_ignore_ascii_case(marker.as_bytes());
        if let Some(pair) = HIDING_COMMENTS.iter().position(|(start, end)| is(start) || is(end)) {
            self.hide(pair, is(HIDING_COMMENTS[pair].0));
        }
    }

    fn allows_cdata(&self) -> bool {
        self.scope().foreign || self.syntax == Syntax::Xml
    }
}
