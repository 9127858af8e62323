"""Many clients for a long time, slow and vanishing ones among them: no error, and flat memory."""

import asyncio
import itertools
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from poisk_bench import fronts, queries, sites
from poisk_bench.engines import Poisk
from poisk_bench.engines.poisk import query_string
from poisk_bench.errors import BenchError
from poisk_bench.options import Options
from poisk_bench.process import Server
from poisk_bench.report import Cell, Table, progress

from .clients import FASTCGI, HTTP, MANNERS, Clients, Protocol

CLIENTS = 200
MINUTES = 5
QUERIES = 300
# The allocator's pools settle in the first minutes.
SETTLED_MINUTE = 2
MOST_GROWTH_MEGABYTES = 3
RELEASE_SECONDS = 10


def packages(options: Options) -> set[str]:
    return sites.packages(options.sites or ["large"])


def run(options: Options) -> Iterator[Table]:
    for name in options.sites or ["large"]:
        site = sites.prepare(name, options.cache)
        poisk = Poisk(options, name)
        poisk.index_or_reuse(site)
        asked = [query_string(each) for each in queries.from_pages(site, QUERIES, options.seed)]
        progress(f"{CLIENTS} clients of each kind, for {MINUTES} minutes")
        table = Table(f"{CLIENTS} clients of each kind on {site}")
        asyncio.run(load_both(table, poisk, asked))
        yield table


async def load_both(table: Table, poisk: Poisk, asked: Sequence[str]) -> None:
    both = await asyncio.gather(load(poisk, FASTCGI, asked), load(poisk, HTTP, asked))
    table.add("FastCGI", both[0])
    table.add("HTTP", both[1])


async def load(poisk: Poisk, protocol: Protocol, asked: Sequence[str]) -> dict[str, Cell]:
    with fronts.direct(poisk, protocol.option) as front:
        clients = Clients(protocol, front.port, asked, random.Random(poisk.options.seed))
        await clients.learn_answers()
        files = open_files(front.server)
        manners = itertools.islice(itertools.cycle(MANNERS), CLIENTS)
        async with asyncio.TaskGroup() as group:
            visits = [group.create_task(clients.keep_visiting(manner)) for manner in manners]
            megabytes = [await peak_of_a_minute(front.server) for _ in range(MINUTES)]
            for visit in visits:
                visit.cancel()
        await asyncio.sleep(RELEASE_SECONDS)
        if (left := open_files(front.server) - files) > 0:
            raise BenchError(f"{protocol.option} keeps {left} descriptors of clients that are gone")
        if megabytes[-1] > megabytes[SETTLED_MINUTE - 1] + MOST_GROWTH_MEGABYTES:
            raise BenchError(f"{protocol.option} grew, in MB by the minute: {megabytes}")
        log = Path(f"/proc/{front.server.pid}/fd/2").read_text().splitlines()
        if errors := [line for line in log if not line.startswith("Serving ")]:
            raise BenchError(f"{protocol.option} logged: {errors[:5]}")
    by_minute = {f"MB, minute {number}": each for number, each in enumerate(megabytes, 1)}
    return {"pages checked": clients.pages, "vanishings": clients.vanishings, **by_minute}


async def peak_of_a_minute(server: Server) -> float:
    end, peak = time.monotonic() + 60, 0.0
    while time.monotonic() < end:
        peak = max(peak, fronts.own_megabytes(server))
        await asyncio.sleep(0.5)
    return peak


def open_files(server: Server) -> int:
    return len(list(Path(f"/proc/{server.pid}/fd").iterdir()))
