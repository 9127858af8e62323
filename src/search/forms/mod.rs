//! The other spellings of a query's words that the operator's files and commands give.
//! Stems and accents are the index's part.

mod ispell;
mod synonyms;
mod transliterate;

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use self::ispell::Ispell;
use self::synonyms::Synonyms;
use super::Error;
use super::error::FileError;
use super::interpret::{Interpreter, WordRole};
use super::query::{Kind, Link, Substitute, Word};
use crate::config::{Config, IspellFile};
use crate::index::{Origin, Stemming};
use crate::text::Analyzer;

/// Later words of a query get no forms here, as each costs a pass over a dictionary or a SQL query.
const MAX_EXPANDED_WORDS: usize = 100;

/// The files of synonyms and word forms, each kind read when it is first needed.
#[derive(Default)]
pub(super) struct Dictionaries {
    synonyms: OnceLock<Vec<Synonyms>>,
    ispell: OnceLock<Vec<Ispell>>,
}

/// The sources of forms that one request has turned on.
pub(super) struct Forms<'a> {
    interpreter: &'a Interpreter<'a>,
    synonyms: &'a [Synonyms],
    ispell: &'a [Ispell],
    stemming: Stemming,
}

impl<'a> Forms<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>) -> Result<Self, FileError> {
        let Interpreter { engine, parameters, .. } = interpreter;
        let files = engine.config.synonym_files.iter();
        let synonyms = || files.map(|path| load_synonyms(path, interpreter.analyzer())).collect();
        Ok(Self {
            interpreter,
            synonyms: loaded(parameters.flag("sy"), &engine.dictionaries.synonyms, synonyms)?,
            ispell: loaded(parameters.flag("sp"), &engine.dictionaries.ispell, || {
                load_ispell(&engine.config)
            })?,
            stemming: interpreter.stemming(),
        })
    }

    /// What may stand for the `words` of the query `text`, each once.
    pub fn substitutes(
        &self,
        text: &str,
        words: &[Word],
        roles: &[WordRole],
    ) -> Result<Vec<Substitute>, Error> {
        let words = &words[..words.len().min(MAX_EXPANDED_WORDS)];
        let mut all = Vec::new();
        for (position, word) in words.iter().enumerate().filter(|(_, word)| word.kind == Kind::Plain) {
            let mut add = |length: usize, words, origin, partial| {
                all.push(Substitute { replaces: position..position + length, words, origin, partial });
            };
            if roles[position] != WordRole::Stopword {
                for (spelling, origin) in self.of_word(word, &text[word.span.clone()])? {
                    add(1, spelling, origin, false);
                }
                if self.interpreter.parameters.flag("tl") {
                    for other in transliterate::transliterations(&word.text) {
                        add(1, vec![other], Origin::Synonym, roles[position] == WordRole::Part);
                    }
                }
            }
            for (length, spelling, origin) in self.of_run(&words[position..]) {
                add(length, spelling, origin, false);
            }
        }
        let mut seen = HashSet::new();
        let typed = |replaces: &Range<usize>| words[replaces.clone()].iter().map(|word| &word.text);
        all.retain(|it| {
            !it.words.is_empty()
                && !it.words.iter().eq(typed(&it.replaces))
                && seen.insert((it.replaces.clone(), it.words.clone()))
        });
        Ok(all)
    }

    fn of_word(&self, word: &Word, as_typed: &str) -> Result<Vec<(Vec<String>, Origin)>, Error> {
        // A dictionary has its accents even where the index strips them.
        let mut forms = self.ispell_forms(as_typed);
        forms.extend(self.sql_forms(&word.text)?);
        let mut synonyms = Vec::new();
        for file in self.synonyms {
            let same_stem = file.with_stem_of(&word.text, &self.stemming);
            let entries =
                [std::slice::from_ref(&word.text)].into_iter().chain(forms.iter().map(Vec::as_slice));
            entries.chain(same_stem).for_each(|entry| synonyms.extend(file.of(entry)));
        }
        let single_words = synonyms.iter().filter(|synonym| synonym.len() == 1);
        let their_forms: Vec<_> = single_words.flat_map(|synonym| self.ispell_forms(&synonym[0])).collect();
        if self.interpreter.settings.hyphenate_numbers {
            forms.push(split_at_numbers(&word.text));
        }
        let synonyms = synonyms.into_iter().chain(their_forms).map(|synonym| (synonym, Origin::Synonym));
        Ok(forms.into_iter().map(|form| (form, Origin::Form)).chain(synonyms).collect())
    }

    /// What stands for several adjacent words from the start of `words`, and for how many.
    fn of_run(&self, words: &[Word]) -> Vec<(usize, Vec<String>, Origin)> {
        let settings = self.interpreter.settings;
        let run = |linked: fn(Link) -> bool| {
            let length =
                1 + words[1..].iter().take_while(|w| w.kind == Kind::Plain && linked(w.link)).count();
            words[..length].iter().map(|word| word.text.clone()).collect::<Vec<_>>()
        };
        let mut found = Vec::new();
        if settings.dehyphenate && words[0].link != Link::Joiner('-') {
            let parts = run(|link| link == Link::Joiner('-'));
            found.push((parts.len(), vec![parts.concat()], Origin::Form));
        }
        for file in self.synonyms {
            // To its writer, a run of Chinese characters is one word.
            let adjacent = match settings.complex_synonyms {
                true => run(|link| link != Link::Operator),
                false => run(|link| link == Link::Run),
            };
            for length in 2..=adjacent.len().min(file.longest_entry) {
                found.extend(file.of(&adjacent[..length]).map(|synonym| (length, synonym, Origin::Synonym)));
            }
        }
        found
    }

    fn ispell_forms(&self, word: &str) -> Vec<Vec<String>> {
        let use_prefixes = self.interpreter.settings.ispell_prefixes;
        let forms =
            self.ispell.iter().flat_map(|language| language.forms(&word.to_lowercase(), use_prefixes));
        forms.map(|form| self.interpreter.analyzer().split(&form)).collect()
    }

    fn sql_forms(&self, word: &str) -> Result<Vec<Vec<String>>, Error> {
        let Interpreter { engine, settings, parameters, .. } = self.interpreter;
        let (Some(sql), Some(database), true) =
            (&settings.sql_word_forms, engine.databases.first(), parameters.flag("sp"))
        else {
            return Ok(Vec::new());
        };
        let rows = database.sql.query(sql, &|_| word.to_owned())?;
        Ok(rows
            .iter()
            .filter_map(|row| row.first())
            .map(|form| self.interpreter.analyzer().split(form))
            .collect())
    }
}

