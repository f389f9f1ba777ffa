"""Configurations as points of the unit cube, many at a time: the form in which methods sample and model them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunewright.errors import InputError
from tunewright.space.configs import Config
from tunewright.space.expressions import Expression
from tunewright.space.parameters import Choice, Component, Floats, Listed
from tunewright.space.slots import Slot

MOST_REJECTIONS = 200_000
RAREST = 2_000  # Sampling needs one draw in so many to be allowed.


@dataclass(frozen=True)
class Points:
    """Valid configurations, one a row and one parameter a column. An inactive parameter is NaN."""

    coding: Coding
    cube: Floats  # Positions from 0 to 1.
    codes: Floats  # The number itself, or the index of a listed value.

    def __len__(self) -> int:
        return len(self.cube)

    def __getitem__(self, rows: Any) -> Points:
        return Points(self.coding, self.cube[rows], self.codes[rows])

    def __add__(self, other: Points) -> Points:
        return Points(self.coding, np.vstack([self.cube, other.cube]), np.vstack([self.codes, other.codes]))

    def configs(self) -> list[Config]:
        return [_config(self.coding.columns, row) for row in self.codes.tolist()]

    @property
    def spans(self) -> Floats:
        """How much of each parameter's range the points cover; not positive if it never varies."""
        return np.asarray(np.fmax.reduce(self.cube, initial=0) - np.fmin.reduce(self.cube, initial=1))

    def filled(self, rng: np.random.Generator) -> Floats:
        """The cube, with a random position for each inactive parameter."""
        return np.where(np.isnan(self.cube), rng.random(self.cube.shape), self.cube)

    def distinct(self) -> Points:
        """The first row of each configuration, in order."""
        first: dict[bytes, int] = {}
        for index, row in enumerate(np.nan_to_num(self.codes, nan=np.inf)):
            first.setdefault(row.tobytes(), index)
        return self[list(first.values())]


