"""Trading several responses against each other (Derringer and Suich 1980), and searching a surface for its best."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunewright.errors import InputError
from tunewright.stats.experiment import Floats


@dataclass(frozen=True)
class Desire:
    """A response is worth 0 at `worst` and 1 at `best`, in a straight line. Beyond `best` it stays at 1.

    With `other_worst`, `best` is a target, and the worth falls to 0 again on its far side.

    >>> Desire(worst=10, best=2).worth(np.array([12, 4, 0])).tolist()
    [0.0, 0.75, 1.0]
    """

    worst: float
    best: float
    other_worst: float | None = None

    def __post_init__(self) -> None:
        ends = [each for each in (self.worst, self.best, self.other_worst) if each is not None]
        steps = np.diff(ends)
        if not np.all(np.isfinite(ends)) or not (np.all(steps > 0) or np.all(steps < 0)):
            raise InputError(
                f"{ends} is not a desire; give worst and best, or a lower limit, a target and an upper one"
            )

    def worth(self, values: Floats) -> Floats:
        return np.maximum(self.progress(values), 0)

    def progress(self, values: Floats) -> Floats:
        """The worth, carried on below 0."""
        ends = [each for each in (self.worst, self.other_worst) if each is not None]
        return np.asarray(np.minimum(np.min([(values - end) / (self.best - end) for end in ends], axis=0), 1))


def desirability(desires: Sequence[Desire], values: Sequence[Floats]) -> Floats:
    """The geometric mean of the worths. Where that is 0, the summed shortfall instead, so a search has a slope."""
    progress = np.array([desire.progress(each) for desire, each in zip(desires, values, strict=True)])
    return np.asarray(np.maximum(progress, 0).prod(axis=0) ** (1 / len(desires)) + np.minimum(progress, 0).sum(axis=0))


def maximise(score: Callable[[Floats], Floats], factors: int, *, tolerance: float = 1e-6) -> Floats:
    """The point of the coded cube with the highest score. `score` takes many points at once, one a row.

    Differential evolution copes with the kinks of desirability, with saddles and with forbidden patches.
    """
    from scipy import optimize

    rng = np.random.default_rng(0)
    start = rng.uniform(-1, 1, (min(40 + 15 * factors, 300), factors))
    start[0] = 0
    start[1::4] = np.sign(start[1::4])
    evolve: Callable[..., Any] = optimize.differential_evolution  # Its stubs do not know the vectorised form.
    found = evolve(
        lambda points: -score(np.clip(points.T, -1, 1)),
        [(-1.2, 1.2)] * factors,  # The margin is clipped away, so that an optimum on the edge is hit exactly.
        init=start,
        maxiter=400,
        tol=0,
        atol=tolerance * float(np.subtract(*np.quantile(score(start), [0.95, 0.05], method="nearest"))),
        polish=False,
        vectorized=True,
        updating="deferred",
        seed=rng,
    )
    return np.asarray(np.clip(found.x, -1, 1))
