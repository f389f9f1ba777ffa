"""The frame of the published tuners: each is a plain loop that says `yield from self.run(...)` where it needs runs.

The frame keeps the budget by breaking off that loop. It then spends the rest on a final among the method's favourites,
on common fresh blocks and by their mean. Left alone, most of these methods would name whichever drew easy instances.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import distinct, key
from tunewright.stats.experiment import Floats
from tunewright.tuners.ledger import Ledger
from tunewright.tuners.protocol import Block, Problem, Trial

T = TypeVar("T")
Script: TypeAlias = Generator[list[Trial], None, T]

MOST_IDLE_STEPS = 300
MOST_FINALISTS = 8
FINAL_BLOCK = 10**6
SMALL_SPACE = 20_000
RUNS_ON_A_BLOCK = 25
TOP_UP = 0.2


class Member(NamedTuple):
    """A configuration with a position for every parameter, so that an inactive one keeps a value to pass on."""

    genes: Floats
    config: Config


class _StopError(Exception):
    """The share of the budget is spent, or the method finds nothing new to run."""


class Scripted:
    final_share = 0.1

    def __init__(self, problem: Problem) -> None:
        self.problem, self.coding, self.rng = problem, problem.space.coding, problem.rng
        self.ledger = Ledger(problem.evidence)
        self.left = problem.budget - problem.spent
        self._reserve = int(self.final_share * self.left)
        self._idle = -len(problem.evidence)  # With a larger budget, a method first retraces its steps for free.
        self._finalists: list[Config] = []
        self._queue, self._outstanding = deque[Trial](), 0
        self._script = self._whole()

    def search(self) -> Script[None]:
        """The method itself. It need not end."""
        raise NotImplementedError

    def favourites(self) -> Sequence[Config]:
        """Its best configurations at this moment, best first."""
        raise NotImplementedError

    def ask(self) -> Trial | None:
        if not self._queue and not self._outstanding:
            self._queue.extend(next(self._script, ()))
        self._outstanding += bool(self._queue)
        return self._queue.popleft() if self._queue else None

    def tell(self, trial: Trial, cost: float) -> None:
        self.ledger.add(trial, cost)
        self._outstanding -= 1
        if not self.left and not self._queue and not self._outstanding:
            next(self._script, None)  # Nobody will ask again, and the last results must still count.

    def best(self) -> Config:
        return (self._finalists or self.favourites() or [self.problem.space.baseline])[0]

    @property
    def spendable(self) -> int:
        return self.left - self._reserve

    def blocks(self, count: int) -> list[Block]:
        """The first so many, or all that a deterministic target has."""
        return list(itertools.islice(self.blocks_from(0), count))

    def blocks_from(self, first: int) -> Iterator[Block]:
        return map(self.problem.block, range(first, self.problem.blocks or FINAL_BLOCK))

    def random_blocks(self, count: int) -> list[Block]:
        """From a pool small enough that each block is run often, which gives a standing on it meaning."""
        pool = min(
            max(self.problem.budget // RUNS_ON_A_BLOCK, count), self.problem.blocks or self.problem.budget + count
        )
        return [self.problem.block(int(number)) for number in self.rng.choice(pool, min(count, pool), replace=False)]

    def run(self, configs: Iterable[Config], blocks: Sequence[Block]) -> Script[None]:
        """Run each configuration on each block, all at once. What is known already costs nothing."""
        yield from self.run_each([Trial(config, block) for config in distinct(configs) for block in blocks])

    def run_each(self, trials: Iterable[Trial]) -> Script[None]:
        new = {(key(each.config), each.block): each for each in trials if each.block not in self.ledger.of(each.config)}
        batch = list(new.values())[: self.spendable]
        self.left -= len(batch)
        self._idle = min(self._idle, 0) if batch else self._idle + 1
        if batch:
            yield batch
        if len(batch) < len(new) or self._idle > MOST_IDLE_STEPS:
            raise _StopError

    def members(self, genes: Floats) -> list[Member]:
        """Those rows of the unit cube that are allowed."""
        points, allowed = self.coding.place(genes, {})
        return list(map(Member, genes[allowed], points[allowed].configs()))

    def known(self, configs: Sequence[Config]) -> list[Member]:
        return list(map(Member, self.coding.encode(configs).filled(self.rng), configs))

    def opening(self, count: int) -> list[Member]:
        """The baseline and other starts, the leaders of any earlier question, and a Latin hypercube."""
        earlier = self.ledger.leaders(count // 4) if len(self.problem.evidence) > self.problem.spent else []
        drawn = self.coding.latin_hypercube(count, self.rng).configs()
        return self.known(distinct([self.problem.space.baseline, *self.problem.starts, *earlier, *drawn])[:count])

    def _whole(self) -> Script[None]:
        incumbent = [self.problem.incumbent] if self.problem.incumbent else []
        # A search that starts again with so few runs would only lose what was found.
        is_top_up = bool(incumbent) and self.left < TOP_UP * self.problem.budget
        if not is_top_up:
            with suppress(_StopError):
                yield from self.search()
        self._reserve, self._idle = 0, -SMALL_SPACE
        favourites = [] if is_top_up else self.favourites()
        count = min(max(math.isqrt(self.left) // 2, 2), MOST_FINALISTS)
        self._finalists = distinct([*favourites[:1], *incumbent, *favourites, self.problem.space.baseline])[:count]
        if len(self._finalists) < 2:  # Ranks may have dropped the one with the best mean.
            self._finalists = distinct(self._finalists + self.ledger.leaders(2))
        with suppress(_StopError):
            yield from self._exact_final() if self.problem.blocks else self._final()

    def _final(self) -> Script[None]:
        """Successive halving, down to two."""
        blocks: list[Block] = []
        while True:
            size = len(self._finalists)
            rounds = max(math.ceil(math.log2(size)), 1)
            for _ in range(math.ceil(self.left / rounds / size) or 1):
                blocks.append(self.problem.block(FINAL_BLOCK + len(blocks)))
            try:
                yield from self.run_each(Trial(config, block) for block in blocks for config in self._finalists)
            finally:
                # Every block that they all share counts, once the fresh ones are too few to decide alone.
                known = [self.ledger.of(each) for each in self._finalists]
                shared = [block for block in known[0] if all(block in each for each in known)]
                self._finalists = self.ledger.ranked(self._finalists, shared)[: max(math.ceil(size / 2), 2)]

    def _exact_final(self) -> Script[None]:
        """Every instance settles a duel, so what is left goes to further challengers until the space is used up."""
        blocks, every = self.blocks(self.problem.blocks or 1), self.coding.every(SMALL_SPACE)
        drawn = (config for _ in itertools.count() for config in self.coding.sample(50, self.rng).configs())
        rest = drawn if every is None else (every[at] for at in self.rng.permutation(len(every)))
        challengers = itertools.chain(self._finalists[1:], rest)
        while batch := list(itertools.islice(challengers, math.ceil(MOST_FINALISTS / len(blocks)))):
            entrants = [self._finalists[0], *batch]
            try:
                yield from self.run(entrants, blocks)
            finally:
                whole = [each for each in entrants if np.all(~np.isnan(self.ledger.table([each], blocks)))]
                self._finalists = self.ledger.ranked(whole, blocks)[:1] or self._finalists
