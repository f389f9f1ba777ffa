"""A fitted response surface: its predictions, its shape, and its equation in natural units."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tunewright.stats.experiment import Factor, Floats, Term, term_columns, term_name
from tunewright.stats.linear import Fit
from tunewright.stats.transforms import Transform

UNCHANGED = Transform()


@dataclass(frozen=True)
class Canonical:
    """The point where the surface is level, and its curvature along its principal axes, largest first."""

    kind: Literal["minimum", "maximum", "saddle"]
    coded: dict[str, float]
    natural: dict[str, float]
    predicted: float
    eigenvalues: list[float]


@dataclass(frozen=True)
class Surface:
    """A model without its data. It predicts for the average block."""

    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]
    intercept: float
    coefficients: tuple[float, ...]
    transform: Transform = UNCHANGED

    @classmethod
    def of(cls, fit: Fit, transform: Transform = UNCHANGED) -> Surface:
        """`transform` is the one that the fitted response has been through."""
        intercept = float(fit.block_levels.mean())
        return cls(fit.experiment.factors, tuple(fit.terms), intercept, tuple(fit.beta.tolist()), transform)

    def columns(self, x: Floats) -> Floats:
        return np.hstack([np.empty((len(x), 0)), *(term_columns(self.factors, x, term) for term in self.terms)])

    def fitted(self, x: Floats) -> Floats:
        """At rows of coded levels, on the transformed scale. A factor at NaN is averaged over."""
        return np.asarray(self.intercept + self.columns(x) @ np.array(self.coefficients))

    def predict(self, x: Floats) -> Floats:
        """The same in the response's own units."""
        return self.transform.undo(self.fitted(x))

    def without(self, names: Collection[str]) -> Surface:
        """Averaged over these factors."""
        widths = [term_columns(self.factors, np.zeros((1, len(self.factors))), term).shape[1] for term in self.terms]
        kept = [not set(term) & set(names) for term in self.terms]
        coefficients = tuple(itertools.compress(self.coefficients, np.repeat(kept, widths) if kept else ()))
        return replace(self, terms=tuple(itertools.compress(self.terms, kept)), coefficients=coefficients)

    def canonical(self) -> Canonical | None:
        """None unless the surface is a quadratic in numbers, bent along every axis."""
        factors = [each for each in self.factors if any(each.name in term for term in self.terms)]
        if not factors or any(each.is_categorical for each in factors) or max(map(len, self.terms)) != 2:
            return None
        names = [each.name for each in factors]
        slope, bend = np.zeros(len(names)), np.zeros((len(names), len(names)))
        for term, coefficient in zip(self.terms, self.coefficients, strict=True):
            (slope if len(term) == 1 else bend)[tuple(map(names.index, term))] += coefficient
        bend = (bend + bend.T) / 2
        eigenvalues = np.linalg.eigvalsh(bend)[::-1]
        if np.abs(eigenvalues).min() <= 1e-9 * np.abs(eigenvalues).max():
            return None
        point = np.linalg.solve(bend, -slope / 2)
        with np.errstate(over="ignore", invalid="ignore"):
            natural = {each.name: float(each.natural(at)) for each, at in zip(factors, point, strict=True)}
        return Canonical(
            kind="minimum" if eigenvalues[-1] > 0 else "maximum" if eigenvalues[0] < 0 else "saddle",
            coded=dict(zip(names, point.tolist(), strict=True)),
            natural=natural,
            predicted=float(self.transform.undo(self.intercept + slope @ point / 2)),
            eigenvalues=eigenvalues.tolist(),
        )

    def natural_coefficients(self) -> dict[str, float]:
        """The same equation in the factors' own units, or their logarithms. Listed factors stay coded."""
        if len(self.coefficients) != len(self.terms):
            return {}  # Some factor has a coefficient for each of its values, and no units.
        lines = {factor.name: _line(factor) for factor in self.factors}
        natural: dict[Term, float] = defaultdict(float, {(): self.intercept})
        for term, coefficient in zip(self.terms, self.coefficients, strict=True):
            for parts in itertools.product(*(lines[name] for name in term)):
                natural[tuple(name for name, _ in parts if name)] += coefficient * math.prod(size for _, size in parts)
        return {term_name(term) or "Intercept": value for term, value in natural.items()}


def _line(factor: Factor) -> list[tuple[str, float]]:
    """A coded level is the natural one times the first number, plus the second."""
    if factor.values:
        return [(factor.name, 1.0)]
    low, high = map(math.log if factor.log else float, (factor.low, factor.high))
    name = f"log({factor.name})" if factor.log else factor.name
    return [(name, 2 / (high - low)), *([("", -(high + low) / (high - low))] if high + low else [])]
