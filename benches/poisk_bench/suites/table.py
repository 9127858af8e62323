"""Indexing a SQL table, beside Sphinx, and how its cost grows with the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from .. import folders, posts
from ..engines import Poisk, Sphinx
from ..options import Options
from ..posts import Posts
from ..process import Command, Usage
from ..queries import Query
from ..report import Table
from .speed import add_indexing

ROWS = [100_000, 1_000_000]
# ODBC is left to be asked for, since a build has it only with `--features odbc`.
FORMS = ["list", "one-query"]
# The commonest word is in nearly every row, so its hits show that the whole table was read.
PROBED_RANKS = [1, 1000]


@dataclass(frozen=True)
class Indexed:
    usage: Usage
    megabytes: float
    hits: list[int]


def packages(options: Options) -> set[str]:
    driver = {"libsqliteodbc"} if "odbc" in options.forms else set()
    return driver | ({"sqlite3", *Sphinx.packages} if Sphinx.name in options.engines else set())


def run(options: Options) -> Iterator[Table]:
    fewest, *_ = sizes = sorted(options.rows or ROWS)
    words = posts.vocabulary()
    probes = [Query(words[rank - 1]) for rank in PROBED_RANKS]
    baselines: dict[str, dict[str, Indexed]] = {}
    for rows in sizes:
        source = posts.prepare(rows, options.cache)
        for form, indexed in index_each_form(options, source, probes):
            table = Table(f"A table of {rows:,} rows of {posts.ROW_WORDS} words ({form})")
            usages = {name: each.usage for name, each in indexed.items()}
            add_indexing(table, usages, {name: each.megabytes for name, each in indexed.items()})
            baseline = baselines.setdefault(form, indexed)
            for name, each in indexed.items():
                if rows != fewest:
                    growth = each.usage.seconds / baseline[name].usage.seconds
                    table.add(f"time / that of {fewest:,} rows", {name: growth})
                for rank, hits in zip(PROBED_RANKS, each.hits, strict=True):
                    table.add(f"hits of the word of rank {rank:,}", {name: hits})
            yield table


def index_each_form(
    options: Options, source: Posts, probes: list[Query]
) -> Iterator[tuple[str, dict[str, Indexed]]]:
    """Sphinx has one form, which stands beside each of Poisk's."""

    def index(engine: Poisk | Sphinx, set_up: Callable[[], Command]) -> dict[str, Indexed]:
        usage = engine.build(set_up, source.folder)
        megabytes = folders.megabytes(engine.data)
        with engine.serve() as client:
            return {engine.name: Indexed(usage, megabytes, [*map(client.total, probes)])}

    peer = {}
    if Sphinx.name in options.engines:
        sphinx = Sphinx(options, source.name)
        peer = index(sphinx, partial(sphinx.set_up_table, source))
    if Poisk.name in options.engines:
        poisk = Poisk(options, source.name)
        for form in options.forms or FORMS:
            yield form, index(poisk, partial(poisk.set_up_table, source, form)) | peer
    elif peer:
        yield "one-query", peer
