"""What each page of the control panel costs, and how that grows with the documents and searches."""

import http.client
import json
import random
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode

from .. import corpus, posts, process
from ..engines import Poisk
from ..engines.base import Page
from ..errors import BenchError
from ..options import Options
from ..process import LOOPBACK, Server
from ..queries import Query
from ..report import Table, progress
from ..timing import TURN, Entrant, race

PASSWORD = "only for the benchmark"
DAYS = 80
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
    "browse, a rare word": "browse?archive=default&q=r500",
    "text": f"document?{DOCUMENT}",
    "metadata": f"document?{DOCUMENT}&view=metadata",
    "raw": f"document?{DOCUMENT}&view=raw",
    "cached": f"document?url={NOTE}&view=cached",
    "the cached copy": f"copy?url={NOTE}&version=1",
    "the original": f"original?url={NOTE}",
    "versions, with a diff": f"document?url={NOTE}&view=versions&from=1&to=2",
    "searches": "reports?days=90",
    "searches, CSV": "report.csv?days=90",
    "top queries": "reports?report=queries&days=90",
    "no results": "reports?report=no-results&days=90",
    "broken links": "reports?report=broken-links",
    "best bets": "best-bets",
    "synonyms": "synonyms",
}
# These rank or save all that there is.
WHOLE_PAGES = {
    "browse, a word of every page": f"browse?archive=default&q={corpus.EVERY_PAGE}",
    "browse, all by date": "browse?archive=default&sort=newest",
    "browse, all by address": "browse?archive=default&sort=address",
    "top queries, CSV": "report.csv?report=queries&days=90",
    "broken links, CSV": "report.csv?report=broken-links",
}


def packages(options: Options) -> set[str]:
    return set()


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    sizes = sorted(options.rows or corpus.SIZES)
    with ExitStack() as stack:
        clients = {}
        for size in sizes:
            _, poisk = corpus.indexed(options, size)
            record_searches(poisk, size)
            stack.enter_context(notes(poisk))
            clients[f"{size:,}"] = stack.enter_context(panel(poisk))
        yield compare("The panel's pages", PAGES, clients)
        yield compare("The panel's pages that go through everything", WHOLE_PAGES, clients)


def compare(title: str, pages: dict[str, str], clients: dict[str, "Client"]) -> Table:
    table = Table(f"{title}, ms by the number of documents and of searches")
    for name, path in pages.items():
        progress(f"panel: {name}")
        requests = [Query(path)] * TURN
        entrants = {size: Entrant(it.page, it.server.cpu, requests) for size, it in clients.items()}
        timings = race(entrants)
        medians = {size: timing.median_ms for size, timing in timings.items()}
        by_size = list(medians.values())
        table.add(name, {**medians, "growth": by_size[-1] / by_size[0]})
        table.samples[name] = {size: timing.milliseconds for size, timing in timings.items()}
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
