//! A program's table of flags: the one source of its parser, help, man page and reference.

use std::ffi::OsString;
use std::fmt::Write;

use crate::config::did_you_mean;

const HELP_WIDTH: usize = 80;
const HELP_INDENT: usize = 26;

/// How a program is run. `A` is what its flags do. Texts may have Markdown code spans.
pub struct Usage<A: 'static> {
    pub program: &'static str,
    /// What follows the name in a man page's title.
    pub summary: &'static str,
    /// The forms of the command line, without the program's name.
    pub synopsis: &'static [&'static str],
    pub description: &'static str,
    pub groups: &'static [Group<A>],
    /// The man page's last sections: a title, and paragraphs between empty lines.
    pub notes: &'static [(&'static str, &'static str)],
}

pub struct Group<A: 'static> {
    pub title: &'static str,
    pub flags: &'static [Flag<A>],
}

pub struct Flag<A> {
    pub short: Option<char>,
    pub long: Option<&'static str>,
    /// The name of its value, if it takes one.
    pub value: Option<&'static str>,
    /// Empty for another spelling, which is not listed.
    pub help: &'static str,
    pub action: A,
}

/// One thing on a command line.
pub enum Given<A: 'static> {
    /// The value is empty if the flag takes none.
    Flag(&'static Flag<A>, OsString),
    Plain(OsString),
}

/// A command line that the program can't follow.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl<A> Flag<A> {
    /// A row of the table. `names` is as in the help: `-d FILE`, `--seed N` or `-h, --help`.
    pub const fn new(names: &'static str, help: &'static str, action: A) -> Self {
        let (short, rest) = match names.as_bytes() {
            [b'-', b'-', ..] => (None, names),
            [_, letter, b',', ..] => (Some(*letter as char), names.split_at(4).1),
            bytes => (Some(bytes[1] as char), names.split_at(2).1),
        };
        let mut end = 0;
        while end < rest.len() && rest.as_bytes()[end] != b' ' {
            end += 1;
        }
        let (long, value) = rest.split_at(end);
        let long = if long.is_empty() { None } else { Some(long.split_at(2).1) };
        let value = if value.is_empty() { None } else { Some(value.trim_ascii_start()) };
        Self { short, long, value, help, action }
    }

    /// Such as `-d FILE` or `-h, --help`.
    pub fn spelling(&self) -> String {
        let names = [self.short.map(|short| format!("-{short}")), self.long.map(|long| format!("--{long}"))];
        let names = names.into_iter().flatten().collect::<Vec<_>>().join(", ");
        self.value.iter().fold(names, |names, value| format!("{names} {value}"))
    }
}

impl<A> Group<A> {
    fn listed(&self) -> impl Iterator<Item = &Flag<A>> {
        self.flags.iter().filter(|flag| !flag.help.is_empty())
    }
}

