"""Quality against runs, beside irace, SMAC3 and Optuna, on the project's five solvers and minisat.

It needs the `peers` extra, minisat, and R with irace (set RSCRIPT if Rscript is not on the PATH). Results are added to
a file as they come. What it holds is not run again, so remove a tuner's lines after changing it or the budgets.
"""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, median, variance
from typing import Any

from matplotlib.figure import Figure
from peers import TUNERS
from scenarios import COSTS, Scenario, scenario

FLOOR = 0.1  # Keeps one lucky study, or the noise of the test, from deciding a geometric mean.
Row = dict[str, Any]
Scores = dict[tuple[str, int], dict[str, list[float]]]


def study(find: Callable[[str], Scenario], budgets: Sequence[int], job: tuple[str, str, int]) -> list[Row]:
    name, tuner, seed = job
    tested: dict[str, float] = {}
    rows = []
    for budget, best in TUNERS[tuner](find(name), budgets, seed).items():
        if best and repr(best) not in tested:
            tested[repr(best)] = find(name).test_cost(best)
        rows.append({"scenario": name, "tuner": tuner, "seed": seed, "budget": budget, "cost": tested.get(repr(best))})
    return rows


def collect(path: Path, jobs: Iterable[tuple[str, str, int]], work: Callable[..., list[Row]]) -> list[Row]:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    rows = list(map(json.loads, path.read_text().splitlines()))
    done = {(row["scenario"], row["tuner"], row["seed"]) for row in rows}
    with ProcessPoolExecutor() as pool, path.open("a") as file:
        for found in pool.map(work, [job for job in jobs if job not in done]):
            print(*map(json.dumps, found), sep="\n", file=file, flush=True)
            rows += found
    return rows


def log_regrets(rows: Sequence[Row]) -> Scores:
    """The distance to a scenario's best answer, as a share of the peers' median distance."""
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for name in dict.fromkeys(row["scenario"] for row in rows):
        own = [row for row in rows if row["scenario"] == name and row["cost"] is not None]
        best = min(row["cost"] for row in own)
        scale = median([row["cost"] - best for row in own if row["tuner"] != "tunewright"] or [1]) or 1
        for row in own:
            scores[row["tuner"], row["budget"]][name].append(math.log((row["cost"] - best) / scale + FLOOR))
    return scores


def interval(by_scenario: Iterable[list[float]]) -> tuple[float, float, float]:
    """The geometric mean, and its 95% interval over seeds, by the normal approximation."""
    groups = list(by_scenario)
    mean = fmean(map(fmean, groups))
    error = math.sqrt(sum(variance(each) / len(each) if len(each) > 1 else math.nan for each in groups)) / len(groups)
    return math.exp(mean), math.exp(mean - 1.96 * error), math.exp(mean + 1.96 * error)


def show(scores: Scores, names: Sequence[str]) -> None:
    print(f"{'tuner':14} runs seeds", *(f"{name:>10}" for name in names), "   all (95% interval)")
    for (tuner, budget), found in sorted(scores.items(), key=lambda item: item[0][::-1]):
        cells = [f"{math.exp(fmean(found[name])):10.2f}" if name in found else f"{'-':>10}" for name in names]
        mean, low, high = interval(found.values())
        whole = (f"{mean:6.2f}" + f" ({low:.2f} to {high:.2f})" * (low > 0)) * (len(found) == len(names))
        print(f"{tuner:14}{budget:5}{min(map(len, found.values())):6}", *cells, whole)


def plot(scores: Scores, names: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplot_mosaic([["all", "all", *names[:3]], ["all", "all", *names[3:]]], sharex=True)
    budgets = sorted({budget for _, budget in scores})
    for title, axes in panels.items():
        wanted = names if title == "all" else [title]
        for colour, tuner in enumerate(TUNERS):
            known = [each for each in budgets if set(wanted) <= set(scores.get((tuner, each), ()))]
            if points := [interval(scores[tuner, each][name] for name in wanted) for each in known]:
                means, lows, highs = zip(*points, strict=True)
                axes.plot(known, means, "o-", markersize=3, color=f"C{colour}", label=tuner)
                axes.fill_between(known, lows, highs, color=f"C{colour}", alpha=0.12 * (title == "all"), linewidth=0)
        axes.set(xscale="log", yscale="log", title=title, xlabel="runs" * (title == "all"))
        axes.set_xticks(budgets, map(str, budgets), fontsize=8)
        axes.set_yticks([0.25, 0.5, 1, 2], ["0.25", "0.5", "1", "2"], fontsize=8)
        axes.minorticks_off()
    panels["all"].set_ylabel("regret (lower is better)")
    panels["all"].legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuners", nargs="*", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--budgets", type=int, nargs="+", default=[250, 500, 1_000])
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--smac-seeds", type=int, default=4, help="SMAC3 takes minutes for one study")
    parser.add_argument("--results", type=Path, default=Path("build/quality.jsonl"))
    parser.add_argument("--plot", type=Path, default=Path("build/quality.png"))
    options = parser.parse_args()
    jobs = [
        (name, tuner, seed)
        for seed in range(options.seeds)
        for name in COSTS
        for tuner in options.tuners
        if tuner != "smac" or seed < options.smac_seeds
    ]
    scores = log_regrets(collect(options.results, jobs, partial(study, scenario, options.budgets)))
    show(scores, list(COSTS))
    plot(scores, list(COSTS), options.plot)


if __name__ == "__main__":
    main()
