//! A `/bin/sh` command line with placeholders.
//!
//! A value is never part of the script. Each placeholder becomes a quoted reference to an
//! environment variable, and a shell does not parse what a variable expands to.

use std::process::Command;

const VARIABLE_PREFIX: &str = "POISK_VALUE_";

/// What a command line asks to have filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// `$1` or `$2`.
    Number(u8),
    /// `${NAME}`.
    Variable(String),
}

/// The command of a `Mime` or `AliasProg` line.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    script: String,
    slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
struct Slot {
    placeholder: Placeholder,
    /// It stands in `$((…))`, the one place where a shell evaluates a value.
    arithmetic: bool,
}

impl CommandLine {
    /// Reads the argument as the configuration has it, and drops one level of backslashes.
    pub fn parse(mut text: &str) -> Self {
        let (mut line, mut quoting) = (Self::default(), Quoting::default());
        loop {
            if let Some((placeholder, rest)) = strip_placeholder(text) {
                line.refer_to(placeholder, &mut quoting);
                text = rest;
                continue;
            }
            let mut chars = text.chars();
            let Some(c) = chars.next() else { return line };
            let c = if c == '\\' { chars.next().unwrap_or(c) } else { c };
            quoting.advance(c, &line.script);
            line.script.push(c);
            text = chars.as_str();
        }
    }

    fn refer_to(&mut self, placeholder: Placeholder, quoting: &mut Quoting) {
        if std::mem::take(&mut quoting.escaped) {
            self.script.push('\\');
        }
        let name = format!("{VARIABLE_PREFIX}{}", self.slots.len());
        let arithmetic = quoting.open.contains(&Open::Arithmetic);
        self.script += &match quoting.open.last() {
            Some(Open::Single) => format!("'\"${name}\"'"),
            _ if arithmetic => format!("${{{name}}}"),
            // This form is one word both inside and outside double quotes.
            _ => format!("${{{name}+\"${name}\"}}"),
        };
        self.slots.push(Slot { placeholder, arithmetic });
    }

    /// Whether the line has `$1`, or `$2`.
    pub fn has_number(&self, number: u8) -> bool {
        self.slots.iter().any(|slot| slot.placeholder == Placeholder::Number(number))
    }

    /// The shell, ready to run the line with these values.
    pub fn command<'v>(&self, value_of: impl Fn(&Placeholder) -> &'v str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(&self.script);
        for (index, slot) in self.slots.iter().enumerate() {
            let value = value_of(&slot.placeholder);
            let value = if slot.arithmetic && value.parse::<i64>().is_err() { "0" } else { value };
            command.env(format!("{VARIABLE_PREFIX}{index}"), value.replace('\0', ""));
        }
        command
    }
}

fn strip_placeholder(text: &str) -> Option<(Placeholder, &str)> {
    let text = text.strip_prefix('$')?;
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => {
            let length = braced.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c))?;
            (&braced[..length], braced[length..].strip_prefix('}')?)
        }
        None => text.split_at_checked(1).filter(|(digit, _)| matches!(*digit, "1" | "2"))?,
    };
    match name {
        "" => None,
        "1" => Some((Placeholder::Number(1), rest)),
        "2" => Some((Placeholder::Number(2), rest)),
        _ => Some((Placeholder::Variable(name.to_owned()), rest)),
    }
}

/// The shell's quoting at the end of the script so far.
#[derive(Default)]
struct Quoting {
    open: Vec<Open>,
    /// A backslash waits for its character.
    escaped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Single,
    Double,
    Backquote,
    Parenthesis,
    Arithmetic,
}

impl Quoting {
    fn advance(&mut self, c: char, before: &str) {
        if std::mem::take(&mut self.escaped) {
            return;
        }
        match (self.open.last(), c) {
            (Some(Open::Single), '\'')
            | (Some(Open::Double), '"')
            | (Some(Open::Backquote), '`')
            | (Some(Open::Parenthesis | Open::Arithmetic), ')') => drop(self.open.pop()),
            (Some(Open::Single), _) => {}
            (_, '\\') => self.escaped = true,
            (_, '`') => self.open.push(Open::Backquote),
            (_, '(') if before.ends_with('$') => self.open.push(Open::Parenthesis),
            (Some(Open::Double), _) => {}
            (_, '(') if before.ends_with("$(") => self.open.push(Open::Arithmetic),
            (_, '(') => self.open.push(Open::Parenthesis),
            (_, '\'') => self.open.push(Open::Single),
            (_, '"') => self.open.push(Open::Double),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{CommandLine, Placeholder};

    const AWKWARD: &str = "a  b;*'\"$(echo x)`echo y`\\n$HOME";

    fn output(line: &str) -> String {
        let mut command = CommandLine::parse(line).command(|placeholder| match placeholder {
            Placeholder::Variable(name) if name == "Content-Length" => "41",
            Placeholder::Number(2) => "",
            _ => AWKWARD,
        });
        String::from_utf8(command.env("OWN", "own").output().unwrap().stdout).unwrap()
    }

    #[test]
    fn a_value_is_one_literal_word_in_any_quoting() {
        for word in [
            "$1",
            "${1}",
            "${URL}",
            "'$1'",
            "\"${URL}\"",
            "\"$(printf %s $1)\"",
            "\"$(printf %s '$1')\"",
            "\"`printf %s $1`\"",
            "\"${NONE:-$1}\"",
        ] {
            assert_eq!(output(&format!("printf '[%s]' {word}")), format!("[{AWKWARD}]"), "{word}");
        }
        assert_eq!(output("printf '[%s]' \"it's $1\" $2"), format!("[it's {AWKWARD}][]"));
        assert_eq!(output(r"printf '[%s]' \\'$1"), format!("['{AWKWARD}]"));
    }

    #[test]
    fn other_dollars_are_the_shells() {
        assert_eq!(output("echo $OWN ${OWN:+set} $3$(echo sub)"), "own set sub\n");
        assert_eq!(output(r"echo one two | awk '{ print \$2 }'"), "two\n");
    }

    #[test]
    fn arithmetic_takes_only_numbers() {
        assert_eq!(output("echo $((${Content-Length} + 1)) $(($1 + 1))"), "42 1\n");
    }
}
