"""Where to model: narrowing, moving and shrinking a region inside the `whole` space."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tunewright.phrases import as_text, listing
from tunewright.procedures.analysis.analyst import Analyst
from tunewright.procedures.analysis.narration import level
from tunewright.procedures.analysis.optimum import Aim, Forecast
from tunewright.procedures.analysis.region import Region
from tunewright.space import Config
from tunewright.stats.experiment import Factor, Floats

HALF_WIDTHS = (0.5, 0.75)
VISIBLE_T = 5.0  # What must be left of a factor's t when its range is narrowed.
EDGE = 0.98


def narrowed(whole: Region, forecast: Forecast, aim: Aim, names: Sequence[str]) -> dict[str, float]:
    """Half-widths for half of each screened range, or more where the effect would be too weak to see in half."""
    effects = [effect for response in aim.responses for effect in forecast.analyses[response].effects]
    widths = {}
    for factor in (each for each in forecast.region.factors if each.name in names):
        strength = max((abs(each.t) for each in effects if factor.name in each.term), default=0.0)
        half = next((half for half in HALF_WIDTHS if strength * half >= VISIBLE_T), 1.0)
        widths[factor.name] = half * _half_width(whole, factor)
    return widths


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
