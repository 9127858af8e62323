//! The index follows the record, and survives what befalls its files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

on_both_back_ends! {
    searches_never_fail_while_commits_replace_the_files,
    other_settings_rebuild_the_index,
}

fn files(fixture: &Fixture, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(fixture.folder()).unwrap().map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

#[test]
fn an_open_index_sees_each_commit_and_an_earlier_searcher_still_answers() {
    let fixture = Fixture::new("", &[page("a", "", "reed"), page("b", "", "sedge")]);
    let index = Index::new(fixture.folder());
    let earlier = index.searcher(&Visitor::default()).unwrap();
    assert_eq!(fixture.update(), Updated { rebuilt: false, changes: 0 });

    fixture.record(&[page("a", "", "rush")], &[]);
    assert_eq!(fixture.update(), Updated { rebuilt: false, changes: 1 });
    assert_eq!(names(&index.searcher(&Visitor::default()).unwrap(), &all("rush")), ["a"]);
    assert!(names(&index.searcher(&Visitor::default()).unwrap(), &all("reed")).is_empty());
    assert_eq!(names(&earlier, &all("reed")), ["a"]);
}

fn searches_never_fail_while_commits_replace_the_files() {
    let fixture = Fixture::new("", &[page("a", "", "grey heron")]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 0..15 {
                fixture.record(&[page("a", "", &format!("grey heron {round}"))], &[]);
                fixture.update();
            }
        });
        while !writer.is_finished() {
            let searcher = fixture.searcher();
            assert_eq!(names(&searcher, &request(Query::Phrase(phrase("grey heron")))), ["a"]);
        }
    });
}

#[test]
fn small_updates_leave_few_segments_and_no_stray_files() {
    let fixture = Fixture::new("", &[]);
    fs::write(fixture.folder().join(format!("{}.pos", "a".repeat(32))), "left by a crash").unwrap();
    for round in 0..6 {
        fixture.record(&[page(&round.to_string(), "", "reed")], &[]);
        fixture.update();
    }
    assert_eq!((files(&fixture, "pos").len(), fixture.find("reed").len()), (1, 6));
}

fn other_settings_rebuild_the_index() {
    let mut fixture = Fixture::new("", &[page("a", "", "café")]);
    fixture.reconfigure("StripAccents yes");
    assert!(fixture.update().rebuilt);
    assert_eq!((fixture.find("cafe"), fixture.searcher().documents()), (vec!["a".to_owned()], 1));
}

#[test]
fn a_lost_or_cut_file_is_noticed_and_the_index_rebuilt() {
    let fixture = Fixture::new("", &[page("a", "", "reed")]);
    let (searched, others) =
        (["json", "fast", "entries", "tables"], ["pos", "idx", "term", "store", "fieldnorm"]);
    for extension in searched.into_iter().chain(others) {
        for damage in [|path| fs::remove_file(path), |path| fs::write(path, "cut")] {
            damage(files(&fixture, extension).remove(0)).unwrap();
            let searcher = Index::new(fixture.folder()).searcher(&Visitor::default());
            assert_eq!(searcher.is_err(), searched.contains(&extension), "{extension}");
            assert!(fixture.update().rebuilt, "{extension}");
            assert_eq!(fixture.find("reed"), ["a"]);
        }
    }
}

#[test]
fn repair_finds_a_flipped_bit() {
    let fixture = Fixture::new("", &[page("a", "", "reed")]);
    let repair =
        || fixture.runtime.block_on(repair(&fixture.config, &fixture.databases.stores()[0])).unwrap();
    assert!(!repair().rebuilt);
    let path = files(&fixture, "entries").remove(0);
    let mut bytes = fs::read(&path).unwrap();
    bytes[9] ^= 1;
    fs::write(path, bytes).unwrap();
    assert!(repair().rebuilt);
}

#[test]
fn a_merge_does_not_hide_damage_from_repair() {
    let fixture = Fixture::new("", &[page("a", "", "egret heron")]);
    let path = files(&fixture, "tables").remove(0);
    let mut bytes = fs::read(&path).unwrap();
    let at = memchr::memmem::find(&bytes, b"egret").unwrap();
    bytes[at - 1] = 0x7f;
    fs::write(path, bytes).unwrap();

    fixture.record(&[page("b", "", "reed")], &[]);
    let store = &fixture.databases.stores()[0];
    assert!(matches!(fixture.runtime.block_on(update(&fixture.config, store)), Err(Error::Damaged(_))));
    assert!(fixture.runtime.block_on(repair(&fixture.config, store)).unwrap().rebuilt);
    assert_eq!(fixture.find("heron"), ["a"]);
}

#[test]
fn a_table_that_cannot_be_read_fails_the_search_and_is_not_taken_for_empty() {
    let text = Vec::from_iter((0..3_000).map(|number| format!("reed{number}"))).join(" ");
    let fixture = Fixture::new("", &[page("a", "", &text)]);
    let (index, path) = (fixture.index(), files(&fixture, "tables").remove(0));
    let (searcher, whole) = (index.searcher(&Visitor::default()).unwrap(), fs::read(&path).unwrap());
    fs::write(&path, "").unwrap();
    assert!(searcher.search(&all("reed7")).is_err());
    fs::write(&path, whole).unwrap();
    assert_eq!(names(&index.searcher(&Visitor::default()).unwrap(), &all("reed7")), ["a"]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let fixture = Fixture::new("", &[page("a", "", "reed")]);
    let path = files(&fixture, "json").remove(0);
    let newer = fs::read_to_string(&path).unwrap().replace(r#"\"format\":"#, r#"\"format\":99"#);
    fs::write(&path, &newer).unwrap();
    let result = fixture.runtime.block_on(update(&fixture.config, &fixture.databases.stores()[0]));
    assert!(matches!(result, Err(Error::NewerFormat(_))), "{result:?}");
    assert_eq!(fs::read_to_string(&path).unwrap(), newer);
}

#[test]
fn every_file_has_the_mode_that_the_umask_gives() {
    let fixture = Fixture::new("", &[page("a", "", "reed")]);
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(mode(&files(&fixture, "json")[0]), mode(&files(&fixture, "pos")[0]));
}
