"""What each page of the control panel costs, and how that grows with the documents and searches."""

import http.client
import json
import random
import re
import sqlite3
import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from .. import corpus, posts, process
from ..engines import Poisk
from ..engines.base import Page
from ..engines.poisk import Client as Visitor
from ..errors import BenchError
from ..options import Options
from ..process import LOOPBACK, Server
from ..queries import Query
from ..report import Table, progress
from ..timing import Entrant, race

PASSWORD = "only for the benchmark"
DAYS = 80
FETCHES = 50
MISSED_SHARE = 0.1
NOTES = "notes"
NOTE = "http://notes.site.invalid/note.html"
DOCUMENT = urlencode({"url": corpus.url(1)})

PAGES = {
    "login": "login",
    "overview": "",
    "an archive": "source?name=default",
    "its settings": "source-settings?name=default",
    "its log": "log?name=default",
    "types of source": "new-source",
    "a new source": "create-source?kind=web",
    "why": f"why?{DOCUMENT}",
    "browse": "browse?archive=default",
    "browse, within dates": "browse?archive=default&from=2020-01-01&to=2999-01-01",
    "browse, newest": "browse?archive=default&sort=newest",
    "browse, oldest": "browse?archive=default&sort=oldest",
    "browse, most linked to": "browse?archive=default&sort=popular",
    "browse, by address": "browse?archive=default&sort=address",
    "browse, all archives": "browse?archive=*&sort=address",
    "browse, a small archive": f"browse?archive={NOTES}&sort=address",
    "browse, a rare word": "browse?archive=default&q=r500",
    "text": f"document?{DOCUMENT}",
    "metadata": f"document?{DOCUMENT}&view=metadata",
    "raw": f"document?{DOCUMENT}&view=raw",
    "cached": f"document?url={NOTE}&view=cached",
    "the cached copy": f"copy?url={NOTE}&version=1",
    "the original": f"original?url={NOTE}",
    "versions, with a diff": f"document?url={NOTE}&view=versions&from=1&to=2",
    "searches": "reports?days=90",
    "top queries": "reports?report=queries&days=90",
    "no results": "reports?report=no-results&days=90",
    "broken links": "reports?report=broken-links",
    "best bets": "best-bets",
    "synonyms": "synonyms",
}
# These go through every match, as the public page does.
SEARCHES = {
    "browse, a word of every page": f"browse?archive=default&q={corpus.EVERY_PAGE}",
    "browse, within dates and by date": "browse?archive=default&from=2020-01-01&sort=newest",
}
DOWNLOADS = {
    "searches": "report.csv?days=90",
    "top queries": "report.csv?report=queries&days=90",
    "broken links": "report.csv?report=broken-links",
    "the log": "log.txt?name=default",
}
DOWNLOAD_ROUNDS = 5


def packages(options: Options) -> set[str]:
    return set()


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    sizes = sorted(options.rows or corpus.SIZES)
    # Before any panel starts, which would close a connection that stays idle so long.
    indexed = {size: corpus.indexed(options, size)[1] for size in sizes}
    with ExitStack() as stack:
        clients, visitors = {}, {}
        for size, poisk in indexed.items():
            record_searches(poisk, size)
            stack.enter_context(notes(poisk))
            clients[f"{size:,}"] = stack.enter_context(panel(poisk))
            visitors[f"{size:,}"] = stack.enter_context(poisk.serve())
        for label, client in clients.items():
            seconds = client.page(Query(PAGES["browse, newest"])).seconds
            progress(f"the first sorted listing of {label} documents took {seconds:.2f} s")
        yield compare("The panel's pages", PAGES, clients)
        searches = compare("The panel's searches that match everything", SEARCHES, clients)
        add_race(searches, "the public page, that word", corpus.EVERY_PAGE, visitors)
        yield searches
        yield downloads(clients)


def compare(title: str, pages: dict[str, str], clients: dict[str, "Client"]) -> Table:
    table = Table(f"{title}, ms by the number of documents and of searches")
    for name, path in pages.items():
        add_race(table, name, path, clients)
    return table


def add_race(table: Table, name: str, text: str, clients: Mapping[str, "Client | Visitor"]) -> None:
    progress(f"panel: {name}")
    requests = [Query(text)] * FETCHES
    entrants = {size: Entrant(it.page, it.server.cpu, requests) for size, it in clients.items()}
    timings = race(entrants)
    add_growth(table, name, {size: timing.median_ms for size, timing in timings.items()})
    table.samples[name] = {size: timing.milliseconds for size, timing in timings.items()}


def add_growth(table: Table, name: str, costs: dict[str, float]) -> None:
    by_size = list(costs.values())
    table.add(name, {**costs, "growth": by_size[-1] / by_size[0]})


