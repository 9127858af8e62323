//! One module a format: bytes in, blocks of text and links out.

mod selector;
pub mod shell;

pub use selector::{Selector, SelectorError};
