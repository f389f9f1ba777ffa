"""How the wrappers of other tuners are called, and how they answer."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tunewright.errors import TargetError
from tunewright.runs.outcome import Status, UnusableResultError
from tunewright.runs.responses import Response

RESULT_LINE = Response(pattern=r"Result (?:for \w+|of this [Aa]lgorithm [Rr]un):\s*(.*)")
SOLVED = ("SAT", "UNSAT", "SATISFIABLE", "UNSATISFIABLE", "SUCCESS", "OK")
ENDINGS = {"MEMOUT": Status.MEMORY, "CRASHED": Status.CRASH}


class Answer(NamedTuple):
    """`values` are not yet checked to be numbers. `timed_out` if the wrapper stopped the run at its cutoff."""

    values: dict[str, Any]
    timed_out: bool = False


class WrapperProtocol(NamedTuple):
    arguments: str  # Added to a command that names none of its own.
    flag: str
    responses: tuple[str, ...]
    read: Callable[[str, str, str | None], Answer]  # From the ends of both outputs, and the result line.


def _numbers(out: str, err: str, _: str | None) -> Answer:
    """irace reads both outputs as one. Here a log on standard error does no harm."""
    for words in (f"{out} {err}".split(), out.split()):
        with suppress(ValueError):
            if len(words) in (1, 2):
                return Answer(dict(zip(("cost", "time"), map(float, words), strict=False)))
    found = f"{out.strip()[-80:]!r}" if out.strip() else "nothing"
    raise UnusableResultError(
        Status.NO_OUTPUT, f"a target runner prints a cost, or a cost and a time, but it printed {found}"
    )


def _result_line(out: str, err: str, line: str | None) -> Answer:
    if line is None:
        raise UnusableResultError(Status.NO_OUTPUT, 'it printed no line with "Result of this algorithm run:"')
    try:
        if line.startswith("{"):
            record = json.loads(line)
            status, values = record["status"], {"time": record.get("runtime"), "cost": record.get("cost")}
        else:
            status, time, steps, cost, *_ = (each.strip() for each in line.split(","))
            values = {"time": time, "steps": steps, "cost": cost}
    except (ValueError, KeyError, RecursionError):
        raise UnusableResultError(Status.NO_OUTPUT, f"its result line cannot be read: {line[:120]!r}") from None
    if (status := str(status).upper()) == "ABORT":
        raise TargetError(f"the target answered ABORT, which stops the study:\n{out}{err}")
    if status not in (*SOLVED, "TIMEOUT"):
        raise UnusableResultError(ENDINGS.get(status, Status.NO_OUTPUT), f"its status was {status[:40]}")
    return Answer({name: value for name, value in values.items() if value is not None}, status == "TIMEOUT")


def reported_seconds(answer: Answer) -> float | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if 0 <= (seconds := float(answer.values["time"])) < math.inf:
            return seconds
    return None


PROTOCOLS = {
    "irace": WrapperProtocol(
        "{configuration_id} {instance_id} {seed} {instance} {cutoff} {parameters}",
        "--{name} {{}}",
        ("cost", "time"),
        _numbers,
    ),
    "paramils": WrapperProtocol(
        "{instance} {cutoff} 2147483647 {seed} {parameters}", "-{name} {{}}", ("time", "cost", "steps"), _result_line
    ),
    "aclib": WrapperProtocol(
        "--instance {instance} --cutoff {cutoff} --seed {seed} --config {parameters}",
        "-{name} {{}}",
        ("time", "cost", "steps"),
        _result_line,
    ),
}
