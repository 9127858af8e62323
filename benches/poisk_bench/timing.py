"""Times the same number of pages from several entrants, in turns, so that noise hits all alike."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .engines.base import Page
from .queries import Query

# A turn's first page finds the caches cold, the client's too. With more turns, such pages would
# be all of the slowest 1% of 3,000.
TURNS = 10
WARM_UP = 50


@dataclass(frozen=True)
class Entrant:
    fetch: Callable[[Query], Page]
    cpu: Callable[[], float]
    """A clock of the CPU seconds that `fetch` causes outside this process."""
    queries: Sequence[Query]


@dataclass
class Timing:
    milliseconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0
    with_results: int = 0

    @property
    def median_ms(self) -> float:
        return statistics.median(self.milliseconds)

    @property
    def slowest_percent_ms(self) -> float:
        """The 99th percentile."""
        return sorted(self.milliseconds)[len(self.milliseconds) * 99 // 100]

    @property
    def cpu_ms(self) -> float:
        """The mean for a page."""
        return 1000 * self.cpu_seconds / len(self.milliseconds)


def race(entrants: Mapping[str, Entrant]) -> dict[str, Timing]:
    for entrant in entrants.values():
        take_turn(entrant, slice(WARM_UP), Timing())
    timings = {name: Timing() for name in entrants}
    count = max((len(entrant.queries) for entrant in entrants.values()), default=0)
    turn = max(1, math.ceil(count / TURNS))
    for start in range(0, count, turn):
        for name, entrant in entrants.items():
            take_turn(entrant, slice(start, start + turn), timings[name])
    return timings


def take_turn(entrant: Entrant, part: slice, timing: Timing) -> None:
    before = entrant.cpu()
    for query in entrant.queries[part]:
        page = entrant.fetch(query)
        timing.milliseconds.append(1000 * page.seconds)
        timing.with_results += page.has_results
    timing.cpu_seconds += entrant.cpu() - before
