"""The space of configurations, and what makes one of them valid."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from tunewright.errors import InputError, suggest
from tunewright.space.coding import Coding
from tunewright.space.configs import Config
from tunewright.space.expressions import compile_expression
from tunewright.space.parameters import NO_DEFAULT, Numeric, Parameter
from tunewright.space.slots import Slot

MOST_PARAMETERS = 2_000


class ForbiddenError(InputError):
    """A configuration breaks a forbidden rule."""


class CircleError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(f"parameters depend on each other in a circle: {' -> '.join(names)}")
        self.names = names


@dataclass(frozen=True, init=False, repr=False)
class Space:
    """Named parameters, with rules that forbid some combinations.

    Unless `strict` is False, comparing a parameter with a value that it cannot take is an error.

    >>> from tunewright import Component, Integer
    >>> space = Space({"restarts": Component(default=False), "stall": Integer(10, 1000, when="restarts")})
    >>> space.baseline
    {'restarts': False}
    """

    parameters: Mapping[str, Parameter]
    forbid: tuple[str, ...]
    strict: bool = field(compare=False)

    def __init__(self, parameters: Mapping[str, Parameter], *, forbid: Iterable[str] = (), strict: bool = True) -> None:
        if not isinstance(parameters, Mapping) or not 0 < len(parameters) <= MOST_PARAMETERS:
            raise InputError(f"a space needs from 1 to {MOST_PARAMETERS:,} parameters, as a mapping from their names")
        object.__setattr__(self, "parameters", MappingProxyType(dict(parameters)))
        object.__setattr__(self, "forbid", (forbid,) if isinstance(forbid, str) else tuple(forbid))
        object.__setattr__(self, "strict", strict)
        self.baseline  # noqa: B018  (Computing it checks every rule now, not in the middle of a study.)

    def __repr__(self) -> str:
        rules = f", forbid={list(self.forbid)}" * bool(self.forbid) + ", strict=False" * (not self.strict)
        return f"Space({{{', '.join(f'{name!r}: {each.spelt}' for name, each in self.parameters.items())}}}{rules})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (dict(self.parameters), self.forbid, self.strict)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Space:
        """Read a study file, an irace parameter or scenario file, a PCS file, or ConfigSpace's JSON or YAML."""
        from tunewright.formats.study_file import read_space

        return read_space(Path(path))

    @property
    def names(self) -> list[str]:
        return list(self.parameters)

    @property
    def components(self) -> dict[str, Any]:
        """The parts of the algorithm that can be switched off, each with the value that does so."""
        return {name: each.off for name, each in self.parameters.items() if each.off is not NO_DEFAULT}

    def switched_on(self, config: Config) -> list[str]:
        """The components that this configuration uses."""
        return [name for name, off in self.components.items() if config.get(name, off) != off]

    def on_limits(self, config: Config) -> list[str]:
        """The numbers that this configuration has moved to an end of a range that might be widened."""
        return [
            name
            for name, value in config.items()
            if isinstance(each := self.parameters[name], Numeric)
            and value in (each.low, each.high)
            and value not in (each.off, self._baseline.get(name))
        ]

    @property
    def doubts(self) -> list[str]:
        """The comparisons that a strict space would refuse."""
        rules = [*(slot.when for slot in self.coding.slots if slot.when), *self.coding.forbidden]
        return [doubt for rule in rules for doubt in rule.doubts]

    @cached_property
    def coding(self) -> Coding:
        """The space as a unit cube, for methods that work on arrays."""
        slots = {
            name: Slot.bind(name, column, self.parameters, strict=self.strict)
            for column, name in enumerate(self.parameters)
        }
        try:
            order = list(TopologicalSorter({name: slot.parents for name, slot in slots.items()}).static_order())
        except CycleError as error:
            raise CircleError(error.args[1]) from None
        rules = [
            compile_expression(rule, self.parameters, "truth", "the forbidden rule", strict=self.strict)
            for rule in self.forbid
        ]
        return Coding([slots[name] for name in order], rules)

    @property
    def baseline(self) -> Config:
        """The defaults, with the centre of its range for each parameter that has none."""
        return dict(self._baseline)

    def sample(self, count: int, *, seed: int | np.random.Generator | None = None) -> list[Config]:
        """Draw valid configurations at random, uniformly on each parameter's own scale."""
        return self.coding.sample(count, np.random.default_rng(seed)).configs()

    def validate(self, config: Mapping[str, Any]) -> Config:
        """Return a copy of `config` in standard form, or raise a ValueError that names what is wrong with it."""
        self._check_names(config)
        valid: Config = {}
        for slot in self.coding.slots:
            if slot.is_active(valid):
                if slot.name not in config:
                    raise InputError(f"{slot.name} is active and needs a value")
                valid[slot.name] = slot.accept(config[slot.name], valid)
            elif slot.name in config:
                raise InputError(f"{slot.name} has a value but is inactive: it needs {slot.requirement}")
        for rule in self.coding.forbidden:
            if rule.evaluate(valid):
                raise ForbiddenError(
                    f"{ ({name: valid[name] for name in rule.names if name in valid}) } is forbidden by {rule.text!r}"
                )
        return {name: valid[name] for name in self.parameters if name in valid}

    def complete(self, changes: Mapping[str, Any]) -> Config:
        """The baseline with `changes` applied. What the changes switch off is dropped."""
        self._check_names(changes)
        return self.validate(self._fill(changes, self._baseline))

    def _check_names(self, config: Mapping[str, Any]) -> None:
        if not isinstance(config, dict | Mapping):
            raise InputError(f"a configuration is a mapping from names to values, not {config!r}")
        if not config.keys() <= self.parameters.keys():
            unknown = next(name for name in config if name not in self.parameters)
            raise InputError(f"{unknown!r} is not a parameter; {suggest(unknown, self.parameters)}")

    def _fill(self, changes: Mapping[str, Any], fallback: Config) -> Config:
        config: Config = {}
        touched = set(changes)
        for slot in self.coding.slots:
            follows_change = not touched.isdisjoint(slot.parents)
            if slot.is_active(config):
                value = changes.get(slot.name, slot.parameter.default)
                if value is NO_DEFAULT:
                    keep = slot.name in fallback and not follows_change
                    value = fallback[slot.name] if keep else slot.centre(config)
                config[slot.name] = slot.accept(value, config)
            elif slot.name in changes and not follows_change:
                raise InputError(f"{slot.name} would have no effect: it needs {slot.requirement}")
            if follows_change:
                touched.add(slot.name)
        return config

    @cached_property
    def _baseline(self) -> Config:
        coding = self.coding
        try:
            return self.validate(self._fill({}, {}))
        except InputError as error:
            problem = InputError(f"the defaults are not a valid configuration: {error}")
        # The centre may be forbidden through no fault of the user's: take the nearest point that keeps the defaults.
        defaults = {name: p.default for name, p in self.parameters.items() if p.default is not NO_DEFAULT}
        if len(defaults) == len(self.parameters):
            raise problem
        points = coding.sample(200, np.random.default_rng(0))
        for row in np.argsort(np.nansum((points.cube - 0.5) ** 2, axis=1), kind="stable"):
            try:
                return self.validate(self._fill({}, points[row : row + 1].configs()[0]))
            except InputError:
                continue
        raise problem


def _rebuild(parameters: dict[str, Parameter], forbid: tuple[str, ...], strict: bool) -> Space:
    return Space(parameters, forbid=forbid, strict=strict)
