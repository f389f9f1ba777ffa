"""From a run to the one number that a study is about."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from tunewright.errors import InputError, TargetError
from tunewright.runs.instances import Instance
from tunewright.runs.outcome import Outcome, Status
from tunewright.runs.responses import UNNAMED, Response

PENALTY_CHECKS = 20


class Objective:
    """A response, or with `gap` the percentage by which it falls short of the instance's reference."""

    def __init__(self, name: str | None, response: Response, *, gap: bool) -> None:
        self._name = name  # If None, the first result names it.
        self.response = response
        self._gap, self._checked, self._worse_than_penalty = gap, 0, 0
        self._direction = 1 if self.response.goal == "min" else -1
        self.sign = 1 if gap else self._direction  # Turns a value into a cost.
        self.definition = [
            self._name,
            self.response.goal,
            self.response.measure,
            self.response.penalty,
            self.response.par,
            gap,
        ]

    @property
    def name(self) -> str:
        return self._name or UNNAMED

    @property
    def goal(self) -> Literal["min", "max"]:
        return "min" if self.sign > 0 else "max"

    @property
    def label(self) -> str:
        is_time = self.response.measure or self.response.par
        return self.name + (" gap (%)" if self._gap else " (s)" if is_time else "")

    def value(self, outcome: Outcome, instance: Instance) -> float | None:
        """None for a failure, unless the response declares a penalty."""
        if (
            outcome.ok
            and self.response.penalty is not None
            and not self.response.par
            and self._checked < PENALTY_CHECKS
        ):
            self._check_penalty(self.against(outcome, None) or 0.0, self.response.penalty)
        return self.against(outcome, instance.reference)

    def against(self, outcome: Outcome, reference: float | None) -> float | None:
        if not outcome.ok:
            value = self.response.penalty
            if self.response.par:  # It is for timeouts. With PAR-1, a crash would otherwise cost next to nothing.
                value = max(value or 0, *outcome.values.values(), 0) if outcome.status is Status.TIMEOUT else None
        elif self.response.measure:
            value = outcome.wall if self.response.measure == "wall" else outcome.cpu
        else:
            self._name = self._name or next(iter(outcome.values))
            if (value := outcome.values.get(self._name)) is None:
                raise TargetError(
                    f"the function returned {self._name!r} first in one run and {next(iter(outcome.values))!r} in "
                    "another; declare the responses, with the objective first"
                )
        if value is None or reference is None or not self._gap:
            return value
        return self._direction * 100 * (value - reference) / abs(reference)

    def cost(self, outcome: Outcome, instance: Instance) -> float:
        """What a tuner minimises."""
        value = self.value(outcome, instance)
        return math.inf if value is None else self.sign * value

    def _check_penalty(self, value: float, penalty: float) -> None:
        """A penalty that beats most real results would make failing the best thing to do."""
        self._checked += 1
        self._worse_than_penalty += self._direction * (value - penalty) > 0
        if self._worse_than_penalty > PENALTY_CHECKS / 4:
            raise InputError(
                f"penalty = {penalty:g} is better than runs that worked, such as {value:g}. It is in the units that "
                f"the target gives for {self.name}, not a gap, and must be a bad value. The runs so far are kept."
            )


@dataclass(frozen=True)
class Margin:
    """The difference too small to care about."""

    amount: float
    is_percentage: bool

    @classmethod
    def parse(cls, margin: float | str) -> Margin:
        text = margin.strip() if isinstance(margin, str) else ""
        try:
            amount = float(margin) if isinstance(margin, Real) else float(text.removesuffix("%"))
        except ValueError:
            amount = math.nan
        if isinstance(margin, bool) or not 0 <= amount < math.inf:
            raise InputError(
                f'margin = {margin!r}; expected a number that is not negative, or a percentage such as "1%"'
            )
        return cls(amount, text.endswith("%"))

    def in_units(self, baseline_mean: float) -> float:
        return self.amount * abs(baseline_mean) / 100 if self.is_percentage else self.amount
