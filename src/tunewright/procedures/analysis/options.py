"""The options of `screen` and `model`, checked before any run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tunewright.errors import InputError, one_of, whole
from tunewright.procedures.analysis.optimum import Wishes
from tunewright.procedures.bench.objective import Margin
from tunewright.stats.power import check_rates
from tunewright.stats.transforms import TRANSFORMS

MOST_RUNS = 200_000
ORDERS = ("auto", "linear", "interaction", "quadratic")


@dataclass(frozen=True, kw_only=True)
class ScreenOptions:
    """As `Study.screen` describes them."""

    budget: int | None = None
    effect: float | str = 0.5
    power: float = 0.8
    alpha: float = 0.05
    factors: Sequence[str] | None = None
    levels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    important: Sequence[str] = ()
    resolution: int | None = None
    replicates: int | None = None
    fold: str = "each"
    unit: str = "auto"
    transform: str = "auto"

    def __post_init__(self) -> None:
        one_of("fold", self.fold, ("each", "after", "never"))
        one_of("unit", self.unit, ("auto", "instance", "seed"))
        one_of("transform", self.transform, TRANSFORMS)
        _check_counts(self)
        check_rates(self.size.amount, self.alpha, self.power)

    @property
    def size(self) -> Margin:
        """The effect, in standard deviations or as a percentage."""
        try:
            return Margin.parse(self.effect)
        except InputError:
            raise InputError(f'effect = {self.effect!r}; expected standard deviations, such as 0.5, or "2%"') from None


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """As `Study.model` describes them."""

    budget: int | None = None
    effect: float | str = 0.5
    power: float = 0.8
    factors: Sequence[str] | None = None
    levels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    desire: Wishes = field(default_factory=dict)
    replicates: int | None = None
    moves: int = 3
    second_look: bool = True
    order: str = "auto"
    transform: str = "auto"

    def __post_init__(self) -> None:
        one_of("order", self.order, ORDERS)
        if self.screening.size.is_percentage:
            raise InputError("model takes effect in standard deviations; screen first to give it as a percentage")
        object.__setattr__(self, "effect", self.screening.size.amount)
        object.__setattr__(self, "moves", whole("moves", self.moves, 0, 100))
        _check_counts(self)

    @property
    def screening(self) -> ScreenOptions:
        return ScreenOptions(effect=self.effect, power=self.power, transform=self.transform, levels=self.levels)


def _check_counts(options: ScreenOptions | ModelOptions) -> None:
    for name in ("budget", "replicates"):
        if getattr(options, name) is not None:
            object.__setattr__(options, name, whole(name, getattr(options, name), 1, MOST_RUNS))
