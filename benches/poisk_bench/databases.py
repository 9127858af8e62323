"""Empty databases of the three kinds. The servers run on loopback, with their default settings."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from . import process
from .errors import BenchError
from .process import LOOPBACK, Command

Addresses = Callable[[str], str]
"""Makes a database of that name, and gives its `DBAddr`."""

USER = "nobody"


@contextmanager
def sqlite() -> Iterator[Addresses]:
    with scratch() as folder:
        yield lambda name: f"sqlite3://{folder}/{name}.db/"


@contextmanager
def postgresql() -> Iterator[Addresses]:
    programs, port = max(Path("/usr/lib/postgresql").iterdir()) / "bin", process.free_port()
    client: Command = [
        programs / "psql",
        "-h",
        LOOPBACK,
        "-p",
        str(port),
        "postgres",
        "poisk",
        "-c",
    ]

    def create(name: str) -> str:
        process.output([*client, f"CREATE DATABASE {name}"])
        return f"pgsql://poisk@{LOOPBACK}:{port}/{name}/"

    with scratch() as folder:
        options = ["-U", "poisk", "-E", "UTF8", "--no-locale", "--no-sync"]
        process.output(unprivileged([programs / "initdb", "-D", folder, *options]))
        serve: Command = [programs / "postgres", "-D", folder, "-h", LOOPBACK, "-k", ""]
        with process.serving(unprivileged([*serve, "-p", str(port)]), port, {}):
            wait_for([*client, "SELECT 1"])
            yield create


@contextmanager
def mariadb() -> Iterator[Addresses]:
    port = process.free_port()

    def create(name: str) -> str:
        client = ["mariadb", "--no-defaults", f"--host={LOOPBACK}", f"--port={port}"]
        process.output([*client, "-e", f"CREATE DATABASE {name} CHARSET utf8mb4"])
        return f"mysql://poisk@{LOOPBACK}:{port}/{name}/"

    with scratch() as folder:
        common = ["--no-defaults", f"--datadir={folder}"]
        process.output(unprivileged(["/usr/bin/mariadb-install-db", *common, "--skip-test-db"]))
        serve = ["/usr/sbin/mariadbd", *common, "--skip-grant-tables", f"--socket={folder}/socket"]
        address = [f"--bind-address={LOOPBACK}", f"--port={port}"]
        with process.serving(unprivileged([*serve, *address]), port, {}):
            yield create


# Each kind, with its packages.
KINDS: dict[str, tuple[Callable[[], AbstractContextManager[Addresses]], set[str]]] = {
    "sqlite": (sqlite, set()),
    "postgresql": (postgresql, {"postgresql"}),
    "mariadb": (mariadb, {"mariadb-server"}),
}


@contextmanager
def scratch() -> Iterator[Path]:
    """Not in the cache, which the servers' user may be unable to reach."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        if os.geteuid() == 0:
            shutil.chown(name, USER)
        yield Path(name)


def unprivileged(command: Command) -> Command:
    """PostgreSQL refuses to run as root."""
    prefix = ["/usr/bin/setpriv", f"--reuid={USER}", "--regid=nogroup", "--clear-groups"]
    return [*prefix, "/usr/bin/env", "--chdir=/", *command] if os.geteuid() == 0 else command


def wait_for(command: Command) -> None:
    deadline = time.monotonic() + process.START_SECONDS
    while True:
        try:
            process.output(command)
        except BenchError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        else:
            return
