//! What the comparing and the assigning operators compute.

use std::sync::OnceLock;

use super::{Charset, Slip, Trust, Value, escape};
use crate::config::{BadValue, Fillable, Pattern, PatternKind, Piece};
use crate::text::{Wildcard, leading_decimal, leading_integer};

#[derive(Clone, Copy, Debug)]
pub(super) enum Comparison {
    Equal,
    Different,
    EqualWithCase,
    Like,
    Numeric(fn(&f64, &f64) -> bool),
}

impl Comparison {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "IF" => Self::Equal,
            "IFNOT" => Self::Different,
            "IFCS" => Self::EqualWithCase,
            "IFLIKE" => Self::Like,
            "IFLT" => Self::Numeric(f64::lt),
            "IFLE" => Self::Numeric(f64::le),
            "IFGT" => Self::Numeric(f64::gt),
            "IFGE" => Self::Numeric(f64::ge),
            _ => return None,
        })
    }

    pub fn holds(self, value: &str, content: &str) -> bool {
        match self {
            Self::Equal => value.eq_ignore_ascii_case(content),
            Self::Different => !value.eq_ignore_ascii_case(content),
            Self::EqualWithCase => value == content,
            Self::Like => Wildcard::glob(content, true).matches(value),
            Self::Numeric(compare) => compare(&leading_decimal(value), &leading_decimal(content)),
        }
    }
}

/// An operator that gives its variable a new value.
#[derive(Debug)]
pub(super) enum Function {
    Set,
    Increment,
    Decrement,
    Arithmetic(fn(i64, i64) -> i64),
    LowerCase,
    ProperCase,
    FirstCharacter,
    AllButFirst,
    UrlDecode,
    HtmlEncode,
    Substitute(Box<Substitution>),
}

impl Function {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "SET" => Self::Set,
            "INC" => Self::Increment,
            "DEC" => Self::Decrement,
            "ADD" => Self::Arithmetic(i64::saturating_add),
            "SUB" => Self::Arithmetic(i64::saturating_sub),
            "MUL" => Self::Arithmetic(i64::saturating_mul),
            "STRLCASE" => Self::LowerCase,
            "STRPCASE" => Self::ProperCase,
            "STRLEFT" => Self::FirstCharacter,
            "STRBCUT" => Self::AllButFirst,
            "URLDECODE" => Self::UrlDecode,
            "HTMLENCODE" => Self::HtmlEncode,
            _ => return None,
        })
    }

    /// `current` gives the variable's value, for the operators that need it.
    pub fn apply(&self, content: Value, current: impl FnOnce() -> Value, charset: Charset) -> Value {
        let second = content.text().ceil_char_boundary(1);
        let (first, rest) = (|| content.slice(0..second), || content.slice(second..usize::MAX));
        match self {
            Self::Set => content,
            Self::Increment => arithmetic(&current(), i64::saturating_add, &Value::operator("1")),
            Self::Decrement => arithmetic(&current(), i64::saturating_sub, &Value::operator("1")),
            Self::Arithmetic(operation) => arithmetic(&current(), *operation, &content),
            Self::LowerCase => in_case(&content, str::to_lowercase),
            Self::ProperCase => {
                let mut proper = in_case(&first(), str::to_uppercase);
                proper.append(&in_case(&rest(), str::to_lowercase));
                proper
            }
            Self::FirstCharacter => first(),
            Self::AllButFirst => rest(),
            Self::UrlDecode => content.rewritten(|decoded, text, trust| {
                let trust = if trust == Trust::Operator { trust } else { Trust::Outside };
                decoded.push(&charset.decode(&escape::url_decode(&charset.encode(text))), trust);
            }),
            Self::HtmlEncode => content.rewritten(|encoded, text, trust| match trust {
                Trust::Operator => encoded.push(&escape::html(text), trust),
                _ => encoded.push(text, trust.as_html()),
            }),
            Self::Substitute(substitution) => substitution.apply(&content),
        }
    }
}

fn arithmetic(left: &Value, operation: fn(i64, i64) -> i64, right: &Value) -> Value {
    let trust = if left.overall_trust() == Trust::Operator { right.overall_trust() } else { Trust::Outside };
    Value::new(operation(leading_integer(left.text()), leading_integer(right.text())).to_string(), trust)
}

fn in_case(value: &Value, convert: fn(&str) -> String) -> Value {
    value.rewritten(|converted, text, trust| converted.push(&convert(text), trust))
}

/// The `MATCH` and `RESULT` of an `EREG`.
#[derive(Debug)]
pub(super) struct Substitution {
    expression: String,
    /// Compiling costs more than a whole page, so it waits for the first use.
    pattern: OnceLock<Result<Pattern, BadValue>>,
    result: Fillable,
    offset: usize,
}

impl Substitution {
    pub fn new(expression: &str, result: &str, offset: usize) -> Self {
        Self {
            expression: expression.into(),
            pattern: OnceLock::new(),
            result: Fillable::with_groups(result),
            offset,
        }
    }

    fn pattern(&self) -> Result<&Pattern, &BadValue> {
        self.pattern.get_or_init(|| Pattern::new(PatternKind::Regex, &self.expression, false)).as_ref()
    }

    pub fn slip(&self) -> Option<Slip> {
        self.pattern().err().map(|error| Slip::new(self.offset, error.to_string()))
    }

    fn apply(&self, content: &Value) -> Value {
        let mut result = Value::default();
        let Some(groups) = self.pattern().ok().and_then(|pattern| pattern.groups(content.text())) else {
            return result;
        };
        for piece in self.result.pieces() {
            match piece {
                Piece::Text(text) => result.push(text, Trust::Operator),
                Piece::Number(number) => result.append(&content.slice(groups.span(*number))),
                Piece::Variable(_) => {}
            }
        }
        result
    }
}
