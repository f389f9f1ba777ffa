"""Facts about the instances, such as their size, as factors of an experiment."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tunewright.runs.instances import Instance
from tunewright.stats.experiment import Factor

GOLDEN = (math.sqrt(5) - 1) / 2


def property_factors(instances: Sequence[Instance]) -> list[Factor]:
    """Those that differ between instances. A number is centred on its mean, so other effects are averages over it."""
    factors = []
    for name in instances[0].properties:
        facts = [each.properties[name] for each in instances]
        if len(set(facts)) > 1 and all(isinstance(each, float) for each in facts):
            numbers = np.array(facts, dtype=float)
            log = bool(numbers.min() > 0 and numbers.max() >= 10 * numbers.min())
            scaled = np.log(numbers) if log else numbers
            ends = scaled.mean() + np.ptp(scaled) * np.array([-0.5, 0.5])
            low, high = (np.exp(ends) if log else ends).tolist()
            factors.append(Factor(name, low, high, log))
        elif len(set(facts)) > 1:
            factors.append(Factor(name, values=tuple(sorted(set(map(str, facts)))), ordered=False))
    return factors


def fact_of(factor: Factor, instance: Instance) -> float | str:
    return str(instance.properties[factor.name]) if factor.values else instance.properties[factor.name]


def covering_order(instances: Sequence[Instance]) -> list[int]:
    """An order in which any first few instances cover the range of their properties."""
    if not (factors := property_factors(instances)):
        return list(range(len(instances)))
    groups: dict[object, list[int]] = {}
    for place in sorted(range(len(instances)), key=lambda at: [fact_of(each, instances[at]) for each in factors]):
        groups.setdefault(tuple(instances[place].properties.values()), []).append(place)
    turns = {
        place: ((turn + 0.5) / len(group), rank * GOLDEN % 1)
        for rank, group in enumerate(groups.values())
        for turn, place in enumerate(group)
    }
    return sorted(turns, key=turns.__getitem__)
