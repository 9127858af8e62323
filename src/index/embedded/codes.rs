//! Packs text as the numbers of common pieces of it, which OnPair learns from each segment.
//!
//! That takes a third of the room, as zstd does, and any part is read by table look-ups alone.

use onpair::{Config, MaxDictBits, Parser, Threshold};
use tantivy::directory::OwnedBytes;
use tantivy_bitpacker::{BitPacker, BitUnpacker};

use crate::index::error::{Error, Result};
use crate::index::numbers::push_number;

/// More pieces would gain nothing on a site, and cost a CGI run more page faults.
const CODE_BITS: u8 = 14;
/// The share of a sample that is read, in random parts.
const LEARNT_SHARE: f64 = 0.3;
const MAX_PIECE_BYTES: usize = onpair::MAX_TOKEN_SIZE;

pub struct Encoder {
    parser: Parser,
    codes: Vec<u16>,
    code_ends: Vec<u32>,
}

impl Encoder {
    pub fn learn(sample: &[&[u8]]) -> Self {
        let config = Config {
            max_dict_bits: MaxDictBits::new(CODE_BITS).expect("within OnPair's range"),
            threshold: Threshold::new(LEARNT_SHARE).expect("a share"),
            ..Config::default()
        };
        Self { parser: Parser::train_rows(sample, config), codes: Vec::new(), code_ends: Vec::new() }
    }

    /// The codes of each text. Many at a time are three times as fast as one.
    pub fn encode(&mut self, texts: &[&[u8]]) -> impl Iterator<Item = &[u16]> + use<'_> {
        self.parser.parse_rows_into(texts, &mut self.codes, &mut self.code_ends);
        self.code_ends.windows(2).map(|ends| &self.codes[ends[0] as usize..ends[1] as usize])
    }

    pub fn pieces(&self) -> Pieces<Vec<u8>> {
        let mut pieces = Pieces { bytes: self.parser.dict.bytes().to_vec(), starts: Vec::new() };
        pieces.bytes.extend([0; MAX_PIECE_BYTES]);
        self.parser.dict.offsets().iter().for_each(|&start| push_number(&mut pieces.starts, start as usize));
        pieces
    }
}

pub fn push_codes(packed: &mut Vec<u8>, codes: &[u16]) {
    let mut packer = BitPacker::new();
    (codes.iter().try_for_each(|&code| packer.write(code.into(), CODE_BITS, packed)))
        .and_then(|()| packer.flush(packed))
        .expect("writing to memory can't fail");
}

/// What the codes stand for.
#[derive(Default)]
pub struct Pieces<Bytes = OwnedBytes> {
    /// Padded, so that each piece can be copied as one of the greatest length.
    pub bytes: Bytes,
    /// Of each piece, and then the end of the last.
    pub starts: Bytes,
}

impl Pieces {
    /// Appends the text that some codes stand for, or stops once `text` has `enough` bytes.
    pub fn decode(&self, packed: &[u8], text: &mut Vec<u8>, enough: usize) -> Result<()> {
        let (starts, unpacker) = (self.starts.as_chunks().0, BitUnpacker::new(CODE_BITS));
        let (codes, mut end) = (packed.len() * 8 / usize::from(CODE_BITS), text.len());
        text.resize(enough.max(end).min(end + codes * MAX_PIECE_BYTES) + MAX_PIECE_BYTES, 0);
        for at in 0..codes as u32 {
            let Some(room) = text.get_mut(end..).and_then(<[u8]>::first_chunk_mut) else { break };
            let code = unpacker.get(at, packed) as usize;
            let piece = starts.get(code..code + 2).and_then(|starts| {
                let [start, next] = [0, 1].map(|at| u32::from_le_bytes(starts[at]) as usize);
                Some((self.bytes.get(start..)?.first_chunk::<MAX_PIECE_BYTES>()?, next.checked_sub(start)?))
            });
            let Some((padded, length)) = piece else {
                return Err(Error::Damaged("a text has an unknown code".into()));
            };
            *room = *padded;
            end += length;
        }
        text.truncate(end);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_and_a_known_text_shrinks() {
        let known = "The grey heron stands in the reeds. ".repeat(40);
        let unknown: Vec<u8> = (0..=255).collect();
        let mut encoder = Encoder::learn(&vec![known.as_bytes(); 20]);
        let Pieces { bytes, starts } = encoder.pieces();
        let pieces = Pieces { bytes: OwnedBytes::new(bytes), starts: OwnedBytes::new(starts) };
        for text in [known.as_bytes(), &unknown, b"x", b""] {
            let (mut packed, mut unpacked) = (Vec::new(), Vec::new());
            encoder.encode(&[text]).for_each(|codes| push_codes(&mut packed, codes));
            pieces.decode(&packed, &mut unpacked, usize::MAX).unwrap();
            assert_eq!(unpacked, text);
            assert!(text != known.as_bytes() || packed.len() < known.len() / 3);
        }
        assert!(pieces.decode(&[0xff; 7], &mut Vec::new(), usize::MAX).is_err());
    }
}
