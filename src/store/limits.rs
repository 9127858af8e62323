//! The command line's limits, as a condition on the table `url`.

use super::Limits;
use super::sql::{Dialect, Value, values};
use crate::config::{ArchiveSettings, Config};

pub struct Condition<'a> {
    pub sql: String,
    pub values: Vec<Value<'a>>,
}

impl Limits {
    /// Narrows them to an archive of `config`. The default one also has what is left of archives that are gone.
    pub fn within_archive(self, config: &Config, archive: &ArchiveSettings) -> Self {
        match archive.id {
            0 => Self { other_archives: config.archives[1..].iter().map(|it| it.id).collect(), ..self },
            id => Self { archives: vec![id], ..self },
        }
    }

    pub(super) fn condition(&self, dialect: Dialect) -> Condition<'_> {
        let section = |name: &str| {
            let like = dialect.like("sval");
            format!(
                "EXISTS (SELECT 1 FROM urlinfo WHERE url_id = url.rec_id AND LOWER(sname) = '{name}' AND {like})"
            )
        };
        let name = dialect.like("name");
        let listed = format!("EXISTS (SELECT 1 FROM poisk_limit WHERE url_id = url.rec_id AND {name})");
        let category = "SUBSTR(url.doc_category, 1, LENGTH(?)) = ?";

        let mut condition = Condition { sql: "1 = 1".to_owned(), values: Vec::new() };
        for (test, patterns) in [
            (dialect.like("url.url"), &self.urls),
            (dialect.like("url.doc_tag"), &self.tags),
            (section("content-type"), &self.content_types),
            (section("content-language"), &self.languages),
            (listed, &self.lists),
        ] {
            condition.any(&test, patterns.iter().map(|pattern| values![pattern]));
        }
        condition.any("url.archive = ?", self.archives.iter().map(|&id| values![id]));
        if !self.other_archives.is_empty() {
            condition.sql += " AND NOT (1 = 1";
            condition.any("url.archive = ?", self.other_archives.iter().map(|&id| values![id]));
            condition.sql += ")";
        }
        condition.any(category, self.categories.iter().map(|prefix| values![prefix, prefix]));
        condition
            .any("url.status BETWEEN ? AND ?", self.statuses.iter().map(|r| values![*r.start(), *r.end()]));
        condition.any("url.seed BETWEEN ? AND ?", self.seeds.iter().map(|r| values![*r.start(), *r.end()]));
        condition
    }
}

impl<'a> Condition<'a> {
    /// Requires `test` to hold for one of the alternatives, if there are any.
    fn any<const N: usize>(
        &mut self,
        test: &str,
        alternatives: impl ExactSizeIterator<Item = [Value<'a>; N]>,
    ) {
        if alternatives.len() > 0 {
            self.sql = format!("{} AND {}", self.sql, either(test, alternatives.len()));
            self.values.extend(alternatives.flatten());
        }
    }

    /// Its values, after those of what precedes it in a statement.
    pub fn values_after(&self, others: &[Value<'a>]) -> Vec<Value<'a>> {
        [others, &self.values].concat()
    }
}

/// `count` copies of `test`, joined by `OR` in a balanced tree: SQLite limits an expression's depth.
fn either(test: &str, count: usize) -> String {
    if count == 1 {
        return test.to_owned();
    }
    format!("({} OR {})", either(test, count / 2), either(test, count - count / 2))
}
