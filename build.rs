//! Links `search-cgi` so that it starts quickly: as CGI it is started for every page.
//!
//! Loading three shared libraries and relocating the program take longer than a search does. Cargo
//! can ask for a static build only of a whole package, through the user's own settings, so this
//! script puts the C library's archives where the linker looks for its shared objects.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LAYOUT: &str = "search-cgi.ld";
/// The functions that `src/bin/search-cgi/` stands in for.
const REPLACED: [&str; 4] = ["main", "_dl_get_origin", "__register_frame_info", "__deregister_frame_info"];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={LAYOUT}");
    println!("cargo::rustc-check-cfg=cfg(static_cgi)");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let wanted = env::var_os("CARGO_FEATURE_STATIC_CGI").is_some()
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    let archives = || ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"].map(archive).into_iter().collect();
    let Some(archives): Option<Vec<String>> = wanted.then(archives).flatten() else { return Ok(()) };

    let folder = PathBuf::from(variable("OUT_DIR"));
    for library in ["libc.so", "libm.so", "libgcc_s.so"] {
        fs::write(folder.join(library), format!("GROUP ( \"{}\" )\n", archives.join("\" \"")))?;
    }
    // A search never uses ODBC, so an empty script stands in for that library.
    fs::write(folder.join("libodbc.so"), "/* nothing */\n")?;
    let link = |argument: &str| println!("cargo::rustc-link-arg-bin=search-cgi={argument}");
    [&format!("-L{}", folder.display()), "-static", "-no-pie"].into_iter().for_each(link);
    REPLACED.iter().for_each(|function| link(&format!("-Wl,--wrap={function}")));
    println!("cargo::rustc-cfg=static_cgi");

    // GNU ld and LLD read the script, but gold and mold don't.
    let has_own_linker = ["RUSTC_LINKER", "MOLD_PATH"].iter().any(|name| env::var_os(name).is_some())
        || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release" && !has_own_linker {
        link(&format!("-T{}/{LAYOUT}", variable("CARGO_MANIFEST_DIR")));
    }
    Ok(())
}

/// Where the C compiler finds a static library. Some systems have none, and link as usual.
fn archive(name: &str) -> Option<String> {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let answer = Command::new(linker).arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(answer.stdout).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
