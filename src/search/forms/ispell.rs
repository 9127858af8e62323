//! Word forms from Ispell's affix and dictionary files.
//!
//! A dictionary is searched as the bytes of its file, so a CGI run never pays for parsing it.

use encoding_rs::Encoding;

/// The rules and dictionaries of one language in one charset.
pub(super) struct Ispell {
    charset: &'static Encoding,
    rules: Vec<Rule>,
    dictionaries: Vec<Vec<u8>>,
}

struct Rule {
    flag: char,
    is_prefix: bool,
    /// The flag has a `*`: it combines with such flags of the other kind.
    combines: bool,
    condition: String,
    strip: String,
    add: String,
}

impl Ispell {
    pub fn new(charset: &'static Encoding, affixes: &[Vec<u8>], dictionaries: Vec<Vec<u8>>) -> Self {
        let rules = affixes.iter().flat_map(|file| parse_rules(&charset.decode(file).0)).collect();
        Self { charset, rules, dictionaries }
    }

    /// Every dictionary word that `word` is or derives from, and all that their flags derive.
    pub fn forms(&self, word: &str, use_prefixes: bool) -> Vec<String> {
        let rules = || self.rules.iter().filter(move |rule| use_prefixes || !rule.is_prefix);
        let mut roots = vec![word.to_owned()];
        for is_prefix in [true, false] {
            let undo =
                |form| rules().filter(|rule| rule.is_prefix == is_prefix).filter_map(move |r| r.undo(form));
            let undone: Vec<_> = roots.iter().map(String::as_str).flat_map(undo).collect();
            roots.extend(undone);
        }
        roots.sort_unstable();
        roots.dedup();
        let mut forms = Vec::new();
        for root in roots {
            for flags in self.entries(&root) {
                let derived = derive(&root, rules().filter(|rule| flags.contains(rule.flag)));
                if derived.iter().any(|form| form == word) {
                    forms.extend(derived);
                }
            }
        }
        forms
    }

    /// The flags of each dictionary line for `word`.
    fn entries(&self, word: &str) -> Vec<String> {
        // Names and German nouns are capitalised, so the first letter is left to the check of the line.
        let tail = &word[word.chars().next().map_or(0, char::len_utf8)..];
        let needle = self.charset.encode(if tail.is_empty() { word } else { tail }).0;
        let finder = memchr::memmem::Finder::new(&needle);
        let flags_at = |file: &[u8], at: usize| {
            let ends_word = file.get(at + needle.len()).is_none_or(|&b| b == b'/' || b.is_ascii_whitespace());
            if !ends_word {
                return None;
            }
            let start = memchr::memrchr(b'\n', &file[..at]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &file[at..]).map_or(file.len(), |length| at + length);
            let line = self.charset.decode(&file[start..end]).0;
            let (entry, flags) = line.split_once('/').unwrap_or((&line, ""));
            (entry.trim().to_lowercase() == word).then(|| flags.trim().to_owned())
        };
        let files = self.dictionaries.iter();
        files.flat_map(|file| finder.find_iter(file).filter_map(|at| flags_at(file, at))).collect()
    }
}

/// A dictionary word and what its rules make of it.
fn derive<'a>(root: &str, rules: impl Iterator<Item = &'a Rule> + Clone) -> Vec<String> {
    let mut forms = vec![root.to_owned()];
    for rule in rules.clone() {
        let Some(form) = rule.apply(root) else { continue };
        if rule.combines && !rule.is_prefix {
            let prefixes = rules.clone().filter(|other| other.combines && other.is_prefix);
            forms.extend(prefixes.filter_map(|prefix| prefix.apply(&form)));
        }
        forms.push(form);
    }
    forms
}

impl Rule {
    fn apply(&self, root: &str) -> Option<String> {
        self.swap(root, &self.strip, &self.add).filter(|_| self.fits(root))
    }

    fn undo(&self, form: &str) -> Option<String> {
        self.swap(form, &self.add, &self.strip).filter(|root| !root.is_empty() && self.fits(root))
    }

    fn swap(&self, word: &str, old: &str, new: &str) -> Option<String> {
        match self.is_prefix {
            true => word.strip_prefix(old).map(|rest| [new, rest].concat()),
            false => word.strip_suffix(old).map(|rest| [rest, new].concat()),
        }
    }

    fn fits(&self, root: &str) -> bool {
        let Some(spare) = root.chars().count().checked_sub(self.classes().count()) else { return false };
        let letters = root.chars().skip(if self.is_prefix { 0 } else { spare });
        self.classes().zip(letters).all(|(class, letter)| match class.strip_prefix('^') {
            Some(excluded) => !class_has(excluded, letter),
            None => class == "." || class_has(class, letter),
        })
    }

