//! The search page, as CGI, FastCGI, an HTTP server or a command.

#[cfg(static_cgi)]
mod arena;
#[cfg(static_cgi)]
mod early;

fn main() -> std::process::ExitCode {
    poisk::web::transport::main()
}
