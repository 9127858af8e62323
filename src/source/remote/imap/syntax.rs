//! IMAP's responses, strings and folder names.

use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use crate::source::Failure;
use crate::source::remote::wire::{Wire, number, printable};

/// The room for a response, besides the message that it may carry.
const MAX_RESPONSE: usize = 256 << 10;
const NAME_BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);

/// The words of one response. Brackets only separate them, since no answer that is wanted nests.
#[derive(Default)]
pub struct Response(Vec<Word>);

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
            let Some((before, length)) = announced_literal(&line) else {
                response.push_words(&line);
                return Ok(response);
            };
            response.push_words(before);
            // A short word takes more room than it did on its line.
            let cost = length.saturating_add(line.len() * size_of::<Word>());
            room = room.checked_sub(cost).ok_or_else(|| Failure::unavailable("the server sent too much"))?;
            response.0.push(Word::Text(wire.exactly(length).await?));
        }
    }

    fn push_words(&mut self, mut line: &[u8]) {
        let separates = |byte: &u8| b" ()".contains(byte);
        while let [first, rest @ ..] = line {
            if separates(first) {
                line = rest;
            } else if *first == b'"' {
                let text;
                (text, line) = unquote(rest);
                self.0.push(Word::Text(text));
            } else {
                let atom;
                (atom, line) = line.split_at(line.iter().position(separates).unwrap_or(line.len()));
                self.0.push(Word::Atom(atom.to_vec()));
            }
        }
    }

    pub fn is(&self, place: usize, atom: &str) -> bool {
        self.0.get(place).is_some_and(|word| word.is(atom))
    }

    pub fn has(&self, atom: &str) -> bool {
        self.0.iter().any(|word| word.is(atom))
    }

    /// From `NAME 7` or `[NAME 7]`.
    pub fn number_after(&self, name: &str) -> Option<u64> {
        let bracketed = format!("[{name}");
        let digits = self.0.windows(2).find(|pair| pair[0].is(name) || pair[0].is(&bracketed))?[1].bytes();
        number(digits.strip_suffix(b"]").unwrap_or(digits))
    }

    pub fn fetched_uid(&self) -> Option<u64> {
        self.is(2, "FETCH").then(|| self.number_after("UID"))?
    }

    /// A message that has just been deleted has `NIL`, or nothing.
    pub fn into_body(self) -> Option<Vec<u8>> {
        self.0.into_iter().find_map(|word| match word {
            Word::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        })
    }

    /// From `* LIST (FLAGS) DELIMITER NAME`.
    pub fn into_folder(self) -> Option<Folder> {
        let [_, command, flags @ .., delimiter, name] = &self.0[..] else { return None };
        let text = |word: &Word| String::from_utf8(word.bytes().to_vec()).ok();
        command.is("LIST").then_some(Folder {
            name: text(name)?,
            delimiter: if delimiter.is("NIL") { String::new() } else { text(delimiter)? },
            has_messages: !flags.iter().any(|flag| flag.is("\\Noselect") || flag.is("\\NonExistent")),
        })
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|word| word.bytes().len()).sum()
    }

    /// Without its tag.
    pub fn text(&self) -> String {
        printable(&self.0.iter().skip(1).map(Word::bytes).collect::<Vec<_>>().join(&b' '))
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
        assert_eq!(read("* OK [UIDVALIDITY 42] ok\r\n").unwrap().number_after("UIDVALIDITY"), Some(42));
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
