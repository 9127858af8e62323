//! Tables of variables: each row computes its value on demand, and gives its line of the manual.

pub(super) struct Table<Compute: 'static> {
    rows: &'static [Row<Compute>],
    /// For each first letter, a bit for each row whose name starts with it.
    by_letter: [u64; 32],
    /// Likewise for each length, modulo 32, that a row's name can have.
    by_length: [u64; 32],
}

impl<Compute: Copy> Table<Compute> {
    pub const fn new(rows: &'static [Row<Compute>]) -> Self {
        let (mut by_letter, mut by_length, mut index) = ([0; 32], [0; 32], 0);
        while index < rows.len() {
            let (Row { name, hole, .. }, mut length) = (&rows[index], 0);
            by_letter[letter(name.as_bytes()[0])] |= 1 << index;
            while length < 32 {
                by_length[length] |= ((hole.is_some() || name.len() % 32 == length) as u64) << index;
                length += 1;
            }
            index += 1;
        }
        Self { rows, by_letter, by_length }
    }

    /// The function for a name in lower case, and the part of the name that stands for `#` or `*`.
    pub fn find<'n>(&self, name: &'n str) -> Option<(Compute, &'n str)> {
        let mut candidates = self.by_letter[letter(name.bytes().next()?)] & self.by_length[name.len() % 32];
        loop {
            let row = self.rows.get(candidates.trailing_zeros() as usize)?;
            if let Some(filling) = row.filling(name) {
                return Some((row.compute, filling));
            }
            candidates &= candidates - 1;
        }
    }
}

/// The same in both letter cases.
const fn letter(byte: u8) -> usize {
    byte as usize % 32
}

const MAX_NAME_BYTES: usize = 24;

/// `Compute` is the type of the functions that give values.
pub(super) struct Row<Compute> {
    /// A `#` stands for a number, and a `*` for any name.
    name: &'static str,
    /// The name in lower case, as names are asked for.
    key: [u8; MAX_NAME_BYTES],
    /// Where the `#` or `*` is.
    hole: Option<usize>,
    #[cfg(test)]
    meaning: &'static str,
    compute: Compute,
}

impl<Compute: Copy> Row<Compute> {
    pub const fn new(name: &'static str, _meaning: &'static str, compute: Compute) -> Self {
        let mut at = 0;
        while at < name.len() && !matches!(name.as_bytes()[at], b'#' | b'*') {
            at += 1;
        }
        let mut key = [0; MAX_NAME_BYTES];
        key.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        key.make_ascii_lowercase();
        Self {
            name,
            key,
            hole: if at < name.len() { Some(at) } else { None },
            #[cfg(test)]
            meaning: _meaning,
            compute,
        }
    }

    fn filling<'n>(&self, name: &'n str) -> Option<&'n str> {
        let key = &self.key[..self.name.len()];
        let Some(hole) = self.hole else { return (name.as_bytes() == key).then_some("") };
        let (start, rest) = name.split_at_checked(hole)?;
        let rest = (*start.as_bytes() == key[..hole]).then_some(rest)?;
        let length = match self.name.as_bytes()[hole] {
            b'#' => rest.bytes().take_while(u8::is_ascii_digit).count(),
            _ => rest.len(),
        };
        (length > 0 && rest.as_bytes()[length..] == key[hole + 1..]).then(|| &rest[..length])
    }
}

#[cfg(test)]
mod tests {
    use super::{Row, Table};
    use crate::config::reference;
    use crate::web::page::{document, lists, variables};

    fn assert_documented<Compute>(rows: &[Row<Compute>], table: &str) {
        let shown = |row: &Row<_>| format!("`{}`", row.name.replace('#', "N").replace('*', "NAME"));
        let lines = rows.iter().map(|row| [shown(row), row.meaning.into()]);
        reference::assert_current(
            "docs/templates.md",
            table,
            &reference::table(&["Variable", "Value"], lines),
        );
    }

    #[test]
    fn the_manual_lists_every_variable() {
        assert_documented(variables::TABLE.rows, "variables");
        assert_documented(document::TABLE.rows, "result variables");
        assert_documented(lists::FACET_TABLE.rows, "facet variables");
    }

    #[test]
    fn a_row_takes_only_names_of_its_shape() {
        static NAMES: Table<u8> =
            Table::new(&[Row::new("R#", "", 1), Row::new("Word#.count", "", 2), Row::new("ENV.*", "", 3)]);
        let found = ["r7", "word12.count", "env.a.b"].map(|name| NAMES.find(name));
        assert_eq!(found, [Some((1, "7")), Some((2, "12")), Some((3, "a.b"))]);
        assert!(
            ["r", "r1x", "word.count", "word1.counts", "env.", "é"]
                .iter()
                .all(|name| NAMES.find(name).is_none())
        );
    }
}
