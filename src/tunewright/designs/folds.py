"""Choosing foldovers by search.

Folding reverses the signs of some factors, and with them the sign of each word that holds an odd number of those.
A word that has both signs equally often is gone. A fold is given as a sign for each factor.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tunewright.stats.experiment import Floats

Chains = Sequence[Sequence[tuple[int, ...]]]
Word = frozenset[int]

MOST_WORDS = 3_000
STARTS = 32
# One wanted word outweighs all others, and one word of three letters all those of four.
SHORT_WEIGHT = 2.0 * MOST_WORDS
WANTED_WEIGHT = SHORT_WEIGHT**2


def best(chains: Chains, factors: int, wanted: Sequence[frozenset[int]] = ()) -> Floats:
    """The fold that breaks the most aliases of the `wanted` terms, then of the rest, with the fewest factors."""
    first = {term ^ other for chain in chains for term in wanted if term in (every := set(map(frozenset, chain)))
             for other in every - {term}}  # fmt: skip
    rng = np.random.default_rng(0)
    members, weights = _words(chains, factors, first, rng)
    return _climb(members, weights, rng, thrift=0.1 / factors)


def rotation(
    chains: Chains, factors: int, rng: np.random.Generator, done: Sequence[Floats] = (), first: Sequence[Word] = ()
) -> Iterator[Floats]:
    """Endless folds of one fraction, each chosen to cancel the words that those before it leave, `first` of all.

    The first is random, and so is the choice among equals. That makes it as likely for any interaction, of any order,
    to raise an idle factor's effect as to lower it.
    """
    members, weights = _words(chains, factors, set(first), rng)
    totals = _word_signs(members, np.reshape(done, (-1, factors))).sum(axis=0)
    while True:
        signs = _climb(members, weights * totals, rng, thrift=0)
        totals += _word_signs(members, signs[None])[0]
        yield signs


def _words(chains: Chains, factors: int, first: set[Word], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Which factors each word holds, and its weight. Of very many words, a sample stands in."""
    per_chain = 4 * MOST_WORDS // max(sum(len(chain) > 1 for chain in chains), 1) + 1
    words = set(first)
    for chain in chains:
        mixed = [frozenset(chain[at]) for at in (0, *(1 + rng.permutation(len(chain) - 1)))]
        words.update(a ^ b for a, b in itertools.islice(itertools.combinations(mixed, 2), per_chain))
    ordered = sorted(words, key=sorted)
    ordered = [ordered[at] for at in rng.permutation(len(ordered))]
    ordered = sorted(ordered, key=lambda word: word not in first)[:MOST_WORDS]
    members = np.zeros((len(ordered), factors))
    for row, word in enumerate(ordered):
        members[row, list(word)] = 1
    weights = [WANTED_WEIGHT if word in first else SHORT_WEIGHT if len(word) < 4 else 1 for word in ordered]
    return members, np.array(weights, dtype=float)


def _word_signs(members: Floats, signs: Floats) -> Floats:
    return np.asarray(1.0 - 2 * (((signs < 0) @ members.T).astype(np.int32) & 1))


def _climb(members: Floats, weights: Floats, rng: np.random.Generator, *, thrift: float) -> Floats:
    """Minimise the weighted sum of the words' signs, one factor at a time, from several starts."""
    signs = rng.choice([-1.0, 1.0], (STARTS, members.shape[1]))
    signs[-1] = -1  # The mirror image breaks every word of three letters, which no climb is sure to find.
    rows = np.arange(STARTS)
    while True:
        values = _word_signs(members, signs) * weights
        gains = values @ members - thrift * signs
        flip = gains.argmax(axis=1)
        if not (moving := gains[rows, flip] > 0).any():
            return np.asarray(signs[np.argmin(values.sum(axis=1) - thrift * signs.sum(axis=1))])
        signs[rows[moving], flip[moving]] *= -1
