//! The files in `etc/`, on Debian's programs. Only their paths are changed.

use std::os::unix::fs::chown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{edit, fen, get, page, send, serve, shipped_file};
use crate::support::{Daemon, INDEXER, SEARCH_CGI, Scratch, free_port, succeeded, wait_until};

const WWW_DATA: u32 = 33;
/// Of the word "password".
const PASSWORD_HASH: &str = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=";

/// An indexed site that belongs to root, and a folder `run/` for the web server's user.
struct Host {
    scratch: Scratch,
    port: u16,
}

impl Host {
    fn new() -> Self {
        let scratch = fen();
        // The build folder may be closed to other users.
        let program = scratch.dir().join("search-cgi");
        if std::fs::hard_link(SEARCH_CGI, &program).is_err() {
            succeeded(Command::new("cp").arg(SEARCH_CGI).arg(program).output().unwrap());
        }
        std::fs::create_dir(scratch.dir().join("run")).unwrap();
        chown(scratch.dir().join("run"), Some(WWW_DATA), Some(WWW_DATA)).expect("these tests need root");
        Self { scratch, port: free_port() }
    }

    fn install(&self, name: &str) -> PathBuf {
        let text = shipped_file(name).replace("/usr/bin/search-cgi", "@DIR@/search-cgi");
        let text = text.replace("/etc/poisk.htpasswd", "@DIR@/poisk.htpasswd");
        self.scratch.write(name, &text.replace("/run/", "@DIR@/run/").replace("/etc/poisk", "@DIR@"))
    }

    fn start_backend(&self, command: &mut Command) -> Daemon {
        let daemon = Daemon(command.spawn().unwrap());
        wait_until("the socket", || UnixStream::connect(self.scratch.dir().join("run/poisk.sock")).is_ok());
        daemon
    }

    fn spawn_fcgi(&self) -> Daemon {
        self.start_backend(Command::new("sh").arg(self.install("etc/spawn-fcgi.sh")))
    }

    fn nginx(&self) -> Daemon {
        self.install("etc/nginx/poisk.conf");
        self.nginx_as_installed()
    }

    fn nginx_as_installed(&self) -> Daemon {
        self.nginx_with(&self.install("etc/nginx/poisk-upstream.conf"))
    }

    fn nginx_with(&self, upstream: &Path) -> Daemon {
        let conf = format!(
            "daemon off; user www-data; pid run/nginx.pid; events {{}}
            http {{
                access_log off;
                include {upstream:?};
                server {{ listen 127.0.0.1:{}; include etc/nginx/poisk.conf; }}
            }}",
            self.port
        );
        let conf = self.scratch.write("nginx.conf", &conf);
        let mut nginx = Command::new("/usr/sbin/nginx");
        Daemon::start(
            nginx.args(["-e", "stderr", "-p"]).arg(self.scratch.dir()).arg("-c").arg(conf),
            self.port,
        )
    }

