"""Inference that carries over to other instances.

An effect may differ from one instance to the next. The pooled residual ignores that, and is then far too small. Here
the error comes from how much the units disagree: the CR2 cluster-robust estimator with the degrees of freedom of Bell
and McCaffrey. Where every unit has the same design, it is exactly Student's t on the effects within each unit.
"""

from __future__ import annotations

import math

import numpy as np

from tunewright.stats.experiment import Floats
from tunewright.stats.linear import DEPENDENT, Fit
from tunewright.stats.paired import Estimate


def across_units(fit: Fit, contrasts: Floats) -> list[Estimate]:
    """Each row of `contrasts` weighs the coefficients. Without units, the pooled residual serves."""
    units = fit.experiment.units
    if units is None:
        return [fit.contrast(weights) for weights in contrasts]
    aims = (contrasts @ fit.unmix).T
    variance, own, pulls = np.zeros(len(contrasts)), [], []
    for unit in range(units.max() + 1):
        basis = fit.basis[units == unit]
        _, lengths, axes = np.linalg.svd(basis, full_matrices=False)
        room = 1 - lengths**2
        # A unit's residuals are too small by what it has pulled the fit toward itself.
        stretch = np.where(room > DEPENDENT, np.maximum(room, DEPENDENT) ** -0.5, 0)
        weights = basis @ (axes.T @ (stretch[:, None] * (axes @ aims)))
        variance += (fit.residuals[units == unit] @ weights) ** 2
        own.append(np.sum(weights**2, axis=0))
        pulls.append(basis.T @ weights)
    estimates = []
    for row, (sizes, pull) in enumerate(zip(np.transpose(own), np.transpose(pulls, (2, 0, 1)), strict=True)):
        gram = np.diag(sizes) - pull @ pull.T
        mean, squared = float(contrasts[row] @ fit.beta), float(np.sum(aims[:, row] ** 2))
        if np.trace(gram) <= 0.5 * squared:  # Most of it rests on a single unit, which no other can contradict.
            estimates.append(Estimate(mean, math.inf if squared else 0.0))
        else:
            error = math.sqrt(max(variance[row], squared * fit.floor))
            estimates.append(Estimate(mean, error, float(np.trace(gram) ** 2 / np.sum(gram**2))))
    return estimates
