//! A `/bin/sh` command line with placeholders.
//!
//! A value is never part of the script. Each placeholder becomes a quoted reference to an
//! environment variable, and a shell does not parse what a variable expands to.

use std::process::Command;

use crate::config::{Fillable, Piece};

/// The shell, ready to run the line of a `Mime` or `AliasProg` command. `value_of` is asked for
/// each `$N` and `${NAME}`.
pub fn command<'v>(line: &Fillable, value_of: impl Fn(&Piece) -> &'v str) -> Command {
    let mut command = Command::new("/bin/sh");
    let mut script = Script::default();
    for (index, piece) in line.pieces().iter().enumerate() {
        if let Piece::Text(text) = piece {
            text.chars().for_each(|c| script.push(c));
            continue;
        }
        // `$((…))` is the one place where a shell evaluates a value.
        let value =
            Some(value_of(piece)).filter(|value| !script.in_arithmetic() || value.parse::<i64>().is_ok());
        let name = format!("POISK_VALUE_{index}");
        command.env(&name, value.unwrap_or("0").replace('\0', ""));
        script.refer_to(&name);
    }
    command.arg("-c").arg(script.text);
    command
}

/// A script so far, with the shell's quoting at its end.
#[derive(Default)]
struct Script {
    text: String,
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

impl Script {
    fn push(&mut self, c: char) {
        if !std::mem::take(&mut self.escaped) {
            self.follow_quoting(c);
        }
        self.text.push(c);
    }

    fn refer_to(&mut self, variable: &str) {
        if self.escaped {
            self.push('\\');
        }
        self.text += &match self.open.last() {
            Some(Open::Single) => format!("'\"${variable}\"'"),
            _ if self.in_arithmetic() => format!("${{{variable}}}"),
            // This form is one word both inside and outside double quotes.
            _ => format!("${{{variable}+\"${variable}\"}}"),
        };
    }

    fn in_arithmetic(&self) -> bool {
        self.open.contains(&Open::Arithmetic)
    }

    fn follow_quoting(&mut self, c: char) {
        match (self.open.last(), c) {
            (Some(Open::Single), '\'')
            | (Some(Open::Double), '"')
            | (Some(Open::Backquote), '`')
            | (Some(Open::Parenthesis | Open::Arithmetic), ')') => _ = self.open.pop(),
            (Some(Open::Single), _) => {}
            (_, '\\') => self.escaped = true,
            (_, '`') => self.open.push(Open::Backquote),
            (_, '(') if self.text.ends_with('$') => self.open.push(Open::Parenthesis),
            (Some(Open::Double), _) => {}
            (_, '(') if self.text.ends_with("$(") => self.open.push(Open::Arithmetic),
            (_, '(') => self.open.push(Open::Parenthesis),
            (_, '\'') => self.open.push(Open::Single),
            (_, '"') => self.open.push(Open::Double),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::config::{Fillable, Piece};

    const AWKWARD: &str = "a  b;*'\"$(echo x)`echo y`\\n$HOME";

    fn output(line: &str) -> String {
        let mut command = super::command(&Fillable::shell_command(line), |piece| match piece {
            Piece::Variable(name) if name == "Content-Length" => "41",
            Piece::Number(2) => "",
            _ => AWKWARD,
        });
        String::from_utf8(command.env("OWN", "own").output().unwrap().stdout).unwrap()
    }

    #[test]
    fn a_value_is_one_literal_word_in_any_quoting() {
        for word in [
            "$1",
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
