"""Poisk with its index in one OpenSearch node, on loopback."""

import http.client
import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .. import databases, folders, process
from ..errors import BenchError
from ..process import LOOPBACK, Server
from ..queries import Query
from ..sites import Site
from .base import Hits
from .poisk import Poisk

SCRIPT = Path(__file__).resolve().parents[3] / ".ci/opensearch"
HEAP = "2g"
INDEX = "bench"


class PoiskOnOpenSearch(Poisk):
    """It crawls as Poisk does, and then moves the index over."""

    name = "poisk-opensearch"

    def search(self, site: Site, queries: Sequence[Query]) -> list[Hits]:
        with node() as server:
            moved = moved_to(server, self)
            process.output([*moved.indexer, "--index"])
            return moved.search(site, queries)


@contextmanager
def node() -> Iterator[Server]:
    port = process.free_port()
    variables = {**os.environ, "OPENSEARCH_JAVA_OPTS": f"-Xms{HEAP} -Xmx{HEAP}"}
    with (
        databases.scratch() as folder,
        process.serving([SCRIPT, "run", folder, str(port)], port, variables) as server,
    ):
        while ask(server, "_cluster/health").get("status") != "green":
            time.sleep(0.2)
        yield server


def moved_to(server: Server, poisk: Poisk) -> Poisk:
    """A second configuration for the same database, which differs in one line."""
    moved = Poisk(poisk.options, f"{poisk.folder.name}-moved")
    line = f"IndexAddr opensearch://{LOOPBACK}:{server.port}/{INDEX}\n"
    shutil.copytree(
        poisk.folder,
        folders.emptied(moved.folder),
        symlinks=True,
        ignore=shutil.ignore_patterns("poisk.db*"),
        dirs_exist_ok=True,
    )
    for file in (moved.folder / "indexer.conf", moved.folder / "search.htm"):
        before, command, after = file.read_text().partition("\nDBAddr ")
        if not command:
            raise BenchError(f"{file} has no DBAddr")
        file.write_text(f"{before}\n{line}{command}{after}")
    return moved


def megabytes(server: Server) -> float:
    """Of the index, once its merges are over and its log is empty."""
    while ask(server, f"{INDEX}/_stats")["_all"]["total"]["merges"]["current"] > 0:
        time.sleep(0.5)
    ask(server, f"{INDEX}/_flush")
    return float(ask(server, f"{INDEX}/_stats")["_all"]["total"]["store"]["size_in_bytes"]) / 1e6


def ask(server: Server, path: str) -> dict[str, Any]:
    with closing(http.client.HTTPConnection(LOOPBACK, server.port)) as connection:
        connection.request("GET", f"/{path}")
        return dict(json.load(connection.getresponse()))
