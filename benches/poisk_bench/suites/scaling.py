"""What the corpus costs on each back end: the embedded index, and OpenSearch."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import corpus, folders, process
from ..corpus import Corpus
from ..engines import Poisk, opensearch
from ..engines.poisk import Client
from ..errors import BenchError
from ..options import Options
from ..process import Server
from ..queries import Query
from ..report import Table, progress
from ..timing import Entrant, race

SIZES = [100_000]
QUERIES = 200
FEW_QUERIES = 50
WILDCARD_LETTERS = 4


def packages(_: Options) -> set[str]:
    return set()


def run(options: Options) -> Iterator[Table]:
    for size in options.rows or SIZES if Poisk.name in options.engines else []:
        pages, embedded = corpus.indexed(options, size)
        with opensearch.node() as node:
            moved = opensearch.moved_to(node, embedded)
            costs = build(pages, embedded, moved, node)
            with embedded.serve() as near, moved.serve() as far:
                yield serve(pages, near, far, node, options.seed)
                for name, client in {"embedded": near, "OpenSearch": far}.items():
                    costs.add("search-cgi --http, peak MB", {name: peak_megabytes(client.server)})
            costs.add("the node, peak MB", {"OpenSearch": peak_megabytes(node)})
            yield costs


def build(pages: Corpus, embedded: Poisk, moved: Poisk, node: Server) -> Table:
    table = Table(f"The index of {pages}, from SQL")
    [folder] = embedded.folder.glob("*.index")
    shutil.rmtree(folder)
    for name, poisk in {"embedded": embedded, "OpenSearch": moved}.items():
        progress(f"building the index: {name}")
        idle = node.cpu()
        usage = process.measure([*poisk.indexer, "--index"])
        table.add("indexer --index, s", {name: usage.seconds})
        table.add("indexer, CPU s", {name: usage.cpu_seconds})
        table.add("indexer, peak MB", {name: usage.peak_megabytes})
    table.add("disk, MB", {"embedded": folders.megabytes(folder)})
    table.add("disk, MB", {"OpenSearch": opensearch.megabytes(node)})
    table.add("the node, CPU s", {"OpenSearch": node.cpu() - idle})
    return table


def serve(pages: Corpus, near: Client, far: Client, node: Server, seed: int) -> Table:
    table = Table(f"A page from {pages}, in ms")
    # The JVM compiles what it runs often.
    for query in pages.queries(QUERIES, seed + 1):
        far.page(query)
    for kind, queries in kinds(pages, seed).items():
        progress(f"serving: {kind}")
        timings = race(
            {
                "embedded": Entrant(near.page, near.server.cpu, queries),
                "OpenSearch": Entrant(far.page, lambda: far.server.cpu() + node.cpu(), queries),
            }
        )
        for name, timing in timings.items():
            table.add(kind, {f"{name}, median": timing.median_ms})
            table.add(kind, {f"{name}, slowest 1%": timing.slowest_percent_ms})
            table.add(kind, {f"{name}, CPU": timing.cpu_ms})
            table.samples[f"{kind}, {name}"] = timing.milliseconds
        if near.total(queries[0]) != far.total(queries[0]):
            raise BenchError(f"the back ends find different totals for {queries[0].text!r}")
    return table


def kinds(pages: Corpus, seed: int) -> dict[str, list[Query]]:
    usual = pages.queries(QUERIES, seed)
    few = usual[:FEW_QUERIES]
    starts = (max(query.words, key=len)[:WILDCARD_LETTERS] for query in few)
    return {
        "one to three words": usual,
        "a phrase": [replace(query, phrase=True) for query in few],
        "a wildcard": [Query(f"{start}*") for start in starts],
        "newest first": [query.having({"s": "DR"}) for query in few],
        "a word of one page": [Query(f"r{number}") for number in public_pages(pages)],
        "a word of every page": [Query(corpus.EVERY_PAGE)] * (FEW_QUERIES // 5),
    }


def public_pages(pages: Corpus) -> list[int]:
    spread = range(1, pages.size + 1, max(1, pages.size // FEW_QUERIES))
    return [number for number in spread if corpus.place(number)[0] != corpus.RESTRICTED_SITE]


def peak_megabytes(server: Server) -> float:
    """Resident, with the mapped files that it has read."""
    status = Path(f"/proc/{server.pid}/status").read_text().splitlines()
    [peak] = (line.split()[1] for line in status if line.startswith("VmHWM:"))
    return int(peak) * 1024 / 1e6
