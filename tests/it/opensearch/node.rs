//! One OpenSearch node for all the tests of a program. The library's own tests use this file too.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

/// The node ends, and its folder goes, when the shell's input is closed: when the tests end, however they do.
const GUARD: &str =
    r#"trap : INT TERM HUP; "$0" run "$1" "$2" >/dev/null & read -r _; kill -9 $!; wait; rm -rf "$1""#;

struct Node {
    host: String,
    _guard: Option<Child>,
}

static NODE: LazyLock<Node> = LazyLock::new(|| {
    // A node of one's own, on loopback, saves the time of starting one.
    if let Ok(port) = std::env::var("POISK_TEST_OPENSEARCH_PORT") {
        return Node { host: format!("127.0.0.1:{port}"), _guard: None };
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/opensearch");
    assert!(Command::new(script).arg("install").status().unwrap().success());
    let readable = std::fs::Permissions::from_mode(0o755);
    let folder = tempfile::Builder::new().prefix("poisk-").permissions(readable).tempdir().unwrap().keep();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut guard = Command::new("bash");
    guard.args(["-c", GUARD, script]).arg(folder).arg(address.port().to_string());
    let guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (host, start) = (address.to_string(), Instant::now());
    while !exchange(&host, "GET", "_cluster/health?wait_for_status=green", b"")
        .is_ok_and(|(status, _)| status == 200)
    {
        assert!(
            start.elapsed() < Duration::from_secs(600),
            "OpenSearch didn't start: try .ci/opensearch run"
        );
        std::thread::sleep(Duration::from_millis(200));
    }
    Node { host, _guard: Some(guard) }
});

/// `HOST:PORT`.
pub fn host() -> &'static str {
    &NODE.host
}

/// A name that no other test uses. Its indexes are deleted with it.
pub struct Name(pub String);

impl Name {
    pub fn new() -> Self {
        Self(format!("test{}", fastrand::u64(..)))
    }

    /// The line for a configuration.
    pub fn command(&self) -> String {
        format!("IndexAddr opensearch://{}/{}", host(), self.0)
    }

    /// All its indexes but the state's.
    pub fn generations(&self) -> Vec<String> {
        let indexes = ask("GET", &format!("{}.*/_alias", self.0), "");
        indexes.as_object().unwrap().keys().filter(|index| !index.ends_with(".state")).cloned().collect()
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        let _ = exchange(host(), "DELETE", &format!("{}.*", self.0), b"");
    }
}

/// A request behind Poisk's back, which must succeed.
#[track_caller]
pub fn ask(method: &str, path: &str, body: &str) -> Value {
    let (status, answer) = exchange(host(), method, path, body.as_bytes()).unwrap();
    assert!(status < 300, "{method} {path}: {answer}");
    serde_json::from_str(&answer).unwrap()
}

pub fn exchange(host: &str, method: &str, path: &str, body: &[u8]) -> std::io::Result<(u16, String)> {
    let (mut stream, mut reply, length) = (TcpStream::connect(host)?, String::new(), body.len());
    let head = format!(
        "{method} /{path} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), body].concat())?;
    stream.read_to_string(&mut reply)?;
    let parts = reply
        .split_once("\r\n\r\n")
        .and_then(|(head, body)| Some((head.get(9..12)?.parse().ok()?, body.into())));
    parts.ok_or(std::io::ErrorKind::UnexpectedEof.into())
}
