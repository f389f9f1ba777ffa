"""A box in a space: which parameters vary, between which levels, and what the others are held at."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunewright.errors import InputError, suggest
from tunewright.space import Config, Ordinal, Space
from tunewright.space.coding import Points
from tunewright.space.parameters import NO_DEFAULT, Listed
from tunewright.space.slots import Slot
from tunewright.stats.experiment import Factor, Floats, Term

REPAIRS = 60


class Placed(NamedTuple):
    """Coded rows as they can really be run: rounded to possible values, and NaN where a factor is inactive."""

    x: Floats
    points: Points
    allowed: NDArray[np.bool_]


@dataclass(frozen=True)
class Region:
    """The levels of a parameter whose bounds name others are shares of its range, from 0 to 1."""

    space: Space
    factors: tuple[Factor, ...]
    fixed: Config

    @classmethod
    def of(cls, space: Space, names: Sequence[str] | None = None, levels: Mapping[str, Any] | None = None) -> Region:
        """The named parameters, or all that can vary, over their whole ranges unless `levels` narrows them."""
        for name in [*(names or ()), *(levels or {})]:
            if name not in space.parameters:
                raise InputError(f"{name!r} is not a parameter; {suggest(name, space.names)}")
        slots = [slot for slot in space.coding.columns if not names or slot.name in names]
        factors = [factor for slot in slots if (factor := _factor(slot, (levels or {}).get(slot.name)))]
        if not factors:
            raise InputError("no parameter has more than one possible value, so there is nothing to vary")
        defaults = {name: each.default for name, each in space.parameters.items() if each.default is not NO_DEFAULT}
        region = cls(space, tuple(factors), defaults | space.baseline)._feasible()
        if names:
            x = region.place(np.random.default_rng(0).uniform(-1.1, 1.1, (2_000, len(factors))).clip(-1, 1)).x
            for slot in itertools.compress(region._slots, (np.isnan(column).all() for column in x.T)):
                raise InputError(
                    f"{slot.name} would have no effect: it needs {slot.requirement}; name that as a factor too"
                )
        return region

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @property
    def nested(self) -> list[Term]:
        """Each conditional parameter with each that decides whether it is active."""
        ancestors: dict[str, set[str]] = {}
        for slot in self.space.coding.slots:
            deciding = set(slot.when.names if slot.when else ())
            ancestors[slot.name] = deciding.union(*(ancestors[name] for name in slot.parents))
        return [(child, parent) for child, parents in ancestors.items() for parent in sorted(parents)]

    def place(self, x: Floats) -> Placed:
        coding, x = self.space.coding, np.nan_to_num(x)
        cube = np.full((len(x), len(coding.columns)), 0.5)
        for factor, slot, coded in zip(self.factors, self._slots, x.T, strict=True):
            if isinstance(parameter := slot.parameter, Listed):
                codes = np.array([parameter.code(value) for value in factor.values], dtype=float)
                cube[:, slot.column] = parameter.encode(codes[factor.natural(coded).astype(int)])
            else:
                low, high = _span(factor, slot)
                cube[:, slot.column] = low + (coded + 1) / 2 * (high - low)
        points, allowed = coding.place(cube, {k: v for k, v in self.fixed.items() if k not in self.names})
        return Placed(self.code(points), points, allowed)

    def code(self, points: Points) -> Floats:
        """A number outside the levels lies beyond -1 or +1. A listed value that is not among them is infinite."""
        x = np.empty((len(points), len(self.factors)))
        for at, (factor, slot) in enumerate(zip(self.factors, self._slots, strict=True)):
            codes = points.codes[:, slot.column]
            if isinstance(parameter := slot.parameter, Listed):
                table = np.full(len(parameter.values), np.inf)
                table[[int(parameter.code(value)) for value in factor.values]] = factor.code(factor.values)
                x[:, at] = np.where(np.isnan(codes), np.nan, table[np.nan_to_num(codes).astype(int)])
            else:
                low, high = _span(factor, slot)
                coded = 2 * (points.cube[:, slot.column] - low) / (high - low) - 1
                x[:, at] = coded.round(4) + 0.0  # Values are rounded for the command line; the centre is still 0.
        return x

    def config(self, point: Floats) -> Config | None:
        placed = self.place(point[None])
        return placed.points.configs()[0] if placed.allowed[0] else None

    def runnable(self, x: Floats, rng: np.random.Generator) -> list[Config]:
        """The rows as configurations. In a forbidden one, as few factors as will do move to another of their levels.

        Keeping to the low, middle and high levels means that a quadratic still describes each factor exactly, so the
        move cannot make an idle factor look active. Only if that fails is any value tried, and then the row dropped.
        """
        x, allowed, ruled = x.copy(), self.place(x).allowed, self._ruled
        for attempt in range(REPAIRS if ruled else 0):
            if not len(rows := np.flatnonzero(~allowed)):
                break
            tried = x[rows]
            for column in rng.choice(ruled, (1 + attempt // 8, len(rows))):
                levels = rng.uniform(-1, 1, len(rows))
                keeps_to_levels = np.array([self.factors[at].ordered for at in column]) & (attempt < REPAIRS / 2)
                tried[np.arange(len(rows)), column] = np.where(keeps_to_levels, np.rint(1.5 * levels), levels)
            mended = self.place(tried).allowed
            x[rows[mended]], allowed[rows[mended]] = tried[mended], True
        return self.place(x[allowed]).points.configs()

    def within(self, name: str, low: float, high: float) -> Factor:
        """The factor between two coded levels of this region, moved outward to values that it can take."""
        at = self.names.index(name)
        factor, slot = self.factors[at], self._slots[at]
        if factor.values:
            start, end = (np.array([low, high]) + 1) / 2 * (len(factor.values) - 1)
            return replace(factor, values=factor.values[int(start + 1e-6) : int(np.ceil(end - 1e-6)) + 1])
        ends = factor.natural(np.array([low, high]))
        # Levels end up in papers, so they get no more digits than the width calls for.
        scales = ends / 2 if factor.log else np.full(2, np.ptp(ends))
        places = 1 - np.floor(np.log10(np.maximum(np.minimum(scales, np.ptp(ends)), 1e-300)))
        rounded = [round(float(end), int(digits)) for end, digits in zip(ends, places, strict=True)]
        ends = np.where(np.abs([low, high]) < 1 - 1e-9, rounded, ends)
        if not slot.bound_parents:
            assert not isinstance(slot.parameter, Listed)
            bounds, step = slot.range({}), slot.parameter.spacing
            unit = slot.parameter.encode(np.clip(ends + np.array([-0.499, 0.499]) * step, *bounds), *bounds)
            ends = slot.parameter.decode(unit, *bounds)
        return replace(factor, low=float(ends[0]), high=float(ends[1]))

    def count(self, factor: Factor) -> float:
        """How many values the factor can take."""
        slot = self._slots[self.names.index(factor.name)]
        if isinstance(slot.parameter, Listed):
            return len(factor.values)
        continuous = slot.bound_parents or not slot.parameter.spacing
        return np.inf if continuous else float(slot.parameter.count(factor.low, factor.high))

    @property
    def _slots(self) -> list[Slot]:
        columns = {slot.name: slot for slot in self.space.coding.columns}
        return [columns[factor.name] for factor in self.factors]

    @property
    def _ruled(self) -> list[int]:
        """The factors that can make a configuration impossible."""
        coding = self.space.coding
        named = {name for rule in coding.forbidden for name in rule.names}
        for slot in reversed(coding.slots):
            named.update(slot.parents if slot.name in named else slot.bound_parents)
        return [at for at, name in enumerate(self.names) if name in named]

    def _feasible(self) -> Region:
        """Without the ends of a range, or the values, that are forbidden whatever the other factors are."""
        factors, rng = list(self.factors), np.random.default_rng(0)
        for at in self._ruled:
            factor = factors[at]
            levels = np.linspace(-1, 1, len(factor.values) or 41)
            x = np.clip(rng.uniform(-2, 2, (40 * len(levels), len(factors))), -1, 1)
            x[:, at] = np.repeat(levels, 40)
            placed = self.place(x)
            possible = np.unique(placed.x[placed.allowed & ~np.isnan(placed.x[:, at]), at])
            if len(possible) > 1 and factor.values:
                factors[at] = replace(factor, values=tuple(map(factor.value, possible)))
            elif len(possible) > 1 and (possible[0] > -0.95 or possible[-1] < 0.95):
                factors[at] = self.within(factor.name, *np.clip(possible[[0, -1]], -1, 1))
        return replace(self, factors=tuple(factors))


def _span(factor: Factor, slot: Slot) -> Floats:
    """Where the levels lie in the parameter's own range, from 0 to 1."""
    assert not isinstance(slot.parameter, Listed)
    ends = np.array([factor.low, factor.high], dtype=float)
    return ends if slot.bound_parents else slot.parameter.encode(ends, *slot.range({}))


