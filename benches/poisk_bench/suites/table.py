"""Indexing a SQL table, beside Sphinx, and how its cost grows with the rows."""

from collections.abc import Iterator
from functools import partial

from .. import engines, posts
from ..engines import Poisk, Sphinx
from ..options import Options
from ..queries import Query
from ..report import Table
from .speed import add_indexing

ROWS = [100_000, 1_000_000]
# The commonest word is in nearly every row, so its hits show that the whole table was read.
PROBED_RANKS = [1, 1000]


def packages(options: Options) -> set[str]:
    return {"sqlite3", *Sphinx.packages} if Sphinx.name in options.engines else set()


def run(options: Options) -> Iterator[Table]:
    fewest, *_ = sizes = sorted(options.rows or ROWS)
    words = posts.vocabulary()
    baseline: dict[str, float] = {}
    for rows in sizes:
        source = posts.prepare(rows, options.cache)
        chosen = engines.chosen(options, source.name)
        entrants = [engine for engine in chosen if isinstance(engine, Poisk | Sphinx)]
        usages = {
            engine.name: engine.build(partial(engine.set_up_table, source), source.folder)
            for engine in entrants
        }
        table = Table(f"A table of {rows:,} rows of {posts.ROW_WORDS} words")
        add_indexing(table, entrants, usages)
        for engine in entrants:
            seconds = usages[engine.name].seconds
            growth = seconds / baseline.setdefault(engine.name, seconds)
            if rows != fewest:
                table.add(f"time / that of {fewest:,} rows", {engine.name: growth})
            with engine.serve() as client:
                for rank in PROBED_RANKS:
                    total = client.total(Query(words[rank - 1]))
                    table.add(f"hits of the word of rank {rank:,}", {engine.name: total})
        yield table
