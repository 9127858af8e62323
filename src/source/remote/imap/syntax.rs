//! IMAP's responses, strings and folder names.

use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use crate::source::Failure;
use crate::source::remote::wire::{Wire, number, printable, words};

/// The room for a response, besides the message that it may carry.
const MAX_RESPONSE: usize = 256 << 10;
const NAME_BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);

/// The words of one response, each with the number of parentheses around it.
#[derive(Default)]
pub struct Response {
    words: Vec<(usize, Word)>,
    depth: usize,
}

#[derive(Debug, PartialEq)]
enum Word {
    Atom(Vec<u8>),
    /// Quoted, or a literal.
    Text(Vec<u8>),
}

pub struct Folder {
    /// In modified UTF-7.
    pub name: String,
    pub delimiter: String,
    /// Else it only holds other folders.
    pub has_messages: bool,
}

impl Response {
    pub async fn read(wire: &mut Wire, message_length: usize) -> Result<Self, Failure> {
        let (mut response, mut room) = (Self::default(), MAX_RESPONSE.saturating_add(message_length));
        loop {
            let line = wire.line().await?;
            let is_prose = response.words.is_empty() && ends_in_prose(&line);
            let Some((before, length)) = announced_literal(&line).filter(|_| !is_prose) else {
                response.push_words(&line);
                return Ok(response);
            };
            response.push_words(before);
            // A short word takes more room than it did on its line.
            let cost = length.saturating_add(line.len() * size_of::<(usize, Word)>());
            room = room.checked_sub(cost).ok_or_else(|| Failure::unavailable("the server sent too much"))?;
            response.words.push((response.depth, Word::Text(wire.exactly(length).await?)));
        }
    }

    fn push_words(&mut self, mut line: &[u8]) {
        while let [first, rest @ ..] = line {
            match first {
                b' ' => line = rest,
                b'(' => (self.depth, line) = (self.depth + 1, rest),
                b')' => (self.depth, line) = (self.depth.saturating_sub(1), rest),
                b'"' => {
                    let text;
                    (text, line) = unquote(rest);
                    self.words.push((self.depth, Word::Text(text)));
                }
                _ => {
                    let end = line.iter().position(|byte| b" ()".contains(byte)).unwrap_or(line.len());
                    self.words.push((self.depth, Word::Atom(line[..end].to_vec())));
                    line = &line[end..];
                }
            }
        }
    }

