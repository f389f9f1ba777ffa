"""A fitted surface, and how well it predicts."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tunewright.procedures.modelling.validation import holds
from tunewright.procedures.results.experiments import Analysis, RunTable, Validation
from tunewright.report.document import Chart
from tunewright.report.plots import style
from tunewright.stats.experiment import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CONTOURS = 3


def surface_charts(analysis: Analysis, table: RunTable, optimum: Sequence[float] | None) -> list[Chart]:
    """`optimum` is coded. The factors that a plot does not vary are held there, or else at the centre."""
    centre = np.array([np.nan if f.is_categorical or f.name in table.properties else 0.0 for f in table.factors])
    held = centre if optimum is None else np.array(optimum, dtype=float)
    numeric = [at for at in range(len(centre)) if centre[at] == 0]
    line = np.linspace(-1, 1, 41)
    curves = {at: analysis.surface.predict(_varied(centre, {at: line})) for at in numeric}
    moving = sorted((at for at in numeric if _is_used(analysis, table, at)), key=lambda at: -np.ptp(curves[at]))
    if not moving:
        return []
    label, charts = table.labels[analysis.response], []

    def perturbation(figure: Figure) -> None:
        axes = style.single(figure, "coded level", label, height=3)
        shown = moving[: len(style.SERIES)]
        ends = style.spaced([curves[at][-1] for at in shown], 0.06 * float(np.ptp([curves[at] for at in shown])))
        for at, colour, end in zip(shown, style.SERIES, ends, strict=False):
            axes.plot(line, curves[at], color=colour)
            axes.text(1.04, end, style.short(table.factors[at].name, 14), color=colour, va="center", fontsize=7)
        axes.set(xlim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1])

    caption = f"The response as one factor leaves the centre. It moves most with {table.factors[moving[0]].name}."
    charts.append(Chart("Perturbation", caption, perturbation))
    if not (pairs := list(itertools.combinations(moving[:MOST_CONTOURS], 2))):
        return charts

    def grid(a: int, b: int, count: int) -> tuple[Floats, Floats, Floats]:
        x, y = np.meshgrid(np.linspace(-1, 1, count), np.linspace(-1, 1, count))
        return x, y, analysis.surface.predict(_varied(held, {a: x.ravel(), b: y.ravel()})).reshape(x.shape)

    colours = "viridis" if analysis.goal == "max" else "viridis_r"

    def surface(figure: Figure) -> None:
        figure.set_size_inches(style.HALF, 3)
        axes: Any = figure.add_subplot(projection="3d")
        x, y, z = grid(*pairs[0], 17)
        axes.plot_surface(x, y, z, cmap=colours, linewidth=0.2, edgecolor="white")
        for axis, at in zip((axes.xaxis, axes.yaxis), pairs[0], strict=True):
            style.natural_ticks(axis, table.factors[at])
        corners = {(0, 0): 45, (0, -1): 135, (-1, -1): -135, (-1, 0): -45}  # Look from opposite the highest corner.
        axes.view_init(25, corners[max(corners, key=lambda corner: z[corner])] + 10)
        axes.set_zlabel(style.short(label, 24))
        axes.locator_params(axis="z", nbins=4)
        axes.tick_params(pad=0)
        axes.set_box_aspect(None, zoom=0.82)

    def contours(figure: Figure) -> None:
        from matplotlib.ticker import MaxNLocator

        grids, plots = [grid(a, b, 41) for a, b in pairs], style.panels(figure, len(pairs), height=2.1)
        figure.set_figwidth(style.WIDE if len(pairs) > 1 else style.HALF)
        values = np.concatenate([z.ravel() for *_, z in grids])
        levels = MaxNLocator(12).tick_values(*np.quantile(values, [0, 1]).tolist())
        for axes, (a, b), (x, y, z) in zip(plots, pairs, grids, strict=True):
            filled = axes.contourf(x, y, z, levels, cmap=colours)
            if optimum is not None:
                axes.plot(held[a], held[b], "*", color="white", mec=style.INK, markersize=11, mew=0.7, clip_on=False)
            style.natural_ticks(axes.xaxis, table.factors[a])
            style.natural_ticks(axes.yaxis, table.factors[b])
        figure.colorbar(filled, ax=plots, label=style.short(label, 28))

    rest = "with the other factors at the " + ("centre" if optimum is None else "optimum")
    names = " and ".join(table.factors[at].name for at in pairs[0])
    charts.append(Chart("Response surface", f"The prediction over {names}, {rest}.", surface))
    caption = f"Yellow is better for this response, {rest}{'' if optimum is None else ', which the star marks'}."
    return [*charts, Chart("Contours", caption, contours, wide=len(pairs) > 1)]


def validation(checked: Sequence[Validation], label: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes = style.single(figure, f"{style.short(label, 24)}, from the settings' mean", "")
        for row, each in enumerate(checked):
            axes.plot(each.interval, [row, row], color=style.PALE, linewidth=7, solid_capstyle="butt")
            axes.plot(each.predicted, row, "|", color=style.INK, markersize=7)
            axes.plot(each.observed, row, "o", color=style.BLUE if each.inside else style.ORANGE, markersize=4)
        axes.set_yticks(range(len(checked)), [each.name + " (failed)" * math.isnan(each.observed) for each in checked])
        axes.invert_yaxis()

    inside = f"{sum(each.inside for each in checked)} of {len(checked)}"
    caption = f"Dots are means on unseen runs, and bars are 95% prediction intervals. {inside} lie inside."
    return Chart("Validation", caption, draw, ok=holds(checked))


def _varied(point: Floats, columns: dict[int, Floats]) -> Floats:
    x = np.tile(point, (len(next(iter(columns.values()))), 1))
    for at, values in columns.items():
        x[:, at] = values
    return x


def _is_used(analysis: Analysis, table: RunTable, at: int) -> bool:
    return any(table.factors[at].name in term for term in analysis.surface.terms)
