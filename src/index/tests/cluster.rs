//! What only an index in OpenSearch has: several writers at once, generations, and the server's limits.

use super::*;
use crate::index::analysis::{Incoming, Preparer};
use crate::index::backend::{Batch, Scrutiny, Writer};
use crate::index::commit::Commit;
use crate::text::Wildcard;

fn fixture(commands: &str, pages: &[Page]) -> Fixture {
    ON_OPENSEARCH.set(true);
    Fixture::new(commands, pages)
}

impl Fixture {
    fn name(&self) -> &node::Name {
        self.remote.as_ref().unwrap()
    }

    /// Starts an update, or a rebuild, of all that SQL has now. The closure lets it write and commit.
    fn held_up_indexer(&self, rebuilds: bool) -> impl FnOnce() -> Result<(), Error> {
        let store = &self.databases.stores()[0];
        let (mut batch, commit, changes) = self.runtime.block_on(async {
            let address = store.address().index.as_ref().unwrap();
            let writer = opensearch::Writer::open(address, Scrutiny::Quick).await.unwrap();
            let found = writer.commit_found().unwrap();
            let from = if rebuilds { Commit::empty(found.database, found.settings) } else { found };
            (writer.begin(&from, 0).await.unwrap(), from, store.changes(0, 100).await.unwrap())
        });
        move || {
            self.runtime.block_on(async {
                for change in changes {
                    let incoming = Incoming {
                        id: change.id,
                        record: change.record.unwrap(),
                        area: String::new(),
                        menus: None,
                    };
                    let document = Preparer::new(&commit.settings).analyse(&incoming).into();
                    batch.put(change.id, change.number, Some(document)).await?;
                }
                batch.commit(commit, None).await
            })
        }
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_slow_indexer_brings_back_neither_an_old_text_nor_a_deleted_page() {
    let fixture = fixture("", &[page("a", "", "reed"), page("b", "", "reed")]);
    node::ask("PUT", &format!("{}/_settings", fixture.name().0), r#"{"gc_deletes": "0s"}"#);
    let slow = fixture.held_up_indexer(false);
    fixture.record(&[page("a", "", "rush")], &["b"]);
    fixture.update();
    slow().unwrap();
    assert_eq!((fixture.find("reed"), fixture.find("rush")), (vec![], vec!["a".to_owned()]));
    assert_eq!(fixture.update(), Updated { rebuilt: false, changes: 0 });
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_rebuild_swaps_the_alias_and_a_slow_indexer_cannot_revive_the_old_generation() {
    let mut fixture = fixture("", &[page("a", "", "café")]);
    let (index, old) = (fixture.index(), fixture.name().generations());
    let rebuild = fixture.held_up_indexer(true);
    let slow = fixture.held_up_indexer(false);
    assert_eq!((fixture.name().generations().len(), fixture.find("café").len()), (2, 1));
    rebuild().unwrap();
    assert!(matches!(slow(), Err(Error::Superseded)));
    fixture.reconfigure("StripAccents yes");
    assert!(fixture.update().rebuilt);
    let new = fixture.name().generations();
    assert!(new.len() == 1 && new != old, "{new:?}");
    assert_eq!(names(&index.searcher(&Visitor::default()).unwrap(), &all("cafe")), ["a"]);
}

#[test]
#[ignore = "needs OpenSearch"]
fn what_a_killed_rebuild_left_goes_once_its_lease_is_over() {
    let fixture = fixture("", &[page("a", "", "reed")]);
    let (name, live) = (&fixture.name().0, fixture.name().generations());
    drop(fixture.held_up_indexer(true));
    fixture.update();
    assert_eq!(fixture.name().generations().len(), 2, "its indexer may be alive");
    node::ask("POST", &format!("{name}.state/_update/lease"), r#"{"doc": {"until": 0}}"#);
    node::ask("PUT", &format!("{name}.other"), "");
    assert!(!fixture.update().rebuilt);
    assert_eq!(fixture.name().generations(), [live[0].clone(), format!("{name}.other")]);

    // Killed between the commit and the swap.
    node::ask("DELETE", &format!("{}/_alias/{name}", live[0]), "");
    assert!(!fixture.update().rebuilt);
    assert_eq!(fixture.find("reed"), ["a"]);

    node::ask("DELETE", &live[0], "");
    assert!(fixture.update().rebuilt);
    assert_eq!(fixture.find("reed"), ["a"]);
}

#[test]
#[ignore = "needs OpenSearch"]
fn long_queries_terms_values_and_lists_stay_within_the_servers_limits() {
    let many: Vec<String> = (0..1_500).map(|number| format!("w{number}")).collect();
    let (long_word, long_title) = ("ж".repeat(400), "я ".repeat(20_000));
    let pages =
        [page("a", &long_title, &many.join(" ")), page("b", "", &format!("grey {long_word} heron w1"))];
    let fixture = fixture("MaxWordLength 1000", &pages);
    assert_eq!(fixture.find(&many[..1_000].join(" ")), ["a"]);
    assert_eq!(fixture.ranked(&request(Query::Phrase(phrase(&many[..1_000].join(" "))))), ["a"]);
    assert_eq!(fixture.ranked(&request(Query::Phrase(phrase("grey _ heron")))), ["b"]);
    let wildcard = Word { matching: Matching::Prefix, ..Word::new("w", 0) };
    assert_eq!(fixture.ranked(&request(Query::Word(wildcard))), ["a", "b"]);

    let within = |limit| fixture.ranked(&Request { limits: vec![limit], ..all("w1") });
    assert_eq!(within(Limit::Documents((2..70_000).collect())), ["b"]);
    let start = Wildcard::starting_with(&long_title[..1_500]);
    assert_eq!(within(Limit::Matches(Attribute::Stored("title".into()), vec![start])), ["a"]);
    for ranks in [99_995..100_005, 200_000..200_010] {
        assert_eq!(fixture.searcher().search(&Request { ranks, ..all("w1") }).unwrap().total, 2);
    }

    let endless = Limit::Matches(Attribute::Url, vec![Wildcard::like(&format!("%a{}", "_".repeat(40)))]);
    for request in [all(&many.join(" ")), Request { limits: vec![endless], ..all("w1") }] {
        let error = fixture.searcher().search(&request).err();
        assert!(matches!(error, Some(Error::TooComplex)), "{error:?}");
    }
}
