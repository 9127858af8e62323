use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Output};
use std::sync::{Mutex, mpsc};

use super::{fen, get, page, send};
use crate::support::{
    Daemon, INDEXER, POISK, SEARCH_CGI, Scratch, Site, free_port, reply, succeeded, wait_until,
};

fn init(scratch: &Scratch, arguments: &[&str]) -> Output {
    scratch.command(POISK).arg("init").args(arguments).output().unwrap()
}

fn finds(scratch: &Scratch, word: &str, name: &str) -> bool {
    scratch.cgi(&format!("q={word}&exact=1")).1.contains(name)
}

#[test]
fn the_files_work_from_anywhere_whatever_their_paths_hold() {
    let scratch = Scratch::new();
    let (site, dir) = ("it's \"my\" $(site) 100%?*#", "my 'set' \"up\" $(x) --> é\\");
    scratch.write(&format!("{site}/a page.html"), &page("Heron", ""));
    succeeded(init(&scratch, &[dir, "--site", site]));

    let dir = scratch.dir().join(dir);
    let run = |command: &mut Command| succeeded(command.current_dir("/").output().unwrap());
    run(Command::new(INDEXER).arg("-d").arg(dir.join("indexer.conf")));
    let by_file = run(Command::new(SEARCH_CGI).arg("-d").arg(dir.join("search.htm")).arg("heron"));
    assert!(by_file.contains("/a%20page.html"), "{by_file}");
    assert_eq!(run(Command::new(dir.join("search.cgi")).env("UDM_CONF_DIR", &dir).arg("heron")), by_file);
}

#[test]
fn check_finds_no_fault_in_the_files() {
    let scratch = fen();
    let report = succeeded(scratch.command(POISK).args(["check", "."]).output().unwrap());
    assert!(!report.contains(".conf:") && !report.contains(".htm:"), "{report}");
}

#[test]
fn try_serves_before_the_site_has_answered() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let site = Site::start(move |_, _| {
        let _ = released.lock().unwrap().recv();
        reply(200, &["Content-Type: text/html"], page("Grey heron", ""))
    });
    let (scratch, port) = (Scratch::new(), free_port());
    let mut command = scratch.command(POISK);
    let _trial =
        Daemon::start(command.args(["try", &site.url, "--listen", &format!("127.0.0.1:{port}")]), port);
    assert_eq!(get(port, "/").status, 200);
    assert!(get(port, "/?q=heron").head.contains("refresh: 1"));
    drop(release);
    wait_until("the result", || get(port, "/?q=heron").body.contains(&format!("href=\"{}/\"", site.url)));
}

#[test]
fn a_second_run_picks_up_changes() {
    let scratch = fen();
    scratch.write("site/birds/bittern.html", &page("Bittern", "<p>It booms at dusk.</p>"));
    scratch.write("site/birds/crane.html", &page("Crane", ""));
    fs::remove_file(scratch.dir().join("site/trap.html")).unwrap();
    scratch.indexer(&[]);
    assert!(finds(&scratch, "dusk", "bittern.html") && finds(&scratch, "crane", "crane.html"));
    assert!(!finds(&scratch, "otter", "trap.html"));
}

#[test]
fn images_scripts_and_archives_are_not_fetched() {
    let links = "<img src=a.PNG><script src='b.js?v=2'></script><link href=c.css><a href=d.tar.gz></a><a href=e.html></a>";
    let site = Site::start(|_, _| reply(200, &["Content-Type: text/html"], page("Home", links)));
    let scratch = Scratch::new();
    succeeded(init(&scratch, &[".", "--site", &site.url]));
    scratch.indexer(&[]);
    let requests = site.take_requests();
    let paths: Vec<_> = requests.iter().map(|head| head.split(' ').nth(1).unwrap()).collect();
    assert_eq!(paths, ["/robots.txt", "/", "/e.html"]);
}

#[test]
fn hidden_files_and_the_set_up_itself_are_not_indexed() {
    let scratch = Scratch::new();
    for name in ["open.html", ".secret.html", "old/.git/secret.html"] {
        scratch.write(name, &page("Heron", name));
    }
    succeeded(init(&scratch, &[".", "--site", "."]));
    scratch.indexer(&[]);
    assert!(finds(&scratch, "heron", "open.html") && !finds(&scratch, "heron", "secret"));
    assert!(!finds(&scratch, "advanced", "search.htm"));
}

