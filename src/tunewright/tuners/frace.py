"""F-Race (Birattari, Stützle, Paquete and Varrentrapp 2002): run, test, drop, repeat."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import Key, distinct, key
from tunewright.stats.ranks import friedman, ranks, wilcoxon
from tunewright.tuners.protocol import Block
from tunewright.tuners.scripted import Script, Scripted

FIRST_TEST = 5
RUNS_FOR_A_CANDIDATE = 12


class FRace(Scripted):
    """It races the whole space if the budget allows, and else a Latin hypercube where the original has a grid."""

    final_share = 0.0
    alive: Sequence[Config] = ()

    def search(self) -> Script[None]:
        count = max(self.left // RUNS_FOR_A_CANDIDATE, 2)
        candidates = self.coding.every(count) or [each.config for each in self.opening(count)]
        yield from self.race(candidates + self.ledger.leaders(2), self.blocks_from(0), self.left, survivors=2)

    def favourites(self) -> Sequence[Config]:
        return self.alive

    def race(
        self,
        candidates: list[Config],
        blocks: Iterable[Block],
        budget: int,
        *,
        survivors: int,
        protected: Mapping[Key, int] | None = None,
        patience: float = np.inf,
    ) -> Script[list[Block]]:
        """Leave in `alive` the candidates that remain, best first, and return the blocks that were used.

        A `protected` one cannot be dropped for so many blocks. After those, the race ends when it is down to
        `survivors`, or when `patience` tests in a row drop nobody. It ends too when `budget` runs out.
        """
        self.alive, protected = distinct(candidates), protected or {}
        floor, seen, idle = self.left - budget, list[Block](), 0
        for block in blocks:
            if seen and self.left - sum(block not in self.ledger.of(each) for each in self.alive) < floor:
                break
            yield from self.run(self.alive, [block])
            seen.append(block)
            costs = self.ledger.table(self.alive, seen)
            worse = np.zeros(len(self.alive), dtype=bool)
            if len(seen) >= FIRST_TEST and len(self.alive) > 1:
                _, worse = (wilcoxon if len(self.alive) == 2 else friedman)(costs)
                worse &= [protected.get(key(each), 0) <= len(seen) for each in self.alive]
            order = np.lexsort((ranks(costs).sum(axis=0), np.isinf(costs).sum(axis=0)))
            self.alive = [self.alive[at] for at in order if not worse[at] or at == order[0]]
            if len(seen) >= max([FIRST_TEST, *protected.values()]):
                idle = 0 if worse.any() else idle + 1
                if len(self.alive) <= survivors or idle >= patience:
                    break
        return seen
