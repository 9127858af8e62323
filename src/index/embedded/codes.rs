//! Packs text as the numbers of common pieces of it, which OnPair learns from each segment.
//!
//! That takes a third of the room, as zstd does, and any part is read by table look-ups alone.

use onpair::{Config, MaxDictBits, Parser, Threshold};

use super::file::Lazy;
use crate::index::error::{Error, Result};
use crate::index::numbers::{GROUP, push_bits, push_number, take_bits};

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
        let mut pieces = Pieces { bytes: self.parser.dict.bytes().to_vec(), places: Vec::new() };
        pieces.bytes.extend([0; MAX_PIECE_BYTES]);
        for ends in self.parser.dict.offsets().windows(2) {
            push_number(
                &mut pieces.places,
                ends[0] as usize * MAX_PIECE_BYTES + (ends[1] - ends[0] - 1) as usize,
            );
        }
        pieces
    }
}

pub fn push_codes(packed: &mut Vec<u8>, codes: &[u16]) {
    push_bits(packed, codes.iter().map(|&code| code.into()), CODE_BITS);
}

/// What the codes stand for.
#[derive(Default)]
pub struct Pieces<Bytes = Lazy> {
    /// Padded, so that each piece can be copied as one of the greatest length.
    pub bytes: Bytes,
    /// For each piece, its start times the greatest length, plus its length less one.
    pub places: Bytes,
}

impl Pieces {
    /// Appends the text that some codes stand for, or stops once `text` has `enough` bytes.
    pub fn decode(&self, mut packed: &[u8], text: &mut Vec<u8>, enough: usize) -> Result<()> {
        let (mut left, mut codes) = (packed.len() * 8 / usize::from(CODE_BITS), [0; GROUP]);
        let (places, bytes, mut room) =
            (self.places.as_chunks().0, &self.bytes[..], [0; 2 * GROUP * MAX_PIECE_BYTES]);
        while left > 0 && text.len() < enough {
            let (count, mut end) = (left.min(GROUP), 0);
            take_bits(&mut packed, count, CODE_BITS, &mut codes);
            for &code in &codes[..count] {
                let place =
                    places.get(code as usize).map_or(u32::MAX, |&place| u32::from_le_bytes(place)) as usize;
                let Some(padded) =
                    bytes.get(place / MAX_PIECE_BYTES..place / MAX_PIECE_BYTES + MAX_PIECE_BYTES)
                else {
                    return Err(Error::Damaged("a text has an unknown code".into()));
                };
                // The remainder changes nothing, and spares a check.
                room[end % (GROUP * MAX_PIECE_BYTES)..][..MAX_PIECE_BYTES].copy_from_slice(padded);
                end += place % MAX_PIECE_BYTES + 1;
            }
            text.extend_from_slice(&room[..end]);
            left -= count;
        }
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
        let Pieces { bytes, places } = encoder.pieces();
        let pieces = Pieces { bytes: Lazy::new(bytes.into()), places: Lazy::new(places.into()) };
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
