"""Checked against R's documented answers, SciPy, statsmodels and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy import stats as scipy_stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from tunewright.stats import paired
from tunewright.stats.ranks import friedman, wilcoxon

# Student's sleep data (1908): the second drug minus the first, for ten patients.
SLEEP = np.array([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])


@pytest.mark.parametrize("estimate", [paired.across_instances(list(SLEEP[:, None])), paired.across_seeds([SLEEP])])
def test_the_sleep_data_give_what_r_prints_for_a_paired_t_test(estimate):
    assert (estimate.mean, estimate.df) == pytest.approx((1.58, 9))
    assert estimate.interval() == pytest.approx((0.7001142, 2.4598858))
    assert estimate.p == pytest.approx(0.002833, abs=1e-6)


def test_each_instance_weighs_the_same_however_many_seeds_it_has():
    groups = [np.array([1.0] * 50), np.array([5.0, 7.0]), np.array([2.0])]
    assert paired.across_instances(groups).p == pytest.approx(stats.ttest_1samp([1, 6, 2], 0).pvalue)


def test_two_fixed_instances_give_welchs_test():
    a, b = np.array([1.0, 2.5, 4.0]), np.array([0.5, 9.0, -2.0, 3.0, 3.5])
    welch, ours = stats.ttest_ind(a, -b, equal_var=False), paired.across_seeds([a, b])
    assert (ours.p, ours.df) == pytest.approx((welch.pvalue, welch.df))


@pytest.mark.parametrize("groups", [[], [[1.0]], [[1.0], [1.0]]])
def test_too_little_data_claims_nothing(groups):
    for method in (paired.across_instances, paired.across_seeds):
        estimate = method([np.array(each) for each in groups])
        assert (estimate.p, estimate.interval()) == (1, (-np.inf, np.inf))


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=6))
def test_holm_agrees_with_statsmodels_and_its_levels_with_its_decisions(p_values):
    adjusted, levels = paired.holm(p_values)
    assert adjusted == pytest.approx(multipletests(p_values, method="holm")[1])
    assert [p < level for p, level in zip(p_values, levels, strict=True)] == [p < 0.05 for p in adjusted]


@pytest.mark.parametrize(("ups", "downs"), [(6, 0), (3, 12), (4, 4)])
def test_the_sign_test_agrees_with_scipy(ups, downs):
    assert paired.sign_test(ups, downs) == pytest.approx(stats.binomtest(ups, ups + downs).pvalue)


@pytest.mark.parametrize("effect", [0.1, 0.5, 1.0])
def test_the_units_needed_agree_with_the_noncentral_t(effect):
    assert paired.units_needed(1, effect) == pytest.approx(
        TTestPower().solve_power(effect, alpha=0.05, power=0.8), abs=1.1
    )


@pytest.mark.parametrize(("between", "more_instances"), [(0.1, False), (1.0, True)])
def test_the_blocks_needed_give_about_eighty_percent_power(between, more_instances):
    rng = np.random.default_rng(1)

    def experiment(instances, seeds):
        return list(0.15 + between * rng.standard_normal((instances, 1)) + rng.standard_normal((instances, seeds)))

    plans = [paired.blocks_needed(experiment(100, 2), 0.15, available=100) for _ in range(51)]
    blocks, instances = sorted(plans)[25]
    assert (instances > 100) == more_instances
    power = np.mean([paired.across_instances(experiment(instances, blocks // instances)).p < 0.05 for _ in range(200)])
    assert 0.7 < power < 0.9


@pytest.mark.parametrize("seed", range(5))
def test_the_rank_tests_agree_with_scipy(seed):
    costs = np.random.default_rng(seed).integers(5, size=(12, 4)) + np.array([0, 0, 1, 3.0])
    p, worse = friedman(costs)
    assert p == pytest.approx(scipy_stats.friedmanchisquare(*costs.T).pvalue)
    assert worse[3]
    assert not worse[scipy_stats.rankdata(costs, axis=1).sum(axis=0).argmin()]
    theirs = scipy_stats.wilcoxon(costs[:, 0], costs[:, 2], method="asymptotic")
    assert wilcoxon(costs[:, [0, 2]])[0] == pytest.approx(theirs.pvalue)
    assert wilcoxon(costs[:, [3, 0]])[1].tolist() == [True, False]
