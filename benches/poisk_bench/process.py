"""Runs programs, and reads what they cost."""

import os
import resource
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError

Command = Sequence[str | Path]

LOOPBACK = "127.0.0.1"
START_SECONDS = 60


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def output(command: Command) -> str:
    """Runs a command to its end. Its failure ends the benchmark."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    if done.returncode != 0:
        raise failure(command, done.stdout + done.stderr)
    return done.stdout


def failure(command: Command, printed: str) -> BenchError:
    return BenchError(f"failed: {shlex.join(map(str, command))}\n{printed[-2000:]}")


def measure(command: Command) -> Usage:
    """What a command costs, with its children."""
    # Earlier writes would slow this command's own.
    os.sync()
    with tempfile.NamedTemporaryFile("r") as peak:
        cpu, start = children_cpu(), time.perf_counter()
        # A direct child would inherit the peak memory of this process.
        output(["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command])
        seconds = time.perf_counter() - start
        return Usage(seconds, children_cpu() - cpu, int(peak.read()) * 1024 / 1e6)


def children_cpu() -> float:
    """The CPU seconds of all children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cgi(program: Path, query_string: str, variables: Mapping[str, str]) -> tuple[float, bytes]:
    """Runs a CGI program as a web server would. Gives the seconds to its exit, and its reply."""
    environment = {
        "GATEWAY_INTERFACE": "CGI/1.1",
        "REQUEST_METHOD": "GET",
        "SCRIPT_NAME": "/search.cgi",
        "REMOTE_ADDR": LOOPBACK,
        "QUERY_STRING": query_string,
        **variables,
    }
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe:
        # Not `subprocess`, whose own work would be a good part of a short run.
        start = time.perf_counter()
        pid = os.posix_spawn(
            program, (program,), environment, file_actions=[(os.POSIX_SPAWN_DUP2, writing, 1)]
        )
        os.close(writing)
        reply = pipe.read()
        _, status = os.waitpid(pid, 0)
        seconds = time.perf_counter() - start
    if status != 0 or reply.startswith((b"Status: 4", b"Status: 5")):
        raise failure([f"QUERY_STRING={query_string}", program], reply.decode(errors="replace"))
    return seconds, reply


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def cpu(self) -> float:
        """The CPU seconds of all its threads so far, to the nanosecond."""
        # What clock_getcpuclockid(3) gives on Linux; Python has no binding for it.
        return time.clock_gettime(~self.pid << 3 | 2)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(command: Command, port: int, variables: Mapping[str, str]) -> Iterator[Server]:
    """Runs a server, from when it accepts connections to the end of the block."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=variables
        ) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise failure(command, log.read())
                time.sleep(0.05)
            yield Server(process.pid, port)
        finally:
            process.terminate()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
