"""What components and parameters are worth."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from tunewright.phrases import listing
from tunewright.procedures.results.basic import Share
from tunewright.procedures.results.components import Redesigned, Simplified
from tunewright.report.document import Chart
from tunewright.report.plots import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 20


def worths(result: Redesigned, used: Collection[str]) -> Chart:
    def draw(figure: Figure) -> None:
        rows = [(each.name, each.size, each.interval) for each in result.worths[:MOST_ROWS]]
        axes = _intervals(figure, f"worth in {result.response}", rows, used)
        axes.axvline(result.margin, color=style.INK, linewidth=0.7, linestyle="--")

    caption = "How much worse the design is without each component than with it, with 95% intervals. "
    return Chart(
        "Worth of each component", caption + f"The dashed line is the margin. In the design: {listing(used)}.", draw
    )


def sizes(result: Simplified) -> Chart:
    def draw(figure: Figure) -> None:
        axes = style.single(figure, "components", f"loss in {result.response}", height=2.8)
        shown = [each for each in result.sizes if math.isfinite(each.size)]
        axes.plot([len(each.components) for each in shown], [each.size for each in shown], color=style.PALE)
        for each in shown:
            size, colour = len(each.components), style.BLUE if list(each.components) == result.kept else style.GREY
            axes.plot([size, size], each.interval, size, each.size, "o", color=colour, markersize=4)
        style.guide(axes, 0, result.margin)
        axes.locator_params(axis="x", integer=True)

    caption = f"The loss of the best design measured at each size. The chosen one, in blue, has {len(result.kept)}."
    return Chart("Size against performance", caption, draw)


def importances(shares: Sequence[Share]) -> Chart:
    def draw(figure: Figure) -> None:
        _intervals(figure, "% of the variation", [(e.name, e.share, e.interval) for e in shares[:MOST_ROWS]], None)

    caption = f"By a model of the early runs, {shares[0].name} accounts for {_range(shares[0])} of the variation."
    return Chart("Importance of each parameter", caption + " The lines cover 90% of the plausible models.", draw)


def ablation(steps: Sequence[Share]) -> Chart:
    def draw(figure: Figure) -> None:
        rows = [(f"+ {each.name}", each.share, each.interval) for each in steps[:MOST_ROWS]]
        _intervals(figure, "% of the gain so far", rows, None)

    caption = "From the baseline to the winner, one change at a time, as the model predicts it. "
    first = f"Changing {steps[0].name} alone brings {_range(steps[0])} of the gain."
    caption += first if steps[0].interval[0] > 0 else "It cannot tell which change brings most."
    return Chart("Ablation", caption, draw)


def _range(share: Share) -> str:
    return f"{share.interval[0]:.0f}% to {share.interval[1]:.0f}%"


def _intervals(
    figure: Figure, label: str, rows: Sequence[tuple[str, float, tuple[float, float]]], marked: Collection[str] | None
) -> Axes:
    axes = style.single(figure, label, "", height=max(2.8, 0.17 * len(rows)))
    for row, (name, value, interval) in enumerate(rows):
        colour = style.BLUE if marked is None or name in marked else style.GREY
        axes.plot(interval, [row, row], value, row, "o", color=colour, markersize=4)
    axes.axvline(0, color=style.GREY, linewidth=0.7)
    axes.set_yticks(range(len(rows)), [style.short(name, 22) for name, *_ in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return axes
