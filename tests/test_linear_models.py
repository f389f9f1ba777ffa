"""Linear models against statsmodels, SciPy, algebra and simulation. These need no published data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from tunewright import InputError, designs, stats
from tunewright.stats.experiment import Experiment, Factor
from tunewright.stats.units import across_units

seeds = st.integers(0, 10**6)
TERMS = ["A", "B", "rule", "A:B", "A^2", "A:rule"]
LEVELS = {"A": (10, 30), "B": (-1, 1)}


def unbalanced(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"A": rng.uniform(10, 30, 40), "B": rng.uniform(-1, 1, 40)})
    frame["rule"], frame["day"] = np.resize(list("abc"), 40), rng.permutation(np.resize(list("wxyzz"), 40))
    return frame.assign(y=50 + frame.A / 5 + frame.B * (frame.rule == "a") + rng.normal(size=40))


def experiment_of(design, units=False):
    return Experiment(tuple(map(Factor, design.names)), design.matrix, design.blocks, design.blocks if units else None)


@given(seeds)
def test_an_unbalanced_blocked_fit_agrees_with_statsmodels(seed):
    frame = unbalanced(seed)
    before = frame.copy()
    ours = stats.fit(frame, "y", TERMS, levels=LEVELS, block="day")
    formula = "y ~ C(day, Sum) + a + B + C(rule, Sum) + a:B + I(a**2) + a:C(rule, Sum)"
    theirs = smf.ols(formula, frame.assign(a=(frame.A - 20) / 10)).fit()
    table = sm.stats.anova_lm(theirs, typ=3)
    for name, other in zip(TERMS, ["a", "B", "C(rule, Sum)", "a:B", "I(a ** 2)", "a:C(rule, Sum)"], strict=True):
        line = ours.anova[name]
        assert (line.ss, line.df, line.f, line.p) == pytest.approx(tuple(table.loc[other]), rel=1e-7, abs=1e-10)
    for name, other in {"Intercept": "Intercept", "A^2": "I(a ** 2)", "rule[b]": "C(rule, Sum)[S.b]"}.items():
        found = ours.coefficients[name]
        assert (found.estimate, found.se) == pytest.approx((theirs.params[other], theirs.bse[other]))
    runs, influence = stats.diagnostics(ours), theirs.get_influence()
    assert runs.studentised == pytest.approx(influence.resid_studentized_external)
    assert runs.cooks_distance == pytest.approx(influence.cooks_distance[0])
    assert frame.equals(before)


@given(seeds)
def test_natural_coefficients_are_those_of_a_fit_in_natural_units(seed):
    frame, terms = unbalanced(seed), ["A", "B", "A:B", "A^2"]
    natural = stats.Surface.of(stats.fit(frame, "y", terms, levels=LEVELS)).natural_coefficients()
    assert natural == pytest.approx(
        {name: each.estimate for name, each in stats.fit(frame, "y", terms).coefficients.items()}
    )


def test_aliased_terms_are_refused_by_name():
    design = designs.fraction(4, runs=8).blocked(2)
    frame = dict(zip(design.names, design.matrix.T, strict=True), y=np.arange(8.0) ** 2, day=design.blocks)
    with pytest.raises(InputError, match="C:D is aliased with A:B"):
        stats.fit(frame, "y", ["A", "A:B", "C:D"])
    with pytest.raises(InputError, match="does not vary within any block"):
        stats.fit(frame, "y", ["A:B", "A:C", "A:D"], block="day")
    with pytest.raises(InputError, match=r"A\^2 does not vary"):
        stats.fit(frame, "y", ["A", "A^2"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": [1, 2, np.nan, 4]}, "y has no value in row 3"),
        ({"y": [1, 2, "x", 4]}, "y is 'x' in row 3"),
        ({"y": [1, 2, 3]}, "same length|3 values for 4 runs"),
        ({"A": ["a", "a", "a", "a"]}, "two or more different levels"),
    ],
)
def test_a_faulty_frame_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        stats.fit({"A": [0, 1, 0, 1], "y": [1, 2, 3, 5]} | change, "y", ["A"])


@given(seeds, st.integers(3, 9))
def test_across_equal_units_the_test_is_students_t_on_their_own_effects(seed, units):
    design, rng = designs.factorial(3).replicated(units), np.random.default_rng(seed)
    y = rng.normal(size=len(design)) + design.matrix[:, 0] * rng.normal(size=units)[design.blocks]
    fit = stats.Fit(experiment_of(design, units=True), y, [("A",), ("B",), ("A", "C")])
    ours = across_units(fit, np.eye(3))[0]
    theirs = scipy_stats.ttest_1samp((y * design.matrix[:, 0]).reshape(units, -1).mean(axis=1), 0)
    assert (ours.p, ours.df) == pytest.approx((theirs.pvalue, units - 1))


def test_across_unequal_units_the_error_rate_holds_where_the_pooled_one_does_not():
    rng, false = np.random.default_rng(1), []
    whole = experiment_of(designs.factorial(4).replicated(6), units=True)
    experiment = whole[rng.random(len(whole)) < 0.4 + 0.1 * whole.blocks]
    for _ in range(1500):
        y = rng.normal(size=len(experiment)) + experiment.x[:, 0] * rng.normal(0, 0.7, 6)[experiment.blocks]
        fit = stats.Fit(experiment, y, experiment.main_effects())
        false.append([across_units(fit, np.eye(4)[:1])[0].p < 0.05, fit.anova["A"].p < 0.05])
    robust, pooled = np.mean(false, axis=0)
    assert 0.03 < robust < 0.07 < 0.3 < pooled


@pytest.mark.parametrize(
    ("design", "method"),
    [
        (designs.factorial(4), "Lenth"),
        (designs.fraction(6, runs=16).with_centre(2).replicated(2), "planned"),
        (designs.plackett_burman(9, runs=24), "stepwise"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_method_keeps_the_chance_of_any_false_finding(design, method):
    rng, experiment = np.random.default_rng(2), experiment_of(design)
    found = [stats.select(experiment, 5 * design.matrix[:, 0] + rng.normal(size=len(design))) for _ in range(900)]
    real = [{each.term for each in selection.effects if each.finding == "real"} for selection in found]
    assert {selection.method for selection in found} == {method}
    assert all(("A",) in each for each in real)
    assert np.mean([len(each) > 1 for each in real]) <= 0.05 + 2 * (0.05 * 0.95 / 900) ** 0.5


def test_with_one_centre_run_for_each_seed_the_test_of_curvature_keeps_its_level():
    design, rng = designs.fraction(5, runs=16).with_centre(1).replicated(2), np.random.default_rng(3)
    experiment = experiment_of(design)
    fits = (
        stats.Fit(experiment, design.matrix.sum(axis=1) + rng.normal(size=34), experiment.main_effects())
        for _ in range(600)
    )
    assert np.mean([stats.curvature(fit).test.p < 0.05 for fit in fits]) == pytest.approx(0.05, abs=0.025)


def test_reduction_keeps_what_an_interaction_contains():
    design = designs.factorial(3).replicated(2)
    a, b, _ = design.matrix.T
    noise = np.repeat([1, -1], 8) * np.arange(16) % 5 / 100
    experiment = experiment_of(design)
    full = stats.Fit(experiment, 3 * a * b + noise, experiment.main_effects() + experiment.interactions())
    assert stats.reduce(full, 0.001).terms == [("A",), ("B",), ("A", "B")]


@pytest.mark.parametrize(
    ("undo", "name"), [(np.exp, "log"), (np.square, "sqrt"), (np.asarray, "none"), (np.reciprocal, "inverse")]
)
def test_box_cox_finds_the_scale_on_which_effects_add(undo, name):
    design = designs.factorial(4).replicated(4)
    z = 4 + design.matrix @ [1, 0.8, 0.6, 0.5] + np.random.default_rng(4).normal(0, 0.1, len(design))
    experiment = experiment_of(design)
    transform = stats.box_cox(stats.Fit(experiment, undo(z), experiment.main_effects())).choice()
    assert transform.name == name
    assert transform.undo(transform(undo(z))) == pytest.approx(undo(z))


def test_tukeys_test_sees_effects_that_grow_with_the_block():
    design, rng = designs.factorial(2).replicated(6), np.random.default_rng(5)
    experiment, noise = experiment_of(design), rng.normal(0, 0.2, 24)
    level, effect = 1 + design.blocks, 3 + design.matrix.sum(axis=1)
    additive, growing = (stats.Fit(experiment, y + noise, [("A",), ("B",)]) for y in (level + effect, level * effect))
    assert stats.non_additivity(growing).p < 1e-6 < 0.01 < stats.non_additivity(additive).p
