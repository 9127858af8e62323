//! Splits a file into commands, and a command into arguments.

use std::borrow::Cow;

/// The byte that ends the lines of a text: CR only if the text has nothing else, as old Macs saved it.
pub(crate) fn line_end(text: &[u8]) -> u8 {
    if !text.contains(&b'\n') && text.contains(&b'\r') { b'\r' } else { b'\n' }
}

/// The lines, without blanks at their ends, whichever system saved them.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(char::from(line_end(text.as_bytes()))).map(str::trim_ascii_end)
}

/// Each command, with continued lines joined, and the number of its last line.
pub(super) fn commands(text: &str, first_line: usize) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let lines = (first_line..).zip(lines(text));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.trim_ascii_start().starts_with('#'));
    std::iter::from_fn(move || {
        let (mut number, mut line) = lines.next()?;
        let mut command = Cow::from(line);
        while line.ends_with('\\') {
            command.to_mut().pop();
            (number, line) = lines.next().unwrap_or((number, ""));
            command.to_mut().push_str(line);
        }
        Some((number, command))
    })
}

/// A command's name, and the text of its arguments.
pub(super) fn split_name(command: &str) -> (&str, &str) {
    let command = command.trim_ascii();
    let (name, rest) = split_at_blank(command);
    (name, rest.trim_ascii_start())
}

/// The arguments, without their quotes.
pub(super) fn arguments(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while !text.is_empty() {
        let (argument, rest) = match opening_quote(text) {
            Some((quote, inside)) => inside.split_once(quote).unwrap_or((inside, "")),
            None => split_at_blank(text),
        };
        all.push(argument);
        text = rest.trim_ascii_start();
    }
    all
}

/// The text as one argument: all of it, or what stands between its first and last quote.
pub(super) fn rest_of_line(text: &str) -> &str {
    let Some((quote, inside)) = opening_quote(text) else { return text };
    inside.rsplit_once(quote).map_or(inside, |(quoted, _)| quoted)
}

fn split_at_blank(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte == b' ' || byte == b'\t').unwrap_or(text.len()))
}

fn opening_quote(text: &str) -> Option<(char, &str)> {
    ['"', '\''].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?)))
}

#[cfg(test)]
mod tests {
    use super::{arguments, commands, rest_of_line};

    #[test]
    fn a_continued_command_skips_comments_and_has_its_last_line_number() {
        let found: Vec<_> = commands("  # c\r\nA x\\ \r\n# c\n\ny \\\n z # t\nB \\", 1).collect();
        assert_eq!(found, [(6, "A xy  z # t".into()), (7, "B ".into())]);
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line() {
        assert_eq!(commands("# c\rA\r", 1).collect::<Vec<_>>(), [(2, "A".into())]);
    }

    #[test]
    fn only_a_leading_quote_quotes() {
        assert_eq!(arguments("a\"b\t'c \"d' \"\" \"e\\\" 'f g"), ["a\"b", "c \"d", "", "e\\", "f g"]);
        assert_eq!(rest_of_line(r#""<b class="x">" y"#), r#"<b class="x">"#);
    }
}
