"""ParamILS (Hutter, Hoos and Stützle 2007): iterated local search over a grid, changing one parameter at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import Key, distinct, key
from tunewright.space.parameters import Listed
from tunewright.tuners.scripted import Member, Script, Scripted

LEVELS = 7  # For a number, beside its default.
RANDOM_STARTS = 10
PERTURBATION_STEPS = 3
RESTART_CHANCE = 0.01
MOST_RUNS = 2_000
AT_ONCE = 4  # Neighbours whose first runs are made together, so that several workers have something to do.


class FocusedILS(Scripted):
    """A challenger gets more runs only while it keeps up, and each winner earns the runs that its rivals cost."""

    final_share = 0.05
    optima: Sequence[Config] = ()
    first_runs = 1

    def search(self) -> Script[None]:
        self._depth: dict[Key, int] = {}
        self._bonus, self._most = 0, min(self.problem.blocks or MOST_RUNS, MOST_RUNS)
        start, *challengers = self.opening(RANDOM_STARTS + 1)
        self._grids = [self._grid(column, gene) for column, gene in enumerate(start.genes)]
        self.optima = [start.config]
        for challenger in challengers:
            start = challenger if (yield from self._beats(challenger, start)) else start
        optimum = yield from self._descend(start)
        while True:
            if restart := self.rng.random() < RESTART_CHANCE:
                moved = self.known(self.coding.sample(1, self.rng).configs())[0]
            else:
                moved = optimum
                for _ in range(PERTURBATION_STEPS):
                    moved = [*self._neighbours(moved), moved][0]
            found = yield from self._descend(moved)
            optimum = found if restart or (yield from self._beats(found, optimum)) else optimum

    def favourites(self) -> Sequence[Config]:
        """The incumbent, and then the winners before it."""
        return self.optima

    def _descend(self, current: Member) -> Script[Member]:
        """First improvement in random order. Ties move, and nothing is tried twice."""
        tried = {key(current.config)}
        while neighbours := [each for each in self._neighbours(current) if key(each.config) not in tried]:
            for at, neighbour in enumerate(neighbours):
                if at % AT_ONCE == 0 and self.first_runs < AT_ONCE:
                    yield from self.run((each.config for each in neighbours[at : at + AT_ONCE]), self.blocks(1))
                tried.add(key(neighbour.config))
                if (yield from self._beats(neighbour, current)):
                    current = neighbour
                    break
            else:
                break
        self._bonus += self._depth.get(key(self.optima[0]), 0)  # So that it can challenge the incumbent.
        yield from self._reward(current)
        return current

    def _beats(self, challenger: Member, holder: Member) -> Script[bool]:
        """Whether it dominates: it has at least as many runs, and is no worse on them."""
        pair = [challenger.config, holder.config]
        depth = 0
        goal = min(max(self._depth.get(key(holder.config), 0), self.first_runs), self._most)
        while depth < goal:
            # Doubling, where the original adds one run at a time.
            depth = min(max(2 * depth, self.first_runs, self._depth.get(key(challenger.config), 0)), goal)
            self._bonus += max(depth - self._depth.get(key(challenger.config), 0), 0)
            yield from self._deepen(pair, depth)
            if self.ledger.ranked(pair, self.blocks(depth))[0] is not pair[0]:
                return False
        yield from self._reward(challenger)
        return True

    def _reward(self, winner: Member) -> Script[None]:
        """Give a winner its bonus runs, and make it the incumbent if it is no worse on as many."""
        # The full bonus would soon put a small budget into the runs of a single configuration.
        most = max(min(self._most, self.problem.budget // 25), self.first_runs)
        depth, self._bonus = min(self._depth.get(key(winner.config), 0) + self._bonus, most), 0
        pair = [winner.config, self.optima[0]]
        yield from self._deepen(pair, depth)
        if self._depth[key(pair[0])] >= self._depth[key(pair[1])]:
            self.optima = distinct([*self.ledger.ranked(pair, self.blocks(depth)), *self.optima])[:RANDOM_STARTS]

    def _deepen(self, configs: list[Config], depth: int) -> Script[None]:
        yield from self.run(configs, self.blocks(depth))
        self._depth |= {key(each): max(depth, self._depth.get(key(each), 0)) for each in configs}

    def _neighbours(self, member: Member) -> list[Member]:
        active = [slot.column for slot in self.coding.columns if slot.name in member.config]
        changes = [(column, gene) for column in active for gene in self._grids[column]]
        genes = np.tile(member.genes, (len(changes), 1))
        for row, at in enumerate(self.rng.permutation(len(changes))):
            genes[row, changes[at][0]] = changes[at][1]
        return list({key(each.config): each for each in self.members(genes) if each.config != member.config}.values())

    def _grid(self, column: int, default: float) -> list[float]:
        parameter = self.coding.columns[column].parameter
        if isinstance(parameter, Listed):
            return [(at + 0.5) / len(parameter.values) for at in range(len(parameter.values))]
        return [*np.linspace(0, 1, LEVELS).tolist(), default]


class BasicILS(FocusedILS):
    """Every comparison rests on the same number of runs: 100 in the papers, and here a hundredth of the budget."""

    def search(self) -> Script[None]:
        self.first_runs = int(np.clip(self.problem.budget // 100, AT_ONCE, 100))
        yield from super().search()

    def _reward(self, winner: Member) -> Script[None]:
        self._bonus = 0
        yield from super()._reward(winner)
