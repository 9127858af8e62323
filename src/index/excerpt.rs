//! Chooses the pieces of a text that show its matches best, reading only those pieces.

use std::ops::{Range, RangeInclusive};

use super::ExcerptSettings;
use super::error::Result;
use crate::text::Analyzer;

/// A checkpoint is the first byte of every so many words.
pub const CHECKPOINT_STRIDE: u32 = 32;
const MAX_PIECES: usize = 4;
/// The most words from the first match of a piece to its last.
const MAX_PIECE_SPAN: u32 = 24;
const USUAL_WORD_CHARS: usize = 6;
const MAX_CHAR_BYTES: usize = 4;
/// What is read for a character of padding. Where characters take more, each also says more.
const PADDING_CHAR_BYTES: usize = 2;
/// Bounds what is read where the words lie far apart.
const MAX_SPAN_BYTES: usize = 64 << 10;

/// A text that can be read in parts.
pub trait Text {
    fn length(&self) -> usize;
    fn checkpoint(&self, number: usize) -> Option<usize>;
    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>>;

    /// The whole characters within a range.
    fn read(&self, range: Range<usize>) -> Result<Piece> {
        let end = range.end.min(self.length());
        let start = range.start.min(end);
        let mut bytes = self.bytes(start..end)?;
        let cut_off = bytes.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
        bytes.drain(..cut_off);
        let text = String::from_utf8(bytes).unwrap_or_else(|error| {
            str::from_utf8(&error.as_bytes()[..error.utf8_error().valid_up_to()]).unwrap_or_default().into()
        });
        Ok(Piece { start: start + cut_off, text })
    }
}

/// A part of a text.
#[derive(Debug)]
pub struct Piece {
    start: usize,
    pub text: String,
}

impl Piece {
    fn end(&self) -> usize {
        self.start + self.text.len()
    }

    fn part(&self, range: Range<usize>) -> Self {
        Self { start: self.start + range.start, text: self.text[range].to_owned() }
    }
}

/// A query word in the text.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub position: u32,
    /// Which word of the query; neighbours there have neighbouring numbers.
    pub word: usize,
    /// How much showing it tells the visitor.
    pub worth: f32,
}

/// An excerpt before it is highlighted.
pub struct Passage {
    pub text: String,
    /// Where the best match starts in the whole text.
    pub best_match: Option<usize>,
}

/// `sightings` are in the order of the text.
pub fn passage(
    text: &impl Text,
    mut sightings: Vec<Sighting>,
    analyzer: &Analyzer,
    settings: &ExcerptSettings,
) -> Result<Passage> {
    let ExcerptSettings { size, padding, .. } = *settings;
    let padding = padding.min(size / 2);
    let (mut pieces, mut best_match, mut shown, mut room) = (Vec::new(), None, 0, size);
    while !sightings.is_empty()
        && (pieces.is_empty() || (pieces.len() < MAX_PIECES && room > padding * 3 / 2))
    {
        let padding = padding.min(room / 2);
        let span = ((room - padding) / USUAL_WORD_CHARS).min(MAX_PIECE_SPAN as usize) as u32;
        let (positions, words) = best_window(&sightings, span, shown);
        let (piece, first_match) = cut_around(text, &positions, analyzer, padding, room)?;
        room = room.saturating_sub(piece.text.chars().count());
        shown |= words;
        best_match.get_or_insert(first_match);
        pieces.push(piece);
        let margin = (padding / USUAL_WORD_CHARS) as u32;
        let covered = positions.start().saturating_sub(margin)..=positions.end().saturating_add(margin);
        sightings.retain(|sighting| !covered.contains(&sighting.position));
    }
    if pieces.is_empty() || text.length() <= size.saturating_mul(MAX_CHAR_BYTES) {
        let start = text.read(0..size.saturating_add(1).saturating_mul(MAX_CHAR_BYTES))?;
        let end = end_within(&start.text, 0, size);
        if pieces.is_empty() || end == text.length() {
            pieces = vec![start.part(0..end)];
        }
    }
    Ok(Passage { text: join(pieces, text.length()), best_match })
}

/// The positions, at most `span` apart, that hold the most of what `shown` lacks; and their words.
fn best_window(sightings: &[Sighting], span: u32, shown: u64) -> (RangeInclusive<u32>, u64) {
    let (mut best_worth, mut best) = (f32::MIN, (0..=0, 0));
    for (at, first) in sightings.iter().enumerate() {
        let (mut worth, mut words, mut last, mut previous) = (0.0, 0, first.position, first);
        for sighting in sightings[at..].iter().take_while(|next| next.position - first.position <= span) {
            let bit = 1 << (sighting.word % 64);
            let as_typed = sighting.position == previous.position + 1 && sighting.word == previous.word + 1;
            if words & bit == 0 || as_typed {
                let news = if (shown | words) & bit == 0 { 1.0 } else { 0.1 };
                worth += sighting.worth * news * if as_typed { 1.5 } else { 1.0 };
                last = sighting.position;
            }
            words |= bit;
            previous = sighting;
        }
        worth /= 1.0 + (last - first.position) as f32 / 200.0;
        if worth > best_worth {
            (best_worth, best) = (worth, (first.position..=last, words));
        }
    }
    best
}

