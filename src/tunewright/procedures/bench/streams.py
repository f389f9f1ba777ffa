"""The streams of random numbers that a study draws from its seed."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Each purpose has its own, so none disturbs another. Stored studies resume by these numbers."""

    TEST_BLOCKS = 0
    SEARCH_BLOCKS = 1
    TUNER = 2
    FOLDS = 3
    SCREENING_ORDER = 4
    FURTHER_FOLDS = 5
    CENTRE = 6
    SCREENING_ROWS = 7
    VALIDATION = 8
    COMPOSITE = 9
    COMPOSITE_ORDER = 10
    MASKS = 11
    RETUNING = 12

    def rng(self, seed: int, *position: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value, *position])
