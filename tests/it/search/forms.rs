//! Stopwords, and the other forms of a word.

use poisk::search::WordOrigin;

use super::Shelf;

const PAGES: &[(&str, &str)] = &[
    ("a", "Cider: the old apple press stands in a barn"),
    ("b", "Perry: pears go through the old mill"),
    ("c", "Geese: two geese guard the beehive"),
    ("d", "Hives: one goose, one bee hive and a mk 2 smoker"),
    ("e", "Сад: груша и слива"),
];

#[test]
fn a_word_that_the_index_left_out_is_never_required() {
    let shelf = Shelf::new("MinWordLength 4", PAGES);
    let template = shelf.template("");
    template.finds(&[("the press", "a"), ("\"stands by my barn\"", "a"), ("press ~old", "a"), ("the", "")]);
    assert_eq!(template.search("the press").words[0].origin, WordOrigin::Stopword);
}

#[test]
fn a_language_picks_its_stopwords() {
    let shelf = Shelf::new("", PAGES);
    shelf.0.write("de.sl", "Language: de\nCharset: utf-8\nmill\n");
    let template = shelf.template("StopwordFile @DIR@/de.sl");
    let origin = |query| template.search(query).words[0].origin;
    assert_eq!(origin("mill"), WordOrigin::Stopword);
    assert_eq!(origin("mill&g=de-AT"), WordOrigin::Stopword);
    assert_eq!(origin("mill&lang=en"), WordOrigin::Typed);
}

#[test]
fn synonyms_keep_their_section_and_their_place_in_a_phrase() {
    let shelf = Shelf::new("", PAGES);
    shelf.0.write("a.syn", "Language: en\nCharset: utf-8\nmill \"apple press\"\nscrumpy cider\nshed barn\n");
    let plain = shelf.template("Synonym @DIR@/a.syn\nSection body 1 0\nSection title 2 0");
    plain.finds(&[
        ("mill", "a b"),
        ("\"old mill stands\"", "a"),
        ("title:scrumpy", "a"),
        ("body:scrumpy", ""),
        ("old ~shed", "b"),
        ("apple press", "a"),
        ("sheds", ""),
        ("mill&sy=0", "b"),
    ]);
    let richer = shelf.template("Synonym @DIR@/a.syn\nComplexSynonyms yes\nStemming yes");
    richer.finds(&[("apple press", "a b"), ("press apple", "a"), ("\"apple press\"", "a b"), ("sheds", "a")]);
}

#[test]
fn a_faulty_synonym_file_fails_the_search_without_naming_its_folder() {
    let shelf = Shelf::new("", PAGES);
    shelf.0.write("a.syn", "shed barn\n");
    let template = shelf.template("Synonym @DIR@/a.syn");
    let error = template.try_search("shed").err().unwrap();
    assert!(error.status() == 500 && !error.to_string().contains('/'), "{error}");
    assert!(poisk::search::check_synonyms(&template.config)[0].to_string().contains("a.syn:1: "));
    let at_loading = poisk::search::check_synonym_heads(&template.config).unwrap_err();
    assert!(at_loading.for_visitor().starts_with("a.syn:1: "));
}

#[test]
fn ispell_forms_reach_synonyms_and_are_counted() {
    let shelf = Shelf::new("", PAGES);
    shelf.0.write("en.aff", "suffixes\nflag P:\n OOSE > -OOSE,EESE\nflag X:\n . > EN\n");
    shelf.0.write("en.dict", "gander/X\ngoose/P\n");
    shelf.0.write("a.syn", "Language: en\nCharset: utf-8\ngander goose\n");
    let template =
        shelf.template("Affix en utf-8 @DIR@/en.aff\nSpell en utf-8 @DIR@/en.dict\nSynonym @DIR@/a.syn");
    template.finds(&[("geese", "c d"), ("ganderen", "c d"), ("geese&sp=0", "c"), ("pear", "b")]);
    let words = template.search("goose&sy=0").words;
    let counted: Vec<_> = words.iter().map(|it| (it.word.as_str(), it.origin, it.hits)).collect();
    assert_eq!(counted, [("goose", WordOrigin::Typed, 1), ("geese", WordOrigin::Form, 2)]);
}

