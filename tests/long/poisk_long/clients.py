"""HTTP and FastCGI clients, with good manners and bad. Each whole page is checked."""

import asyncio
import random
import re
import socket
import struct
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from poisk_bench.errors import BenchError
from poisk_bench.process import LOOPBACK
from poisk_bench.sites import SITE_URL

# Each client waits up to so long between its steps, which keeps the load modest.
PAUSE_SECONDS = 4
ANSWER_SECONDS = 25
# Longer than the HTTP server's patience.
SILENT_SECONDS = 45
KEPT_REQUESTS = 20
DRIPS = 5
RESULT = re.compile(rb'href="' + re.escape(SITE_URL.encode()) + rb'[^"]*')

BEGIN_REQUEST, END_REQUEST, PARAMS, STDIN, STDOUT = 1, 3, 4, 5, 6
RECORD = struct.Struct(">BBHHBx")


@dataclass(frozen=True)
class Protocol:
    option: str
    request: Callable[[str], bytes]
    page: Callable[[StreamReader], Awaitable[bytes]]
    """Reads a reply, which must be a success."""


def http_request(query: str) -> bytes:
    return f"GET /search.cgi?{query} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode()


async def http_page(reader: StreamReader) -> bytes:
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"content-length: (\d+)", head)
    if not (length and head.startswith(b"HTTP/1.1 200")):
        raise BenchError(f"HTTP answered {head!r}")
    return await reader.readexactly(int(length[1]))


def fastcgi_request(query: str) -> bytes:
    variables = {"REQUEST_METHOD": "GET", "SCRIPT_NAME": "/search.cgi", "QUERY_STRING": query}
    pairs = b"".join(
        struct.pack(">BI", len(name), len(value) | 1 << 31) + (name + value).encode()
        for name, value in variables.items()
    )
    kept_responder = struct.pack(">HB5x", 1, 1)
    records = [(BEGIN_REQUEST, kept_responder), (PARAMS, pairs), (PARAMS, b""), (STDIN, b"")]
    return b"".join(RECORD.pack(1, kind, 1, len(body), 0) + body for kind, body in records)


async def fastcgi_page(reader: StreamReader) -> bytes:
    reply, kind = b"", 0
    while kind != END_REQUEST:
        _, kind, _, length, padding = RECORD.unpack(await reader.readexactly(RECORD.size))
        content = await reader.readexactly(length + padding)
        reply += content[:length] if kind == STDOUT else b""
    if not reply.startswith(b"Content-type"):
        raise BenchError(f"FastCGI answered {reply[:200]!r}")
    return reply


HTTP = Protocol("--http", http_request, http_page)
FASTCGI = Protocol("--fastcgi", fastcgi_request, fastcgi_page)


@dataclass
class Clients:
    """All those of one server."""

    protocol: Protocol
    port: int
    queries: Sequence[str]
    chance: random.Random
    answers: dict[str, list[bytes]] = field(default_factory=dict)
    pages: int = 0
    vanishings: int = 0

    async def learn_answers(self) -> None:
        async with self.connection() as (reader, writer):
            for query in self.queries:
                writer.write(self.protocol.request(query))
                self.answers[query] = RESULT.findall(await self.protocol.page(reader))
        if not any(self.answers.values()):
            raise BenchError("no query has results")

    async def keep_visiting(self, manner: "Manner") -> None:
        while True:
            await self.pause()
            async with self.connection() as (reader, writer):
                await manner(self, reader, writer)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[tuple[StreamReader, StreamWriter]]:
        """With so little room that the server has to wait for a client that doesn't read."""
        with socket.socket() as narrow:
            narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            narrow.setblocking(False)
            await asyncio.get_running_loop().sock_connect(narrow, (LOOPBACK, self.port))
            reader, writer = await asyncio.open_connection(sock=narrow.dup(), limit=1024)
        try:
            yield reader, writer
        finally:
            writer.transport.abort()

    async def pause(self) -> None:
        await asyncio.sleep(self.chance.uniform(0, PAUSE_SECONDS))

    def draw(self) -> tuple[str, bytes]:
        query = self.chance.choice(self.queries)
        return query, self.protocol.request(query)

    async def check(self, query: str, reader: StreamReader) -> None:
        async with asyncio.timeout(ANSWER_SECONDS):
            page = await self.protocol.page(reader)
        if RESULT.findall(page) != self.answers[query] or b"</html>" not in page:
            raise BenchError(f"{self.protocol.option} gave another page for {query}")
        self.pages += 1

    async def ask_once(self, reader: StreamReader, writer: StreamWriter) -> None:
        query, request = self.draw()
        writer.write(request)
        await self.check(query, reader)

    async def ask_often(self, reader: StreamReader, writer: StreamWriter) -> None:
        for _ in range(KEPT_REQUESTS):
            await self.ask_once(reader, writer)
            await self.pause()

    async def ask_slowly(self, reader: StreamReader, writer: StreamWriter) -> None:
        query, request = self.draw()
        size = len(request) // DRIPS + 1
        for start in range(0, len(request), size):
            await self.pause()
            writer.write(request[start : start + size])
        await self.check(query, reader)

    async def read_late(self, reader: StreamReader, writer: StreamWriter) -> None:
        drawn = [self.draw() for _ in range(DRIPS)]
        writer.writelines(request for _, request in drawn)
        for query, _ in drawn:
            await self.pause()
            await self.check(query, reader)

    async def vanish(self, _: StreamReader, writer: StreamWriter) -> None:
        """In the middle of a request or after it, with a reset or without."""
        request = self.draw()[1]
        writer.write(request[: self.chance.randrange(2 * len(request))])
        linger = struct.pack("ii", self.chance.getrandbits(1), 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.vanishings += 1

    async def fall_silent(self, reader: StreamReader, writer: StreamWriter) -> None:
        await self.vanish(reader, writer)
        await asyncio.sleep(SILENT_SECONDS)


Manner = Callable[[Clients, StreamReader, StreamWriter], Awaitable[None]]

MANNERS: list[Manner] = [
    Clients.ask_often,
    Clients.ask_often,
    Clients.ask_often,
    Clients.ask_once,
    Clients.ask_slowly,
    Clients.read_late,
    Clients.vanish,
    Clients.fall_silent,
]
