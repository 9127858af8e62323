//! One module a format: bytes in, blocks of text and links out.
