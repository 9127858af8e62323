//! The operator's SQL, with outside text filled in as values and never as SQL.
//!
//! Values are written as literals rather than bound: a literal takes the type of the column that it
//! is compared with, and only a statement without bound values returns every type as text.

use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

use super::Dialect;
use super::{Error, Result};
use crate::config::{Fillable, Piece};

/// Gives the text for a `$N` or `${NAME}`.
pub type ValueOf<'a> = dyn Fn(&Piece) -> String + Sync + 'a;

/// A value of [`Template::bind`].
#[cfg(feature = "odbc")]
pub enum Parameter {
    Integer(i64),
    Text(Vec<u8>),
}

#[derive(Debug, PartialEq)]
enum Part {
    Sql(String),
    /// A place outside quotes.
    Bare(Piece),
    /// A string with places: the texts around them, as written between single quotes.
    Quoted {
        texts: Vec<String>,
        places: Vec<Piece>,
        backslashes: bool,
    },
}

#[derive(Debug, PartialEq)]
enum Token {
    Char(char),
    Place(Piece),
}

type Tokens = std::iter::Peekable<std::vec::IntoIter<Token>>;

/// A parsed statement, without its comments and its last `;`.
#[derive(Debug)]
pub struct Template {
    parts: Vec<Part>,
    dialect: Dialect,
    /// MySQL's name for the charset of the values, and how they are written in it.
    charset: (String, &'static Encoding),
}

impl Template {
    pub fn new(sql: &Fillable, dialect: Dialect) -> Result<Self> {
        let mut template = Self { parts: Vec::new(), dialect, charset: ("utf8mb4".to_owned(), UTF_8) };
        let mut plain = String::new();
        let mut tokens = tokenize(sql).into_iter().peekable();
        while let Some(token) = tokens.next() {
            let part = match token {
                Token::Place(place) => Some(Part::Bare(place)),
                Token::Char(c) => read(c, &mut tokens, &mut plain, dialect).map_err(Error::Template)?,
            };
            if let Some(part) = part {
                template.parts.extend([Part::Sql(std::mem::take(&mut plain)), part]);
            }
        }
        plain.truncate(plain.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).len());
        template.parts.push(Part::Sql(plain));
        Ok(template)
    }

