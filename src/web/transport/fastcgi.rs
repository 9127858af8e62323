//! FastCGI, with the guards that the `fastcgi` crate needs around it.

use std::fs;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use socket2::{SockRef, TcpKeepalive};

use super::crew::Crew;
use super::front::{self, Front, Variables};
use super::gate::Gate;
use super::{Error, PATIENCE, http, message, tracker};
use crate::web::{Response, page};

const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const LOST_VARIABLES: &str = "The request lost its CGI variables: its address or one of its headers \
    is not valid UTF-8, or the web server does not pass QUERY_STRING and REQUEST_METHOD";

/// Listens on `HOST:PORT`, or on a Unix socket with the given permissions, until told to stop.
pub fn listen(address: &str, socket_mode: u32, front: Arc<Front>) -> Result<(), Error> {
    let cannot_listen = |source| Error::Listen { address: address.into(), source };
    if address.contains(':') && !address.contains('/') {
        return serve(bind_port(address)?, front);
    }
    let served = serve(bind_path(address.as_ref(), socket_mode).map_err(cannot_listen)?, front);
    // One that stays is replaced at the next start.
    let _ = fs::remove_file(address);
    served
}

fn bind_port(address: &str) -> Result<OwnedFd, Error> {
    let (listener, bound) = http::bind(address)?;
    if !bound.ip().is_loopback() {
        eprintln!("search-cgi: FastCGI has no login; let only the web server reach {address}");
    }
    Ok(listener.into())
}

fn bind_path(path: &Path, mode: u32) -> io::Result<OwnedFd> {
    let is_socket = fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket());
    let refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    if is_socket && UnixStream::connect(path).is_err_and(refused) {
        fs::remove_file(path)?;
    }
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
    Ok(listener.into())
}

/// Serves until SIGTERM or SIGINT, and then finishes the requests in hand.
pub fn serve(listener: OwnedFd, front: Arc<Front>) -> Result<(), Error> {
    let mut signals = Signals::new([SIGTERM, SIGINT]).map_err(Error::Start)?;
    let socket = SockRef::from(&listener);
    socket.set_nonblocking(false).map_err(Error::Start)?;
    // The crate sends a reply in six small writes, which must not wait for acknowledgements.
    // Connections inherit the option; a Unix socket refuses it, and has no need of it.
    let _ = socket.set_tcp_nodelay(true);
    // They inherit this too: a web server whose host has vanished must not keep its threads for good.
    let _ = socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PATIENCE));
    quiet_the_crates_panics();

    let crew = Crew::new(front::concurrency()).map_err(Error::Start)?;
    let server = Arc::new(Server { front, crew, gate: Gate::default() });
    let accepting = server.clone();
    thread::Builder::new().spawn(move || accept(&listener, &accepting)).map_err(Error::Start)?;
    signals.forever().next();
    server.gate.close(PATIENCE);
    tracker::finish();
    Ok(())
}

/// The crate ends a connection's thread by a panic whenever the web server closes it.
fn quiet_the_crates_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let in_crate = |file: &str| file.rsplit('/').nth(2).is_some_and(|name| name.starts_with("fastcgi"));
        if !panic.location().is_some_and(|location| in_crate(location.file())) {
            report(panic);
        }
    }));
}

/// The crate's loop panics when it runs out of descriptors or threads, which passes.
fn accept(listener: &OwnedFd, server: &Arc<Server>) -> ! {
    loop {
        let server = server.clone();
        let run = || ::fastcgi::run_raw(move |request| server.handle(request), listener.as_raw_fd());
        if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(run)) {
            let cause = cause.downcast_ref::<String>().map_or("unknown cause", String::as_str);
            eprintln!("search-cgi: cannot accept a FastCGI connection: {cause}");
        }
        thread::sleep(ACCEPT_PAUSE);
    }
}

struct Server {
    front: Arc<Front>,
    crew: Crew,
    gate: Gate,
}

impl Server {
    fn handle(&self, mut request: ::fastcgi::Request) {
        let pass = self.gate.enter();
        let response = match pass {
            Some(_) => self.respond(request.params().map(|(name, value)| (name, value.into())).collect()),
            None => self.refuse(503, "The search is restarting; try again in a moment"),
        };
        // If the web server has hung up, nobody is left to tell.
        let _ = request.stdout().write_all(&message::cgi_reply(response));
        request.exit(0);
    }

    /// The crate drops the first variable that is not UTF-8, and all after it. Searching with what
    /// is left would tell the visitor, wrongly, that they had asked for nothing.
    fn respond(&self, variables: Variables) -> Response {
        let arrived = |wanted: &str| variables.iter().any(|(name, _)| name == wanted);
        if !(arrived("QUERY_STRING") && arrived("REQUEST_METHOD")) {
            return self.refuse(400, LOST_VARIABLES);
        }
        let front = self.front.clone();
        self.crew.run(move || front.respond(variables)).unwrap_or_else(|| self.refuse(500, front::FAILED))
    }

    fn refuse(&self, status: u16, why: &str) -> Response {
        self.front.counted(page::failure(status, why), Instant::now())
    }
}
