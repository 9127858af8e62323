"""Queries whose right answers people have named, and the measures of a ranking."""

import dataclasses
import html
import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urldefrag

from . import folders, markup, queries, sites
from .errors import BenchError
from .options import Options
from .queries import Query
from .sites import Site

DEPTH = 10
BOOK_TERMS = 600

Gains = Mapping[str, int]
"""The worth of each right page."""


@dataclass(frozen=True)
class Judged:
    query: Query
    gains: Gains
    held_out: bool


@dataclass(frozen=True)
class JudgedSet:
    title: str
    site: str
    """One of `sites.SOURCES`, or else Cranfield."""
    measure: Callable[[Sequence[str], Gains], float]
    load: Callable[[Options], list[Judged]]


def reciprocal_rank(pages: Sequence[str], gains: Gains) -> float:
    return next((1 / rank for rank, page in enumerate(pages[:DEPTH], 1) if page in gains), 0.0)


def ndcg(pages: Sequence[str], gains: Gains) -> float:
    def discounted(ranked: Sequence[int]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(ranked[:DEPTH], 1))

    best = sorted(gains.values(), reverse=True)
    return discounted([gains.get(page, 0) for page in pages]) / discounted(best)


def in_halves(pairs: Iterable[tuple[Query, Gains]]) -> list[Judged]:
    return [Judged(query, gains, at % 2 == 1) for at, (query, gains) in enumerate(pairs)]


def sample_terms(entries: Iterable[tuple[str, str]], seed: int) -> list[Judged]:
    """Draws from a back-of-book index, given as pairs of a term and a link."""
    terms: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for term, link in entries:
        if queries.WORD.search(term):
            terms[term][unquote(urldefrag(link).url)] = 1
    chosen = random.Random(seed).sample(list(terms), BOOK_TERMS)
    return in_halves((Query(term), terms[term]) for term in chosen)


def postgresql_terms(options: Options) -> list[Judged]:
    def entries() -> Iterator[tuple[str, str]]:
        index = (sites.POSTGRESQL.folder / "bookindex.html").read_text(encoding="utf-8")
        # Only top-level terms have an id.
        for entry in re.findall(r'<dt id="[^"]*">(.*?)</dt>', index, re.DOTALL):
            term = markup.text(entry.partition(", <a ")[0]).replace(" configuration parameter", "")
            for link in re.findall(r'<a class="indexterm" href="([^"]*)"', entry):
                yield term, link

    return sample_terms(entries(), options.seed)


def misspelt_terms(options: Options) -> list[Judged]:
    chance = random.Random(options.seed)
    return [
        dataclasses.replace(judged, query=typed)
        for judged in postgresql_terms(options)
        if (typed := queries.misspelt(judged.query, chance))
    ]


def linux_terms(options: Options) -> list[Judged]:
    def entries() -> Iterator[tuple[str, str]]:
        index = (sites.LINUX.folder / "genindex.html").read_text(encoding="utf-8")
        # Top-level terms are indented by six spaces. Further links follow as [1], [2].
        for entry in re.findall(r'^ {6}<li>(<a href=".*)', index, re.MULTILINE):
            listed = markup.text(entry.partition("</a>")[0])
            # `V4L.v4l2_close (C function)`: the namespace is the generator's, and on no page.
            term = re.sub(r"^(?:\w+\.)*(\w+) \(C \w+\)$", r"\1", listed)
            for link in re.findall(r'href="([^"]*)"', entry):
                yield term, link

    return sample_terms(entries(), options.seed)


# The Cranfield collection was gathered and judged by Cyril Cleverdon's team.


def cranfield_file(options: Options, name: str) -> str:
    try:
        return (options.cranfield / name).read_text(encoding="utf-8")
    except FileNotFoundError as error:
        raise BenchError(f"no {error.filename}: name its folder with --cranfield") from None


def cranfield_records(text: str) -> Iterator[dict[str, str]]:
    """A record starts at a line `.I NUMBER`, and a field at a line such as `.T`."""
    for record in re.split(r"^\.I \d+\n", text, flags=re.MULTILINE)[1:]:
        _, *parts = re.split(r"^\.([TABW])$", record, flags=re.MULTILINE)
        fields: defaultdict[str, str] = defaultdict(str)
        for letter, value in zip(parts[::2], parts[1::2], strict=True):
            fields[letter] += value
        yield {letter: " ".join(value.split()) for letter, value in fields.items()}


def cranfield_site(options: Options) -> Site:
    def fill(folder: Path) -> None:
        for number, fields in enumerate(cranfield_records(abstracts), 1):
            title, body = html.escape(fields["T"]), html.escape(fields["W"])
            (folder / f"{number}.html").write_text(
                f"<html><head><title>{title}</title></head><body><p>{body}</p></body></html>\n"
            )

    abstracts = cranfield_file(options, "cran.all.1400")
    return Site("cranfield", folders.cached(options.cache / "sites" / "cranfield", fill))


def cranfield_questions(options: Options) -> list[Judged]:
    gains: defaultdict[int, dict[str, int]] = defaultdict(dict)
    codes = iter(map(int, cranfield_file(options, "cranqrel").split()))
    for question, abstract, code in zip(codes, codes, codes, strict=True):
        if code != -1:
            gains[question][f"{abstract}.html"] = 5 - code
    # The judgements number the questions by position, not by their `.I` lines.
    questions = enumerate(cranfield_records(cranfield_file(options, "cran.qry")), 1)
    return in_halves((Query(fields["W"], any_word=True), gains[at]) for at, fields in questions)


SETS = {
    "book": JudgedSet(
        "PostgreSQL's book index, MRR@10", "small", reciprocal_rank, postgresql_terms
    ),
    "typos": JudgedSet(
        "The book index with typos, MRR@10", "small", reciprocal_rank, misspelt_terms
    ),
    "linux": JudgedSet("Linux's book index, MRR@10", "linux", reciprocal_rank, linux_terms),
    "cranfield": JudgedSet("Cranfield, nDCG@10", "cranfield", ndcg, cranfield_questions),
}


def prepare_site(name: str, options: Options) -> Site:
    return sites.prepare(name, options.cache) if name in sites.SOURCES else cranfield_site(options)