    fn at_depth(&self, depth: usize) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(move |word| word.0 == depth).map(|(_, word)| word)
    }

    pub fn is(&self, place: usize, atom: &str) -> bool {
        self.words.get(place).is_some_and(|(_, word)| word.is(atom))
    }

    pub fn has(&self, atom: &str) -> bool {
        self.words.iter().any(|(_, word)| word.is(atom))
    }

    /// From `* OK [UIDVALIDITY 7]`.
    pub fn validity(&self) -> Option<u64> {
        let (_, digits) = self.words.get(3).filter(|_| self.is(2, "[UIDVALIDITY"))?;
        number(digits.bytes().strip_suffix(b"]")?)
    }

    /// From `* 7 EXISTS`.
    pub fn message_count(&self) -> Option<u64> {
        number(self.words.get(1).filter(|_| self.is(2, "EXISTS"))?.1.bytes())
    }

    /// The place of the value of one item of `* 7 FETCH (ITEM VALUE …)`. There may be others, unasked.
    fn fetched(&self, is_item: impl Fn(&Word) -> bool) -> Option<usize> {
        let is_own = |pair: &[(usize, Word)]| pair[0].0 == 1 && is_item(&pair[0].1);
        Some(self.words.windows(2).position(is_own).filter(|_| self.is(2, "FETCH"))? + 1)
    }

    pub fn fetched_uid(&self) -> Option<u64> {
        number(self.words[self.fetched(|item| item.is("UID"))?].1.bytes())
    }

    /// A message that has just been deleted has `NIL`, or nothing.
    pub fn into_body(mut self) -> Option<Vec<u8>> {
        match self.words.swap_remove(self.fetched(|item| item.is("BODY[]<0>") || item.is("BODY[]"))?) {
            (_, Word::Text(text)) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// From `* LIST (FLAGS) DELIMITER NAME`, which extensions may follow.
    pub fn into_folder(self) -> Option<Folder> {
        let [_, command, delimiter, name, ..] = Vec::from_iter(self.at_depth(0))[..] else { return None };
        let text = |word: &Word| String::from_utf8(word.bytes().to_vec()).ok();
        command.is("LIST").then_some(Folder {
            name: text(name)?,
            delimiter: if delimiter.is("NIL") { String::new() } else { text(delimiter)? },
            has_messages: !self.at_depth(1).any(|flag| flag.is("\\Noselect") || flag.is("\\NonExistent")),
        })
    }

    pub fn size(&self) -> usize {
        self.words.iter().map(|(_, word)| word.bytes().len()).sum()
    }

    /// Without its tag.
    pub fn text(&self) -> String {
        printable(&self.words.iter().skip(1).map(|(_, word)| word.bytes()).collect::<Vec<_>>().join(&b' '))
    }
}

impl Word {
    fn is(&self, atom: &str) -> bool {
        matches!(self, Self::Atom(own) if own.eq_ignore_ascii_case(atom.as_bytes()))
    }

    fn bytes(&self) -> &[u8] {
        let (Self::Atom(bytes) | Self::Text(bytes)) = self;
        bytes
    }
}

/// Whether it is a status or an invitation, whose text is for people and may look like anything.
fn ends_in_prose(line: &[u8]) -> bool {
    let is_status = |word: &[u8]| {
        ["OK", "NO", "BAD", "BYE", "PREAUTH"]
            .iter()
            .any(|status| word.eq_ignore_ascii_case(status.as_bytes()))
    };
    line.starts_with(b"+") || words(line).nth(1).is_some_and(is_status)
}

/// Splits `… {LENGTH}`.
fn announced_literal(line: &[u8]) -> Option<(&[u8], usize)> {
    let line = line.strip_suffix(b"}")?;
    let brace = memchr::memrchr(b'{', line)?;
    Some((&line[..brace], number(&line[brace + 1..])?))
}

/// The text up to the closing quote, and what follows that.
fn unquote(mut line: &[u8]) -> (Vec<u8>, &[u8]) {
    let mut text = Vec::new();
    loop {
        match line {
            [] => return (text, line),
            [b'"', rest @ ..] => return (text, rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                text.push(*byte);
                line = rest;
            }
        }
    }
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Modified UTF-7: all but printable ASCII is UTF-16 in Base64, between `&` and `-`.
pub fn encode_name(name: &str) -> String {
    let is_plain = |c: &char| (' '..='~').contains(c);
    let chars: Vec<char> = name.chars().collect();
    let runs = chars.chunk_by(|a, b| is_plain(a) == is_plain(b)).map(|run| {
        let text = String::from_iter(run);
        if is_plain(&run[0]) {
            return text.replace('&', "&-");
        }
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        format!("&{}-", NAME_BASE64.encode(bytes))
    });
    runs.collect()
}

pub fn decode_name(encoded: &str) -> Option<String> {
    let mut runs = encoded.split('&');
    let mut name = runs.next()?.to_owned();
    for run in runs {
        let (base64, plain) = run.split_once('-')?;
        let bytes = NAME_BASE64.decode(base64).ok()?;
        let text = encoding_rs::UTF_16BE.decode_without_bom_handling_and_without_replacement(&bytes)?;
        name.extend([if base64.is_empty() { "&" } else { &text }, plain]);
    }
    Some(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(script: &str) -> Result<Response, Failure> {
        Wire::scripted(script.as_bytes(), async |wire| Response::read(wire, 100).await)
    }

    #[test]
    fn a_message_can_not_pass_for_the_servers_words() {
        let response = read("* 3 FETCH (BODY[]<0> {13}\r\nUID 9\r\nP OK\r\n UID 7)\r\n").unwrap();
        assert_eq!(response.fetched_uid(), Some(7));
        assert_eq!(response.into_body().unwrap(), b"UID 9\r\nP OK\r\n");
        assert_eq!(read("* 3 FETCH (UID 7 BODY[]<0> NIL)\r\n").unwrap().into_body(), None);
        assert_eq!(read("* OK [UIDVALIDITY 42] ok\r\n").unwrap().validity(), Some(42));
    }

    #[test]
    fn what_was_not_asked_for_is_passed_over() {
        let fetched = "* 3 FETCH (FLAGS (UID 9) INTERNALDATE \"9-Jul-2021\" UID 7 BODY[]<0> \"ab\")\r\n";
        assert_eq!(read(fetched).unwrap().fetched_uid(), Some(7));
        assert_eq!(read(fetched).unwrap().into_body().unwrap(), b"ab");
        let folder =
            read("* LIST () \"/\" Old (\"OLDNAME\" (\"Older\"))\r\n").unwrap().into_folder().unwrap();
        assert_eq!((&*folder.name, &*folder.delimiter), ("Old", "/"));
        assert_eq!(read("* OK [UIDNEXT 2] UIDVALIDITY 5\r\n").unwrap().validity(), None);
    }

    #[test]
    fn text_for_people_announces_no_literal() {
        assert_eq!(read("P1 NO no folder {5}\r\n").unwrap().text(), "NO no folder {5}");
        assert!(read("+ send {5}\r\n").unwrap().is(0, "+"));
    }

    #[test]
    fn a_literal_beyond_the_limit_is_not_read() {
        assert!(read("* 3 FETCH (BODY[] {99999999}\r\n").is_err_and(|it| it.reason.contains("too much")));
    }

    #[test]
    fn a_folder_may_be_bare_and_hold_no_messages() {
        let folder = read("* LIST (\\NoSelect \\HasChildren) NIL [Old]\r\n").unwrap().into_folder().unwrap();
        assert_eq!((&*folder.name, &*folder.delimiter, folder.has_messages), ("[Old]", "", false));
        assert_eq!(encode_name("Entwürfe & mehr"), "Entw&APw-rfe &- mehr");
        assert_eq!(decode_name("a&b"), None);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_folders_name_survives_encoding_and_quoting(name in "[-&\"\\\\ (){}1aя😀\t]{0,8}") {
            let encoded = encode_name(&name);
            for string in [quoted(&encoded), format!("{{{}}}\r\n{encoded}", encoded.len())] {
                let folder = read(&format!("* LIST () \".\" {string}\r\n")).unwrap().into_folder().unwrap();
                prop_assert_eq!(decode_name(&folder.name), Some(name.clone()));
            }
        }
    }
}
