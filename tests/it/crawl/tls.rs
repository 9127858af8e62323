//! HTTPS, against OpenSSL's server.

use std::process::{Command, Stdio};

use super::Crawl;
use crate::support::{Daemon, INDEXER, free_port, succeeded};

fn openssl(crawl: &Crawl, arguments: &str) -> Command {
    let mut command = crawl.scratch.command("openssl");
    command.args(arguments.split_whitespace()).stdin(Stdio::null());
    command
}

/// Serves one page with `server.pem`, and returns its URL. `client.pem` is made too.
fn serve(crawl: &Crawl, options: &str) -> (Daemon, String) {
    for name in ["server", "client"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem \
             -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
        );
        succeeded(openssl(crawl, &request).output().unwrap());
    }
    crawl.scratch.write("www/page.html", "kettle");
    let port = free_port();
    let serve =
        format!("s_server -quiet -WWW -cert server.pem -key server.key -accept 127.0.0.1:{port} {options}");
    let server = Daemon::start(openssl(crawl, &serve).stderr(Stdio::null()), port);
    (server, format!("https://127.0.0.1:{port}/www/page.html"))
}

#[test]
#[ignore = "needs openssl"]
fn a_server_needs_a_certificate_that_the_system_trusts() {
    let crawl = Crawl::new("");
    let (_server, url) = serve(&crawl, "");
    crawl.configure(&format!("Robots no\nServer {url}"));
    for (trusted, status) in [("client.pem", "503"), ("server.pem", "200")] {
        succeeded(crawl.scratch.command(INDEXER).arg("-a").env("SSL_CERT_FILE", trusted).output().unwrap());
        assert_eq!(crawl.sql("SELECT status FROM url"), [status]);
    }
    assert_eq!(crawl.words(), ["kettle"]);
}

#[test]
#[ignore = "needs openssl"]
fn a_private_authority_and_a_client_certificate_open_a_closed_server() {
    let crawl = Crawl::new("");
    let (_server, url) = serve(&crawl, "-CAfile client.pem -Verify 1 -verify_return_error");
    let (authority, identity) = ("CACertificate server.pem", "ClientCertificate client.pem client.key");
    for (commands, words) in
        [([authority, ""], &[][..]), (["", identity], &[]), ([authority, identity], &["kettle"])]
    {
        crawl.configure(&format!("{}\nServer {url}", commands.join("\n")));
        crawl.run(&["-a"]);
        assert_eq!(crawl.words(), words, "{commands:?}");
    }
}

#[test]
fn a_certificate_without_its_key_is_an_error_of_its_line() {
    let crawl = Crawl::new("ClientCertificate client.pem");
    crawl.scratch.write("client.pem", "-----BEGIN CERTIFICATE-----\n");
    assert!(crawl.error().contains("indexer.conf:2: there is no PRIVATE KEY"));
}
