"""The ZDT and DTLZ test problems, on variables from 0 to 1. All objectives are minimised."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tunewright import InputError

Floats = NDArray[np.float64]

VARIABLES = {
    "zdt1": 30,
    "zdt2": 30,
    "zdt3": 30,
    "zdt4": 10,
    "zdt6": 10,
    "dtlz1": 7,
    "dtlz2": 12,
    "dtlz4": 12,
    "dtlz7": 22,
}


@dataclass(frozen=True)
class Problem:
    """ZDT problems have two objectives, and DTLZ problems here have three.

    >>> Problem("zdt1", 3)(np.array([[0.25, 0, 0]])).tolist()
    [[0.25, 0.5]]
    """

    name: str
    variables: int = 0

    def __post_init__(self) -> None:
        if self.name not in VARIABLES:
            raise InputError(f"{self.name!r} is not a known problem; expected one of {', '.join(VARIABLES)}")
        object.__setattr__(self, "variables", self.variables or VARIABLES[self.name])
        if not 3 <= self.variables <= 10_000:
            raise InputError(f"variables = {self.variables}; expected from 3 to 10,000")

    def __call__(self, x: Floats) -> Floats:
        """One row of objectives for each row of `x`."""
        return self._zdt(x[:, 0], x[:, 1:]) if self.name.startswith("zdt") else self._dtlz(x[:, :2], x[:, 2:])

    def _zdt(self, first: Floats, rest: Floats) -> Floats:
        g = 1 + 9 * rest.mean(axis=1)
        if self.name == "zdt4":
            wide = 10 * rest - 5
            g = 1 + np.sum(10 + wide**2 - 10 * np.cos(4 * np.pi * wide), axis=1)
        elif self.name == "zdt6":
            first, g = 1 - np.exp(-4 * first) * np.sin(6 * np.pi * first) ** 6, 1 + 9 * rest.mean(axis=1) ** 0.25
        shape = 1 - (first / g) ** (2 if self.name in ("zdt2", "zdt6") else 0.5)
        return np.column_stack([first, g * shape - (self.name == "zdt3") * first * np.sin(10 * np.pi * first)])

    def _dtlz(self, place: Floats, rest: Floats) -> Floats:
        if self.name == "dtlz7":
            g = 2 + 9 * rest.mean(axis=1)
            return np.column_stack([place, 3 * g - np.sum(place * (1 + np.sin(3 * np.pi * place)), axis=1)])
        if self.name == "dtlz1":
            radius = 0.5 + 50 * np.sum(1 + (rest - 0.5) ** 2 - np.cos(20 * np.pi * (rest - 0.5)), axis=1)
            along, across = place.T, 1 - place.T
        else:
            radius, angles = (
                1 + np.sum((rest - 0.5) ** 2, axis=1),
                place.T ** (100 if self.name == "dtlz4" else 1) * np.pi / 2,
            )
            along, across = np.cos(angles), np.sin(angles)
        return np.asarray(radius[:, None] * np.column_stack([along[0] * along[1], along[0] * across[1], across[0]]))
