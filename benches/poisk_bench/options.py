"""What the command line chose."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """`cli` describes each field. An empty list stands for the suite's own choice."""

    suites: list[str]
    engines: list[str]
    sites: list[str]
    sets: list[str]
    forms: list[str]
    databases: list[str]
    rows: list[int]
    bin: Path
    cache: Path
    cranfield: Path
    json: Path | None
    queries: int
    rounds: int
    seed: int
    reuse: bool
    worst: int
