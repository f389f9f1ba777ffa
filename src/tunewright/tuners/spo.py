"""Sequential parameter optimisation (Bartz-Beielstein, Lasarczyk and Preuss 2005): fit, predict, run, repeat more."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from tunewright.space import Config
from tunewright.space.configs import distinct
from tunewright.stats.experiment import numbered
from tunewright.tuners.scripted import Script, Scripted
from tunewright.tuners.surrogate import Surrogate, one_thread

FIRST_REPEATS = 2
NEW_POINTS = 2
CANDIDATES = 2_000


class Spo(Scripted):
    """The model is the one behind `auto`, which also takes choices and conditions. The original takes only numbers."""

    final_share = 0.05
    leaders: Sequence[Config] = ()

    def search(self) -> Script[None]:
        model = Surrogate(self.coding.levels, self.rng)
        design = [each.config for each in self.opening(max(self.problem.budget // (5 * FIRST_REPEATS), 4))]
        new = design
        for repeats in itertools.count(FIRST_REPEATS):
            # The k-th repeat of every point has the same block, and the best so far is topped up to match.
            blocks, entrants = self.blocks(repeats), distinct([*self.leaders[:1], *new])
            yield from self.run(entrants, blocks)
            self.leaders = distinct([self.ledger.ranked(entrants, blocks)[0], *self.leaders])
            design = distinct(design + new)
            with one_thread():
                new = self._promising(model, design)

    def favourites(self) -> Sequence[Config]:
        return self.leaders

    def _promising(self, model: Surrogate, design: list[Config]) -> list[Config]:
        """Of a fresh Latin hypercube, the points with the highest expected improvement."""
        runs = [(row, block, cost) for row, each in enumerate(design) for block, cost in self.ledger.of(each).items()]
        rows, blocks, costs = zip(*runs, strict=True)
        model.fit(self.coding.encode(design)[list(rows)], np.array(costs), numbered(blocks))
        candidates = self.coding.latin_hypercube(CANDIDATES, self.rng).distinct()
        best = self.coding.encode(self.leaders[:1])
        doubt = np.maximum(model.doubt(candidates, best), 1e-9)
        z = (model.mean(best) - model.mean(candidates)) / doubt
        improvement = doubt * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
        return candidates[np.argsort(-improvement, kind="stable")[:NEW_POINTS]].configs()
