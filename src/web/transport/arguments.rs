//! The command line of `search-cgi`.

use std::ffi::OsString;

use crate::usage::{Flag, Given, Group, Usage, UsageError};
use crate::web::Request;

const DEFAULT_SOCKET_MODE: u32 = 0o660;

enum Action {
    Template,
    Explain,
    PipedHttp,
    Http,
    FastCgi,
    SocketMode,
    Metrics,
    Help,
    Version,
}

const USAGE: Usage<Action> = Usage {
    program: "search-cgi",
    summary: "print Poisk's search page",
    synopsis: &[
        "[-d FILE] [--explain] [WORD...]",
        "[-d FILE] --http HOST:PORT",
        "[-d FILE] --fastcgi HOST:PORT|PATH",
    ],
    description: "Searches the index and prints the results through a template, `search.htm` in \
        `UDM_CONF_DIR`. The words are the query string after `q=`, so `'heron&ps=5'` passes a parameter.\n\n\
        Under a web server it is a CGI program, and reads no arguments. Given a listening socket, as standard \
        input or by systemd, it is a FastCGI server.",
    groups: &[Group {
        title: "Options",
        flags: &[
            Flag::new("-d FILE", "Use this template, whatever the request names.", Action::Template),
            Flag::new("--explain", "List the results with the parts of their scores.", Action::Explain),
            Flag::new("--http HOST:PORT", "Serve HTTP, with the search at `/`.", Action::Http),
            Flag::new("--fastcgi ADDRESS", "Serve FastCGI on `HOST:PORT` or a Unix socket.", Action::FastCgi),
            Flag::new(
                "--socket-mode OCTAL",
                "That socket's permissions; 660 by default.",
                Action::SocketMode,
            ),
            Flag::new(
                "--metrics HOST:PORT",
                "A server also answers `/health` and `/metrics` there.",
                Action::Metrics,
            ),
            Flag::new("-x", "Answer one HTTP request from standard input.", Action::PipedHttp),
            Flag::new("-h, --help", "Show this help.", Action::Help),
            Flag::new("--version", "Show the version.", Action::Version),
        ],
    }],
    notes: &[
        ("Environment", "`UDM_CONF_DIR` is the folder of templates, `/etc/poisk` by default."),
        ("Signals", "On SIGTERM or SIGINT a server finishes the requests in hand, and exits."),
        ("See also", "`poisk`(1), `indexer`(1)"),
    ],
};

/// What the program is to do.
pub enum Job {
    /// Serve an inherited socket if there is one, else search for the words.
    Usual,
    PipedHttp,
    Http(String),
    FastCgi(String),
    Print(String),
}

pub struct Arguments {
    pub job: Job,
    /// What holds for every request.
    pub blank: Request,
    pub words: Vec<OsString>,
    pub socket_mode: u32,
    pub metrics: Option<String>,
}

pub fn metrics_need_a_server() -> UsageError {
    USAGE.error("--metrics is for a server: add --http or --fastcgi")
}

impl Arguments {
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, UsageError> {
        let mut parsed = Self {
            job: Job::Usual,
            blank: Request::default(),
            words: Vec::new(),
            socket_mode: DEFAULT_SOCKET_MODE,
            metrics: None,
        };
        for given in USAGE.parse(arguments)? {
            match given {
                Given::Plain(word) => parsed.words.push(word),
                Given::Flag(flag, value) => parsed.apply(&flag.action, value)?,
            }
        }
        let serves = matches!(parsed.job, Job::PipedHttp | Job::Http(_) | Job::FastCgi(_));
        if serves && (parsed.blank.explain || !parsed.words.is_empty()) {
            return Err(USAGE.error("a server takes neither words to search for nor --explain"));
        }
        if matches!(parsed.job, Job::PipedHttp) && parsed.metrics.is_some() {
            return Err(metrics_need_a_server());
        }
        Ok(parsed)
    }

    fn apply(&mut self, action: &Action, value: OsString) -> Result<(), UsageError> {
        let text = value.to_string_lossy().into_owned();
        match action {
            Action::Template => self.blank.template = Some(value.into()),
            Action::Explain => self.blank.explain = true,
            Action::SocketMode => {
                let mode = u32::from_str_radix(&text, 8).ok().filter(|mode| *mode <= 0o777);
                self.socket_mode =
                    mode.ok_or_else(|| USAGE.error("--socket-mode takes a mode such as 660"))?;
            }
            Action::Metrics => self.metrics = Some(text),
            Action::Help => self.job = Job::Print(USAGE.help()),
            Action::Version => {
                self.job = Job::Print(format!("search-cgi (Poisk) {}\n", env!("CARGO_PKG_VERSION")))
            }
            _ if !matches!(self.job, Job::Usual) => {
                return Err(USAGE.error("choose one of --http, --fastcgi and -x"));
            }
            Action::PipedHttp => self.job = Job::PipedHttp,
            Action::Http => self.job = Job::Http(text),
            Action::FastCgi => self.job = Job::FastCgi(text),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_man_page_is_current() {
        crate::config::reference::assert_file_current("man/search-cgi.1", &USAGE.manual());
    }

    #[test]
    fn contradictions_and_bad_values_are_refused() {
        for line in ["--http :80 --fastcgi :90", "--http :80 heron", "-x --explain", "--socket-mode 999"] {
            assert!(Arguments::parse(line.split(' ').map(OsString::from)).is_err(), "{line}");
        }
    }
}