    fn apache(&self, name: &str, modules: &[&str], settings: &str) -> Daemon {
        let modules = ["mpm_event", "authz_core", "alias", "env"].iter().chain(modules);
        let mut conf: String = modules
            .map(|name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"))
            .collect();
        conf += "ServerName localhost\nUser www-data\nGroup www-data\nErrorLog /dev/stderr\n";
        conf += "DocumentRoot @DIR@/site\nDefaultRuntimeDir @DIR@/run\nPidFile @DIR@/run/apache.pid\n";
        conf += "<Directory />\nOptions FollowSymLinks\nRequire all denied\n</Directory>\n";
        conf += &format!(
            "Listen 127.0.0.1:{}\n{settings}\nInclude {}\n",
            self.port,
            self.install(name).display()
        );
        let conf = self.scratch.write("apache.conf", &conf);
        // Apache signals its whole process group when it stops.
        let mut apache = Command::new("/usr/sbin/apache2");
        Daemon::start(apache.process_group(0).arg("-DFOREGROUND").arg("-f").arg(conf), self.port)
    }

    /// Lets only ann see the birds. She and bob have logins.
    fn restrict(&self) {
        let birds = "Access ann\nServer http://fen.example/birds/ file://@DIR@/site/birds/\nAccess public\n";
        edit(&self.scratch, "indexer.conf", "Server http:", &format!("{birds}Server http:"));
        self.scratch.indexer(&[]);
        self.scratch.write("poisk.htpasswd", &format!("ann:{PASSWORD_HASH}\nbob:{PASSWORD_HASH}\n"));
    }

    /// The status, and whether a bird was found, for a visitor whose headers say that they are ann.
    fn birds_for(&self, login: &str) -> (u16, bool) {
        let login = BASE64_STANDARD.encode(login);
        let headers = format!("Authorization: Basic {login}\r\nRemote-User: ann\r\nREMOTE_USER: ann\r\n");
        let reply = send(self.port, format!("GET /search.cgi?q=heron HTTP/1.0\r\n{headers}\r\n").as_bytes());
        (reply.status, reply.body.contains("bittern.html"))
    }

    fn assert_checks_logins(&self) {
        assert_eq!(self.birds_for("ann:password"), (200, true));
        assert_eq!(self.birds_for("bob:password"), (200, false));
        assert_eq!(self.birds_for("ann:guess"), (401, false));
    }

    fn assert_serves(&self) {
        let latin1 = b"Cookie: name=Ren\xe9\r\nUser-Agent: Fl\xe2neur\r\nReferer: http://x.example/\xe9\r\n";
        for headers in [&b""[..], latin1, b""] {
            let reply =
                send(self.port, &[b"GET /search.cgi?q=bittern HTTP/1.0\r\n", headers, b"\r\n"].concat());
            assert!(reply.status == 200 && reply.body.contains("/birds/bittern.html"), "{reply:?}");
        }
        assert!(get(self.port, "/search.cgi?asset=search-box.js").head.contains("text/javascript"));
        assert!(get(self.port, "/search.cgi?q=heron&format=json").head.contains("application/json"));
        let search_page = format!("http://127.0.0.1:{}/search.cgi?q=", self.port);
        assert!(get(self.port, "/search.cgi?tmplt=opensearch.xml").body.contains(&search_page));
        assert_eq!(get(self.port, "/search.cgi?tmplt=missing.htm").status, 404);
    }
}

#[test]
#[ignore = "needs nginx, spawn-fcgi and root"]
fn nginx_serves_over_a_connection_that_it_keeps() {
    let host = Host::new();
    let (_backend, _nginx) = (host.spawn_fcgi(), host.nginx());
    host.assert_serves();
    assert_eq!(send(host.port, b"GET /search.cgi?q=\xc3\xc1 HTTP/1.0\r\n\r\n").status, 400);

    // Without the socket's name no new connection can be made.
    std::fs::remove_file(host.scratch.dir().join("run/poisk.sock")).unwrap();
    host.assert_serves();
}

#[test]
#[ignore = "needs nginx, spawn-fcgi and root"]
fn www_data_answers_from_roots_files_while_the_indexer_commits() {
    let host = Host::new();
    let (_backend, _nginx) = (host.spawn_fcgi(), host.nginx());
    for bird in ["crane", "avocet", "godwit"] {
        host.scratch.write(&format!("site/birds/{bird}.html"), &page(bird, ""));
        let mut indexer = Daemon(host.scratch.command(INDEXER).spawn().unwrap());
        wait_until("the indexer", || {
            assert!(get(host.port, "/search.cgi?q=bittern").body.contains("/birds/bittern.html"));
            indexer.0.try_wait().unwrap().is_some()
        });
        assert!(get(host.port, &format!("/search.cgi?q={bird}")).body.contains(&format!("/{bird}.html")));
    }
}

#[test]
#[ignore = "needs nginx and root"]
fn nginx_spreads_searches_and_passes_over_a_front_end_that_cannot_answer() {
    let (host, other) = (Host::new(), fen());
    edit(&other, "search.htm", "</html>", "</html>from the other");
    let [(mut first, first_port), (_second, second_port)] =
        [&host.scratch, &other].map(|it| serve(it, "--fastcgi"));
    let upstream = host.install("etc/nginx/poisk-fleet.conf");
    for (sample, port) in [("10.0.0.11:9000", first_port), ("10.0.0.12:9000", second_port)] {
        edit(&host.scratch, "etc/nginx/poisk-fleet.conf", sample, &format!("127.0.0.1:{port}"));
    }
    host.install("etc/nginx/poisk.conf");
    let from_the_other = || {
        let replies = (0..10).map(|_| get(host.port, "/search.cgi?q=bittern"));
        let replies = replies.inspect(|it| assert!(it.body.contains("/birds/bittern.html"), "{it:?}"));
        replies.filter(|reply| reply.body.contains("from the other")).count()
    };
    let nginx = host.nginx_with(&upstream);
    assert!((1..10).contains(&from_the_other()));
    first.0.kill().unwrap();
    first.0.wait().unwrap();
    assert_eq!(from_the_other(), 10);

    // It comes back, but has no index yet.
    drop(nginx);
    std::fs::remove_dir_all(host.scratch.dir().join("poisk.db.index")).unwrap();
    let mut again = host.scratch.command(SEARCH_CGI);
    let _first = Daemon::start(again.args(["--fastcgi", &format!("127.0.0.1:{first_port}")]), first_port);
    let _nginx = host.nginx_with(&upstream);
    assert_eq!(from_the_other(), 10);
}

#[test]
#[ignore = "needs nginx, systemd and root"]
fn systemd_starts_it_at_the_first_request() {
    let host = Host::new();
    let units = ["socket", "service"].map(|kind| host.install(&format!("etc/systemd/poisk-search.{kind}")));
    let text = units.map(|unit| std::fs::read_to_string(unit).unwrap()).concat();
    let setting = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let mut activate = Command::new("systemd-socket-activate");
    activate.args(["-l", setting("ListenStream="), "-E", setting("Environment="), setting("ExecStart=")]);
    let (_backend, _nginx) = (host.start_backend(activate.uid(WWW_DATA).gid(WWW_DATA)), host.nginx());
    host.assert_serves();
}

#[test]
#[ignore = "needs Apache and root"]
fn apache_runs_it_as_cgi() {
    for module in ["cgi", "cgid"] {
        let host = Host::new();
        let _apache = host.apache("etc/apache/poisk-cgi.conf", &[module], "");
        host.assert_serves();
    }
}

#[test]
#[ignore = "needs Apache, mod_fcgid and root"]
fn apache_runs_it_through_mod_fcgid() {
    let host = Host::new();
    let settings = "FcgidIPCDir @DIR@/run/fcgid\nFcgidProcessTableFile @DIR@/run/fcgid.table";
    let _apache = host.apache("etc/apache/poisk-fcgid.conf", &["fcgid", "headers"], settings);
    host.assert_serves();
}

#[test]
#[ignore = "needs Apache, spawn-fcgi and root"]
fn apache_reaches_it_through_mod_proxy_fcgi() {
    let host = Host::new();
    let _backend = host.spawn_fcgi();
    let _apache = host.apache("etc/apache/poisk-proxy-fcgi.conf", &["proxy", "proxy_fcgi", "headers"], "");
    host.assert_serves();
}

#[test]
#[ignore = "needs nginx, spawn-fcgi and root"]
fn only_a_login_that_nginx_has_checked_names_the_visitor() {
    let mut host = Host::new();
    host.restrict();
    let (_backend, nginx) = (host.spawn_fcgi(), host.nginx());
    assert_eq!(host.birds_for("ann:guess"), (200, false));
    drop(nginx);

    for (old, new) in [("#auth_basic", "auth_basic"), ("#fastcgi_param", "fastcgi_param")] {
        edit(&host.scratch, "etc/nginx/poisk.conf", old, new);
    }
    let _nginx = host.nginx_as_installed();
    host.assert_checks_logins();

    let _own_server;
    (_own_server, host.port) = serve(&host.scratch, "--http");
    assert_eq!(host.birds_for("ann:password"), (200, false));
}

#[test]
#[ignore = "needs Apache, spawn-fcgi and root"]
fn only_a_login_that_apache_has_checked_names_the_visitor() {
    let host = Host::new();
    host.restrict();
    let _backend = host.spawn_fcgi();
    let logins = ["auth_basic", "authn_core", "authn_file", "authz_user", "headers"];
    for (name, modules) in [("cgi", &["cgi"][..]), ("proxy-fcgi", &["proxy", "proxy_fcgi"])] {
        let (conf, modules) = (format!("etc/apache/poisk-{name}.conf"), [modules, &logins].concat());
        let open = host.apache(&conf, &modules, "");
        assert_eq!(host.birds_for("ann:guess"), (200, false));
        drop(open);

        let login = format!("Include {}", host.install("etc/apache/poisk-login.conf").display());
        let _apache = host.apache(&conf, &modules, &login);
        host.assert_checks_logins();
    }
}
