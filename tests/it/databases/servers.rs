//! Database servers of the tests' own, on loopback.

use std::cell::Cell;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use poisk::config::Fillable;
use poisk::store::Reader;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Daemon, Scratch, free_port, succeeded, wait_until};

pub const NOBODY: u32 = 65534;

pub struct Server {
    /// With the command that starts it, and its port.
    daemon: Option<(Daemon, Command, u16)>,
    pub scratch: Scratch,
    /// An address up to the database's name.
    prefix: String,
    /// The database from which others are created.
    first: Option<&'static str>,
    count: Cell<u32>,
}

impl Server {
    pub fn sqlite() -> Self {
        let scratch = Scratch::new();
        let prefix = format!("sqlite3://{}/", scratch.dir().display());
        Self { daemon: None, scratch, prefix, first: None, count: Cell::new(0) }
    }

    pub fn postgresql() -> Self {
        let versions = std::fs::read_dir("/usr/lib/postgresql").expect("Debian's postgresql");
        let programs = versions.map(|version| version.unwrap().path()).max().unwrap().join("bin");
        let (scratch, port) = (Scratch::new(), free_port());
        scratch.write("password", "p@ss");
        let mut init = unprivileged(&programs.join("initdb"), &scratch);
        init.args([
            "-D",
            "data",
            "-U",
            "finder",
            "-A",
            "md5",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]);
        succeeded(init.output().unwrap());
        let mut serve = unprivileged(&programs.join("postgres"), &scratch);
        serve.args(["-D", "data", "-F", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
        Self::start(serve, scratch, port, format!("pgsql://finder:p%40ss@127.0.0.1:{port}/"), "postgres")
    }

    pub fn mariadb() -> Self {
        let (scratch, port) = (Scratch::new(), free_port());
        let dir = scratch.dir().display();
        let common = ["--no-defaults", &format!("--datadir={dir}/data"), "--innodb-log-file-size=8M"];
        let mut init = unprivileged("/usr/bin/mariadb-install-db".as_ref(), &scratch);
        succeeded(init.args(common).arg("--skip-test-db").output().unwrap());
        let grant =
            scratch.write("grant.sql", "GRANT ALL ON *.* TO finder@'127.0.0.1' IDENTIFIED BY 'p@ss';\n");
        let mut serve = unprivileged("/usr/sbin/mariadbd".as_ref(), &scratch);
        serve.args(common).args(["--bind-address=127.0.0.1", "--skip-name-resolve", "--debug-no-sync"]);
        serve.args([
            format!("--port={port}"),
            format!("--socket={dir}/socket"),
            format!("--init-file={}", grant.display()),
        ]);
        Self::start(serve, scratch, port, format!("mysql://finder:p%40ss@127.0.0.1:{port}/"), "mysql")
    }

    fn start(mut serve: Command, scratch: Scratch, port: u16, prefix: String, first: &'static str) -> Self {
        let daemon = Daemon::start(serve.stdout(Stdio::null()).stderr(Stdio::null()), port);
        await_answer(&format!("{prefix}{first}"));
        Self { daemon: Some((daemon, serve, port)), scratch, prefix, first: Some(first), count: Cell::new(0) }
    }

    /// Stops the server, whoever is connected, and starts it again.
    pub fn restart(&mut self, meanwhile: impl FnOnce()) {
        let signal = self.pick([Signal::INT, Signal::INT, Signal::KILL]);
        let (daemon, serve, port) = self.daemon.as_mut().unwrap();
        kill_process(Pid::from_child(&daemon.0), signal).unwrap();
        daemon.0.wait().unwrap();
        meanwhile();
        *daemon = Daemon::start(serve, *port);
        await_answer(&format!("{}{}", self.prefix, self.first.unwrap()));
    }

    /// The address of a database with no tables.
    pub fn new_database(&self) -> String {
        let name = format!("db{}", self.count.replace(self.count.get() + 1));
        match self.first {
            Some("mysql") => {
                _ = sql(&format!("{}mysql", self.prefix), &format!("CREATE DATABASE {name} CHARSET utf8mb4"))
            }
            Some(first) => _ = sql(&format!("{}{first}", self.prefix), &format!("CREATE DATABASE {name}")),
            None => _ = self.scratch.write(&name, ""),
        }
        format!("{}{name}/", self.prefix)
    }

    /// Picks what is written for SQLite, PostgreSQL or MariaDB.
    pub fn pick<T>(&self, [sqlite, postgresql, mariadb]: [T; 3]) -> T {
        match self.first {
            None => sqlite,
            Some("mysql") => mariadb,
            Some(_) => postgresql,
        }
    }
}

fn await_answer(address: &str) {
    wait_until("the database to answer", || try_sql(address, "SELECT 1").is_ok());
}

/// PostgreSQL refuses to run as root.
fn unprivileged(program: &Path, scratch: &Scratch) -> Command {
    let mut command = Command::new(program);
    command.current_dir(scratch.dir());
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(scratch.dir(), Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn try_sql(address: &str, sql: &str) -> Result<Vec<String>, poisk::store::Error> {
    let reader = Reader::new(&address.parse().unwrap(), Path::new(""));
    let (statement, no_values) = (Fillable::with_variables(sql), |_: &_| String::new());
    if address.starts_with("sqlite") && !sql.starts_with("SELECT") {
        return reader.execute(&statement, &[&no_values]).map(|()| Vec::new());
    }
    Ok(reader.query(&statement, &no_values)?.iter().map(|row| row.join(" ")).collect())
}

/// Runs SQL behind Poisk's back, and returns each row's values joined by spaces.
#[track_caller]
pub fn sql(address: &str, sql: &str) -> Vec<String> {
    try_sql(address, sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
}
