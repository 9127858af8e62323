use proptest::prelude::*;

use super::*;
use crate::index::{Origin, Place, Query};

fn prefixes() -> Vec<Prefix> {
    let declared = [("title", 2, false), ("meta.key-words", 3, false), ("price", 4, true)];
    declared.map(|(name, number, decimal)| Prefix { name: name.into(), number, decimal }).into()
}

/// With every optional operator on, or none; `the` and `of` are stopwords.
fn compile(text: &str, mode: Mode, optional: bool, substitutes: Vec<Substitute>) -> Query {
    let prefixes = prefixes();
    let syntax = Syntax { prefixes: &prefixes, numbers: optional, ranges: optional, web: optional };
    let compiler = Compiler {
        parsed: &Parsed::new(text, mode, syntax, &Analyzer::default()),
        matching: Matching::Whole,
        min_partial_length: 0,
        korean_forms: false,
        always_found: Some("everything".into()),
        is_stopword: &|word| word == "the" || word == "of",
        substitutes,
    };
    compiler.compile()
}

fn show(query: &Query) -> String {
    let joined = |queries: &[Query], by: &str| queries.iter().map(show).collect::<Vec<_>>().join(by);
    match query {
        Query::Nothing => "NOTHING".into(),
        Query::Everything => "ALL".into(),
        Query::Stopword(_) => "?".into(),
        Query::Word(word) => show_word(word),
        Query::Phrase(phrase) => {
            let place =
                |place: &Place| if let Place::Word(word) = place { show_word(word) } else { "?".into() };
            let words: Vec<_> = phrase.places.iter().map(place).collect();
            let sign = if phrase.whole_section { "=" } else { "" };
            format!("{sign}'{}'", words.join(if phrase.identifier { "_" } else { " " }))
        }
        Query::And(all) => format!("({})", joined(all, " & ")),
        Query::Or(any) => format!("({})", joined(any, " | ")),
        Query::AtLeast(count, some) => format!("{count}({})", joined(some, " ")),
        Query::Not(inner) => format!("~{}", show(inner)),
    }
}

fn show_word(word: &crate::index::Word) -> String {
    let mut shown = word.section.map_or(String::new(), |number| format!("{number}:"));
    shown += &match &word.matching {
        Matching::Whole => word.symbol_name.clone().unwrap_or(word.text.clone()),
        Matching::Prefix => format!("{}*", word.text),
        other => format!("{other:?}").replace('"', ""),
    };
    shown.extend(word.alternatives.iter().map(|(other, _)| format!("/{other}")));
    shown + &if word.importance == 1.0 { String::new() } else { format!("^{}", word.importance) }
}

#[track_caller]
fn check(mode: Mode, optional: bool, cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        assert_eq!(show(&compile(text, mode, optional, Vec::new())), *tree, "{text}");
    }
}

#[test]
fn not_binds_tightest_and_or_loosest() {
    check(
        Mode::All,
        false,
        &[
            ("a | b c", "(a | (b & c))"),
            ("(a|b) + ~c", "((a | b) & ~c)"),
            ("a ~(b | \"c d\")", "(a & ~(b | 'c d'))"),
            ("a AND -bcd OR ef*", "(a & and & bcd & or & ef)"),
            ("everything ~a", "(ALL & ~a)"),
        ],
    );
}

#[test]
fn the_mode_joins_only_adjacent_terms() {
    check(Mode::Any, false, &[("a b & c ~d", "(a | (b & c) | ~d)"), ("c++ c#", "(c++ | c#)")]);
    check(Mode::AllButOne, false, &[("a b c ~d & e", "(~d & 2(a b c) & e)"), ("a", "a")]);
    check(Mode::Half, false, &[("a b c d e", "3(a b c d e)")]);
    check(Mode::Phrase, false, &[("a, b-c \"d\"", "'a b c d'"), ("a b | c title:d", "('a b' | (c & 2:d))")]);
}

#[test]
fn stray_operators_and_brackets_are_ignored() {
    check(
        Mode::All,
        false,
        &[
            ("a (b | c", "((a & b) | c)"),
            (") a || b &", "(a | b)"),
            ("a ~() ~~b f() ~", "(a & ~b & f)"),
            ("a ~| b", "(a | b)"),
            ("(~a)", "a"),
            ("a \"b | (c", "(a & 'b c')"),
            ("\"\" & title:", "NOTHING"),
        ],
    );
}

#[test]
fn one_joiner_or_no_space_makes_a_phrase() {
    check(
        Mode::All,
        false,
        &[
            ("max_pool_size 2.4.1", "('max_pool_size' & '2 4 1')"),
            ("a--b c. d e'f", "(a & b & c & d & e & f)"),
            ("用Linux写作 图书", "(用 & linux & '写 作' & '图 书')"),
            ("\"a b\"\"c d\"-e", "('a b' & 'c d' & e)"),
        ],
    );
}

#[test]
fn a_prefix_lasts_until_the_next() {
    check(
        Mode::All,
        false,
        &[
            ("a TITLE: (b | c) d secno0:e", "(a & (2:b | 2:c) & 2:d & e)"),
            ("meta.key-words:a secno21:b", "(3:a & 21:b)"),
            ("title=\"a\" title=b \"c d\"", "(='2:a' & 2:b & '2:c 2:d')"),
            ("title :a body:b secno256:c \"title:d\"", "(title & a & body & b & secno256 & c & 'title d')"),
            ("importance64:a b", "(a^0.25 & b)"),
            ("price:10.50 x", "(4:000000010.500000000 & 4:x)"),
        ],
    );
}

