//! A scratch installation, and a small web site to crawl.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub const INDEXER: &str = env!("CARGO_BIN_EXE_indexer");
pub const POISK: &str = env!("CARGO_BIN_EXE_poisk");
pub const SEARCH_CGI: &str = env!("CARGO_BIN_EXE_search-cgi");

/// A temporary folder that is both `UDM_CONF_DIR` and `UDM_VAR_DIR`.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        // Servers read it as other users.
        let readable = std::fs::Permissions::from_mode(0o755);
        Self(tempfile::Builder::new().prefix("poisk-").permissions(readable).tempdir().unwrap())
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    /// Writes a text file, with the folder's path in place of `@DIR@`.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        self.write_bytes(name, text.replace("@DIR@", self.dir().to_str().unwrap()).as_bytes())
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.dir().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// One of the programs, set to run in this folder.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).env("TZ", "UTC");
        command.env("UDM_CONF_DIR", self.dir()).env("UDM_VAR_DIR", self.dir());
        command
    }

    /// Runs `indexer`, which must succeed, and returns its standard output.
    pub fn indexer(&self, arguments: &[&str]) -> String {
        succeeded(self.command(INDEXER).args(arguments).output().unwrap())
    }

    /// Makes a CGI request, and returns the headers and the body.
    pub fn cgi(&self, query_string: &str) -> (String, String) {
        let mut command = self.command(SEARCH_CGI);
        command.env("REQUEST_METHOD", "GET").env("SCRIPT_NAME", "/search.cgi");
        let answer = succeeded(command.env("QUERY_STRING", query_string).output().unwrap());
        let (headers, body) = answer.split_once("\r\n\r\n").expect("a CGI answer");
        (headers.to_owned(), body.to_owned())
    }

    /// The non-empty lines of the page for a query string, trimmed.
    pub fn search(&self, query_string: &str) -> Vec<String> {
        let (_, body) = self.cgi(query_string);
        body.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
    }
}

/// The standard output of a program that must have succeeded.
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// An HTTP server on loopback that lasts as long as the test binary.
pub struct Site {
    /// `http://127.0.0.1:PORT`.
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `answer` gets the path and the whole head of each request, and returns the whole reply.
    pub fn start(answer: impl Fn(&str, &str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                    log.lock().unwrap().push(head.clone());
                    // The client may have hung up on purpose.
                    let _ = stream.write_all(&answer(head.split(' ').nth(1).unwrap_or(""), &head));
                });
            }
        });
        Self { url, requests }
    }

    /// The heads of the requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

/// An HTTP reply for [`Site`].
pub fn reply(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let length = body.as_ref().len();
    let head =
        format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A server process, ended when the test ends.
pub struct Daemon(pub Child);

impl Daemon {
    /// Starts it, and waits until `port` takes connections.
    pub fn start(command: &mut Command, port: u16) -> Self {
        let mut daemon = Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")));
        wait_until("the server to listen", || {
            assert_eq!(daemon.0.try_wait().unwrap(), None, "{command:?} ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }

    /// Sends SIGTERM, which lets a server end its own children.
    pub fn terminate(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            let pid = rustix::process::Pid::from_child(&self.0);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.terminate();
        let _ = self.0.wait();
    }
}

/// Polls until `done`, and fails after a time that only a hang reaches.
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The value of a series among Prometheus metrics.
pub fn metric(metrics: &str, series: &str) -> i64 {
    let value = metrics.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {metrics}")).parse().unwrap()
}

pub fn assert_prometheus_accepts(metrics: &str) {
    let scratch = Scratch::new();
    let input = std::fs::File::open(scratch.write("metrics", metrics)).unwrap();
    succeeded(Command::new("promtool").args(["check", "metrics"]).stdin(input).output().unwrap());
}
