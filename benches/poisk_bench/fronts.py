"""`search-cgi` as a server of either kind, and nginx in front of it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import process
from .engines import Poisk
from .process import LOOPBACK, Command, Server

SHIPPED = Path(__file__).resolve().parents[2] / "etc/nginx"

NGINX = """
daemon off; user root; pid nginx.pid; worker_rlimit_nofile 4096;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    client_body_temp_path .; fastcgi_temp_path .; proxy_temp_path .;
    scgi_temp_path .; uwsgi_temp_path .;
    {upstream}
    server {{ listen {address}; {location} }}
}}
"""
PROXY = """
location / {
    proxy_pass http://poisk; proxy_http_version 1.1; proxy_set_header Connection "";
    proxy_buffers 16 16k;
}
"""


@dataclass(frozen=True)
class Front:
    server: Server
    """`search-cgi` itself."""
    port: int
    """Where visitors connect."""


@contextmanager
def direct(poisk: Poisk, option: str, *others: str) -> Iterator[Front]:
    """`option` is the one that gets a port, such as `--http`."""
    port = process.free_port()
    command: Command = [poisk.options.bin / "search-cgi", option, f"{LOOPBACK}:{port}", *others]
    with process.serving(command, port, poisk.variables) as server:
        yield Front(server, port)


@contextmanager
def behind_nginx(poisk: Poisk, option: str) -> Iterator[Front]:
    """With the shipped files, and so for FastCGI over a Unix socket."""
    with TemporaryDirectory() as folder, ExitStack() as running:
        if option == "--http":
            front = running.enter_context(direct(poisk, option))
            place = f"{LOOPBACK}:{front.port}"
        else:
            # The port of its metrics shows when it has started.
            front = running.enter_context(direct(poisk, "--metrics", option, f"{folder}/socket"))
            place = f"unix:{folder}/socket"
        port, upstream = process.free_port(), (SHIPPED / "poisk-upstream.conf").read_text()
        configuration = Path(folder, "nginx.conf")
        configuration.write_text(
            NGINX.format(
                upstream=upstream.replace("unix:/run/poisk.sock", place),
                address=f"{LOOPBACK}:{port}",
                location=PROXY if option == "--http" else f"include {SHIPPED}/poisk.conf;",
            )
        )
        command: Command = ["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", configuration]
        with process.serving(command, port, {}):
            yield Front(front.server, port)


def own_megabytes(server: Server) -> float:
    """Its resident memory, less the files that it maps and shares with others."""
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024 / 1e6
