//! The search page, as CGI, FastCGI, an HTTP server or a command.

fn main() -> std::process::ExitCode {
    poisk::web::transport::main()
}
