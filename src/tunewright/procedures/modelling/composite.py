"""The runs behind one response surface: a composite design, and the earlier runs that lie in its region."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np

from tunewright import designs
from tunewright.errors import InputError
from tunewright.procedures.analysis.analyst import Analyst
from tunewright.procedures.analysis.optimum import Forecast
from tunewright.procedures.analysis.region import Placed, Region
from tunewright.procedures.analysis.run_tables import run_table, usual_unit
from tunewright.procedures.bench.streams import Stream
from tunewright.procedures.bench.trials import Observation, Trials
from tunewright.space.coding import Points
from tunewright.stats.experiment import Experiment
from tunewright.stats.power import power_of

MOST_SETTINGS = 2_000
LEAST_BLOCKS = 5


class Composite:
    """One face-centred composite in a region, and what its runs say."""

    def __init__(self, region: Region, seed: int) -> None:
        self.region, rng = region, Stream.COMPOSITE.rng(seed)
        numeric = [each.name for each in region.factors if each.ordered and region.count(each) > 2]
        listed = {each.name: int(region.count(each)) for each in region.factors if each.name not in numeric}
        parts = [designs.composite(numeric, centre=1)] if numeric else []
        parts += [designs.factorial(list(listed), list(listed.values()))] if listed else []
        if math.prod(map(len, parts)) > MOST_SETTINGS:
            raise InputError(f"a composite of these factors has over {MOST_SETTINGS:,} settings; name fewer")
        design = reduce(designs.Design.crossed, parts)
        x = design.matrix[:, [design.names.index(name) for name in region.names]]
        self.information = float(np.sum(x**2, axis=0).min())
        # A quadratic passes through any three levels, so only points between them can show that it is wrong.
        strata = rng.permuted(np.tile(np.arange(count := len(numeric) + 3), (x.shape[1], 1)), axis=1).T
        placed = region.place(np.vstack([x, 1.8 * (strata + 0.5) / count - 0.87]))
        self.settings = (placed.points[placed.allowed] + _replacements(region, placed, rng)).distinct().configs()
        self.observations: list[Observation] = []

    def blocks_for(self, effect: float, power: float) -> int:
        def reached(blocks: int) -> bool:
            df = (len(self.settings) - 1) * (blocks - 1)
            return df <= 0 or power_of(effect * math.sqrt(blocks * self.information) / 2, 0.05, df) >= power

        return next(filter(reached, itertools.count(LEAST_BLOCKS)))

    def run(self, trials: Trials, numbers: range, most: int) -> None:
        orders = (
            Stream.COMPOSITE_ORDER.rng(trials.bench.setup.seed, n).permutation(len(self.settings)) for n in numbers
        )
        wanted = [(self.settings[at], number) for number, order in zip(numbers, orders, strict=True) for at in order]
        self.observations += trials.run("Modelling", wanted, most)

    def fit(
        self, trials: Trials, earlier: Sequence[Observation], transform: str, order: str
    ) -> tuple[Forecast, Analyst]:
        runs = list({each.run.key: each for each in [*earlier, *self.observations]}.values())
        table = run_table(trials.bench, self.region, runs, usual_unit(len(trials.bench.split.train)))
        analyst = Analyst(table, transform=transform, skip=self.region.nested)
        analyses = analyst.each(lambda response: analyst.surface(response, order))
        return Forecast(self.region, table, analyses, analyst.failures()), analyst


def _replacements(region: Region, placed: Placed, rng: np.random.Generator) -> Points:
    """For each forbidden run, the allowed point about which a quadratic would know least (greedy D-optimality)."""
    if placed.allowed.all():
        return placed.points[:0]
    drawn = region.place(np.clip(rng.uniform(-1.3, 1.3, (2_000, len(region.factors))), -1, 1))
    x = np.vstack([placed.x[placed.allowed], drawn.x[drawn.allowed]])
    every = Experiment(region.factors, x, np.zeros(len(x), dtype=np.intp))
    terms = [(), *every.main_effects(), *every.interactions(), *every.squares()]
    used, free = np.split(np.hstack([every.columns(term) for term in terms]), [int(placed.allowed.sum())])
    information, chosen = used.T @ used + 1e-6 * np.eye(used.shape[1]), list[int]()
    for _ in range(min(int(np.sum(~placed.allowed)), len(free))):
        doubt = np.sum(free * np.linalg.solve(information, free.T).T, axis=1)
        doubt[chosen] = 0
        chosen.append(int(doubt.argmax()))
        information += np.outer(free[chosen[-1]], free[chosen[-1]])
    return drawn.points[drawn.allowed][np.array(chosen, dtype=np.intp)]


def reusable(region: Region, observations: Sequence[Observation], matter: Collection[str]) -> list[Observation]:
    """The runs in the region that differ from its fixed values only in parameters that do not matter."""
    x = region.code(region.space.coding.encode([each.config for each in observations]))
    held = [name for name in matter if name not in region.names]
    kept: dict[object, Observation] = {}
    for each, row in zip(observations, x, strict=True):
        if not np.any(np.abs(row) > 1.001) and all(each.config.get(n, v := region.fixed.get(n)) == v for n in held):
            # If an idle parameter changes nothing at all, the second run is a copy and no evidence.
            kept.setdefault((row.tobytes(), each.run.block, *each.run.outcome.values.values()), each)
    sizes = Counter(each.run.block for each in kept.values())
    return [each for each in kept.values() if sizes[each.run.block] > 1]  # Alone in its block, a run says nothing.
