"""The numbers that a run yields, and how they are read from what a target prints or returns."""

from __future__ import annotations

import json
import math
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from tunewright.errors import InputError, one_of, suggest
from tunewright.runs.outcome import Status, UnusableResultError

UNNAMED = "cost"

COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Commas, colons and inner hyphens are taken in, so that "1,234", "0:07" or a date is refused and not read in part.
NUMBER_LIKE = re.compile(
    r"(?:(?<![\w.])|(?<=\.\.)(?!\.))(?<!\w-)[-+\u2212]?"
    r"(?:(?:\d|\.\d)(?:[.,:_-]?\d)*(?:\.?[ed][-+]?\d+)?|(?:nan|inf(?:inity)?)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Response:
    """One named result of a run. The first response of a study is its objective.

    With none of `pattern`, `json` and `measure`, it is the last number that a command prints, or what a function
    returns (under the response's name, if that is a dict).

    Parameters
    ----------
    goal
        Whether lower or higher is better.
    pattern
        A regular expression. Its last match gives the value: the first group, or the whole match.
    json
        A key. The last line of output that is a JSON object with this key gives the value.
    measure
        Have tunewright measure the run's wall time or CPU time, in seconds.
    stderr
        Read standard error in place of standard output.
    repeats
        False for a value that the seed does not fix, such as a time that the target reports itself.
    penalty
        The value that a failed run counts as. Without one, failures rank last and are reported apart.
    par
        Makes the objective a run time in seconds: a run that reaches the cutoff counts as so many cutoffs.
    """

    goal: Literal["min", "max"] = "min"
    pattern: str | None = None
    json: str | None = None
    measure: Literal["wall", "cpu"] | None = None
    stderr: bool = False
    repeats: bool = True
    penalty: float | None = None
    par: float | None = None

    def __post_init__(self) -> None:
        one_of("goal", self.goal, ("min", "max"))
        if self.measure is not None:
            one_of("measure", self.measure, ("wall", "cpu"))
        if sum(each is not None for each in (self.pattern, self.json, self.measure)) > 1:
            raise InputError("give only one of pattern, json and measure")
        if self.penalty is not None and not (isinstance(self.penalty, int | float) and math.isfinite(self.penalty)):
            raise InputError(f"penalty must be a finite number, not {self.penalty!r}")
        if self.par is not None and not (isinstance(self.par, int | float) and 1 <= self.par < math.inf):
            raise InputError(f"par = {self.par!r}; expected a number of at least 1, such as 10")
        if self.par is not None and self.goal != "min":
            raise InputError("par is for a run time, which is minimised")
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise InputError(f"pattern {self.pattern!r} is not a regular expression: {error}") from None

    @property
    def is_plain(self) -> bool:
        return not (self.pattern or self.json or self.measure)

    @property
    def source(self) -> str:
        """Where the value comes from, in words."""
        if self.measure:
            return f"measured {self.measure} time"
        what = f"JSON line with the key {self.json!r}" if self.json else "number"
        what = f"match of {self.pattern}" if self.pattern else what
        return f"the last {what} on standard {'error' if self.stderr else 'output'}"

    def find(self, text: str) -> Any:
        """This response as `text` last gives it, not yet checked to be a number; None if it is absent."""
        if self.pattern:
            for match in deque(re.finditer(self.pattern, text, re.MULTILINE), maxlen=1):
                return next((group for group in match.groups() if group is not None), match[0])
            return None
        for line in reversed(text.split("\n")):
            if self.json is None:
                if numbers := NUMBER_LIKE.findall(line):
                    return numbers[-1]
            elif line.lstrip().startswith("{") and self.json in (record := _json_object(line)):
                return "null" if record[self.json] is None else record[self.json]
        return None


Responses: TypeAlias = Mapping[str, Response]


def clean_output(data: bytes | bytearray) -> str:
    return COLOUR_CODE.sub("", data.decode("utf-8-sig", errors="replace")).replace("\r\n", "\n").replace("\r", "\n")


def printed_values(found: Mapping[str, Any], responses: Responses) -> dict[str, float]:
    """The values of the responses that a command must print, from what `Response.find` gave for each."""
    values = {}
    for name, response in responses.items():
        if not response.measure:
            if name not in found:
                raise UnusableResultError(Status.NO_OUTPUT, f"{name} should be {response.source}, but there is none")
            values[name] = finite(name, found[name])
    return values


def returned_values(result: Any, responses: Responses) -> dict[str, float]:
    """The values in what a function returned. With no declared responses, the first in a dict is the objective."""
    wanted = [name for name, response in responses.items() if not response.measure]
    if responses and not wanted:
        return {}
    if type(result) is float or not isinstance(result, Mapping):
        result = {wanted[0] if wanted else UNNAMED: result}
    elif not result:
        raise UnusableResultError(Status.NO_OUTPUT, "the function returned an empty dict")
    values = {}
    for name in wanted or [next(iter(result))]:
        if name not in result:
            raise UnusableResultError(Status.NO_OUTPUT, f"the function returned no {name!r}; {suggest(name, result)}")
        values[str(name)] = finite(name, result[name])
    if not wanted and len(result) > 1:
        values |= {str(k): float(v) for k, v in result.items() if _is_number(v) and math.isfinite(v)}
    return values


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0 and not isinstance(value, str | complex)


def finite(name: str, value: Any) -> float:
    try:
        # Fortran writes 1.5D+03, and some locales have their own minus sign.
        number = float(value.lower().replace("d", "e").replace("\u2212", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        raise UnusableResultError(Status.NO_OUTPUT, f"{name} is {value!r:.80}, which is not a plain number") from None
    if not math.isfinite(number):
        raise UnusableResultError(Status.NOT_FINITE, f"{name} is {number}")
    return number


def _json_object(line: str) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record
