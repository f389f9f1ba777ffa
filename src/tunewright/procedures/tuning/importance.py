"""What mattered in a tuning, by a model of its stored runs. No run is made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from tunewright.procedures.results.basic import Importance, Share
from tunewright.space import Config, Space
from tunewright.stats.experiment import Floats, numbered
from tunewright.tuners.surrogate import Surrogate, one_thread, sample_by_block

Runs: TypeAlias = Sequence[tuple[Config, object, float]]  # A configuration, its block and its cost; oldest first.

LEAST_RUNS = 20
WIDE_ENOUGH = 0.7
EARLY_SHARE, LEAST_EARLY_RUNS = 0.15, 80
MOST_RUNS = 3_000
POINTS = 300
DRAWS = 200


def importance(space: Space, earlier: Runs, own: Runs, best: Config) -> Importance | None:
    """From a tuning's `own` runs, and the `earlier` ones that it built on. None if they are too few."""
    if len(runs := _covering(space, earlier, own)) < LEAST_RUNS:
        return None
    rng, blocks = np.random.default_rng(0), numbered(block for _, block, _ in runs)
    rows = sample_by_block(blocks, MOST_RUNS, rng)
    model = Surrogate(space.coding.levels, rng)
    with one_thread():
        points = space.coding.encode([runs[row][0] for row in rows])
        model.fit(points, np.array([runs[row][2] for row in rows]), numbered(blocks[rows].tolist()), thorough=True)
        return Importance(_total_effects(space, model, rng), _ablation(space, model, best))


def _covering(space: Space, earlier: Runs, own: Runs) -> Runs:
    """The first runs. Later blocks hold only good settings, and their standings magnify what matters least.

    A tuner skips its opening if earlier questions have covered the space, and then those take its place.
    """
    first, opening = (runs[: max(int(EARLY_SHARE * len(runs)), LEAST_EARLY_RUNS)] for runs in ([*earlier, *own], own))
    span, own_span = (space.coding.encode([run[0] for run in runs]).spans for runs in (first[: len(earlier)], opening))
    return opening if np.any((own_span > 0) & (span < WIDE_ENOUGH * own_span)) else first


def _total_effects(space: Space, model: Surrogate, rng: np.random.Generator) -> list[Share]:
    """Jansen's estimator: how much the prediction moves when one parameter alone is drawn again."""
    count = max(min(POINTS, 6_000 // len(space.names)), 20)
    cube = space.coding.sample(count, rng).filled(rng)
    redrawn = [np.where(np.arange(cube.shape[1]) == at, rng.random(cube.shape), cube) for at in range(cube.shape[1])]
    points, allowed = space.coding.place(np.vstack([cube, *redrawn]), {})
    draws = model.draw(points, DRAWS, spread=1).reshape(DRAWS, -1, count)
    usable = allowed.reshape(-1, count)[1:]
    totals = np.sum((draws[:, 1:] - draws[:, :1]) ** 2 * usable, axis=2) / np.maximum(usable.sum(axis=1), 1)
    shares = 100 * totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-300)
    return sorted(map(_share, space.names, shares.T), key=lambda each: -each.share)


def _ablation(space: Space, model: Surrogate, best: Config) -> list[Share]:
    path, names, coding = [space.baseline], list[str](), space.coding
    while changes := [name for name in best if name in path[-1] and path[-1][name] != best[name] and name not in names]:
        # What a change switches on comes with its tuned value.
        steps, allowed = coding.fit_in([best | path[-1] | {name: best[name]} for name in changes])
        if not allowed.any():
            break
        chosen = np.flatnonzero(allowed)[model.mean(steps[allowed]).argmin()]
        names.append(changes[chosen])
        path.append(steps[[chosen]].configs()[0])
    if path[-1] != best:
        path, names = [*path, best], [*names, "the rest together"]
    draws = model.draw(coding.encode(path), DRAWS, spread=1)
    gains = draws[:, :1] - draws[:, 1:]
    if not names or np.quantile(gains[:, -1], 0.05) <= 0:  # There are no shares of a gain that may be none.
        return []
    return list(map(_share, names, 100 * gains.T / gains[:, -1].mean()))


def _share(name: str, draws: Floats) -> Share:
    low, high = np.quantile(draws, [0.05, 0.95]).tolist()
    return Share(name, float(draws.mean()), (low, high))
