"""The runs as they came, before any model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tunewright.phrases import listing
from tunewright.procedures.analysis.narration import level
from tunewright.procedures.results.experiments import Analysis, RunTable
from tunewright.report.document import Chart
from tunewright.report.plots import style
from tunewright.report.plots.effects import shown_factors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PAIRS = 6


def by_block(analysis: Analysis, table: RunTable) -> Chart:
    runs, check = analysis.residuals, analysis.checks["blocks"]

    def draw(figure: Figure) -> None:
        from matplotlib.ticker import MaxNLocator

        figure.set_size_inches(style.WIDE, 2.3)
        blocks = np.array(table.blocks)[runs.rows] + 1 + style.jitter(len(runs.rows), 0.22)
        for axes, y, label in zip(
            figure.subplots(1, 2),
            (runs.observed, runs.studentised),
            (analysis.label, "studentised residual"),
            strict=True,
        ):
            style.dots(axes, blocks, y)
            axes.set(xlabel="block", ylabel=style.short(label, 34))
            axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
        style.guide(axes, 0)

    caption = f"Blocks may differ in level, but their residuals should look alike. {check.text}"
    return Chart("Response by block", caption, draw, wide=True, ok=check.ok)


def by_factor(analysis: Analysis, table: RunTable) -> Chart:
    runs = analysis.residuals
    factors = shown_factors(analysis, table) + [each for each in table.factors if each.name in table.properties]

    def draw(figure: Figure) -> None:
        x = table.experiment().x[runs.rows]
        for axes, factor in zip(style.panels(figure, len(factors), analysis.label), factors, strict=True):
            style.dots(axes, x[:, table.factors.index(factor)] + style.jitter(len(x), 0.12), runs.observed, most=250)
            style.natural_ticks(axes.xaxis, factor, 2 if factor.name in table.properties else 3)

    best = np.argmin(runs.observed) if analysis.goal == "min" else np.argmax(runs.observed)
    setting = dict(zip(table.factors, table.x[runs.rows[best]], strict=True))
    known = [each for each in factors[:3] if np.isfinite(setting[each])]
    where = listing(f"{each.name} at {level(each, setting[each])}" for each in known)
    return Chart("Response by factor", f"The runs at each level. The best one had {where}.", draw, wide=True)


def by_response(table: RunTable, correlations: Sequence[tuple[str, str, float]]) -> Chart:
    pairs = correlations[:MOST_PAIRS]

    def draw(figure: Figure) -> None:
        for axes, (a, b, _) in zip(style.panels(figure, len(pairs), across=3, height=2.2), pairs, strict=True):
            style.dots(axes, table.responses[b], table.responses[a])
            style.plain_log(axes, "x", table.responses[b])
            style.plain_log(axes, "y", table.responses[a])
            axes.set(xlabel=style.short(table.labels[b]), ylabel=style.short(table.labels[a]))

    figures = listing(f"{r:+.2f} for {a} and {b}" for a, b, r in pairs)
    return Chart(
        "Response against response", f"Within blocks, the rank correlation is {figures}.", draw, wide=len(pairs) > 1
    )
