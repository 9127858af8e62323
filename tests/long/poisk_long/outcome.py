"""What a job has left in the database and the index, to compare with that of another run."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from poisk_bench.engines import Poisk
from poisk_bench.engines.poisk import Client
from poisk_bench.queries import Query

RECORD = [
    "PRAGMA integrity_check",
    "SELECT url, crc32, pop_rank, status IN (200, 304) FROM url",
    "SELECT url, content FROM url JOIN poisk_content ON url_id = rec_id",
    # The migrated queries, without those of the search load.
    "SELECT qwords, COUNT(*) FROM qtrack WHERE qwords LIKE '%.html' GROUP BY qwords",
]

# Replaced documents count towards the average length until their segment is merged, so the scores
# of two undisturbed runs differ a little too.
SCORE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Answer:
    total: int
    scores: dict[str, float]
    """Of the first ten results, in their order."""

    @staticmethod
    def ask(client: Client, query: Query) -> "Answer":
        answer = json.loads(client.get(query.having({"format": "json"}))[1])
        return Answer(answer["total"], {it["url"]: it["score"] for it in answer["results"]})

    def agrees_with(self, other: "Answer") -> bool:
        """A result that only one of them has must have been close to the eleventh place."""
        return self.total == other.total and all(
            math.isclose(score, b.scores.get(url, min(b.scores.values())), rel_tol=SCORE_TOLERANCE)
            for a, b in [(self, other), (other, self)]
            for url, score in a.scores.items()
        )


class Outcome:
    def __init__(self, poisk: Poisk, queries: Sequence[Query]) -> None:
        with poisk.serve() as client:
            self.answers = {query.text: Answer.ask(client, query) for query in queries}
        with closing(sqlite3.connect(poisk.folder / "poisk.db")) as database:
            self.rows = {sql: set(database.execute(sql)) for sql in RECORD}

    def differences(self, expected: "Outcome") -> Iterator[str]:
        for sql, rows in self.rows.items():
            if odd := rows ^ expected.rows[sql]:
                yield f"{sql}: {len(odd)} rows, such as {odd.pop()!s:.200}"
        for text, answer in self.answers.items():
            if not answer.agrees_with(expected.answers[text]):
                yield f"{text!r}: {answer}, not {expected.answers[text]}"
