"""A forum's table in SQLite: seeded, with words as unevenly common as a language's."""

import random
import sqlite3
import string
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from . import folders

VOCABULARY = 200_000
TITLE_WORDS = 6
ROW_WORDS = 120
FILE_NAME = "posts.db"


@dataclass(frozen=True)
class Posts:
    """The table `posts (id, title, body)`."""

    name: str
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / FILE_NAME


def prepare(count: int, cache: Path) -> Posts:
    def fill(folder: Path) -> None:
        with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
            database.execute("CREATE TABLE posts (id INTEGER PRIMARY KEY, title TEXT, body TEXT)")
            database.executemany("INSERT INTO posts (title, body) VALUES (?, ?)", rows(count))

    name = f"posts-{count}"
    return Posts(name, folders.cached(cache / "tables" / name, fill))


def rows(count: int) -> Iterator[tuple[str, str]]:
    chance = random.Random(0)
    pool = word_pool(chance)
    for _ in range(count):
        words = chance.choices(pool, k=ROW_WORDS)
        yield " ".join(words[:TITLE_WORDS]), " ".join(words[TITLE_WORDS:])


def word_pool(chance: random.Random) -> list[str]:
    """Words by Zipf's law. Drawing evenly from these is several times as fast as weighted draws."""
    weights = [1 / rank for rank in range(1, VOCABULARY + 1)]
    return chance.choices(vocabulary(), weights, k=20 * VOCABULARY)


def vocabulary() -> list[str]:
    """Distinct words, the commonest first. Rarer words are longer."""
    chance = random.Random(0)
    words: dict[str, None] = {}
    while len(words) < VOCABULARY:
        length = 3 + len(words).bit_length() // 4 + chance.randrange(3)
        words["".join(chance.choices(string.ascii_lowercase, k=length))] = None
    return list(words)
