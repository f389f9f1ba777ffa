"""The contrasts of a design, which terms share each, and Lenth's method for judging them without repeats."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tunewright.stats.experiment import Experiment, Floats, Term, term_name

MOST_TERMS_TRIED = 20_000


@dataclass(frozen=True)
class Lenth:
    """The pseudo standard error of the effects, and the margins for one of them (`me`) and for all at once (`sme`)."""

    s0: float
    pse: float
    df: float
    me: float
    sme: float


def alias_chains(experiment: Experiment, terms: Iterable[Term]) -> dict[Term, list[Term]]:
    """Each distinct contrast, by its first term, with the later terms that cannot be told from it.

    Terms that are confounded with the blocks are left out.
    """
    chains: dict[object, list[Term]] = {}
    for term in terms:
        columns = experiment.within(experiment.columns(term))
        if (size := np.abs(columns).max()) > 1e-9:
            pattern = np.rint(columns / size * 1e6).astype(np.int32)
            sign = np.sign(pattern.flat[np.flatnonzero(pattern)[0]])
            chains.setdefault((sign * pattern).tobytes(), []).append(term)
    return {first: others for first, *others in chains.values()}


def orthogonal_contrasts(experiment: Experiment) -> list[Term] | None:
    """For a two-level design, the lowest term of each contrast that is orthogonal to the others and the blocks.

    A regular fraction yields all its contrasts, and a Plackett-Burman design its main effects. None if the design is
    not an orthogonal one with two levels.
    """
    if not np.all(np.abs(experiment.x) == 1):
        return None
    names, room = experiment.names, len(experiment) - experiment.block_count
    terms = itertools.chain.from_iterable(itertools.combinations(names, size + 1) for size in range(len(names)))
    kept: list[Term] = []
    basis = np.empty((len(experiment), 0))
    for term in itertools.islice(terms, MOST_TERMS_TRIED):
        column = experiment.columns(term)
        overlap = np.abs([*(basis.T @ column)[:, 0], np.sum((column - experiment.within(column)) ** 2)]).max()
        if overlap < 1e-6:
            kept.append(term)
            basis = np.hstack([basis, column])
        elif len(term) == 1:
            return None
        elif overlap < len(experiment) - 1e-6:  # Partly aliased, as no regular design is.
            return kept[: len(names)]
        if len(kept) == room:
            break
    return kept


def effects(experiment: Experiment, y: Floats) -> dict[str, float]:
    """The mean at the high level less the mean at the low level, for each contrast of an orthogonal design."""
    terms = orthogonal_contrasts(experiment) or []
    return {term_name(term): float(2 * experiment.columns(term)[:, 0] @ (y - y.mean()) / len(y)) for term in terms}


def lenth(sizes: Mapping[str, float], alpha: float = 0.05) -> Lenth:
    """Lenth (1989): most effects are nothing, so the median of the small ones estimates the noise.

    >>> lenth({"A": 10, "B": 1, "A:B": -3, "C": 2}).pse
    3.0
    """
    magnitudes = np.abs(list(sizes.values()))
    s0 = 1.5 * float(np.median(magnitudes))
    pse = 1.5 * float(np.median(magnitudes[magnitudes < 2.5 * s0])) if s0 else 0.0
    df, together = len(sizes) / 3, (1 + (1 - alpha) ** (1 / len(sizes))) / 2
    return Lenth(s0, pse, df, pse * float(stdtrit(df, 1 - alpha / 2)), pse * float(stdtrit(df, together)))
