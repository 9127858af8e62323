"""The folders of the cache."""

import shutil
from collections.abc import Callable
from pathlib import Path

from .report import progress


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def cached(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fills the folder unless it exists. It gets its name only when it is complete."""
    if not folder.exists():
        progress(f"preparing {folder}")
        draft = emptied(folder.with_name(f"{folder.name}.draft"))
        fill(draft)
        draft.rename(folder)
    return folder


def files(folder: Path) -> list[Path]:
    """Without links, such as the `search.cgi` that `poisk init` makes."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in files(folder)) / 1e6


def warm(folder: Path) -> None:
    """Reads the files into the page cache, so that the first engine doesn't pay for the disk."""
    for path in files(folder):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
