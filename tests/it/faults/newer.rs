//! What a later release has written is refused, and left as it is.

use std::fs;

use super::{Heronry, contents, failed};
use crate::databases::servers::sql;
use crate::support::SEARCH_CGI;

impl Heronry {
    fn sql(&self, statement: &str) -> Vec<String> {
        sql(&self.database.replace("@DIR@", self.scratch.dir().to_str().unwrap()), statement)
    }

    #[track_caller]
    fn assert_refuses(&self, arguments: &[&str]) {
        let message = failed(self.run(arguments));
        assert!(message.contains("upgrade"), "{arguments:?}: {message}");
    }
}

#[test]
fn newer_tables_are_left_byte_for_byte() {
    let heronry = Heronry::crawled("");
    heronry.sql("UPDATE poisk_state SET version = version + 1");
    let before = contents(heronry.scratch.dir());
    for task in ["-a", "--index", "-Cw", "-Ecreate", "-Edrop", "-S", "--dumpdata"] {
        heronry.assert_refuses(&[task]);
        assert!(contents(heronry.scratch.dir()) == before, "{task}");
    }
}

#[test]
fn a_newer_text_is_left_with_the_index_that_was_made_of_it() {
    let heronry = Heronry::crawled("");
    heronry.sql("UPDATE poisk_content SET content = X'7F0102' WHERE url_id % 2 = 0");
    let texts = || heronry.sql("SELECT hex(content) FROM poisk_content ORDER BY url_id");
    let before = (texts(), heronry.scratch.search("q=heron"));
    heronry.configure("MinWordLength 2");
    heronry.assert_refuses(&["--index"]);
    assert_eq!((texts(), heronry.scratch.search("q=heron")), before);
}

#[test]
fn a_newer_index_is_left_byte_for_byte() {
    let heronry = Heronry::crawled("");
    let index = heronry.scratch.dir().join("site.db.index");
    let meta = fs::read_to_string(index.join("meta.json")).unwrap();
    let newer = meta.replace(r#"\"format\":"#, r#"\"format\":99"#);
    assert_ne!(newer, meta);
    // A later release may also change all else in the file.
    fs::write(index.join("meta.json"), newer.replace("\"segments\"", "\"parts\"")).unwrap();
    let before = contents(&index);
    for task in ["-a", "--index"] {
        heronry.assert_refuses(&[task]);
    }
    let cgi = heronry.scratch.command(SEARCH_CGI).env("QUERY_STRING", "q=heron").output().unwrap();
    assert!(cgi.stdout.starts_with(b"Status: 500") && String::from_utf8_lossy(&cgi.stderr).contains("newer"));
    assert!(contents(&index) == before);
}
