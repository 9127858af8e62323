"""PostgreSQL and OpenSearch on loopback, for the length of a block."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from poisk_bench import process
from poisk_bench.errors import BenchError
from poisk_bench.process import LOOPBACK, Command

OPENSEARCH = Path(__file__).resolve().parents[3] / ".ci/opensearch"
NOBODY = 65534
PATIENCE_SECONDS = 600


def wait_until(what: str, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(0.25)


@contextmanager
def started(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as running:
        try:
            yield running
        finally:
            running.terminate()


@contextmanager
def postgresql(folder: Path) -> Iterator[str]:
    """Gives the `DBAddr` of an empty database."""
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), process.free_port()
    folder.mkdir()
    user = ["env", "--chdir=/"]
    if os.geteuid() == 0:
        os.chown(folder, NOBODY, NOBODY)
        user += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    process.output([*user, programs / "initdb", "-NE", "UTF8", "-U", "poisk", "-D", folder])
    where = ["-h", LOOPBACK, "-p", str(port)]
    serve: Command = [*user, programs / "postgres", "-F", "-k", "", "-D", folder, *where]
    with process.serving(serve, port, {"PATH": os.defpath}):
        ask: Command = [programs / "pg_isready", "-q", "-U", "poisk", *where]
        wait_until("PostgreSQL", lambda: subprocess.run(ask, check=False).returncode == 0)
        yield f"pgsql://poisk@{LOOPBACK}:{port}/postgres/"


@dataclass(frozen=True)
class Nodes:
    expendable: subprocess.Popen[bytes]
    """It has no vote, since of two voters neither may be lost."""
    ports: list[int]
    """The expendable node's comes first, so that it is asked."""

    @property
    def address(self) -> str:
        return "opensearch://" + ",".join(f"{LOOPBACK}:{port}" for port in self.ports)

    def get(self, path: str) -> dict[str, Any]:
        url = f"http://{LOOPBACK}:{self.ports[-1]}/{path}"
        with build_opener(ProxyHandler({})).open(url) as reply:
            return dict(json.load(reply))

    def wait_for_copies(self) -> None:
        """Until both nodes are there, and each has every shard."""

        def is_green() -> bool:
            try:
                health = self.get("_cluster/health")
            except OSError:
                return False
            return (health["status"], health["number_of_nodes"]) == ("green", len(self.ports))

        wait_until("two OpenSearch nodes: has `.ci/opensearch install` been run?", is_green)

    def pages(self, index: str) -> int:
        return int(self.get(f"{index}/_count?q=_exists_:id")["count"])


@contextmanager
def opensearch(folder: Path) -> Iterator[Nodes]:
    ports, inner_ports = ([process.free_port() for _ in range(2)] for _ in range(2))
    cluster = [
        f"discovery.seed_hosts={LOOPBACK}:{inner_ports[1]}",
        "cluster.initial_cluster_manager_nodes=manager",
    ]
    roles = {"expendable": "[data]", "manager": "[cluster_manager, data]"}
    with ExitStack() as running:
        nodes = []
        for name, port, inner_port in zip(roles, ports, inner_ports, strict=True):
            own = [f"node.name={name}", f"node.roles={roles[name]}", f"transport.port={inner_port}"]
            command: Command = [OPENSEARCH, "run", folder / name, str(port), *own, *cluster]
            nodes.append(running.enter_context(started(command)))
        both = Nodes(nodes[0], ports)
        both.wait_for_copies()
        yield both
