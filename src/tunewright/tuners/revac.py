"""REVAC (Nannen and Eiben 2007): an evolution whose spread in each parameter shows how much that one matters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import distinct
from tunewright.stats.experiment import Floats
from tunewright.tuners.protocol import Trial
from tunewright.tuners.scripted import Member, Script, Scripted

LEAST_MEMBERS, MOST_MEMBERS = 16, 100
CHILDREN_AT_ONCE = 4
BINS = 50


class Revac(Scripted):
    """A choice is treated by the position of its values, so its relevance means little with more than two."""

    population: Sequence[Member] = ()

    def search(self) -> Script[None]:
        size = int(np.clip(self.problem.budget // 12, LEAST_MEMBERS, MOST_MEMBERS))
        repeats = int(np.clip(self.problem.budget // 1_000, 1, 5))
        children = self.opening(size)
        while True:
            yield from self.run_each(Trial(m.config, b) for m in children for b in self.random_blocks(repeats))
            self.population = [*self.population, *children][-size:]  # The oldest go, however good they are.
            low, high = self._intervals()
            donors = self.rng.integers(len(low), size=(CHILDREN_AT_ONCE, low.shape[1]))
            low, high = (np.take_along_axis(ends, donors, axis=0) for ends in (low, high))
            children = self.members(_reflected(self.rng.uniform(low, high)))

    def favourites(self) -> Sequence[Config]:
        """First the medians of the parents, which are the method's own answer."""
        if not (parents := self._parents()):
            return []
        middle = self.members(np.median([each.genes for each in parents], axis=0)[None])
        return distinct(each.config for each in middle + parents)

    def relevance(self) -> dict[str, float]:
        """Each parameter's share of the entropy that the mutation densities have lost."""
        if not self.population:
            return {}
        low, high = self._intervals()
        draws = _reflected(low + (high - low) * np.linspace(0, 1, 200)[:, None, None]).reshape(-1, low.shape[1])
        shares = np.array([np.histogram(column, BINS, (0, 1))[0] for column in draws.T]) / len(draws)
        lost = np.sum(shares * np.log(np.maximum(shares * BINS, 1e-300)), axis=1)
        return dict(zip(self.problem.space.names, (lost / (lost.sum() or 1)).tolist(), strict=True))

    def _parents(self) -> list[Member]:
        ranked = sorted(self.population, key=lambda member: self.ledger.standing(member.config))
        return ranked[: (len(ranked) + 1) // 2]

    def _intervals(self) -> tuple[Floats, Floats]:
        """For each parent's value, those a few places below and above it. Mirrors at the limits let a range widen."""
        values = np.sort([each.genes for each in self._parents()], axis=0)
        count, reach = len(values), min(max(len(values) // 10, 2), len(values))
        mirrored = np.vstack([-values[::-1], values, 2 - values[::-1]])
        return mirrored[count - reach : 2 * count - reach], mirrored[count + reach : 2 * count + reach]


def _reflected(positions: Floats) -> Floats:
    return np.asarray(1 - np.abs(1 - np.abs(positions)))