#[test]
fn hyphens_numbers_and_scripts_are_bridged_on_request() {
    let shelf = Shelf::new("", PAGES);
    shelf.template("").finds(&[
        ("bee-hive", "d"),
        ("mk2", ""),
        ("grusha", ""),
        ("grusha sliva&tl=1", "e"),
        ("grush&tl=yes&wm=beg", "e"),
        ("барн&tl=yes", "a"),
    ]);
    let bridging = shelf.template("Dehyphenate yes\nHyphenateNumbers yes");
    bridging.finds(&[("bee-hive", "c d"), ("\"the bee-hive\"", "c"), ("\"mk2 smoker\"", "d")]);
}

#[test]
fn a_word_is_counted_once_however_many_spellings_its_phrase_has() {
    let shelf = Shelf::new("", &[("a", "Tools: the old mk4"), ("b", "More tools: an old mk 4")]);
    let results = shelf.template("HyphenateNumbers yes").search("\"old mk4\"");
    assert_eq!((results.total, results.words[0].hits), (2, 2));
}

#[test]
fn whatever_finds_a_word_also_marks_it() {
    let pages = [("a", "A: élèves préparent un résumé"), ("b", "B: set max_pool_size in a HashMap")];
    let shelf = Shelf::new("SplitIdentifiers yes", &pages);
    let template = shelf.template("FoldAccents yes\nWebSyntax yes");
    for (query, marked) in [
        ("resum*", "élèves préparent un [résumé]"),
        ("ele&wm=beg", "[élèves] préparent un résumé"),
        ("prepar&wm=sub", "élèves [préparent] un résumé"),
        ("maxpoolsize", "set [max]_[pool]_[size] in a HashMap"),
        ("maxpoo*", "set [max]_[pool]_[size] in a HashMap"),
        ("poo&wm=sub", "set max_[pool]_size in a HashMap"),
        ("map*", "set max_pool_size in a [HashMap]"),
    ] {
        assert_eq!(template.marked(query), marked, "{query}");
    }
    assert_eq!(shelf.template("WebSyntax yes").marked("un | resum*"), "élèves préparent [un] résumé");
}

#[test]
fn with_stemming_a_korean_word_is_found_with_its_particles() {
    let pages = [
        ("a", "A: 도서관에서 책을 읽습니다. 학생은 학교에 갑니다"),
        ("b", "B: 대학 생활, 수학 교사, 산책"),
        ("c", "C: Linux는 2024년에 국립도서관"),
        ("d", "D: \u{1112}\u{1161}\u{11a8}\u{1100}\u{116d}\u{110b}\u{1166}"),
    ];
    let shelf = Shelf::new("", &pages);
    let template = shelf.template("Stemming yes");
    template.finds(&[
        ("학생", "a"),
        ("학교", "a d"),
        ("\u{1112}\u{1161}\u{11a8}\u{1100}\u{116d}", "a d"),
        ("책", "a"),
        ("도서관", "a c"),
        ("\"학생 학교\"", "a"),
        ("linux 2024년", "c"),
        ("linux년", ""),
        ("학생&sp=0", ""),
    ]);
    assert_eq!(template.marked("학생 책"), "도서관에서 [책을] 읽습니다. [학생은] 학교에 갑니다");
    assert_eq!(template.marked("학교 ~책"), format!("[{}]", &pages[3].1[3..]));
    shelf.template("").finds(&[("학생", ""), ("학생은", "a"), ("Linux는", "c")]);
}

#[test]
fn a_zero_width_space_may_part_words_or_not() {
    let pages = [("a", "A: zero\u{200b}width\u{200b}space"), ("b", "B: getHash\u{200b}Map ภาษา\u{200b}ไทย")];
    let shelf = Shelf::new("SplitIdentifiers yes", &pages);
    let template = shelf.template("");
    template.finds(&[
        ("width", "a"),
        ("zero space", "a"),
        ("zerowidthspace", "a"),
        ("zero\u{200b}width\u{200b}space", "a"),
        ("gethashmap hash map", "b"),
        ("ภาษาไทย", "b"),
    ]);
    assert_eq!(template.marked("width"), "[zero\u{200b}width\u{200b}space]");
}
