"""How often the right page comes first."""

import statistics
from collections.abc import Iterator, Sequence

from .. import engines, judged, sites
from ..engines.base import Hits
from ..engines.opensearch import PoiskOnOpenSearch
from ..judged import SETS, Judged, JudgedSet
from ..options import Options
from ..report import Table

SHOWN_PAGES = 3


def chosen_sets(options: Options) -> list[JudgedSet]:
    return [SETS[name] for name in options.sets or SETS]


def packages(options: Options) -> set[str]:
    names = [each.site for each in chosen_sets(options) if each.site in sites.SOURCES]
    return engines.packages(options) | sites.packages(names)


def run(options: Options) -> Iterator[Table]:
    loaded = {each: each.load(options) for each in chosen_sets(options)}
    for name in dict.fromkeys(each.site for each in loaded):
        site = judged.prepare_site(name, options)
        entrants = engines.chosen(options, name)
        if PoiskOnOpenSearch.name in options.engines:
            entrants.append(PoiskOnOpenSearch(options, name))
        for engine in entrants:
            engine.index_or_reuse(site)
        for each, cases in loaded.items():
            if each.site != name:
                continue
            queries = [case.query for case in cases]
            found = {engine.name: engine.search(site, queries) for engine in entrants}
            yield scores(each, cases, found)
            if options.worst:
                first = entrants[0].name
                yield worst(each, cases, found[first], first, options.worst)


def scores(each: JudgedSet, cases: Sequence[Judged], found: dict[str, list[Hits]]) -> Table:
    table = Table(f"{each.title} ({len(cases)} queries)")
    table.samples["queries"] = [case.query.text for case in cases]
    for name, answers in found.items():
        marks = marked(each, cases, answers)
        parts = {"tuning half": {False}, "held-out half": {True}, "all": {False, True}}
        for part, held_out in parts.items():
            mean = statistics.mean(mark for mark, case, _ in marks if case.held_out in held_out)
            table.add(name, {part: f"{mean:.3f}"})
        table.add(name, {"queries with hits": sum(hits.total > 0 for hits in answers)})
        table.samples[name] = [mark for mark, _, _ in marks]
    return table


def worst(
    each: JudgedSet, cases: Sequence[Judged], answers: Sequence[Hits], engine: str, count: int
) -> Table:
    # Looking at the held-out half would make it a second tuning half.
    table = Table(f"The worst queries of the tuning half, for {engine}")
    tuning = [entry for entry in marked(each, cases, answers) if not entry[1].held_out]
    for mark, case, hits in sorted(tuning, key=lambda entry: entry[0])[:count]:
        right = sorted(case.gains, key=lambda page: -case.gains[page])
        cells = {
            "score": f"{mark:.2f}",
            "hits": f"{hits.total:,}",
            "right": " ".join(right[:SHOWN_PAGES]),
            "first": " ".join(hits.pages[:SHOWN_PAGES]),
        }
        table.add(case.query.text, cells)
    return table


def marked(
    each: JudgedSet, cases: Sequence[Judged], answers: Sequence[Hits]
) -> list[tuple[float, Judged, Hits]]:
    pairs = zip(cases, answers, strict=True)
    return [(each.measure(hits.pages, case.gains), case, hits) for case, hits in pairs]
