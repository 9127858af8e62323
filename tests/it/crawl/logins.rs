//! Form logins, on a site that keeps sessions as web frameworks do.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::sync::{Arc, Mutex};

use super::{Crawl, HTML, header, html};
use crate::support::{Daemon, free_port, reply};

const FORM: &str = "<form method=post action=/session>Welcome <input type=hidden name=token value='t&amp;1'>\
    <input name=user><input type=password name=secret></form>";

/// `/staff/` and its pages are for `ana`, who logs in with the form at `/login`.
struct Members {
    password: &'static str,
    /// What a stranger gets.
    refusal: Vec<u8>,
    /// How many pages one login is good for.
    lifetime: usize,
    pages_left: usize,
    logins: usize,
}

impl Members {
    fn new() -> Self {
        let refusal = reply(302, &["Location: /login?next=here"], "");
        Self { password: "p%26+w", refusal, lifetime: usize::MAX, pages_left: 0, logins: 0 }
    }

    fn answer(&mut self, head: &str, body: &str) -> Vec<u8> {
        let target = head.split(' ').nth(1).unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let cookies = header(head, "Cookie").unwrap_or_default();
        let is_member = cookies.contains(&format!("session={}!", self.logins)) && self.pages_left > 0;
        match path {
            "/login" => reply(200, &[HTML, "Set-Cookie: visit=1"], FORM),
            "/session" if body.is_empty() && query.is_empty() => reply(405, &[], ""),
            "/session" => {
                self.logins += 1;
                let fields = if head.starts_with("POST ") { body } else { query };
                if fields != format!("token=t%261&user=ana&secret={}", self.password)
                    || !cookies.contains("visit=1")
                {
                    return reply(200, &[HTML], FORM);
                }
                self.pages_left = self.lifetime;
                reply(
                    303,
                    &["Location: /hello", &format!("Set-Cookie: session={}!; Path=/", self.logins)],
                    "",
                )
            }
            "/open/" => reply(200, &[HTML], if cookies.contains("session") { "leaked" } else { "lobby" }),
            _ if !path.starts_with("/staff/") => reply(404, &[], ""),
            _ if !is_member => self.refusal.clone(),
            _ => {
                self.pages_left -= 1;
                reply(200, &[HTML], html("rota", &["a", "b", "log-out.php"]))
            }
        }
    }

    /// The shared test site doesn't read the bodies of requests.
    fn serve(self) -> (Arc<Mutex<Self>>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let members = Arc::new(Mutex::new(self));
        let shared = Arc::clone(&members);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (head, body) = read_request(&stream);
                stream.write_all(&shared.lock().unwrap().answer(&head, &body)).unwrap();
            }
        });
        (members, url)
    }
}

fn read_request(stream: &TcpStream) -> (String, String) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    let length = header(&head, "Content-Length").map_or(0, |length| length.parse().unwrap());
    (head, std::io::read_to_string(reader.take(length)).unwrap())
}

/// `~` in `commands` is the site's address.
fn crawl_of(url: &str, commands: &str) -> Crawl {
    let login = "Access ana\nLoginField user ana\nLoginField secret \"p& w\"";
    Crawl::new(
        &format!("{login}\n{commands}\nServer ~/staff/\nAccess public\nServer ~/open/").replace('~', url),
    )
}

const ALL_WORDS: [&str; 4] = ["lobby", "rota", "rota", "rota"];

#[test]
fn one_login_serves_its_server_alone_and_is_never_shown() {
    for commands in
        ["UseCookie yes\nLoginForm ~/session", "LoginPage ~/open/ ~/login\nLoginForm GET ~/session"]
    {
        let (members, url) = Members::new().serve();
        let crawl = crawl_of(&url, commands);
        let shown = crawl.run(&["-v6", "-N1"]) + &crawl.scratch.indexer(&["-Edumpconf"]);
        assert!(!shown.contains("p& w") && !shown.contains("p%26"), "{shown}");
        assert_eq!(crawl.words(), ALL_WORDS);
        assert_eq!(members.lock().unwrap().logins, 1);
    }
}

