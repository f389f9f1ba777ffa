"""The function that the study tunes."""

from typing import Any

import numpy as np

from tunewright.solvers import moais
from tunewright.solvers.multi_objective import Problem

GENERATIONS = 60
# The ideal point and the reference point.
BOXES = {"zdt3": ([0, -0.8], [1.1, 2]), "dtlz7": ([0, 0, 2.6], [1.1, 1.1, 9])}
USUAL_BOXES = {"zdt": ([0, 0], [1.1, 2]), "dtl": ([0, 0, 0], [1.5, 1.5, 1.5])}


def run(config: dict[str, Any], instance: str, seed: int) -> float:
    name, variables = instance.split()
    ideal, reference = np.array(BOXES.get(name, USUAL_BOXES[name[:3]]), dtype=float)
    found = moais.solve(Problem(name, int(variables)), seed=seed, generations=GENERATIONS, **config)
    return 100 * found.hypervolume(reference) / float(np.prod(reference - ideal))
