"""The look of every figure, and the pieces that several share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tunewright.phrases import printable
from tunewright.procedures.analysis.narration import level
from tunewright.stats.experiment import Factor, Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, GREY, PALE, BLUE, ORANGE = "#1f2933", "#8793a1", "#d5dbe1", "#1b5fa6", "#d1600a"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
SERIES = [BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#e69f00", INK, GREY]
WIDE, HALF = 7.0, 3.4  # Inches: a page of a journal, and one of its columns.
MOST_POINTS = 600
MOST_PANELS = 16

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "text.parse_math": False,  # A dollar sign in a user's name is only that.
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 7),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "figure.labelsize": 8,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def short(text: str, most: int = 28) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def single(figure: Figure, x: str, y: str, *, width: float = HALF, height: float = 2.5) -> Axes:
    figure.set_size_inches(width, height)
    axes = figure.add_subplot(xlabel=short(x, 50), ylabel=short(y, 40))
    axes.locator_params(nbins=5)
    return axes


def panels(figure: Figure, count: int, y: str = "", *, across: int = 5, height: float = 1.55) -> list[Axes]:
    """Small plots in rows. With a label for it, they share one vertical axis."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure.set_size_inches(min(WIDE, 0.6 + 2.4 * columns), height * rows + 0.25)
    grid = figure.subplots(rows, columns, sharey=bool(y), squeeze=False).ravel()
    for axes in grid[count:]:
        axes.remove()
    if y:
        figure.supylabel(short(y, 36))
        grid[0].locator_params(axis="y", nbins=4)
    return list(grid[:count])


def dots(axes: Axes, x: Any, y: Any, colour: str = BLUE, most: int = MOST_POINTS) -> None:
    """Of many points, a sample that keeps the extremes."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    order = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    order = order[np.argsort(y[order], kind="stable")]
    if len(order) > most:
        order = order[np.unique([*range(10), *np.linspace(0, len(order) - 1, most).astype(int), *range(-10, 0)])]
    few = len(order) < 80
    axes.plot(x[order], y[order], "o", color=colour, markersize=3.5 if few else 2.2, mew=0, alpha=0.85 if few else 0.5)


def guide(axes: Axes, *heights: float, colour: str = GREY) -> None:
    for height in heights:
        axes.axhline(height, color=colour, linewidth=0.7, linestyle="--" if height else "-", zorder=1)


def diagonal(axes: Axes, at: float) -> None:
    axes.axline((at, at), slope=1, color=GREY, linewidth=0.7, zorder=1)


def jitter(count: int, width: float) -> Floats:
    return np.random.default_rng(0).uniform(-width, width, count)


def natural_ticks(axis: Any, factor: Factor, count: int = 3) -> None:
    """The axis is in coded units, and its labels in natural ones."""
    ticks = np.linspace(-1, 1, min(len(factor.values), 7 if not factor.ordered else count) or count)
    labels = [short(level(factor, at), 11) for at in ticks]
    axis.set_ticks(ticks, labels)
    axis.set_label_text(short(factor.name, 20))
    if axis.axis_name == "x" and sum(map(len, labels)) > 22:
        axis.set_tick_params(labelrotation=60)


def binned(factor: Factor, x: Floats) -> Floats:
    """Each run's level; for a number with many, the nearest of low, middle and high."""
    return x if factor.values or len(np.unique(x[np.isfinite(x)])) <= 5 else np.clip(np.rint(x), -1, 1)


def spaced(heights: Sequence[float], gap: float) -> list[float]:
    """Heights for labels, each pushed down until it clears the one above."""
    placed, ceiling = list(heights), math.inf
    order: Integers = np.argsort(heights, kind="stable")[::-1]
    for at in order:
        placed[at] = min(heights[at], ceiling)
        ceiling = placed[at] - gap
    return placed


def plain_log(axes: Axes, which: str, values: Any) -> None:
    """A log scale, if the values are positive and far apart."""
    from matplotlib.ticker import LogLocator, NullFormatter

    finite = np.asarray(values, dtype=float)
    if len(finite := finite[np.isfinite(finite)]) and 0 < 30 * finite.min() < finite.max():
        axes.set(**{f"{which}scale": "log"})
        axis = getattr(axes, f"{which}axis")
        if finite.max() < 500 * finite.min():
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if 1 <= value < 1e7 else f"{value:g}")
        axis.set_minor_formatter(NullFormatter())
