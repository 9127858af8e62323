//! A word's spelling in the other script, Cyrillic or Latin.

/// Longer spellings come before their beginnings, and a spelling's first letter is the one it gives back.
#[rustfmt::skip]
const LETTERS: [(&str, &str); 33] = [
    ("щ", "sch"), ("ч", "ch"), ("ш", "sh"), ("ж", "zh"), ("я", "ya"), ("ё", "yo"), ("а", "a"), ("б", "b"),
    ("в", "v"), ("г", "g"), ("д", "d"), ("е", "e"), ("з", "z"), ("и", "i"), ("й", "j"), ("к", "k"),
    ("л", "l"), ("м", "m"), ("н", "n"), ("о", "o"), ("п", "p"), ("р", "r"), ("с", "s"), ("т", "t"),
    ("у", "u"), ("ф", "f"), ("х", "h"), ("ц", "c"), ("ы", "y"), ("э", "e"), ("ю", "yu"), ("ъ", ""), ("ь", ""),
];

/// Latin spellings that are read but never written.
const ALSO_READ: [(&str, &str); 3] = [("х", "kh"), ("в", "w"), ("кс", "x")];

/// The spellings of a lower-case word that differ from it.
pub(super) fn transliterations(word: &str) -> impl Iterator<Item = String> {
    let to_latin = convert(word, LETTERS.iter().copied());
    let latin_first = ALSO_READ.iter().chain(&LETTERS).map(|&(cyrillic, latin)| (latin, cyrillic));
    let to_cyrillic = convert(word, latin_first.filter(|(latin, _)| !latin.is_empty()));
    [to_latin, to_cyrillic].into_iter().filter(move |other| other != word && !other.is_empty())
}

fn convert<'a>(word: &str, pairs: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> String {
    let (mut converted, mut rest) = (String::new(), word);
    while let Some(c) = rest.chars().next() {
        let unchanged = &rest[..c.len_utf8()];
        let (from, to) =
            pairs.clone().find(|(from, _)| rest.starts_with(from)).unwrap_or((unchanged, unchanged));
        converted.push_str(to);
        rest = &rest[from.len()..];
    }
    converted
}

#[cfg(test)]
mod tests {
    use super::transliterations;

    #[test]
    fn each_script_gives_the_other() {
        let pairs = [
            ("щучья", "schuchya"),
            ("объём", "obyom"),
            ("юг", "yug"),
            ("schavel", "щавел"),
            ("khvosch", "хвощ"),
            ("yozh", "ёж"),
            ("wax2", "вакс2"),
        ];
        for (word, other) in pairs {
            assert_eq!(transliterations(word).collect::<Vec<_>>(), [other]);
        }
        assert_eq!(transliterations("42").count(), 0);
    }
}
