"""Two OpenSearch nodes and three crawlers. One of each is killed, and no document may be lost."""

import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from poisk_bench import process
from poisk_bench.engines import Poisk
from poisk_bench.engines.poisk import Client
from poisk_bench.errors import BenchError
from poisk_bench.options import Options
from poisk_bench.process import LOOPBACK, Command
from poisk_bench.queries import Query
from poisk_bench.report import Cell, Table, progress

from . import services
from .services import Nodes, started, wait_until

PAGES = 6000
LINKS = 10
PAGE_SIZE = 1000
REPLY_SECONDS = 0.05
CRAWLERS = ["ash", "elm", "oak"]
VICTIM = CRAWLERS[0]
INDEX = "fleet"
EVERY_PAGE = Query("heron")


def packages(_: Options) -> set[str]:
    return {"postgresql"}


def run(options: Options) -> Iterator[Table]:
    with ExitStack() as running:
        # Not in the cache, which the servers' user may be unable to reach.
        folder = Path(running.enter_context(TemporaryDirectory(prefix="poisk-cluster-")))
        folder.chmod(0o755)
        progress("starting PostgreSQL and two OpenSearch nodes")
        database = running.enter_context(services.postgresql(folder / "postgresql"))
        nodes = running.enter_context(services.opensearch(folder))
        site = running.enter_context(serve_site())
        poisk = Poisk(options, "cluster")
        configure(poisk, f"DBAddr {database}\nIndexAddr {nodes.address}/{INDEX}\n", site)
        with poisk.serve() as client:
            searches = crawl_and_kill(poisk, client, nodes, site)
            table = Table("Two nodes and three crawlers, less one of each")
            table.add("", {**check(client, nodes, site), "searches meanwhile": searches})
    yield table


class Site(ThreadingHTTPServer):
    """A tree of pages that notes who fetched each."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), Page)
        self.url = f"http://{LOOPBACK}:{self.server_port}/"
        self.fetchers: defaultdict[int, list[str]] = defaultdict(list)

    def handle_error(self, *_: object) -> None:
        """The killed crawler hangs up."""


class Page(BaseHTTPRequestHandler):
    server: Site
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self) -> None:
        number = int(self.path[1:] or 0)
        self.server.fetchers[number].append(self.headers["User-Agent"])
        time.sleep(REPLY_SECONDS)
        children = range(number * LINKS + 1, min((number + 1) * LINKS + 1, PAGES))
        links = "".join(f"<a href={child}>on</a> " for child in children)
        body = f"<title>Page {number}</title><p>heron number{number}</p>{links}".encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_site() -> Iterator[Site]:
    with Site() as site:
        threading.Thread(target=site.serve_forever).start()
        try:
            yield site
        finally:
            site.shutdown()


def configure(poisk: Poisk, addresses: str, site: Site) -> None:
    poisk.folder.mkdir(parents=True, exist_ok=True)
    common = f"VarDir {poisk.folder}\n{addresses}Section body 1 256\nSection title 2 128\n"
    crawling = 'Robots no\nCrawlerThreads 4\nHTTPHeader "User-Agent: $(Name)"\n'
    (poisk.folder / "indexer.conf").write_text(f"{common}{crawling}Server {site.url}\n")
    searching = f"JSONAPI yes\nResultsLimit {PAGES}\n"
    (poisk.folder / "search.htm").write_text(f"<!--variables\n{common}{searching}-->\n")


def crawl_and_kill(poisk: Poisk, client: Client, nodes: Nodes, site: Site) -> int:
    """Returns the number of searches, of which none may fail."""

    def indexer(name: str, *flags: str) -> Command:
        return [*poisk.indexer, "--set", f"Name={name}", *flags]

    totals: list[int] = []

    def has_found(pages: int) -> bool:
        totals.append(client.total(EVERY_PAGE))
        return totals[-1] >= pages

    process.output(indexer("none", "--create"))
    nodes.wait_for_copies()
    with ExitStack() as running:
        # It keeps the nodes writing all the while. The crawlers write too, when they end.
        running.enter_context(started(indexer("none", "--index", "--follow")))
        crawlers = {name: running.enter_context(started(indexer(name))) for name in CRAWLERS}
        progress("crawling")
        wait_until("a quarter of the pages", lambda: has_found(PAGES // 4))
        if len(site.fetchers) == PAGES:
            raise BenchError("the crawl ended before anything could be killed")
        progress("killing a crawler and a node")
        crawlers.pop(VICTIM).kill()
        nodes.expendable.kill()
        for crawler in crawlers.values():
            wait_for(crawler, has_found)
    return len(totals)


def wait_for(crawler: subprocess.Popen[bytes], search: Callable[[int], bool]) -> None:
    wait_until("a crawler to end", lambda: search(0) and crawler.poll() is not None)
    if crawler.returncode != 0:
        raise BenchError(f"a crawler ended with status {crawler.returncode}")


def check(client: Client, nodes: Nodes, site: Site) -> dict[str, Cell]:
    counts = {"fetched": len(site.fetchers), "in the node": nodes.pages(INDEX)}
    counts["found"] = client.total(EVERY_PAGE)
    if set(counts.values()) != {PAGES}:
        raise BenchError(f"of {PAGES} pages: {counts}")
    listed = [
        url
        for page in range(PAGES // PAGE_SIZE)
        for url in client.hits(EVERY_PAGE.having({"ps": str(PAGE_SIZE), "np": str(page)})).pages
    ]
    if sorted(listed) != sorted(f"{site.url}{number or ''}" for number in range(PAGES)):
        raise BenchError(f"a search lists {len(listed)} pages, {len(set(listed))} of them distinct")
    for number, names in site.fetchers.items():
        if names[:-1] not in ([], [VICTIM]):
            raise BenchError(f"page {number} was fetched by {names}")
    every = [name for names in site.fetchers.values() for name in names]
    shares = {f"by {name}": every.count(name) for name in CRAWLERS}
    if not all(shares.values()):
        raise BenchError(f"the crawlers did not share the work: {shares}")
    return {**counts, **shares, "fetched again": len(every) - PAGES}
