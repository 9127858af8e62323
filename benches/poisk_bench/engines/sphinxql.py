"""A client for SphinxQL, which is MySQL's text protocol without a login."""

import socket
from collections.abc import Iterator

from ..errors import BenchError

PROTOCOL_41 = 0x200
COM_QUERY = b"\x03"
LONGEST_PACKET = 0xFFFFFF
END, ERROR = 0xFE, 0xFF
# The first byte of a value's length, if more bytes follow, and how many.
WIDE_LENGTHS = {0xFC: 2, 0xFD: 3, 0xFE: 8}


def literal(text: str) -> bytes:
    return b"'" + text.encode().replace(b"\\", b"\\\\").replace(b"'", b"\\'") + b"'"


class Connection:
    def __init__(self, stream: socket.socket) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = stream
        self.reader = stream.makefile("rb")
        self.receive()
        self.send(PROTOCOL_41.to_bytes(4, "little") + bytes(30), number=1)
        self.receive()

    def rows(self, statement: bytes) -> list[list[bytes]]:
        self.send(COM_QUERY + statement, number=0)
        self.packets_to_end()  # The columns.
        return [list(values(row)) for row in self.packets_to_end()]

    def send(self, packet: bytes, number: int) -> None:
        if len(packet) >= LONGEST_PACKET:
            raise BenchError(f"a statement of {len(packet):,} bytes is too long for Sphinx")
        self.stream.sendall(len(packet).to_bytes(3, "little") + bytes([number]) + packet)

    def receive(self) -> bytes:
        packet = self.reader.read(int.from_bytes(self.reader.read(4)[:3], "little"))
        if not packet:
            raise BenchError("Sphinx closed the connection")
        if packet[0] == ERROR:
            raise BenchError(f"Sphinx: {packet[9:].decode(errors='replace')}")
        return packet

    def packets_to_end(self) -> list[bytes]:
        packets = []
        while (packet := self.receive())[0] != END:
            packets.append(packet)
        return packets


def values(row: bytes) -> Iterator[bytes]:
    while row:
        width = WIDE_LENGTHS.get(row[0], 0)
        length = int.from_bytes(row[1 : 1 + width], "little") if width else row[0]
        row = row[1 + width :]
        yield row[:length]
        row = row[length:]
