//! One module a scheme: an address in, a reply out.
