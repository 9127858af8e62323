//! The programs with `IndexAddr`: moving over and back, and what befalls a cluster.

mod faults;
pub mod node;

use std::process::{Command, Output};

use serde_json::Value;

use self::node::Name;
use crate::support::{Daemon, INDEXER, POISK, SEARCH_CGI, Scratch, free_port, succeeded};

/// A site of files, with the default page.
struct Installation(Scratch);

impl Installation {
    /// The pages are `0.html` and so on, and each has the word `heron`.
    fn new(pages: usize) -> Self {
        let installation = Self(Scratch::new());
        (0..pages).for_each(|number| installation.write_page(number, "grey herons wait"));
        let mut init = installation.0.command(POISK);
        init.args(["init", ".", "--site", "site", "--url", "http://fen.example/"]);
        succeeded(init.output().unwrap());
        installation
    }

    fn write_page(&self, number: usize, text: &str) {
        self.0.write(
            &format!("site/{number}.html"),
            &format!("<title>Heron {number}</title><p>{text} n{number}"),
        );
    }

    /// Replaces the `IndexAddr` of one file; an empty line removes it.
    fn set_in(&self, file: &str, line: &str) {
        let text = std::fs::read_to_string(self.0.dir().join(file)).unwrap();
        let text: String = text.split_inclusive('\n').filter(|line| !line.starts_with("IndexAddr")).collect();
        self.0.write(file, &text.replacen("\nDBAddr", &format!("\n{line}\nDBAddr"), 1));
    }

    fn set(&self, line: &str) {
        self.set_in("indexer.conf", line);
        self.set_in("search.htm", line);
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Output {
        self.0.command(program).args(arguments).output().unwrap()
    }

    fn json(&self, query: &str) -> Value {
        serde_json::from_str(&self.0.cgi(&format!("q={query}&format=json")).1).unwrap()
    }

    fn total(&self, query: &str) -> u64 {
        self.json(&format!("{query}&exact=1"))["total"].as_u64().unwrap()
    }
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[test]
#[ignore = "needs OpenSearch"]
fn an_installation_moves_over_and_back_and_shows_the_same_pages() {
    let (site, name) = (Installation::new(40), Name::new());
    site.0.indexer(&[]);
    let queries =
        ["q=heron", "q=waiting&np=2", "q=%22grey+herons%22&s=U", "q=n1*", "q=gery", "q=heron&ps=100"];
    let pages = || queries.map(|query| site.0.cgi(query));
    let embedded = pages();

    site.set_in("search.htm", &name.command());
    assert!(site.0.cgi("q=heron").0.contains("Status: 503"));
    assert!(printed(&site.run(POISK, &["check", "."])).contains("give both the same IndexAddr"));
    site.set(&name.command());
    site.0.indexer(&["--index"]);
    succeeded(site.run(POISK, &["check", "."]));
    assert_eq!(pages(), embedded);

    site.write_page(40, "an otter");
    site.0.indexer(&["-a"]);
    assert_eq!(site.total("otter"), 1);
    site.set("");
    assert_eq!(site.total("otter"), 0);
    site.0.indexer(&["--index"]);
    assert_eq!(site.total("otter"), 1);

    site.set(&name.command());
    site.0.indexer(&["-Edrop"]);
    assert_eq!(node::ask("GET", &format!("{}*", name.0), ""), serde_json::json!({}));
}

#[test]
#[ignore = "needs OpenSearch"]
fn each_database_has_its_own_index_and_their_results_are_merged() {
    let (scratch, names) = (Scratch::new(), [Name::new(), Name::new()]);
    (0..150).for_each(|number| _ = scratch.write(&format!("site/{number:03}.txt"), "heron"));
    scratch.write("apart/150.txt", "heron");
    let [first, second] = names.each_ref().map(Name::command);
    let shared = format!("DBAddr sqlite3://@DIR@/a.db/\n{first}\nDBAddr sqlite3://@DIR@/b.db/");
    let own = format!("DBAddr sqlite3://@DIR@/c.db/\n{second}");
    let servers = format!("Server file://@DIR@/site/\nArchive apart\n{own}\nServer file://@DIR@/apart/");
    scratch.write("indexer.conf", &format!("{shared}\nAddType text/plain *.txt\n{servers}"));
    let sections = "<!--restop-->\n$(total)\n<!--/restop-->\n<!--res-->\n$(URL)\n<!--/res-->";
    scratch.write("search.htm", &format!("<!--variables\n{shared}\n{own}\n-->\n{sections}\n"));
    scratch.indexer(&[]);
    assert!(names.iter().all(|name| name.generations().len() == 1));
    let page = scratch.search("q=heron&s=U&ps=2&np=74");
    assert_eq!(
        page.iter().flat_map(|line| line.rsplit('/').next()).collect::<Vec<_>>(),
        ["151", "147.txt", "148.txt"]
    );
}

#[test]
fn two_databases_cannot_share_an_index() {
    let scratch = Scratch::new();
    let index = "IndexAddr opensearch://ann:hush@127.0.0.1:1/site";
    scratch.write(
        "indexer.conf",
        &format!("DBAddr sqlite3:///a.db/\n{index}\nDBAddr sqlite3:///b.db/\n{index}"),
    );
    let told = printed(&scratch.command(INDEXER).output().unwrap());
    assert!(
        told.contains("indexer.conf:4") && told.contains("its own name") && !told.contains("hush"),
        "{told}"
    );
}

#[test]
#[ignore = "needs OpenSearch, nginx and openssl"]
fn tls_and_the_login_are_checked() {
    let (site, name, port) = (Installation::new(1), Name::new(), free_port());
    let mut openssl = site.0.command("openssl");
    openssl
        .args("req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=cluster".split(' '));
    openssl.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]);
    succeeded(openssl.output().unwrap());
    site.0.write("users", "ann:{PLAIN}hush@\n");
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path @DIR@;"));
    let configuration = format!(
        "daemon off; master_process off; pid @DIR@/pid; events {{}} http {{ access_log off; {} server {{ \
         listen 127.0.0.1:{port} ssl; ssl_certificate @DIR@/cert.pem; ssl_certificate_key @DIR@/key.pem; \
         auth_basic on; auth_basic_user_file @DIR@/users; location / {{ proxy_pass http://{}; }} }} }}",
        temporary.concat(),
        node::host()
    );
    let configuration = site.0.write("nginx.conf", &configuration);
    let _nginx = Daemon::start(
        Command::new("/usr/sbin/nginx").args(["-e", "/dev/null", "-c"]).arg(configuration),
        port,
    );
    let trusting = |program| {
        let mut command = site.0.command(program);
        command.env("SSL_CERT_FILE", site.0.dir().join("cert.pem"));
        command
    };

    site.set(&format!("IndexAddr opensearchs://ann:hush@127.0.0.1:{port}/{}", name.0));
    let told = printed(&trusting(INDEXER).output().unwrap());
    assert!(told.contains("check the login") && !told.contains("hush"), "{told}");
    site.set(&format!("IndexAddr opensearchs://ann:hush%40@127.0.0.1:{port}/{}", name.0));
    assert!(printed(&site.run(INDEXER, &["--index"])).contains("certificate"));
    succeeded(trusting(INDEXER).arg("--index").output().unwrap());
    let page =
        trusting(SEARCH_CGI).env("REQUEST_METHOD", "GET").env("QUERY_STRING", "q=heron").output().unwrap();
    assert!(succeeded(page).contains("http://fen.example/0.html"));
}
