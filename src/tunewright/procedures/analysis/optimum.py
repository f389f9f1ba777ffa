"""What to aim for, and where fitted surfaces say that it is reached."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from tunewright.errors import InputError, suggest
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.results.experiments import Analysis, RunTable
from tunewright.space import Config
from tunewright.space.coding import Points
from tunewright.stats.desirability import Desire, desirability, maximise
from tunewright.stats.experiment import Floats

Wishes: TypeAlias = Mapping[str, Sequence[float] | None]

TOLERATED_RISK = 0.03
PENALTY = 10.0  # In multiples of the score's whole range.


def read_wishes(desire: Wishes | Sequence[str] | None) -> dict[str, list[float] | None]:
    """Responses by name, each with its worst and best value, a lower limit, target and upper limit, or None."""
    names = [desire] if isinstance(desire, str) else desire or ()
    wishes = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names)
    for name, ends in wishes.items():
        if ends is not None:
            if not isinstance(ends, Sequence) or len(ends) not in (2, 3) or not all(isinstance(n, Real) for n in ends):
                raise InputError(f"desire: {name} = {ends!r}; expected (worst, best), or (lowest, target, highest)")
            Desire(*ends)
    return {name: ends and list(map(float, ends)) for name, ends in wishes.items()}  # type: ignore[misc]


def check_wishes(wishes: Wishes, goals: Mapping[str, str | None]) -> None:
    """`goals` has every response, with its direction where one was declared."""
    for name, ends in wishes.items():
        if name not in goals:
            raise InputError(f"desire names {name!r}, which is not a response; {suggest(name, goals)}")
        if ends and len(ends) == 2 and goals[name] not in (None, "max" if ends[1] > ends[0] else "min"):
            raise InputError(
                f"the goal of {name} is {goals[name]}, so its desire is {ends[1]:g}:{ends[0]:g}, worst first"
            )


@dataclass(frozen=True)
class Aim:
    """The objective alone, or with `desires`, their overall desirability."""

    objective: str
    goal: str
    desires: dict[str, Desire]

    @classmethod
    def of(cls, table: RunTable, analyses: Mapping[str, Analysis], wishes: Wishes) -> Aim:
        """A response without limits is worth 0 at its worst prediction for these runs, and 1 at its best."""
        check_wishes(wishes, dict.fromkeys(table.responses))
        desires = {}
        for name, ends in wishes.items():
            if name in analyses:
                predicted = analyses[name].surface.predict(table.experiment().x)
                span = sorted((float(predicted.min()), float(predicted.max())), reverse=table.goals[name] == "min")
                if ends or span[0] != span[1]:
                    desires[name] = Desire(*ends or span)
        objective = next(iter(table.responses))
        return cls(objective, table.goals[objective], desires)

    @property
    def responses(self) -> list[str]:
        return list(self.desires) or [self.objective]

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """Higher is better."""
        if self.desires:
            return desirability(list(self.desires.values()), [values[name] for name in self.desires])
        return values[self.objective] * (-1 if self.goal == "min" else 1)

    def expected(self, analyses: Mapping[str, Analysis], x: Floats) -> Floats:
        """The score at coded points. Alone, the objective stays on its model's scale, where nothing overflows."""
        surfaces = {name: analyses[name].surface for name in self.responses}
        return self.score({name: (s.predict if self.desires else s.fitted)(x) for name, s in surfaces.items()})


@dataclass(frozen=True)
class Forecast:
    """The surfaces fitted in a region."""

    region: Region
    table: RunTable
    analyses: dict[str, Analysis]
    failures: Analysis | None

    def code(self, points: Points, at: Mapping[str, float] | None = None) -> Floats:
        """Properties of the instances are averaged over, apart from those that `at` gives a coded level."""
        facts = [np.full(len(points), (at or {}).get(name, np.nan)) for name in self.table.properties]
        return np.column_stack([np.clip(self.region.code(points), -1, 1), *facts])

    def coded(self, *configs: Config) -> Floats:
        return self.code(self.region.space.coding.encode(configs))

    def predict(self, config: Config) -> dict[str, float]:
        return {name: float(each.surface.predict(self.coded(config))[0]) for name, each in self.analyses.items()}

    def best(self, aim: Aim, within: Region, at: Mapping[str, float] | None = None) -> Config | None:
        """The best allowed setting of the factors of `within`, away from where runs are expected to fail."""

        def judge(x: Floats) -> tuple[Floats, Floats, Any]:
            placed = within.place(x)
            coded = self.code(placed.points, at)
            risk = self.failures.surface.fitted(coded) if self.failures else np.zeros(len(x))
            return aim.expected(self.analyses, coded), risk, placed.allowed

        scores, risks, _ = judge(np.random.default_rng(0).uniform(-1, 1, (500, len(within.factors))))
        penalty, least_risk = PENALTY * (np.ptp(scores) or 1), max(risks.min(), 0) + TOLERATED_RISK

        def score(x: Floats) -> Floats:
            scores, risks, allowed = judge(x)
            return np.asarray(scores - penalty * (np.maximum(risks - least_risk, 0) + 2 * ~allowed))

        return within.config(best_point(score, len(within.factors)))


def best_point(score: Callable[[Floats], Floats], factors: int) -> Floats:
    """A factor that makes no difference is left at the centre."""
    point = maximise(score, factors, tolerance=1e-7)
    for at in range(factors):
        centred = np.where(np.arange(factors) == at, 0, point)
        if np.diff(score(np.array([point, centred])))[0] >= 0:
            point = centred
    return point
