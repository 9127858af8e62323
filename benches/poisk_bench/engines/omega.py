"""Xapian Omega: `omindex`, and the CGI program with its stock template."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlencode

from .. import process
from ..process import Command
from ..queries import Query
from ..sites import SITE_URL, Site
from .base import Engine, Hits, Page

PROGRAM = Path("/usr/lib/cgi-bin/omega/omega")
TEMPLATES = Path("/usr/share/xapian-omega/templates")


class Omega(Engine):
    name = "omega"
    packages = ("xapian-omega",)

    @property
    def data(self) -> Path:
        return self.folder / "default"

    def set_up(self, site: Site) -> Command:
        templates = self.folder / "templates"
        shutil.copytree(TEMPLATES, templates)
        (templates / "hits").write_text("$msize $hitlist{$field{url} }")
        (self.folder / "omega.conf").write_text(
            f"database_dir {self.folder}\ntemplate_dir {templates}\nlog_dir {self.folder}\n"
        )
        return ["/usr/bin/omindex", "--db", self.data, "--url", SITE_URL, site.folder]

    def search(self, site: Site, queries: Sequence[Query]) -> list[Hits]:
        def hits(query: Query) -> Hits:
            # Omega estimates the total, unless it is told to look at every page.
            _, reply = self.run(query, FMT="hits", MINHITS=str(len(site.pages)))
            total, *urls = reply.decode().partition("\n\n")[2].split()
            return Hits(int(total), [unquote(url.removeprefix(SITE_URL)) for url in urls])

        return [hits(query) for query in queries]

    def cgi_page(self, query: Query) -> Page:
        seconds, reply = self.run(query)
        return Page(seconds, SITE_URL.encode() in reply)

    def run(self, query: Query, **more: str) -> tuple[float, bytes]:
        parameters = {
            "P": query.quoted(" ".join(query.words)),
            "DEFAULTOP": "or" if query.any_word else "and",
            **more,
        }
        configuration = {"OMEGA_CONFIG_FILE": str(self.folder / "omega.conf")}
        return process.cgi(PROGRAM, urlencode(parameters), configuration)
