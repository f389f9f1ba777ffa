"""Screening, on targets whose truth is known."""

import math
import random
from collections import Counter

import planted_effects
import pytest
from support import Recorded
from surfaces import REAL, cube, noisy, real_truth

import tunewright as tw
from tunewright.procedures.results.experiments import Screened
from tunewright.procedures.results.plain import plain, restore


def screen(truth, space, instances=20, sd=1.0, **options):
    return tw.Study(noisy(truth, sd), space, range(instances)).screen(**options)


def effect(screened, name):
    return next(each for each in next(iter(screened.analyses.values())).effects if each.name == name)


def titles(screened):
    return [step.title for step in screened.steps]


@pytest.mark.parametrize("variation", [0, 1], ids=["constant", "varying by instance"])
def test_planted_effects_are_found_and_idle_factors_dropped(variation):
    total = sum((planted_effects.tally(seed, variation, instances=20) for seed in range(40)), Counter())
    assert total["main"] + total["pair"] + total["bend"] >= 0.95 * 5 * 40
    assert total["idle"] <= 0.05 * 7 * 40


def test_the_stated_power_is_the_real_one():
    def found(seed):
        study = tw.Study(noisy(lambda c: 0.25 * c["x0"]), cube(4), range(20), seed=seed)
        screened = study.screen(budget=130)
        return "x0" in screened.important, screened.plan.power

    hits, powers = zip(*map(found, range(120)), strict=True)
    assert 0.25 < powers[0] < 0.75
    assert sum(hits) / 120 == pytest.approx(sum(powers) / 120, abs=3 * 0.5 / math.sqrt(120))


def test_effects_come_largest_first_with_their_sizes():
    screened = screen(lambda c: c["x1"] - 3 * c["x4"] + 2 * c["x2"], cube(6))
    assert screened.important == ["x4", "x2", "x1"]
    assert screened.unimportant == ["x0", "x3", "x5"]
    low, high = effect(screened, "x4").interval
    assert low < -6 < high < low + 1


def test_bends_that_cancel_at_the_centre_are_both_found():
    screened = screen(lambda c: 2 * c["x0"] ** 2 - 2 * c["x1"] ** 2, cube(5))
    assert sorted(screened.important) == ["x0", "x1"]
    assert screened.analyses["cost"].curvature.test.p > 0.01


def test_an_interaction_of_three_does_not_frame_an_idle_factor():
    """In one fraction of resolution IV, however often repeated, it would be another factor's main effect."""
    screened = screen(lambda c: 3 * (c["x0"] + c["x1"] + c["x2"] + c["x0"] * c["x1"] * c["x2"]), cube(8), sd=0.1)
    assert sorted(screened.important) == ["x0", "x1", "x2"]


def test_the_papers_way_folds_over_once_an_alias_matters():
    truth = lambda c: 2 * c["x0"] * c["x5"]  # noqa: E731
    space = tw.Space({f"x{at}": tw.Choice([-1, 1]) for at in range(7)})
    stuck, folded = (screen(truth, space, effect=1, fold=fold) for fold in ("never", "after"))
    assert stuck.important == []
    assert {"x0", "x5"} < set(stuck.undecided)
    assert len(stuck.analyses["cost"].effects[0].aliases) == 2
    assert "Foldover" in titles(folded)
    assert sorted(folded.important) == ["x0", "x5"]
    assert stuck.runs < folded.runs <= folded.plan.most_runs


@pytest.mark.parametrize("sign", [1, -1], ids=["positive", "negative"])
def test_instances_of_very_different_scale_hide_nothing(sign):
    def target(config, instance, seed):
        return sign * 10.0 ** (instance % 7) * noisy(lambda c: c["x0"] + c["x1"] * c["x2"])(config, 0, seed)

    screened = tw.Study(target, cube(6), range(20)).screen()
    analysis = screened.analyses["cost"]
    assert sorted(screened.important) == ["x0", "x1", "x2"]
    assert (analysis.label, analysis.scaled) == (("log(cost)", False) if sign > 0 else ("cost", True))


def test_a_response_without_noise_gives_exactly_its_factors():
    def target(config, instance, seed):
        return 1e6 + random.Random(seed).random() + 0.1 * config["x0"] + config["x1"] * config["x2"] / 3

    assert sorted(tw.Study(target, cube(7), range(20)).screen().important) == ["x0", "x1", "x2"]
    assert tw.Study(lambda *_: 0.1, cube(3), range(20)).screen().important == []