impl<A> Usage<A> {
    pub fn flags(&self) -> impl Iterator<Item = &'static Flag<A>> {
        self.groups.iter().flat_map(|group| group.flags)
    }

    /// Reads the arguments that follow the program's name. Short flags bundle, and a value may be
    /// attached or apart.
    pub fn parse(&self, arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<Given<A>>, UsageError> {
        let mut parser = lexopt::Parser::from_args(arguments);
        let mut given = Vec::new();
        while let Some(argument) = parser.next().map_err(|cause| self.error(cause))? {
            let flag = match argument {
                lexopt::Arg::Value(plain) => {
                    given.push(Given::Plain(plain));
                    continue;
                }
                lexopt::Arg::Short(letter) => self.find_short(letter)?,
                lexopt::Arg::Long(name) => self.find_long(name)?,
            };
            let value = flag.value.map(|_| parser.value()).transpose().map_err(|cause| self.error(cause))?;
            given.push(Given::Flag(flag, value.unwrap_or_default()));
        }
        Ok(given)
    }

    fn find_short(&self, letter: char) -> Result<&'static Flag<A>, UsageError> {
        let found = self.flags().find(|flag| flag.short == Some(letter));
        found.ok_or_else(|| self.error(format_args!("unknown option -{letter}")))
    }

    fn find_long(&self, name: &str) -> Result<&'static Flag<A>, UsageError> {
        self.flags().find(|flag| flag.long == Some(name)).ok_or_else(|| {
            let names: Vec<_> = self.flags().filter_map(|flag| Some(format!("--{}", flag.long?))).collect();
            let advice = did_you_mean(&format!("--{name}"), names.iter().map(String::as_str));
            self.error(format_args!("unknown option --{name}{advice}"))
        })
    }

    /// A complaint about the command line, which points to the help.
    pub fn error(&self, cause: impl std::fmt::Display) -> UsageError {
        UsageError(format!("{cause} (see {} --help)", self.program))
    }

    /// The text of `--help`.
    pub fn help(&self) -> String {
        let forms: Vec<_> = self.synopsis.iter().map(|form| format!("{} {form}", self.program)).collect();
        let mut help = format!("Usage: {}\n", forms.join("\n       "));
        for paragraph in self.description.split("\n\n") {
            help += &format!("\n{}\n", wrapped(paragraph, 0));
        }
        for group in self.groups {
            help += &format!("\n{}:\n", group.title);
            for flag in group.listed() {
                let (spelling, text) = (flag.spelling(), wrapped(flag.help, HELP_INDENT));
                let _ = writeln!(help, "  {spelling:<width$} {text}", width = HELP_INDENT - 3);
            }
        }
        help
    }
}

/// Plain text in lines that fit the help, all but the first indented.
fn wrapped(text: &str, indent: usize) -> String {
    let (mut lines, mut column) = (String::new(), indent);
    for word in text.replace('`', "").split_whitespace() {
        if column + 1 + word.len() > HELP_WIDTH {
            lines += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            lines.push(' ');
            column += 1;
        }
        lines.push_str(word);
        column += word.len();
    }
    lines
}

#[cfg(test)]
impl<A> Usage<A> {
    /// The man page, for section 1.
    pub fn manual(&self) -> String {
        let mut page = roff::Roff::new();
        page.control("TH", [&*self.program.to_uppercase(), "1", "\"\"", "Poisk", "User Commands"]);
        page.control("SH", ["NAME"]).text([roff::roman(format!("{} - {}", self.program, self.summary))]);
        page.control("SH", ["SYNOPSIS"]);
        for form in self.synopsis {
            page.text([roff::bold(self.program), roff::roman(format!(" {form}"))]).control("br", []);
        }
        add_section(&mut page, "Description", self.description);
        for group in self.groups {
            page.control("SH", [&*group.title.to_uppercase()]);
            for flag in group.listed() {
                page.control("TP", []).text([roff::bold(flag.spelling())]).text(inlines(flag.help));
            }
        }
        self.notes.iter().for_each(|(title, text)| add_section(&mut page, title, text));
        page.render()
    }

    /// A heading and a table for each group of flags.
    pub fn markdown(&self) -> String {
        let tables = self.groups.iter().map(|group| {
            let rows = group.listed().map(|flag| [format!("`{}`", flag.spelling()), flag.help.into()]);
            format!("### {}\n\n{}", group.title, crate::config::reference::table(&["flag", "effect"], rows))
        });
        tables.collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
pub fn add_section(page: &mut roff::Roff, title: &str, text: &str) {
    page.control("SH", [&*title.to_uppercase()]);
    for (index, paragraph) in text.split("\n\n").enumerate() {
        if index > 0 {
            page.control("PP", []);
        }
        page.text(inlines(paragraph));
    }
}

/// Text for a man page, with its code spans in bold.
#[cfg(test)]
pub fn inlines(text: &str) -> Vec<roff::Inline> {
    let spans = text.split('`').enumerate().filter(|(_, span)| !span.is_empty());
    spans.map(|(index, span)| if index % 2 == 0 { roff::roman(span) } else { roff::bold(span) }).collect()
}