/// The words at `positions` with their surroundings, and the byte at which the first starts.
fn cut_around(
    text: &impl Text,
    positions: &RangeInclusive<u32>,
    analyzer: &Analyzer,
    padding: usize,
    room: usize,
) -> Result<(Piece, usize)> {
    let checkpoint = positions.start() / CHECKPOINT_STRIDE;
    let from = text.checkpoint(checkpoint as usize).unwrap_or(text.length());
    let to = text.checkpoint((positions.end() / CHECKPOINT_STRIDE) as usize + 1).unwrap_or(text.length());
    let margin = padding.saturating_add(1).saturating_mul(PADDING_CHAR_BYTES);
    let to = to.min(from + MAX_SPAN_BYTES).saturating_add(margin.saturating_mul(2));
    let around = text.read(from.saturating_sub(margin)..to)?;

    let skipped = around.text.ceil_char_boundary(from.saturating_sub(around.start));
    let mut words = analyzer.words(&around.text[skipped..]);
    words.skip(positions.start() % CHECKPOINT_STRIDE);
    let mut matched = skipped..skipped;
    for position in positions.clone() {
        let Some(token) = words.next_word() else { break };
        if position == *positions.start() {
            matched.start = skipped + token.span.start;
        }
        matched.end = skipped + token.span.end;
    }

    let chars = |range: Range<usize>| around.text[range].chars().count();
    let spare = room.saturating_sub(chars(matched.clone()));
    // What was read may begin or end in the middle of a word, so its outermost characters stay out.
    let before = if around.start == 0 { usize::MAX } else { chars(0..matched.start).saturating_sub(1) };
    let start = start_within(&around.text, matched.start, padding.min(spare / 2).min(before));
    let after = spare.min(2 * padding).saturating_sub(chars(start..matched.start));
    let ends_text = around.end() == text.length();
    let after =
        if ends_text { after } else { after.min(chars(matched.end..around.text.len()).saturating_sub(1)) };
    let end = end_within(&around.text, matched.end, after);
    Ok((around.part(start..end), around.start + matched.start))
}

/// Where to begin, at most `chars` before `at`: at the start of its block, else of a sentence, else of a word.
fn start_within(text: &str, at: usize, chars: usize) -> usize {
    let before = &text[..at];
    let far = match at.checked_sub(chars.saturating_add(1)) {
        Some(far) if before.as_bytes()[far..].is_ascii() => Some((far, far + 1)),
        _ => before.char_indices().rev().nth(chars).map(|(far, c)| (far, far + c.len_utf8())),
    };
    let reach = far.map_or(0, |(far, _)| far);
    let within = &before[reach..];
    match (within.rfind('\n'), far) {
        (Some(line_end), _) => reach + line_end + 1,
        (None, None) => 0,
        (None, Some((_, next))) => {
            let sentence = within.find(". ").map(|stop| stop + 1);
            sentence.or_else(|| within.find(' ')).map_or(next, |space| reach + space + 1)
        }
    }
}

/// Where to end, at most `chars` after `at`: after a whole word, if there is a space.
fn end_within(text: &str, at: usize, chars: usize) -> usize {
    let after = &text[at..];
    let mut rest = after.chars();
    let Some(last) = rest.nth(chars) else { return text.len() };
    let end = after.len() - rest.as_str().len();
    at + after[..end].rfind([' ', '\n']).unwrap_or(end - last.len_utf8())
}

fn join(mut pieces: Vec<Piece>, length: usize) -> String {
    pieces.sort_by_key(|piece| piece.start);
    let (mut text, mut done) = (String::with_capacity(pieces.iter().map(|it| it.text.len() + 10).sum()), 0);
    for piece in &pieces {
        match piece.start.saturating_sub(done) {
            0 => {}
            _ if text.is_empty() => text.push_str("… "),
            1 => text.push(' '),
            _ => text.push_str(" … "),
        }
        text.push_str(piece.text.get(done.saturating_sub(piece.start)..).unwrap_or(""));
        done = done.max(piece.end());
    }
    if done < length && !text.is_empty() {
        text.push_str(" …");
    }
    text.replace('\n', " ")
}
