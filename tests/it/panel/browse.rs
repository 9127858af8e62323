//! Browsing an archive, in the panel and with `poisk browse`.

use super::client::Panel;
use crate::servers::{edit, fen, page};
use crate::support::{POISK, Scratch, succeeded};

const VOLE: &str = "http://notes.example/vole.html";
const SCRIPT: &str = "<script>fetch('logout')</script>";

/// The fen, and an archive of notes that only the warden may find, with two versions of one.
fn fen_with_notes() -> Scratch {
    let scratch = fen();
    let archive = "Archive notes\nKeepVersions yes\nKeepOriginals yes\nAccess warden\n\
        Server http://notes.example/ file://@DIR@/notes/\nEndArchive\n";
    scratch.write("panel/sources/notes.conf", archive);
    for sighting in ["Two voles, and a heron.", "Three voles &lt;b&gt;swam&lt;/b&gt;, and a heron."] {
        scratch.write("notes/vole.html", &page("Water vole", &format!("<p>{sighting}</p>{SCRIPT}")));
        scratch.indexer(&[]);
    }
    scratch
}

#[test]
fn the_operator_searches_one_archive_or_all_whatever_their_access() {
    let panel = Panel::start(fen_with_notes());
    let titles = |query: &str| panel.get(&format!("browse?{query}")).texts(".hits h3");
    assert!(!panel.search("q=vole").text.contains(VOLE));
    assert_eq!(titles("q=herons&archive=notes"), ["Water vole"]);
    assert_eq!(titles("q=heron&archive=default&sort=address"), ["Bittern", "Grey heron", "Common reed"]);
    assert_eq!(titles("q=heron").len(), 4);
    assert_eq!(titles("q=heron&w1=0"), ["Grey heron"]);
    assert_eq!(titles("archive=notes&sort=newest"), ["Water vole"]);
    assert_eq!(panel.get("browse?q=voles").texts(".hits p mark"), ["vole", "voles"]);
    assert_eq!(panel.get("browse?q=voles&context=0").texts(".hits p mark"), [""; 0]);

    for query in ["q=vole&archive=notes", "archive=notes", "archive=notes&sort=oldest"] {
        assert_eq!(titles(&format!("{query}&from=2001-01-01&to=2999-01-01")), ["Water vole"]);
        assert!(titles(&format!("{query}&to=2001-01-01")).is_empty());
        assert!(titles(&format!("{query}&from=2999-01-01")).is_empty());
    }
    assert_eq!((panel.get("browse?from=soon").status, panel.get("browse?archive=x").status), (400, 404));

    let printed = panel.scratch.command(POISK).args(["browse", "voles", "--context", "80"]).output().unwrap();
    let printed = succeeded(printed);
    assert!(printed.contains(VOLE) && printed.contains("Three voles") && printed.ends_with("1 of 1\n"));
}

#[test]
fn paging_shows_each_document_once() {
    let panel = Panel::start(fen());
    for (query, count) in [("browse", 29), ("browse?q=marsh", 25), ("browse?sort=address", 29)] {
        let first = panel.get(query);
        let second = panel.get(&first.attributes("[aria-label=Pages] a", "href")[0]);
        let mut titles = [first.texts(".hits h3"), second.texts(".hits h3")].concat();
        assert_eq!((titles.len(), second.texts("[aria-label=Pages] a")), (count, vec!["First page".into()]));
        titles.sort();
        titles.dedup();
        assert_eq!(titles.len(), count);
    }
}

#[test]
fn a_document_has_views_and_versions_and_its_markup_never_runs() {
    let panel = Panel::start(fen_with_notes());
    let view = |query: &str| panel.get(&format!("document?url={VOLE}&{query}"));
    assert!(view("").texts(".text p").contains(&"Three voles <b>swam</b>, and a heron.".into()));
    assert!(view("version=1").texts(".text p").contains(&"Two voles, and a heron.".into()));
    assert!(view("view=metadata").texts(".facts dd").contains(&"warden".into()));
    assert!(view("view=raw").texts("pre")[0].contains(SCRIPT));
    assert_eq!(view("view=versions&from=1&to=2").texts(".diff del"), ["Two voles, and a heron."]);
    assert_eq!(view("view=versions&from=1&to=2").texts(".diff ins mark"), ["Three voles <b>swam</b>,"]);
    assert_eq!((view("version=3").status, view("view=versions&from=1&to=3").status), (404, 404));

    let copy = panel.get(&view("view=cached&version=1").attributes("iframe[sandbox='']", "src")[0]);
    assert!(copy.text.contains("Two voles"));
    assert!(
        copy.headers["content-security-policy"].to_str().unwrap().starts_with("sandbox; default-src 'none'")
    );
    let original = panel.get(&format!("original?url={VOLE}"));
    assert_eq!(original.headers["content-disposition"], "attachment; filename=\"vole.html\"");
    assert_eq!(original.text, std::fs::read_to_string(panel.scratch.dir().join("notes/vole.html")).unwrap());
}

