"""From a table of runs, such as a pandas frame or a dict of columns, to an experiment and a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from tunewright.errors import InputError, suggest
from tunewright.stats.experiment import Experiment, Factor, Floats, numbered, parse_term, term_name
from tunewright.stats.linear import Fit

Levels = Mapping[str, Sequence[Any] | Factor]


def fit(
    frame: Any, response: str, terms: Sequence[str], *, levels: Levels | None = None, block: str | None = None
) -> Fit:
    """Fit a linear model by least squares. Terms that the runs cannot tell apart are refused by name.

    Parameters
    ----------
    frame
        The runs, as columns by name.
    terms
        Such as ``"A"``, ``"A:B"`` and ``"A^2"``.
    levels
        The low and high level of each factor, which are coded -1 and +1; or all its values, if they have no order.
        A numeric factor that is not listed is taken as it stands. List the factors outside the model too: runs
        count as repeats only if they agree on all.
    block
        The column that names each run's block.

    Examples
    --------
    >>> runs = {"heat": [80, 90, 80, 90], "day": ["Mon", "Mon", "Tue", "Tue"], "y": [3, 7, 12, 18]}
    >>> model = fit(runs, "y", ["heat"], levels={"heat": (80, 90)}, block="day")
    >>> round(model.coefficients["heat"].estimate, 6), round(model.anova["heat"].f, 6)
    (2.5, 25.0)
    """
    parsed = [parse_term(text, list(frame)) for text in ([terms] if isinstance(terms, str) else terms)]
    named = dict.fromkeys(name for term in parsed for name in term)
    if response in named:
        raise InputError(f"{response} is the response, so it cannot be in a term")
    experiment = read_experiment(frame, [*dict.fromkeys([*(levels or {}), *named])], levels or {}, block)
    for term in parsed:
        if any(each.is_categorical and term.count(each.name) > 1 for each in experiment.factors):
            raise InputError(f"{term_name(term)} is a power of a factor that is not a number")
    if len(y := numbers(frame, response)) != len(experiment):
        raise InputError(f"{response} has {len(y)} values for {len(experiment)} runs")
    return Fit(experiment, y, parsed)


def read_experiment(frame: Any, names: Sequence[str], levels: Levels, block: str | None) -> Experiment:
    factors, columns = [], []
    for name in names:
        column = _complete(frame, name)
        factor = _factor(name, column, levels.get(name))
        if unknown := [each for each in column if factor.values and each not in factor.values]:
            raise InputError(f"{name} has the value {unknown[0]!r}; {suggest(unknown[0], factor.values)}")
        if factor.log and min(numbers(frame, name)) <= 0:
            raise InputError(f"{name} is on a log scale, so it must be positive in every row")
        factors.append(factor)
        columns.append(factor.code(column if factor.values else numbers(frame, name)))
    labels = _complete(frame, block) if block else [0] * len(frame[next(iter(frame))])
    if not labels or any(len(each) != len(labels) for each in columns):
        raise InputError("the columns must hold at least one run, and be of the same length")
    return Experiment(tuple(factors), np.reshape(columns, (-1, len(labels))).T, numbered(labels))


def numbers(frame: Any, name: str) -> Floats:
    column = _complete(frame, name)
    for row, value in enumerate(column, 1):
        if not isinstance(value, Real) or not abs(float(value)) < 1e150:
            raise InputError(f"{name} is {value!r} in row {row}; expected a finite number")
    return np.array(column, dtype=float)


def _complete(frame: Any, name: str) -> list[Any]:
    if name not in frame:
        raise InputError(f"there is no column {name!r}; {suggest(name, frame)}")
    column = [each.item() if isinstance(each, np.generic) else each for each in frame[name]]
    for row, value in enumerate(column, 1):
        if value is None or (value == value) is not True:
            raise InputError(f"{name} has no value in row {row}; fill it in, or leave the row out")
    return column


def factor_at(name: str, levels: Sequence[Any]) -> Factor:
    """Two numbers are a low and a high level. Any other list holds values without an order."""
    if isinstance(levels, str) or len(set(values := tuple(levels))) < max(len(values), 2):
        raise InputError(f"{name} needs two or more different levels, not {levels!r}")
    if len(values) == 2 and all(map(_is_number, values)):
        return Factor(name, float(values[0]), float(values[1]))
    return Factor(name, values=values, ordered=False)


def _factor(name: str, column: list[Any], levels: Sequence[Any] | Factor | None) -> Factor:
    if levels is None:
        return Factor(name) if all(map(_is_number, column)) else factor_at(name, sorted(set(column), key=str))
    return levels if isinstance(levels, Factor) else factor_at(name, levels)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
