//! SQL tables as documents, through the real programs.

use std::process::Stdio;

use super::servers::{Server, sql};
use crate::support::{INDEXER, Scratch, wait_until};

pub const STATUSES: &str = "SELECT url, status FROM url ORDER BY url";

/// An installation that indexes `source` into a new database, and that database's address.
pub fn installation(server: &Server, source: &str, commands: &str) -> (Scratch, String) {
    let (scratch, address) = (Scratch::new(), server.new_database());
    scratch.write("indexer.conf", &format!("DBAddr {address}\nHTDBAddr {source}\n{commands}"));
    (scratch, address)
}

pub async fn the_forum_sample_goes_from_its_table_to_the_search_page(server: &Server) {
    let (scratch, forum, address) = (Scratch::new(), server.new_database(), server.new_database());
    sql(&forum, include_str!("../../../etc/samples/forum.sql"));
    let sample = include_str!("../../../etc/samples/forum.conf")
        .replace("sqlite3:///var/lib/poisk/forum.db/", &address)
        .replace("mysql://reader:PASSWORD@localhost/forum/", &forum);
    scratch.write("indexer.conf", &sample);
    let results = "<!--res-->\n$(URL) by $(author): $(body)\n<!--/res-->\n";
    scratch.write("search.htm", &format!("<!--variables\nDBAddr {address}\n-->\n{results}"));

    scratch.indexer(&[]);
    let second =
        "https://forum.example.org/message.php?id=2 by orchardist: In winter, while they are dormant.";
    assert_eq!(scratch.search("q=winter"), [second]);
    assert_eq!(scratch.search("q=apple").len(), 2);

    sql(&forum, "DELETE FROM messages WHERE id = 1; UPDATE messages SET hidden = FALSE");
    scratch.indexer(&["-a"]);
    assert_eq!(
        scratch.search("q=apple&s=U"),
        [second, "https://forum.example.org/message.php?id=3 by spammer: Buy now!"]
    );
}

pub async fn columns_of_any_type_are_read(server: &Server) {
    let source = server.new_database();
    let (bytes, hex) = server.pick([("BLOB", "X'6869'"), ("BYTEA", r"'\x6869'"), ("BLOB", "X'6869'")]);
    sql(
        &source,
        &format!("CREATE TABLE t (a NUMERIC(6,2), b DATE, c CHAR(3), d SMALLINT, e {bytes}, f REAL, g TEXT)"),
    );
    sql(&source, &format!("INSERT INTO t VALUES (12.25, '2020-02-03', 'é🐦x', -4, {hex}, 0.5, NULL)"));
    let sections: String = ('a'..='g').map(|name| format!("Section {name} 1 64\n")).collect();
    let commands = format!(
        "{sections}HTDBList \"SELECT b FROM t\"\nHTDBDoc \"SELECT * FROM t WHERE b = $1\"\nServer htdb:/"
    );
    let (scratch, address) = installation(server, &source, &commands);
    scratch.indexer(&[]);
    assert_eq!(
        sql(&address, "SELECT sval FROM urlinfo ORDER BY sname"),
        ["12.25", "2020-02-03", "é🐦x", "-4", "hi", "0.5"]
    );
}

