//! Gathering lines into a statement, and telling its code from its strings and comments.

use crate::sql::Dialect;

const LAST_INSERT_ID: &str = "last_insert_id()";

/// The columns of `url` that the index has copies of.
const INDEXED_COLUMNS: [&str; 8] =
    ["url", "site_id", "docsize", "last_mod_time", "crc32", "doc_tag", "doc_category", "doc_access"];

#[derive(Default)]
pub struct Statement {
    text: String,
    /// `text` in lower case, with each byte of a string as `'`, and of a comment as a space.
    code: String,
    /// What ends the string or comment that is open.
    closer: Option<&'static str>,
}

/// What a statement may have done to the documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    AddsOrDeletes,
    Edits,
}

impl Statement {
    pub fn is_empty(&self) -> bool {
        self.code.trim().is_empty() && self.closer.is_none()
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// Adds a line, and says whether it ends the statement.
    pub fn push(&mut self, line: &str, dialect: Dialect) -> bool {
        if self.closer.is_none() {
            let line = line.trim();
            if line.starts_with('#') || line.starts_with("--") {
                return false;
            }
            if line.eq_ignore_ascii_case("GO") {
                return true;
            }
        }
        let start = self.text.len();
        self.text.extend([line, "\n"]);
        self.mask(start, dialect);
        let code = self.code[start..].trim_end();
        let Some(rest) =
            code.strip_suffix(';').or(code.strip_suffix("\\g")).filter(|_| self.closer.is_none())
        else {
            return false;
        };
        let end = start + rest.len();
        self.text.truncate(end);
        self.code.truncate(end);
        true
    }

    /// Extends `code` by the line at `start`.
    fn mask(&mut self, start: usize, dialect: Dialect) {
        let mut rest = &self.text[start..];
        while let Some(c) = rest.chars().next() {
            let (length, blank) = match self.closer {
                Some(closer) => {
                    let length = if rest.starts_with(closer) {
                        self.closer = None;
                        closer.len()
                    } else if c == '\\'
                        && dialect == Dialect::MySql
                        && rest[1..].starts_with(['\\', '\'', '"'])
                    {
                        2
                    } else {
                        c.len_utf8()
                    };
                    (length, Some(if closer == "*/" { ' ' } else { '\'' }))
                }
                None if rest.starts_with("--") => (rest.len(), Some(' ')),
                None if rest.starts_with("/*") => {
                    self.closer = Some("*/");
                    (2, Some(' '))
                }
                None => {
                    let quotes = ["'", if dialect == Dialect::MySql { "\"" } else { "$$" }];
                    self.closer = quotes.into_iter().find(|quote| rest.starts_with(quote));
                    self.closer.map_or((c.len_utf8(), None), |quote| (quote.len(), Some('\'')))
                }
            };
            match blank {
                Some(blank) => self.code.extend(std::iter::repeat_n(blank, length)),
                None => self.code.push(c.to_ascii_lowercase()),
            }
            rest = &rest[length..];
        }
    }

    pub fn words(&self) -> Vec<&str> {
        self.code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
    }

    /// The statement with `id` in the place of each `last_insert_id()`.
    pub fn with_last_id(&self, id: i64) -> String {
        let (mut sql, mut copied) = (String::new(), 0);
        for (place, _) in self.code.match_indices(LAST_INSERT_ID) {
            sql.extend([&self.text[copied..place], &id.to_string()]);
            copied = place + LAST_INSERT_ID.len();
        }
        sql + &self.text[copied..]
    }

    pub fn effect(&self) -> Effect {
        let words = self.words();
        let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
        let assigned = words.iter().skip_while(|&&word| word != "set").take_while(|&&word| word != "where");
        let writes = words.first() != Some(&"select")
            && has(&["insert", "update", "delete", "replace", "truncate", "merge"]);
        if !writes || !has(&["url", "urlinfo"]) {
            Effect::None
        } else if words.windows(2).any(|pair| matches!(pair, ["into" | "update" | "from", "urlinfo"]))
            || assigned.into_iter().any(|word| INDEXED_COLUMNS.contains(word))
        {
            Effect::Edits
        } else {
            Effect::AddsOrDeletes
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statements(dialect: Dialect, script: &str) -> Vec<Statement> {
        let (mut all, mut statement) = (Vec::new(), Statement::default());
        for line in script.lines() {
            if statement.push(line, dialect) {
                all.push(std::mem::take(&mut statement));
            }
        }
        all
    }

    #[test]
    fn a_statement_ends_only_outside_strings_and_comments() {
        let script = "# it's\nSELECT 'é;\n-- b\nGO\n' /* ;\n*/\\g\nSELECT 2; -- it's\nSELECT '\\'\n go ";
        let found = statements(Dialect::Sqlite, script);
        let texts: Vec<_> = found.iter().map(Statement::text).collect();
        assert_eq!(texts, ["SELECT 'é;\n-- b\nGO\n' /* ;\n*/", "SELECT 2", "SELECT '\\'"]);
        assert_eq!(statements(Dialect::MySql, "SELECT '\\';\n';").len(), 1);
    }

    #[test]
    fn the_last_id_is_filled_in_outside_strings() {
        let statement = &statements(Dialect::Sqlite, "SELECT 'é last_insert_id()', LAST_INSERT_ID();")[0];
        assert_eq!(statement.with_last_id(7), "SELECT 'é last_insert_id()', 7");
    }

    #[test]
    fn only_edits_to_what_the_index_holds_have_it_read_everything_again() {
        let effect = |sql| statements(Dialect::Sqlite, sql)[0].effect();
        assert_eq!(effect("SELECT replace(sval, 'a', 'b') FROM urlinfo;"), Effect::None);
        assert_eq!(effect("UPDATE url SET next_index_time=0 WHERE url='a';"), Effect::AddsOrDeletes);
        assert_eq!(effect("UPDATE url SET url='b';"), Effect::Edits);
        assert_eq!(effect("DELETE FROM urlinfo;"), Effect::Edits);
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_damaged_dump_is_split_with_code_and_text_in_step(
            dump in crate::fuzz::mutated(
                "--seed=7\nINSERT INTO url (url,hops) VALUES ('http://h/''é',1);\n\
                 INSERT INTO poisk_content (url_id,content) VALUES(last_insert_id(),X'01FF');\n",
                "'|\"|\\|$$|/*|*/|--|;|\\g|\nGO\n|(|)|,|NULL|last_insert_id()",
            ),
            dialect in proptest::sample::select(&[Dialect::Sqlite, Dialect::MySql][..]),
        ) {
            let mut loader = crate::store::monitor::loader::Loader::default();
            for statement in statements(dialect, &dump.text()) {
                assert_eq!(statement.code.len(), statement.text.len());
                assert!(statement.with_last_id(7).len() <= statement.text.len());
                loader.add(statement.text(), 1, 0);
            }
        }
    }
}
