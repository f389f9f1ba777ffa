"""A parameter in its place in a space: when it is active, and which bounds apply."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunewright.errors import InputError
from tunewright.space.configs import Config
from tunewright.space.expressions import Expression, compile_expression
from tunewright.space.parameters import Listed, Numeric, Parameter


@dataclass(frozen=True)
class Slot:
    name: str
    column: int
    parameter: Numeric | Listed
    when: Expression | None
    bounds: tuple[float | Expression, ...]  # Empty for a listed parameter.
    bound_parents: tuple[str, ...]

    @classmethod
    def bind(cls, name: str, column: int, parameters: Mapping[str, Parameter], *, strict: bool) -> Slot:
        parameter = parameters[name]
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a parameter's name must be text, not {name!r}")
        if not isinstance(parameter, Numeric | Listed):
            raise InputError(f"{name} must be a Real, Integer, Ordinal, Choice or Component, not {parameter!r}")
        when = None
        if parameter.when is not None:
            when = compile_expression(parameter.when, parameters, "truth", f"{name}: the condition", strict=strict)
        bounds = tuple(
            compile_expression(each, parameters, "number", f"{name}: the bound") if isinstance(each, str) else each
            for each in ((parameter.low, parameter.high) if isinstance(parameter, Numeric) else ())
        )
        named = tuple(parent for each in bounds if isinstance(each, Expression) for parent in each.names)
        return cls(name, column, parameter, when, bounds, named)

    @property
    def parents(self) -> tuple[str, ...]:
        return (self.when.names if self.when else ()) + self.bound_parents

    @property
    def requirement(self) -> str:
        """What makes this parameter active, in words."""
        needs = [repr(self.when.text)] if self.when else []
        return " and ".join(needs + [f"a value for {name}" for name in self.bound_parents])

    def is_active(self, config: Config) -> bool:
        """A parameter whose bound names an inactive one is inactive too."""
        if self.when and not self.when.evaluate(config):
            return False
        return not self.bound_parents or all(name in config for name in self.bound_parents)

    def range(self, config: Config) -> tuple[float, float]:
        """The bounds of a numeric parameter, given the values of its parents."""
        assert isinstance(self.parameter, Numeric)
        low, high = (each.evaluate(config) if isinstance(each, Expression) else each for each in self.bounds)
        if low is not None and high is not None:
            low, high = self.parameter.tighten(low, high)
            if low <= high and math.isfinite(high - low) and not (self.parameter.log and low <= 0):
                return self.parameter.value(float(low)), self.parameter.value(float(high))
        raise InputError(f"{self.name} has no possible value: its bounds come to [{low}, {high}]")

    def accept(self, value: Any, config: Config) -> Any:
        if isinstance(self.parameter, Listed):
            return self.parameter.accept(value, self.name)
        low, high = self.range(config)
        return self.parameter.accept(value, low, high, self.name)

    def centre(self, config: Config) -> Any:
        if isinstance(self.parameter, Listed):
            return self.parameter.centre
        low, high = self.range(config)
        middle = math.sqrt(low * high) if self.parameter.log else (low + high) / 2
        unit = self.parameter.encode(np.array([middle]), low, high)
        return self.parameter.value(float(self.parameter.decode(unit, low, high)[0]))

    def options(self, config: Config, most: int) -> list[Any] | None:
        """Every possible value, or None if there are more than `most`."""
        if isinstance(self.parameter, Listed):
            return list(self.parameter.values)
        try:
            low, high = self.range(config)
        except InputError:
            return []
        if low == high:
            return [low]
        if not self.parameter.spacing or (count := int(self.parameter.count(low, high))) > most:
            return None
        return [self.accept(min(low + step * self.parameter.spacing, high), config) for step in range(count)]
