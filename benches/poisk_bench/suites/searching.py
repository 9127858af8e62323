"""What each kind of search costs through each interface, and how that grows with the documents."""

import http.client
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import corpus, folders, fronts, posts, process
from ..corpus import Corpus
from ..engines import Poisk
from ..engines.base import Page
from ..engines.poisk import Client, page, query_string
from ..errors import BenchError
from ..options import Options
from ..process import LOOPBACK
from ..queries import Query, misspelt
from ..report import Table, progress
from ..sites import Site

QUERIES = 15
LONG_OR_WORDS = 30
LONG_PAGES = 10
PAGE_BYTES = {"10 kB": 10_000, "10 MB": 10_000_000}

Interface = Callable[[Query], Page]


def packages(_: Options) -> set[str]:
    return {"nginx"}


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    for size in sorted(options.rows or corpus.SIZES):
        pages, poisk = corpus.indexed(options, size)
        table = Table(f"Searching {pages}, median ms")
        with interfaces(poisk) as ways:
            for kind, queries in kinds(pages, options.seed).items():
                progress(f"searching: {kind}")
                table.add(kind, medians(ways, queries))
            reader = {"CGI": partial(as_reader, poisk)}
            table.add("as a reader under Access", medians(reader, pages.queries(QUERIES, 1)))
        yield table

    table = Table(f"Searching {LONG_PAGES} long pages, median ms")
    for name, length in PAGE_BYTES.items():
        poisk = Poisk(options, f"long-{length}")
        site = long_pages(options.cache, length)
        poisk.index_or_reuse(site)
        words = posts.vocabulary()[:QUERIES]
        with interfaces(poisk) as ways:
            table.add(f"{name}, a common word", medians(ways, [Query(word) for word in words]))
            pairs = [Query(f"{words[0]} {word}") for word in words[1:]]
            table.add(f"{name}, two of them", medians(ways, pairs))
    yield table


def kinds(pages: Corpus, seed: int) -> dict[str, list[Query]]:
    drawn, chance = pages.queries(20 * QUERIES, seed), random.Random(seed)
    usual = drawn[:QUERIES]
    longest = [Query(max(query.words, key=len)) for query in usual]
    common = posts.vocabulary()[:QUERIES]
    several = [query for query in drawn if len(query.words) > 1][:QUERIES]
    words = [word for query in drawn for word in query.words]

    def having(queries: list[Query], parameters: Mapping[str, str]) -> list[Query]:
        return [query.having(parameters) for query in queries]

    return {
        "one to three words": usual,
        "a word of one page": [Query(f"r{number}") for number in range(1, QUERIES + 1)],
        "a very common word": [Query(word) for word in common],
        f"any of {LONG_OR_WORDS} words": [
            Query(" ".join(chance.sample(words, LONG_OR_WORDS)), any_word=True) for _ in usual
        ],
        "a phrase": [replace(query, phrase=True) for query in several],
        "a phrase of common words": [Query(f"{common[0]} {word}", phrase=True) for word in common],
        **{f"wm={mode}": having(longest, {"wm": mode}) for mode in ("beg", "end", "sub")},
        "a typo": [typed for query in drawn if (typed := misspelt(query, chance))][:QUERIES],
        "completions": having(
            [Query(query.text[:3]) for query in longest], {"format": "json", "complete": "5"}
        ),
        "a chosen facet": having(usual, {"f.year": "2020"}),
        "sorted by date": having(usual, {"s": "D"}),
        "sorted by URL": having(usual, {"s": "U"}),
        "limited by URL": having(usual, {"ul": "/news/"}),
        "limited by date": having(usual, {"dt": "range", "db": "01/01/2020"}),
        "limited by tag": having(usual, {"t": "docs"}),
        "grouped by site": having(usual, {"GroupBySite": "yes"}),
        "page 50": having([Query(word) for word in common], {"np": "49"}),
    }


@contextmanager
def interfaces(poisk: Poisk) -> Iterator[dict[str, Interface]]:
    with (
        poisk.serve() as client,
        fronts.behind_nginx(poisk, "--fastcgi") as front,
        closing(http.client.HTTPConnection(LOOPBACK, front.port)) as connection,
    ):
        yield {
            "HTTP": client.page,
            "JSON": lambda query: client.page(query.having({**query.parameters, "format": "json"})),
            "FastCGI, nginx": Client(front.server, connection, "/search.cgi").page,
            "CGI": poisk.cgi_page,
            "command line": partial(on_command_line, poisk),
        }


def on_command_line(poisk: Poisk, query: Query) -> Page:
    command = [poisk.options.bin / "search-cgi", "-d", poisk.folder / "search.htm"]
    start = time.perf_counter()
    printed = process.output([*map(str, command), query_string(query).removeprefix("q=")])
    return page(time.perf_counter() - start, printed.encode())


def as_reader(poisk: Poisk, query: Query) -> Page:
    variables = {**poisk.variables, "REMOTE_USER": corpus.READER}
    return page(*process.cgi(poisk.options.bin / "search-cgi", query_string(query), variables))


def medians(ways: Mapping[str, Interface], queries: Sequence[Query]) -> dict[str, float]:
    """After one round through the first interface, which warms the page cache."""
    warming = next(iter(ways.values()))
    if sum(warming(query).has_results for query in queries) == 0:
        raise BenchError(f"nothing is found by {query_string(queries[0])} or its like")
    return {
        name: 1000 * statistics.median(fetch(query).seconds for query in queries)
        for name, fetch in ways.items()
    }


def long_pages(cache: Path, length: int) -> Site:
    def fill(folder: Path) -> None:
        chance = random.Random(0)
        pool = posts.word_pool(chance)
        for number in range(LONG_PAGES):
            text = f"<title>Page {number}</title>"
            while len(text) < length:
                text += f"<p>{' '.join(chance.choices(pool, k=corpus.PARAGRAPH_WORDS))}."
            (folder / f"{number}.html").write_text(text)

    return Site(f"long-{length}", folders.cached(cache / "sites" / f"long-{length}", fill))
