//! Content codings, unpacked within a limit.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use super::Error;
use crate::config;

/// Real replies have one coding, and misconfigured ones two.
const MOST_CODINGS: usize = 3;

#[derive(Debug)]
pub struct Unpacked<'b> {
    pub bytes: Cow<'b, [u8]>,
    /// The limit cut it, or the packed data ended early.
    pub truncated: bool,
}

/// Removes the codings that a `Content-Encoding` header lists, keeping at most `limit` bytes.
pub fn unpack<'b>(codings: &str, bytes: &'b [u8], limit: usize) -> Result<Unpacked<'b>, Error> {
    let mut unpacked = Unpacked { bytes: Cow::Borrowed(bytes), truncated: false };
    let codings = codings.to_ascii_lowercase();
    let applied = codings.rsplit(',').map(str::trim).filter(|name| !is_no_coding(name));
    for (count, coding) in applied.enumerate().filter(|_| !bytes.is_empty()) {
        let decoder = decoder(coding, &unpacked.bytes).filter(|_| count < MOST_CODINGS);
        let decoder = decoder.ok_or_else(|| Error::UnknownCoding(codings.clone()))?;
        let mut plain = Vec::new();
        match decoder.take((limit as u64).saturating_add(1)).read_to_end(&mut plain) {
            Err(cause) if plain.is_empty() => return Err(Error::Damaged { coding: coding.into(), cause }),
            result => unpacked.truncated |= result.is_err() || plain.len() > limit,
        }
        plain.truncate(limit);
        unpacked.bytes = Cow::Owned(plain);
    }
    Ok(unpacked)
}

/// Scripts put a charset or a mail's encoding in that header by mistake, and browsers let them.
fn is_no_coding(name: &str) -> bool {
    match name {
        "gzip" | "br" => false,
        "" | "identity" | "none" | "7bit" | "8bit" | "binary" => true,
        _ => config::charset(name).is_some(),
    }
}

fn decoder<'b>(coding: &str, bytes: &'b [u8]) -> Option<Box<dyn Read + 'b>> {
    let is_zlib = matches!(*bytes, [a, b, ..] if a & 0x0F == 8 && u16::from_be_bytes([a, b]) % 31 == 0);
    Some(match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(bytes)),
        "deflate" | "compress" | "x-compress" if is_zlib => Box::new(ZlibDecoder::new(bytes)),
        // Some servers leave out the zlib wrapper, and browsers let them.
        "deflate" => Box::new(DeflateDecoder::new(bytes)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(bytes, 1 << 15)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::Compression;
    use flate2::bufread::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::unpack;

    fn all(mut packer: impl Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        packer.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        all(GzEncoder::new(bytes, Compression::fast()))
    }

    #[test]
    fn codings_come_off_in_reverse_order() {
        let zlib = all(ZlibEncoder::new(&b"reed"[..], Compression::fast()));
        let bare = all(DeflateEncoder::new(&b"reed"[..], Compression::fast()));
        for (coding, bytes) in [("deflate", &zlib), ("deflate", &bare), ("deflate, X-Gzip", &gzip(&zlib))] {
            assert_eq!(*unpack(coding, bytes, 100).unwrap().bytes, *b"reed", "{coding}");
        }
    }

    #[test]
    fn a_charset_is_no_coding() {
        assert_eq!(*unpack("UTF-8", b"reed", 100).unwrap().bytes, *b"reed");
        assert_eq!(*unpack("gzip, binary", &gzip(b"reed"), 100).unwrap().bytes, *b"reed");
    }

    #[test]
    fn a_bomb_is_cut_at_the_limit() {
        let bomb = gzip(&[b'a'; 100_000]);
        let unpacked = unpack("gzip", &bomb, 10).unwrap();
        assert_eq!((unpacked.bytes.len(), unpacked.truncated), (10, true));
    }

    #[test]
    fn the_start_of_a_cut_stream_is_kept() {
        let packed = gzip(b"reed and sedge");
        let unpacked = unpack("gzip", &packed[..packed.len() - 4], 100).unwrap();
        assert!(unpacked.truncated && unpacked.bytes.starts_with(b"reed"));
    }

    #[test]
    fn an_unknown_coding_is_gone_and_a_damaged_one_temporary() {
        assert_eq!(unpack("rot13", b"x", 100).unwrap_err().status(), 415);
        assert_eq!(unpack("gzip", b"not packed at all", 100).unwrap_err().status(), 503);
    }
}
