"""A web site that takes its time over each reply: the corpus's pages, under one address."""

import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .corpus import Corpus
from .process import LOOPBACK

DELAY_SECONDS = 0.05
ADDRESS = re.compile(r"http://\w+\.site\.invalid/\w+/")
# Each page links to so many of the next, so that all can be reached from the first.
CHILDREN = 10


@contextmanager
def serving(corpus: Corpus) -> Iterator[str]:
    """Gives the address of the first page. Page N is `/N`."""
    with closing(sqlite3.connect(corpus.database)) as database:
        rows = database.execute("SELECT id, modified, page FROM pages")
        pages = {f"/{number}": (date, linked(number, page, corpus)) for number, date, page in rows}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(DELAY_SECONDS)
            modified, body = pages.get(self.path, ("", b""))
            status = HTTPStatus.OK if body else HTTPStatus.NOT_FOUND
            if body and self.headers["If-Modified-Since"] == modified:
                status, body = HTTPStatus.NOT_MODIFIED, b""
            self.send_response_only(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Last-Modified", modified)
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}/1"
        finally:
            server.shutdown()


def linked(number: int, page: str, corpus: Corpus) -> bytes:
    children = range((number - 1) * CHILDREN + 2, min(number * CHILDREN + 1, corpus.size) + 1)
    return (ADDRESS.sub("/", page) + "".join(f'<a href="/{n}"></a>' for n in children)).encode()
