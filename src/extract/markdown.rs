//! Markdown, read as the HTML that it stands for. YAML front matter gives the properties.

use pulldown_cmark::{Options, Parser};

use super::date;
use super::draft::Draft;
use super::html::{self, Syntax};
use crate::document::Role;

pub(super) fn read(markdown: &str, draft: &mut Draft) {
    let (front_matter, markdown) = split_front_matter(markdown).unwrap_or(("", markdown));
    for (key, value) in front_matter.lines().filter_map(|line| line.split_once(':')) {
        let value = value.trim().trim_matches(['"', '\'', '[', ']']);
        match key {
            "title" => draft.add("title", value),
            "author" | "description" | "keywords" => draft.add(&format!("meta.{key}"), value),
            "date" => draft.date = date::parse(value),
            "lang" => draft.language = Some(value.to_owned()),
            _ => {}
        }
    }
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_DEFINITION_LIST;
    let mut page = String::with_capacity(markdown.len() * 3 / 2);
    pulldown_cmark::html::push_html(&mut page, Parser::new_ext(markdown, options));
    html::read(&page, Syntax::Html, draft);

    let heading = draft.section("body").and_then(|body| body.first(Role::Heading)).map(String::from);
    draft.add_if_empty("title", &heading.unwrap_or_default());
}

fn split_front_matter(markdown: &str) -> Option<(&str, &str)> {
    let (first, rest) = markdown.split_once('\n')?;
    let is_front_matter = first.trim_end() == "---" && rest.lines().next()?.contains(':');
    rest.split_once("\n---").filter(|_| is_front_matter)
}
