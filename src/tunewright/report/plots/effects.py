"""Which effects stand out, and what they look like."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from tunewright.phrases import listing
from tunewright.procedures.analysis.narration import level
from tunewright.procedures.results.experiments import Analysis, RunTable
from tunewright.report.document import Chart
from tunewright.report.plots import style
from tunewright.stats.experiment import Factor, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = {"real": style.BLUE, "varies": style.ORANGE, "possible": style.ORANGE, "none": style.GREY}
MOST_LABELS = 8
MOST_BARS = 16
MOST_INTERACTIONS = 6


def half_normal(analysis: Analysis) -> Chart:
    effects = sorted((each for each in analysis.effects if math.isfinite(each.t)), key=lambda each: abs(each.t))
    real = sum(each.finding == "real" for each in effects)

    def draw(figure: Figure) -> None:
        axes = style.single(figure, "|t| of the effect", "half-normal quantile", height=3)
        sizes, quantiles = (
            [abs(each.t) for each in effects],
            ndtri(0.5 + (np.arange(len(effects)) + 0.5) / len(effects) / 2),
        )
        axes.plot([0, quantiles[-1]], [0, quantiles[-1]], color=style.GREY, linewidth=0.7)
        for finding, colour in COLOURS.items():
            rows = [each.finding == finding for each in effects]
            style.dots(axes, np.compress(rows, sizes), quantiles[rows], colour)
        named = [at for at, each in enumerate(effects) if each.finding != "none"][-MOST_LABELS:]
        reach = max(sizes[-1], 3.0)
        for at, height in zip(named, style.spaced(quantiles[named].tolist(), 0.058 * quantiles[-1]), strict=True):
            axes.annotate(
                style.short(effects[at].name, 22),
                (sizes[at], quantiles[at]),
                (sizes[at] + 0.07 * reach, height),
                va="center",
                fontsize=7,
                arrowprops={"arrowstyle": "-", "color": style.PALE, "linewidth": 0.6, "relpos": (0, 0.5)},
            )
        axes.set(xlim=(0, 1.35 * reach), ylim=(0, 1.07 * quantiles[-1]))

    stand = f"{real} of {len(effects)} stand clear of it" if real else "None stands clear of it"
    return Chart("Half-normal plot", f"Effects that are only noise follow the line. {stand}.", draw)


def pareto(analysis: Analysis) -> Chart:
    effects = sorted((each for each in analysis.effects if math.isfinite(each.t)), key=lambda e: -abs(e.t))[:MOST_BARS]

    def draw(figure: Figure) -> None:
        axes = style.single(figure, "|t| of the effect", "", height=3)
        rows = range(len(effects))
        axes.barh(rows, [abs(each.t) for each in effects], 0.7, color=[COLOURS[each.finding] for each in effects])
        axes.set_yticks(rows, [style.short(each.name, 22) for each in effects])
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(max(len(effects), 6) - 0.4, -0.6)
        if (margins := analysis.lenth) and margins.pse:
            for margin, dashes in ((margins.me, ":"), (margins.sme, "--")):
                axes.axvline(margin / margins.pse, color=style.INK, linewidth=0.7, linestyle=dashes)

    caption = f"The strongest is {effects[0].name}. Blue effects are real"
    caption += (
        ", orange ones undecided," * any(each.finding not in ("real", "none") for each in effects)
        + " and grey ones may be noise."
    )
    caption += " The lines are Lenth's margins for one effect and for all at once." * bool(analysis.lenth)
    return Chart("Pareto chart", caption, draw)


def main_effects(analysis: Analysis, table: RunTable) -> Chart:
    factors = shown_factors(analysis, table)

    def draw(figure: Figure) -> None:
        for axes, factor in zip(style.panels(figure, len(factors), analysis.label), factors, strict=True):
            x, y = _partial(analysis, table, [factor.name])
            colour = style.BLUE if factor.name in analysis.important else style.GREY
            _means(axes, factor, x[:, table.factors.index(factor)], y, colour)

    caption = "The mean at each level with its 95% interval, once the blocks and the other factors are allowed for. "
    return Chart("Main effects", caption + f"Those in blue matter: {listing(analysis.important)}.", draw, wide=True)


def interactions(analysis: Analysis, table: RunTable) -> Chart | None:
    pairs = [each for each in analysis.effects if len(each.term) == len(set(each.term)) == 2]
    real = [each for each in pairs if each.finding == "real"][:MOST_INTERACTIONS]
    if not (shown := real or sorted(pairs, key=lambda each: -abs(each.t))[:2]):
        return None
    factors = {factor.name: factor for factor in table.factors}

    def draw(figure: Figure) -> None:
        grid = style.panels(figure, len(shown), analysis.label, across=3, height=2.1)
        for axes, effect in zip(grid, shown, strict=True):
            along, lines = sorted(
                (factors[name] for name in effect.term), key=lambda each: each.name in table.properties
            )
            x, y = _partial(analysis, table, effect.term)
            groups = style.binned(lines, x[:, table.factors.index(lines)])
            levels = np.unique(groups[np.isfinite(groups)])
            for colour, at in zip(style.SERIES, levels[[0, -1]] if lines.ordered else levels, strict=False):
                label = style.short(level(lines, at), 10)
                _means(axes, along, x[groups == at, table.factors.index(along)], y[groups == at], colour, label)
            axes.legend(
                title=style.short(lines.name, 20),
                title_fontsize=7,
                loc="lower center",
                bbox_to_anchor=(0.5, 0.97),
                ncols=3,
                handlelength=1,
                columnspacing=1,
            )

    caption = f"Where lines are not parallel, one effect depends on another factor: {listing(e.name for e in real)}."
    return Chart(
        "Interactions", caption if real else "No interaction is clear. These are the strongest.", draw, wide=True
    )


def shown_factors(analysis: Analysis, table: RunTable) -> list[Factor]:
    ranks = [*analysis.important, *analysis.undecided, *(factor.name for factor in table.factors)]
    factors = (each for each in table.factors if each.name not in table.properties)
    return sorted(factors, key=lambda factor: ranks.index(factor.name))[: style.MOST_PANELS - 1]


def _partial(analysis: Analysis, table: RunTable, names: Collection[str]) -> tuple[Floats, Floats]:
    """The runs as they would be if only these factors varied: their part of the model, plus the residual."""
    runs = analysis.residuals
    x = table.experiment().x[runs.rows]
    only = np.where([factor.name in names for factor in table.factors], x, np.nan)
    return x, analysis.surface.fitted(only) + np.subtract(runs.observed, runs.fitted)


def _means(axes: Axes, factor: Factor, x: Floats, y: Floats, colour: str, label: str = "") -> None:
    groups = style.binned(factor, x)
    cells = {at: y[groups == at] for at in np.unique(groups[np.isfinite(groups)])}
    errors = [2 * each.std(ddof=1) / math.sqrt(len(each)) if len(each) > 1 else 0 for each in cells.values()]
    line = "-" if factor.ordered or len(cells) == 2 else ""
    means = [each.mean() for each in cells.values()]
    axes.errorbar(list(cells), means, errors, fmt=f"o{line}", color=colour, markersize=3, elinewidth=0.8, label=label)
    style.natural_ticks(axes.xaxis, factor)
    axes.margins(x=0.15)
