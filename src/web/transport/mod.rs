//! The ways in which requests reach `search-cgi`: CGI, FastCGI, HTTP and the command line. Each
//! turns its request into CGI variables, hands them to a [`Front`], and sends back the answer.

mod arguments;
mod connection;
mod fastcgi;
mod front;
mod gate;
pub(crate) mod http;
mod inherited;
mod message;
mod once;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arguments::{Arguments, Job};
pub(crate) use connection::Connections;
pub(crate) use front::Front;

use super::Request;
use crate::usage::UsageError;

/// How long a server waits for a silent visitor, or for the requests in hand when it is stopped.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error("cannot listen on {address}: {source}")]
    Listen { address: String, source: io::Error },
    #[error("cannot run the server: {0}")]
    Start(io::Error),
    #[error("cannot write the page: {0}")]
    Output(io::Error),
}

/// All of `search-cgi`. A page that reports a failure is still a success of the program.
pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("search-cgi: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Error> {
    // A web server may make arguments of the visitor's query (RFC 3875, section 4.4).
    if once::is_cgi() {
        // The process ends next, which frees the template and unmaps the index at no cost.
        return once::cgi(&std::mem::ManuallyDrop::new(Front::new(Request::default())));
    }
    let Arguments { job, blank, words, socket_mode } = Arguments::parse(std::env::args_os().skip(1))?;
    let front = Front::new(blank);
    match job {
        Job::Usual => match inherited::listener() {
            Some(listener) => fastcgi::serve(listener, front),
            None => once::command_line(&front, &words),
        },
        Job::PipedHttp => once::piped_http(&front),
        Job::FastCgi(address) => fastcgi::listen(&address, socket_mode, front),
        Job::Http(address) => {
            let (listener, address) = http::bind(&address)?;
            let server = http::Server::start(listener, Arc::new(front))?;
            eprintln!("Serving http://{address}/");
            server.wait()
        }
        Job::Print(text) => once::print(text.as_bytes()),
    }
}
