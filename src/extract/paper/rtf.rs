//! Rich Text Format: the visible text, each byte in the code page of its font.

use std::collections::{HashMap, HashSet};

use encoding_rs::{Encoding, WINDOWS_1252};

use super::{Paper, Property, code_page, is_heading_style};

/// Groups without a `\*` that hold no text to show.
const HIDDEN_GROUPS: &[&str] = &[
    "fonttbl",
    "colortbl",
    "pict",
    "objdata",
    "fldinst",
    "info",
    "listtext",
    "pntext",
    "nonshppict",
    "shprslt",
    "sp",
    "xe",
    "tc",
    "txe",
    "revtbl",
    "filetbl",
];

/// The code page of each `\fcharset`.
const FONT_CODE_PAGES: &[(i32, u32)] = &[
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];

const SIGNS: &[(&str, char)] = &[
    ("tab", ' '),
    ("line", ' '),
    ("emspace", ' '),
    ("enspace", ' '),
    ("~", ' '),
    ("_", '-'),
    ("emdash", '—'),
    ("endash", '–'),
    ("bullet", '•'),
    ("lquote", '‘'),
    ("rquote", '’'),
    ("ldblquote", '“'),
    ("rdblquote", '”'),
];

pub(super) fn is_rtf(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"{\\rtf")
}

pub(super) fn read(bytes: &[u8], paper: &mut Paper) {
    let mut reader = Reader::default();
    let mut rest = &bytes[bytes.iter().position(|&byte| byte == b'{').unwrap_or(0)..];
    while let Some(token) = take_token(&mut rest) {
        match token {
            Token::Open => reader.open(),
            Token::Close => reader.close(paper),
            // The stand-in for a Unicode character, for readers that know none.
            _ if reader.to_skip > 0 => reader.to_skip -= 1,
            Token::Byte(byte) => reader.bytes.push(byte),
            Token::Control(word, number) => reader.control(word, number, paper),
        }
    }
    reader.end_paragraph(paper);
}

enum Token<'b> {
    Open,
    Close,
    Byte(u8),
    /// A word or a symbol after a backslash, with its number; 1 if it has none.
    Control(&'b str, i32),
}

fn take_token<'b>(rest: &mut &'b [u8]) -> Option<Token<'b>> {
    take_while(rest, usize::MAX, |byte| matches!(byte, b'\r' | b'\n'));
    match *rest.split_off_first()? {
        b'{' => return Some(Token::Open),
        b'}' => return Some(Token::Close),
        b'\\' => {}
        byte => return Some(Token::Byte(byte)),
    }
    let word = take_while(rest, usize::MAX, |byte| byte.is_ascii_alphabetic());
    if word.is_empty() {
        let symbol = rest.split_off(..1)?;
        return Some(match symbol[0] {
            b'\'' => Token::Byte(
                u8::from_str_radix(take_while(rest, 2, |it| it.is_ascii_hexdigit()), 16).unwrap_or(b' '),
            ),
            b'\\' | b'{' | b'}' => Token::Byte(symbol[0]),
            b'\r' | b'\n' => Token::Control("par", 1),
            _ => Token::Control(str::from_utf8(symbol).unwrap_or_default(), 1),
        });
    }
    let is_negative = matches!(rest, [b'-', b'0'..=b'9', ..]) && rest.split_off_first().is_some();
    let number: i32 = take_while(rest, usize::MAX, |byte| byte.is_ascii_digit()).parse().unwrap_or(1);
    take_while(rest, 1, |byte| byte == b' ');
    if word == "bin" {
        *rest = rest.get(number as usize..).unwrap_or_default();
    }
    Some(Token::Control(word, if is_negative { -number } else { number }))
}

/// Takes at most `most` ASCII bytes.
fn take_while<'b>(rest: &mut &'b [u8], most: usize, wanted: impl Fn(u8) -> bool) -> &'b str {
    let length = rest.iter().take(most).take_while(|&&byte| wanted(byte)).count();
    rest.split_off(..length).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}

/// What a group hands down to those within it.
#[derive(Clone, Copy, Default)]
struct Group {
    target: Target,
    font: Option<i32>,
    /// `\uc`: the length of a Unicode character's stand-in; 1 if unset.
    stand_in: Option<i32>,
    style: i32,
    invisible: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Target {
    #[default]
    Body,
    Nowhere,
    Styles,
    Property(Property),
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer: Vec<Group>,
    /// The target before a `\*`, for the few such groups that do hold text.
    starred: Option<Target>,
    to_skip: i32,
    /// Text that is still in its code page, in which a character may take two bytes.
    bytes: Vec<u8>,
    /// In UTF-16, since `\u` spells a character beyond it in two halves.
    paragraph: Vec<u16>,
    /// The text of a property or of a style's name.
    value: Vec<u16>,
    /// Year, month, day, hour and minute.
    date: [i32; 5],
    charset: Option<&'static Encoding>,
    default_font: i32,
    font_charsets: HashMap<i32, &'static Encoding>,
    heading_styles: HashSet<i32>,
}

impl Reader {
    fn open(&mut self) {
        self.decode();
        self.outer.push(self.group);
    }

