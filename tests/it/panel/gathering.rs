//! Sources of other types than a web site, from their form to the search page.

use std::os::unix::fs::PermissionsExt;

use super::client::Panel;
use crate::databases::servers::{Server, sql};
use crate::sources::serve;
use crate::support::{Scratch, free_port};

/// Saves a source and gathers it for the first time. Returns its address in the log and on the search page.
fn gather(panel: &Panel, fields: &[(&str, &str)], word: &str) -> String {
    let page = panel.post("save-source", &[fields, &[("name", "fen"), ("do", "gather")]].concat());
    assert_eq!(page.path, "source?name=fen", "{:?}", page.texts(".problem, .notice"));
    let outcome = panel.after_runs("fen", 1).texts("h2 .badge");
    let log = panel.get("log.txt?name=fen").text;
    assert_eq!(outcome, ["Finished"], "{log}");
    assert_eq!(panel.search(&format!("q={word}")).texts(".results h2").len(), 1, "{log}");

    let found = panel.get(&format!("browse?q={word}")).attributes(".hits h3 a", "href").remove(0);
    assert!(panel.get(&found).texts("main")[0].contains(word));
    let url = url::form_urlencoded::parse(found.as_bytes()).last().unwrap().1.into_owned();
    let why = panel.get(&found.replace("document?", "why?"));
    assert_eq!(why.texts(".notice"), ["Found: it is in the index."]);
    url
}

#[test]
fn a_plugin_is_gathered_with_its_login() {
    let desk = r#"#!/bin/sh
        case $1 in
            */) printf 'Content-Type: text/uri-list\n\n1\n2\n' ;;
            */1) printf 'Content-Type: text/plain\n\nThe %s jams.' "$POISK_PASSWORD" ;;
            *) printf 'Content-Type: text/plain\n\nThe door sticks.' ;;
        esac"#;
    let panel = Panel::start(Scratch::new());
    std::fs::set_permissions(panel.scratch.write("desk", desk), PermissionsExt::from_mode(0o755)).unwrap();
    crate::servers::edit(
        &panel.scratch,
        "indexer.conf",
        "\nInclude",
        "\nFetchPlugin desk desk @DIR@/desk\nInclude",
    );
    let source = [("kind", "other"), ("plugin", "desk"), ("addresses", "desk://support/")];
    let login = [("login", "basic"), ("user", "ann"), ("password", "printer"), ("access", "public")];
    assert_eq!(gather(&panel, &[&source[..], &login].concat(), "printer"), "desk://support/1");
}

#[test]
#[ignore = "needs root and Debian's inn2"]
fn a_newsgroup_is_gathered_with_its_login() {
    let (news, port) = (Scratch::new(), free_port());
    for (number, word) in [(1, "kettle"), (2, "teapot")] {
        let head = format!(
            "Path: example.test\nFrom: ann@example.test\nNewsgroups: local.test\nSubject: Note\n\
             Date: Fri, 09 Jul 2021 00:00:00 GMT\nMessage-ID: <{number}@example.test>\n\
             Xref: example.test local.test:{number}"
        );
        news.write(&format!("docs/{number}"), &format!("{head}\n\n{word}\n"));
    }
    let _server = serve("inn", news.dir(), port, "none");
    let login = [("login", "basic"), ("user", "ftp"), ("password", "sesame"), ("access", "public")];
    // The filter must not keep the run from the group's list of articles.
    for (scheme, filter, article) in
        [("", "", "2@example.test"), ("nntp://", "", "local.test/2"), ("nntp://", "*/2", "local.test/2")]
    {
        let group = format!("{scheme}127.0.0.1:{port}/local.test");
        let source = [("kind", "usenet"), ("addresses", &group), ("include", filter)];
        let url = gather(&Panel::start(Scratch::new()), &[&source[..], &login].concat(), "teapot");
        assert!(url.ends_with(&format!(":{port}/{article}")), "{url}");
    }
}

fn a_table_is_gathered_and_followed(server: &Server) {
    let address = server.new_database();
    sql(&address, "CREATE TABLE posts (id INT PRIMARY KEY, title TEXT, body TEXT)");
    sql(&address, "INSERT INTO posts VALUES (1, 'Reeds', 'They rustle.'), (2, 'Ötter', 'It swims.')");
    let parts = url::Url::parse(&address).unwrap();
    let source = [
        ("kind", "sql"),
        ("engine", parts.scheme()),
        ("host", &format!("127.0.0.1:{}", parts.port().unwrap())),
        ("database", parts.path().trim_matches('/')),
        ("user", "finder"),
        ("password", "p@ss"),
        ("query", "SELECT id, title, body\nFROM posts -- all of them"),
        ("keys", "id"),
        ("access", "public"),
    ];
    let panel = Panel::start(Scratch::new());
    assert_eq!(gather(&panel, &source, "swims"), "htdb:/fen/2");

    sql(&address, "UPDATE posts SET body = 'It dives.' WHERE id = 2");
    sql(&address, "DELETE FROM posts WHERE id = 1");
    panel.post("gather", &[("name", "fen")]);
    assert_eq!(panel.after_runs("fen", 2).texts(".stats dd")[0], "1");
    assert_eq!(panel.search("q=dives").texts(".results h2"), ["Ötter"]);
}

#[test]
#[ignore = "needs Debian's postgresql"]
fn a_table_of_postgresql_is_gathered() {
    a_table_is_gathered_and_followed(&Server::postgresql());
}

#[test]
#[ignore = "needs Debian's mariadb-server"]
fn a_table_of_mariadb_is_gathered() {
    a_table_is_gathered_and_followed(&Server::mariadb());
}
