"""The checks on a model, one plot each."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtri, ndtri

from tunewright.procedures.analysis.diagnosis import outlier_limit
from tunewright.procedures.results.experiments import Analysis, RunTable
from tunewright.report.document import Chart
from tunewright.report.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESIDUAL = "studentised residual"


def diagnostics(analysis: Analysis, table: RunTable) -> list[Chart]:
    checks, runs = analysis.checks, analysis.residuals
    if "normality" not in checks:
        return []
    order, residuals = np.add(runs.rows, 1), np.array(runs.studentised, dtype=float)
    ranked = np.sort(residuals[np.isfinite(residuals)])
    limit = outlier_limit(len(ranked), analysis.anova["Residual"].df)

    def scatter(
        title: str, names: list[str], x: tuple[str, Any], y: tuple[str, Any], mark: Callable[[Axes], None]
    ) -> Chart:
        def draw(figure: Figure) -> None:
            axes = style.single(figure, x[0], y[0], height=2.3)
            style.dots(axes, x[1], y[1])
            mark(axes)

        caption = " ".join(checks[name].text for name in names)
        return Chart(title, caption, draw, ok=all(checks[name].ok for name in names))

    def band(axes: Axes) -> None:
        style.guide(axes, 0, -limit, limit)

    def from_zero(axes: Axes) -> None:
        axes.set_ylim(0, 1.15 * axes.get_ylim()[1])

    quantiles = ("normal quantile", ndtri((np.arange(len(ranked)) + 0.5) / len(ranked)))
    predicted, residual = (f"predicted {analysis.label}", runs.fitted), (RESIDUAL, residuals)
    charts = [
        scatter(
            "Normal plot of residuals",
            ["normality"],
            quantiles,
            (RESIDUAL, ranked),
            lambda axes: style.diagonal(axes, 0),
        ),
        scatter("Residuals against prediction", ["variance", "outliers"], predicted, residual, band),
        scatter(
            "Predicted against actual",
            ["fit", "lack of fit"],
            (f"actual {analysis.label}", runs.observed),
            ("predicted", runs.fitted),
            lambda axes: style.diagonal(axes, runs.fitted[0]),
        ),
        scatter("Leverage", ["leverage"], ("run", order), ("leverage", runs.leverage), from_zero),
        scatter("Cook's distance", ["influence"], ("run", order), ("Cook's distance", runs.cooks_distance), from_zero),
    ]
    if "order" in checks:
        charts.insert(2, scatter("Residuals against run order", ["order"], ("run", order), residual, band))
    if table.load and "load" in checks:
        load = ("load average", np.take(table.load, runs.rows))
        charts.append(scatter("Residuals against load", ["load"], load, residual, band))
    return charts + ([_box_cox(analysis)] if analysis.box_cox else [])


def _box_cox(analysis: Analysis) -> Chart:
    profile, used = analysis.box_cox, analysis.surface.transform
    assert profile

    def draw(figure: Figure) -> None:
        axes = style.single(figure, "power", "log-likelihood, less its maximum", height=2.3)
        axes.plot(profile.powers, profile.likelihood, color=style.BLUE)
        axes.axvspan(*profile.interval, color=style.PALE, linewidth=0)
        axes.axvline(used.power, color=style.ORANGE, linewidth=0.9)
        style.guide(axes, -float(chdtri(1, 0.05)) / 2)
        near = np.interp([profile.power - 1.2, profile.power + 1.2, used.power], profile.powers, profile.likelihood)
        depth = max(-float(near.min()), 8)
        axes.set(ylim=(-1.1 * depth, 0.08 * depth), xlim=(-3, 3))

    low, high = profile.interval
    caption = f"The most likely power is {profile.power:.2f} (95% interval {low:.2f} to {high:.2f}). "
    return Chart("Box-Cox", caption + f"The orange line is the one used: {analysis.label}.", draw)
