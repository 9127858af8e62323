"""What visitors type: a few words from a page, now and then with a slip."""

import random
import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from . import markup
from .sites import Site

WORD = re.compile(r"\w+")
QUOTED_SHARE = 0.1
SHORTEST_MISSPELT = 6


@dataclass(frozen=True)
class Query:
    text: str
    """As typed, less the quotes of a phrase."""
    phrase: bool = False
    any_word: bool = False
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Further parameters, for Poisk alone."""

    @property
    def words(self) -> list[str]:
        """For engines to which punctuation and capitals are operators."""
        return WORD.findall(self.text.lower())

    def having(self, parameters: Mapping[str, str]) -> "Query":
        return replace(self, parameters=parameters)

    def quoted(self, text: str) -> str:
        return f'"{text}"' if self.phrase else text


def from_pages(site: Site, count: int, seed: int) -> list[Query]:
    """Runs of one to three words from random pages."""
    chance = random.Random(seed)
    queries: list[Query] = []
    while len(queries) < count:
        words = WORD.findall(markup.text(site.read(chance.choice(site.pages))))
        length = chance.randint(1, 3)
        if len(words) < length:
            continue
        start = chance.randint(0, len(words) - length)
        run = words[start : start + length]
        # Engines split numbers and identifiers each in its own way, and would do different work.
        if all(word.isascii() and word.isalpha() for word in run):
            phrase = length > 1 and chance.random() < QUOTED_SHARE
            queries.append(Query(" ".join(run).lower(), phrase=phrase))
    return queries


def misspelt(query: Query, chance: random.Random) -> Query | None:
    """The query with one slip in its longest word, if that is long enough."""
    word = max(re.findall(r"[A-Za-z]+", query.text), key=len, default="")
    if len(word) < SHORTEST_MISSPELT:
        return None
    typed = word
    while typed.lower() == word.lower():
        at = chance.randrange(1, len(word) - 1)
        before, letter, after = word[:at], word[at], word[at + 1 :]
        stray = chance.choice(string.ascii_lowercase)
        slips = [after, stray + after, stray + letter + after, after[0] + letter + after[1:]]
        typed = before + chance.choice(slips)
    return replace(query, text=query.text.replace(word, typed, 1))
