//! Listing, adding and removing synonyms.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::tuning::{edited_by_hand, plain_query, worded_query};
use super::{Error, Result, Tuning};
use crate::config::{Draft, replace_file};
use crate::text::Analyzer;

const LIST: &str = "synonyms.syn";
/// The commands that name the list.
const COMMANDS: &str = "synonyms.conf";

const HEAD: &str = "# Written by poisk. The first entry of a line also finds the second.\n\
    Charset: utf-8\nMode: oneway, final\nLanguage: ";

/// What a visitor types, and the word or phrase that it then also finds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Synonym {
    pub query: String,
    pub finds: String,
}

impl Tuning {
    /// In the order of the alphabet.
    pub fn synonyms(&self) -> Result<Vec<Synonym>> {
        let path = self.file(LIST);
        match fs::read_to_string(&path) {
            Ok(text) => parse(&text).ok_or_else(|| edited_by_hand(&path)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(cause) => Err(Error::File { path, cause }),
        }
    }

    /// The files of synonyms that a person keeps.
    pub fn other_synonym_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.template.synonym_files.iter().filter(|path| **path != self.file(LIST))
    }

    pub fn add_synonym(&self, query: &str, finds: &str) -> Result<Synonym> {
        let synonym = Synonym { query: worded_query(query)?, finds: worded_query(finds)? };
        if synonym.query == synonym.finds {
            return Err(Error::Refused(format!("“{}” finds itself already", synonym.query)));
        }
        let _turn = self.take_turn()?;
        let mut synonyms = self.synonyms()?;
        synonyms.push(synonym.clone());
        synonyms.sort_unstable();
        synonyms.dedup();
        self.save_synonyms(&synonyms)?;
        Ok(synonym)
    }

    /// Removes one of a query's synonyms, or all of them.
    pub fn remove_synonym(&self, query: &str, finds: Option<&str>) -> Result {
        let (query, finds) = (plain_query(query), finds.map(plain_query));
        let _turn = self.take_turn()?;
        let mut synonyms = self.synonyms()?;
        let count = synonyms.len();
        synonyms.retain(|it| it.query != query || finds.as_ref().is_some_and(|finds| *finds != it.finds));
        if synonyms.len() == count {
            return Err(Error::Refused(format!(
                "{} has no such synonym of “{query}”",
                self.file(LIST).display()
            )));
        }
        self.save_synonyms(&synonyms)
    }

    /// The list comes first and is never deleted, so that no search finds a command without its file.
    fn save_synonyms(&self, synonyms: &[Synonym]) -> Result {
        let language = Some(self.template.search.default_language.as_str()).filter(|it| !it.is_empty());
        replace_file(
            &self.file(LIST),
            &format!("{HEAD}{}\n{}", language.unwrap_or("en"), lines(synonyms)),
            false,
        )?;
        let mut commands = Draft::default();
        if !synonyms.is_empty() {
            commands.command("Synonym", [self.file(LIST).to_string_lossy()]);
        }
        if synonyms.iter().any(|synonym| Analyzer::default().split(&synonym.query).len() > 1) {
            commands.command("ComplexSynonyms", ["yes"]);
        }
        Ok(commands.save(&self.file(COMMANDS), false)?)
    }
}

impl Synonym {
    /// What a query finds by some of `synonyms`.
    pub fn of<'a>(synonyms: &'a [Self], query: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let query = plain_query(query);
        synonyms.iter().filter(move |it| it.query == query).map(|it| it.finds.as_str())
    }
}

/// A line starts with a quotation mark and its entries have none, so no query can be read as a setting.
fn lines(synonyms: &[Synonym]) -> String {
    synonyms.iter().map(|Synonym { query, finds }| format!("\"{query}\" \"{finds}\"\n")).collect()
}

/// `None` if writing the synonyms again would lose something.
fn parse(text: &str) -> Option<Vec<Synonym>> {
    let (_language, entries) = text.strip_prefix(HEAD)?.split_once('\n')?;
    let synonym = |line: &str| {
        let (query, finds) = line.split_once("\" \"")?;
        Some(Synonym { query: plain_query(query), finds: plain_query(finds) })
    };
    entries.lines().map(synonym).collect::<Option<Vec<_>>>().filter(|synonyms| lines(synonyms) == entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_query_is_one_entry(query in r#"(Mode:|["\r\n\t#İΣ ]|\PC){0,300}"#) {
            let synonyms = vec![Synonym { query: plain_query(&query), finds: "heron".into() }];
            prop_assert_eq!(parse(&format!("{HEAD}en\n{}", lines(&synonyms))), Some(synonyms));
        }
    }

    #[test]
    fn a_line_in_another_form_is_a_persons() {
        assert_eq!(parse(&format!("{HEAD}en\n\"a\" \"b\" c\n")), None);
    }
}
