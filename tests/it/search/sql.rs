//! The commands that run the operator's SQL.

use std::time::Duration;

use poisk::config::Fillable;
use poisk::store::Reader;

use super::{Shelf, Template};

const PAGES: &[(&str, &str)] = &[
    ("north.example/a", "Ale: hops hops hops"),
    ("north.example/b", "Bitter: hops hops malt"),
    ("south.example/c", "Cider: hops apple pear"),
];

fn execute(shelf: &Shelf, sql: &str) {
    shelf.0.indexer(&[&format!("--exec={sql}")]);
}

fn rows(template: &Template, sql: &str) -> Vec<String> {
    let reader = Reader::new(&template.config.databases[0], &template.config.var_dir);
    let rows = reader.query(&Fillable::with_variables(sql), &|_| String::new()).unwrap();
    rows.iter().map(|row| row.join(" ")).collect()
}

#[test]
fn named_limits_come_from_the_template_or_the_indexer() {
    let shelf = Shelf::new("Limit north \"SELECT rec_id FROM url WHERE url LIKE '%north%'\"", PAGES);
    let template = shelf.template("Limit named \"SELECT rec_id FROM url WHERE url LIKE '%/${page}.html'\"");
    template.finds(&[
        ("hops&fl=nor%", "a b"),
        ("hops&fl=-north", "c"),
        ("hops&fl=named&page=b", "b"),
        ("hops&fl=-north&fl=named&page=a", "a c"),
        ("hops&fl=named&page=' OR '1' LIKE '1' --", ""),
        ("hops&fl=-unknown", "a b c"),
    ]);
    let with_default = shelf.template(&format!("{}?fl=north", super::address("main")));
    with_default.finds(&[("hops", "a b"), ("hops&fl=-north", "c")]);
}

#[test]
fn user_scores_and_orders_rearrange_results() {
    let shelf =
        Shelf::new("UserOrder shelf \"SELECT rec_id FROM url ORDER BY url LIKE '%b.html', url DESC\"", PAGES);
    let lists = "UserScore less \"SELECT rec_id, -255 FROM url WHERE url LIKE '%a.html'\"\n\
                 UserSiteScore more \"SELECT site_id, 255 FROM url WHERE url LIKE '%south%'\"";
    let template = shelf.template(&format!("{lists}\nUserScoreFactor 255"));
    assert_eq!(template.ranked("hops&us=unknown"), "a b c");
    assert_eq!(template.ranked("hops&us=less"), "b c a");
    assert_eq!(template.ranked("hops&ss=more"), "c a b");
    assert_eq!(template.ranked("hops&s=S&su=shelf"), "c a b");
    assert_eq!(template.ranked("hops&s=s&su=shelf"), "b a c");
    assert_eq!(shelf.template(lists).ranked("hops&us=less"), "a b c");
}

#[test]
fn rows_of_a_table_are_word_forms() {
    let shelf = Shelf::new("", PAGES);
    execute(&shelf, "CREATE TABLE forms AS SELECT 'barley' AS word, 'Malt' AS form");
    let template = shelf.template("SQLWordForms \"SELECT form FROM forms WHERE word = '$1'\"");
    template.finds(&[("barley", "b"), ("\"hops barley\"", "b"), ("barley&sp=0", "")]);
    let broken = shelf.template("SQLWordForms \"SELECT form FROM absent\"");
    assert_eq!(broken.try_search("barley").err().unwrap().status(), 503);
}

#[test]
fn the_user_cache_query_gets_every_result_not_only_the_page() {
    let shelf = Shelf::new("", PAGES);
    execute(&shelf, "CREATE TABLE kept (id INT, place INT, total INT, score INT, query TEXT)");
    let template = shelf.template(
        "UserCacheQuery \"INSERT INTO kept VALUES (${url_id}, ${rank}, ${total}, ${score}, '${q}')\"",
    );
    let best = template.search("hops'&ps=1").documents.remove(0);
    assert_eq!(
        rows(&template, "SELECT place, total, query FROM kept"),
        ["0 3 hops'", "1 3 hops'", "2 3 hops'"]
    );
    let first = rows(&template, "SELECT id, score FROM kept WHERE place = 0");
    assert_eq!(first, [format!("{} {:.0}", best.id, best.score * 1000.0)]);
}

#[test]
fn a_category_has_its_path_and_its_children() {
    let shelf = Shelf::new("", PAGES);
    let values = "('01', '', 'Drink'), ('0102', '', 'Wine'), ('0101', '', 'Beer'), ('010101', '', 'Ale'), ('02', '', 'Food')";
    execute(&shelf, &format!("INSERT INTO categories (path, link, name) VALUES {values}"));
    let template = shelf.template("");
    let around = |path| {
        let place = template.engine.categories(path).unwrap();
        [place.path, place.children]
            .map(|list| list.into_iter().map(|it| it.name).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(around(""), ["", "Drink Food"]);
    assert_eq!(around("01"), ["Drink", "Beer Wine"]);
    assert_eq!(around("0101"), ["Drink Beer", "Ale"]);
}

#[test]
fn a_query_is_tracked_only_when_its_turn_comes() {
    let shelf = Shelf::new("", PAGES);
    let tracking = |template: &Template, query| {
        let elapsed = Duration::from_millis(12);
        template.ask(query, |engine, request| engine.tracking(request, request.parameters, "::1", 3, elapsed))
    };
    let template = shelf.template("TrackQuery yes");
    assert!(tracking(&template, "&m=any").is_none() && tracking(&shelf.template(""), "hops").is_none());
    let pending = tracking(&template, "Hops&m=any&ul=").unwrap();
    assert!(rows(&template, "SELECT ip FROM qtrack").is_empty());
    poisk::search::Tracking::record(&[pending]);
    let logged = rows(&template, "SELECT ip, qwords, wtime, found, name, value FROM qtrack, qinfo");
    assert_eq!(logged, ["::1 Hops 12 3 m any"]);
}