#[test]
fn nothing_is_overwritten() {
    let scratch = Scratch::new();
    let template = scratch.write("search.htm", "mine");
    assert!(
        succeeded(init(&scratch, &[".", "--site", "http://first.example/"])).contains("search.htm was kept")
    );
    assert!(!init(&scratch, &[".", "--site", "http://second.example/"]).status.success());
    assert_eq!(fs::read_to_string(template).unwrap(), "mine");
    assert!(fs::read_to_string(scratch.dir().join("indexer.conf")).unwrap().contains("first.example"));
}

#[test]
fn a_password_is_neither_printed_nor_left_readable() {
    let scratch = Scratch::new();
    assert!(!succeeded(init(&scratch, &[".", "--site", "http://me:s3cret@fen.example/"])).contains("s3cret"));
    assert_eq!(scratch.dir().join("indexer.conf").metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_wrong_site_is_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    let cases: [(&[&str], &str); 3] = [
        (&["fen.example"], "fen.example is not a folder"),
        (&[".", "--url", "/docs/"], "--url must be"),
        (&["http://fen.example/", "--url", "http://other.example/"], "--url is for a folder"),
    ];
    for (arguments, message) in cases {
        let output = init(&scratch, &[&["new", "--site"], arguments].concat());
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
        assert!(!output.status.success() && !scratch.dir().join("new").exists());
    }
}

#[test]
fn try_serves_a_folder_with_its_search_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.write("site/birds/index.html", &page("Grey heron", ""));
    scratch.write("site/.env", "secret");
    symlink(scratch.write("private.txt", "secret"), scratch.dir().join("site/link.txt")).unwrap();
    let temporary = Scratch::new();
    let port = free_port();
    let mut command = scratch.command(POISK);
    command.args(["try", "site", "--listen", &format!("127.0.0.1:{port}")]).env("TMPDIR", temporary.dir());
    let trial = Daemon::start(&mut command, port);

    let link = format!("href=\"http://127.0.0.1:{port}/birds/index.html\"");
    wait_until("the result", || get(port, "/?q=heron").body.contains(&link));
    assert!(get(port, "/birds/index.html").head.contains("content-type: text/html"));
    assert!(get(port, "/birds/").body.contains("Grey heron"));
    assert!(get(port, "/birds").head.contains("location: ./birds/"));
    let absolute = format!("/{}/private.txt", scratch.dir().display());
    for path in ["/.env", "/link.txt", "/../private.txt", "/%2e%2e%2fprivate.txt", &absolute] {
        assert_eq!(get(port, path).status, 404, "{path}");
    }
    assert_eq!(send(port, b"GET /birds/ HTTP/1.0\r\nHost: other.example\r\n\r\n").status, 403);

    drop(trial);
    assert_eq!(fs::read_dir(temporary.dir()).unwrap().count(), 0);
}

#[test]
fn the_shipped_set_up_finds_a_hash() {
    let (scratch, hash) = (fen(), "0123456789abcdef".repeat(8));
    scratch.write("site/sums.html", &page("Sums", &format!("<p>heron {hash}</p>")));
    scratch.indexer(&[]);
    assert!(finds(&scratch, &hash, "sums.html"));
    assert!(!finds(&scratch, &format!("heron+{hash}"), "bittern.html"));
}

#[test]
fn try_gives_no_advice_that_needs_a_lasting_set_up() {
    let (scratch, port) = (Scratch::new(), free_port());
    scratch.write_bytes("site/cafe.html", b"<p>caf\xE9");
    let (log, mut command) = (scratch.dir().join("log"), scratch.command(POISK));
    command.args(["try", "site", "--listen", &format!("127.0.0.1:{port}")]);
    let _trial = Daemon::start(command.stderr(fs::File::create(&log).unwrap()), port);
    let said = || fs::read_to_string(&log).unwrap();
    wait_until("the warning", || said().contains("`poisk init`"));
    assert!(!said().contains("indexer -"));
}
