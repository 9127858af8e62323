//! Finds bytes in a template or a page. The `memchr` crate's usual functions first ask the processor what it
//! can do, which in a virtual machine costs a CGI run more than all its scanning.

pub use memchr::arch::all::memchr::{One, Three, Two};
