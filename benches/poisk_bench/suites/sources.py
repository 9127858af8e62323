"""Crawling each source from its real server on loopback, and crawling it again unchanged."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import posts, process
from ..engines import Poisk
from ..errors import BenchError
from ..options import Options
from ..process import LOOPBACK
from ..queries import Query
from ..report import Table

SERVE = Path(__file__).resolve().parents[3] / "tests/it/sources/serve"
PACKAGES = {
    *("apache2-bin", "dovecot-imapd", "dovecot-pop3d", "gophernicus", "inn2", "openssl"),
    *("python3-pyftpdlib", "samba", "systemd", "vsftpd"),
}
# The scheme, its server and the path of the `Server` line.
SOURCES = [
    ("ftp", "vsftpd", "/"),
    ("ftp", "pyftpdlib", "/"),
    ("ftps", "vsftpd", "/"),
    ("gopher", "gophernicus", "/"),
    ("news", "inn", "/local.test"),
    ("nntp", "inn", "/local.test"),
    ("pop3", "pop3", "/"),
    ("imap", "imap", "/INBOX"),
    ("imaps", "imap", "/INBOX"),
    ("webdav", "apache", "/"),
    ("smb", "samba", "/docs"),
]
DOCUMENTS = [100, 5000]
FOLDER_SIZE = 500
LAST_WORD = "finis"
MESSAGE_HEAD = """Path: example.test
From: ann@example.test
Newsgroups: local.test
Subject: {title}
Date: Fri, 09 Jul 2021 00:00:00 GMT
Message-ID: <{number}@example.test>
Xref: example.test local.test:{number}

"""


def packages(options: Options) -> set[str]:
    return PACKAGES if Poisk.name in options.engines else set()


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    if os.geteuid() != 0:
        raise BenchError("the suite `sources` starts servers that need root")
    sizes = sorted(options.rows or DOCUMENTS)
    rows = list(posts.rows(sizes[-1]))
    for count in sizes:
        table = Table(f"Sources, {count:,} documents of {posts.ROW_WORDS} words")
        for scheme, server, path in SOURCES:
            table.add(f"{scheme} ({server})", measure(options, scheme, server, path, rows[:count]))
        yield table


def measure(
    options: Options, scheme: str, server: str, path: str, rows: list[tuple[str, str]]
) -> dict[str, float]:
    poisk, port = Poisk(options, "sources"), process.free_port()
    # Not in the cache, which the servers' own users may be unable to reach.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        fill(folder / "docs", server, rows)
        tls = "implicit" if scheme in ("ftps", "imaps") else "none"
        commands = [
            "Access public",
            f"CACertificate {folder}/server.pem",
            f"Server {scheme}://ftp:sesame@{LOOPBACK}:{port}{path}",
        ]
        with process.serving([SERVE, server, folder, str(port), tls], port, os.environ):
            first = poisk.build(partial(poisk.set_up_commands, commands), folder / "docs")
            second = poisk.recrawl()
    with poisk.serve() as client:
        if client.total(Query(LAST_WORD)) != len(rows):
            raise BenchError(f"Poisk did not read every document from {server} over {scheme}")
    return {
        "first crawl, s": first.seconds,
        "its CPU, s": first.cpu_seconds,
        "its peak, MB": first.peak_megabytes,
        "second crawl, s": second.seconds,
    }


def fill(docs: Path, server: str, rows: list[tuple[str, str]]) -> None:
    for number, (title, body) in enumerate(rows, 1):
        head = MESSAGE_HEAD.format(title=title, number=number)
        if server == "inn":
            file = docs / str(number)
        elif server in ("pop3", "imap"):
            file = docs / f"cur/{number}.a:2,"
        else:
            file, head = docs / f"{number // FOLDER_SIZE}/{number}.txt", f"{title}\n"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{head}{body}\n{LAST_WORD}\n")
