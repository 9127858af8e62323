//! Answers a CGI request before Rust's runtime starts. That reads `/proc/self/maps` and sets up a
//! second stack, only to name a stack overflow, in a twentieth of the whole run's time.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::process::ExitCode;

use poisk::web::transport;

unsafe extern "C" {
    fn __real_main(count: c_int, arguments: *const *const c_char) -> c_int;
}

/// `build.rs` has the C library call this in place of `main`.
#[unsafe(no_mangle)]
extern "C" fn __wrap_main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: these are plain system calls, and `main` gets what the C library gave. The rest of
    // the runtime's work is done here: the standard streams are open, and SIGPIPE is ignored.
    unsafe {
        if transport::is_cgi() && (0..3).all(|stream| libc::fcntl(stream, libc::F_GETFD) >= 0) {
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
            super::arena::open();
            libc::_exit((transport::main() != ExitCode::SUCCESS).into());
        }
        __real_main(count, arguments)
    }
}