    /// The condition's places: a letter, `.`, or the inside of `[…]`.
    fn classes(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.condition.as_str();
        std::iter::from_fn(move || {
            let bracketed = rest.strip_prefix('[').and_then(|inside| inside.split_once(']'));
            let class;
            (class, rest) = bracketed.or_else(|| Some(rest.split_at(rest.chars().next()?.len_utf8())))?;
            Some(class)
        })
    }
}

fn class_has(class: &str, letter: char) -> bool {
    let mut ranges = class.chars().zip(class.chars().skip(1)).zip(class.chars().skip(2));
    class.contains(letter) || ranges.any(|((low, dash), high)| dash == '-' && (low..=high).contains(&letter))
}

fn parse_rules(file: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    let (mut is_prefix, mut flag) = (None, None);
    for line in file.lines() {
        let mut line: String = line.split('#').next().unwrap_or("").split_whitespace().collect();
        if line.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("flag"))
            && let Some((name, rest)) = line[4..].split_once(':')
        {
            flag = name.chars().next_back().map(|letter| (letter, name.len() > 1 && name.starts_with('*')));
            line = rest.to_owned();
        }
        let line = line.to_lowercase();
        if line == "prefixes" || line == "suffixes" {
            (is_prefix, flag) = (Some(line == "prefixes"), None);
        } else if let (Some(is_prefix), Some((flag, combines))) = (is_prefix, flag)
            && let Some((condition, change)) = line.split_once('>')
        {
            let (strip, add) = change.split_once(',').unwrap_or(("", change));
            // A lone `-` stands for nothing on either side.
            let [strip, add] = [strip, add].map(|part| part.strip_prefix('-').unwrap_or(part).to_owned());
            rules.push(Rule { flag, is_prefix, combines, condition: condition.to_owned(), strip, add });
        }
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::Ispell;

    const AFFIXES: &str = "wordchars a > b\nprefixes\nflag *U:\n . > UN\nSUFFIXES\r\nflag *D: # past\r\n\
        \tE > D\r\n [^AEIOU] Y > -Y, IED\n [^EY] > ED\nflag s:\n [A-M] > S\n";
    const WORDS: &str = "\u{feff}tie/UDs\r\ncarry/D\nmarry\nlock/UDs\nblock/D\nThames\nDane/s";

    fn forms(word: &str, use_prefixes: bool) -> String {
        let ispell = Ispell::new(encoding_rs::UTF_8, &[AFFIXES.into()], vec![WORDS.into()]);
        ispell.forms(word, use_prefixes).join(" ")
    }

    #[test]
    fn a_form_leads_to_its_dictionary_word_and_all_of_its_forms() {
        assert_eq!(forms("carried", false), "carry carried");
        assert_eq!(forms("tied", false), "tie tied ties");
        assert_eq!(forms("lock", false), "lock locked locks");
        assert_eq!(forms("danes", false), "dane danes");
    }

    #[test]
    fn a_word_needs_the_flag_that_derives_it() {
        assert_eq!(forms("married", false), "");
        assert_eq!(forms("blocks", false), "");
    }

    #[test]
    fn prefixes_count_on_request_and_combine_only_with_starred_suffixes() {
        assert_eq!(forms("unlocked", false), "");
        assert_eq!(forms("unlocked", true), "lock unlock unlocked locked locks");
        assert_eq!(forms("unlocks", true), "");
    }

    #[test]
    fn files_are_read_in_their_charset() {
        let koi8 = |text| encoding_rs::KOI8_R.encode(text).0.into_owned();
        let ispell =
            Ispell::new(encoding_rs::KOI8_R, &[koi8("suffixes\nflag K:\n А > -А,Ы")], vec![koi8("рыба/K\n")]);
        assert_eq!(ispell.forms("рыбы", false), ["рыба", "рыбы"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn damaged_files_give_a_word_no_forms_or_itself_among_them(
            affixes in crate::fuzz::mutated(AFFIXES, "flag |*|:|>|,|-|[|]|^|.|#|suffixes\n"),
            words in crate::fuzz::mutated(WORDS, "/|U|D|s|tie|İ"),
            word in "(un)?(tie|carri|lock|é|i̇)?(d|ed|s|y)",
        ) {
            let forms = Ispell::new(encoding_rs::UTF_8, &[affixes.to_vec()], vec![words.to_vec()]).forms(&word, true);
            assert!(forms.is_empty() || forms.contains(&word));
        }
    }
}
