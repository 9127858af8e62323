"""Rewrites `search-cgi.ld`, which has the linker put together the code that a CGI run executes."""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import process, queries, sites
from .engines import Poisk
from .engines.poisk import query_string
from .options import Options
from .queries import Query
from .report import Table

SCRIPT = Path(__file__).resolve().parents[2] / "search-cgi.ld"
SITE = "large"
QUERIES = 40
LEAST_RUNS = 3
FEW_COPIES = 2
# The C library looks for the kernel's fast clock with these, but not under Valgrind.
UNSEEN_MEMBERS = {
    "dl-lookup*.o",
    "dl-object.o",
    "dl-setup_hash.o",
    "pthread_mutex_*lock.o",
    "strcmp-avx2.o",
    "strcmp-evex.o",
}
# The compiler gives another prefix to a function that is marked as seldom run.
MAYBE_COLD = re.compile(r"grow|reserve|init|slow|cold|[Oo]nce|spin")
WITH_TABLES = {"encoding_rs", "frostem", "jiff", "poisk", "unicode_normalization"}

HEAD = """\
/* Has the linker put together what a CGI run executes, which spares it most of its page faults.
   `benches/layout` writes this file. A name that is out of date does no harm. */
"""


def packages(options: Options) -> set[str]:
    return sites.packages([SITE]) | {"valgrind", "binutils"}


def run(options: Options) -> Iterator[Table]:
    site = sites.prepare(SITE, options.cache)
    poisk = Poisk(options, SITE)
    poisk.index_or_reuse(site)
    runs: Counter[str] = Counter()
    for query in queries.from_pages(site, QUERIES, options.seed):
        runs.update(functions_run(poisk, query))

    functions = functions_of(options.bin / "search-cgi")
    # The linker may have folded several functions into one.
    usual_places = {functions.get(name) for name, count in runs.items() if count >= LEAST_RUNS}
    usual = {name for name, place in functions.items() if place in usual_places}

    members = c_library_members()
    files = {any_variant(file) for name in usual for file in members.get(name, [])}
    in_c_library = [f"*lib[cm]*.a:{file}" for file in sorted(files | UNSEEN_MEMBERS)]
    names = section_names(usual - set(members), set(functions))
    code = [f"{file}(.text .text.*)" for file in in_c_library]
    code += ["*crt*.o(.text)", "*(.iplt .text.startup .text.startup.*)"]
    for name in names:
        code.append(f"*(.text.{name}*)")
        if MAYBE_COLD.search(name):
            code.append(f"*(.text.unlikely.{name}*)")
    with_constants = in_c_library + [f"*/lib{crate}-*.rlib:*" for crate in crates_of(usual)]
    constants = [f"{file}(.rodata .rodata.*)" for file in with_constants]
    SCRIPT.write_text(HEAD + inserted(".rodata", constants) + inserted(".text", code))

    table = Table(f"Wrote {SCRIPT.name}")
    table.add("patterns", {"functions": len(names), "files of the C library": len(files)})
    yield table


def inserted(section: str, inputs: list[str]) -> str:
    lines = "".join(f"  {line}\n" for line in inputs)
    return f"SECTIONS {{ {section}.search : {{\n{lines}}} }} INSERT BEFORE {section};\n"


def crates_of(functions: set[str]) -> list[str]:
    """Less those whose constants are mostly large tables."""
    starts = (re.match(r"_ZN(\d+)(\w+)", name) for name in functions)
    crates = {start[2][: int(start[1])] for start in starts if start}
    return sorted({crate for crate in crates if crate[0] != "_"} - WITH_TABLES | {"std"})


def section_names(usual: set[str], everything: set[str]) -> list[str]:
    """A generic function has many copies, which only their hashes tell apart. Those that are run
    are named in full, and all the others follow them, in case the hashes have changed."""
    copies = Counter(without_hashes(name) for name in everything)
    generic = {name for name in usual if copies[without_hashes(name)] > FEW_COPIES}
    return [
        *sorted({without_hashes(name) for name in usual - generic}),
        *sorted({name.partition(".llvm.")[0] for name in generic}),
        *sorted({without_hashes(name) for name in generic}),
    ]


def functions_run(poisk: Poisk, query: Query) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as profile:
        tool = ["/usr/bin/valgrind", "--tool=callgrind", "--demangle=no", "--show-below-main=yes"]
        subprocess.run(
            [*tool, f"--callgrind-out-file={profile.name}", poisk.options.bin / "search-cgi"],
            env={"QUERY_STRING": query_string(query), "REQUEST_METHOD": "GET", **poisk.variables},
            capture_output=True,
            check=True,
        )
        return set(re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", profile.read(), re.MULTILINE))


def functions_of(program: Path) -> dict[str, str]:
    """Each with its address."""
    listed = re.findall(r"^(\w+) [TtWi] (\S+)$", process.output(["nm", program]), re.MULTILINE)
    return {name: address for address, name in listed}


def c_library_members() -> dict[str, list[str]]:
    """For each function, the files of the static C library that have one of its name."""
    archive = Path(process.output(["cc", "-print-file-name=libc.a"]).strip())
    archives = [archive, *archive.parent.glob("libm-*.a")]
    listing = process.output(["nm", "--print-file-name", "--defined-only", *archives])
    members: dict[str, list[str]] = {}
    for member, name in re.findall(r":([^:\s]+):\w+ [TtWi] (\S+)$", listing, re.MULTILINE):
        members.setdefault(name, []).append(member)
    return members


def any_variant(member: str) -> str:
    """Other processors get other variants of the string functions. Those for RTM are rare."""
    return re.sub(r"-(avx|evex|sse).*\.o$", "-[ae]v*[^m].o", member)


def without_hashes(symbol: str) -> str:
    """They change with the compiler and with any dependency."""
    symbol = symbol.partition(".llvm.")[0]
    if symbol.startswith("_R"):
        return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", symbol)
    return re.sub(r"17h[0-9a-f]{16}E$", "17h", symbol)
