//! Whole sessions with servers on loopback.

mod damage;
mod standards;

use crate::config::{Config, Program};
use crate::source::{Failure, Part, Reply, Request, Sources};
use crate::url::Url;

const LIMIT: usize = 200;

fn configured(commands: &str, address: &str) -> Config {
    Config::parse(&format!("Access public\n{commands}\nServer {address}"), Program::Indexer).unwrap()
}

async fn fetch_from(sources: &Sources<'_>, config: &Config, url: &Url, part: Part) -> Result<Reply, Failure> {
    let settings = &config.servers[0].settings;
    let request = Request {
        url,
        public_url: url,
        settings,
        plugin: None,
        part,
        reader: None,
        limit: LIMIT,
        held: None,
        language: None,
        login: settings.login.as_ref(),
        with_credentials: true,
        named_host: true,
    };
    sources.fetch(&request).await
}
