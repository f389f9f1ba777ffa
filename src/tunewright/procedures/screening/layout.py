"""The blocks of a screening.

Each block holds a fraction of resolution IV, runs with half of the numeric factors at their middle, and the centre.
Each block folds the fraction in another way, so replicates remove aliases as well as noise.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tunewright import designs
from tunewright.designs.folds import rotation
from tunewright.procedures.analysis.options import ScreenOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.bench.streams import Stream
from tunewright.space import Config
from tunewright.space.configs import distinct
from tunewright.stats.experiment import Floats, Term, parse_term

ROMAN = {3: "III", 4: "IV", 5: "V", 6: "VI", 7: "VII", 8: "VIII"}


class Layout:
    """An endless list of blocks of configurations, which depends on the seed alone."""

    def __init__(
        self,
        region: Region,
        options: ScreenOptions,
        seed: int,
        resolution: int | None,
        *,
        bends: bool,
        centred: bool = True,
    ) -> None:
        """Without a `resolution`, the fraction is a Plackett-Burman design."""
        self.region, self._rotates, self._seed = region, options.fold == "each", seed
        self._many = [at for at, each in enumerate(region.factors) if not each.ordered and len(each.values) > 2]
        self._two = [at for at in range(len(region.factors)) if at not in self._many]
        self.numeric = [at for at, each in enumerate(region.factors) if each.ordered and region.count(each) > 2]
        self._bends, self._centred = bends and bool(self.numeric), centred and bool(self.numeric)
        self._masks = designs.plackett_burman(len(self.numeric) or 1).matrix
        names = [region.names[at] for at in self._two]
        first = [text for text in options.important if set(parse_term(text, region.names)) <= set(names)]
        self.fraction = (
            designs.fraction(names or 1, resolution=resolution, important=first)
            if resolution
            else designs.plackett_burman(names or 1)
        )
        self._folds = rotation(self.fraction.chains, len(self.fraction.names), Stream.FOLDS.rng(seed))
        self._signs: list[Floats] = []
        self._blocks: list[list[Config]] = []

    def __getitem__(self, number: int) -> list[Config]:
        while len(self._blocks) <= number:
            is_new = self._rotates or not self._blocks
            self._signs.append(next(self._folds) if is_new else self._signs[-1])
            rows = self._rows(self._signs[-1], len(self._blocks)) if is_new else self._blocks[-1]
            order = Stream.SCREENING_ORDER.rng(self._seed, len(self._blocks)).permutation(len(rows))
            self._blocks.append([rows[at] for at in order])
        return self._blocks[number]

    def fold_from(self, number: int, chains: Sequence[Sequence[Term]]) -> None:
        """From this block on, choose the folds that first of all separate the members of these chains."""
        names = self.fraction.names
        words = [set(chain[0]) ^ set(other) for chain in chains for other in chain[1:]]
        first = [frozenset(map(names.index, word)) for word in words if word and word <= set(names)]
        del self._blocks[number:], self._signs[number:]
        rng = Stream.FURTHER_FOLDS.rng(self._seed)
        self._folds, self._rotates = rotation(self.fraction.chains, len(names), rng, self._signs, first), True

    def centre(self, number: int) -> list[Config]:
        """A choice has no middle, so the numbers are centred at two opposite settings of the choices."""
        rng = Stream.CENTRE.rng(self._seed, number * self._rotates)
        x = np.outer([1, -1], rng.choice([-1.0, 1.0], len(self.region.factors)))
        for at in self._many:
            x[:, at] = rng.choice(np.linspace(-1, 1, len(self.region.factors[at].values)), 2, replace=False)
        x[:, self.numeric] = 0
        return distinct(self.region.runnable(x, rng))

    @property
    def description(self) -> str:
        runs, factors = len(self.fraction), len(self._two)
        text = f"the full factorial of {runs} runs"
        if runs.bit_count() > 1:
            text = f"a Plackett-Burman design of {runs} runs"
        elif runs < 2**factors:
            shape = f"2^({factors}-{factors - runs.bit_length() + 1})"
            text = f"a {shape} fraction of resolution {ROMAN[min(int(self.fraction.resolution), 8)]}"
            text += ", folded another way in each block" if self._rotates else ""
        parts = [text] * bool(factors) + ["the values of each longer choice in equal shares"] * bool(self._many)
        parts += ["runs with half of the numbers at their middle"] * self._bends + ["the centre"] * self._centred
        return "; ".join(parts)

    def _mask(self, number: int) -> Floats:
        """Which numbers stay off their middle. Orthogonal masks keep the factors' bends apart."""
        lap, row = divmod(number, len(self._masks))
        rng = Stream.MASKS.rng(self._seed, lap)
        return np.asarray(1.0 * (rng.permutation(self._masks)[row] * rng.choice([-1, 1], len(self.numeric)) > 0))

    def _rows(self, signs: Floats, number: int) -> list[Config]:
        rng, factors = Stream.SCREENING_ROWS.rng(self._seed, number), self.region.factors
        cube = self.fraction.matrix * signs
        cube = np.tile(cube, (math.ceil(2 * sum(len(factors[at].values) for at in self._many) / len(cube)) or 1, 1))
        x = np.zeros((len(cube), len(factors)))
        x[:, self._two] = cube[:, : len(self._two)]
        if self._bends:
            # Each such run speaks about the curvature of every factor, where an axial run speaks about one. In mirror
            # pairs, they leave the main effects clear.
            pairs = max(len(x) // 4, 2)
            bent = rng.choice([-1.0, 1.0], (pairs, len(factors)))
            bent[:, self.numeric] *= [self._mask(number * pairs + row) for row in range(pairs)]
            for at in (at for at in self.numeric if len(factors[at].values) > 3):
                # An ordinal's inner values need not lie on any curve, so all get a turn.
                count = len(factors[at].values)
                bent[:, at] = np.where(bent[:, at], bent[:, at], rng.choice(np.linspace(-1, 1, count)[1:-1], pairs))
            x = np.vstack([x, bent, -bent])
        for at in self._many:
            x[:, at] = _shared_out(len(factors[at].values), x, rng)
        centre = self.centre(number) if self._centred else []
        # With the same seed, the same setting gives the same result, which must not count twice.
        return distinct([*self.region.runnable(x, rng), *centre])


def _shared_out(values: int, x: Floats, rng: np.random.Generator) -> Floats:
    """Levels in equal shares: of some random orders, the one least correlated with the other columns."""
    orders = rng.permuted(np.tile(rng.permutation(values)[np.arange(len(x)) % values], (40, 1)), axis=1)
    overlap = [np.sum(((order == np.arange(values)[:, None]) @ x) ** 2) for order in orders]
    return np.asarray(2 * orders[np.argmin(overlap)] / (values - 1) - 1)