#[test]
fn without_an_original_the_cached_copy_is_that_of_its_section() {
    let panel = Panel::start(fen());
    let copy = || panel.get("copy?url=http://fen.example/plants/reed.html");
    assert_eq!(copy().status, 404);
    edit(&panel.scratch, "indexer.conf", "DropMenus", "Section CachedCopy 0 64000\nDropMenus");
    panel.scratch.indexer(&["-am"]);
    assert!(copy().text.contains("<p>Cover for the heron."));
}

#[test]
fn a_document_is_removed_only_when_that_is_confirmed() {
    let panel = Panel::start(fen_with_notes());
    let removal = [("url", VOLE), ("confirmed", "yes")];
    panel.post("remove-document", &removal[..1]);
    assert_eq!(panel.get("browse?q=vole").texts(".hits h3"), ["Water vole"]);
    assert_eq!(panel.post("remove-document", &removal).texts(".empty h2"), ["No documents"]);
    assert_eq!(panel.get("browse?q=vole&archive=notes").texts(".empty h2"), ["No documents"]);

    assert_eq!(panel.get("source?name=notes").attributes("button[name=url]", "value"), [VOLE]);
    panel.post("restore-document", &[("name", "notes"), ("url", VOLE)]);
    panel.scratch.indexer(&[]);
    assert_eq!(panel.get("browse?q=vole").texts(".hits h3"), ["Water vole"]);
}

#[test]
fn an_index_that_is_kept_open_follows_commits_commands_and_its_deletion() {
    let panel = Panel::start(fen_with_notes());
    let state = |word: &str| {
        let verdict = panel.get(&format!("why?url={VOLE}")).texts(".notice").concat();
        (panel.get(&format!("browse?q={word}")).texts(".hits h3").len(), verdict.starts_with("Found"))
    };
    assert_eq!(state("burrow"), (0, true));
    panel.scratch.write("notes/vole.html", &page("Water vole", "<p>An empty burrow."));
    panel.scratch.indexer(&[]);
    assert_eq!((state("burrow"), state("warren")), ((1, true), (0, true)));
    panel.post("synonyms", &[("query", "warren"), ("finds", "burrow")]);
    assert_eq!(state("warren"), (1, true));
    std::fs::remove_dir_all(panel.scratch.dir().join("poisk.db.index")).unwrap();
    assert_eq!(state("burrow"), (0, false));
    assert_eq!(panel.get("browse?archive=*&sort=address").texts("main h2"), ["30 documents"]);
}

#[test]
fn why_quotes_a_text_without_its_menus_and_leads_to_the_document() {
    let panel = Panel::start(fen_with_notes());
    panel
        .scratch
        .write("notes/vole.html", "<title>Vole</title><nav><a href=vole.html>Home</a></nav><p>It digs.");
    panel.scratch.indexer(&[]);
    let why = panel.get(&format!("why?url={VOLE}"));
    assert_eq!(why.texts(".facts dd:last-child"), ["title: Vole It digs."]);
    assert_eq!(panel.get(&why.attributes("main a.button", "href")[0]).texts("h1"), ["Vole"]);
}

#[test]
fn an_original_is_saved_under_its_own_name() {
    let scratch = fen_with_notes();
    scratch.write("notes/ёж 1.html", &page("Hedgehog", ""));
    scratch.indexer(&[]);
    let original =
        Panel::start(scratch).get("original?url=http://notes.example/%25D1%2591%25D0%25B6%25201.html");
    assert_eq!(
        original.headers["content-disposition"],
        "attachment; filename=\"___1.html\"; filename*=UTF-8''%D1%91%D0%B6%201.html"
    );
}
