"""Elitist iterated racing (López-Ibáñez, Dubois-Lacoste, Pérez Cáceres, Birattari and Stützle 2016).

Each race's survivors become the parents of the next one's candidates, which are drawn ever closer to them.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from tunewright.space import Config
from tunewright.space.configs import Key, key
from tunewright.stats.experiment import Floats
from tunewright.tuners.frace import FIRST_TEST, FRace
from tunewright.tuners.protocol import Block
from tunewright.tuners.scripted import Member, Script

IDLE_TESTS = 2
MOST_DRAWS = 20


class Model(NamedTuple):
    """Where a candidate's children are drawn: a deviation for the numbers, and chances for each choice's values."""

    deviation: float
    chances: dict[int, Floats]


class IRace(FRace):
    elites: Sequence[Config] = ()

    def search(self) -> Script[None]:
        size = len(self.coding.levels)
        planned = survivors = int(2 + math.log2(size))
        uniform = {at: np.full(levels, 1 / levels) for at, levels in enumerate(self.coding.levels) if levels}
        models: dict[Key, Model] = {}
        used: list[Block] = []
        self.elites = self.ledger.leaders(survivors) if self.problem.spent else []
        for iteration in itertools.count(1):
            budget = self.left // max(planned - iteration + 1, 1)
            # An elite brings its earlier runs along, and a newcomer may have to match them all.
            known = [sum(block in self.ledger.of(each) for block in used) for each in self.elites]
            depth = max(FIRST_TEST + min(5, iteration), max(known, default=0) + 1)
            if (count := (budget + sum(known)) // depth - len(self.elites)) < 1 and iteration > 1:
                if iteration >= planned:
                    return
                continue
            if iteration == 1:
                newcomers = [each.config for each in self.opening(max(count, 2))]
            else:
                parents = [
                    (each, models.get(key(each.config), Model(0.5, uniform))) for each in self.known(self.elites)
                ]
                children = self._offspring(parents, count, min((iteration - 1) / planned, 1))
                models |= children
                newcomers = list(map(dict, children))
                if self.problem.blocks and all(map(self.ledger.of, newcomers)):
                    return  # A small space is nearly used up, and the final finds what is left of it.
            blocks = self._schedule(used)
            first = list(itertools.islice(blocks, len(used) + 1))
            protected = {
                key(elite): max((at for at, block in enumerate(first, 1) if block in self.ledger.of(elite)), default=0)
                for elite in self.elites
            }
            entrants, blocks = [*self.elites, *newcomers], itertools.chain(first, blocks)
            seen = yield from self.race(
                entrants, blocks, budget, survivors=survivors, protected=protected, patience=IDLE_TESTS
            )
            self.elites, used = self.alive[:survivors], list(dict.fromkeys(used + seen))

    def _schedule(self, used: list[Block]) -> Iterator[Block]:
        """One new block, so that elites cannot rest on the old ones; then those in a new order; then more new ones."""
        fresh = self.blocks_from(len(used))
        yield from itertools.islice(fresh, 1)
        yield from (used[at] for at in self.rng.permutation(len(used)))
        yield from fresh

    def favourites(self) -> Sequence[Config]:
        return self.elites or self.alive

    def _offspring(self, parents: list[tuple[Member, Model]], count: int, progress: float) -> dict[Key, Model]:
        size, rng = len(self.coding.levels), self.rng
        weights = np.arange(len(parents), 0, -1)
        narrowed = [self._narrow(member, model, count, progress) for member, model in parents]
        children: dict[Key, Model] = {}
        for attempt in range(MOST_DRAWS * count):
            at = int(rng.choice(len(parents), p=weights / weights.sum()))
            (genes, _), model = parents[at][0], narrowed[at]
            if attempt > 2 * count:  # A soft restart: the children keep repeating what is known, so widen the model.
                model = narrowed[at] = Model(
                    min(model.deviation * 1.1, 0.5), {c: 0.9 * p + 0.1 / len(p) for c, p in model.chances.items()}
                )
            low, high = ndtr((np.array([[0], [1]]) - genes) / model.deviation)
            drawn = genes + model.deviation * ndtri(low + rng.random(size) * (high - low))
            for column, chances in model.chances.items():
                drawn[column] = (rng.choice(len(chances), p=chances) + 0.5) / len(chances)
            # What the parent does not use, it knows nothing about.
            unused = [name not in parents[at][0].config for name in self.problem.space.names]
            for child in self.members(np.where(unused, rng.random(size), drawn)[None]):
                if not self.ledger.of(child.config):
                    children[key(child.config)] = model
            if len(children) == count:
                break
        return children | {key(member.config): model for (member, _), model in zip(parents, narrowed, strict=True)}

    def _narrow(self, parent: Member, model: Model, count: int, progress: float) -> Model:
        size, names, chances = len(self.coding.levels), self.problem.space.names, dict(model.chances)
        for column, old in model.chances.items():
            if names[column] in parent.config:
                own = np.arange(len(old)) == min(int(parent.genes[column] * len(old)), len(old) - 1)
                capped = np.minimum((1 - progress) * old + progress * own, 0.2 ** (1 / size))
                chances[column] = capped / capped.sum()
        return Model(max(model.deviation * (1 / count) ** (1 / size), 1e-6), chances)
