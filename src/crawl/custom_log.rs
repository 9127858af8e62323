//! `CustomLog`: the operator's own line for each document.

use jiff::Timestamp;

use crate::config::{Config, local_zone, strftime};
use crate::extract::{Input, Variables};

pub fn before_parsing(config: &Config, input: &Input) -> Option<String> {
    config.indexer.custom_log.as_ref().and_then(|_| line(config, &Variables::new(input)))
}

pub fn line(config: &Config, variables: &Variables) -> Option<String> {
    fill(config, |name| variables.get(name).map(String::from))
}

/// For a document that gave no reply.
pub fn without_reply(config: &Config, url: &str, status: u16, hops: u32, tag: &str) -> Option<String> {
    fill(config, |name| match name {
        "url" => Some(url.to_owned()),
        "status" => Some(status.to_string()),
        "hops" => Some(hops.to_string()),
        "tag" => Some(tag.to_owned()),
        _ => None,
    })
}

/// `variable` is given names in lower case.
fn fill(config: &Config, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let line = config.indexer.custom_log.as_ref()?.fill(|name| match &*name.to_ascii_lowercase() {
        "pid" => Some(std::process::id().to_string()),
        "currenttime" => {
            strftime(&Timestamp::now().to_zoned_datetime(local_zone().clone()), &config.search.date_format)
        }
        // A page can't forge a line, or talk to the terminal.
        name => variable(name).map(|value| value.replace(char::is_control, " ")),
    });
    Some(line)
}
