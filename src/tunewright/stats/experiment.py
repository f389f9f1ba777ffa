"""The settings of a designed experiment in coded units, and the model terms that can be built from them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tunewright.errors import InputError, suggest

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
# The names of the factors that multiply: ("A",) is a main effect, ("A", "B") an interaction and ("A", "A") a square.
Term: TypeAlias = tuple[str, ...]

# An inactive factor counts as the average of a screening design's levels, so that the effect of the parameter which
# switches it off is averaged over those levels.
INACTIVE_SQUARE = 5 / 6


@dataclass(frozen=True)
class Factor:
    """Something that an experiment varies. Its low level is coded -1 and its high level +1.

    Listed `values` are spaced evenly between the two. Unless they are `ordered`, each has an effect of its own.
    """

    name: str
    low: float = -1.0
    high: float = 1.0
    log: bool = False
    values: tuple[Any, ...] = ()
    ordered: bool = True

    @property
    def is_categorical(self) -> bool:
        return not self.ordered or len(self.values) == 2

    def code(self, natural: Sequence[Any] | Floats) -> Floats:
        if self.values:
            return np.array([2 * self.values.index(each) / (len(self.values) - 1) - 1 for each in natural])
        numbers = np.array([self.low, self.high, *natural], dtype=float)
        low, high, *_ = numbers = np.log(numbers) if self.log else numbers
        coded = (numbers[2:] - (low + high) / 2) / ((high - low) / 2)
        return np.asarray(np.where(np.abs(coded - np.rint(coded)) < 1e-12, np.rint(coded) + 0.0, coded))

    def natural(self, coded: Floats) -> Floats:
        """The number at each coded level; for listed values, the index."""
        share = (coded + 1) / 2
        if self.values:
            return np.asarray(np.rint(share * (len(self.values) - 1)))
        if self.log:
            return np.asarray(self.low ** (1 - share) * self.high**share)
        return np.asarray(self.low * (1 - share) + self.high * share)

    def value(self, coded: float) -> Any:
        natural = float(self.natural(np.array(coded)))
        return self.values[int(natural)] if self.values else float(f"{natural:.12g}")

    def columns(self, coded: Floats, power: int = 1) -> Floats:
        """One column, or with more than two unordered values, one for each but the last, summing to zero."""
        if self.ordered or len(self.values) == 2:
            return np.nan_to_num(coded**power, nan=0 if power % 2 else INACTIVE_SQUARE)[:, None]
        index = self.natural(coded)[:, None]
        return np.asarray((index == np.arange(len(self.values) - 1)) * 1.0 - (index == len(self.values) - 1))


@dataclass(frozen=True, eq=False)
class Experiment:
    """One row for each run. `x` has a column for each factor, with NaN where it is inactive.

    `blocks` numbers the blocks from 0. `units` numbers the independent samples that hold them, such as instances,
    if conclusions are to carry over to other such samples.
    """

    factors: tuple[Factor, ...]
    x: Floats
    blocks: Integers
    units: Integers | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> Experiment:
        units = None if self.units is None else numbered(self.units[rows].tolist())
        return replace(self, x=self.x[rows], blocks=numbered(self.blocks[rows].tolist()), units=units)

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @property
    def block_count(self) -> int:
        return int(self.blocks.max(initial=-1)) + 1

    def treatments(self) -> Integers:
        """Runs with the same number have the same level of every factor."""
        return numbered(row.tobytes() for row in np.nan_to_num(self.x, nan=np.inf).round(9) + 0.0)

    def columns(self, term: Term) -> Floats:
        return term_columns(self.factors, self.x, term)

    def within(self, values: Floats) -> Floats:
        """The values less the mean of their block."""
        return centred(values, self.blocks)

    def main_effects(self) -> list[Term]:
        return [(name,) for name in self.names]

    def interactions(self) -> list[Term]:
        return list(itertools.combinations(self.names, 2))

    def squares(self) -> list[Term]:
        """Of the numeric factors that were run at three levels or more."""
        levels = (np.unique(column[~np.isnan(column)].round(9)) for column in self.x.T)
        return [(f.name, f.name) for f, at in zip(self.factors, levels, strict=True) if f.ordered and len(at) > 2]


def term_columns(factors: Sequence[Factor], x: Floats, term: Term) -> Floats:
    product = np.ones((len(x), 1))
    for at, factor in enumerate(factors):
        if factor.name in term:
            columns = factor.columns(x[:, at], term.count(factor.name))
            product = (product[:, :, None] * columns[:, None, :]).reshape(len(x), product.shape[1] * columns.shape[1])
    return product


def term_name(term: Term) -> str:
    return ":".join(name + (f"^{term.count(name)}" if term.count(name) > 1 else "") for name in dict.fromkeys(term))


def parse_term(text: str, names: Sequence[str]) -> Term:
    """
    >>> parse_term("A^2:B", ["A", "B"])
    ('A', 'A', 'B')
    """
    term: list[str] = []
    for part in [text] if text in names else map(str.strip, text.replace("*", ":").split(":")):
        name, power = (part[:-2].strip(), int(part[-1])) if part[-2:] in ("^2", "^3") else (part, 1)
        if name not in names:
            raise InputError(f"the term {text!r} names {name!r}, which is not a factor; {suggest(name, names)}")
        term += [name] * power
    return tuple(term)


def contains(term: Term, part: Term) -> bool:
    return all(term.count(name) >= part.count(name) for name in part)


def with_hierarchy(terms: Iterable[Term], names: Sequence[str]) -> list[Term]:
    """The terms and all that they contain, in the usual order: main effects, interactions, squares."""
    found = {
        part
        for term in terms
        for size in range(1, len(term) + 1)
        for part in itertools.combinations(sorted(term, key=names.index), size)
    }
    return sorted(found, key=lambda term: (len(term), -len(set(term)), [names.index(name) for name in term]))


def numbered(labels: Iterable[Any]) -> Integers:
    """Equal labels get equal numbers, from 0 in order of appearance."""
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def group_means(values: Floats, groups: Integers) -> Floats:
    """One row for each group; `groups` numbers them from 0."""
    sizes = np.bincount(groups)
    totals = np.add.reduceat(values[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes)
    return np.asarray((totals.T / sizes).T)


def centred(values: Floats, groups: Integers) -> Floats:
    for _ in range(2):  # The second pass removes the rounding error of the first, which a huge mean makes large.
        values = values - group_means(values, groups)[groups]
    return values
