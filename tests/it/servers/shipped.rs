//! The files in `etc/`, on Debian's programs. Only their paths are changed.

use std::os::unix::fs::chown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use super::{fen, get, page, send, shipped_file};
use crate::support::{Daemon, INDEXER, SEARCH_CGI, Scratch, free_port, succeeded, wait_until};

const WWW_DATA: u32 = 33;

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
        self.install("etc/nginx/poisk-upstream.conf");
        self.install("etc/nginx/poisk.conf");
        let conf = format!(
            "daemon off; user www-data; pid run/nginx.pid; events {{}}
            http {{
                access_log off;
                include etc/nginx/poisk-upstream.conf;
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
#[ignore = "needs nginx, systemd and root"]
fn systemd_starts_it_at_the_first_request() {
    let host = Host::new();
    let units = ["socket", "service"].map(|kind| host.install(&format!("etc/systemd/poisk-search.{kind}")));
    let verdict = Command::new("systemd-analyze").arg("verify").args(&units).output().unwrap();
    assert!(verdict.status.success() && verdict.stderr.is_empty(), "{verdict:?}");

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
