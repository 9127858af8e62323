"""Indexing and searching real sites, beside the peers."""

import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from .. import engines, folders, process, queries, sites
from ..engines import Engine, Omega, Poisk, Sphinx
from ..options import Options
from ..process import Usage
from ..queries import Query
from ..report import Table, progress
from ..sites import Site
from ..timing import Entrant, race

SITES = ["small", "large", "python", "sqlite"]
CGI_RUNS = 300
# The rows that are summed up at the end, each against one peer.
HEADLINE = {
    ("served page, CPU ms", Sphinx.name): "CPU for a served page, against Sphinx",
    ("served page, slowest 1%, ms", Sphinx.name): "the slowest 1%, against Sphinx",
    ("CGI run, median ms", Omega.name): "a CGI run, against Omega",
    ("index, s", Sphinx.name): "crawl and index, against Sphinx",
    ("index, s", Omega.name): "crawl and index, against Omega",
    ("disk, MB", Omega.name): "disk, against Omega",
}


def packages(options: Options) -> set[str]:
    return engines.packages(options) | sites.packages(options.sites or SITES)


def run(options: Options) -> Iterator[Table]:
    headline = Table("The headline: the peer's cost over Poisk's")
    for name in options.sites or SITES:
        site = sites.prepare(name, options.cache)
        entrants = engines.chosen(options, name)
        table = Table(f"Speed on {site}")
        index(table, entrants, site)

        progress(f"searching the {name} site")
        asked = queries.from_pages(site, options.queries, options.seed)
        table.samples["queries"] = [query.quoted(query.text) for query in asked]
        # The system may have dropped one engine's index from its cache while another's was built.
        for engine in entrants:
            folders.warm(engine.data)
        run_cgi(table, entrants, asked[:CGI_RUNS])
        serve(table, entrants, site, asked)
        count_hits(table, entrants, site, asked[:CGI_RUNS])
        yield table
        for (row, peer), label in HEADLINE.items():
            if ratio := table.rows.get(row, {}).get(f"{peer} / poisk"):
                headline.add(label, {name: ratio})
    if headline.rows:
        yield headline


def index(table: Table, entrants: Sequence[Engine], site: Site) -> None:
    first = {engine.name: engine.index(site) for engine in entrants}
    add_indexing(table, first, {engine.name: folders.megabytes(engine.data) for engine in entrants})
    for engine in entrants:
        if isinstance(engine, Poisk):
            seconds = engine.recrawl().seconds
            table.add("recrawl, s", {engine.name: seconds})
            table.add("recrawl / first crawl", {engine.name: seconds / first[engine.name].seconds})


def add_indexing(table: Table, usages: dict[str, Usage], megabytes: dict[str, float]) -> None:
    table.compare("index, s", {name: usage.seconds for name, usage in usages.items()})
    table.compare("index, CPU s", {name: usage.cpu_seconds for name, usage in usages.items()})
    table.compare("index, peak MB", {name: usage.peak_megabytes for name, usage in usages.items()})
    table.compare("disk, MB", megabytes)


def run_cgi(table: Table, entrants: Sequence[Engine], asked: Sequence[Query]) -> None:
    programs = {
        engine.name: Entrant(engine.cgi_page, process.children_cpu, asked)
        for engine in entrants
        if isinstance(engine, Poisk | Omega)
    }
    timings = race(programs).items()
    table.compare("CGI run, median ms", {name: each.median_ms for name, each in timings})
    table.compare("CGI run, CPU ms", {name: each.cpu_ms for name, each in timings})
    with_results = {name: each.with_results for name, each in timings}
    table.add(f"CGI runs with results, of {len(asked):,}", with_results)
    table.samples["CGI run, ms"] = {name: each.milliseconds for name, each in timings}


def serve(table: Table, entrants: Sequence[Engine], site: Site, asked: Sequence[Query]) -> None:
    with ExitStack() as running:
        servers = {}
        for engine in entrants:
            if isinstance(engine, Poisk):
                poisk = running.enter_context(engine.serve())
                servers[engine.name] = Entrant(poisk.page, poisk.server.cpu, asked)
            elif isinstance(engine, Sphinx):
                sphinx = running.enter_context(engine.serve())
                servers[engine.name] = Entrant(partial(sphinx.page, site), sphinx.server.cpu, asked)
        timings = race(servers).items()
    table.compare("served page, CPU ms", {name: each.cpu_ms for name, each in timings})
    table.compare("served page, median ms", {name: each.median_ms for name, each in timings})
    slowest = {name: each.slowest_percent_ms for name, each in timings}
    table.compare("served page, slowest 1%, ms", slowest)
    with_results = {name: each.with_results for name, each in timings}
    table.add(f"served pages with results, of {len(asked):,}", with_results)
    table.samples["served page, ms"] = {name: each.milliseconds for name, each in timings}


def count_hits(
    table: Table, entrants: Sequence[Engine], site: Site, asked: Sequence[Query]
) -> None:
    for engine in entrants:
        totals = [hits.total for hits in engine.search(site, asked)]
        table.add("hits, median", {engine.name: statistics.median_low(totals)})
        table.add("hits, mean", {engine.name: round(statistics.mean(totals))})
        table.samples[f"hits, {engine.name}"] = totals
