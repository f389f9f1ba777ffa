"""The record of runs, and of the target versions and instances that they belong to. Runs are never changed."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from tunewright.runs.database import Database
from tunewright.runs.instances import Instance
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome, Status
from tunewright.runs.pools import Made

# A configuration as JSON, the id of an instance, and a seed.
RunKey: TypeAlias = tuple[str, int, int]

to_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_in_order = json.JSONEncoder(separators=(",", ":")).encode


class Origin(NamedTuple):
    """Who asked for a run."""

    question: int
    leg: int | None = None
    position: int | None = None


class Run(NamedTuple):
    id: int
    key: RunKey
    outcome: Outcome
    origin: Origin
    cutoff: float | None

    @property
    def setting(self) -> str:
        """Its configuration as JSON, with sorted keys."""
        return self.key[0]

    @property
    def instance(self) -> int:
        return self.key[1]

    @property
    def block(self) -> tuple[int, int]:
        return self.key[1:]

    @property
    def cap(self) -> float | None:
        """The lower bound on its time, if it was capped."""
        return self.cutoff if self.outcome.status is Status.CAPPED else None


class Failure(NamedTuple):
    status: str
    reason: str
    instance: str
    seed: int
    command: str
    output: str
    config: dict[str, Any]


class Version(NamedTuple):
    id: int
    parts: dict[str, str]
    noisy: bool


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add_run(
        self, version: int, key: RunKey, made: Made, origin: Origin, limits: Limits, cutoff: float | None
    ) -> Run:
        outcome = made.outcome
        if outcome.is_failure:
            reason, command, output = map(_storable, (outcome.reason, outcome.command, outcome.output))
            outcome = outcome._replace(reason=reason, command=command, output=output)
        elif outcome.command or outcome.output:
            outcome = outcome._replace(command="", output="")
        status, values, wall, cpu, reason, command, output, _, seconds = outcome
        result = status.value, _in_order(values), wall, cpu, seconds, reason, command, output
        row = version, *key, *result, limits.timeout, limits.memory, cutoff, limits.clock, *made[1:], *origin
        number = self.database.insert(f"INSERT INTO runs VALUES (NULL{', ?' * 22})", row)
        return Run(number, key, outcome, origin, cutoff)

    def runs(self, version: int, limits: Limits) -> list[Run]:
        """The runs of one version that would have ended the same way under `limits`."""
        holds = """CASE status WHEN 'memory' THEN ?3 <= memory
                   WHEN 'capped' THEN ?5 = clock AND cutoff < ?4
                   WHEN 'timeout' THEN ?2 <= timeout AND wall >= timeout * 0.99
                       OR ?5 IS clock AND ?4 <= cutoff AND seconds >= cutoff
                       OR ?5 IS clock AND ?4 IS cutoff AND ?2 IS timeout
                   ELSE (?2 IS NULL OR wall <= ?2) AND (?3 IS NULL OR memory <= ?3) END"""
        runs = self._select(
            f"target = ?1 AND ({holds})", version, limits.timeout, limits.memory, limits.cutoff, limits.clock
        )
        if not limits.clock:
            return runs
        judged = ((run, limits.judge(run.outcome, limits.cutoff) if run.outcome.ok else run.outcome) for run in runs)
        return [run._replace(outcome=outcome) for run, outcome in judged if outcome.status is run.outcome.status]

    def every_run(self, version: int) -> list[Run]:
        return self._select("target = ?", version)

    def failures(self, versions: Iterable[int]) -> list[Failure]:
        rows = self.database.rows(
            """SELECT status, reason, name, seed, command, output, config FROM runs JOIN instances
               ON instance = instances.id WHERE status NOT IN ('ok', 'capped')
               AND target IN (SELECT value FROM json_each(?)) ORDER BY runs.id""",
            to_json(list(versions)),
        )
        return [Failure._make([*row[:-1], json.loads(row[-1])]) for row in rows]

    def references(self) -> dict[int, float | None]:
        return dict(self.database.rows("SELECT id, reference FROM instances"))

    def records(self) -> list[dict[str, Any]]:
        """Every run of every version, oldest first, as plain data."""
        columns = {
            "run": "runs.id",
            "version": "runs.target",
            "question": "question",
            "stage": "CASE WHEN leg IS NULL THEN 'test' ELSE 'search' END",
            "instance": "instances.name",
            **{name: name for name in ("reference", "seed", "config", "status", "responses", "wall", "cpu", "cutoff")},
            **{name: name for name in ("started", "worker", "load", "reason", "command", "output")},
        }
        rows = self.database.rows(
            f"SELECT {', '.join(columns.values())} FROM runs JOIN instances ON instance = instances.id ORDER BY runs.id"
        )
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        for record in records:
            record["config"], record["responses"] = json.loads(record["config"]), json.loads(record["responses"])
        return records

    def loads(self) -> dict[int, float | None]:
        """The machine's load at the start of each run, by id."""
        return dict(self.database.rows("SELECT id, load FROM runs"))

    def count_runs(self) -> list[tuple[int, str, int, float]]:
        """For each version and status, the number of runs and their seconds."""
        return self.database.rows(
            "SELECT target, status, count(*), sum(coalesce(seconds, wall)) FROM runs GROUP BY target, status"
        )

    def register(self, instances: Iterable[Instance]) -> dict[str, int]:
        """The id for each instance's key."""
        with self.database.transaction():
            for each in instances:
                self.database.insert(
                    "INSERT INTO instances VALUES (NULL, ?1, ?2, ?3) ON CONFLICT (key) DO UPDATE SET reference = ?3",
                    (each.key, _storable(each.name), each.reference),
                )
        return dict(self.database.rows("SELECT key, id FROM instances"))

    def versions(self) -> list[Version]:
        """Newest first."""
        rows = self.database.rows("SELECT id, parts, noisy FROM targets ORDER BY id DESC")
        return [Version(number, json.loads(parts), bool(noisy)) for number, parts, noisy in rows]

    def add_version(self, parts: dict[str, str]) -> Version:
        number = self.database.insert("INSERT INTO targets VALUES (NULL, ?, ?, 0)", (time.time(), to_json(parts)))
        return Version(number, parts, False)

    def update_version(self, version: Version) -> None:
        statement = "UPDATE targets SET parts = ?, noisy = ? WHERE id = ?"
        self.database.rows(statement, to_json(version.parts), version.noisy, version.id)

    def _select(self, condition: str, *values: Any) -> list[Run]:
        columns = "id, config, instance, seed, status, responses, wall, cpu, reason, command, output"
        rows = self.database.rows(
            f"SELECT {columns}, seconds, cutoff, question, leg, position FROM runs WHERE {condition} ORDER BY id",
            *values,
        )
        return [
            Run(
                row[0],
                row[1:4],
                Outcome._make((Status(row[4]), json.loads(row[5]), *row[6:11], False, row[11])),
                Origin(*row[13:]),
                row[12],
            )
            for row in rows
        ]


def _storable(text: str) -> str:
    """A file name that is not valid Unicode would otherwise cost us the run."""
    return text.encode(errors="backslashreplace").decode()
