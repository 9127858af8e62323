//! Where a section finds its variables, and keeps those it sets.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Value;

/// Variables that are computed only when a template asks. Names come in lower case.
pub trait Variables {
    /// The first value. It need not be highlighted.
    fn get(&self, name: &str) -> Option<Value>;

    /// The first value, with the query's words marked.
    fn highlighted(&self, name: &str) -> Option<Value> {
        self.get(name)
    }

    /// Every value, as of a repeated parameter.
    fn all(&self, name: &str) -> Vec<Value> {
        self.get(name).into_iter().collect()
    }
}

/// All that a template reaches outside itself.
pub trait Host: Variables {
    /// The body at an address that `INCLUDE` may read.
    fn fetch(&self, address: &str) -> Option<Vec<u8>>;
}

/// What operators have set, by lower-case name. No list is empty.
pub(super) type Assigned = HashMap<Box<str>, Vec<Value>>;

/// The layers of variables, each hiding those after it.
pub(super) struct Scope<'a> {
    /// What the running section has set.
    pub local: &'a mut Assigned,
    /// The document, page link or the like that the section is printed for.
    pub item: Option<&'a dyn Variables>,
    /// What earlier sections have set.
    pub earlier: &'a Assigned,
    pub host: &'a dyn Host,
}

impl Scope<'_> {
    pub fn get(&self, name: &str, highlighted: bool) -> Option<Cow<'_, Value>> {
        let compute =
            |layer: &dyn Variables| if highlighted { layer.highlighted(name) } else { layer.get(name) };
        first(self.local, name)
            .or_else(|| compute(self.item?).map(Cow::Owned))
            .or_else(|| first(self.earlier, name))
            .or_else(|| compute(self.host).map(Cow::Owned))
    }

    /// The value, empty if the variable is unset.
    pub fn value(&self, name: &str) -> Cow<'_, Value> {
        self.get(name, false).unwrap_or_default()
    }

    pub fn all(&self, name: &str) -> Cow<'_, [Value]> {
        (self.local.get(name).map(Cow::from))
            .or_else(|| Some(vec![self.item?.get(name)?].into()))
            .or_else(|| self.earlier.get(name).map(Cow::from))
            .unwrap_or_else(|| self.host.all(name).into())
    }

    /// The values of a variable, for the running section to change.
    pub fn take_all(&mut self, name: &str) -> Vec<Value> {
        self.local.remove(name).unwrap_or_else(|| self.all(name).into_owned())
    }
}

fn first<'a>(assigned: &'a Assigned, name: &str) -> Option<Cow<'a, Value>> {
    assigned.get(name)?.first().map(Cow::Borrowed)
}