#[test]
fn stopwords_hold_their_place_unless_negated() {
    check(
        Mode::All,
        false,
        &[
            ("(the|a) \"b of c\"", "((? | a) & 'b ? c')"),
            ("a ~the ~(of | b)", "(a & ~b)"),
            ("\"of the\"", "(? & ?)"),
        ],
    );
}

#[test]
fn ranges_and_comparisons_need_their_commands() {
    check(Mode::All, false, &[("[a TO b] <5", "(a & to & b & 5)")]);
    check(
        Mode::All,
        true,
        &[
            (">5 <9.5 <x >4u", "(Above(5.0) & Below(9.5) & x & 4u)"),
            ("\"x { A to b ]\"", "'x Between(Excluded(a), Included(b))'"),
            ("price:[9.5 TO 20}", "4:Between(Included(000000009.500000000), Excluded(000000020.000000000))"),
            ("[a TO] [b, TO c]", "(a & to & b & to & c)"),
        ],
    );
}

#[test]
fn web_operators_are_read_where_they_are_meant() {
    check(
        Mode::All,
        true,
        &[
            ("tea -milk -\"iced tea\"", "(tea & ~milk & ~'iced tea')"),
            ("tea OR coffee cup*", "(tea | (coffee & cup*))"),
            ("“green te*”", "'green te*'"),
        ],
    );
}

#[test]
fn pasted_text_has_no_web_operators() {
    check(
        Mode::All,
        true,
        &[
            ("ls -la -long", "(ls & la & long)"),
            ("tar --help -xzf", "(tar & help & xzf)"),
            ("-verbose -quiet", "(verbose & quiet)"),
            ("returns -1 - always", "(returns & 1 & always)"),
            ("SELECT * count(*) ab*cd x*", "(select & count & ab & cd & x)"),
            ("OR a or b OR", "(or & a & or & b & or)"),
            ("title=none", "(title & none)"),
            ("plot(title=\"rain\")", "(plot & (title & rain))"),
            ("x, title=\"rain\"", "(x & title & rain)"),
            ("cd ~/src", "(cd & src)"),
            ("x ~* y ~ z ~w", "(x & y & z & ~w)"),
        ],
    );
}

#[test]
fn substitutes_keep_the_place_of_their_words() {
    let substitute = |replaces, words: &str| Substitute {
        replaces,
        words: words.split(' ').map(String::from).collect(),
        origin: Origin::Synonym,
        partial: false,
    };
    let substitutes = vec![substitute(0..1, "x"), substitute(1..2, "y of z"), substitute(1..3, "w")];
    let tree = |text| show(&compile(text, Mode::All, false, substitutes.clone()));
    assert_eq!(tree("a title:b c"), "(a/x & (2:b | '2:y ? 2:z' | 2:w) & (2:c | 2:w))");
    assert_eq!(tree("\"a b c d\""), "('a/x b c d' | 'a/x y ? z c d' | 'a/x w d')");
}

/// The depth of a tree, and its number of words.
fn measure(query: &Query) -> (usize, usize) {
    match query {
        Query::Phrase(phrase) => (1, phrase.places.len()),
        Query::Not(inner) => {
            let (depth, words) = measure(inner);
            (depth + 1, words)
        }
        Query::And(parts) | Query::Or(parts) | Query::AtLeast(_, parts) => parts
            .iter()
            .map(measure)
            .fold((0, 0), |(depth, words), part| (depth.max(part.0 + 1), words + part.1)),
        _ => (1, 1),
    }
}

/// Each level of brackets gives at most a NOT, an OR, an AND and a count.
const MAX_TREE_DEPTH: usize = 4 * (MAX_DEPTH + 2);

#[test]
fn huge_queries_are_cut() {
    let nested = format!("{}z{}", "a b ~(c | ".repeat(300), ")".repeat(300));
    assert!(measure(&compile(&nested, Mode::Half, true, Vec::new())).0 <= MAX_TREE_DEPTH);
    assert_eq!(measure(&compile(&"a ".repeat(50_000), Mode::All, true, Vec::new())), (2, MAX_WORDS));
    let brackets = format!("{}a b{}", "(".repeat(200_000), ")".repeat(200_000));
    assert_eq!(show(&compile(&brackets, Mode::All, true, Vec::new())), "(a & b)");
}

proptest! {
    #![proptest_config(crate::fuzz::seeded(2000))]

    #[test]
    fn any_text_gives_a_bounded_tree_whose_words_lie_in_order(
        text in r#"([-()"~&|+*_./:=<>\[\]{}“ ]|title|price|secno2|importance| TO | OR |the|[a-cİ0-9写ß\u{301}\u{ad}]|\PC){0,60}"#,
        mode in prop::sample::select(&[Mode::All, Mode::Any, Mode::AllButOne, Mode::Half, Mode::Phrase][..]),
        optional: bool,
    ) {
        let prefixes = prefixes();
        let syntax = Syntax { prefixes: &prefixes, numbers: optional, ranges: optional, web: optional };
        let parsed = Parsed::new(&text, mode, syntax, &Analyzer::default());
        prop_assert_eq!(parsed.tree.is_none(), parsed.words.is_empty());
        let spans = parsed.words.iter().map(|word| (word.span.clone(), &text[word.span.clone()]));
        prop_assert_eq!(&rewrite(&text, spans), &text);
        let (depth, words) = measure(&compile(&text, mode, optional, Vec::new()));
        prop_assert!(depth <= MAX_TREE_DEPTH && words <= parsed.words.len().max(1));
    }
}
