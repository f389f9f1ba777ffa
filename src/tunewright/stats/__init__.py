"""Statistics, on arrays and tables. `fit` is the way in, and most other functions take what it returns."""

from tunewright.stats.adequacy import curvature, lack_of_fit, model_orders, non_additivity, reduce
from tunewright.stats.contrasts import alias_chains, effects, lenth
from tunewright.stats.desirability import Desire, desirability, maximise
from tunewright.stats.experiment import Experiment, Factor
from tunewright.stats.frames import fit
from tunewright.stats.influence import diagnostics
from tunewright.stats.linear import Fit
from tunewright.stats.selection import select
from tunewright.stats.surface import Surface
from tunewright.stats.transforms import box_cox

__all__ = [
    "Desire",
    "Experiment",
    "Factor",
    "Fit",
    "Surface",
    "alias_chains",
    "box_cox",
    "curvature",
    "desirability",
    "diagnostics",
    "effects",
    "fit",
    "lack_of_fit",
    "lenth",
    "maximise",
    "model_orders",
    "non_additivity",
    "reduce",
    "select",
]
