//! Descriptors that the process was started with.

use std::env;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use rustix::net::sockopt::socket_acceptconn;

const STANDARD_OUTPUT: RawFd = 1;
/// Where systemd puts the first socket (`sd_listen_fds(3)`).
const FIRST_ACTIVATED: RawFd = 3;

/// Standard output, unbuffered and closed when dropped. To be called once.
pub fn standard_output() -> std::fs::File {
    adopt(STANDARD_OUTPUT).into()
}

/// The listening socket that systemd, or FastCGI's process manager, passed. To be called once,
/// before any file is opened.
pub fn listener() -> Option<OwnedFd> {
    let number = |name| env::var(name).ok()?.parse::<u32>().ok();
    let activated = number("LISTEN_PID") == Some(std::process::id()) && number("LISTEN_FDS") >= Some(1);
    let standard_input = std::io::stdin();
    if socket_acceptconn(&standard_input).unwrap_or(false) {
        return rustix::io::fcntl_dupfd_cloexec(&standard_input, 0).ok();
    }
    activated.then(|| adopt(FIRST_ACTIVATED))
}

#[allow(unsafe_code)]
fn adopt(descriptor: RawFd) -> OwnedFd {
    // SAFETY: it is open: Rust's runtime sees to that for standard output, and `LISTEN_PID` vouches
    // for the socket. Each is taken once, and nothing else in `search-cgi` uses either.
    unsafe { OwnedFd::from_raw_fd(descriptor) }
}
