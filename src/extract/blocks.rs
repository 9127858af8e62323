//! Gathers text into blocks, folding its white space as it arrives.

use crate::document::{Block, Role, Section};

/// Most pieces of this size have nothing to fold, and are copied at once.
const PIECE_BYTES: usize = 64;

/// The text of one section while a document is read.
#[derive(Debug, Default)]
pub(super) struct Blocks {
    /// Bytes, since a tokenizer may hand over a character in two parts. A space follows each block.
    text: Vec<u8>,
    ended: Vec<Block>,
}

impl Blocks {
    /// Adds UTF-8 text to the open block. Controls and no-break spaces count as white space.
    pub fn write(&mut self, mut bytes: &[u8]) {
        if self.at_gap() {
            bytes = bytes.trim_ascii_start();
        }
        while !bytes.is_empty() {
            let piece;
            (piece, bytes) = bytes.split_at(bytes.len().min(PIECE_BYTES));
            if needs_folding(piece) || (piece[0] <= b' ' && self.at_gap()) {
                self.fold(piece);
            } else {
                self.text.extend(piece.iter().map(|&byte| byte.max(b' ')));
            }
        }
    }

    fn fold(&mut self, bytes: &[u8]) {
        let (mut end, mut at_gap) = (self.text.len(), self.at_gap());
        self.text.resize(end + bytes.len(), 0);
        let text = &mut self.text[..];
        for &(mut byte) in bytes {
            if byte == 0xA0 && end > 0 && text[end - 1] == 0xC2 {
                end -= 1;
                (byte, at_gap) = (b' ', end == 0 || text[end - 1] == b' ');
            }
            // Writing first and then deciding whether to advance leaves no branch to mispredict.
            let blank = byte <= b' ';
            text[end] = byte.max(b' ');
            end += usize::from(!(blank & at_gap));
            at_gap = blank;
        }
        self.text.truncate(end);
    }

    /// Ends the word that is being written.
    pub fn gap(&mut self) {
        if !self.at_gap() {
            self.text.push(b' ');
        }
    }

    /// No word is being written.
    pub fn at_gap(&self) -> bool {
        self.text.last().is_none_or(|&byte| byte == b' ')
    }

    /// Whether the open block has text.
    pub fn in_block(&self) -> bool {
        self.text.len() > self.block_start()
    }

    fn block_start(&self) -> usize {
        self.ended.last().map_or(0, |block| block.end as usize + 1)
    }

    /// Ends the open block, unless it is empty.
    pub fn end_block(&mut self, role: Role, anchor: Option<Box<str>>) {
        if self.in_block() {
            self.gap();
            self.ended.push(Block { end: (self.text.len() - 1) as u32, role, anchor });
        }
    }

    /// Adds a whole block of ordinary text.
    pub fn add(&mut self, text: &str) {
        self.write(text.as_bytes());
        self.end_block(Role::Text, None);
    }

    /// The place where the next text will go.
    pub fn position(&self) -> usize {
        self.text.len()
    }

    /// What has been written since a position, trimmed.
    pub fn since(&self, position: usize) -> &[u8] {
        self.text.get(position..).unwrap_or_default().trim_ascii()
    }

    /// Takes back what has been written to the open block since a position.
    pub fn rewind(&mut self, position: usize) {
        self.text.truncate(position.max(self.block_start()));
    }

    /// The text of the first block that has this role.
    pub fn first(&self, role: Role) -> Option<&str> {
        let number = self.ended.iter().position(|block| block.role == role)?;
        let start = self.ended[..number].last().map_or(0, |before| before.end as usize + 1);
        str::from_utf8(&self.text[start..self.ended[number].end as usize]).ok()
    }

    /// The blocks that have ended.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.ended
    }

    /// Moves all the blocks of `other` here.
    pub fn append(&mut self, other: Self) {
        if self.text.is_empty() { *self = other } else { self.append_chosen(other, |_| true) }
    }

    /// Moves the blocks of `other` here whose numbers are chosen.
    pub fn append_chosen(&mut self, other: Self, chosen: impl Fn(usize) -> bool) {
        let mut start = 0;
        for (number, Block { end, role, anchor }) in other.ended.into_iter().enumerate() {
            if chosen(number) {
                self.text.extend_from_slice(&other.text[start..end as usize]);
                self.end_block(role, anchor);
            }
            start = end as usize + 1;
        }
    }

    /// The blocks that have ended, as a section with no name or number yet.
    pub fn finish(mut self) -> Section {
        self.text.truncate(self.block_start().saturating_sub(1));
        let text = String::from_utf8(self.text).expect("blocks end between characters of UTF-8 text");
        Section { text, blocks: self.ended, ..Section::default() }
    }
}

/// Whether blanks are in a row, or a no-break space may be there. It has no branch, to be vectorized.
fn needs_folding(bytes: &[u8]) -> bool {
    let pairs = bytes.iter().zip(&bytes[1..]);
    pairs.fold(bytes[0] == 0xA0, |found, (&first, &second)| {
        found | (first.max(second) <= b' ') | (second == 0xA0)
    })
}

/// The longest start of `text` that has whole characters and at most `length` bytes, trimmed.
pub(super) fn cut(text: &str, length: usize) -> &str {
    text[..text.floor_char_boundary(length)].trim_ascii_end()
}

/// `text` as a block would have it.
pub(super) fn folded(text: &[u8]) -> String {
    let mut blocks = Blocks::default();
    blocks.write(text);
    blocks.end_block(Role::Text, None);
    blocks.finish().text
}

#[cfg(test)]
mod tests {
    use super::{Blocks, cut, folded};
    use crate::document::Role;

    #[test]
    fn controls_and_no_break_spaces_fold_like_spaces() {
        assert_eq!(folded("\u{a0} a\r\n\0b\u{a0}\u{a0}Р \u{a0}à\t".as_bytes()), "a b Р à");
    }

    #[test]
    fn blanks_fold_wherever_a_long_text_has_them() {
        for length in 1..150 {
            let word = "a".repeat(length);
            assert_eq!(
                folded(format!("{word} \n{word}\u{a0}{word}\t{word}").as_bytes()),
                [&*word; 4].join(" ")
            );
        }
    }

    #[test]
    fn a_character_may_arrive_in_parts() {
        let mut blocks = Blocks::default();
        "ц\u{a0}ы".bytes().for_each(|byte| blocks.write(&[byte]));
        blocks.end_block(Role::Text, None);
        assert_eq!(blocks.finish().text, "ц ы");
    }

    #[test]
    fn a_cut_keeps_characters_whole() {
        assert_eq!([cut("цапля", 5), cut("a b", 2), cut("ab", 9)], ["ца", "a", "ab"]);
    }
}
