//! Tries, sets up and checks a site search.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    poisk::extract::serve_if_asked();
    poisk::cli::poisk::main(std::env::args_os().skip(1))
}
