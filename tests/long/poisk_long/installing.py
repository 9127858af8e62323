"""Each way to install gives programs that index and search a site, away from the checkout.

They are built without optimisation, which is not what is being checked.
"""

import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from poisk_bench import folders, process
from poisk_bench.cli import PROJECT
from poisk_bench.errors import BenchError
from poisk_bench.options import Options
from poisk_bench.report import Table, progress

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target"))
MAX_CRATE_MEGABYTES = 3


def packages(options: Options) -> set[str]:
    return {"dpkg-dev", "git", "lintian", "sphinxsearch", "systemd", "unixodbc-dev"}


def run(options: Options) -> Iterator[Table]:
    if os.geteuid() != 0:
        raise BenchError("installing needs root, for a private copy of the system")
    table = Table("Installing")
    with tempfile.TemporaryDirectory() as scratch:
        crate, git, deb = (folders.emptied(Path(scratch) / it) for it in ("crate", "git", "deb"))
        table.add("the crate, with ODBC", {"result": from_crate(crate)})
        table.add("the Debian package", {"result": from_deb(deb, crate / "bin")})
        table.add("a git URL", {"result": from_git(git)})
    yield table


def from_crate(folder: Path) -> str:
    package = ["cargo", "package", f"--manifest-path={PROJECT}/Cargo.toml"]
    process.output([*package, "--no-verify", "--allow-dirty", f"--target-dir={folder}"])
    [crate] = (folder / "package").glob("*.crate")
    megabytes = crate.stat().st_size / 1e6
    if megabytes > MAX_CRATE_MEGABYTES:
        raise BenchError(f"the crate has grown to {megabytes:.1f} MB")
    with tarfile.open(crate) as archive:
        archive.extractall(folder)
    refuse_own_paths(folder / crate.stem)
    install_and_search(folder, f"--path={folder / crate.stem}", "--features=odbc")
    return f"works; the crate has {megabytes:.1f} MB"


def from_git(folder: Path) -> str:
    process.output(["git", "init", "--bare", "--initial-branch=main", folder / "poisk"])
    process.output(["git", "-C", PROJECT, "push", folder / "poisk", "HEAD:refs/heads/main"])
    install_and_search(folder, f"--git={(folder / 'poisk').as_uri()}")
    return "works"


def install_and_search(folder: Path, source: str, *features: str) -> None:
    progress(f"cargo install {source}")
    options = [*features, "--locked", "--debug", f"--root={folder}", f"--target-dir={TARGET}"]
    process.output(["cargo", "install", source, *options])
    programs, site, set_up = folder / "bin", folder / "site", folder / "search"
    site.mkdir()
    (site / "heron.html").write_text("<title>Grey heron</title><p>It wades.")
    process.output([programs / "poisk", "init", set_up, "--site", site])
    process.output([programs / "indexer", "-d", set_up / "indexer.conf"])
    _, page = process.cgi(set_up / "search.cgi", "q=wades", {"UDM_CONF_DIR": str(set_up)})
    if b"heron.html" not in page:
        raise BenchError(f"the programs installed with {source} found nothing")
    if "INTERP" in process.output(["readelf", "--segments", programs / "search-cgi"]):
        raise BenchError(f"with {source}, search-cgi is not linked statically")


def from_deb(folder: Path, programs: Path) -> str:
    progress("packaging/deb")
    # Unoptimised programs are large, and would take long to compress well.
    quickly = "DPKG_DEB_COMPRESSOR_LEVEL=0"
    process.output(["env", "-C", folder, quickly, PROJECT / "packaging/deb", programs])
    [package] = folder.glob("*.deb")
    process.output(["lintian", "--allow-root", "--fail-on=error,warning", package])
    process.output(["dpkg-deb", "--extract", package, folder / "files"])
    for part in ("etc", "lib", "usr/share"):
        refuse_own_paths(folder / "files" / part)
    process.output([PROJECT / "tests/long/try-deb", package])
    return "works beside Sphinx, passes lintian, and is purged"


def refuse_own_paths(folder: Path) -> None:
    own = re.compile(rf"{re.escape(str(PROJECT))}\b|{re.escape(str(Path.home()))}/\.".encode())
    for path in folder.rglob("*"):
        if path.is_file() and (found := own.search(path.read_bytes())):
            raise BenchError(f"{path.relative_to(folder)} names {found[0].decode()}")
