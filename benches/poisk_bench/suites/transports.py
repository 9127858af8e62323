"""FastCGI against HTTP, at full load."""

import re
import resource
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .. import fronts, process, queries, sites
from ..engines import Poisk
from ..engines.poisk import query_string
from ..fronts import Front
from ..options import Options
from ..process import LOOPBACK, Command
from ..report import Table, progress

SITES = ["large"]
QUERIES = 1000
CONNECTIONS = [1, 8, 200, 1000]
TURNS = 2
MEMORY_EVERY_SECONDS = 0.05
BARE = "bare.htm"
BARE_BYTES = 12_000
FASTCGI, HTTP, DIRECT = "FastCGI, nginx", "HTTP, nginx", "HTTP, direct"


def packages(options: Options) -> set[str]:
    return {"nginx", "wrk"} | sites.packages(options.sites or SITES)


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for name in options.sites or SITES:
        site = sites.prepare(name, options.cache)
        poisk = Poisk(options, name)
        poisk.index_or_reuse(site)
        (poisk.folder / BARE).write_text(f"<!--top-->\n{'x' * BARE_BYTES}\n<!--/top-->\n")
        asked = [query_string(each) for each in queries.from_pages(site, QUERIES, options.seed)]

        table = Table(f"Transports on {site}")
        bare = race(poisk, [f"tmplt={BARE}"], connections=1).items()
        table.add("no search, CPU µs a page", {way: load.cpu_us for way, load in bare})
        for connections in CONNECTIONS:
            progress(f"searching on {connections} connections")
            add_loads(table, f"{connections:,} at once", race(poisk, asked, connections))
        yield table


@dataclass
class Load:
    pages: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    peak_megabytes: float = 0

    @property
    def rate(self) -> float:
        return self.pages / self.seconds

    @property
    def cpu_us(self) -> float:
        return 1e6 * self.cpu_seconds / self.pages


def add_loads(table: Table, row: str, loads: dict[str, Load]) -> None:
    rates = {way: load.rate for way, load in loads.items()}
    table.add(f"{row}, pages a second", rates | {"FastCGI / HTTP": rates[FASTCGI] / rates[HTTP]})
    table.add(f"{row}, CPU µs a page", {way: load.cpu_us for way, load in loads.items()})
    table.add(f"{row}, own MB", {way: load.peak_megabytes for way, load in loads.items()})


def race(poisk: Poisk, query_strings: Sequence[str], connections: int) -> dict[str, Load]:
    """New servers take turns of a second, so that noise hits all alike."""
    script = poisk.folder / "wrk.lua"
    listed = ", ".join(f'"/search.cgi?{each}"' for each in query_strings)
    script.write_text(
        f"paths, sent = {{{listed}}}, 0\n"
        "function request() sent = sent + 1 return wrk.format(nil, paths[sent % #paths + 1]) end\n"
        "function done(all) print('total', all.requests, all.duration) end\n"
    )
    with ExitStack() as running:
        ways = {
            FASTCGI: running.enter_context(fronts.behind_nginx(poisk, "--fastcgi")),
            HTTP: running.enter_context(fronts.behind_nginx(poisk, "--http")),
            DIRECT: running.enter_context(fronts.direct(poisk, "--http")),
        }
        loads = {way: Load() for way in ways}
        for _ in range(TURNS):
            for way, front in ways.items():
                take_turn(front, script, connections, loads[way])
    return loads


def take_turn(front: Front, script: Path, connections: int, load: Load) -> None:
    address = f"http://{LOOPBACK}:{front.port}/"
    command: Command = ["wrk", "-t1", "-d1s", f"-c{connections}", "-s", script, address]
    before = front.server.cpu()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
        while True:
            load.peak_megabytes = max(load.peak_megabytes, fronts.own_megabytes(front.server))
            try:
                printed, _ = wrk.communicate(timeout=MEMORY_EVERY_SECONDS)
                break
            except subprocess.TimeoutExpired:
                continue
    load.cpu_seconds += front.server.cpu() - before
    total = re.search(r"total\s+(\d+)\s+(\d+)", printed)
    if not total or "Non-2xx" in printed or "Socket errors" in printed:
        raise process.failure(command, printed)
    load.pages += int(total[1])
    load.seconds += int(total[2]) / 1e6
