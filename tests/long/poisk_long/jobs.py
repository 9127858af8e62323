"""The jobs that get killed. Each leaves a set-up from which its command can be run many times."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from poisk_bench import markup, process
from poisk_bench.engines import Poisk
from poisk_bench.process import Command
from poisk_bench.sites import SITE_URL, Site

Job = Callable[[Poisk, Site], Command]


def crawl(poisk: Poisk, site: Site) -> Command:
    """From before the tables are made."""
    return poisk.set_up(site)


def recrawl(poisk: Poisk, site: Site) -> Command:
    """A quarter of the pages have changed, and a tenth have a new address."""
    edited = Site(site.name, shutil.copytree(site.folder, poisk.options.cache / "edited-site"))
    indexer = poisk.set_up(edited)
    process.output(indexer)
    for page in edited.pages[::4]:
        (edited.folder / page).write_text(edited.read(page).replace(" the ", " each "))
    for page in edited.pages[::10]:
        (edited.folder / page).rename(edited.folder / f"moved-{Path(page).name}")
    return indexer


def rebuild(poisk: Poisk, site: Site) -> Command:
    """A command has changed what a word is."""
    indexer = poisk.set_up(site)
    process.output(indexer)
    with (poisk.folder / "indexer.conf").open("a") as configuration:
        configuration.write("MinWordLength 2\n")
    return [*indexer, "--index"]


def migration(poisk: Poisk, site: Site) -> Command:
    """From tables of mnoGoSearch's kind, which hold the site's text and a query for each page."""
    poisk.set_up(site)
    old, new = (f"sqlite3://{poisk.folder}/{name}/" for name in ("old.db", "poisk.db"))
    with closing(sqlite3.connect(poisk.folder / "old.db")) as database, database:
        database.executescript(
            "CREATE TABLE url (rec_id INTEGER PRIMARY KEY, url TEXT, status INT, crc32 INT);"
            "CREATE TABLE urlinfo (url_id INT, sname TEXT, sval TEXT);"
            "CREATE TABLE qtrack (rec_id INTEGER PRIMARY KEY, qwords TEXT, qtime INT);"
        )
        for number, page in enumerate(site.pages, 1):
            text = markup.text(site.read(page))
            database.execute("INSERT INTO url VALUES (?1, ?2, 200, ?1)", [number, SITE_URL + page])
            database.execute("INSERT INTO urlinfo VALUES (?, 'body', ?)", [number, text])
            database.execute("INSERT INTO qtrack VALUES (?1, ?2, ?1)", [number, page])
    configuration = poisk.folder / "old.conf"
    configuration.write_text((poisk.folder / "indexer.conf").read_text().replace(new, old))
    return [poisk.options.bin / "poisk", "migrate", "--to", new, configuration]


JOBS: list[Job] = [crawl, recrawl, rebuild, migration]
