"""The command line: checks that all is there, runs the suites and prints their tables."""

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from . import databases, debian, engines, judged, machine, sites
from .engines.opensearch import PoiskOnOpenSearch
from .engines.poisk import TABLE_FORMS
from .errors import BenchError
from .options import Options
from .report import Table
from .suites import (
    features,
    formats,
    panel,
    relevance,
    scaling,
    searching,
    sources,
    speed,
    table,
    transports,
    upkeep,
)

PROJECT = Path(__file__).resolve().parents[2]


class Suite(Protocol):
    def packages(self, options: Options) -> set[str]: ...
    def run(self, options: Options) -> Iterator[Table]: ...


SUITES: dict[str, Suite] = {
    "speed": speed,
    "features": features,
    "searching": searching,
    "transports": transports,
    "table": table,
    "upkeep": upkeep,
    "scaling": scaling,
    "panel": panel,
    "formats": formats,
    "sources": sources,
    "relevance": relevance,
}


def main(program: str, description: str, suites: Mapping[str, Suite]) -> int:
    try:
        options = parse_options(program, description, list(suites))
        run([suites[name] for name in options.suites], options)
    except BenchError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
    return 0


def run(suites: list[Suite], options: Options) -> None:
    packages = {"time"}.union(*(suite.packages(options) for suite in suites))
    versions = debian.versions(packages)
    if engines.Poisk.name in options.engines:
        versions = {"poisk": engines.Poisk.version(options.bin), **versions}
    setting = machine.describe() | versions
    print("\n".join(f"{name}: {value}" for name, value in setting.items()))

    tables = []
    for suite in suites:
        for finished in suite.run(options):
            print(f"\n{finished}", flush=True)
            tables.append(dataclasses.asdict(finished))
            if options.json:
                record = {"command": sys.argv, "setting": setting, "tables": tables}
                options.json.write_text(json.dumps(record) + "\n")


def parse_options(program: str, description: str, suites: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog=program,
        description=description,
        epilog="--engine, --site, --set, --form, --database and --rows may be repeated.",
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(suites)} (default: all)")

    def add_list(flag: str, dest: str, choices: list[str], about: str) -> None:
        add(flag, dest=dest, action="append", default=[], choices=choices, help=about)

    names = [*engines.NAMES, PoiskOnOpenSearch.name]
    add_list("--engine", "engines", names, "run only this engine")
    add_list("--site", "sites", list(sites.SOURCES), "speed, features: use this site")
    add_list("--set", "sets", list(judged.SETS), "relevance: use this set of queries")
    add_list("--form", "forms", list(TABLE_FORMS), "table: read it in this way")
    add_list("--database", "databases", list(databases.KINDS), "upkeep: use this database")
    add("--rows", action="append", default=[], type=positive, help="use so many documents")

    target = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target"))
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    for flag, default, about in [
        ("--bin", target / "release", "Poisk's built programs"),
        ("--cache", cache / "poisk-bench", "prepared sites, tables and indexes"),
        ("--cranfield", PROJECT.parent / "shared/bench/cranfield", "the Cranfield collection"),
    ]:
        add(flag, type=absolute, default=default, metavar="DIR", help=f"{about} (%(default)s)")
    add("--json", type=absolute, metavar="FILE", help="also write the tables and samples here")

    add("--queries", type=positive, default=3000, help="speed: pages to serve (%(default)s)")
    add("--rounds", type=positive, default=1, help="index this often; the median counts (1)")
    add("--seed", type=int, default=1, help="chooses other queries (%(default)s)")
    add("--reuse", action="store_true", help="search the last indexes again")
    add("--worst", type=positive, default=0, metavar="N", help="relevance: list N worst queries")

    chosen = parser.parse_args()
    if unknown := set(chosen.suites) - set(suites):
        parser.error(f"no suite is named {min(unknown)}: choose from {', '.join(suites)}")
    chosen.suites = chosen.suites or suites
    chosen.engines = chosen.engines or engines.NAMES
    return Options(**vars(chosen))


def absolute(text: str) -> Path:
    return Path(text).absolute()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