pub async fn a_path_part_is_only_ever_a_value(server: &Server) {
    let source = server.new_database();
    sql(&source, "CREATE TABLE t (id INT, body TEXT); INSERT INTO t VALUES (0, 'zero'), (7, 'seven')");
    let misfits = [
        "0+OR+id=7",
        "7'+OR+''='",
        "%5C'+OR+1=1+--+",
        "7a",
        "a",
        "%C3%A9",
        "%00",
        "7%01",
        "%F0%9F%90%A6",
        "99999999999999999999999",
    ];
    let urls: String = misfits
        .iter()
        .chain(&["7"])
        .map(|part| format!("URL htdb:/bare/{part}\nURL htdb:/quoted/{part}\n"))
        .collect();
    let commands = format!(
        "HTDBDoc \"SELECT body FROM t WHERE id=$2\"\nRealm htdb:/bare/*\n\
         HTDBDoc \"SELECT body FROM t WHERE id='$2'\"\nRealm htdb:/quoted/*\n{urls}"
    );
    let (scratch, address) = installation(server, &source, &commands);
    scratch.indexer(&[]);
    assert_eq!(
        sql(&address, "SELECT url, status, reason FROM url WHERE status <> 404 ORDER BY url"),
        ["htdb:/bare/7 200 ", "htdb:/quoted/7 200 "]
    );
    assert_eq!(sql(&address, STATUSES).len(), 2 * misfits.len() + 2);
    assert_eq!(
        sql(&address, "SELECT reason FROM url WHERE url = 'htdb:/bare/7a'"),
        [r#"HTDBDoc gives no row for $1 = "bare", $2 = "7a""#]
    );
}

pub fn setnames_reads_a_table_of_another_charset_than_it_declares(mariadb: &Server) {
    let source = mariadb.new_database();
    sql(&source, "CREATE TABLE t (body VARCHAR(9) CHARSET latin1); INSERT INTO t VALUES (X'E4E0')");
    let commands = "RemoteCharset cp1251\nHTDBList \"SELECT body FROM t\"\nHTDBDoc \"SELECT body FROM t WHERE body=$1\"\nServer htdb:/";
    let (scratch, address) = installation(mariadb, &format!("{source}?setnames=latin1"), commands);
    scratch.indexer(&[]);
    assert_eq!(sql(&address, "SELECT sval FROM urlinfo"), ["да"]);
}

pub async fn one_query_reads_a_table_once_and_its_rows_by_their_keys(server: &Server) {
    let source = server.new_database();
    sql(&source, "CREATE TABLE t (title TEXT, shop INT, code VARCHAR(9), shown INT)");
    sql(
        &source,
        "INSERT INTO t VALUES ('HTTP/2 saws', -1, 'a/''é', 1), ('awls', 2, '', 2), ('files', 2, '7', 1), \
                  ('hidden', 3, 'x', 0), ('keyless', NULL, 'x', 1), ('twin', 4, 'x', 1), ('twin', 4, 'x', 1)",
    );
    let query = "HTDBQuery \"SELECT * FROM t WHERE shown = 2 OR shown = 1 --!!!PKA!!!--\" t.shop code:string";
    let (scratch, address) =
        installation(server, &format!("{source}?debugsql=yes"), &format!("{query}\nServer htdb:/t/"));
    let queries = |arguments: &[&str]| {
        let log = scratch.command(INDEXER).args(arguments).output().unwrap().stderr;
        String::from_utf8(log).unwrap().matches("FROM t").count()
    };
    let titles = || sql(&address, "SELECT url, sval FROM url JOIN urlinfo ON url_id = rec_id ORDER BY url");
    let expected = ["htdb:/t/-1/a%2F%27%C3%A9 HTTP/2 saws", "htdb:/t/2/7 files", "htdb:/t/2/~ awls"];

    // The twins are asked for again.
    assert_eq!(queries(&[]), 2);
    assert_eq!(titles(), expected);
    let reasons = sql(&address, "SELECT reason FROM url WHERE status = 404");
    assert_eq!(reasons, ["its query gives more than one row"]);
    sql(&source, "DELETE FROM t WHERE shop = 4");
    scratch.indexer(&["-Cw", "-s404"]);
    assert_eq!(queries(&["-a"]), 1);

    sql(&source, "DELETE FROM t WHERE code = '7'");
    assert_eq!(queries(&["-am", "-u", "htdb:/t/_%"]), 3);
    assert_eq!(titles(), [expected[0], expected[2]]);
}

pub async fn a_failing_query_removes_nothing(server: &Server) {
    let source = server.new_database();
    sql(&source, "CREATE TABLE t (id INT, body TEXT); INSERT INTO t VALUES (1, 'reed'), (2, 'sedge')");
    let commands = "HoldBadHrefs 0\nHTDBList \"SELECT id FROM t\"\nHTDBDoc \"SELECT body FROM t WHERE id=$1\"\nServer htdb:/";
    let (scratch, address) = installation(server, &source, commands);
    scratch.indexer(&[]);
    sql(&source, "DROP TABLE t");
    scratch.indexer(&["-a"]);
    assert_eq!(sql(&address, STATUSES), ["htdb:/ 503", "htdb:/1 503", "htdb:/2 503"]);
    assert_eq!(sql(&address, "SELECT sval FROM urlinfo ORDER BY sval"), ["reed", "sedge"]);
}

/// The rows' source is the search database itself, so its list is read while the queue is written.
pub async fn indexers_finish_what_a_killed_one_began(server: &Server) {
    const ROWS: usize = 3000;
    let (scratch, address) = (Scratch::new(), server.new_database());
    let rows: Vec<String> = (1..=ROWS).map(|id| format!("({id})")).collect();
    sql(&address, &format!("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES {}", rows.join(",")));
    let commands = "Period 0\nCustomLog ${URL}\nHTDBLimit 500\nHTDBList \"SELECT id FROM t\"\n\
                    HTDBDoc \"SELECT CONCAT('htdb:/', id) AS body FROM t WHERE id=$1\"\nServer htdb:/";
    scratch.write("indexer.conf", &format!("DBAddr {address}\n{commands}"));
    scratch.indexer(&["-n1"]);

    let start =
        |arguments: &[&str]| scratch.command(INDEXER).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let mut slow = start(&["-p600"]);
    wait_until("a claim", || sql(&address, "SELECT COUNT(*) FROM poisk_claim") != ["0"]);
    slow.kill().unwrap();
    slow.wait().unwrap();

    let taken = |indexer: std::process::Child| crate::support::succeeded(indexer.wait_with_output().unwrap());
    scratch.write("indexer.conf", &format!("DBAddr {address}\n{}", commands.replace("Period 0", "")));
    let logs = std::thread::scope(|scope| {
        [start(&[]), start(&[])]
            .map(|indexer| scope.spawn(|| taken(indexer)))
            .map(|log| log.join().unwrap())
            .concat()
    });
    let distinct: std::collections::BTreeSet<&str> = logs.lines().collect();
    assert_eq!(logs.lines().count(), distinct.len(), "a document was taken twice");
    let right = "SELECT COUNT(*) FROM url JOIN urlinfo ON url_id = rec_id WHERE sval = url";
    assert_eq!(sql(&address, right), [ROWS.to_string()]);
}
