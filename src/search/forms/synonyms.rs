//! A `Synonym` file.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;

use encoding_rs::Encoding;

use crate::config;
use crate::index::Stemming;
use crate::search::error::FileError;
use crate::text::{Analyzer, Stemmer};

/// A word or a phrase, folded.
type Entry = Vec<String>;

#[derive(Default)]
pub(super) struct Synonyms {
    language: String,
    /// What each entry finds, and whether that is looked up once more.
    links: BTreeMap<Entry, Vec<(Entry, bool)>>,
    /// In words.
    pub longest_entry: usize,
}

/// The `Mode:` in force.
struct Mode {
    /// The first entry of a line finds the others.
    forward: bool,
    /// The others find the first.
    back: bool,
    recursive: bool,
}

/// What the lines so far have said about those to come.
struct Header {
    charset: Option<&'static Encoding>,
    mode: Mode,
}

impl Synonyms {
    pub fn parse(path: &Path, file: &[u8], analyzer: &Analyzer) -> Result<Self, FileError> {
        Self::parse_until(path, file, analyzer, |_| false)
    }

    /// Reads only as far as the first synonym.
    pub fn check_head(path: &Path, file: impl BufRead) -> Result<(), FileError> {
        Self::parse_until(path, file, &Analyzer::default(), |read| !read.links.is_empty()).map(drop)
    }

    fn parse_until(
        path: &Path,
        mut file: impl BufRead,
        analyzer: &Analyzer,
        is_enough: fn(&Self) -> bool,
    ) -> Result<Self, FileError> {
        let mut synonyms = Self::default();
        let mut header = Header { charset: None, mode: Mode { forward: true, back: true, recursive: true } };
        let end = config::line_end(file.fill_buf().map_err(|source| FileError::unreadable(path, source))?);
        for (line, number) in file.split(end).zip(1..) {
            let line = line.map_err(|source| FileError::unreadable(path, source))?;
            let line = header.charset.unwrap_or(encoding_rs::UTF_8).decode(&line).0;
            let malformed = |problem| FileError::Malformed { path: path.to_owned(), line: number, problem };
            if line.starts_with(|c: char| c != '#' && !c.is_whitespace()) {
                synonyms.read_line(&line, &mut header, analyzer).map_err(malformed)?;
            }
            if is_enough(&synonyms) {
                break;
            }
        }
        Ok(synonyms)
    }

    fn read_line(&mut self, line: &str, header: &mut Header, analyzer: &Analyzer) -> Result<(), String> {
        let (name, value) = line.split_once(':').map_or(("", ""), |(name, value)| (name, value.trim()));
        match name.to_ascii_lowercase().as_str() {
            "language" => self.language = value.to_ascii_lowercase(),
            "charset" => {
                header.charset = Some(config::charset(value).ok_or(format!("unknown charset '{value}'"))?);
            }
            "mode" => header.mode.change(value)?,
            _ if self.language.is_empty() || header.charset.is_none() => {
                return Err("the lines Language: and Charset: must come before the first synonym".into());
            }
            _ => self.add(entries(line).map(|entry| analyzer.split(entry)), &header.mode),
        }
        Ok(())
    }

    fn add(&mut self, entries: impl Iterator<Item = Entry>, mode: &Mode) {
        let mut entries = entries.filter(|entry| !entry.is_empty());
        let Some(first) = entries.next() else { return };
        for other in entries {
            for (from, to, linked) in [(&first, &other, mode.forward), (&other, &first, mode.back)] {
                if linked {
                    self.longest_entry = self.longest_entry.max(from.len());
                    self.links.entry(from.clone()).or_default().push((to.clone(), mode.recursive));
                }
            }
        }
    }

    /// What a word or phrase finds. It may repeat, and may include the entry itself.
    pub fn of(&self, entry: &[String]) -> impl Iterator<Item = Entry> {
        let linked = |entry: &[String]| self.links.get(entry).into_iter().flatten();
        let recursive = linked(entry).filter(|(_, recursive)| *recursive);
        linked(entry).chain(recursive.flat_map(move |(synonym, _)| linked(synonym))).map(|(it, _)| it.clone())
    }

