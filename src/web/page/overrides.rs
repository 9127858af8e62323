//! What `ReplaceVar` and the operator block make of the request's parameters and the commands.

use super::variables::{self, Page};
use crate::search::{PARAMETERS, Parameters};
use crate::template::{Renderer, Trust, Value};

/// Changes the page's settings, and returns the parameters that are left in force.
pub(super) fn apply(page: &mut Page, renderer: &Renderer) -> Parameters {
    let overrides = set_by_operator(page, renderer);
    // Of several values, the first counts.
    for (name, value) in overrides.iter().rev().filter(|(name, value)| may_be_setting(name, value)) {
        if let Err(error) = page.settings.set(name, value.text()) {
            tracing::warn!("{}: {name}: {error}", page.setup.path.display());
        }
    }
    let is_set = |key: &str| overrides.iter().any(|(name, _)| name.eq_ignore_ascii_case(key));
    // Else a visitor's `tag` would widen the operator's `t`.
    let is_set_by_alias = |key: &str| {
        let mut aliased = PARAMETERS.iter().filter(|parameter| !parameter.aliases.is_empty());
        aliased.any(|parameter| parameter.names().any(|name| name == key) && parameter.names().any(is_set))
    };
    let stands = |key: &str| !is_set(key) && !is_set_by_alias(key) && !variables::is_computed(key);
    let sent = page.sent.iter().filter(|sent| stands(&sent.key)).map(|sent| (&*sent.name, &*sent.value));
    sent.chain(overrides.iter().map(|(name, value)| (*name, value.text()))).collect()
}

/// Each value with its name. The operator block is stronger than `ReplaceVar`.
fn set_by_operator<'a>(page: &Page<'a>, renderer: &'a Renderer) -> Vec<(&'a str, Value)> {
    let replaced = (page.setup.config.variables.iter())
        .filter(|variable| variable.replaced && !renderer.has_set(&variable.name.to_ascii_lowercase()))
        .map(|variable| (variable.name.as_str(), page.commanded(variable)));
    replaced.chain(renderer.assigned().map(|(name, value)| (name, value.clone()))).collect()
}

/// A setting is used as the operator's own text: in SQL, a header or the page. So outside text may
/// be at most a plain word or number in it, and no part of a header.
fn may_be_setting(name: &str, value: &Value) -> bool {
    let is_header =
        name.eq_ignore_ascii_case("ResultContentType") || name.eq_ignore_ascii_case("BrowserCharset");
    let is_plain =
        |text: &str| !is_header && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    value.pieces().all(|(text, trust)| trust == Trust::Operator || is_plain(text))
}