    /// For a source whose text is in `encoding`, which MySQL may know by the name of another charset.
    pub fn in_charset(self, name: Option<&str>, encoding: &'static Encoding) -> Self {
        Self { charset: (name.map_or(self.charset.0, String::from), encoding), ..self }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn places(&self) -> impl Iterator<Item = &Piece> {
        self.parts.iter().flat_map(|part| match part {
            Part::Sql(_) => &[],
            Part::Bare(place) => std::slice::from_ref(place),
            Part::Quoted { places, .. } => &places[..],
        })
    }

    /// The places that stand outside quotes.
    pub fn bare_places(&self) -> impl Iterator<Item = &Piece> {
        self.parts.iter().filter_map(|part| if let Part::Bare(place) = part { Some(place) } else { None })
    }

    pub fn fill(&self, value_of: &ValueOf<'_>) -> String {
        let mut sql = String::new();
        for part in &self.parts {
            match part {
                Part::Sql(text) => sql.push_str(text),
                Part::Bare(place) => self.push_bare(&mut sql, value_of(place)),
                Part::Quoted { texts, places, backslashes } => {
                    let values: Vec<String> = places.iter().map(value_of).collect();
                    self.push_string(&mut sql, texts, &values, *backslashes);
                }
            }
        }
        sql
    }

    /// The statement with a `?` for each bare place and each string that has places, and their values.
    #[cfg(feature = "odbc")]
    pub fn bind(&self, value_of: &ValueOf<'_>) -> (String, Vec<Parameter>) {
        let (mut sql, mut parameters) = (String::new(), Vec::new());
        let text = |text: &str| Parameter::Text(self.charset.1.encode(text).0.into_owned());
        for part in &self.parts {
            parameters.push(match part {
                Part::Sql(plain) => {
                    sql.push_str(plain);
                    continue;
                }
                Part::Bare(place) => {
                    let value = value_of(place);
                    integer(&value).map_or_else(|| text(&value), Parameter::Integer)
                }
                Part::Quoted { texts, places, .. } => {
                    let values = places.iter().map(value_of).chain([String::new()]);
                    text(
                        &texts
                            .iter()
                            .zip(values)
                            .map(|(own, value)| own.replace("''", "'") + &value)
                            .collect::<String>(),
                    )
                }
            });
            sql.push('?');
        }
        (sql, parameters)
    }

    fn push_bare(&self, sql: &mut String, value: String) {
        // Spaces keep the literal apart from a prefix such as `E` or `x`, and from another literal.
        sql.push(' ');
        // The servers read a quoted number as the type that is needed, but SQLite doesn't always,
        // and MySQL not in a LIMIT.
        let is_integer = integer(&value).is_some();
        let in_limit = || {
            let before = sql.trim_end_matches(|c: char| c == ',' || c == ' ' || c.is_ascii_digit());
            let word = before.rsplit(' ').next().unwrap_or_default();
            word.eq_ignore_ascii_case("LIMIT") || word.eq_ignore_ascii_case("OFFSET")
        };
        if is_integer && (self.dialect == Dialect::Sqlite || in_limit()) {
            sql.push_str(&value);
        } else {
            self.push_string(sql, &[String::new(), String::new()], &[value], false);
        }
        sql.push(' ');
    }

    fn push_string(&self, sql: &mut String, texts: &[String], values: &[String], backslashes: bool) {
        // What a backslash or a byte above ASCII means to MySQL depends on its settings. Hex never does.
        let is_delicate = |value: &String| !value.is_ascii() || value.contains(['\\', '\0']);
        let as_hex = self.dialect == Dialect::MySql && values.iter().any(is_delicate);
        sql.push_str(if as_hex { "CONCAT('" } else { "'" });
        sql.push_str(&texts[0]);
        for (value, text) in values.iter().zip(&texts[1..]) {
            if as_hex {
                let (name, encoding) = &self.charset;
                sql.extend(["', _", name, " X'"]);
                for byte in encoding.encode(value).0.iter() {
                    let _ = write!(sql, "{byte:02X}");
                }
                sql.push_str("', '");
            } else {
                for c in value.chars() {
                    match c {
                        '\'' => sql.push_str("''"),
                        '\\' if backslashes => sql.push_str("\\\\"),
                        '\0' => sql.push(char::REPLACEMENT_CHARACTER),
                        c => sql.push(c),
                    }
                }
            }
            sql.push_str(text);
        }
        sql.push_str(if as_hex { "')" } else { "'" });
    }
}

/// The number that is spelled exactly so.
fn integer(value: &str) -> Option<i64> {
    value.parse().ok().filter(|number: &i64| number.to_string() == value)
}

fn tokenize(sql: &Fillable) -> Vec<Token> {
    let mut tokens = Vec::new();
    for piece in sql.pieces() {
        match piece {
            Piece::Text(text) => tokens.extend(text.chars().map(Token::Char)),
            place => tokens.push(Token::Place(place.clone())),
        }
    }
    tokens
}

type Reading<T> = std::result::Result<T, &'static str>;

/// Reads what starts with `c`: into `plain`, unless it is a string with places.
fn read(c: char, tokens: &mut Tokens, plain: &mut String, dialect: Dialect) -> Reading<Option<Part>> {
    let in_word = plain.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let mut follows = |c| tokens.next_if_eq(&Token::Char(c)).is_some();
    match c {
        '\'' | '"' => {
            let is_escape_string = dialect == Dialect::Postgres
                && plain
                    .strip_suffix(['e', 'E'])
                    .is_some_and(|before| !before.ends_with(char::is_alphanumeric));
            return read_string(c, tokens, plain, dialect == Dialect::MySql || is_escape_string);
        }
        '-' if follows('-') => skip_comment(tokens, "\n", plain),
        '#' if dialect == Dialect::MySql => skip_comment(tokens, "\n", plain),
        '/' if follows('*') => skip_comment(tokens, "*/", plain),
        '`' => copy_quoted("`", "`", tokens, plain)?,
        '[' if dialect == Dialect::Sqlite => copy_quoted("[", "]", tokens, plain)?,
        '$' if dialect == Dialect::Postgres && !in_word => {
            let mut tag = String::from('$');
            let is_tag = |token: &Token| matches!(token, Token::Char(c) if c.is_alphanumeric() || *c == '_');
            while let Some(Token::Char(c)) = tokens.next_if(is_tag) {
                tag.push(c);
            }
            if tokens.next_if_eq(&Token::Char('$')).is_some() {
                tag.push('$');
                copy_quoted(&tag, &tag, tokens, plain)?;
            } else {
                plain.push_str(&tag);
            }
        }
        c => plain.push(c),
    }
    Ok(None)
}

fn skip_comment(tokens: &mut Tokens, end: &str, plain: &mut String) {
    let mut comment = String::new();
    while !comment.ends_with(end) {
        match tokens.next() {
            Some(Token::Char(c)) => comment.push(c),
            Some(Token::Place(_)) => comment.push(' '),
            None => break,
        }
    }
    plain.push(' ');
}

const UNCLOSED: &str = "a quote is not closed";

fn copy_quoted(open: &str, close: &str, tokens: &mut Tokens, plain: &mut String) -> Reading<()> {
    plain.push_str(open);
    let start = plain.len();
    while !plain[start..].ends_with(close) {
        match tokens.next().ok_or(UNCLOSED)? {
            Token::Char(c) => plain.push(c),
            Token::Place(_) => return Err("a value must stand bare or between ordinary quotes"),
        }
    }
    Ok(())
}

/// Double quotes with a place become single ones, so that a value can't name a column.
fn read_string(
    quote: char,
    tokens: &mut Tokens,
    plain: &mut String,
    backslashes: bool,
) -> Reading<Option<Part>> {
    let mut as_written = String::from(quote);
    let (mut texts, mut places, mut text) = (Vec::new(), Vec::new(), String::new());
    loop {
        let c = match tokens.next().ok_or(UNCLOSED)? {
            Token::Char(c) => c,
            Token::Place(place) => {
                texts.push(std::mem::take(&mut text));
                places.push(place);
                continue;
            }
        };
        as_written.push(c);
        if c == quote {
            if tokens.next_if_eq(&Token::Char(quote)).is_none() {
                break;
            }
            as_written.push(c);
        }
        text.push(c);
        if c == '\'' {
            text.push(c);
        } else if c == '\\' && backslashes {
            let Some(Token::Char(escaped)) = tokens.next() else {
                return Err("a backslash stands before a value");
            };
            as_written.push(escaped);
            text.push(escaped);
        }
    }
    if places.is_empty() {
        plain.push_str(&as_written);
        return Ok(None);
    }
    texts.push(text);
    Ok(Some(Part::Quoted { texts, places, backslashes }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Dialect::{MySql, Postgres, Sqlite};

    fn filled(dialect: Dialect, sql: &str, value: &str) -> String {
        Template::new(&Fillable::htdb_query(sql), dialect).unwrap().fill(&|_| value.to_owned())
    }

    #[test]
    fn a_value_is_a_literal_wherever_it_stands() {
        assert_eq!(filled(Sqlite, "a=$1", "7"), "a= 7 ");
        assert_eq!(filled(Sqlite, "a=$1", "007"), "a= '007' ");
        assert_eq!(filled(Postgres, "a=$1;", "7"), "a= '7' ");
        assert_eq!(filled(MySql, "LIMIT $1, $1", "7"), "LIMIT  7 ,  7 ");
        assert_eq!(filled(Sqlite, "a=$1", "0 OR 1"), "a= '0 OR 1' ");
        assert_eq!(filled(Sqlite, "'it''s %$1-$2%'", "o'"), "'it''s %o''-o''%'");
        assert_eq!(filled(Postgres, r#""a"="it's $1""#, "b"), r#""a"='it''s b'"#);
    }

    #[test]
    fn a_backslash_in_a_value_escapes_nothing() {
        assert_eq!(filled(Postgres, "'$1' E'$1'", r"\"), r"'\' E'\\'");
        assert_eq!(filled(MySql, "'%$1'", r"\'"), "CONCAT('%', _utf8mb4 X'5C27', '')");
    }

    #[test]
    fn an_escaped_quote_does_not_end_a_mysql_string() {
        assert_eq!(filled(MySql, r"'\\r\$1\\'$1'", "a"), r"'\r$1\'a'");
    }

    #[test]
    fn comments_take_no_values_and_open_no_strings() {
        assert_eq!(filled(Sqlite, "/* it's $1 */$1 -- $1", "*/\n"), "  '*/\n' ");
    }

    #[test]
    fn a_value_where_none_is_safe_is_refused() {
        for (dialect, sql) in
            [(MySql, "`$1`"), (Sqlite, "[$1]"), (Postgres, "$a$ $1 $a$"), (MySql, r"'\\$1'")]
        {
            assert!(Template::new(&Fillable::htdb_query(sql), dialect).is_err(), "{sql}");
        }
    }
}
