"""The chance of finding an effect of a size that was fixed in advance."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
from scipy.special import chdtri, nctdtr, ndtr, stdtrit

from tunewright.errors import InputError

QUANTILES = (np.arange(200) + 0.5) / 200


def power_of(signal: float, alpha: float, df: float) -> float:
    """Of a two-sided t test, for an effect of `signal` standard errors.

    >>> round(power_of(2.8016, 0.05, 1e9), 3)
    0.8
    """
    if df <= 0:
        return 0.0
    critical = stdtrit(df, 1 - alpha / 2)
    # Far out in a tail the routine gives NaN, where the answer is zero to any precision that matters.
    return float(np.nansum([1, -nctdtr(df, signal, critical), nctdtr(df, signal, -critical)]))


def power_of_both(signal: float, alpha: float, df: float, alpha_across: float, df_across: float) -> float:
    """Of passing a test against the residual and one across units, when the effect is the same in every unit."""
    if min(df, df_across) <= 0:
        return 0.0
    across = stdtrit(df_across, 1 - alpha_across / 2) * np.sqrt(chdtri(df_across, QUANTILES) / df_across)
    both = float(np.mean(ndtr(signal - np.maximum(stdtrit(df, 1 - alpha / 2), across))))
    return min(both, power_of(signal, alpha, df))


def check_rates(effect: float, alpha: float, power: float = 0.8) -> None:
    for name, value, low, high, example in (
        ("effect", effect, 0.01, math.inf, "of at least 0.01 standard deviations, such as 0.5"),
        ("alpha", alpha, 1e-6, 0.5, "between 0 and 0.5, such as 0.05"),
        ("power", power, 0.1, 0.9999, "between 0.1 and 1, such as 0.8"),
    ):
        if not isinstance(value, Real) or not low <= value < high:
            raise InputError(f"{name} = {value!r}; expected a number {example}")
