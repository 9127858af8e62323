"""Poisk, as `poisk init` sets it up, with its default page."""

import http.client
import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlencode

from .. import process
from ..errors import BenchError
from ..posts import Posts
from ..process import LOOPBACK, Command, Server, Usage
from ..queries import Query
from ..sites import SITE_URL, Site
from .base import Engine, Hits, Page

RESULT_LINK = re.compile(rb'(href=|"url":)"http://(\w+\.)?site\.invalid/')

SQLITE = "HTDBAddr sqlite3://{database}/"
ONE_QUERY = 'HTDBQuery "SELECT id, title, body FROM posts --!!!PKW!!!--" id'
TABLE_FORMS = {
    "list": [
        SQLITE,
        'HTDBList "SELECT id FROM posts"',
        'HTDBDoc "SELECT title, body FROM posts WHERE id = $1"',
    ],
    "one-query": [SQLITE, ONE_QUERY],
    "odbc": ['HTDBAddr "odbc:Driver=SQLite3;Database={database}"', ONE_QUERY],
}


class Poisk(Engine):
    name = "poisk"

    @staticmethod
    def version(programs: Path) -> str:
        for name in ("poisk", "indexer", "search-cgi"):
            if not (programs / name).exists():
                raise BenchError(f"no {programs / name}: run cargo build --release, or give --bin")
        return process.output([programs / "poisk", "--version"]).strip().removeprefix("poisk ")

    @property
    def data(self) -> Path:
        return self.folder

    @property
    def indexer(self) -> Command:
        return [self.options.bin / "indexer", "-d", self.folder / "indexer.conf"]

    @property
    def variables(self) -> dict[str, str]:
        return {"UDM_CONF_DIR": str(self.folder)}

    def set_up(self, site: Site) -> Command:
        poisk = self.options.bin / "poisk"
        process.output([poisk, "init", self.folder, "--site", site.folder, "--url", SITE_URL])
        return self.indexer

    def set_up_table(self, posts: Posts, form: str) -> Command:
        commands = [line.format(database=posts.database) for line in TABLE_FORMS[form]]
        return self.set_up_commands([*commands, "Server htdb:/"])

    def set_up_commands(self, commands: Sequence[str]) -> Command:
        """With no pages but those that these lines of `indexer.conf` lead to."""
        no_pages = self.folder / "site"
        no_pages.mkdir()
        indexer = self.set_up(Site("empty", no_pages))
        with (self.folder / "indexer.conf").open("a") as configuration:
            configuration.writelines(f"{line}\n" for line in commands)
        return indexer

    def use_database(self, address: str) -> None:
        """In place of the SQLite file of `poisk init`."""
        commands = f"VarDir {self.folder}\nDBAddr {address}"
        for file in (self.folder / "indexer.conf", self.folder / "search.htm"):
            file.write_bytes(re.sub(rb"(?m)^DBAddr .*", commands.encode(), file.read_bytes()))

    def recrawl(self) -> Usage:
        """Makes every document due, so that each one is looked at."""
        return process.measure([*self.indexer, "-a"])

    def search(self, site: Site, queries: Sequence[Query]) -> list[Hits]:
        with self.serve() as client:
            return [client.hits(query) for query in queries]

    def cgi_page(self, query: Query) -> Page:
        program = self.options.bin / "search-cgi"
        return page(*process.cgi(program, query_string(query), self.variables))

    @contextmanager
    def serve(self) -> Iterator["Client"]:
        port = process.free_port()
        command: Command = [self.options.bin / "search-cgi", "--http", f"{LOOPBACK}:{port}"]
        with (
            process.serving(command, port, self.variables) as server,
            closing(http.client.HTTPConnection(LOOPBACK, port)) as connection,
        ):
            yield Client(server, connection)


class Client:
    def __init__(
        self, server: Server, connection: http.client.HTTPConnection, path: str = "/"
    ) -> None:
        self.path = path
        self.server = server
        self.connection = connection

    def get(self, query: Query) -> tuple[float, bytes]:
        request = query_string(query)
        start = time.perf_counter()
        self.connection.request("GET", f"{self.path}?{request}")
        response = self.connection.getresponse()
        body = response.read()
        seconds = time.perf_counter() - start
        if response.status != http.HTTPStatus.OK:
            raise BenchError(f"Poisk answered ?{request} with {response.status}: {body[:500]!r}")
        return seconds, body

    def page(self, query: Query) -> Page:
        return page(*self.get(query))

    def total(self, query: Query) -> int:
        return self.hits(query).total

    def hits(self, query: Query) -> Hits:
        _, body = self.get(query.having({**query.parameters, "format": "json"}))
        try:
            answer = json.loads(body)
        except ValueError:
            raise BenchError(f"Poisk gave no JSON for {query.text!r}: {body[:80]!r}") from None
        urls = (urldefrag(str(result["url"])).url for result in answer["results"])
        return Hits(answer["total"], [unquote(url.removeprefix(SITE_URL)) for url in urls])


def query_string(query: Query) -> str:
    mode = {"m": "any"} if query.any_word else {}
    return urlencode({"q": query.quoted(query.text), **mode, **query.parameters})


def page(seconds: float, reply: bytes) -> Page:
    return Page(seconds, RESULT_LINK.search(reply) is not None)
