"""The diagnostics of a fitted model, each with a sentence on what it shows. They can only fail to reject a model."""

from __future__ import annotations

import math
import warnings

import numpy as np
from scipy.special import stdtr, stdtrit

from tunewright.procedures.results.experiments import Check
from tunewright.stats.adequacy import LackOfFit, non_additivity
from tunewright.stats.experiment import Floats
from tunewright.stats.influence import Diagnostics
from tunewright.stats.linear import Fit

ALARM = 0.01  # There are many checks, so each is stricter than the usual 5%.
# With many runs, any departure is significant. These are the sizes below which it changes no conclusion.
LEAST_CORRELATION = 0.15
LEAST_NORMALITY = 0.98
MOST_MISFIT = 0.15
LEAST_RESIDUALS = 5
MOST_FOR_SHAPIRO = 5_000


def diagnose(fit: Fit, runs: Diagnostics, order: Floats | None, load: Floats | None) -> dict[str, Check]:
    checks = {"blocks": _blocks(fit)} if fit.blocks.df else {}
    usable = np.isfinite(runs.studentised)
    if fit.residual.ss <= fit.floor:
        return checks | {"fit": Check(True, "The model passes through every run, so there are no residuals to check.")}
    if usable.sum() < LEAST_RESIDUALS:
        return checks | {"fit": Check(False, "There are too few runs beyond the model's terms to check it.")}
    residuals = runs.studentised[usable]
    checks |= {
        "normality": _normality(residuals),
        "variance": _trend(np.abs(residuals), fit.fitted[usable], "The spread of the residuals", "the prediction"),
        "fit": _fit(fit),
        "outliers": _outliers(residuals, fit.residual.df),
        "leverage": _leverage(runs.leverage[usable]),
        "influence": _influence(runs.cooks_distance[usable]),
    }
    if order is not None:
        checks["order"] = _trend(residuals, order[usable], "The residual", "the order of running")
    if load is not None and np.isfinite(load).all():
        checks["load"] = _trend(residuals, load[usable], "The residual", "the machine's load")
    return checks


def describes(lack: LackOfFit | None) -> Check:
    """With many seeds every polynomial fails the test of fit, so the size of the misfit decides."""
    if lack is None:
        return Check(True, "Lack of fit cannot be tested, since no setting is repeated or the model fits each one.")
    p = p_text(lack.misfit.p)
    if lack.misfit.p >= ALARM:
        return Check(True, f"The test at 1% finds no lack of fit ({p}).")
    missed = f"The model misses {lack.share:.0%} of the variation between settings ({p})"
    small = lack.share <= MOST_MISFIT
    return Check(small, f"{missed}, which is real but small." if small else f"{missed}, which is too much to trust it.")


def outlier_limit(runs: int, df: int) -> float:
    """The studentised residual that the largest of so many passes by chance once in twenty."""
    return float(stdtrit(max(df - 1, 1), 1 - 0.025 / runs))


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def _blocks(fit: Fit) -> Check:
    pooled = (fit.residual.ss + fit.blocks.ss) / (fit.residual.df + fit.blocks.df)
    gain = pooled / fit.residual.ms if fit.residual.ss > fit.floor else math.nan
    text = f"Blocking is worth {gain:,.1f} times the runs." if gain > 1.1 else "The blocks differ little."
    text = "The blocks are allowed for." if math.isnan(gain) else text
    if (tukey := non_additivity(fit)) is None:
        return Check(True, text)
    if tukey.p < ALARM and tukey.ss > 0.05 * fit.residual.ss:
        return Check(False, f"{text} The effects change with the level of the block (Tukey's test, {p_text(tukey.p)}).")
    return Check(True, f"{text} The effects do not change much with the level of the block (Tukey's test).")


def _normality(residuals: Floats) -> Check:
    from scipy.stats import shapiro

    with warnings.catch_warnings(action="ignore"):  # It warns of equal values, for which it rightly finds nothing.
        w, p = shapiro(residuals[:: len(residuals) // MOST_FOR_SHAPIRO + 1])
    figures = f"Shapiro-Wilk W = {w:.3f}, {p_text(p)}"
    if p < ALARM and w < LEAST_NORMALITY:
        return Check(False, f"The residuals are not normal ({figures}), so read borderline p-values with care.")
    return Check(True, f"The residuals lie close to the line of a normal distribution ({figures}).")


def _trend(values: Floats, against: Floats, subject: str, other: str) -> Check:
    from scipy.stats import rankdata

    ranks = rankdata([values.round(9), against], axis=1)
    r = float(np.ravel(np.corrcoef(ranks))[1]) if np.ptp(ranks, axis=1).all() else 0.0
    p = float(2 * stdtr(len(values) - 2, -abs(r) * math.sqrt((len(values) - 2) / max(1 - r * r, 1e-12))))
    figures = f"rank correlation {r:+.2f}, {p_text(p)}"
    if p < ALARM and abs(r) > LEAST_CORRELATION:
        return Check(False, f"{subject} {'grows' if r > 0 else 'falls'} with {other} ({figures}).")
    return Check(True, f"{subject} shows no notable trend with {other} ({figures}).")


def _fit(fit: Fit) -> Check:
    if not fit.terms:
        return Check(True, "No term is clear enough to enter the model, so it predicts each block's mean.")
    explained, ratio = fit.explained, fit.signal_to_noise()
    agree = not explained.adjusted - explained.predicted > 0.2
    text = f"Within blocks, adjusted R² is {explained.adjusted:.2f} and predicted R² {explained.predicted:.2f}"
    text += ", which agree" if agree else ", so the model fits these runs better than it would predict others"
    return Check(agree and ratio > 4, f"{text}. Signal to noise is {ratio:.3g}; above 4 is usual.")


def _outliers(residuals: Floats, df: int) -> Check:
    limit = outlier_limit(len(residuals), df)
    if count := int(np.sum(np.abs(residuals) > limit)):
        return Check(False, f"{count} of the runs lie beyond ±{limit:.1f}. They are kept in the analysis.")
    return Check(True, f"No run lies beyond ±{limit:.1f}, the limit for an outlier.")


def _leverage(leverage: Floats) -> Check:
    if np.ptp(leverage) < 1e-9:
        return Check(True, f"Every run has the same leverage, {leverage[0]:.2g}, as in any balanced design.")
    limit = max(2 * leverage.mean(), 0.5)
    if count := int(np.sum(leverage > limit)):
        return Check(False, f"{count} of the runs have a leverage above {limit:.2g}, and largely fit themselves.")
    return Check(True, f"No run dominates its own prediction: the highest leverage is {leverage.max():.2g}.")


def _influence(distances: Floats) -> Check:
    if count := int(np.sum(distances > 1)):
        return Check(False, f"{count} of the runs have a Cook's distance above 1, and move the model by themselves.")
    return Check(True, f"No single run moves the model: the largest Cook's distance is {distances.max():.2g}.")
