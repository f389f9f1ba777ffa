"""Designs are checked on their matrices, and against published catalogues."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import needs_data, table

from tunewright import InputError, designs

PAPER = designs.fraction(10, generators=["G=ABCD", "H=ABCE", "J=ADEF", "K=BDEF"])


def words(design, length):
    """By brute force: the sets of columns whose product is constant."""
    sets = itertools.combinations(range(len(design.names)), length)
    return ["".join(design.names[at] for at in each) for each in sets if np.ptp(design.matrix[:, each].prod(1)) == 0]


def pattern(design, longest=6):
    return [design.word_lengths.get(length, 0) for length in range(3, longest + 1)]


def quadratic(matrix):
    pairs = itertools.combinations_with_replacement(matrix.T, 2)
    return np.column_stack([np.ones(len(matrix)), matrix, *(a * b for a, b in pairs)])


def test_a_factorial_is_in_standard_order():
    assert designs.factorial(2).matrix.tolist() == [[-1, -1], [1, -1], [-1, 1], [1, 1]]
    assert designs.fraction(3, runs=8).matrix.tolist() == designs.factorial(3).matrix.tolist()
    assert len(np.unique(designs.factorial(["a", "b"], [3, 4]).matrix, axis=0)) == 12


@pytest.mark.parametrize(
    ("factors", "resolution", "runs"),
    [(1, 5, 2), (3, 4, 8), (7, 3, 8), (8, 4, 16), (9, 4, 32), (5, 5, 16), (8, 5, 64), (9, 5, 128), (11, 5, 128),
     (12, 5, 256), (17, 5, 256), (23, 5, 512), (6, 6, 32), (9, 6, 128), (8, 8, 128), (200, 3, 256), (130, 4, 512)],
)  # fmt: skip
def test_a_resolution_gets_the_smallest_design(factors, resolution, runs):
    design = designs.fraction(factors, resolution=resolution)
    assert design.matrix.shape == (runs, factors)
    assert design.resolution >= resolution
    assert factors > 23 or not any(words(design, length) for length in range(1, resolution))


@given(st.integers(2, 10), st.integers(1, 11))
def test_any_fraction_is_orthogonal_and_knows_its_words(bits, extra):
    runs, factors = 2**bits, min(bits + extra, 2**bits - 1)
    design = designs.fraction(factors, runs=runs)
    assert np.array_equal(design.matrix.T @ design.matrix, runs * np.eye(factors))
    assert len(np.unique(design.matrix, axis=0)) == runs
    assert pattern(design, 4) == [len(words(design, 3)), len(words(design, 4))]


@needs_data
@pytest.mark.parametrize("runs", [8, 16, 32, 64, 128, 256, 512])
def test_every_fraction_has_the_catalogues_minimum_aberration(runs):
    for row in table("experiments/min_aberration.csv"):
        if row["runs"] == runs:
            design = designs.fraction(int(row["factors"]), runs=runs)
            assert pattern(design) == [row[f"A{length}"] for length in range(3, 7)], row
            assert design.resolution == row["resolution"]
            # In 256 runs, designs with the same pattern differ in what they leave clear.
            assert runs == 256 or len(design.clear) == row["clear_2fi"], row


@needs_data
def test_larger_fractions_are_close_to_the_best_known():
    for row in table("experiments/good_large_designs.csv"):
        design = designs.fraction(int(row["factors"]), runs=int(row["runs"]))
        assert design.resolution == 4
        assert design.word_lengths[4] <= 1.1 * row["A4"], row


def test_the_papers_design_has_its_six_alias_pairs():
    pairs = {frozenset(term.replace(":", "") for term in chain) for chain in PAPER.aliases}
    assert pairs == set(map(frozenset, map(str.split, ["AB JK", "AJ BK", "AK BJ", "DE GH", "DG EH", "DH EG"])))
    assert len(PAPER.clear) == 33
    assert sum("C" in term or "F" in term for term in PAPER.clear) == 17
    assert pattern(PAPER, 10) == pattern(designs.fraction(10, runs=64), 10) == [0, 2, 8, 4, 0, 1, 0, 0]


def test_in_32_runs_no_interaction_of_ten_factors_is_clear():
    design = designs.fraction(10, runs=32)
    assert not design.clear
    assert Counter(map(len, design.aliases)) == {2: 20, 5: 1}


@pytest.mark.parametrize(
    ("folded", "left", "counts"),
    [
        ("", ["ABJK", "DEGH"], [2, 0, 4]),
        ("C", ["ABJK", "DEGH"], [2, 4, 0]),
        ("A", ["DEGH"], [1, 4, 2]),
        ("AD", [], [0, 4, 2]),
    ],
)
def test_a_fold_removes_the_words_with_an_odd_number_of_its_factors(folded, left, counts):
    design = PAPER.fold(*folded)
    assert words(design, 4) == left
    assert pattern(design)[1:] == counts


def test_the_search_finds_a_fold_of_two_factors_that_gives_resolution_five():
    folded = PAPER.best_fold(["A:B"])
    assert len(folded) == 2
    assert PAPER.fold(*folded).resolution == 5


@given(st.integers(6, 12), st.data())
def test_no_fold_frees_a_wanted_term_better_than_the_one_found(factors, data):
    design = designs.fraction(factors, runs=16)
    chain = data.draw(st.sampled_from(design.aliases))

    def aliases_left(folded):
        return sum(len(set(folded) & (set(chain[0]) ^ set(other)) - {":"}) % 2 == 0 for other in chain[1:])

    every = itertools.chain.from_iterable(itertools.combinations(design.names, size) for size in range(factors + 1))
    assert aliases_left(design.best_fold([chain[0]])) == min(map(aliases_left, every))


def test_important_factors_and_interactions_get_the_clearest_columns():
    names = list("abcdefghij")
    design = designs.fraction(names, runs=64, important=["j", "a", "b:c", "b:d"])
    assert not {"j", "a"} & set("".join(words(design, 4)))
    assert {"b:c", "b:d"} <= set(design.clear)


@pytest.mark.parametrize("runs", [4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 56, 60, 72])
def test_a_plackett_burman_design_is_balanced_and_orthogonal(runs):
    matrix = np.column_stack([np.ones(runs), designs.plackett_burman(runs - 1).matrix])
    assert np.array_equal(matrix.T @ matrix, runs * np.eye(runs))


def test_a_plackett_burman_design_claims_no_clear_interaction():
    design = designs.plackett_burman(7, runs=12)
    assert (design.resolution, design.clear) == (3, [])
    assert design.fold().resolution == 4


@pytest.mark.parametrize("factors", [1, 2, 3, 5, 8, 10, 14])
def test_a_composite_can_estimate_a_whole_quadratic_within_its_levels(factors):
    matrix = designs.composite(factors).matrix
    assert np.linalg.matrix_rank(quadratic(matrix)) == math.comb(factors + 2, 2)
    assert set(matrix.ravel()) == {-1, 0, 1}
    assert np.sum(~matrix.any(axis=1)) == 5


def test_a_rotatable_composite_predicts_equally_well_in_every_direction():
    model = quadratic(designs.composite(3, axial="rotatable").matrix)
    points = quadratic(np.array([[1, 0, 0], [0.6, 0.8, 0], np.ones(3) / 3**0.5]))
    assert np.ptp(np.diag(points @ np.linalg.inv(model.T @ model) @ points.T)) < 1e-12


@pytest.mark.parametrize(
    ("factors", "runs", "blocks", "lost"), [(3, 8, 2, 0), (4, 16, 4, 1), (5, 32, 4, 0), (6, 64, 8, 0), (8, 32, 4, 1)]
)
def test_blocks_hide_no_main_effect_and_as_few_interactions_as_the_textbook_plans(factors, runs, blocks, lost):
    design = designs.fraction(factors, runs=runs).blocked(blocks)
    assert np.bincount(design.blocks).tolist() == [runs // blocks] * blocks
    first = design.matrix[design.blocks == 0]
    assert not first.sum(axis=0).any()
    assert sum(np.ptp(a * b) == 0 for a, b in itertools.combinations(first.T, 2)) <= lost


def test_designs_compose_and_stay_as_they_were():
    cube = designs.factorial(2)
    design = (cube.with_centre(2) + cube.with_axial(2)).replicated(2)
    shuffled = design.shuffled(seed=1)
    assert (len(cube), np.bincount(design.blocks).tolist()) == (4, [6, 8, 6, 8])
    assert shuffled.matrix.tolist() == design.shuffled(seed=1).matrix.tolist() != design.matrix.tolist()
    assert sorted(zip(shuffled.blocks, shuffled.matrix.tolist(), strict=True)) == sorted(
        zip(design.blocks, design.matrix.tolist(), strict=True)
    )
    with pytest.raises(ValueError, match="read-only"):
        cube.matrix[0, 0] = 7


def test_power_is_that_of_the_papers_table_2():
    design = designs.fraction(5, runs=8)
    powers = [design.replicated(r).power(effect, alpha=0.01) for r in (25, 95) for effect in (0.15, 0.25, 0.5)]
    assert [round(100 * each, 1) for each in powers] == [6.4, 20.5, 82.2, 30.4, 80.6, 100.0]
    assert [design.replicates_for(effect, alpha=0.01) for effect in (0.15, 0.25, 0.5)] == [261, 94, 24]
    assert round(PAPER.replicated(2).power(0.5), 3) == 0.795


@needs_data
def test_power_agrees_with_rs_noncentral_f():
    for row in table("experiments/paper_table2_power.csv"):
        power = designs.fraction(5, runs=8).power(row["effect_sd"], alpha=0.01, replicates=int(row["replicates"]))
        assert power == pytest.approx(row["power"], abs=1e-9)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: designs.fraction(10, runs=8), "a power of two from 16 to 1024"),
        (lambda: designs.fraction(5, runs=12), "a power of two from 8 to 32"),
        (lambda: designs.fraction(10, runs=64, resolution=5), "10 factors need 128 runs"),
        (lambda: designs.fraction(200, resolution=5), "more than the limit of 4,096 runs"),
        (lambda: designs.fraction(10**6), "factors = 1000000"),
        (lambda: designs.fraction(["a", "a"]), "different names"),
        (lambda: designs.fraction(4, generators=["ABX"]), "names 'X'"),
        (lambda: designs.fraction(4, important=["Z"]), "'Z', which is not a factor"),
        (lambda: designs.factorial(40), "use a fraction"),
        (lambda: designs.plackett_burman(7, runs=10), "is 12"),
        (lambda: designs.fraction(7, runs=8).blocked(2), "would hide a main effect"),
        (lambda: designs.plackett_burman(11).blocked(2), "only a regular fraction"),
        (lambda: designs.factorial(3).replicated(10**9), "beyond the limit"),
        (lambda: designs.factorial(3).fold("Q"), "'Q' is not a factor"),
        (lambda: designs.factorial(3).power(0), "effect = 0"),
    ],
)
def test_an_impossible_design_is_refused_with_what_would_do(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
