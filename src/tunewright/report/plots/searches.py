"""How a tuning went, what its verdict rests on, and where runs failed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np

from tunewright.phrases import as_text, count, number
from tunewright.procedures.history import Course
from tunewright.procedures.results.basic import Verdict
from tunewright.report import words
from tunewright.report.document import Chart
from tunewright.report.plots import style
from tunewright.runs.store import Failure
from tunewright.space import Config, Space
from tunewright.space.parameters import Listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STRETCHES = 20
LEAST_RECURRING = 0.8
MOST_PARAMETERS = 16
MOST_NAMED_INSTANCES = 24


def progress(course: Course) -> Chart | None:
    """None unless the instances recur, since their differences would otherwise pass for progress."""
    values, instances = np.array(course.values), np.array(course.instances)
    runs, worked = np.arange(1, len(values) + 1), np.flatnonzero(np.isfinite(values))
    early, late = np.array_split(instances[worked], 2)
    if not len(late) or np.isin(late, early).mean() < LEAST_RECURRING:
        return None
    typical = np.full(len(values), np.nan)
    for each in np.unique(instances[worked]):
        typical[instances == each] = np.nanmedian(values[instances == each])
    is_relative = bool(values[worked].min() > 0)
    heights = 100 * values / typical if is_relative else values - typical
    stretches = np.array_split(worked, min(STRETCHES, max(len(worked) // 10, 1)))
    medians = [float(np.median(heights[each])) for each in stretches]
    label = f"{course.response}, {'% of' if is_relative else 'less'} its instance's median"

    def draw(figure: Figure) -> None:
        axes = style.single(figure, "run", "% of the median" if is_relative else "above the median", width=style.WIDE)
        style.dots(axes, runs, heights, style.GREY, most=1_000)
        axes.plot([runs[each].mean() for each in stretches], medians, color=style.BLUE, linewidth=1.8)
        if len(failed := runs[np.isnan(values)]):
            failed = failed[:: len(failed) // 300 + 1]
            axes.plot(
                failed, 0 * failed + 1, "|", color=style.ORANGE, transform=axes.get_xaxis_transform(), clip_on=False
            )
        style.plain_log(axes, "y", heights)

    caption = f"Each run's {label}. The typical run, in blue, went from {number(medians[0])} to {number(medians[-1])}."
    caption += " Orange marks are failures." * (len(worked) < len(values))
    return Chart("Tuning progress", caption, draw, wide=True)


def choices(course: Course, space: Space) -> Chart:
    names = list(dict.fromkeys(name for each in [*course.incumbents.values(), *course.tried.values()] for name in each))
    shown = names[:MOST_PARAMETERS]
    steps = {**course.incumbents, len(course.values): course.incumbents[max(course.incumbents)]}

    def draw(figure: Figure) -> None:
        for axes, name in zip(style.panels(figure, len(shown), across=4, height=1.4), shown, strict=True):
            tried, best = _scale(axes, "y", space, name, [*course.tried.values()], [*steps.values()])
            style.dots(axes, list(course.tried), tried, style.GREY, most=200)
            axes.step(list(steps), best, where="post", color=style.BLUE)
            axes.set_title(style.short(name, 22))
            axes.locator_params(axis="x", nbins=3)
        figure.supxlabel("run")

    caption = "Grey dots are values that were tried, and the blue line is the tuner's best guess. "
    caption += (
        "A line that keeps wandering belongs to a parameter that matters little, or to a search that needs more runs."
    )
    caption += f" These are the first {len(shown)} of {len(names)}." * (len(shown) < len(names))
    return Chart("Parameters over the search", caption, draw, wide=True)


def paired_differences(verdict: Verdict) -> Chart:
    pairs = sorted(verdict.pairs, key=lambda pair: pair[2] - pair[1])
    olds, news = np.array([pair[1:] for pair in pairs]).T
    differences = news - olds
    gains = differences * (-1 if verdict.goal == "min" else 1)

    def draw(figure: Figure) -> None:
        figure.set_size_inches(style.WIDE, 2.9)
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        places = np.arange(1, len(pairs) + 1)
        left.axhspan(*np.nan_to_num(verdict.interval, posinf=0, neginf=0), color=style.PALE, linewidth=0)
        style.guide(left, 0)
        style.guide(left, verdict.difference, colour=style.INK)
        for rows, colour in ((gains > 0, style.BLUE), (gains < 0, style.ORANGE), (gains == 0, style.GREY)):
            style.dots(left, places[rows], differences[rows], colour)
            style.dots(right, olds[rows], news[rows], colour)
        left.set(xlabel="instances, in order of the difference", xticks=[])
        left.set_ylabel(f"difference in {style.short(verdict.response, 24)}")
        if len(pairs) <= MOST_NAMED_INSTANCES:
            names = [style.short(PurePosixPath(name).stem if "/" in name else name, 15) for name, *_ in pairs]
            left.set_xticks(places, names, rotation=90 * (sum(map(len, names)) > 50), fontsize=6)
        means = [*olds, *news]
        right.plot(ends := [min(means), max(means)], ends, color=style.GREY, linewidth=0.7, zorder=1)
        right.set(xlabel=style.short(verdict.baseline), ylabel=style.short(verdict.name))
        right.locator_params(nbins=5)
        for which in "xy":
            style.plain_log(right, which, means)

    caption = f"Here {words.spoken(verdict.name)} does better on {np.sum(gains > 0)} of {len(pairs)} instances and "
    caption += f"worse on {np.sum(gains < 0)}. The dashed line is the mean difference, and the band its interval."
    title = f"Paired differences in {verdict.response}" + f", {verdict.name}" * (verdict.name != "tuned")
    return Chart(title, caption, draw, wide=True)


def failures(failed: Sequence[Failure], space: Space) -> Chart:
    configs = [each.config for each in failed[:: len(failed) // 2_000 + 1]]
    names = [name for name in space.names if any(name in each for each in configs)][:MOST_PARAMETERS]
    (instance, most), *_ = Counter(each.instance for each in failed).most_common(1)

    def draw(figure: Figure) -> None:
        for axes, name in zip(style.panels(figure, len(names), "failed runs", across=4), names, strict=True):
            values, _ = _scale(axes, "x", space, name, configs, [], spread=0)
            low, high = axes.get_xlim()
            edges = (np.geomspace if axes.get_xscale() == "log" else np.linspace)(low, high, 16)
            axes.hist(values[np.isfinite(values)], edges.tolist(), color=style.ORANGE)
            axes.set_xlabel(style.short(name, 22))

    caption = f"The settings of the {count(len(failed), 'failed run')}. The instance with most is {instance} ({most})."
    return Chart("Where runs failed", caption, draw, wide=True, ok=False)


def _scale(
    axes: Axes, which: str, space: Space, name: str, dots: Sequence[Config], line: Sequence[Config], spread: float = 0.2
) -> tuple[Any, Any]:
    """Set an axis up for a parameter, and place its values in two lists of configurations on it."""
    parameter, values = space.parameters.get(name), [each.get(name, np.nan) for each in (*dots, *line)]
    if isinstance(parameter, Listed) or not all(isinstance(each, int | float) for each in values):
        listed = list(dict.fromkeys([*getattr(parameter, "values", ()), *(each for each in values if each == each)]))
        places = np.array([listed.index(each) if each == each else np.nan for each in values], dtype=float)
        places[: len(dots)] += style.jitter(len(dots), spread)
        ticks = range(0, len(listed), len(listed) // 7 + 1)
        getattr(axes, f"{which}axis").set_ticks(ticks, [style.short(as_text(listed[at]), 10) for at in ticks])
        ends = [-0.5, len(listed) - 0.5]
    else:
        places = np.array(values, dtype=float)
        bounds = [
            each
            for each in (getattr(parameter, "low", ""), getattr(parameter, "high", ""))
            if not isinstance(each, str)
        ]
        ends = [float(np.nanmin([*places, *bounds])), float(np.nanmax([*places, *bounds]))]
        axes.locator_params(axis=which, nbins=3)  # type: ignore[arg-type]
        if getattr(parameter, "log", False):
            style.plain_log(axes, which, ends)
    axes.update_datalim([(end, end) for end in ends], updatex=which == "x", updatey=which == "y")
    axes.autoscale_view()
    return places[: len(dots)], places[len(dots) :]