def downloads(clients: dict[str, "Client"]) -> Table:
    table = Table("The panel's downloads, by the number of documents and of searches")
    for name, path in DOWNLOADS.items():
        progress(f"panel: {name}, as a file")
        rounds = [
            {size: it.download(path) for size, it in clients.items()}
            for _ in range(DOWNLOAD_ROUNDS)
        ]
        for figure in rounds[0][next(iter(clients))]:
            medians = {
                size: statistics.median(it[size][figure] for it in rounds) for size in clients
            }
            add_growth(table, f"{name}: {figure}", medians)
    return table


def record_searches(poisk: Poisk, count: int) -> None:
    """Fills the log up to `count` searches, through the spool. Their words follow Zipf's law."""
    with closing(sqlite3.connect(poisk.folder / "poisk.db")) as database:
        [(recorded,)] = database.execute("SELECT COUNT(*) FROM qtrack")
    chance = random.Random(0)
    pool, now = posts.word_pool(chance), int(time.time())
    with (poisk.folder / "poisk.db.spool" / "benchmark.jsonl").open("w") as spool:
        for left in range(count - recorded, 0, -1):
            search = {
                "words": " ".join(chance.choices(pool, k=chance.randint(1, 2))),
                "time": now - left * DAYS * 86_400 // count,
                "milliseconds": 1,
                "found": int(chance.random() > MISSED_SHARE),
            }
            print(json.dumps(search), file=spool)
    usage = process.measure(command(poisk, "report", "searches"))
    progress(f"took in {max(count - recorded, 0):,} searches in {usage.seconds:.2f} s")


@contextmanager
def notes(poisk: Poisk) -> Iterator[None]:
    """A second archive in the corpus's database, with two versions of one page."""
    folder, source = poisk.folder / NOTES, poisk.folder / "panel" / "sources" / f"{NOTES}.conf"
    for directory in (folder, source.parent):
        directory.mkdir(parents=True, exist_ok=True)
    server = f"Server {NOTE.removesuffix('note.html')} file://{folder}/"
    source.write_text(f"Archive {NOTES}\nKeepVersions yes\nKeepOriginals yes\n{server}\n")
    try:
        for text in ("A first draft.", "The second draft."):
            (folder / "note.html").write_text(f"<title>Note</title><p>{text}")
            process.output(command(poisk, "archive", "gather", NOTES))
        yield
    finally:
        process.output(command(poisk, "archive", "reset", NOTES, "--yes"))
        source.unlink()


def command(poisk: Poisk, *words: str) -> process.Command:
    return [poisk.options.bin / "poisk", *words, "-d", poisk.folder / "indexer.conf"]


@contextmanager
def panel(poisk: Poisk) -> Iterator["Client"]:
    port, program = process.free_port(), poisk.options.bin / "poisk"
    start: process.Command = [program, "panel", poisk.folder, "--listen", f"{LOOPBACK}:{port}"]
    with (
        process.serving([*start, "--search", f"{LOOPBACK}:0"], port, poisk.variables) as server,
        closing(http.client.HTTPConnection(LOOPBACK, port)) as connection,
    ):
        client = Client(server, connection)
        client.log_in(process.output([*start, "--reset-password"]).split("key=")[1].strip())
        yield client


class Client:
    def __init__(self, server: Server, connection: http.client.HTTPConnection) -> None:
        self.server = server
        self.connection = connection
        self.headers = {"Content-Type": "application/x-www-form-urlencoded"}

    def send(self, path: str, form: dict[str, str] | None = None) -> bytes:
        method, fields = ("POST", urlencode(form)) if form else ("GET", None)
        self.connection.request(method, f"/{path}", fields, self.headers)
        response = self.connection.getresponse()
        body = response.read()
        if response.status != (http.HTTPStatus.SEE_OTHER if form else http.HTTPStatus.OK):
            raise BenchError(f"the panel answered /{path} with {response.status}: {body[-500:]!r}")
        if cookie := response.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.split(";")[0]
        return body

    def log_in(self, key: str) -> None:
        [token] = re.findall(r'name="csrf" value="(.*?)"', self.send(f"welcome?key={key}").decode())
        self.send("welcome", {"csrf": token, "key": key, "password": PASSWORD, "again": PASSWORD})

    def page(self, request: Query) -> Page:
        start = time.perf_counter()
        self.send(request.text)
        return Page(time.perf_counter() - start, has_results=True)

    def download(self, path: str) -> dict[str, float]:
        start = time.perf_counter()
        self.connection.request("GET", f"/{path}", None, self.headers)
        response = self.connection.getresponse()
        size = len(response.read(1))
        first, memory = time.perf_counter(), self.kilobytes()
        while chunk := response.read(1 << 18):
            size, memory = size + len(chunk), max(memory, self.kilobytes())
        if response.status != http.HTTPStatus.OK:
            raise BenchError(f"the panel answered /{path} with {response.status}")
        return {
            "ms to the first byte": 1000 * (first - start),
            "ms to the last": 1000 * (time.perf_counter() - start),
            "KB saved": size / 1024,
            "the panel's MB meanwhile": memory / 1024,
        }

    def kilobytes(self) -> int:
        """The panel's own memory, without the files that it has mapped."""
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0])