    fn close(&mut self, paper: &mut Paper) {
        self.decode();
        self.to_skip = 0;
        // Anything after the outermost group is no part of the document.
        let outer = self.outer.pop().filter(|_| !self.outer.is_empty());
        let outer = outer.unwrap_or(Group { target: Target::Nowhere, ..self.group });
        let closed = std::mem::replace(&mut self.group, outer);
        match closed.target {
            Target::Styles => {
                let name = String::from_utf16_lossy(&std::mem::take(&mut self.value));
                self.heading_styles
                    .extend(is_heading_style(name.trim_end_matches(';')).then_some(closed.style));
            }
            target if target == outer.target => {}
            Target::Property(property @ (Property::Created | Property::Modified)) => {
                let [year, month, day, hour, minute] = std::mem::take(&mut self.date);
                paper.set(property, &format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}"));
            }
            Target::Property(property) => {
                paper.set(property, &String::from_utf16_lossy(&std::mem::take(&mut self.value)));
            }
            _ => {}
        }
    }

    fn control(&mut self, word: &str, number: i32, paper: &mut Paper) {
        self.decode();
        let starred = self.starred.take();
        match word {
            "*" => self.starred = Some(std::mem::replace(&mut self.group.target, Target::Nowhere)),
            "shpinst" | "footnote" => self.group.target = starred.unwrap_or(self.group.target),
            "u" => {
                self.write([number as u16]);
                self.to_skip = self.group.stand_in.unwrap_or(1);
            }
            "uc" => self.group.stand_in = Some(number),
            "ansicpg" => self.charset = Some(code_page(number as u32)),
            "mac" => self.charset = Some(code_page(10000)),
            "deff" => self.default_font = number,
            "f" => self.group.font = Some(number),
            "fcharset" => {
                let page = FONT_CODE_PAGES.iter().find(|&&(charset, _)| charset == number);
                self.font_charsets.extend(self.group.font.zip(page.map(|&(_, page)| code_page(page))));
            }
            "plain" => (self.group.font, self.group.invisible) = (None, false),
            "v" | "deleted" => self.group.invisible = number != 0,
            "s" => self.group.style = number,
            "pard" => self.group.style = 0,
            "par" | "cell" | "nestcell" | "row" | "sect" | "page" if self.group.target == Target::Body => {
                self.end_paragraph(paper);
            }
            "yr" => self.date[0] = number,
            "mo" => self.date[1] = number,
            "dy" => self.date[2] = number,
            "hr" => self.date[3] = number,
            "min" => self.date[4] = number,
            _ => match SIGNS.iter().find(|(name, _)| *name == word) {
                Some(&(_, sign)) => self.write([sign as u16]),
                None => self.group.target = target_of(word).unwrap_or(self.group.target),
            },
        }
        // A note or a text box stands in the middle of its paragraph.
        if matches!(word, "footnote" | "shptxt" | "header" | "footer") {
            self.write([b' '.into()]);
        }
    }

    fn decode(&mut self) {
        if self.bytes.is_empty() {
            return;
        }
        let font = self.font_charsets.get(&self.group.font.unwrap_or(self.default_font)).copied();
        let charset =
            font.filter(|_| self.group.target == Target::Body).or(self.charset).unwrap_or(WINDOWS_1252);
        let bytes = std::mem::take(&mut self.bytes);
        self.write(charset.decode_without_bom_handling(&bytes).0.encode_utf16());
    }

    fn write(&mut self, text: impl IntoIterator<Item = u16>) {
        match self.group.target {
            Target::Body if !self.group.invisible => self.paragraph.extend(text),
            Target::Styles | Target::Property(_) => self.value.extend(text),
            _ => {}
        }
    }

    fn end_paragraph(&mut self, paper: &mut Paper) {
        self.decode();
        let is_heading = self.group.style != 0 && self.heading_styles.contains(&self.group.style);
        paper.add(&String::from_utf16_lossy(&self.paragraph), is_heading);
        self.paragraph.clear();
    }
}

/// Where the text of a group that starts with this word goes.
fn target_of(word: &str) -> Option<Target> {
    Some(match word {
        "stylesheet" => Target::Styles,
        "title" => Target::Property(Property::Title),
        "author" => Target::Property(Property::Author),
        "subject" => Target::Property(Property::Subject),
        "keywords" => Target::Property(Property::Keywords),
        "creatim" => Target::Property(Property::Created),
        "revtim" => Target::Property(Property::Modified),
        _ => return HIDDEN_GROUPS.contains(&word).then_some(Target::Nowhere),
    })
}
