"""What all engines do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .. import folders, process
from ..options import Options
from ..process import Command, Usage
from ..queries import Query
from ..report import progress
from ..sites import Site


@dataclass(frozen=True)
class Hits:
    total: int
    pages: list[str]
    """The first ten, as paths within the site."""


@dataclass(frozen=True)
class Page:
    """Ten results with highlighted excerpts, and the total."""

    seconds: float
    has_results: bool


class Engine(ABC):
    """One engine's index of one corpus."""

    name: ClassVar[str]
    packages: ClassVar[Sequence[str]] = ()

    def __init__(self, options: Options, corpus: str) -> None:
        self.options = options
        self.folder = options.cache / "indexes" / f"{self.name}-{corpus}"

    @abstractmethod
    def set_up(self, site: Site) -> Command:
        """Fills the empty folder with a configuration, and gives the command that indexes."""

    @property
    @abstractmethod
    def data(self) -> Path:
        """The folder that holds all that indexing wrote."""

    @abstractmethod
    def search(self, site: Site, queries: Sequence[Query]) -> list[Hits]:
        """Untimed, with exact totals."""

    def index(self, site: Site) -> Usage:
        return self.build(lambda: self.set_up(site), site.folder)

    def build(self, set_up: Callable[[], Command], source: Path) -> Usage:
        """Indexes from nothing, in each round. Gives the round of median time."""
        progress(f"indexing into {self.folder}")
        folders.warm(source)
        rounds = []
        for _ in range(self.options.rounds):
            folders.emptied(self.folder)
            rounds.append(process.measure(set_up()))
        self.finished.touch()
        return sorted(rounds)[len(rounds) // 2]

    def index_or_reuse(self, site: Site) -> None:
        if not (self.options.reuse and self.finished.exists()):
            self.index(site)

    @property
    def finished(self) -> Path:
        return self.folder / "finished"
