//! Prometheus's text format. Names, help and labels are our own constants and numbers, so none needs escaping.

use std::fmt::{Display, Write};

use crate::index::Searcher;

#[derive(Default)]
pub struct Metrics(String);

impl Metrics {
    pub fn gauge(&mut self, name: &str, help: &str, value: i64) {
        self.family(name, "gauge", help);
        self.sample(name, value);
    }

    pub fn counter(&mut self, name: &str, help: &str, value: u64) {
        self.family(name, "counter", help);
        self.sample(name, value);
    }

    /// The state of each database's index.
    pub fn indexes(&mut self, searchers: &[Searcher]) {
        let mut each = |name: &str, help: &str, value: fn(&Searcher) -> i64| {
            self.family(name, "gauge", help);
            for (number, searcher) in (1..).zip(searchers) {
                self.sample(format_args!("{name}{{database=\"{number}\"}}"), value(searcher));
            }
        };
        each("poisk_index_documents", "Documents that anyone may know of.", |it| it.documents() as i64);
        each("poisk_index_change", "The number of the last change in SQL that it holds.", |it| {
            it.commit().change
        });
        each("poisk_index_commit_timestamp_seconds", "When it last changed.", |it| it.commit().time);
    }

    pub(super) fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }

    /// `series` is a name with its labels.
    pub(super) fn sample(&mut self, series: impl Display, value: impl Display) {
        let _ = writeln!(self.0, "{series} {value}");
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }
}
