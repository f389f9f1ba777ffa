"""The record of questions: what was asked, how far each search came, and the answers."""

from __future__ import annotations

import json
import platform
import time
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from tunewright.runs.database import Database
from tunewright.runs.store import Origin, to_json
from tunewright.space import Config
from tunewright.version import VERSION


@cache
def software() -> dict[str, str]:
    """The versions that an answer depends on. A report may be written long after it."""
    libraries = {name: version(name) for name in ("NumPy", "SciPy")}
    return {"tunewright": VERSION, "Python": platform.python_version()} | libraries


class Question(NamedTuple):
    id: int
    version: int
    verb: str
    definition: dict[str, Any]
    searches: frozenset[str]
    evidence: int
    result: dict[str, Any] | None


class Leg(NamedTuple):
    id: int
    terms: dict[str, Any]
    finished: bool


class Questions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Question]:
        """In the order in which they were last asked."""
        rows = self._database.rows(
            """SELECT id, target, verb, definition, searches, evidence, coalesce(result, 'null')
               FROM questions ORDER BY asked, id"""
        )
        return [
            Question(number, version, verb, json.loads(what), frozenset(json.loads(searches)), last, json.loads(result))
            for number, version, verb, what, searches, last, result in rows
        ]

    def ask(self, version: int, verb: str, definition: Mapping[str, Any], searches: Iterable[str] = ()) -> Question:
        """Find this question, or begin it."""
        identity = version, verb, to_json(definition), to_json(sorted(searches))
        where = "target = ? AND verb = ? AND definition = ? AND searches = ?"
        if found := self._database.rows(f"SELECT id FROM questions WHERE {where}", *identity):
            number = found[0][0]
            self._database.rows("UPDATE questions SET asked = ? WHERE id = ?", time.time(), number)
        else:
            number = self._database.insert(
                "INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM runs), ?, NULL)",
                (*identity, time.time()),
            )
        return next(question for question in self.all() if question.id == number)

    def answer(self, question: int, result: Mapping[str, Any] | None) -> None:
        text = result and json.dumps({**result, "software": software()})
        self._database.rows("UPDATE questions SET result = ? WHERE id = ?", text, question)

    def legs(self, question: int) -> list[Leg]:
        rows = self._database.rows("SELECT id, terms, finished FROM legs WHERE question = ? ORDER BY id", question)
        return [Leg(number, json.loads(terms), bool(finished)) for number, terms, finished in rows]

    def begin_leg(self, question: int, terms: dict[str, Any]) -> Leg:
        self.answer(question, None)
        return Leg(
            self._database.insert("INSERT INTO legs VALUES (NULL, ?, ?, 0)", (question, to_json(terms))), terms, False
        )

    def set_terms(self, leg: int, terms: dict[str, Any]) -> None:
        self._database.rows("UPDATE legs SET terms = ? WHERE id = ?", to_json(terms), leg)

    def finish_leg(self, leg: int) -> None:
        self._database.rows("UPDATE legs SET finished = 1 WHERE id = ?", leg)

    def add_reuse(self, origin: Origin, run: int) -> None:
        self._database.insert("INSERT OR IGNORE INTO reuses VALUES (?, ?, ?)", (origin.leg, origin.position, run))

    def asked(self, question: int) -> list[tuple[int, int, int]]:
        """The leg, position and run of all that a question's search has received, in order of asking."""
        return self._database.rows(
            """SELECT leg, position, id FROM runs WHERE question = ?1 AND leg IS NOT NULL
               UNION ALL SELECT leg, position, run FROM reuses JOIN legs ON leg = legs.id WHERE question = ?1
               ORDER BY leg, position""",
            question,
        )

    def count_made(self, question: int) -> int:
        return int(self._database.rows("SELECT count(*) FROM runs WHERE question = ?", question)[0][0])

    def set_incumbent(self, question: int, runs: int, config: Config, *, final: bool = False) -> None:
        with self._database.transaction():
            if final:
                self._database.rows("DELETE FROM incumbents WHERE question = ? AND runs > ?", question, runs)
            self._database.insert("REPLACE INTO incumbents VALUES (?, ?, ?)", (question, runs, json.dumps(config)))

    def incumbent(self, question: int) -> Config | None:
        rows = self._database.rows(
            "SELECT config FROM incumbents WHERE question = ? ORDER BY runs DESC LIMIT 1", question
        )
        config: Config | None = json.loads(rows[0][0]) if rows else None
        return config

    def incumbents(self, question: int) -> dict[int, Config]:
        """By the number of runs after which each was the best."""
        rows = self._database.rows("SELECT runs, config FROM incumbents WHERE question = ? ORDER BY runs", question)
        return {runs: json.loads(config) for runs, config in rows}

    def consult(self, test_set: str, look: str) -> int:
        """Note a look at a test set, and count its distinct looks so far."""
        self._database.insert("INSERT OR IGNORE INTO consultations VALUES (?, ?)", (test_set, look))
        return int(self._database.rows("SELECT count(*) FROM consultations WHERE test_set = ?", test_set)[0][0])
