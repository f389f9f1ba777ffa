"""The five kinds of parameter."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tunewright.errors import InputError, suggest, whole

Floats: TypeAlias = NDArray[np.float64]
Bound: TypeAlias = float | Floats

LARGEST_INTEGER = 2**53
SIGNIFICANT_DIGITS = 6
GRID_TOLERANCE = 1e-9


class Missing(Enum):
    """Marks an absent default, since None may be the value of a choice."""

    NO_DEFAULT = "no default"

    def __repr__(self) -> str:
        return "unset"


NO_DEFAULT = Missing.NO_DEFAULT


@dataclass(frozen=True)
class Parameter:
    """What every kind of parameter takes, by keyword.

    Parameters
    ----------
    default
        The value in the baseline. Without one, the centre of the range stands in.
    when
        A condition on other parameters. While it does not hold, this one is left out of the configuration.
    flag
        How a command receives the value, such as ``"--heat={}"``, or one flag for each of the listed values.
    off
        The value at which it does nothing, such as 0 for a rate. It then counts as a component.
    """

    _: KW_ONLY
    default: Any = NO_DEFAULT
    when: str | None = None
    flag: str | Sequence[str] | None = None
    off: Any = NO_DEFAULT

    @property
    def spelt(self) -> str:
        """As one would type it. The repr must stay as it is, since stored questions are known by it."""
        given = [(each, getattr(self, each.name)) for each in fields(self) if each.init]
        positional = [repr(value) for each, value in given if not each.kw_only]
        named = [f"{each.name}={value!r}" for each, value in given if each.kw_only and value is not each.default]
        return f"{type(self).__name__}({', '.join(positional + named)})"

    def _accept_own(self, accept: Callable[[Any, str], Any]) -> None:
        for name, label in (("default", "the default"), ("off", "off")):
            if getattr(self, name) is not NO_DEFAULT:
                object.__setattr__(self, name, accept(getattr(self, name), label))


@dataclass(frozen=True)
class Numeric(Parameter):
    """A closed range of numbers. A bound given as text is an expression on other parameters."""

    low: float | str
    high: float | str
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    digits: int | None = None

    def __post_init__(self) -> None:
        if self.digits is not None:
            whole("digits", self.digits, 1, 15)
        for name in ("low", "high", "step"):
            value = getattr(self, name)
            if not (value is None if name == "step" else isinstance(value, str)):
                object.__setattr__(self, name, self._number(value, name))
        if self.step is not None and self.step <= 0:
            raise InputError(f"step must be positive, not {self.step}")
        if self.log and not isinstance(self.low, str) and self.low <= 0:
            raise InputError(f"a log scale needs a positive lower bound, not {self.low}")
        if not isinstance(self.low, str) and not isinstance(self.high, str):
            if self.low > self.high:
                raise InputError(f"the lower bound {self.low} is above the upper bound {self.high}")
            if not math.isfinite(self.high - self.low):
                raise InputError(f"the range from {self.low} to {self.high} is too wide to compute with")
            bounds = self.low, self.high
            self._accept_own(lambda value, label: self.accept(value, *bounds, label))
        elif self.off is not NO_DEFAULT:
            raise InputError("off needs fixed bounds, so that it is always possible")

    @property
    def spacing(self) -> float:
        """The distance between neighbouring values; 0 for a continuous range."""
        return self.step or 0

    def value(self, code: float) -> Any:
        """The value that a configuration holds for a number from `decode`."""
        return code

    def code(self, value: Any) -> float:
        return float(value)

    def tighten(self, low: Any, high: Any) -> tuple[Any, Any]:
        """The bounds that apply, given those that expressions computed."""
        return low, high

    def accept(self, value: Any, low: float, high: float, label: str) -> Any:
        """Return `value` in its standard form, or say why it is out of range."""
        number = self._number(value, label)
        if not low <= number <= high:
            raise InputError(f"{label} = {value!r} lies outside [{low}, {high}]")
        if self.step:
            steps = (number - low) / self.step
            if abs(steps - round(steps)) > GRID_TOLERANCE + 1e-15 * (abs(number) + abs(low)) / self.step:
                raise InputError(f"{label} = {value!r} is not {low} plus a multiple of the step {self.step}")
            return self.value(float(self._on_grid(round(steps), low, high)))
        return number

    def count(self, low: Bound, high: Bound) -> Any:
        """How many values the range holds; it must have a spacing."""
        return np.floor((high - low) / self.spacing + GRID_TOLERANCE) + 1

    def decode(self, unit: Floats, low: Bound, high: Bound) -> Floats:
        """The values that lie a fraction `unit` of the way through the range."""
        start, end = self._span(low, high)
        raw = start + unit * (end - start)
        if self.log:
            raw = np.exp(raw)
        if self.spacing:
            return self._on_grid(np.clip(np.rint((raw - low) / self.spacing), 0, self.count(low, high) - 1), low, high)
        # Rounding keeps command lines readable; the digits are counted within the range, so a narrow one stays fine.
        width = np.minimum(raw, high - low) if self.log else np.subtract(high, low)
        places = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.maximum(width, 1e-290)))
        places = np.minimum(places, self.digits or np.inf)
        scale = 10.0 ** np.abs(places)
        with np.errstate(over="ignore"):
            rounded = np.where(places >= 0, np.rint(raw * scale) / scale, np.rint(raw / scale) * scale)
        return np.asarray(np.clip(rounded, low, high) + 0.0)

    def encode(self, codes: Floats, low: Bound, high: Bound) -> Floats:
        """The inverse of `decode`."""
        start, end = self._span(low, high)
        position = (np.log(codes) if self.log else codes) - start
        return np.where(end > start, position / np.maximum(end - start, 1e-300), 0.5)

    def _span(self, low: Bound, high: Bound) -> tuple[Any, Any]:
        # Half a step beyond each end gives the end values as large a share as the others.
        start, end = low, high
        if self.spacing:
            start, end = low - self.spacing / 2, low + (self.count(low, high) - 0.5) * self.spacing
        return (np.log(np.maximum(start, low / 2)), np.log(end)) if self.log else (start, end)

    def _on_grid(self, steps: Bound, low: Bound, high: Bound) -> Floats:
        # Three steps of 0.1 must give 0.3, so round to the decimals that the user wrote.
        places = 12 if isinstance(self.low, str) else max(decimals(self.low), decimals(self.spacing))
        return np.asarray(np.clip(np.round(low + steps * self.spacing, places), low, high) + 0.0)

    def _number(self, value: Any, label: str) -> Any:
        if type(value) is float and math.isfinite(value):
            return value
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not abs(value) < 1e308:
            raise InputError(f"{label} must be a finite number, not {value!r}")
        return float(value)


class Real(Numeric):
    """A real number from `low` to `high`, both included, optionally on a `log` scale or in multiples of `step`.

    With `digits`, values are rounded to so many decimals, and a command gets a whole one without a decimal point.

    >>> Real(0.01, 10, log=True, default=1).default
    1.0
    """


class Integer(Numeric):
    """A whole number from `low` to `high`, both included, optionally on a `log` scale or in multiples of `step`."""

    @property
    def spacing(self) -> float:
        return self.step or 1

    def value(self, code: float) -> int:
        return int(code)

    def tighten(self, low: Any, high: Any) -> tuple[Any, Any]:
        if isinstance(self.low, str) or isinstance(self.high, str):
            return np.ceil(low - GRID_TOLERANCE), np.floor(high + GRID_TOLERANCE)
        return low, high

    def _number(self, value: Any, label: str) -> int:
        if type(value) is not int and not super()._number(value, label).is_integer():
            raise InputError(f"{label} must be a whole number, not {value!r}")
        if abs(value) > LARGEST_INTEGER:
            raise InputError(f"{label} = {value} is beyond the largest supported integer, 2^53")
        return int(value)


@dataclass(frozen=True)
class Listed(Parameter):
    """One of a list of values: text, numbers, booleans or None."""

    values: Sequence[Any]

    def __post_init__(self) -> None:
        if isinstance(self.values, str | set | frozenset) or not isinstance(self.values, Iterable):
            raise InputError(f"the values must be a list, not {self.values!r}")
        values = tuple(each.item() if isinstance(each, np.generic) else each for each in self.values)
        if not values:
            raise InputError("the list of values is empty")
        index: dict[Any, int] = {}
        for position, each in enumerate(values):
            if not isinstance(each, str | int | float | None) or (isinstance(each, float) and not math.isfinite(each)):
                raise InputError(f"a value must be text, a finite number, a boolean or None, not {each!r}")
            if index.setdefault(each, position) != position:
                raise InputError(f"the value {each!r} is listed twice")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "_index", index)
        self._accept_own(self.accept)

    _index: dict[Any, int] = field(init=False, repr=False, compare=False)

    @property
    def centre(self) -> Any:
        return self.values[0]

    def value(self, code: float) -> Any:
        return self.values[int(code)]

    def code(self, value: Any) -> float:
        return self._index[value]

    def accept(self, value: Any, label: str) -> Any:
        try:
            return self.values[self._index[value]]
        except (KeyError, TypeError):
            raise InputError(f"{label} = {value!r} is not one of its values; {suggest(value, self.values)}") from None

    def decode(self, unit: Floats) -> Floats:
        return np.minimum(np.floor(unit * len(self.values)), len(self.values) - 1)

    def encode(self, codes: Floats) -> Floats:
        return (codes + 0.5) / len(self.values)


class Choice(Listed):
    """One of several values that have no order. Without a default, the first stands in."""


class Ordinal(Listed):
    """One of several values in order, such as ``["low", "medium", "high"]``."""

    @property
    def centre(self) -> Any:
        return self.values[(len(self.values) - 1) // 2]


@dataclass(frozen=True)
class Component(Listed):
    """A part of the algorithm that is off (False) or on (True). Without a default it is on."""

    values: Sequence[Any] = field(default=(False, True), init=False, repr=False)
    off: Any = field(default=False, kw_only=True, repr=False)

    @property
    def centre(self) -> bool:
        return True


def decimals(number: float) -> int:
    return max(0, -int(Decimal(repr(number)).as_tuple().exponent))
