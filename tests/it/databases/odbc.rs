//! ODBC as an `HTDBAddr`, through unixODBC and its driver for SQLite.

use super::htdb::{STATUSES, installation};
use super::servers::{Server, sql};
use crate::support::{INDEXER, SEARCH_CGI, succeeded};

/// The file of a database with three posts.
fn posts(server: &Server) -> String {
    let source = server.new_database();
    sql(&source, "CREATE TABLE posts (id INTEGER, title TEXT, body BLOB)");
    sql(
        &source,
        "INSERT INTO posts VALUES (1, 'it''s é', X'6869'), (2, 'long', hex(zeroblob(9000)) || ' end'), (3, 'none', NULL)",
    );
    source.trim_start_matches("sqlite3://").trim_end_matches('/').to_owned()
}

#[test]
#[ignore = "needs Debian's libsqliteodbc"]
fn one_query_is_found_by_a_search_and_outlasts_its_source() {
    let server = Server::sqlite();
    let file = posts(&server);
    let commands = "HTDBQuery \"SELECT id, title, CAST(body AS TEXT) AS body FROM posts --!!!PKW!!!--\" id\nServer htdb:/";
    let (scratch, address) =
        installation(&server, &format!("odbc:Driver=SQLite3;NoCreat=1;PWD=hush;Database={file}"), commands);
    scratch.write(
        "search.htm",
        &format!("<!--variables\nDBAddr {address}\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n"),
    );
    for arguments in [&[][..], &["-am", "-u", "htdb:/_"]] {
        scratch.indexer(arguments);
        assert_eq!([scratch.search("q=%C3%A9+hi"), scratch.search("q=end")], [["htdb:/1"], ["htdb:/2"]]);
    }

    std::fs::remove_file(file).unwrap();
    let log =
        String::from_utf8(scratch.command(INDEXER).args(["-a", "-v6"]).output().unwrap().stderr).unwrap();
    assert!(log.contains("ODBC") && !log.contains("hush"), "{log}");
    assert_eq!(sql(&address, "SELECT DISTINCT status FROM url"), ["503"]);
    assert_eq!(scratch.search("q=end"), ["htdb:/2"]);
}

#[test]
#[ignore = "needs Debian's libsqliteodbc"]
fn path_parts_are_bound_for_a_named_data_source() {
    let server = Server::sqlite();
    let commands = "HTDBList \"SELECT title FROM posts WHERE id = 1 UNION SELECT 'x'' OR ''''='''\"\n\
                    HTDBDoc \"SELECT body FROM posts WHERE '<''' || title = '<''$1'\"\nServer htdb:/";
    let (scratch, address) = installation(&server, "odbc://ann:hush@/forum/", commands);
    let sources =
        scratch.write("odbc.ini", &format!("[forum]\nDriver=SQLite3\nDatabase={}\n", posts(&server)));
    succeeded(scratch.command(INDEXER).env("ODBCINI", sources).output().unwrap());
    assert_eq!(
        sql(&address, STATUSES),
        ["htdb:/ 200", "htdb:/it's%20%C3%A9 200", "htdb:/x'%20OR%20''=' 404"]
    );
    assert_eq!(sql(&address, "SELECT sval FROM urlinfo"), ["hi"]);
}

#[test]
fn the_search_program_does_not_load_the_driver_manager() {
    let needs_it = |program| memchr::memmem::find(&std::fs::read(program).unwrap(), b"libodbc.so").is_some();
    assert!(needs_it(INDEXER) && !needs_it(SEARCH_CGI));
}
