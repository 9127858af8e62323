//! `file:`, `exec:`, `cgi:` and `htdb:`.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use super::{Crawl, html};

#[test]
fn a_folder_lists_every_name_however_it_is_spelled() {
    let crawl = Crawl::new("CVSIgnore yes\nServer file://@DIR@/www/");
    for name in ["a b#?.txt", "100%41.txt", "c:d\\e.txt", "ёж/index.html", "CVS/log.txt"] {
        crawl.scratch.write(&format!("www/{name}"), "kettle");
    }
    std::fs::write(crawl.scratch.dir().join(OsStr::from_bytes(b"www/\xFF.txt")), "kettle").unwrap();
    crawl.run(&[]);
    assert_eq!(
        crawl.sql("SELECT url FROM url JOIN dict ON url_id = rec_id"),
        ["%D1%91%D0%B6/index.html", "%FF.txt", "100%2541.txt", "a%20b%23%3F.txt", "c:d%5Ce.txt"]
            .map(|name| format!("/www/{name}"))
    );
}

#[test]
fn a_folder_longer_than_any_batch_is_read_whole() {
    let crawl = Crawl::new("MaxDocSize 100\nServer file://@DIR@/www/");
    (0..9000).for_each(|number| drop(crawl.scratch.write_bytes(&format!("www/{number}.txt"), b"")));
    crawl.run(&[]);
    assert_eq!(crawl.sql("SELECT status, COUNT(*) FROM url GROUP BY status"), ["200 9001"]);
}

#[test]
fn depth_limits_and_filters_hold_in_folders() {
    let crawl = Crawl::new("MaxHops 2\nDisallow */drafts/\nServer file://@DIR@/www/");
    for name in ["top.txt", "a/near.txt", "a/b/far.txt", "drafts/new.txt"] {
        crawl.scratch.write(&format!("www/{name}"), "");
    }
    crawl.run(&[]);
    assert_eq!(crawl.urls(), ["/www/", "/www/a/", "/www/a/b/", "/www/a/near.txt", "/www/top.txt"]);
}

#[test]
fn symbolic_links_are_listed_on_request_and_a_pipe_is_never_opened() {
    for (flag, words) in [("no", &[][..]), ("yes", &["kettle"])] {
        let crawl = Crawl::new(&format!("FollowSymLinks {flag}\nServer file://@DIR@/www/"));
        crawl.scratch.write("away/a.txt", "kettle");
        let www = crawl.scratch.write("www/film.avi", "").with_file_name("");
        std::os::unix::fs::symlink("../away", www.join("link")).unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, www.join("pipe.txt"), 0o644.into()).unwrap();
        crawl.run(&[]);
        assert_eq!(crawl.words(), words);
        assert_eq!(
            crawl.sql("SELECT url, status FROM url WHERE status > 200"),
            ["/www/film.avi 415", "/www/pipe.txt 403"]
        );
    }
}

#[test]
fn a_file_is_unchanged_only_if_its_time_and_size_are() {
    let crawl = Crawl::new("Server file://@DIR@/a.txt");
    let path = crawl.scratch.write("a.txt", "heron");
    let time = path.metadata().unwrap().modified().unwrap();
    crawl.run(&[]);
    crawl.run(&["-a"]);
    assert_eq!(crawl.statuses(), ["/a.txt 304"]);
    for (word, time) in [("bittern", time), ("pelican", std::time::UNIX_EPOCH)] {
        crawl.scratch.write("a.txt", word);
        File::open(&path).unwrap().set_modified(time).unwrap();
        crawl.run(&["-a"]);
        assert_eq!(crawl.words(), [word]);
    }
}

#[test]
fn each_way_that_a_script_can_end_has_its_status() {
    let crawl = Crawl::new("");
    let scripts = [
        ("sloppy", "printf 'Content-Type: text/plain\\n\\n%s' \"$QUERY_STRING\"; exit 1"),
        ("moved", "printf 'Location: /sloppy?kettle\\n\\n'"),
        ("gone", "printf 'Status: 410 Gone\\r\\n\\r\\n'"),
        ("mute", "echo oops"),
    ];
    scripts.iter().for_each(|(name, body)| crawl.script(&format!("bin/{name}"), body));
    crawl.script("bin/slow", "exec sleep 600");
    crawl.scratch.write("bin/locked", "");
    let start = html("", &["moved", "gone", "mute", "locked", "missing"]);
    crawl
        .script("bin/nph-start", &format!("printf 'HTTP/1.0 200 OK\\nContent-Type: text/html\\n\\n{start}'"));
    crawl.configure(
        "Alias http://shop.example/ cgi:@DIR@/bin/\nURL http://shop.example/nph-start\n\
         Realm NoMatch */slow\nDocTimeOut 1\nServer page http://shop.example/slow",
    );
    crawl.run(&[]);
    assert_eq!(
        crawl.sql("SELECT substr(url, 21), status FROM url"),
        [
            "gone 410",
            "locked 403",
            "missing 404",
            "moved 302",
            "mute 503",
            "nph-start 200",
            "sloppy?kettle 200",
            "slow 504"
        ]
    );
    assert_eq!(crawl.words(), ["kettle"]);
}

#[test]
fn exec_gets_the_query_undecoded_as_one_argument() {
    let crawl = Crawl::new("Server exec:@DIR@/show?a%20b;$HOME");
    crawl.script("show", "printf '%s' \"$#:$1\" > seen; printf 'HTTP/1.0 204 None\\n\\n'");
    crawl.run(&[]);
    assert_eq!(std::fs::read_to_string(crawl.scratch.dir().join("seen")).unwrap(), "1:a%20b;$HOME");
}

#[test]
fn a_query_whose_columns_fill_no_section_is_reported_once() {
    for (columns, warnings) in [
        ("1 AS id, 'a' AS note", 1),
        ("1 AS id, NULL AS Body", 0),
        ("404 AS status", 0),
        ("'HTTP/1.0 200 OK', 'Content-Type: text/plain', '', 'a'", 0),
    ] {
        let list = "HTDBList \"SELECT 1 UNION SELECT 2\"";
        let crawl = Crawl::new(&format!("{list}\nHTDBDoc \"SELECT {columns}\"\nServer htdb:/"));
        let log = crawl.run(&["-v2"]);
        assert_eq!(log.matches("no Section").count(), warnings, "{log}");
        assert_eq!(log.matches("(id, note)").count(), warnings, "{log}");
    }
}
