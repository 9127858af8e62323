"""Tables of figures, printed as Markdown."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

Cell = float | str


@dataclass
class Table:
    """Named rows of named cells. A column appears with its first cell."""

    title: str
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)
    samples: dict[str, object] = field(default_factory=dict)
    """The raw data, which is only written as JSON."""

    def add(self, row: str, cells: Mapping[str, Cell]) -> None:
        if cells:
            self.rows.setdefault(row, {}).update(cells)

    def compare(self, row: str, costs: Mapping[str, float]) -> None:
        """Adds the engines' costs, and how many times Poisk's each peer's is."""
        self.add(row, costs)
        if ours := costs.get("poisk"):
            peers = (name for name in costs if name != "poisk")
            self.add(row, {f"{name} / poisk": costs[name] / ours for name in peers})

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for cells in self.rows.values() for column in cells))
        lines = [["", *columns]]
        for row, cells in self.rows.items():
            lines.append([row, *(show(cells.get(column, "")) for column in columns)])
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
        return f"## {self.title}\n\n" + "\n".join(f"| {line} |" for line in padded)


def show(cell: Cell) -> str:
    """A count in full; a measurement to three significant digits, or as a whole number."""
    if isinstance(cell, str):
        return cell.replace("|", r"\|")
    if isinstance(cell, int) or cell == 0:
        return f"{cell:,.0f}"
    return f"{cell:,.{max(0, 2 - math.floor(math.log10(cell)))}f}"


def progress(message: str) -> None:
    print(f"... {message}", file=sys.stderr, flush=True)
