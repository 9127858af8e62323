//! The search page, as CGI, FastCGI, an HTTP server or a command.

#[cfg(static_cgi)]
mod arena;
#[cfg(static_cgi)]
mod early;
#[cfg(static_cgi)]
mod memory;
#[cfg(static_cgi)]
mod skipped;
#[cfg(static_cgi)]
mod spare_blocks;

fn main() -> std::process::ExitCode {
    #[cfg(static_cgi)]
    memory::tune_heaps();
    poisk::web::transport::main()
}
