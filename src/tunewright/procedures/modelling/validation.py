"""Does the model predict settings and instances that it has not seen?

A new instance has a level of its own, which no model can know. So each setting is taken relative to the mean of all
the new settings on the same block.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tunewright.procedures.analysis.diagnosis import MOST_MISFIT
from tunewright.procedures.analysis.optimum import Forecast
from tunewright.procedures.bench.confirm import run_on_test
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.streams import Stream
from tunewright.procedures.results.experiments import Validation
from tunewright.space import Config
from tunewright.space.configs import distinct
from tunewright.stats.linear import Fit
from tunewright.stats.paired import Estimate
from tunewright.stats.units import across_units

NEW_POINTS = 5
USUAL_BLOCKS = 10


def new_settings(forecast: Forecast, optimum: Config, seed: int) -> dict[str, Config]:
    rng, region = Stream.VALIDATION.rng(seed), forecast.region
    drawn = region.runnable(rng.uniform(-1, 1, (4 * NEW_POINTS, len(region.factors))), rng)
    fresh = [each for each in distinct(drawn) if each != optimum][:NEW_POINTS]
    return {"optimum": optimum} | {f"new setting {number}": config for number, config in enumerate(fresh, 1)}


def validate(
    bench: Bench, question: int, forecast: Forecast, fit: Fit, settings: Mapping[str, Config], blocks: int
) -> list[Validation]:
    """It only reports. To choose by these runs would spend the test instances."""
    runs, surface = run_on_test(bench, question, settings, blocks), next(iter(forecast.analyses.values())).surface
    values = np.array([list(map(bench.value, each)) for each in runs.values()], float)
    usable = np.isfinite(values).mean(axis=1) > 0.5
    complete = np.isfinite(values[usable]).all(axis=0)
    results = dict.fromkeys(settings, (math.nan, (math.nan, math.nan), math.nan))
    if usable.sum() > 1 and complete.any():
        observed = surface.transform(values[usable][:, complete]).mean(axis=1)
        columns = surface.columns(forecast.coded(*settings.values()))[usable]
        contrasts, count = columns - columns.mean(axis=0), int(complete.sum())
        units = 1 if fit.experiment.units is None else int(fit.experiment.units.max()) + 1
        for name, weights, fitted, seen in zip(
            np.compress(usable, list(settings)).tolist(),
            contrasts,
            across_units(fit, contrasts),
            (observed - observed.mean()).tolist(),
            strict=True,
        ):
            pooled = fit.contrast(weights).error ** 2
            between = units * max(fitted.error**2 - pooled, 0)
            fresh = fit.residual.ms * (1 - 1 / len(observed)) / count + between / min(count, len(bench.split.test))
            prediction = Estimate(fitted.mean, math.sqrt(max(fitted.error**2, pooled) + fresh), fit.residual.df)
            results[name] = fitted.mean, prediction.interval(), seen
    return [
        Validation(
            name=name,
            config=settings[name],
            predicted=predicted,
            interval=interval,
            observed=seen,
            failures=sum(not run.outcome.ok for run in runs[name]),
        )
        for name, (predicted, interval, seen) in results.items()
    ]


def holds(validation: Sequence[Validation]) -> bool:
    """One miss in six is no surprise, and misses that are small beside the differences between settings do no harm."""
    tested = [each for each in validation if math.isfinite(each.observed)]
    missed = sum((each.observed - each.predicted) ** 2 for each in tested)
    return sum(not each.inside for each in tested) < 2 or missed <= MOST_MISFIT * sum(e.observed**2 for e in tested)