def test_a_real_space():
    target = Recorded(noisy(real_truth))
    screened = tw.Study(target, REAL, range(20)).screen(effect=1)
    assert sorted(screened.important) == ["heat", "level", "restarts", "rule", "stall"]
    assert sorted(screened.unimportant) == ["elite", "idle", "idle_child", "idle_rule", "size"]
    assert all(REAL.validate(dict(config)) for config, _, _ in target.calls)
    assert len(set(target.calls)) == len(target.calls) == screened.runs
    assert {dict(config)["heat"] for config, _, _ in target.calls} == {0.001, 1.0, 1000.0}


def test_factors_and_levels_can_be_chosen():
    target = Recorded(noisy(real_truth))
    screened = tw.Study(target, REAL, range(20)).screen(1, factors=["heat", "rule"], levels={"rule": ["a", "b"]})
    assert (screened.important, screened.unimportant) == (["heat"], ["rule"])
    assert {(dict(config)["rule"], dict(config)["level"]) for config, _, _ in target.calls} == {
        ("a", "mid"),
        ("b", "mid"),
    }


def test_a_factor_that_makes_runs_fail_is_important_and_the_rest_are_still_judged():
    screened = screen(lambda c: math.nan if c["x3"] > 0.5 else c["x0"], cube(5))
    assert screened.important == ["x0", "x3"]
    assert screened.failures.important == ["x3"]
    assert screened.analyses["cost"].left_out == screened.failed > 0
    assert "Failures" in titles(screened)


def test_if_every_run_fails_the_screening_stops():
    with pytest.raises(tw.TargetError, match="all failed"):
        screen(lambda c: math.nan, cube(3))


def test_a_property_is_studied_and_not_tuned():
    def target(config, instance, seed):
        large = instance % 2
        return 5 * large + noisy(lambda c: (2 * large - 1) * c["x1"] + c["x2"])(config, instance / 50, seed)

    study = tw.Study(target, cube(4), range(40), properties={"size": lambda instance: 1000 * (1 + instance % 2)})
    screened = study.screen()
    assert sorted(screened.important) == ["x1", "x2"]
    assert effect(screened, "x1:size").size == pytest.approx(2, abs=0.5)
    (size,) = screened.analyses["cost"].between
    assert (size.finding, size.size) == ("real", pytest.approx(5, abs=0.7))


def test_each_response_is_analysed_and_their_correlation_given():
    def target(config, instance, seed):
        cost = noisy(lambda c: 3 * c["x0"])(config, instance, seed)
        return {"cost": cost, "effort": math.exp(-cost), "memory": noisy(lambda c: c["x1"])(config, 0, seed + 1)}

    screened = tw.Study(target, cube(3), range(20)).screen()
    assert {name: each.important for name, each in screened.analyses.items()} == {
        "cost": ["x0"],
        "effort": ["x0"],
        "memory": ["x1"],
    }
    assert screened.correlations[0] == ("cost", "effort", pytest.approx(-1))


def test_a_dry_run_states_the_cost_and_spends_nothing(tmp_path):
    target = Recorded(noisy(lambda c: c["x0"]))
    study = tw.Study(target, cube(10), range(20), store=tmp_path / "runs.db")
    dry = study.screen(dry_run=True)
    assert (target.calls, list(tmp_path.iterdir())) == ([], [])
    assert dry.plan.power >= 0.8
    assert study.screen(0.25, dry_run=True).plan.runs > 2.5 * dry.plan.runs
    assert study.screen().runs == len(target.calls) == dry.plan.runs


def test_an_effect_in_percent_is_converted_by_the_pilot():
    plan = tw.Study(noisy(lambda c: 80, sd=2), cube(4), [0]).screen("3%", dry_run=True).plan
    assert plan.effect == pytest.approx(1.5, rel=0.3)


@pytest.mark.parametrize("budget", [1, 2, 5, 13, 16, 33, 64, 99, 100, 257, 1000])
@pytest.mark.parametrize("space", [cube(1), cube(12), REAL], ids=["one", "twelve", "real"])
def test_any_budget_is_spent_in_full(space, budget):
    target = Recorded(noisy(lambda c: 0))
    screened = tw.Study(target, space, range(3)).screen(budget=budget)
    assert screened.runs == len(set(target.calls)) == len(target.calls) == screened.plan.runs == budget


@pytest.mark.parametrize("budget", [16, 24, 40])
def test_a_small_budget_still_finds_large_effects(budget):
    def important(seed):
        study = tw.Study(noisy(lambda c: 5 * c["x3"] - 4 * c["x7"]), cube(12), range(20), seed=seed)
        return set(study.screen(budget=budget).important)

    found = list(map(important, range(30)))
    assert sum(each >= {"x3", "x7"} for each in found) >= 28
    assert sum(bool(each - {"x3", "x7"}) for each in found) <= 4


