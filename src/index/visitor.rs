//! Who is searching.

use std::cell::OnceCell;

/// Someone whom the web server has logged in, or by default nobody.
#[derive(Clone, Debug)]
pub struct Visitor {
    user: Option<String>,
    is_operator: bool,
    groups_of: fn(&str) -> Vec<String>,
    /// Looked up only when a rule names a group.
    groups: OnceCell<Vec<String>>,
}

impl Default for Visitor {
    fn default() -> Self {
        Self::new(None, |_| Vec::new())
    }
}

impl Visitor {
    pub fn new(user: Option<String>, groups_of: fn(&str) -> Vec<String>) -> Self {
        Self { user, is_operator: false, groups_of, groups: OnceCell::new() }
    }

    /// Sees every document, whatever its `Access`.
    pub fn operator() -> Self {
        Self { is_operator: true, ..Self::default() }
    }

    /// The entries of a rule that admit the visitor; `None` if every rule does.
    pub(super) fn names(&self, with_groups: bool) -> Option<Vec<String>> {
        let Some(user) = &self.user else { return (!self.is_operator).then(Vec::new) };
        let groups = if with_groups { &self.groups.get_or_init(|| (self.groups_of)(user))[..] } else { &[] };
        let own = (!user.is_empty() && !user.starts_with('@')).then(|| user.clone());
        Some(groups.iter().map(|group| format!("@{group}")).chain(own).collect())
    }

    /// `rule` is a document's `Access`: a user or an `@group` a line, or nothing if it is public.
    pub(super) fn may_see(&self, rule: &str) -> bool {
        let Some(user) = &self.user else { return rule.is_empty() || self.is_operator };
        let admits = |entry: &str| match entry.strip_prefix('@') {
            Some(group) => {
                self.groups.get_or_init(|| (self.groups_of)(user)).iter().any(|name| name == group)
            }
            None => entry == user,
        };
        rule.is_empty() || rule.lines().any(admits)
    }
}
