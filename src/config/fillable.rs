//! The operator's text with places to fill in later: `$1` and `${NAME}`.

/// One stretch of a [`Fillable`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// The operator's own text.
    Text(String),
    /// `$N`.
    Number(usize),
    /// `${NAME}`.
    Variable(String),
}

/// Text split at its places, so that each user can escape values as its language needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fillable {
    pieces: Vec<Piece>,
}

/// Reads a place from the text after a `$`, and returns what follows it.
type Place = fn(&str) -> Option<(Piece, &str)>;

impl Fillable {
    /// Text with `${NAME}`.
    pub fn with_variables(text: &str) -> Self {
        Self::parse(text, variable, false)
    }

    /// Nothing but `${name}`.
    pub(super) fn variable(name: &str) -> Self {
        Self { pieces: vec![Piece::Variable(name.into())] }
    }

    /// Text with `$0` to `$9`.
    pub fn with_groups(text: &str) -> Self {
        Self::parse(text, digit, false)
    }

    /// A command line with `$1`, `$2` and `${NAME}`. It loses one level of backslashes.
    pub fn shell_command(text: &str) -> Self {
        let place: Place = |text| if text.starts_with(['1', '2']) { digit(text) } else { variable(text) };
        Self::parse(text, place, true)
    }

    /// SQL with `$N` of any size. It loses one level of backslashes.
    pub fn htdb_query(text: &str) -> Self {
        Self::parse(text, number, true)
    }

    fn parse(mut rest: &str, place: Place, backslashes: bool) -> Self {
        let mut pieces = Vec::new();
        while let Some((mut c, mut after)) = first_char(rest) {
            if c == '$'
                && let Some((piece, after)) = place(after)
            {
                pieces.push(piece);
                rest = after;
                continue;
            }
            if c == '\\' && backslashes {
                (c, after) = first_char(after).unwrap_or((c, after));
            }
            match pieces.last_mut() {
                Some(Piece::Text(text)) => text.push(c),
                _ => pieces.push(Piece::Text(c.into())),
            }
            rest = after;
        }
        Self { pieces }
    }

    /// No two [`Piece::Text`] are neighbours.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Whether `$N` stands in the text.
    pub fn has_number(&self, number: usize) -> bool {
        self.pieces.contains(&Piece::Number(number))
    }

    /// The text with each `${NAME}` filled in as it is. An unknown name gives nothing.
    pub fn fill<T: AsRef<str>>(&self, mut value: impl FnMut(&str) -> Option<T>) -> String {
        let mut filled = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Variable(name) => filled.push_str(value(name).as_ref().map_or("", T::as_ref)),
                Piece::Number(_) => {}
            }
        }
        filled
    }
}

fn first_char(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

fn digit(text: &str) -> Option<(Piece, &str)> {
    let (digit, rest) = first_char(text)?;
    Some((Piece::Number(digit.to_digit(10)? as usize), rest))
}

fn number(text: &str) -> Option<(Piece, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((Piece::Number(digits.parse().ok()?), rest))
}

fn variable(text: &str) -> Option<(Piece, &str)> {
    let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    is_name.then(|| (Piece::Variable(name.into()), rest))
}

#[cfg(test)]
mod tests {
    use super::Fillable;
    use super::Piece::{Number, Text, Variable};

    #[test]
    fn a_command_loses_backslashes_and_leaves_other_dollars_to_the_shell() {
        let command = Fillable::shell_command(r"p $1 \$2 $3 \\n ${URL}${x:-y}");
        let expected = [
            Text("p ".into()),
            Number(1),
            Text(r" $2 $3 \n ".into()),
            Variable("URL".into()),
            Text("${x:-y}".into()),
        ];
        assert_eq!(command.pieces(), expected);
    }

    #[test]
    fn groups_have_one_digit_and_path_parts_any_number() {
        assert_eq!(Fillable::with_groups("$12").pieces(), [Number(1), Text("2".into())]);
        assert_eq!(Fillable::htdb_query("$12").pieces(), [Number(12)]);
    }

    #[test]
    fn an_unknown_variable_is_empty() {
        let filled = Fillable::with_variables("${a}-${b} $1").fill(|name| (name == "a").then_some("${b}"));
        assert_eq!(filled, "${b}- $1");
    }
}