#[test]
fn a_lapsed_login_is_renewed_however_the_site_says_so() {
    let page = |text| reply(200, &[HTML], text);
    let refusals =
        [Members::new().refusal, reply(401, &[], ""), reply(403, &[], ""), page(FORM), page("Timed out")];
    for refusal in refusals {
        let (members, url) = Members { refusal, lifetime: 2, ..Members::new() }.serve();
        let crawl = crawl_of(&url, "LoginPage ~/login\nLoginForm ~/session\nLoginLapsed \"timed out\"");
        crawl.run(&[]);
        assert_eq!(crawl.words(), ALL_WORDS);
        assert_eq!(members.lock().unwrap().logins, 2);
    }
}

#[test]
fn a_login_is_renewed_at_its_maximum_age() {
    let (members, url) = Members::new().serve();
    crawl_of(&url, "LoginForm ~/session\nLoginMaxAge 0").run(&["-N1"]);
    assert_eq!(members.lock().unwrap().logins, 3);
}

#[test]
fn a_refused_login_is_tried_once_and_leaves_the_documents_as_they_were() {
    let (members, url) = Members::new().serve();
    let crawl = crawl_of(&url, "HoldBadHrefs 0\nLoginForm ~/session");
    crawl.run(&[]);
    members.lock().unwrap().password = "changed";
    assert!(crawl.run(&["-a"]).contains("/session was refused"));
    assert_eq!(crawl.words(), ALL_WORDS);
    assert_eq!(members.lock().unwrap().logins, 2);
}

#[test]
fn a_login_needs_its_form_and_its_readers() {
    assert!(Crawl::new("Access ana\nLoginField user ana\nServer @SITE@/").error().contains("no LoginForm"));
    assert!(Crawl::new("LoginForm @SITE@/session\nServer @SITE@/").error().contains("Access"));
}

#[test]
#[ignore = "needs apache2-bin"]
fn apaches_form_login_lets_the_crawler_in() {
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    let crawl = Crawl::new(&format!(
        "Access ana\nLoginForm {url}/session\nLoginField httpd_username ana\nLoginField httpd_password password\n\
         Server {url}/staff/a.html"
    ));
    let form = "<form method=post action=/session><input name=httpd_username><input type=password name=httpd_password>";
    crawl.scratch.write("www/login.html", form);
    crawl.scratch.write("www/staff/a.html", &html("rota", &["b.html"]));
    crawl.scratch.write("www/staff/b.html", "wages");
    crawl.scratch.write("users", "ana:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=\n");
    crawl.scratch.write("types", "text/html html\n");
    let modules =
        "mpm_event authn_core authn_file authz_core authz_user auth_form session session_cookie request mime";
    let load = |name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n");
    let settings = format!(
        "Listen 127.0.0.1:{port}\nServerName localhost\nUser nobody\nGroup nogroup\nPidFile pid\nErrorLog errors\n\
         TypesConfig types\nDocumentRoot www\nSession On\nSessionCookieName session path=/\n\
         <LocationMatch ^/(staff|session)>\nAuthType form\nAuthName staff\nAuthFormProvider file\nAuthUserFile users\n\
         AuthFormLoginRequiredLocation /login.html\nAuthFormLoginSuccessLocation /staff/a.html\n</LocationMatch>\n\
         <Location /session>\nSetHandler form-login-handler\nRequire all granted\n</Location>\n\
         <Location /staff>\nRequire valid-user\n</Location>\n"
    );
    let conf =
        crawl.scratch.write("httpd.conf", &(modules.split(' ').map(load).collect::<String>() + &settings));
    let mut apache = crawl.scratch.command("/usr/sbin/apache2");
    // It signals its whole process group when it ends.
    apache.arg("-d").arg(crawl.scratch.dir()).arg("-f").arg(conf).arg("-DFOREGROUND").process_group(0);
    let _apache = Daemon::start(&mut apache, port);
    let log = crawl.run(&[]);
    assert_eq!(crawl.words(), ["rota", "wages"], "{log}");
}
