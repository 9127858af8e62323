//! Where the redirects of a run lead. Each is a document of its own, so no single visit sees a loop.

use foldhash::HashMap;

use super::status::Class;
use super::task::{Fate, Finding};
use crate::config::Config;

/// Enough, since the addresses near the start come first.
const MAX_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub struct Redirects(HashMap<String, Step>);

enum Step {
    To(String),
    /// What is wrong with the address.
    End(String),
}

impl Redirects {
    pub fn note(&mut self, url: &str, fate: &Fate) {
        let step = match fate {
            _ if self.0.len() >= MAX_REMEMBERED => return,
            Fate::Recorded(Finding { class: Some(Class::Redirect), visit, .. })
                if !visit.reason.is_empty() =>
            {
                Step::End(visit.reason.clone())
            }
            Fate::Recorded(Finding { redirect: Some(target), .. }) => Step::To(target.clone()),
            Fate::Recorded(Finding { class: Some(Class::Gone | Class::Other), visit, .. }) => {
                Step::End(format!("its status is {}", visit.status))
            }
            Fate::Deleted(reason) | Fate::Forbidden(reason) => Step::End(reason.clone()),
            Fate::Recorded(_) | Fate::Left => return,
        };
        self.0.insert(url.to_owned(), step);
    }

    /// Why the redirects from `start` reach no document, unless the fault is its own.
    pub fn dead_end(&self, start: &str, config: &Config) -> Option<String> {
        let (mut way, mut at) = (vec![start], start);
        loop {
            match self.0.get(at)? {
                Step::End(reason) => return (at != start).then(|| format!("leads to {at}, but {reason}")),
                Step::To(target) if way.contains(&&**target) => {
                    let way = way[1..].join(" to ");
                    return Some(format!(
                        "redirects in a loop, to {way} and back to {target}{}",
                        cookie_advice(config)
                    ));
                }
                Step::To(target) => at = target,
            }
            way.push(at);
        }
    }
}

/// What may end a loop.
pub fn cookie_advice(config: &Config) -> &'static str {
    if config.indexer.use_cookie { "" } else { "; if it wants a cookie, set UseCookie yes" }
}
