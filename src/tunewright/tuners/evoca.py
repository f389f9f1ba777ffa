"""EVOCA (Riff and Montero 2013): a steady-state evolution that ends with a population of good alternatives."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import distinct, key
from tunewright.space.parameters import Listed
from tunewright.tuners.protocol import Trial
from tunewright.tuners.scripted import Member, Script, Scripted

COARSE, FINE = 10, 100  # Steps across a range: for the first population, and afterwards.
LEAST_MEMBERS, MOST_MEMBERS = 10, 20


class Evoca(Scripted):
    """Members are compared by their standing within blocks, where the original takes raw means over other instances."""

    population: Sequence[Member] = ()

    def search(self) -> Script[None]:
        repeats = int(np.clip(self.problem.budget // 300, 3, 10))
        size = int(np.clip(self.problem.budget // (25 * repeats), LEAST_MEMBERS, MOST_MEMBERS))
        population = self.population = self._first_population(size)
        yield from self.run_each(Trial(m.config, b) for m in population for b in self.random_blocks(repeats))
        while True:
            population.sort(key=lambda member: self.ledger.standing(member.config))
            child, blocks = self._wheel_crossover(), self.random_blocks(repeats)
            yield from self.run([child.config], blocks)
            population[-1] = child
            for mutant in self._mutants(child, size):
                yield from self.run([mutant.config], blocks)
                if self.ledger.ranked([child.config, mutant.config], blocks)[0] != child.config:
                    population[-2] = mutant
                    break

    def favourites(self) -> Sequence[Config]:
        return sorted(distinct(member.config for member in self.population), key=self.ledger.standing)

    def alternatives(self) -> list[Config]:
        return distinct([self.best(), *self.favourites()])

    def _first_population(self, size: int) -> list[Member]:
        """Each parameter's column covers its coarse grid from end to end, in an order of its own."""
        grids = (self._grid(column, COARSE) for column in range(len(self.coding.columns)))
        columns = [
            self.rng.permutation(
                np.resize(grid, size)
                if len(grid) <= size
                else grid[np.linspace(0, len(grid) - 1, size).round().astype(int)]
            )
            for grid in grids
        ]
        given = self.opening(size)
        known = given[: 1 + size // 4 * (len(self.problem.evidence) > self.problem.spent)]
        return [*known, *self.members(np.column_stack(columns)), *given * size][:size]

    def _wheel_crossover(self) -> Member:
        """Each parameter comes from a member of its own, drawn with the weight best + worst - its standing."""
        standings = np.array([self.ledger.standing(member.config) for member in self.population])
        weights, genes = standings.min() + standings.max() - standings, np.array([m.genes for m in self.population])
        donors = self.rng.choice(len(genes), (20, genes.shape[1]), p=weights / weights.sum())
        return [*self.members(np.take_along_axis(genes, donors, axis=0)), self.population[0]][0]

    def _mutants(self, child: Member, most: int) -> list[Member]:
        """Other values for one active parameter, to try in turn until one is better."""
        active = [slot.column for slot in self.coding.columns if slot.name in child.config]
        column = int(self.rng.choice(active))
        genes = np.tile(child.genes, (len(grid := self._grid(column, FINE)), 1))
        genes[:, column] = self.rng.permutation(grid)
        others = {key(each.config): each for each in self.members(genes) if each.config != child.config}
        return list(others.values())[:most]

    def _grid(self, column: int, steps: int) -> np.ndarray:
        parameter = self.coding.columns[column].parameter
        if isinstance(parameter, Listed):
            return parameter.encode(np.arange(len(parameter.values), dtype=float))
        return np.linspace(0, 1, steps + 1)
