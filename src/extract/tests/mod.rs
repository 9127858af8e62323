//! Tests through [`Extractor`], with configurations as an operator writes them.

mod formats;
mod html;
mod menus;
mod parsers;
mod properties;
mod sections;

use super::{Error, Extracted, Extractor, Input};
use crate::config::{Config, Program};
use crate::document::Role;
use crate::source::{Body, Reply};
use crate::url::Url;

fn try_extract(commands: &str, path: &str, reply: &Reply) -> Result<Extracted, Error> {
    let config = Config::parse(&format!("{commands}\nServer http://h/"), Program::Indexer).unwrap();
    let url = &Url::parse(&format!("http://h{path}")).unwrap();
    let settings = &config.servers[0].settings;
    Extractor::new(&config).extract(&Input {
        url,
        fetched_url: url,
        settings,
        hops: 2,
        reply,
        imported: &[],
        side_file: None,
    })
}

fn reply(content_type: &str, body: impl AsRef<[u8]>) -> Reply {
    Reply::new(200, Body::Bytes(body.as_ref().to_vec())).with_header("Content-Type", content_type)
}

fn typed(commands: &str, content_type: &str, body: impl AsRef<[u8]>) -> Extracted {
    try_extract(commands, "/", &reply(content_type, body)).unwrap()
}

fn page(commands: &str, html: &str) -> Extracted {
    typed(commands, "text/html", html)
}

impl Extracted {
    /// The indexed text of a section.
    fn text(&self, name: &str) -> &str {
        self.content.sections.iter().find(|it| it.name == name).map_or("", |it| &it.text)
    }

    fn copy(&self, name: &str) -> Option<&str> {
        self.stored.iter().find(|it| it.name == name).map(|it| it.value.as_str())
    }

    /// The blocks of `body` between bars, as `H:heading#anchor`, `T:term`, `M:menu` or `text`.
    fn outline(&self) -> String {
        let Some(body) = self.content.sections.iter().find(|it| it.name == "body") else {
            return String::new();
        };
        let blocks = body.spans().map(|(span, block)| {
            let role = match block.role {
                Role::Text => "",
                Role::Heading => "H:",
                Role::Term => "T:",
                Role::Menu => "M:",
            };
            let anchor = block.anchor.as_ref().map(|anchor| format!("#{anchor}")).unwrap_or_default();
            format!("{role}{}{anchor}", &body.text[span])
        });
        blocks.collect::<Vec<_>>().join("|")
    }

    fn urls(&self) -> Vec<&str> {
        self.links.iter().map(|link| link.url.as_str()).collect()
    }
}

#[track_caller]
fn assert_outlines(commands: &str, cases: &[(&str, &str)]) {
    for (html, outline) in cases {
        assert_eq!(page(commands, html).outline(), *outline, "{html}");
    }
}