    /// The one-word entries that are forms of `word`, if this file's language is stemmed.
    pub fn with_stem_of(&self, word: &str, stemming: &Stemming) -> Vec<&[String]> {
        let stemmer = Stemmer::of_language(&self.language).filter(|_| match stemming {
            Stemming::Off => false,
            Stemming::Languages(languages) => languages.contains(&self.language),
            Stemming::All => true,
        });
        let Some(stemmer) = stemmer else { return Vec::new() };
        let (stem, start) = (stemmer.stem(word), word.chars().take(2).collect::<String>());
        let near = self.links.range(vec![start.clone()]..).map(|(entry, _)| entry.as_slice());
        let near = near.take_while(|entry| entry[0].starts_with(&start));
        near.filter(|entry| entry.len() == 1 && stemmer.stem(&entry[0]) == stem).collect()
    }
}

impl Mode {
    fn change(&mut self, names: &str) -> Result<(), String> {
        for name in names.split([',', ' ', '\t']).filter(|name| !name.is_empty()) {
            match name.to_ascii_lowercase().as_str() {
                "roundtrip" | "reverse" => (self.forward, self.back) = (true, true),
                "oneway" => (self.forward, self.back) = (true, false),
                "return" => (self.forward, self.back) = (false, true),
                "recursive" => self.recursive = true,
                "final" => self.recursive = false,
                _ => {
                    return Err(format!(
                        "unknown mode '{name}': write roundtrip, oneway, return, recursive or final"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// The words of a line, and its quoted phrases.
fn entries(line: &str) -> impl Iterator<Item = &str> {
    line.split('"')
        .enumerate()
        .flat_map(|(part, text)| text.split(move |c: char| part % 2 == 0 && c.is_whitespace()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(file: &[u8]) -> Result<Synonyms, FileError> {
        Synonyms::parse(Path::new("a.syn"), file, &Analyzer::default())
    }

    fn finds(mode: &str, word: &str) -> String {
        let file = format!(
            "\u{feff}Language: en\r\nCharset: utf-8\r\nMode: {mode}\r\nBoat skiff\t\"dug out\"\r\n x boat\n"
        );
        let entry = Analyzer::default().split(word);
        let found: Vec<_> = parse(file.as_bytes()).unwrap().of(&entry).filter(|it| *it != entry).collect();
        found.iter().map(|entry| entry.join(" ")).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_mode_decides_who_finds_whom() {
        let expected = [
            ("roundtrip", "skiff, dug out", "boat, dug out"),
            ("reverse, final", "skiff, dug out", "boat"),
            ("oneway", "skiff, dug out", ""),
            ("Return", "", "boat"),
        ];
        for (mode, of_first, of_other) in expected {
            assert_eq!(
                (finds(mode, "boat").as_str(), finds(mode, "skiff").as_str()),
                (of_first, of_other),
                "{mode}"
            );
        }
        assert_eq!(finds("final", "dug out"), "boat");
    }

    #[test]
    fn entries_are_read_in_the_files_charset() {
        let file = encoding_rs::WINDOWS_1251.encode("Language: ru\nCharset: cp1251\nЛодка чёлн").0;
        let synonyms = parse(&file).unwrap();
        assert_eq!(synonyms.of(&["лодка".into()]).next().unwrap(), ["чёлн"]);
        assert_eq!(synonyms.with_stem_of("лодками", &Stemming::All), [["лодка"]]);
        assert!(synonyms.with_stem_of("лодками", &Stemming::Off).is_empty());
    }

    #[test]
    fn a_fault_names_its_line() {
        let fault = |file: &str| parse(file.as_bytes()).err().unwrap().to_string();
        assert!(
            fault("# boats\nLanguage: en\nboat skiff")
                .starts_with("a.syn:3: the lines Language: and Charset:")
        );
        assert!(fault("Mode: sideways").starts_with("a.syn:1: unknown mode 'sideways'"));
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line() {
        let synonyms = parse(b"Language: en\rCharset: utf-8\rboat skiff\r").unwrap();
        assert_eq!(synonyms.of(&["boat".into()]).next().unwrap(), ["skiff"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_damaged_file_gives_only_words_or_names_its_line(
            file in crate::fuzz::mutated(
                "Language: en\nCharset: utf-8\nMode: oneway\nboat skiff \"dug out\"\nskiff boats\n",
                "\"|:|#|,|Mode: return\n|Charset: utf-16\n|Charset: cp1251\n|boat",
            ),
        ) {
            match parse(&file) {
                Ok(synonyms) => {
                    let entries = synonyms.with_stem_of("boat", &Stemming::All);
                    let found: Vec<Entry> = entries.into_iter().flat_map(|entry| synonyms.of(entry)).collect();
                    assert!(found.iter().all(|entry| !entry.is_empty() && !entry.contains(&String::new())));
                }
                Err(error) => assert!(matches!(error, FileError::Malformed { line: 1.., .. })),
            }
        }
    }
}
