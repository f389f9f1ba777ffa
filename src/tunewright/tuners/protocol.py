"""What a tuner is given, and what it must do. A tuner proposes runs and is told their costs; it never runs one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from tunewright.space import Config, Space


class Block(NamedTuple):
    """An instance, by its number, and a seed. Costs are comparable only within a block."""

    instance: int
    seed: int


class Trial(NamedTuple):
    """A run that a tuner wants. If `Problem.capping` allows, it may be stopped after `cap` seconds."""

    config: Config
    block: Block
    cap: float | None = None

    def was_capped(self, cost: float) -> bool:
        """Then `cost` is only a lower bound."""
        return self.cap is not None and cost == self.cap


@dataclass(frozen=True)
class Problem:
    """Everything that a tuner may know.

    Attributes
    ----------
    space
        What to search. ``space.baseline`` is the configuration to beat.
    budget
        The distinct trials of the whole question. Asking for one again is free.
    spent
        How many of those were made before this tuner was created, as when a budget is raised.
    evidence
        Runs already made, with their costs: the `spent` ones, and those of other questions.
    block
        ``block(0)``, ``block(1)``, ... visit every training instance in shuffled order, then again with new seeds.
    blocks
        For a deterministic target, the number of blocks, after which they come round again. Otherwise None.
    rng
        The only source of randomness that a tuner may use, so that a study repeats and resumes.
    starts
        Configurations that the user wants tried, beside the baseline.
    incumbent
        The question's answer before its budget was raised.
    capping, lookahead
        Whether costs are seconds and a trial may have a cap; and how many trials may be outstanding.
    """

    space: Space
    budget: int
    spent: int
    evidence: Sequence[tuple[Trial, float]]
    block: Callable[[int], Block]
    blocks: int | None
    rng: np.random.Generator
    starts: Sequence[Config] = ()
    incumbent: Config | None = None
    capping: bool = False
    lookahead: int = 16


class Tuner(Protocol):
    """It may also have ``conclude()``, ``alternatives()`` and ``relevance()``, which are called once no run is left.

    If its class has ``stretch = N``, it is built anew from the evidence after about every N runs. Resuming then
    replays only the last stretch.
    """

    def ask(self) -> Trial | None:
        """The next trial. None means "tell me more first", or "finished" when nothing is outstanding."""

    def tell(self, trial: Trial, cost: float) -> None:
        """Take a result. Results come in the order asked. Lower is better, and a failed run costs infinity."""

    def best(self) -> Config:
        """The best configuration so far. It is called about a hundred times in a search, and at the end."""


TunerFactory: TypeAlias = Callable[[Problem], Tuner]
