//! The systemd units: what systemd makes of them, and whether their programs can work in their sandboxes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::process::{Command, Stdio};

use super::{get, page, shipped_file};
use crate::support::{Daemon, INDEXER, POISK, SEARCH_CGI, Scratch, free_port, succeeded, wait_until};

/// Debian's `daemon` stands in for `poisk`.
const POISK_USER: u32 = 1;
const WWW_DATA: u32 = 33;

/// Leaves only the folders before `--` writable, as `ProtectSystem=strict` does, and runs the rest.
const SANDBOX: &str = r#"
    while [ "$1" != -- ]; do [ ! -e "$1" ] || mount --bind "$1" "$1"; shift; done; shift
    mount -o remount,bind,ro "$(findmnt --noheadings --first-only --output TARGET --target .)"
    mount -o remount,bind,ro /
    exec setpriv --no-new-privs --clear-groups "$@""#;

/// A folder that stands for the root, set up as docs/deployment.md says, but with a database of another name.
struct System(Scratch);

impl System {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("site/heron.html", &page("Grey heron", "<p>It builds with sticks."));
        let init = ["init", "etc/poisk", "--site", "site"];
        succeeded(scratch.command(POISK).args(init).output().unwrap());
        for name in ["etc/poisk/indexer.conf", "etc/poisk/search.htm"] {
            let text = fs::read_to_string(scratch.dir().join(name)).unwrap();
            scratch.write(name, &text.replace("/etc/poisk/poisk.db", "/var/lib/poisk/site.db"));
        }
        for (name, owner, mode) in [
            ("usr/bin", 0, 0o755),
            ("tmp", 0, 0o1777),
            ("etc/poisk/panel", POISK_USER, 0o755),
            ("var/lib/poisk", POISK_USER, 0o755),
            ("var/lib/poisk/site.db.spool", WWW_DATA, 0o2770),
        ] {
            let folder = scratch.dir().join(name);
            fs::create_dir_all(&folder).unwrap();
            chown(&folder, Some(owner), Some(POISK_USER)).expect("these tests need root");
            fs::set_permissions(folder, fs::Permissions::from_mode(mode)).unwrap();
        }
        // The build folder may be closed to other users.
        succeeded(scratch.command("cp").args([POISK, INDEXER, SEARCH_CGI, "usr/bin"]).output().unwrap());
        Self(scratch)
    }

    fn unit(&self, name: &str) -> String {
        let within = |text: String, path| text.replace(path, &format!("{}{path}", self.0.dir().display()));
        let text = shipped_file(&format!("etc/systemd/{name}"));
        let paths =
            ["/usr/bin/poisk", "/usr/bin/indexer", "/usr/bin/search-cgi", "/etc/poisk", "/var/lib/poisk"];
        paths.into_iter().fold(text, within)
    }

    /// A service's `ExecStart`, as its user and in its sandbox. `port` is for a follower's metrics.
    fn service(&self, name: &str, port: u16) -> Command {
        let unit = self.unit(&format!("{name}.service")).replace("9881", &port.to_string());
        let values = |key: &'static str| {
            unit.lines().filter_map(move |line| line.strip_prefix(key)).flat_map(str::split_whitespace)
        };
        let user = if values("User=").eq(["www-data"]) { WWW_DATA } else { POISK_USER };
        let mut command = self.0.command("unshare");
        command.args(["--mount", "sh", "-ec", SANDBOX, "sandbox", "tmp"]);
        command.args(values("ReadWritePaths=").map(|path| path.trim_start_matches('-')));
        command.args(values("StateDirectory=").map(|name| format!("var/lib/{name}")));
        command
            .args(["--", &format!("--reuid={user}"), &format!("--regid={user}")])
            .args(values("ExecStart="));
        command
            .env("TMPDIR", self.0.dir().join("tmp"))
            .env("UDM_VAR_DIR", self.0.dir().join("var/lib/poisk"));
        command.env_remove("UDM_CONF_DIR").envs(values("Environment=").filter_map(|it| it.split_once('=')));
        command
    }

    fn search(&self) -> String {
        succeeded(self.service("poisk-search", 0).env("QUERY_STRING", "q=sticks").output().unwrap())
    }
}

#[test]
#[ignore = "needs systemd and root"]
fn systemd_has_nothing_to_say_about_any_unit() {
    let system = System::new();
    let units = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/etc/systemd")).unwrap().map(|entry| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        system.0.write(&format!("units/{name}"), &system.unit(&name))
    });
    let verdict = Command::new("systemd-analyze").arg("verify").args(units).output().unwrap();
    assert!(verdict.status.success() && verdict.stderr.is_empty(), "{verdict:?}");
}

#[test]
#[ignore = "needs root"]
fn each_service_can_write_what_it_must() {
    let system = System::new();
    let crawl = || succeeded(system.service("poisk-indexer", 0).output().unwrap());
    crawl();
    assert!(system.search().contains("/heron.html"));
    crawl();
    let queries = ["-v2", "-d", "etc/poisk/indexer.conf", "--exec=SELECT qwords FROM qtrack"];
    let mut monitor = system.0.command("setpriv");
    monitor.args(["--reuid=daemon", "usr/bin/indexer"]).args(queries);
    assert_eq!(succeeded(monitor.output().unwrap()), "qwords\nsticks\n");

    fs::remove_dir_all(system.0.dir().join("var/lib/poisk/site.db.index")).unwrap();
    let port = free_port();
    let _follower = Daemon::start(&mut system.service("poisk-follow", port), port);
    wait_until("the index", || get(port, "/health").status == 200);
    assert!(system.search().contains("/heron.html"));

    let (port, mut panel) = (free_port(), system.service("poisk-panel", 0));
    panel.args(["--listen", &format!("127.0.0.1:{port}"), "--search", &format!("127.0.0.1:{}", free_port())]);
    let _panel = Daemon::start(panel.stdout(Stdio::null()).stderr(Stdio::null()), port);
    assert!(get(port, "/").status < 500);
}