class Coding:
    def __init__(self, slots: list[Slot], forbidden: list[Expression]) -> None:
        self.slots = slots  # Parents come before their children.
        self.forbidden = forbidden
        self.columns = sorted(slots, key=lambda slot: slot.column)
        self._named = {slot.name: slot for slot in slots}
        # The number of values of each parameter that has no order, else 0.
        self.levels = np.array(
            [len(s.parameter.values) if isinstance(s.parameter, Choice | Component) else 0 for s in self.columns]
        )

    def decode(self, cube: Floats) -> Points:
        """The configuration at each row of `cube`. Forbidden rows are dropped."""
        points, allowed = self.place(cube, {})
        return points[allowed]

    def place(self, cube: Floats, fixed: Config) -> tuple[Points, NDArray[np.bool_]]:
        """Every row of `cube`, and whether it is allowed. A `fixed` value holds wherever its bounds permit."""
        return self._resolve(np.clip(cube, 0, 1), np.tile(self._codes([fixed]), (len(cube), 1)))

    def fit_in(self, configs: Sequence[Config]) -> tuple[Points, NDArray[np.bool_]]:
        """As `place`, with a row for each of these. A value that one needs and lacks is the middle of its range."""
        return self._resolve(np.full((len(configs), len(self.columns)), 0.5), self._codes(configs))

    def encode(self, configs: Sequence[Config]) -> Points:
        """Valid configurations as points."""
        points, allowed = self._resolve(None, self._codes(configs))
        return points[allowed]

    def sample(self, count: int, rng: np.random.Generator) -> Points:
        """Uniform draws. Asking for more only extends the list."""
        found, drawn = self.decode(rng.random((count, len(self.slots)))), count
        while len(found) < count:
            if drawn > MOST_REJECTIONS and len(found) * RAREST < drawn:
                rules = "".join(f", {rule.text!r}" for rule in self.forbidden)
                few = f"only {len(found)}" if len(found) else "none"
                raise InputError(f"{few} of {drawn:,} random configurations satisfied the bounds and rules{rules}")
            more = min(max(drawn, 64), 50_000)
            found, drawn = found + self.decode(rng.random((more, len(self.slots)))), drawn + more
        return found[:count]

    def latin_hypercube(self, count: int, rng: np.random.Generator) -> Points:
        """Draws that cover each parameter's range evenly. Uniform ones replace those that are forbidden."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self.slots), 1)), axis=1).T
        found = self.decode((strata + rng.random(strata.shape)) / max(count, 1))
        return found + self.sample(count - len(found), rng)

    def every(self, most: int) -> list[Config] | None:
        """All valid configurations, or None if the space holds more than about `most`."""
        configs: list[Config] = [{}]
        for slot in self.slots:
            grown: list[Config] = []
            for config in configs:
                if not slot.is_active(config):
                    grown.append(config)
                elif (options := slot.options(config, most)) is None or len(grown) + len(options) > most:
                    return None
                else:
                    grown += [config | {slot.name: option} for option in options]
            configs = [c for c in grown if not any(rule.evaluate(c) for rule in self.forbidden)]
        return self.encode(configs).configs()

    def _codes(self, configs: Sequence[Config]) -> Floats:
        codes = [[s.parameter.code(c[s.name]) if s.name in c else np.nan for s in self.columns] for c in configs]
        return np.array(codes, dtype=float).reshape(-1, len(self.columns))

    def _resolve(self, cube: Floats | None, codes: Floats) -> tuple[Points, NDArray[np.bool_]]:
        """Fill the gaps in `codes` from `cube` if there is one, then find where each value lies in its range."""
        positions = np.full(codes.shape, np.nan)
        allowed = np.ones(len(codes), dtype=bool)
        for slot in self.slots:
            parameter, column = slot.parameter, slot.column
            rows = self._active(slot, codes)
            bounds: list[Any] = []
            if not isinstance(parameter, Listed):
                low, high = parameter.tighten(*(self._evaluate(each, codes) for each in slot.bounds))
                with np.errstate(invalid="ignore"):
                    possible = (low <= high) & np.isfinite(high - low) & ((low > 0) | (not parameter.log))
                allowed &= possible | ~rows
                rows &= possible
                bounds = [each[rows] if np.ndim(each) else each for each in (low, high)]
            if cube is not None:
                given, unit = codes[rows, column], cube[rows, column]
                holds = ~np.isnan(given)
                if slot.bound_parents and holds.any():  # Else the nearest value that the bounds allow.
                    unit = np.where(holds, parameter.encode(np.clip(given, *bounds), *bounds), unit)
                    holds &= (bounds[0] <= given) & (given <= bounds[1]) & (not getattr(parameter, "step", None))
                codes[:, column] = np.nan
                codes[rows, column] = np.where(holds, given, parameter.decode(unit, *bounds))
            positions[rows, column] = parameter.encode(codes[rows, column], *bounds)
        for rule in self.forbidden:
            allowed &= self._evaluate(rule, codes) != 1
        return Points(self, positions, codes), allowed

    def _active(self, slot: Slot, codes: Floats) -> NDArray[np.bool_]:
        active = np.ones(len(codes), dtype=bool)
        if slot.when:
            active &= self._evaluate(slot.when, codes) == 1
        for name in slot.bound_parents:
            active &= ~np.isnan(codes[:, self._named[name].column])
        return active

    def _evaluate(self, expression: Expression | float, codes: Floats) -> Any:
        """One number a row, NaN where unknown. Rows that agree on the named parameters share an evaluation."""
        if not isinstance(expression, Expression):
            return expression
        slots = [self._named[name] for name in expression.names]
        rows = list(map(tuple, np.nan_to_num(codes[:, [slot.column for slot in slots]], nan=np.inf).tolist()))
        results = {row: expression.evaluate(_config(slots, row)) for row in set(rows)}
        return np.array([results[row] for row in rows], dtype=float)


def _config(slots: Sequence[Slot], codes: Sequence[float]) -> Config:
    return {slot.name: slot.parameter.value(code) for slot, code in zip(slots, codes, strict=True) if code < np.inf}
