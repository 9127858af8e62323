//! The `INSERT` statements of a dump. Poisk reads them itself, so that they mean the same on every database.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub struct Insert {
    /// In lower case, as are the columns.
    pub table: String,
    pub columns: Vec<(String, Literal)>,
}

#[derive(Debug, PartialEq)]
pub enum Literal {
    /// A string, hex string or number. NULL is empty.
    Bytes(Vec<u8>),
    LastInsertId,
}

impl Insert {
    /// Reads `INSERT INTO table (columns) VALUES (literals)`. With `escapes`, a backslash in a string must
    /// start one of the escapes that MySQL's client library writes.
    pub fn parse(statement: &str, escapes: bool) -> Option<Self> {
        static HEAD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)^\s*INSERT\s+INTO\s+\w+\s*\([\w\s,]+\)\s*VALUES\s*\(")
                .expect("a valid expression")
        });
        let (head, mut rest) = statement.split_at(HEAD.find(statement)?.end());
        let head = head.to_ascii_lowercase();
        let (start, names) = head.split_once(')')?.0.split_once('(')?;
        let mut columns = Vec::new();
        for name in names.split(',') {
            if !columns.is_empty() {
                rest = rest.strip_prefix(',')?;
            }
            let (value, after) = literal(rest.trim_start(), escapes)?;
            columns.push((name.trim().to_owned(), value));
            rest = after.trim_start();
        }
        let table = start.split_whitespace().next_back()?.to_owned();
        (rest.trim_end() == ")").then_some(Self { table, columns })
    }

    pub fn take(&mut self, column: &str) -> Option<Literal> {
        let place = self.columns.iter().position(|(name, _)| name == column)?;
        Some(self.columns.swap_remove(place).1)
    }

    pub fn take_bytes(&mut self, column: &str) -> Option<Vec<u8>> {
        if let Literal::Bytes(bytes) = self.take(column)? { Some(bytes) } else { None }
    }
}

fn literal(text: &str, escapes: bool) -> Option<(Literal, &str)> {
    let after = |prefix: &str| {
        text.split_at_checked(prefix.len()).filter(|it| it.0.eq_ignore_ascii_case(prefix)).map(|it| it.1)
    };
    let (bytes, rest) = if let Some(rest) = after("last_insert_id()") {
        return Some((Literal::LastInsertId, rest));
    } else if let Some(rest) = after("NULL") {
        (Vec::new(), rest)
    } else if let Some(rest) = after("'") {
        string(rest, escapes)?
    } else if let Some(rest) = after("X'") {
        let (digits, rest) = rest.split_once('\'')?;
        (hex(digits)?, rest)
    } else {
        let (number, rest) = text.split_at(text.find([',', ')'])?);
        number.trim().parse::<f64>().ok()?;
        (number.trim().into(), rest)
    };
    Some((Literal::Bytes(bytes), rest))
}

fn hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

fn string(text: &str, escapes: bool) -> Option<(Vec<u8>, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        value.push(match chars.next()? {
            '\'' if chars.as_str().starts_with('\'') => chars.next()?,
            '\'' => return Some((value.into_bytes(), chars.as_str())),
            '\\' if escapes => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                '0' | 'Z' => ' ',
                c @ ('\\' | '\'' | '"') => c,
                _ => return None,
            },
            c => c,
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::store::dump::text_literal;

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn any_dumped_text_is_one_line_and_is_read_back(text in r"[a'\\,); \n\r\x00é-]{0,12}") {
            let statement = format!("insert into T (a, B) values({0},{0})", text_literal(&text));
            prop_assert_eq!(statement.lines().count(), 1);
            prop_assert_eq!(Insert::parse(&statement, false).unwrap().take_bytes("b").unwrap(), text.as_bytes());
        }

        #[test]
        fn no_values_cause_a_panic(values in r"([X'\\,)(0é ]|NULL){0,12}", escapes: bool) {
            Insert::parse(&format!("INSERT INTO t (a,b) VALUES ({values}"), escapes);
        }
    }

    #[test]
    fn only_mysqls_own_escapes_are_read_as_such() {
        let text = |literal: &str| {
            Insert::parse(&format!("INSERT INTO t (a) VALUES ({literal})"), true)?.take_bytes("a")
        };
        assert_eq!(text(r"'It\'s a\\b'").unwrap(), br"It's a\b");
        assert_eq!(text(r"'C:\temp'"), None);
    }

    #[test]
    fn expressions_and_further_rows_are_left_to_the_database() {
        for values in ["(1+1)", "(1),(2)", "(1,2)", "('a'||'b')"] {
            assert_eq!(Insert::parse(&format!("INSERT INTO t (a) VALUES {values}"), false), None);
        }
    }
}
