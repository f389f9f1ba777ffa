"""Power transformations of a response, chosen by the method of Box and Cox (1964)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, exprel, stdtrit

from tunewright.errors import InputError
from tunewright.stats.experiment import Floats
from tunewright.stats.linear import Fit

POWERS = {"none": 1.0, "log": 0.0, "sqrt": 0.5, "inverse sqrt": -0.5, "inverse": -1.0, "square": 2.0}
TRANSFORMS = ("auto", *POWERS)
GRID = np.linspace(-3, 3, 61)
# A transformation makes every figure harder to read, so it takes more than the usual evidence.
ALPHA = 0.001


@dataclass(frozen=True)
class Transform:
    """y + `shift` to a power, 0 meaning the logarithm. A negative power changes the sign too, to keep the order."""

    power: float = 1.0
    shift: float = 0.0

    @classmethod
    def named(cls, name: str, y: Floats) -> Transform:
        if name != "none" and y.min() < 0:
            raise InputError(f"transform = {name!r} needs values that are not negative, but one is {y.min():g}")
        return cls(POWERS[name], 0.0 if name == "none" else _shift(y))

    @property
    def name(self) -> str:
        return next(name for name, power in POWERS.items() if power == self.power)

    def label(self, response: str) -> str:
        inner = f"{response} + {self.shift:.3g}" if self.shift else response
        patterns = {1: "{}", 0: "log({})", 0.5: "sqrt({})", -0.5: "-1/sqrt({})", -1: "-1/({})", 2: "({})^2"}
        return patterns[self.power].format(inner)

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y
        y = np.maximum(y + self.shift, 1e-100)  # A new run may fall below all that the choice was made on.
        return np.log(y) if self.power == 0 else math.copysign(1, self.power) * y**self.power

    def undo(self, z: Floats) -> Floats:
        if self.power == 1:
            return z
        size = np.maximum(z * math.copysign(1, self.power), 1e-100)
        return (np.exp(np.minimum(z, 700)) if self.power == 0 else size ** (1 / self.power)) - self.shift


@dataclass(frozen=True)
class BoxCox:
    """The most likely power with its 95% interval, and the profile log-likelihood at `powers`, less its maximum.

    `clear_gain` is the difference in log-likelihood that it takes to prefer one power to another.
    """

    power: float
    interval: tuple[float, float]
    shift: float
    powers: list[float]
    likelihood: list[float]
    clear_gain: float

    def choice(self) -> Transform:
        """No transformation unless it is clearly needed; then the logarithm if it will do, or the best simple power."""
        loss = {power: -float(np.interp(power, self.powers, self.likelihood)) for power in POWERS.values()}
        if loss[1] - min(loss.values()) < self.clear_gain:
            return Transform()
        return Transform(0.0 if loss[0] < self.clear_gain else min(loss, key=loss.__getitem__), self.shift)


def box_cox(fit: Fit) -> BoxCox | None:
    """None if the response has negative values or no residual. Zeros are shifted by half the least other value."""
    from scipy.optimize import brentq, minimize_scalar

    if fit.y.min() < 0 or fit.residual.df < 2 or fit.residual.ss <= fit.floor:
        return None
    shift = _shift(fit.y)
    logs = np.log(fit.y + shift)
    logs = np.clip(logs - logs.mean(), -100, 100)

    def likelihood(power: float) -> float:
        z = fit.experiment.within(logs * exprel(power * logs))
        return -len(z) / 2 * math.log(np.sum((z - fit.basis @ (fit.basis.T @ z)) ** 2) + 1e-300)

    profile = np.array([likelihood(power) for power in GRID])
    near = GRID[profile.argmax()]
    bounds = max(near - 0.1, GRID[0]), min(near + 0.1, GRID[-1])
    found = minimize_scalar(lambda power: -likelihood(power), bounds=bounds, method="bounded", options={"xatol": 1e-9})
    power, top = max((float(found.x), -float(found.fun)), (float(near), float(profile.max())), key=lambda at: at[1])
    cut = top - float(chdtri(1, 0.05)) / 2
    low, high = (
        float(end) if likelihood(end) >= cut else brentq(lambda at: likelihood(at) - cut, power, end)
        for end in GRID[[0, -1]]
    )
    df = fit.residual.df - 1  # With few of these, the usual chi-squared limit would call for needless transformations.
    gain = len(logs) / 2 * math.log1p(stdtrit(df, ALPHA / 2) ** 2 / df)
    return BoxCox(power, (low, high), shift, GRID.round(1).tolist(), (profile - top).tolist(), gain)


def _shift(y: Floats) -> float:
    return float(np.min(y[y > 0], initial=np.inf) / 2) if y.min() == 0 and y.max() > 0 else 0.0
