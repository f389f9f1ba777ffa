"""The runs of a designed experiment, laid out as a table for analysis."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tunewright.procedures.analysis.region import Region
from tunewright.procedures.bench.objective import Objective
from tunewright.procedures.bench.properties import fact_of, property_factors
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.trials import Observation
from tunewright.procedures.results.experiments import RunTable
from tunewright.runs.responses import Response
from tunewright.stats.experiment import numbered

LEAST_UNITS = 4
LEAST_INSTANCES_AS_UNITS = 5


def usual_unit(instances: int) -> str:
    return "instance" if instances >= LEAST_INSTANCES_AS_UNITS else "seed"


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def objectives_of(bench: Bench, observations: Iterable[Observation]) -> dict[str, Objective]:
    """The objective first, then the other declared responses, or else all that a function has always returned."""
    objective, declared = bench.objective, dict(bench.setup.target.responses)
    if not declared and (worked := [each for each in observations if each.run.outcome.ok]):
        objective.value(worked[0].run.outcome, worked[0].instance)  # This names an unnamed objective.
        always = [n for n in worked[0].run.outcome.values if all(n in each.run.outcome.values for each in worked)]
        declared = dict.fromkeys(always, Response())
    others = {name: Objective(name, each, gap=False) for name, each in declared.items() if name != objective.name}
    return {objective.name: objective} | others


def run_table(bench: Bench, region: Region, observations: Sequence[Observation], unit: str) -> RunTable:
    objectives = objectives_of(bench, observations)
    instances = [each.instance for each in observations]
    studied = property_factors(bench.split.train)
    x = np.column_stack(
        [
            region.code(region.space.coding.encode([each.config for each in observations])),
            *(factor.code([fact_of(factor, each) for each in instances]) for factor in studied),
        ]
    )
    keys = [each.run.block for each in observations]
    units = numbered(key[0] if unit == "instance" else key for key in keys)
    loads = bench.runner.store.loads() if bench.is_timed else {}
    responses = {
        name: [_number(objective.value(each.run.outcome, each.instance)) for each in observations]
        for name, objective in objectives.items()
    }
    return RunTable(
        factors=(*region.factors, *studied),
        properties=tuple(each.name for each in studied),
        x=x.tolist(),
        blocks=numbered(keys).tolist(),
        block_names=[f"{bench.runner.instances[at].name}, seed {seed}" for at, seed in dict.fromkeys(keys)],
        unit=unit if units.max(initial=0) + 1 >= LEAST_UNITS else "run",
        units=units.tolist(),
        responses=responses,
        labels={name: each.label for name, each in objectives.items()},
        goals={name: each.goal for name, each in objectives.items()},
        failed=[not each.run.outcome.ok for each in observations],
        load=[_number(loads[each.run.id]) for each in observations] if bench.is_timed else None,
    )