@pytest.mark.parametrize("instances", [1, 3, 12])
def test_a_deterministic_target_never_repeats_a_run(instances):
    target = Recorded(lambda c, instance, seed: (1 + instance) * math.exp(c["x0"] + c["x1"] ** 2))
    screened = tw.Study(target, cube(5), range(instances), deterministic=True).screen()
    assert sorted(screened.important) == ["x0", "x1"]
    assert len({call[:2] for call in target.calls}) == len(target.calls)


def test_many_factors():
    screened = screen(lambda c: c["x7"] + c["x20"] * c["x33"] + 2 * c["x39"] ** 2, cube(40), effect=1)
    assert screened.analyses["cost"].method == "stepwise"
    assert sorted(screened.important) == ["x20", "x33", "x39", "x7"]


def test_screening_never_sees_the_held_out_instances_and_its_runs_serve_a_tuning():
    target = Recorded(noisy(lambda c: c["x0"]))
    study = tw.Study(target, cube(3), range(20))
    screened = study.screen()
    seen = {instance for _, instance, _ in target.calls}
    tuned = study.tune(30)
    assert tuned.free_runs >= screened.runs - 30
    assert seen.isdisjoint(int(name) for name, *_ in tuned.verdict.pairs)


def test_the_same_answer_with_workers_again_and_from_the_store(tmp_path):
    target = noisy(real_truth)
    alone = plain(tw.Study(target, REAL, range(20)).screen(2))
    study = tw.Study(target, REAL, range(20), workers=2, store=tmp_path / "runs.db")
    assert plain(study.screen(2)) == plain(study.screen(2)) == alone
    assert study.status().runs == alone["runs"]
    assert plain(restore(Screened, study.status().questions[0].result)) == alone


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effect": 0}, "effect = 0"),
        ({"effect": "big"}, "expected standard deviations"),
        ({"effect": 0.01}, "would take over 200,000 runs"),
        ({"power": 80}, "between 0.1 and 1"),
        ({"factors": ["haet"]}, "did you mean 'heat'"),
        ({"levels": {"heat": (1, 5000)}}, "lies outside"),
        ({"levels": {"rule": ["a"]}}, "two different values"),
        ({"important": ["nothing"]}, "not a factor"),
        ({"fold": "yes"}, "fold = 'yes'"),
        ({"transform": "logg"}, "did you mean 'log'"),
        ({"budget": 0}, "budget = 0"),
    ],
)
def test_bad_options_are_refused_before_any_run(options, cause):
    target = Recorded(noisy(real_truth))
    with pytest.raises(tw.InputError, match=cause):
        tw.Study(target, REAL, range(20)).screen(**options)
    assert not target.calls


def test_a_factor_that_its_held_parent_switches_off_is_refused():
    space = tw.Space({"tabu": tw.Component(default=False), "tenure": tw.Integer(1, 9, when="tabu")})
    with pytest.raises(tw.InputError, match="tenure would have no effect: it needs 'tabu'"):
        screen(lambda c: 0, space, factors=["tenure"])


def test_a_factor_that_moves_the_mean_only_through_its_tail_is_kept():
    def target(config, instance, seed):
        return math.exp((0.8 + 0.7 * config["x0"]) * random.Random(f"{config} {seed}").gauss())

    assert "x0" in tw.Study(target, cube(2), range(20)).screen(0.3).important


def test_a_towering_effect_is_found_on_any_column_and_frames_no_other():
    """A centre run once took Lenth's method away, and too few runs blamed the last factor's effect on the first."""
    framed = 0
    for budget in range(6, 21):
        last = (space := cube(5 if budget < 12 else 15)).names[-1]
        screened = screen(lambda c, last=last: 300 * c[last], space, budget=budget)
        assert last in screened.important + screened.undecided
        framed += bool(set(screened.important) - {last})
    assert framed <= 1  # Each screening may keep an idle factor by chance, one time in twenty.


def test_every_value_of_an_ordinal_is_run():
    space = tw.Space({"k": tw.Ordinal([0, 1, 2, 3, 4]), "x": tw.Real(0, 1)})
    assert screen(lambda c: -10 * (c["k"] == 1), space).important == ["k"]


@pytest.mark.parametrize("budget", [100, 200])
def test_folding_afterwards_spends_the_whole_budget_too(budget):
    assert screen(lambda c: c["x0"], cube(2), budget=budget, fold="after").runs == budget
