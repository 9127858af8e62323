//! The ways in which requests reach `search-cgi`: CGI, FastCGI, HTTP and the command line. Each
//! turns its request into CGI variables, hands them to a [`Front`], and sends back the answer.

mod arguments;
mod connection;
mod crew;
mod fastcgi;
mod front;
mod gate;
pub(crate) mod http;
mod inherited;
mod message;
mod once;
mod relief;
mod tracker;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arguments::{Arguments, Job};
pub(crate) use connection::Connections;
pub(crate) use front::Front;
pub use once::is_cgi;

use super::{Request, monitoring};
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
    let Arguments { job, blank, words, socket_mode, metrics } =
        Arguments::parse(std::env::args_os().skip(1))?;
    let front = Front::new(blank);
    let metrics = metrics.as_deref();
    match job {
        Job::Usual => match inherited::listener() {
            Some(listener) => serve(front, metrics, |front| fastcgi::serve(listener, front)),
            None if metrics.is_some() => Err(arguments::metrics_need_a_server().into()),
            None => once::command_line(&front, &words),
        },
        Job::PipedHttp => once::piped_http(&front),
        Job::FastCgi(address) => serve(front, metrics, |front| fastcgi::listen(&address, socket_mode, front)),
        Job::Http(address) => serve(front, metrics, |front| {
            let (listener, address) = http::bind(&address)?;
            let server = http::Server::start(listener, front)?;
            eprintln!("Serving http://{address}/");
            server.wait()
        }),
        Job::Print(text) => once::print(text.as_bytes()),
    }
}

/// Runs a server, with its health check and metrics if they have an address.
fn serve(
    front: Front,
    metrics: Option<&str>,
    server: impl FnOnce(Arc<Front>) -> Result<(), Error>,
) -> Result<(), Error> {
    let front = Arc::new(if metrics.is_some() { front.counting() } else { front });
    let _monitoring = metrics.map(|address| monitoring::serve(address, front.clone())).transpose()?;
    server(front)
}
