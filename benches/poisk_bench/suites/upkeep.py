"""What it costs to keep the corpus indexed, on each database, and how that grows with its size."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import corpus, databases, folders, process, slow_site
from ..corpus import Corpus
from ..databases import Addresses
from ..engines import Poisk
from ..errors import BenchError
from ..options import Options
from ..process import Command, Usage
from ..queries import Query
from ..report import Table, progress

# A larger slow site would only take longer, at the pace that politeness sets.
MOST_SLOW_PAGES = 2000
NEW_WORD = "novelty"
# The pages whose numbers end so: one in a hundred.
DELETED = "00"


def packages(options: Options) -> set[str]:
    return set().union(*(databases.KINDS[name][1] for name in kinds(options)))


def kinds(options: Options) -> list[str]:
    return (options.databases or list(databases.KINDS)) if Poisk.name in options.engines else []


def run(options: Options) -> Iterator[Table]:
    sizes = sorted(options.rows or corpus.SIZES)
    for kind in kinds(options):
        table = Table(f"Upkeep on {kind}")
        earlier: dict[str, float] = {}
        for size in sizes:
            with databases.KINDS[kind][0]() as addresses:
                for step, usage in steps(options, corpus.prepare(size, options.cache), addresses):
                    progress(f"{kind}, {size:,} pages, {step}: {usage.seconds:.2f} s")
                    table.add(step, {f"{size:,} pages, s": usage.seconds})
                    if size == sizes[-1]:
                        table.add(step, {"CPU s": usage.cpu_seconds})
                        table.add(step, {"peak MB": usage.peak_megabytes})
                    if size == sizes[-1] and step in earlier:
                        growth = usage.seconds / earlier[step]
                        table.add(step, {f"time / that of {sizes[-2]:,}": growth})
                    earlier[step] = usage.seconds
        yield table
        yield crawl_slow_site(options, kind, min(sizes[-1], MOST_SLOW_PAGES))


def steps(options: Options, pages: Corpus, addresses: Addresses) -> Iterator[tuple[str, Usage]]:
    """Each is checked by a search, so that none is fast by doing nothing."""
    poisk, address = Poisk(options, "upkeep"), addresses("first")

    def indexer(*flags: str | Path) -> Usage:
        return process.measure([*poisk.indexer, *flags])

    public = [n for n in range(1, pages.size + 1) if corpus.place(n)[0] != corpus.RESTRICTED_SITE]
    yield "first crawl", poisk.build(partial(set_up, poisk, address, pages.commands), pages.folder)
    expect(poisk, corpus.EVERY_PAGE, len(public))
    yield "crawl again, unchanged", indexer("-a")
    yield "count, by -S", indexer("-S")

    changed = public[len(public) // 2]
    change_page(poisk, changed)
    yield "one changed page", indexer("-aiq", "-u", corpus.url(changed))
    expect(poisk, NEW_WORD, 1)

    left = sum(not str(number).endswith(DELETED) for number in public)
    yield "delete one page in 100", indexer("-Cw", "-u", f"%{DELETED}")
    expect(poisk, corpus.EVERY_PAGE, left)

    shutil.rmtree(index_folder(poisk, address))
    yield "rebuild the index", indexer("--index")
    expect(poisk, corpus.EVERY_PAGE, left)

    dump = options.cache / "upkeep.sql"
    yield "dump", process.measure(["sh", "-c", '"$@" >"$0"', dump, *poisk.indexer, "-Edump"])
    folders.emptied(poisk.folder)
    set_up(poisk, addresses("restored"), pages.commands)
    yield "restore", indexer("--restoredata", "-f", dump)
    expect(poisk, corpus.EVERY_PAGE, left)
    dump.unlink()
    shutil.rmtree(poisk.folder)


def crawl_slow_site(options: Options, kind: str, size: int) -> Table:
    poisk, pages = Poisk(options, "upkeep"), corpus.prepare(size, options.cache)
    with databases.KINDS[kind][0]() as addresses, slow_site.serving(pages) as start:
        commands = [f"Server {start}"]
        first = poisk.build(partial(set_up, poisk, addresses("slow"), commands), pages.folder)
        crawls = {"first crawl": first, "crawl again, unchanged": poisk.recrawl()}
        expect(poisk, corpus.EVERY_PAGE, size)
    delay = slow_site.DELAY_SECONDS
    table = Table(f"{size:,} pages over HTTP, at {1000 * delay:.0f} ms a reply, on {kind}")
    for step, usage in crawls.items():
        at_once = size * delay / usage.seconds
        table.add(step, {"s": usage.seconds, "CPU s": usage.cpu_seconds, "at a time": at_once})
    return table


def set_up(poisk: Poisk, address: str, commands: list[str]) -> Command:
    indexer = poisk.set_up_commands(commands)
    poisk.use_database(address)
    return indexer


def change_page(poisk: Poisk, number: int) -> None:
    """In the query, so that the corpus stays as it is."""
    file = poisk.folder / "indexer.conf"
    page = f"iif(id = {number}, page || ' {NEW_WORD}', page)"
    file.write_text(file.read_text().replace("page FROM pages", f"{page} FROM pages"))


def index_folder(poisk: Poisk, address: str) -> Path:
    beside = Path(address.removeprefix("sqlite3://")).parent
    [folder] = (beside if address.startswith("sqlite3:") else poisk.folder).glob("*.index")
    return folder


def expect(poisk: Poisk, word: str, total: int) -> None:
    with poisk.serve() as client:
        if (found := client.total(Query(word, parameters={"exact": "yes"}))) != total:
            raise BenchError(f"Poisk finds {word!r} in {found:,} pages, and not in {total:,}")
