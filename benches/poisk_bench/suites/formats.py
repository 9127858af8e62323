"""Indexing each document format, as many small files and as one large one. PDF beside Omega."""

import random
import re
import shutil
import string
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import engines, folders, process
from ..engines import Omega, Poisk
from ..errors import BenchError
from ..options import Options
from ..process import Command
from ..queries import Query
from ..report import Table
from ..sites import Site

# LibreOffice saves these from a flat OpenDocument file of that kind.
SAVED = {
    "text": ("fodt", ["pdf", "docx", "doc", "odt", "rtf"]),
    "spreadsheet": ("fods", ["xlsx", "xls", "ods"]),
    "presentation": ("fodp", ["pptx", "ppt", "odp"]),
}
WRITTEN = {"md": "# Report\n\n", "eml": "Subject: Report\n\n"}
FORMATS = [*(name for _, names in SAVED.values() for name in names), *WRITTEN]

# Files, and paragraphs in each.
SIZES = {"small": (200, 10), "large": (1, 2000)}
LAST_WORD = "finis"
NAMESPACES = {"office": "office", "text": "text", "table": "table", "draw": "drawing"}


def packages(options: Options) -> set[str]:
    office = {f"libreoffice-{part}" for part in ("writer", "calc", "impress")}
    return engines.packages(options) | office | {"poppler-utils"}


def run(options: Options) -> Iterator[Table]:
    for size, (files, paragraphs) in SIZES.items():
        root = folders.cached(
            options.cache / f"formats-{size}-{options.seed}", partial(fill, size, options.seed)
        )
        table = Table(f"Formats, seconds to index {files} file(s) of {paragraphs} paragraphs")
        for name in FORMATS:
            site = Site(f"{name}-{size}", root / name)
            seconds = {}
            for engine in engines.chosen(options, site.name):
                if isinstance(engine, Poisk) or (isinstance(engine, Omega) and name == "pdf"):
                    usage = engine.build(partial(set_up, engine, site), site.folder)
                    seconds[engine.name] = usage.seconds
                    if engine.search(site, [Query(LAST_WORD)])[0].total != files:
                        raise BenchError(f"{engine.name} did not read every {name} file to its end")
            table.add(name, {"MB": folders.megabytes(site.folder)})
            table.compare(name, seconds)
        yield table


def set_up(engine: Poisk | Omega, site: Site) -> Command:
    """The files are copies of one, and each is to be indexed all the same."""
    command = engine.set_up(site)
    if isinstance(engine, Poisk):
        file = engine.folder / "indexer.conf"
        file.write_text(re.sub(r"(?m)^DetectClones.*", "", file.read_text()))
    return command


def fill(size: str, seed: int, root: Path) -> None:
    files, count = SIZES[size]
    dice = random.Random(seed)
    words = [
        "".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 10))) for _ in range(20_000)
    ]
    paragraphs = [" ".join(dice.choices(words, k=50)) for _ in range(count)] + [LAST_WORD]

    for name, head in WRITTEN.items():
        (root / f"sample.{name}").write_text(head + "\n\n".join(paragraphs))
    for kind, (flat, names) in SAVED.items():
        source = root / f"sample.{flat}"
        source.write_text(flat_document(kind, paragraphs))
        for name in names:
            profile = f"-env:UserInstallation={(root / 'profile').resolve().as_uri()}"
            process.output(
                ["soffice", profile, "--headless", "--convert-to", name, "--outdir", root, source]
            )
    for name in FORMATS:
        (root / name).mkdir()
        for number in range(files):
            shutil.copy(root / f"sample.{name}", root / name / f"{number}.{name}")


def flat_document(kind: str, paragraphs: list[str]) -> str:
    parts = [f"<text:p>{paragraph}</text:p>" for paragraph in paragraphs]
    if kind == "spreadsheet":
        cells = (element("table:table-cell", part) for part in parts)
        parts = [element("table:table", *(element("table:table-row", cell) for cell in cells))]
    elif kind == "presentation":
        boxes = (element("draw:text-box", *parts[at : at + 10]) for at in range(0, len(parts), 10))
        parts = [element("draw:page", element("draw:frame", box)) for box in boxes]
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in NAMESPACES.items()
    )
    return (
        f'<?xml version="1.0"?><office:document {namespaces} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        f"{element('office:body', element(f'office:{kind}', *parts))}</office:document>"
    )


def element(name: str, *children: str) -> str:
    return f"<{name}>{''.join(children)}</{name}>"
