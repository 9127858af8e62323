"""Real sites: the HTML pages of Debian's documentation packages, copied into the cache."""

import shutil
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import debian, folders
from .errors import BenchError

# The address under which every engine shows a site. Nothing is fetched from it.
SITE_URL = "http://site.invalid/"


@dataclass(frozen=True)
class Manual:
    name: str
    package: str
    folder: Path


DOCS = Path("/usr/share/doc")
POSTGRESQL = Manual("postgresql", "postgresql-doc-15", DOCS / "postgresql-doc-15/html")
LINUX = Manual("linux", "linux-doc-6.1", DOCS / "linux-doc-6.1/html")
OPENJDK = Manual("openjdk", "openjdk-17-doc", DOCS / "openjdk-17-jre-headless/api")
PYTHON = Manual("python", "python3.11-doc", DOCS / "python3.11/html")
SQLITE = Manual("sqlite", "sqlite3-doc", DOCS / "sqlite3")

SOURCES = {
    "small": [POSTGRESQL],
    "large": [POSTGRESQL, LINUX, OPENJDK],
    "python": [PYTHON],
    "linux": [LINUX],
    "sqlite": [SQLITE],
}


@dataclass(frozen=True)
class Site:
    name: str
    folder: Path

    @cached_property
    def pages(self) -> list[str]:
        """Paths within the folder, sorted."""
        return [str(path.relative_to(self.folder)) for path in folders.files(self.folder)]

    def read(self, page: str) -> str:
        return (self.folder / page).read_text(encoding="utf-8", errors="replace")

    def __str__(self) -> str:
        size = folders.megabytes(self.folder)
        return f"the {self.name} site ({len(self.pages):,} pages, {size:.0f} MB)"


def packages(names: list[str]) -> set[str]:
    return {manual.package for name in names for manual in SOURCES[name]}


def prepare(name: str, cache: Path) -> Site:
    manuals = SOURCES[name]

    def fill(folder: Path) -> None:
        for manual in manuals:
            copy_pages(manual, folder / manual.name if len(manuals) > 1 else folder)

    # An upgraded package makes a new site.
    edition = zlib.crc32(repr(debian.versions(packages([name]))).encode())
    return Site(name, folders.cached(cache / "sites" / f"{name}-{edition:08x}", fill))


def copy_pages(manual: Manual, folder: Path) -> None:
    for page in manual.folder.rglob("*.html"):
        # Back-of-book indexes hold the answers of the relevance suite.
        if not page.name.startswith(("bookindex", "genindex")):
            copy = folder / page.relative_to(manual.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(page, copy)
    if not folder.exists():
        raise BenchError(
            f"{manual.folder} has no pages: install {manual.package} with no path-exclude "
            "for it in /etc/dpkg/dpkg.cfg.d"
        )
