//! Files that hold secrets or restricted documents are closed to the machine's other users.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::servers::{edit, get};
use crate::support::{Daemon, INDEXER, POISK, SEARCH_CGI, Scratch, Site, free_port, reply, succeeded};

const CLOSED: [&str; 3] = ["poisk.db", "poisk.db.index", "mirror"];

/// Users with groups of the same number, on Debian.
const WWW_DATA: u32 = 33;
const CRAWLER: u32 = 1;
const NOBODY: u32 = 65534;

fn set_up(settings: &str) -> Scratch {
    let site =
        Site::start(|_, _| reply(200, &["Content-Type: text/plain", "Set-Cookie: key=quince"], "ledger"));
    let scratch = Scratch::new();
    let mirror = "MirrorRoot @DIR@/mirror\nMirrorHeadersRoot @DIR@/mirror";
    scratch.write("indexer.conf", &format!("{mirror}\n{settings}\nServer {}/\n", site.url));
    scratch.write("search.htm", "<!--res-->\nfound\n<!--/res-->\n");
    scratch
}

/// Runs a copy, since the build folder may be closed to the user.
fn as_user(scratch: &Scratch, user: u32, program: &str) -> Command {
    let copy = scratch.dir().join(program.rsplit('/').next().unwrap());
    succeeded(Command::new("cp").arg(program).arg(&copy).output().unwrap());
    let mut command = scratch.command(copy.to_str().unwrap());
    command.uid(user).gid(user).env("REMOTE_USER", "ann");
    command
}

fn is_open(scratch: &Scratch, name: &str) -> bool {
    fs::metadata(scratch.dir().join(name)).unwrap().permissions().mode() & 0o007 != 0
}

#[test]
fn restricted_or_logged_in_documents_close_the_files_that_hold_them() {
    for (settings, is_public) in
        [("", true), ("Access ann", false), ("AuthBasic a:b", false), ("Access public\nAuthBasic a:b", true)]
    {
        let scratch = set_up(settings);
        scratch.indexer(&[]);
        let dump = File::create(scratch.dir().join("dump.sql")).unwrap();
        succeeded(scratch.command(INDEXER).arg("-Edump").stdout(dump).output().unwrap());
        for name in CLOSED.iter().chain(&["dump.sql"]) {
            assert_eq!(is_open(&scratch, name), is_public, "{name} under {settings}");
        }
        let head = fs::read_to_string(scratch.dir().join("mirror/http/127.0.0.1/index.html.header")).unwrap();
        assert!(head.contains("text/plain") && !head.contains("quince"), "{head}");
    }
}

#[test]
fn a_later_access_line_closes_them_and_says_so_once() {
    let scratch = set_up("# Access ann");
    scratch.indexer(&[]);
    edit(&scratch, "indexer.conf", "# Access", "Access");
    let log = || String::from_utf8(scratch.command(INDEXER).output().unwrap().stderr).unwrap();
    assert!(log().contains("poisk.db.index holds restricted documents, so it is now closed"));
    assert_eq!((CLOSED.map(|name| is_open(&scratch, name)), log()), ([false; 3], String::new()));
}

#[test]
#[ignore = "needs root and the user www-data"]
fn the_web_server_can_still_search_whoever_ran_the_indexer() {
    for crawler in [0, CRAWLER] {
        let scratch = set_up("Access ann");
        chown(scratch.dir(), Some(crawler), Some(crawler)).unwrap();
        succeeded(as_user(&scratch, crawler, INDEXER).output().unwrap());
        for (user, may_read) in [(WWW_DATA, true), (NOBODY, false)] {
            let page = as_user(&scratch, user, SEARCH_CGI).arg("ledger").output().unwrap().stdout;
            assert_eq!(String::from_utf8_lossy(&page).contains("found"), may_read, "{crawler} {user}");
            let read = scratch.command("cat").arg("poisk.db").uid(user).gid(user).output().unwrap();
            assert_eq!(read.status.success(), may_read, "{crawler} {user}");
        }
        let check = |user| scratch.command(POISK).args(["check", "--user", user]).output().unwrap().status;
        assert!(check("www-data").success() && !check("nobody").success());
    }
}

#[test]
#[ignore = "needs root"]
fn a_server_that_is_shut_out_stops_showing_what_was_public() {
    let (scratch, port) = (set_up("# Access ann"), free_port());
    scratch.indexer(&[]);
    let mut command = as_user(&scratch, NOBODY, SEARCH_CGI);
    let _server = Daemon::start(command.args(["--http", &format!("127.0.0.1:{port}")]), port);
    let finds = || get(port, "/?q=ledger").body.contains("found");
    assert!(finds());
    edit(&scratch, "indexer.conf", "# Access", "Access");
    scratch.indexer(&[]);
    assert!(!finds());
}

#[test]
fn a_password_that_all_can_read_is_noted_wherever_it_is_written() {
    for (line, is_noted) in [
        ("AuthBasic ann:quince", true),
        ("URL ftp://ann:quince@h/", true),
        ("HTTPHeader \"Authorization: Bearer quince\"", true),
        ("AuthBasic ann:$(ENV.HOME)", false),
        ("HTTPHeader \"From: ann@h\"", false),
    ] {
        let scratch = set_up("Include more.conf");
        let file = scratch.write("more.conf", line);
        let report = || succeeded(scratch.command(POISK).arg("check").output().unwrap());
        assert_eq!(report().contains("more.conf, which holds a secret"), is_noted, "{line}");
        fs::set_permissions(file, Permissions::from_mode(0o640)).unwrap();
        assert!(!report().contains("secret") && !report().contains("quince"));
    }
}

#[test]
fn a_missing_list_is_an_error_even_where_it_would_have_no_effect() {
    let scratch = set_up("");
    scratch.indexer(&["-Ecreate"]);
    let output = scratch.command(INDEXER).args(["-S", "-f", "missing.txt"]).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("missing.txt"));
}
