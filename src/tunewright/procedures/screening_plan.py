"""The blocks of a screening, and how many of them the wanted power takes.

Each block holds a fraction of resolution IV, runs with half of the numeric factors at their middle, and the centre.
Each block folds the fraction in another way, so replicates remove aliases as well as noise.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tunewright import designs
from tunewright.designs.folds import rotation
from tunewright.errors import InputError, suggest, whole
from tunewright.procedures.findings import Plan
from tunewright.procedures.objective import Margin
from tunewright.procedures.region import Region
from tunewright.procedures.trials import LEAST_UNITS, usual_unit
from tunewright.space import Config
from tunewright.stats.experiment import Experiment, Floats, Term, parse_term
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.power import check_rates, power_of, power_of_both
from tunewright.stats.selection import SHARES, Kind
from tunewright.stats.transforms import POWERS

MOST_FACTORS = 128
MOST_RUNS = 200_000
LEAST_BLOCKS = 5
POWER_AT_TWICE = 0.975
# A factor that is seldom active, or has many values, may not multiply the cost of the rest by more than this.
MOST_EXTRA_COST = 3.0
OVERLAP = 1.1  # The usual inflation of an interaction's standard error by what is left of its aliases.
ROMAN = {3: "III", 4: "IV", 5: "V", 6: "VI", 7: "VII", 8: "VIII"}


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
        choices = {"fold": ["each", "after", "never"], "unit": ["auto", "instance", "seed"]}
        for name, accepted in (choices | {"transform": ["auto", *POWERS]}).items():
            if getattr(self, name) not in accepted:
                raise InputError(f"{name} = {getattr(self, name)!r}; {suggest(getattr(self, name), accepted)}")
        for name in ("budget", "replicates"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole(name, getattr(self, name), 1, MOST_RUNS))
        check_rates(self.size.amount, self.alpha, self.power)

    @property
    def size(self) -> Margin:
        """The effect, in standard deviations or as a percentage."""
        try:
            return Margin.parse(self.effect)
        except InputError:
            raise InputError(f'effect = {self.effect!r}; expected standard deviations, such as 0.5, or "2%"') from None


class Layout:
    """An endless list of blocks of configurations, which depends on the seed alone."""

    def __init__(
        self,
        region: Region,
        options: ScreenOptions,
        seed: int,
        resolution: int | None,
        *,
        bends: bool,
        centred: bool = True,
    ) -> None:
        """Without a `resolution`, the fraction is a Plackett-Burman design."""
        self.region, self._rotates, self._seed = region, options.fold == "each", seed
        self._many = [at for at, each in enumerate(region.factors) if not each.ordered and len(each.values) > 2]
        self._two = [at for at in range(len(region.factors)) if at not in self._many]
        self.numeric = [at for at, each in enumerate(region.factors) if each.ordered and region.count(each) > 2]
        self._bends, self._centred = bends and bool(self.numeric), centred and bool(self.numeric)
        self._masks = designs.plackett_burman(len(self.numeric) or 1).matrix
        names = [region.names[at] for at in self._two]
        first = [text for text in options.important if set(parse_term(text, region.names)) <= set(names)]
        self.fraction = (
            designs.fraction(names or 1, resolution=resolution, important=first)
            if resolution
            else designs.plackett_burman(names or 1)
        )
        self._folds = rotation(self.fraction.chains, len(self.fraction.names), np.random.default_rng([seed, 3]))
        self._signs: list[Floats] = []
        self._blocks: list[list[Config]] = []

    def __getitem__(self, number: int) -> list[Config]:
        while len(self._blocks) <= number:
            is_new = self._rotates or not self._blocks
            self._signs.append(next(self._folds) if is_new else self._signs[-1])
            rows = self._rows(self._signs[-1], len(self._blocks)) if is_new else self._blocks[-1]
            order = np.random.default_rng([self._seed, 4, len(self._blocks)]).permutation(len(rows))
            self._blocks.append([rows[at] for at in order])
        return self._blocks[number]

    def fold_from(self, number: int, chains: Sequence[Sequence[Term]]) -> None:
        """From this block on, choose the folds that first of all separate the members of these chains."""
        names = self.fraction.names
        words = [set(chain[0]) ^ set(other) for chain in chains for other in chain[1:]]
        first = [frozenset(map(names.index, word)) for word in words if word and word <= set(names)]
        del self._blocks[number:], self._signs[number:]
        rng = np.random.default_rng([self._seed, 5])
        self._folds, self._rotates = rotation(self.fraction.chains, len(names), rng, self._signs, first), True

    def centre(self, number: int) -> list[Config]:
        """A choice has no middle, so the numbers are centred at two opposite settings of the choices."""
        rng = np.random.default_rng([self._seed, 6, number * self._rotates])
        x = np.outer([1, -1], rng.choice([-1.0, 1.0], len(self.region.factors)))
        for at in self._many:
            x[:, at] = rng.choice(np.linspace(-1, 1, len(self.region.factors[at].values)), 2, replace=False)
        x[:, self.numeric] = 0
        return _distinct(self.region.runnable(x, rng))

    @property
    def description(self) -> str:
        runs, factors = len(self.fraction), len(self._two)
        text = f"the full factorial of {runs} runs"
        if runs.bit_count() > 1:
            text = f"a Plackett-Burman design of {runs} runs"
        elif runs < 2**factors:
            shape = f"2^({factors}-{factors - runs.bit_length() + 1})"
            text = f"a {shape} fraction of resolution {ROMAN[min(int(self.fraction.resolution), 8)]}"
            text += ", folded another way in each block" if self._rotates else ""
        parts = [text] * bool(factors) + ["the values of each longer choice in equal shares"] * bool(self._many)
        parts += ["runs with half of the numbers at their middle"] * self._bends + ["the centre"] * self._centred
        return "; ".join(parts)

    def _mask(self, number: int) -> Floats:
        """Which numbers stay off their middle. Orthogonal masks keep the factors' bends apart."""
        lap, row = divmod(number, len(self._masks))
        rng = np.random.default_rng([self._seed, 11, lap])
        return np.asarray(1.0 * (rng.permutation(self._masks)[row] * rng.choice([-1, 1], len(self.numeric)) > 0))

    def _rows(self, signs: Floats, number: int) -> list[Config]:
        rng, factors = np.random.default_rng([self._seed, 7, number]), self.region.factors
        cube = self.fraction.matrix * signs
        cube = np.tile(cube, (math.ceil(2 * sum(len(factors[at].values) for at in self._many) / len(cube)) or 1, 1))
        x = np.zeros((len(cube), len(factors)))
        x[:, self._two] = cube[:, : len(self._two)]
        if self._bends:
            # Each such run speaks about the curvature of every factor, where an axial run speaks about one. In mirror
            # pairs, they leave the main effects clear.
            pairs = max(len(x) // 4, 2)
            bent = rng.choice([-1.0, 1.0], (pairs, len(factors)))
            bent[:, self.numeric] *= [self._mask(number * pairs + row) for row in range(pairs)]
            x = np.vstack([x, bent, -bent])
        for at in self._many:
            x[:, at] = _shared_out(len(factors[at].values), x, rng)
        centre = self.centre(number) if self._centred else []
        return _distinct([*self.region.runnable(x, rng), *centre])


class Sizing:
    """The power of a layout, from the standard errors that its first few blocks really give."""

    def __init__(self, layout: Layout, options: ScreenOptions, instances: int) -> None:
        self.layout, self._options, self._instances = layout, options, instances
        self.unit = usual_unit(instances) if options.unit == "auto" else options.unit
        region, blocks = layout.region, [layout[number] for number in range(LEAST_BLOCKS)]
        if not any(blocks):
            raise InputError("the rules forbid every setting that was tried at these levels; give other levels")
        while sum(map(len, blocks)) < 150:
            blocks.append(layout[len(blocks)])
        self.size = sum(map(len, blocks)) / len(blocks)
        x = region.code(region.space.coding.encode([config for block in blocks for config in block]))
        numbers = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
        sample = Experiment(region.factors, x, numbers)[np.arange(len(x))]
        fit = Fit(sample, np.zeros(len(x)), estimable(sample, sample.main_effects() + sample.squares()))
        self._spent = fit.model.df
        self._errors: dict[Term, float] = {}  # Of each term's size, from one block, in standard deviations.
        for term, at in fit.slices.items():
            rows = fit.unmix[at]
            contrast = rows[0] - rows[1] if len(rows) > 1 else rows[0] * (2 if len(term) == 1 else 1)
            self._errors[term] = float(np.linalg.norm(contrast)) * math.sqrt(len(blocks))
        pairs = [term for term in sample.interactions() if not {term, term[::-1]} & set(region.nested)]
        lengths = [np.linalg.norm(sample.within(sample.columns(term))[:, 0]) for term in pairs[:: len(pairs) // 50 + 1]]
        self._pairs = len(pairs)
        self._pair_error = 2 * OVERLAP * math.sqrt(len(blocks)) / max(float(np.median(lengths) if lengths else 0), 1e-9)

    def plan(self, effect: float, runs: int | None, seconds_a_run: float | None) -> Plan:
        """For the wanted power, or for so many runs."""
        options, sized_by_power = self._options, runs is None and self._options.replicates is None
        if runs is None:
            count = options.replicates or self._blocks_needed(effect)
            runs = sum(len(self.layout[number]) for number in range(count))
        else:
            count, total = 0, 0
            while total < runs and (options.replicates is None or count < options.replicates):
                total, count = total + max(len(self.layout[count]), 1), count + 1
            runs = min(runs, total)
        blocks = runs / self.size
        powers = {name: self.power("main", effect, self.error((name,)), blocks) for name in self.layout.region.names}
        return Plan(
            factors=self.layout.region.factors,
            design=self.layout.description,
            runs_per_block=round(self.size),
            blocks=count,
            instances=min(count, self._instances),
            unit=self.unit if self._units(blocks) >= LEAST_UNITS else "run",
            runs=runs,
            most_runs=2 * runs if sized_by_power and options.fold != "never" else runs,
            effect=effect,
            alpha=options.alpha,
            power=float(np.median(list(powers.values()))),
            powers=powers,
            curvature_power=self.power("square", 2 * effect, self._typical(2), blocks) if self._sizes(2) else math.nan,
            interaction_power=self.power("interaction", 2 * effect, self._pair_error, blocks)
            if self._pairs
            else math.nan,
            seconds=None if seconds_a_run is None else runs * seconds_a_run,
        )

    def error(self, term: Term) -> float:
        return self._errors.get(term, math.inf)

    def power(self, kind: Kind, effect: float, error: float, blocks: float) -> float:
        counts: dict[Kind, int] = {
            "main": len(self._sizes(1)),
            "square": len(self._sizes(2)),
            "interaction": self._pairs,
        }
        alpha = self._options.alpha * SHARES[kind]
        first = (
            alpha / sum(SHARES[each] for each, count in counts.items() if count or each == kind) / (counts[kind] or 1)
        )
        signal, df = effect * math.sqrt(blocks) / error, (self.size - 1) * blocks - self._spent
        df = max(df - self._pairs, df / 2)
        if (units := self._units(blocks)) < LEAST_UNITS:
            return power_of(signal, first, df)
        others = max(len(self.layout.region.factors) - 1, 1) if kind == "interaction" else 1
        return power_of_both(signal, first, df, alpha / others, units - 1)

    def _units(self, blocks: float) -> int:
        return min(round(blocks), self._instances) if self.unit == "instance" else round(blocks)

    def _sizes(self, order: int) -> list[float]:
        return [error for term, error in self._errors.items() if len(term) == order]

    def _typical(self, order: int) -> float:
        return float(np.median(self._sizes(order)))

    def _blocks_needed(self, effect: float) -> int:
        if not (mains := self._sizes(1)):
            return LEAST_BLOCKS
        worst = min(max(mains), math.sqrt(MOST_EXTRA_COST) * min(mains))
        aims: list[tuple[Kind, float, float, float]] = [("main", effect, worst, self._options.power)]
        twice = max(POWER_AT_TWICE, self._options.power) if self._options.power >= 0.8 else self._options.power
        if self._sizes(2):
            aims.append(("square", 2 * effect, min(self._typical(2), 2 * worst), twice))
        if self._pairs:
            aims.append(("interaction", 2 * effect, min(self._pair_error, 1.5 * worst), twice))
        most = int(MOST_RUNS / self.size)
        needed = bisect_left(
            range(most), True, LEAST_BLOCKS, key=lambda n: all(self.power(*aim[:3], n) >= aim[3] for aim in aims)
        )
        if needed >= most:
            raise InputError(f"that power would take over {MOST_RUNS:,} runs; choose a larger effect, or give a budget")
        return needed


def choose_layout(region: Region, options: ScreenOptions, seed: int, instances: int) -> Sizing:
    """With a budget, give up first the resolution within a block, and then the search for curvature."""
    if len(region.factors) > MOST_FACTORS:
        raise InputError(f"a screening takes up to {MOST_FACTORS} factors, not {len(region.factors)}; name some")
    full = Layout(region, options, seed, options.resolution or 4, bends=True)
    if options.budget is None or len(full[0]) * LEAST_BLOCKS <= options.budget:
        return Sizing(full, options, instances)
    lean = Layout(region, options, seed, options.resolution or 3, bends=True)
    flat = [Layout(region, options, seed, options.resolution or each, bends=False) for each in (4, 3)]
    bare = [Layout(region, options, seed, options.resolution or each, bends=False, centred=False) for each in (4, None)]
    # Two blocks of resolution III are each other's mirror image, which makes IV.
    choices = (lean, 2), (flat[0], 1), (bare[0], 1), (flat[1], 1)
    fitting = (each for each, blocks in choices if len(each[0]) * blocks <= options.budget)
    return Sizing(next(fitting, bare[1]), options, instances)


def _shared_out(values: int, x: Floats, rng: np.random.Generator) -> Floats:
    """Levels in equal shares: of some random orders, the one least correlated with the other columns."""
    orders = rng.permuted(np.tile(rng.permutation(values)[np.arange(len(x)) % values], (40, 1)), axis=1)
    overlap = [np.sum(((order == np.arange(values)[:, None]) @ x) ** 2) for order in orders]
    return np.asarray(2 * orders[np.argmin(overlap)] / (values - 1) - 1)


def _distinct(configs: Sequence[Config]) -> list[Config]:
    """With the same seed, the same setting gives the same result, which must not count twice."""
    return list({tuple(config.items()): config for config in configs}.values())
