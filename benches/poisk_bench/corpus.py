"""A seeded intranet of any size: linked HTML pages on several sites, kept in a SQLite table."""

import email.utils
import math
import random
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import folders, markup, posts
from .engines import Poisk
from .options import Options
from .queries import WORD, Query

SIZES = [1000, 100_000]
FILE_NAME = "pages.db"

# Each site has twice the pages of the next. Its name is also its pages' `Tag`.
SITES = ["www", "docs", "forum", "staff"]
RESTRICTED_SITE = "staff"
READER = "ann"
"""The one visitor who may find the restricted site."""
AREAS = ["news", "guides", "people", "products", "events", "reports", "help", "archive"]
AUTHORS = 200

FIRST_DATE, LAST_DATE = 1_420_070_400, 1_735_689_599  # 2015 to 2024.
MEDIAN_WORDS = 100
PARAGRAPH_WORDS = 50
TITLE_WORDS = 5
LINKS = 4
BROKEN_SHARE = 0.002
EVERY_PAGE = "finis"
"""A word that every page has."""

QUERY = (
    "SELECT site, area, id, 'HTTP/1.0 200 OK', 'Content-Type: text/html', "
    "'Last-Modified: ' || modified, '', page FROM pages --!!!PKW!!!--"
)
PAGE = (
    '<!DOCTYPE html><html lang="en"><title>{title}</title><meta name="author" content="{author}">'
    "<nav>Home | Search | Contact us</nav><h1>{title}</h1>{paragraphs}<p>See also {links}."
    "<p>Reference {reference}, {last}.</html>"
)


@dataclass(frozen=True)
class Corpus:
    """The table `pages (id, site, area, modified, page)`, with the ids 1 to `size`."""

    size: int
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def commands(self) -> list[str]:
        """For `indexer.conf`. The pages are shown under their sites' addresses."""
        lines = [
            f"HTDBAddr sqlite3://{self.database}/",
            f'HTDBQuery "{QUERY}" site:string area:string id',
            "Server htdb:/",
        ]
        for site in SITES:
            lines += [
                f"Tag {site}",
                f"Access {READER if site == RESTRICTED_SITE else 'public'}",
                f"Realm {site_url(site)}*",
                f"Alias {site_url(site)} htdb:/{site}/",
                f"ReverseAlias htdb:/{site}/ {site_url(site)}",
            ]
        return lines

    def queries(self, count: int, seed: int) -> list[Query]:
        """Runs of one to three words from random pages."""
        chance = random.Random(seed)
        queries = []
        with closing(sqlite3.connect(self.database)) as database:
            for _ in range(count):
                row = [chance.randint(1, self.size)]
                [(page,)] = database.execute("SELECT page FROM pages WHERE id = ?", row)
                words = WORD.findall(markup.text(page[page.index("<p>") : page.index("<p>See")]))
                start = chance.randrange(len(words))
                queries.append(Query(" ".join(words[start : start + chance.randint(1, 3)])))
        return queries

    def __str__(self) -> str:
        return f"the corpus of {self.size:,} pages"


def indexed(options: Options, size: int) -> tuple[Corpus, Poisk]:
    """The corpus, crawled as `poisk init` sets Poisk up. `--reuse` keeps the last crawl."""
    corpus = prepare(size, options.cache)
    poisk = Poisk(options, corpus.folder.name)
    if not (options.reuse and poisk.finished.exists()):
        poisk.build(partial(poisk.set_up_commands, corpus.commands), corpus.folder)
    return corpus, poisk


def prepare(size: int, cache: Path) -> Corpus:
    def fill(folder: Path) -> None:
        with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
            columns = "id INTEGER PRIMARY KEY, site TEXT, area TEXT, modified TEXT, page TEXT"
            database.execute(f"CREATE TABLE pages ({columns})")
            database.executemany("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", rows(size))

    return Corpus(size, folders.cached(cache / "tables" / f"pages-{size}", fill))


def site_url(site: str) -> str:
    return f"http://{site}.site.invalid/"


def place(number: int) -> tuple[str, str]:
    """A page's site and area."""
    mixed = zlib.crc32(str(number).encode())
    share = 1 + mixed % (2 ** len(SITES) - 1)
    return SITES[-share.bit_length()], AREAS[(mixed >> 16) % len(AREAS)]


def url(number: int) -> str:
    site, area = place(number)
    return f"{site_url(site)}{area}/{number}"


def rows(size: int) -> Iterator[tuple[int, str, str, str, str]]:
    chance = random.Random(0)
    pool = posts.word_pool(chance)
    for number in range(1, size + 1):
        modified = email.utils.formatdate(chance.randint(FIRST_DATE, LAST_DATE), usegmt=True)
        yield number, *place(number), modified, page(number, size, pool, chance)


def page(number: int, size: int, pool: list[str], chance: random.Random) -> str:
    title = chance.choices(pool, k=TITLE_WORDS)
    words = chance.choices(pool, k=math.ceil(chance.lognormvariate(math.log(MEDIAN_WORDS), 0.7)))
    # As in real text, a page keeps returning to the words of its subject.
    words[::12] = chance.choices(title, k=len(words[::12]))
    starts = range(0, len(words), PARAGRAPH_WORDS)
    return PAGE.format(
        title=" ".join(title).capitalize(),
        author=f"Author {chance.randrange(AUTHORS)}",
        paragraphs="".join(f"<p>{' '.join(words[at : at + PARAGRAPH_WORDS])}." for at in starts),
        links=", ".join(link(size, pool, chance) for _ in range(LINKS)),
        reference=f"r{number}",
        last=EVERY_PAGE,
    )


def link(size: int, pool: list[str], chance: random.Random) -> str:
    # The first pages are the most linked, by Zipf's law too.
    target = int((size + 1) ** chance.random())
    missing = size if chance.random() < BROKEN_SHARE else 0
    return f'<a href="{url(target + missing)}">{" ".join(chance.choices(pool, k=2))}</a>'
