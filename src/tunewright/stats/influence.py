"""What each run does to a fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tunewright.stats.experiment import Floats
from tunewright.stats.linear import DEPENDENT, Fit


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """One value for each run; NaN for a run that the model must pass through.

    `studentised` residuals are external: each is scaled by the error of the other runs, so an outlier cannot hide.
    """

    leverage: Floats
    standardised: Floats
    studentised: Floats
    cooks_distance: Floats
    dffits: Floats


def diagnostics(fit: Fit) -> Diagnostics:
    df, leverage = fit.residual.df, fit.leverage
    room = np.where(leverage < 1 - DEPENDENT, 1 - leverage, np.nan)
    standardised = fit.residuals / (fit.sigma * np.sqrt(room))
    studentised = standardised * np.sqrt((df - 1 if df > 1 else np.nan) / np.maximum(df - standardised**2, DEPENDENT))
    cooks_distance = standardised**2 * leverage / room / (len(fit.y) - df)
    return Diagnostics(leverage, standardised, studentised, cooks_distance, studentised * np.sqrt(leverage / room))