/// The faults of the `Synonym` files, which a search would only meet when it needs them.
pub fn check_synonyms(config: &Config) -> Vec<FileError> {
    let analyzer = Analyzer::new(&config.words);
    config.synonym_files.iter().filter_map(|path| load_synonyms(path, &analyzer).err()).collect()
}

/// The quick part of that check, for when a template is loaded: each file names its language and charset.
pub fn check_synonym_heads(config: &Config) -> Result<(), FileError> {
    config.synonym_files.iter().try_for_each(|path| {
        let file = File::open(path).map_err(|source| FileError::unreadable(path, source))?;
        Synonyms::check_head(path, BufReader::new(file))
    })
}

fn load_synonyms(path: &Path, analyzer: &Analyzer) -> Result<Synonyms, FileError> {
    Synonyms::parse(path, &read(path)?, analyzer)
}

/// Nothing unless `wanted`. A failure is not kept, so the next request tries again.
fn loaded<T>(
    wanted: bool,
    cell: &OnceLock<Vec<T>>,
    load: impl FnOnce() -> Result<Vec<T>, FileError>,
) -> Result<&[T], FileError> {
    match cell.get() {
        _ if !wanted => Ok(&[]),
        Some(files) => Ok(files),
        None => load().map(|files| cell.get_or_init(|| files).as_slice()),
    }
}

/// Pairs the `Spell` and `Affix` files by language and charset.
fn load_ispell(config: &Config) -> Result<Vec<Ispell>, FileError> {
    let mut seen = HashSet::new();
    let kinds = config.spell_files.iter().filter(|file| seen.insert((&file.language, file.charset)));
    let load = |kind: &IspellFile| {
        let read_all = |files: &[IspellFile]| {
            let paired = files.iter().filter(|it| it.language == kind.language && it.charset == kind.charset);
            paired.map(|file| read(&file.path)).collect::<Result<Vec<_>, _>>()
        };
        Ok(Ispell::new(kind.charset, &read_all(&config.affix_files)?, read_all(&config.spell_files)?))
    };
    kinds.map(load).collect()
}

fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    std::fs::read(path).map_err(|source| FileError::unreadable(path, source))
}

/// `mk4` gives `mk` and `4`.
fn split_at_numbers(word: &str) -> Vec<String> {
    let chars: Vec<char> = word.chars().collect();
    chars.chunk_by(|a, b| a.is_numeric() == b.is_numeric()).map(String::from_iter).collect()
}
