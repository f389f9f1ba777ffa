"""The scale on which a response is analysed, and whether that scale is faithful to the objective."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import chdtrc

from tunewright.stats.experiment import Experiment, Floats, group_means
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.selection import Selection

UNEQUAL_SPREAD = 3.0
PLAIN_T = 4.0


def spreads_of(experiment: Experiment, y: Floats) -> Floats | None:
    """Each unit's standard deviation within its blocks, if these differ clearly and by much (Bartlett's test)."""
    if experiment.units is None:
        return None
    sizes = np.bincount(experiment.blocks)[experiment.blocks]
    df = np.bincount(experiment.units, 1 - 1 / sizes)
    variances = np.bincount(experiment.units, experiment.within(y) ** 2) / np.maximum(df, 1)
    if (usable := (df > 3.5) & (variances > 1e-24 * np.max(y**2))).sum() < 2:
        return None
    logs, df = np.log(variances[usable]), df[usable]
    bartlett = df.sum() * math.log(np.average(variances[usable], weights=df)) - df @ logs
    # Chance alone spreads the logarithm of a variance by 2 / df.
    if chdtrc(len(df) - 1, bartlett) > 1e-4 or logs.var() - np.mean(2 / df) < math.log(UNEQUAL_SPREAD) ** 2 / 2:
        return None
    return np.asarray(np.sqrt(np.where(usable, variances, math.exp(logs.mean())) / math.exp(logs.mean())))


def equalised(experiment: Experiment, y: Floats) -> Floats:
    """Every unit with the spread of the typical one."""
    if (spreads := spreads_of(experiment, y)) is None:
        return y
    within = experiment.within(y)
    return np.asarray(y - within + within / spreads[experiment.units])


def hides_the_mean(raw: Selection, rescaled: Selection) -> bool:
    """Whether another scale tells a different story from the arithmetic mean, which is the objective.

    A logarithm gives every instance the same say, though the large ones decide the mean. It also mutes a factor that
    acts only through rare, huge values.
    """
    seen = {name for each in rescaled.effects if each.finding != "none" for name in each.term}
    plain = (each for each in raw.effects if each.finding == "real" and abs(each.t) > PLAIN_T and not each.aliases)
    if any(len(set(each.term)) == 1 and each.term[0] not in seen for each in plain):
        return True
    experiment, y, z = raw.fit.experiment, raw.fit.y, rescaled.fit.y
    terms = estimable(experiment, [*dict.fromkeys(experiment.main_effects() + rescaled.fit.terms)], spare=10)
    spread, even = (np.sqrt(group_means(experiment.within(each) ** 2, experiment.blocks)) for each in (y, z))
    say = np.divide(spread, even, out=np.zeros_like(even), where=even > 0)
    equal = Fit(experiment, z, terms)
    weighted = Fit(experiment, experiment.within(z) * (say / (say.mean() or 1))[experiment.blocks], terms)
    estimates = map(weighted.contrast, np.eye(len(weighted.beta)))
    return any(abs(w.mean) > PLAIN_T * w.error and e * w.mean < 0 for w, e in zip(estimates, equal.beta, strict=True))
