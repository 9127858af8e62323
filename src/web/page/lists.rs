//! Sections that are printed into variables, once for each page link, best bet or facet.

use super::document::readable;
use super::table;
use super::variables::{Page, own};
use crate::search::{Facet, FacetValue, Results};
use crate::template::{Renderer, Section, Value, Variables};

/// A function is the variables of an item that has only a few.
struct Item<F>(F);

impl<F: Fn(&str) -> Option<Value>> Variables for Item<F> {
    fn get(&self, name: &str) -> Option<Value> {
        self.0(name)
    }
}

/// Fills `NL`, `NB` and `NR`.
pub(super) fn fill_navigation(renderer: &mut Renderer, page: &Page) {
    let Results { page: wanted, reachable, .. } = page.results;
    let current = wanted.skip / wanted.size;
    let left = if wanted.skip == 0 { Section::NavLeftNop } else { Section::NavLeft };
    let right = if wanted.skip + wanted.size >= reachable { Section::NavRightNop } else { Section::NavRight };
    let bar = window(current, reachable.div_ceil(wanted.size), page.settings.pages_per_screen)
        .map(|number| (if number == current { Section::NavBar0 } else { Section::NavBar1 }, number));
    fill_links("nb", bar, renderer, page);
    fill_links("nl", [(left, wanted.skip.div_ceil(wanted.size).saturating_sub(1))], renderer, page);
    fill_links("nr", [(right, current + 1)], renderer, page);
}

/// The pages to offer, counted from 0.
fn window(current: usize, pages: usize, width: usize) -> std::ops::Range<usize> {
    let start = current.saturating_sub(width / 2).min(pages.saturating_sub(width));
    start..start + width.min(pages)
}

fn fill_links(
    name: &str,
    links: impl IntoIterator<Item = (Section, usize)>,
    renderer: &mut Renderer,
    page: &Page,
) {
    let mut printed = Value::default();
    for (section, number) in links {
        let link = Item(|name: &str| match name {
            "nh" => Some(page.sent.link_to_page(number)),
            "np" | "nn" => own(number + 1),
            _ => None,
        });
        renderer.capture(section, page, Some(&link), &mut printed);
    }
    renderer.set(name, printed);
}

/// Fills `BestBets`.
pub(super) fn fill_best_bets(renderer: &mut Renderer, page: &Page) {
    let mut printed = Value::default();
    for bet in &page.results.best_bets {
        let item = Item(|name: &str| match name {
            "url" => Some(Value::outside(&bet.url)),
            "displayurl" => Some(Value::outside(readable(&bet.url))),
            "title" => Some(Value::outside(&bet.title)),
            "body" => Some(Value::outside(&bet.text)),
            _ => None,
        });
        renderer.capture(Section::BestBet, page, Some(&item), &mut printed);
    }
    renderer.set("bestbets", printed);
}

/// Fills `Facets`, but not with a facet that can't narrow the results.
pub(super) fn fill_facets(renderer: &mut Renderer, page: &Page) {
    let mut printed = Value::default();
    for facet in page.results.facets.iter().filter(|facet| facet.values.len() > 1 || has_choice(facet)) {
        let mut item = FacetItem { page, facet, value: None, values: Value::default() };
        for value in &facet.values {
            let choice = FacetItem { page, facet, value: Some(value), values: Value::default() };
            renderer.capture(Section::FacetValue, page, Some(&choice), &mut item.values);
        }
        renderer.capture(Section::Facet, page, Some(&item), &mut printed);
    }
    renderer.set("facets", printed);
}

fn has_choice(facet: &Facet) -> bool {
    facet.values.iter().any(|value| value.chosen)
}

/// A facet, or one of its values.
pub(super) struct FacetItem<'a> {
    page: &'a Page<'a>,
    facet: &'a Facet,
    value: Option<&'a FacetValue>,
    values: Value,
}

type Compute = fn(&FacetItem, &str) -> Option<Value>;
type Row = table::Row<Compute>;

#[rustfmt::skip]
pub(super) static FACET_TABLE: table::Table<Compute> = table::Table::new(&[
    Row::new("Facet", "The facet's name, as its `Facet` command has it", |item, _| own(&item.facet.name)),
    Row::new("clear_href", "A link that clears all its choices; unset if it has none",
        |item, _| has_choice(item.facet).then(|| item.link_without(|_| true, None))),
    Row::new("Values", "In `facet`: what `facetvalue` printed for it", |item, _| Some(item.values.clone())),
    Row::new("Value", "In `facetvalue`, as are those below: the value",
        |item, _| Some(Value::outside(&item.value?.value))),
    Row::new("Label", "The value for people to read: `/docs/` for an area, `PDF` for a type",
        |item, _| Some(Value::outside(label(item.facet, &item.value?.value)))),
    Row::new("Count", "The matching documents that have it", |item, _| own(item.value?.count)),
    Row::new("Chosen", "`1` if the visitor has chosen it", |item, _| own(item.value?.chosen.then_some(1)?)),
    Row::new("facet_href", "A link that chooses it, or clears it if it is chosen", |item, _| {
        let FacetValue { value, chosen, .. } = item.value?;
        Some(item.link_without(|sent| sent == value, (!chosen).then_some(value)))
    }),
]);

impl FacetItem<'_> {
    fn link_without(&self, cleared: impl Fn(&str) -> bool, added: Option<&str>) -> Value {
        let name = self.facet.parameter.as_str();
        let added = added.map(|value| (name, value));
        self.page.sent.link(|sent| sent.key.eq_ignore_ascii_case(name) && cleared(&sent.value), added)
    }
}

impl Variables for FacetItem<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        FACET_TABLE.find(name).map(|(compute, filling)| compute(self, filling).unwrap_or_default())
    }
}

fn label(facet: &Facet, value: &str) -> String {
    match facet.name.to_ascii_lowercase().as_str() {
        "area" => {
            let host = |area: &'_ str| area.split('/').nth(2).map(String::from);
            let is_one_site = facet.values.iter().all(|other| host(&other.value) == host(value));
            let area = readable(value);
            area[area.find('/').filter(|_| is_one_site).unwrap_or(0)..].into()
        }
        "type" => type_label(value).into(),
        _ => value.into(),
    }
}

fn type_label(media_type: &str) -> &str {
    const LABELS: [(&str, &str); 11] = [
        ("text/html", "Web page"),
        ("xhtml", "Web page"),
        ("text/plain", "Text"),
        ("/pdf", "PDF"),
        ("word", "Word"),
        ("opendocument.text", "OpenDocument text"),
        ("spreadsheet", "Spreadsheet"),
        ("presentation", "Presentation"),
        ("/rtf", "RTF"),
        ("message/", "Message"),
        ("audio/", "Audio"),
    ];
    LABELS.iter().find(|(part, _)| media_type.contains(part)).map_or(media_type, |(_, label)| label)
}

#[cfg(test)]
mod tests {
    use super::window;

    #[test]
    fn the_window_slides_and_stops_at_the_ends() {
        assert_eq!([0, 2, 3, 8].map(|current| window(current, 9, 5)), [0..5, 0..5, 1..6, 4..9]);
        assert_eq!(window(1, 2, 10), 0..2);
    }
}
