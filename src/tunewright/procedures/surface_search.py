"""Fitting quadratics in a region that narrows, moves and shrinks until it holds the optimum."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tunewright import designs
from tunewright.errors import InputError
from tunewright.procedures.analysis import Analyst
from tunewright.procedures.findings import Step
from tunewright.procedures.narration import level, listing
from tunewright.procedures.optimum import Aim, Forecast
from tunewright.procedures.region import Region
from tunewright.procedures.trials import Observation, Trials, usual_unit
from tunewright.runs.command import as_text
from tunewright.space import Config
from tunewright.stats.experiment import Factor, Floats
from tunewright.stats.power import power_of
from tunewright.stats.selection import kind_of

MOST_SETTINGS = 2_000
LEAST_BLOCKS = 5
HALF_WIDTHS = (0.5, 0.75, 1.0)
VISIBLE = 2.0  # In standard deviations: the change along a factor that a narrowed range must still show.
EDGE = 0.98


class Composite:
    """One face-centred composite in a region, and what its runs say."""

    def __init__(self, region: Region, seed: int) -> None:
        self.region, rng = region, np.random.default_rng([seed, 9])
        numeric = [at for at, each in enumerate(region.factors) if each.ordered and region.count(each) > 2]
        listed = [at for at in range(len(region.factors)) if at not in numeric]
        rows = designs.composite(len(numeric), centre=1).matrix if numeric else np.empty((1, 0))
        counts = [int(region.count(region.factors[at])) for at in listed]
        if len(rows) * math.prod(counts) > MOST_SETTINGS:
            raise InputError(f"a composite of these factors has over {MOST_SETTINGS:,} settings; name fewer")
        crossed = list(itertools.product(*(np.linspace(-1, 1, count) for count in counts)))
        x = np.empty((len(rows) * len(crossed), len(region.factors)))
        x[:, numeric], x[:, listed] = np.repeat(rows, len(crossed), axis=0), np.tile(crossed, (len(rows), 1))
        self.information = len(crossed) * float(np.sum(rows[:, :1] ** 2)) or len(x)
        # A quadratic passes through any three levels, so only points between them can show that it is wrong.
        strata = rng.permuted(np.tile(np.arange(count := len(numeric) + 3), (x.shape[1], 1)), axis=1).T
        configs = region.runnable(np.vstack([x, 1.8 * (strata + 0.5) / count - 0.87]), rng)
        self.settings = [each for at, each in enumerate(configs) if each not in configs[:at]]
        self.observations: list[Observation] = []

    def blocks_for(self, effect: float, power: float) -> int:
        def reached(blocks: int) -> bool:
            df = (len(self.settings) - 1) * (blocks - 1)
            return df <= 0 or power_of(effect * math.sqrt(blocks * self.information) / 2, 0.05, df) >= power

        return next(filter(reached, itertools.count(LEAST_BLOCKS)))

    def run(self, trials: Trials, numbers: range, most: int) -> None:
        orders = (
            np.random.default_rng([trials.bench.setup.seed, 10, n]).permutation(len(self.settings)) for n in numbers
        )
        wanted = [(self.settings[at], number) for number, order in zip(numbers, orders, strict=True) for at in order]
        self.observations += trials.run("Modelling", wanted, most)

    def fit(
        self, trials: Trials, earlier: Sequence[Observation], transform: str, order: str
    ) -> tuple[Forecast, Analyst]:
        runs = list({each.run.key: each for each in [*earlier, *self.observations]}.values())
        table = trials.table(self.region, runs, usual_unit(len(trials.bench.split.train)))
        analyst = Analyst(table, transform=transform, skip=self.region.nested)
        analyses = analyst.each(lambda response: analyst.surface(response, order))
        return Forecast(self.region, table, analyses, analyst.failures()), analyst


def reusable(region: Region, observations: Sequence[Observation], matter: Collection[str]) -> list[Observation]:
    """The runs in the region that differ from its fixed values only in parameters that do not matter."""
    x = region.code(region.space.coding.encode([each.config for each in observations]))
    held = [name for name in matter if name not in region.names]
    kept: dict[object, Observation] = {}
    for each, row in zip(observations, x, strict=True):
        if not np.any(np.abs(row) > 1.001) and all(each.config.get(n, v := region.fixed.get(n)) == v for n in held):
            # If an idle parameter changes nothing at all, the second run is a copy and no evidence.
            kept.setdefault((row.tobytes(), each.run.key[1:], *each.run.outcome.values.values()), each)
    return list(kept.values())


def narrowed(whole: Region, forecast: Forecast, aim: Aim, start: Config, names: Sequence[str]) -> Region:
    """Half of each screened range around `start`, or more where the effect would be too weak to see in half."""
    widths, screened = {}, forecast.region
    for name in names:
        at, centre = screened.names.index(name), forecast.coded(start)
        for half in HALF_WIDTHS:
            x = np.repeat(centre, 9, axis=0)
            x[:, at] = np.linspace(*_interval(centre[0, at], half), 9)
            analyses = (forecast.analyses[response] for response in aim.responses)
            if any(np.ptp(each.surface.fitted(x)) >= VISIBLE * each.sigma for each in analyses):
                break
        widths[name] = half * _half_width(whole, screened.factors[at])
    return around(whole, start, widths)


def around(whole: Region, centre: Config, half_widths: Mapping[str, float]) -> Region:
    """A box about a setting, pushed inside the space, and wide enough for three values of each factor."""
    x = np.nan_to_num(whole.code(whole.space.coding.encode([centre]))[0], posinf=0)
    factors = []
    for name, half in half_widths.items():
        at = whole.names.index(name)
        while whole.count(factor := whole.within(name, *_interval(x[at], half))) < 3 and half < 1:
            half *= 1.3
        factors.append(factor if factor.ordered else whole.factors[at])
    return replace(whole, factors=tuple(factors), fixed=whole.fixed | centre)


def half_widths(whole: Region, region: Region, share: float = 1.0) -> dict[str, float]:
    return {factor.name: share * _half_width(whole, factor) for factor in region.factors}


def open_edges(whole: Region, forecast: Forecast, analyst: Analyst, aim: Aim, optimum: Config) -> list[str]:
    """The factors whose optimum lies at an edge that the space would let move, and clearly beats their centre."""
    point, edges = forecast.coded(optimum), []
    for at, factor in enumerate(forecast.region.factors):
        ends = _ends(whole, factor)
        if factor.ordered and abs(point[0, at]) > EDGE and abs(ends[int(point[0, at] > 0)]) < 0.999:
            centred = np.where(np.arange(point.shape[1]) == at, 0, point)
            for name in aim.responses:
                columns = forecast.analyses[name].surface.columns(np.vstack([point, centred]))
                if (gain := analyst.fits[name].contrast(columns[0] - columns[1])).mean and gain.p < 0.05:
                    edges.append(factor.name)
    return list(dict.fromkeys(edges))


def ranges(region: Region) -> str:
    def span(factor: Factor) -> str:
        if not factor.ordered:
            return f"at {listing(map(as_text, factor.values))}"
        return f"from {level(factor, -1)} to {level(factor, 1)}"

    return listing((f"{factor.name} {span(factor)}" for factor in region.factors), 20)


def choice_of_model(forecast: Forecast) -> Step:
    analysis = next(iter(forecast.analyses.values()))
    terms = analysis.surface.terms
    kinds = set(map(kind_of, terms))
    order = "a quadratic" if "square" in kinds else "an interaction" if "interaction" in kinds else "a linear"
    text = f"No term clearly changes {analysis.label} in this region. "
    if terms:
        text = (
            f"For {analysis.label}, {order} model with {len(terms)} terms remains once the needless ones are dropped. "
        )
    text += analysis.checks["lack of fit"].text
    if shape := analysis.canonical:
        inside = "inside" if max(map(abs, shape.coded.values())) <= 1 else "outside"
        text += f" Its level point is a {shape.kind}, {inside} the region."
    return Step("Model", text, "order, transform")


def _interval(centre: float, half: float) -> tuple[float, float]:
    half = min(half, 1)
    centre = float(np.clip(np.nan_to_num(centre), half - 1, 1 - half))
    return centre - half, centre + half


def _ends(whole: Region, factor: Factor) -> Floats:
    """A factor's levels in the coding of the whole space."""
    outer = whole.factors[whole.names.index(factor.name)]
    if factor.values and not set(factor.values) <= set(outer.values):
        return np.array([-1.0, 1.0])
    return outer.code([factor.value(-1), factor.value(1)])


def _half_width(whole: Region, factor: Factor) -> float:
    return float(np.ptp(_ends(whole, factor))) / 2
