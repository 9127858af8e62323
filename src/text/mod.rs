//! Words, folding and stems: the same code for indexing, queries and highlighting.

mod decimal;
mod eight;
mod fold;
mod marked;
mod names;
mod number;
mod stem;
mod wildcard;
mod words;

pub use decimal::decimal_word;
pub use fold::{CaseFolding, without_accents};
pub use marked::Marked;
pub use names::{camel_case_parts, is_tied_to_next, symbol_name, zero_width_parts};
pub use number::{leading_decimal, leading_integer};
pub use stem::Stemmer;
pub use wildcard::Wildcard;
pub use words::{Analyzer, TextSettings, Token, Words, is_hangul};
