//! `CustomLog`: the operator's own line for each document.

use jiff::Timestamp;
use jiff::fmt::strtime::{self, BrokenDownTime, PosixCustom};

use crate::config::{Config, local_zone};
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
        "currenttime" => current_time(&config.search.date_format),
        // A page can't forge a line, or talk to the terminal.
        name => variable(name).map(|value| value.replace(char::is_control, " ")),
    });
    Some(line)
}

fn current_time(format: &str) -> Option<String> {
    let like_libc = strtime::Config::new().custom(PosixCustom::new()).lenient(true);
    BrokenDownTime::from(&Timestamp::now().to_zoned_datetime(local_zone().clone()))
        .to_string_with_config(&like_libc, format)
        .ok()
}
