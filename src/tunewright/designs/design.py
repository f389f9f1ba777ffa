"""A design is a value: each method returns a new one, so they compose."""

from __future__ import annotations

import itertools
import math
import operator
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from tunewright import phrases
from tunewright.designs import folds
from tunewright.designs.blocking import block_numbers
from tunewright.errors import InputError, suggest, whole
from tunewright.stats.experiment import Floats, Integers, Term, parse_term, term_name
from tunewright.stats.power import check_rates, power_of

MOST_FACTORS = 256
MOST_RUNS = 4096
MOST_CELLS = 20_000_000
LETTERS = string.ascii_uppercase.replace("I", "")  # I stands for the identity in a defining relation.


@dataclass(frozen=True, eq=False)
class Design:
    """Runs in coded units: `matrix` has a row for each, and a column for each of `names`. `blocks` count from 0.

    >>> from tunewright.designs import fraction
    >>> design = fraction(5, runs=8)
    >>> design.resolution, design.fold().resolution
    (3, 4)
    >>> len(design.fold().with_centre(2).replicated(3).shuffled(seed=1))
    54
    """

    matrix: Floats
    names: tuple[str, ...]
    blocks: Integers

    def __post_init__(self) -> None:
        self.matrix.flags.writeable = self.blocks.flags.writeable = False

    @classmethod
    def of(cls, matrix: Any, names: Sequence[str] | None = None) -> Design:
        """A design in one block, from rows of coded levels."""
        rows = np.array(matrix, dtype=float, ndmin=2) + 0.0
        labels = factor_names(rows.shape[1] if names is None else names)
        if rows.ndim != 2 or len(labels) != rows.shape[1] or not np.isfinite(rows).all():
            raise InputError(f"expected rows of {len(labels)} finite levels, one for each factor")
        return cls(rows, labels, np.zeros(len(rows), dtype=np.intp))

    def __len__(self) -> int:
        return len(self.matrix)

    def __repr__(self) -> str:
        return f"Design({len(self.names)} factors, {len(self)} runs in {phrases.count(self.block_count, 'block')})"

    def __add__(self, other: Design) -> Design:
        """The runs of both, with the other's in blocks of their own."""
        if other.names != self.names:
            raise InputError(f"designs with different factors cannot be joined: {self.names} and {other.names}")
        return self._with(other.matrix, other.blocks + self.block_count)

    @property
    def block_count(self) -> int:
        return int(self.blocks.max()) + 1

    def fold(self, *names: str, new_block: bool = False) -> Design:
        """Add the runs again with the signs of the named factors reversed, or of all.

        That removes each word with an odd number of those factors. `best_fold` finds which to name.
        """
        signs = np.ones(len(self.names))
        signs[[self._column(name) for name in names or self.names]] = -1
        return self._with(self.matrix * signs + 0.0, self.blocks + new_block * self.block_count)

    def best_fold(self, terms: Iterable[str] = ()) -> tuple[str, ...]:
        """The factors whose fold best frees these terms from their aliases, and then breaks the most other words."""
        wanted = [frozenset(map(self._column, parse_term(text, self.names))) for text in terms]
        return tuple(itertools.compress(self.names, folds.best(self.chains, len(self.names), wanted) < 0))

    def with_centre(self, count: int = 1) -> Design:
        """Add centre runs to each block."""
        blocks = np.repeat(
            np.arange(self.block_count), _within_limit(self, whole("centre", count, 0), self.block_count)
        )
        return self._with(np.zeros((len(blocks), len(self.names))), blocks)

    def with_axial(self, distance: float = 1.0, *, new_block: bool = False) -> Design:
        """Add two runs for each factor, with it at plus and minus `distance` and the others at the centre."""
        if not 0 < distance < math.inf:
            raise InputError(f"the axial distance must be a positive number, not {distance!r}")
        rows = np.kron(np.eye(len(self.names)), [[-distance], [distance]]) + 0.0
        return self._with(rows, np.full(len(rows), self.block_count - 1 + new_block))

    def crossed(self, other: Design) -> Design:
        """Each run at every setting of the other design's factors."""
        _within_limit(self, len(other), len(self))
        rows = np.hstack([np.repeat(self.matrix, len(other), axis=0), np.tile(other.matrix, (len(self), 1))])
        return Design(rows, factor_names(self.names + other.names), np.repeat(self.blocks, len(other)))

    def replicated(self, count: int) -> Design:
        """`count` copies, each in blocks of its own."""
        copies = np.arange(_within_limit(self, whole("replicates", count, 1), len(self)))
        blocks = (self.blocks + self.block_count * copies[:, None]).ravel()
        return replace(self, matrix=np.tile(self.matrix, (count, 1)), blocks=blocks)

    def blocked(self, count: int) -> Design:
        """Split a two-level design into 2, 4, 8... blocks, confounding no main effect and the fewest interactions."""
        if self.block_count > 1 or len(self._corners) < len(self):
            raise InputError("only a two-level design in one block can be split; add centre runs and copies afterwards")
        blocks = block_numbers(self._patterns, self.chains, len(self), count)
        return replace(self, blocks=blocks)._sorted(np.argsort(blocks, kind="stable"))

    def shuffled(self, seed: int | np.random.Generator | None = None) -> Design:
        """A random order of running within each block."""
        return self._sorted(np.lexsort((np.random.default_rng(seed).random(len(self)), self.blocks)))

    @cached_property
    def word_lengths(self) -> dict[int, float]:
        """How many words of each length the corner runs have: A3, A4, and so on, up to A12.

        It is computed from the distances between runs, so an irregular design gets the generalised pattern.
        """
        corners, factors = self._corners.astype(np.float32), len(self.names)
        pairs = np.bincount(((factors - corners @ corners.T) / 2).astype(np.intp).ravel()).tolist()

        def krawtchouk(length: int, distance: int) -> int:
            ways = (math.comb(distance, j) * math.comb(factors - distance, length - j) for j in range(length + 1))
            return sum(-each if j % 2 else each for j, each in enumerate(ways))

        return {
            length: sum(n * krawtchouk(length, distance) for distance, n in enumerate(pairs) if n) / len(corners) ** 2
            for length in range(1, min(factors, 12) + 1)
        }

    @property
    def resolution(self) -> float:
        """The length of the shortest word; infinite for a full factorial."""
        if shortest := next((length for length, words in self.word_lengths.items() if words), None):
            return shortest
        is_full = len(np.unique(self._corners, axis=0)) == 2 ** len(self.names)
        return math.inf if is_full else len(self.names)  # Only a half fraction has words this long.

    @property
    def aliases(self) -> list[tuple[str, ...]]:
        """The chains of main effects and interactions of two factors that the corner runs cannot tell apart."""
        return [tuple(map(self._name, chain)) for chain in self.chains if len(chain) > 1]

    @property
    def clear(self) -> list[str]:
        """The interactions of two factors that are orthogonal to every main effect and every other such one."""
        if self.resolution < 5 and any(words != round(words) for words in self.word_lengths.values()):
            return []  # An irregular design aliases them in part.
        lone = [chain[0] for chain in self.chains if len(chain) == 1 and len(chain[0]) == 2]
        columns = [self._corners[:, list(pair)].prod(axis=1) for pair in lone]
        return [self._name(pair) for pair, at in zip(lone, columns, strict=True) if not np.any(at @ self._corners)]

    @cached_property
    def chains(self) -> list[list[tuple[int, ...]]]:
        """Every main effect and interaction of two factors, as column numbers, grouped by contrast."""
        columns, chains = range(len(self.names)), defaultdict(list)
        for term in (*itertools.combinations(columns, 1), *itertools.combinations(columns, 2)):
            chains[reduce(operator.xor, (self._patterns[column] for column in term))].append(term)
        return list(chains.values())

    def power(self, effect: float, *, alpha: float = 0.05, replicates: int = 1) -> float:
        """The chance of finding a main effect, high minus low, of so many within-block standard deviations.

        Each of the `replicates` is a copy in blocks of its own. The error is what remains when every setting has a
        mean of its own; if nothing is repeated, it is the residual of the main effects.
        """
        check_rates(effect, alpha)
        runs, blocks = replicates * len(self), replicates * self.block_count
        df = runs - len(np.unique(self.matrix, axis=0)) - (blocks - self._separate_blocks)
        error = 2 / math.sqrt(replicates * float(np.sum(self.matrix**2, axis=0).min()))
        return power_of(effect / error, alpha, df if df > 0 else runs - blocks - len(self.names))

    def replicates_for(self, effect: float, *, power: float = 0.8, alpha: float = 0.05) -> int:
        """The fewest copies of this design that reach `power`."""
        check_rates(effect, alpha, power)
        if self.power(effect, alpha=alpha) >= power:
            return 1
        return bisect_left(
            range(2**40), power, 2, key=lambda copies: self.power(effect, alpha=alpha, replicates=copies)
        )

    @property
    def _corners(self) -> Floats:
        if not len(corners := self.matrix[np.all(np.abs(self.matrix) == 1, axis=1)]):
            raise InputError("the design has no runs with every factor at -1 or +1")
        return corners

    @cached_property
    def _patterns(self) -> list[int]:
        """Each column as bits, set where it differs from the first run. A product is then an exclusive or."""
        changed = np.packbits(self._corners != self._corners[0], axis=0, bitorder="little")
        return [int.from_bytes(column.tobytes(), "little") for column in changed.T]

    @cached_property
    def _separate_blocks(self) -> int:
        """The number of groups of blocks that share no setting with each other."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        _, first, settings = np.unique(self.matrix, axis=0, return_index=True, return_inverse=True)
        links = (np.ones(len(self)), (self.blocks, self.blocks[first][settings.ravel()]))
        return int(connected_components(coo_array(links, shape=(self.block_count,) * 2))[0])

    def _with(self, rows: Floats, blocks: Integers) -> Design:
        return replace(self, matrix=np.vstack([self.matrix, rows]), blocks=np.concatenate([self.blocks, blocks]))

    def _sorted(self, order: Integers) -> Design:
        return replace(self, matrix=self.matrix[order], blocks=self.blocks[order])

    def _column(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"{name!r} is not a factor of the design; {suggest(name, self.names)}")
        return self.names.index(name)

    def _name(self, columns: Iterable[int]) -> str:
        term: Term = tuple(self.names[column] for column in columns)
        return term_name(term)


def factor_names(factors: int | Sequence[str]) -> tuple[str, ...]:
    """A count of factors stands for A, B, C, and so on; beyond 25, for X1, X2, and so on."""
    if isinstance(factors, str) or not isinstance(factors, Iterable):
        count = whole("factors", factors, 1, MOST_FACTORS)
        return tuple(LETTERS[:count]) if count <= len(LETTERS) else tuple(f"X{at + 1}" for at in range(count))
    names = tuple(factors)
    whole("the number of factors", len(names), 1, MOST_FACTORS)
    if len(set(names)) < len(names) or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"the factors need different names, not {list(names)}")
    return names


def _within_limit(design: Design, count: int, runs_each: int) -> int:
    if count * runs_each * len(design.names) > MOST_CELLS:
        raise InputError(f"{count * runs_each:,} runs are beyond the limit of {MOST_CELLS:,} levels in one design")
    return count
