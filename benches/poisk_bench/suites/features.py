"""What each feature of Poisk costs, against its plain page."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from .. import process, queries, sites
from ..engines import Poisk
from ..engines.poisk import Client
from ..errors import BenchError
from ..options import Options
from ..queries import Query
from ..report import Table, progress
from ..sites import SITE_URL, Site
from ..timing import Entrant, race

SITES = ["large"]
QUERIES = 300
PLAIN = "plain page"
OPERATORS = "operators.htm"
INCLUDED = "(included)"


def packages(options: Options) -> set[str]:
    return sites.packages(options.sites or SITES)


def run(options: Options) -> Iterator[Table]:
    if Poisk.name not in options.engines:
        return
    for name in options.sites or SITES:
        site = sites.prepare(name, options.cache)
        poisk = Poisk(options, name)
        poisk.index_or_reuse(site)
        write_operators_template(poisk.folder)
        progress(f"searching the {name} site")
        asked = features(site, options.seed).items()
        with poisk.serve() as client:
            check_operators(client, dict(asked)["every operator"])
            served = race(
                {key: Entrant(client.page, client.server.cpu, each) for key, each in asked}
            )
        cgi = race(
            {key: Entrant(poisk.cgi_page, process.children_cpu, each) for key, each in asked}
        )

        table = Table(f"Features on {site}")
        for feature, timing in served.items():
            cells = {
                "served, CPU ms": timing.cpu_ms,
                "served / plain": timing.cpu_ms / served[PLAIN].cpu_ms,
                "slowest 1%, ms": timing.slowest_percent_ms,
                "CGI, median ms": cgi[feature].median_ms,
                "CGI / plain": cgi[feature].median_ms / cgi[PLAIN].median_ms,
                f"with results, of {QUERIES}": timing.with_results,
            }
            table.add(feature, cells)
            table.samples[feature] = {
                "served": timing.milliseconds,
                "CGI": cgi[feature].milliseconds,
            }
        yield table


def features(site: Site, seed: int) -> dict[str, list[Query]]:
    # Not every query has a word that is long enough to misspell.
    drawn = queries.from_pages(site, 4 * QUERIES, seed)
    plain = drawn[:QUERIES]
    chance = random.Random(seed)
    typos = [typed for query in drawn if (typed := queries.misspelt(query, chance))]
    # The last word is typed as far as its third letter.
    begun = [Query(re.sub(r"\b(\w{3})\w*$", r"\1", query.text)) for query in plain]
    # The top folder of the middle page, or its initial on a site without folders.
    top, slash, _ = site.pages[len(site.pages) // 2].partition("/")
    part = top + slash if slash else top[0]

    def having(asked: list[Query], **parameters: str) -> list[Query]:
        return [query.having(parameters) for query in asked]

    return {
        PLAIN: plain,
        "every operator": having(plain, tmplt=OPERATORS),
        "sorted by date": having(plain, s="D"),
        "sorted by URL": having(plain, s="U"),
        "ul, a URL's start": having(plain, ul=SITE_URL + part),
        "ul, a URL's part": having(plain, ul=f"/{part}"),
        "wm=sub": having(plain, wm="sub"),
        "JSON": having(plain, format="json"),
        "search box, with completions": having(begun, format="json", complete="5", ps="5"),
        "typos": typos[:QUERIES],
    }


def write_operators_template(folder: Path) -> None:
    """The default page, with every operator added to each of its results."""
    included = folder / "included.txt"
    included.write_text(INCLUDED)
    operators = Path(__file__).with_name(OPERATORS).read_text()
    added = operators.replace("@INCLUDED@", included.as_uri())
    default = (folder / "search.htm").read_text(encoding="utf-8")
    template = default.replace("<!--res-->\n", f"<!--res-->\n{added}", 1)
    (folder / OPERATORS).write_text(template, encoding="utf-8")


def check_operators(client: Client, asked: list[Query]) -> None:
    """A section with an error prints one line, which would be fast and prove nothing."""
    if not any(INCLUDED.encode() in client.get(query)[1] for query in asked):
        raise BenchError(f"the operators of {OPERATORS} did not run")
