"""Sphinx. It has no crawler and stores no text, so the benchmark does both for it, untimed."""

import functools
import shlex
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .. import markup, process
from ..posts import Posts
from ..process import LOOPBACK, Command, Server
from ..queries import Query
from ..sites import Site
from .base import Engine, Hits, Page
from .sphinxql import Connection, literal

INDEX = """
source documents {{
    type = tsvpipe
    tsvpipe_command = {feed}
    tsvpipe_field = title
    tsvpipe_field = body
}}
index documents {{
    source = documents
    path = {data}/documents
    morphology = stem_en
    html_strip = {html:d}
    html_remove_elements = script, style
}}
indexer {{
    mem_limit = 512M
}}
"""

SEARCHD = """
searchd {{
    listen = {address}:mysql41
    pid_file = {folder}/searchd.pid
    log = {folder}/searchd.log
    binlog_path =
    workers = threads
    watchdog = 0
    max_packet_size = 128M
}}
"""

SELECT = b"SELECT id FROM documents WHERE MATCH(%b) LIMIT 10 OPTION %b"
DEFAULT_RANKING = b"field_weights=(title=10)"
# The default puts phrases first, which halves its score on long questions.
ANY_WORD_RANKING = b"ranker=bm25, idf='plain'"
SNIPPETS = b"CALL SNIPPETS((%b), 'documents', %b, 1 AS query_mode, 'none' AS html_strip_mode)"
ONE_CELL = bytes.maketrans(b"\t\r\n\0", b"    ")


class Sphinx(Engine):
    name = "sphinx"
    packages = ("sphinxsearch",)

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def set_up(self, site: Site) -> Command:
        feed = self.folder / "feed.tsv"
        with feed.open("wb") as file:
            for number, path in enumerate(site.pages, start=1):
                page = site.read(path)
                cells = (str(number), markup.title(page), page)
                file.write(b"\t".join(cell.encode().translate(ONE_CELL) for cell in cells) + b"\n")
        return self.configure(["cat", str(feed)], html=True)

    def set_up_table(self, posts: Posts) -> Command:
        # Sphinx has no SQLite driver. It gets the whole table from one query, through a pipe.
        select = "SELECT id, title, body FROM posts"
        return self.configure(["sqlite3", "-tabs", str(posts.database), select], html=False)

    def configure(self, feed: list[str], *, html: bool) -> Command:
        self.data.mkdir()
        configuration = self.folder / "index.conf"
        configuration.write_text(INDEX.format(feed=shlex.join(feed), data=self.data, html=html))
        # In full, since Poisk has a program of the same name.
        return ["/usr/bin/indexer", "--config", configuration, "--all", "--quiet"]

    def search(self, site: Site, queries: Sequence[Query]) -> list[Hits]:
        with self.serve() as client:
            found = map(client.select, queries)
            return [Hits(total, [site.pages[row] for row in rows]) for total, rows in found]

    @contextmanager
    def serve(self) -> Iterator["Client"]:
        port = process.free_port()
        configuration = self.folder / "searchd.conf"
        configuration.write_text(
            (self.folder / "index.conf").read_text()
            + SEARCHD.format(address=f"{LOOPBACK}:{port}", folder=self.folder)
        )
        command: Command = ["/usr/bin/searchd", "--config", configuration, "--nodetach"]
        with (
            process.serving(command, port, {}) as server,
            socket.create_connection((LOOPBACK, port)) as stream,
        ):
            connection = Connection(stream)
            with connection.reader:
                yield Client(server, connection)


class Client:
    def __init__(self, server: Server, connection: Connection) -> None:
        self.server = server
        self.connection = connection

    def select(self, query: Query) -> tuple[int, list[int]]:
        """The total, and the first ten documents' positions in the feed."""
        ranking = ANY_WORD_RANKING if query.any_word else DEFAULT_RANKING
        rows = self.connection.rows(SELECT % (expression(query), ranking))
        [(_, total)] = self.connection.rows(b"SHOW META LIKE 'total_found'")
        return int(total), [int(number) - 1 for [number] in rows]

    def total(self, query: Query) -> int:
        return self.select(query)[0]

    def page(self, site: Site, query: Query) -> Page:
        start = time.perf_counter()
        _, rows = self.select(query)
        seconds = time.perf_counter() - start
        if rows:
            texts = b", ".join(extracted_text(site, row) for row in rows)
            statement = SNIPPETS % (texts, expression(query))
            start = time.perf_counter()
            self.connection.rows(statement)
            seconds += time.perf_counter() - start
        return Page(seconds, bool(rows))


def expression(query: Query) -> bytes:
    return literal(query.quoted((" | " if query.any_word else " ").join(query.words)))


@functools.cache
def extracted_text(site: Site, row: int) -> bytes:
    return literal(markup.text(site.read(site.pages[row])))