def _factor(slot: Slot, levels: Any) -> Factor | None:
    name, parameter = slot.name, slot.parameter
    if levels is not None and (isinstance(levels, str) or not isinstance(levels, Sequence) or len(set(levels)) < 2):
        raise InputError(f"the levels of {name} must be two different values, such as (0.1, 2), not {levels!r}")
    if isinstance(parameter, Listed):
        places = sorted({int(parameter.code(parameter.accept(each, name))) for each in levels or parameter.values})
        ordered = isinstance(parameter, Ordinal)
        values = tuple(map(parameter.value, range(places[0], places[-1] + 1) if ordered else places))
        return Factor(name, values=values, ordered=ordered) if len(values) > 1 else None
    if slot.bound_parents:
        if levels:
            raise InputError(f"{name} takes its range from other parameters, so it cannot be given levels")
        return Factor(name, 0.0, 1.0)
    if levels and len(levels) != 2:
        raise InputError(f"{name} is a number, so it takes a low and a high level, not {levels!r}")
    bounds = slot.range({})
    low, high = sorted(slot.accept(each, {}) for each in levels) if levels else bounds
    if parameter.step and not levels:
        high = parameter.value(parameter.decode(np.ones(1), *bounds)[0])
    return Factor(name, float(low), float(high), parameter.log) if low < high else None
