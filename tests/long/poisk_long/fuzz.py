"""Runs every property test on many more cases, under caps on memory and time."""

import re
from collections.abc import Iterator
from pathlib import Path

from poisk_bench import process
from poisk_bench.options import Options
from poisk_bench.report import Table, progress

PROJECT = Path(__file__).resolve().parents[3]
MEMORY_BYTES = 4 << 30
CPU_SECONDS = 3600

# The tests' target, a filter of their names, and the cases for each property.
SUITES = {
    "parsers": (["--lib"], "", 10_000),
    "requests": (["--test", "it"], "limits::requests::no_request", 3_000),
}


def packages(_: Options) -> set[str]:
    return set()


def run(options: Options) -> Iterator[Table]:
    table = Table(f"Property tests with the seed {options.seed}")
    for name, (target, names, cases) in SUITES.items():
        progress(f"fuzzing {name}")
        settings = [f"PROPTEST_CASES={cases}", f"PROPTEST_RNG_SEED={options.seed}"]
        caps = ["prlimit", f"--data={MEMORY_BYTES}", f"--cpu={CPU_SECONDS}"]
        usage = process.measure(["env", *settings, *caps, built(target), names, "--test-threads=1"])
        figures = {
            "cases a property": cases,
            "CPU s": usage.cpu_seconds,
            "MB": usage.peak_megabytes,
        }
        table.add(name, figures)
    yield table


def built(target: list[str]) -> str:
    """A debug build of the tests, in which an overflow is a panic."""
    manifest = PROJECT / "Cargo.toml"
    cargo = ["cargo", "test", "--no-run", "--message-format=json", f"--manifest-path={manifest}"]
    programs: list[str] = re.findall(
        r'"executable":"([^"]*/deps/[^"]*)"', process.output(cargo + target)
    )
    return programs[-1]
