"""Which instances and seeds a search may see, and which are kept for the verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tunewright.errors import InputError
from tunewright.phrases import count
from tunewright.procedures.bench.streams import Stream
from tunewright.runs.files import digest
from tunewright.runs.instances import Instance
from tunewright.tuners import Block

LEAST_HELD_OUT = 5
HELD_OUT_SHARE = 0.3
SEED_PAIRS = 2**30 - 35  # A prime, so that any stride visits every value before it repeats.
SEED_STRIDE = 663_608_943


@dataclass(frozen=True)
class Split:
    train: Sequence[Instance]
    test: Sequence[Instance]
    kind: Literal["given", "held out", "seeds"]  # With "seeds", `test` is `train`, run with seeds that no search gets.

    @property
    def all(self) -> list[Instance]:
        return [*self.train] if self.kind == "seeds" else [*self.train, *self.test]

    def shows(self, seed: int) -> bool:
        """Whether a search may see a run with this seed."""
        return is_search_seed(seed) or self.kind != "seeds"

    @property
    def where(self) -> str:
        """Where verdicts are made, in words."""
        return {
            "given": f"on {count(len(self.test), 'test instance')}",
            "held out": f"on {len(self.test)} held-out instances",
            "seeds": "with fresh seeds, since there are too few instances to hold any out",
        }[self.kind]

    @property
    def unseen(self) -> frozenset[str]:
        """The keys of the instances that no search may see."""
        return frozenset() if self.kind == "seeds" else frozenset(each.key for each in self.test)


def split_instances(train: list[Instance], test: list[Instance] | None, *, hold_out: bool) -> Split:
    """Held-out instances depend on neither the seed nor the question, and copies of a file stay on one side."""
    if test is not None:
        trained = {each.content: each for each in train}
        for each in test:
            if twin := trained.get(each.content):
                how = "is also a training instance" if twin.key == each.key else f"is a copy of {twin.name}"
                raise InputError(f"the test instance {each.name} {how}, so it would not be unseen; keep it on one side")
        return Split(train, one_of_each(test), "given")
    distinct = one_of_each(train)
    if not hold_out or len(distinct) < 2 * LEAST_HELD_OUT:
        return Split(train, train, "seeds")
    shuffled = sorted(distinct, key=lambda each: digest(each.content if each.files else each.name))
    size = max(LEAST_HELD_OUT, round(HELD_OUT_SHARE * len(distinct)))
    chosen = shuffled[:size]
    if distinct[0].properties:  # Evenly along the properties, so that no size is missing from either side.
        shuffled.sort(key=lambda each: [(isinstance(fact, str), fact) for fact in each.properties.values()])
        chosen = [shuffled[int((at + 0.5) * len(shuffled) / size)] for at in range(size)]
    held = {each.content for each in chosen}
    kept = [each for each in train if each.content not in held]
    return Split(kept, [each for each in distinct if each.content in held], "held out")


def one_of_each(instances: list[Instance]) -> list[Instance]:
    """Copies of a file are one unit of evidence, not several."""
    first: dict[str, Instance] = {}
    for each in instances:
        first.setdefault(each.content, each)
    return list(first.values())


class Blocks:
    """An endless list of blocks: every instance once in shuffled order, then again with new seeds.

    Searches get odd seeds and verdicts even ones, so the two never meet. Seeds lie in 1 to 2^31 - 1.
    """

    def __init__(self, instances: int, seed: int, *, for_search: bool, exact: bool) -> None:
        rng = (Stream.SEARCH_BLOCKS if for_search else Stream.TEST_BLOCKS).rng(seed)
        self._order: list[int] = rng.permutation(instances).tolist()
        self._starts: list[int] = rng.integers(SEED_PAIRS, size=instances).tolist()
        self._offset, self._exact = 1 if for_search else 2, exact

    def __call__(self, number: int) -> Block:
        lap, place = divmod(number, len(self._order))
        if self._exact:
            return Block(self._order[place], 1)
        return Block(self._order[place], (self._starts[place] + lap * SEED_STRIDE) % SEED_PAIRS * 2 + self._offset)


def is_search_seed(seed: int) -> bool:
    return seed % 2 == 1
