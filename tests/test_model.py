"""Modelling, on surfaces whose optimum is known."""

import math

import numpy as np
import pytest
from support import Interrupting, Recorded
from surfaces import REAL, cube, noisy, quadratic, real_truth

import tunewright as tw
from tunewright.procedures.results.experiments import Modelled
from tunewright.procedures.results.plain import plain, restore


def study_of(truth, space, sd=0.2, **options):
    return tw.Study(noisy(truth, sd), space, range(20), **options)


def story(modelled):
    return " ".join(step.text for step in modelled.steps)


@pytest.mark.parametrize("goal", ["min", "max"])
def test_it_finds_the_optimum_of_a_quadratic_and_proves_it(goal):
    modelled = study_of(lambda c: quadratic(c) * (1 if goal == "min" else -1), cube(5), goal=goal).model()
    assert modelled.best == pytest.approx({"x0": 0.4, "x1": -0.6, "x2": 0, "x3": 0, "x4": 0}, abs=0.05)
    assert (modelled.adequate, modelled.verdict.outcome, modelled.verdict.unseen) == (True, "better", True)
    analysis = modelled.analyses["cost"]
    assert analysis.canonical.kind == goal + "imum"
    assert abs(analysis.natural["x0^2"]) == pytest.approx(4, abs=0.5)
    assert all(each.high - each.low == pytest.approx(1, abs=0.01) for each in modelled.factors)


def test_prediction_intervals_hold_when_the_model_is_right_though_effects_vary_by_instance():
    def inside(seed):
        def target(c, instance, s):
            return noisy(lambda c: quadratic(c) + np.random.default_rng(instance).normal(0, 0.3) * c["x0"], 0.3)(
                c, instance, s
            )

        study = tw.Study(target, cube(2), range(50 * seed, 50 * seed + 40), seed=seed)
        return [each.inside for each in study.model(factors=["x0", "x1"], replicates=12, transform="none").validation]

    assert 0.89 <= np.mean([inside(seed) for seed in range(30)]) <= 0.995


def test_it_builds_on_an_earlier_screening_and_repeats_no_run():
    target = Recorded(noisy(quadratic, 0.2))
    study = tw.Study(target, cube(6), range(20))
    screened = study.screen(effect=1)
    modelled = study.model(confirm=0)
    assert modelled.free_runs == screened.runs
    assert len(target.calls) == screened.runs + 3 + modelled.runs
    assert len(set(target.calls)) == screened.runs + modelled.runs
    assert "earlier runs that lie in the region" in story(modelled)


def test_the_region_moves_when_the_optimum_lies_on_its_edge():
    options = {"factors": ["x0", "x1"], "levels": {"x0": (-1, -0.4), "x1": (0, 0.6)}}
    moved, held = (study_of(quadratic, cube(2)).model(moves=moves, **options) for moves in (6, 0))
    assert moved.best == pytest.approx({"x0": 0.4, "x1": -0.6}, abs=0.06)
    assert "moves to centre on it" in story(moved)
    assert held.optimum == {"x0": -0.4, "x1": 0}


def test_an_optimum_on_the_bounds_of_the_space_is_hit_exactly_even_from_a_saddle():
    modelled = study_of(lambda c: 3 * c["x0"] ** 2 - 3 * (c["x1"] - 0.3) ** 2, cube(3)).model()
    assert modelled.best["x1"] == -1
    assert "moves" not in story(modelled)


def test_a_surface_that_no_quadratic_describes_is_named_and_the_answer_was_measured():
    def rugged(c):
        return 3 * math.sin(9 * c["x0"]) + 3 * math.cos(11 * c["x1"]) + c["x0"] + c["x1"]

    target = Recorded(noisy(rugged, 0.2))
    modelled = tw.Study(target, cube(2), range(20)).model(moves=0, confirm=0)
    assert not modelled.adequate
    assert "A quadratic does not describe" in story(modelled)
    assert sum(dict(config) == modelled.best for config, _, _ in target.calls) >= 12
    assert rugged(modelled.best) <= min(rugged(dict(config)) for config, _, _ in target.calls) + 0.3


def test_a_real_space():
    def truth(config):
        return real_truth(config) + (math.log10(config["heat"]) - 1) ** 2 / 2

    best = study_of(truth, REAL).model(effect=1).best
    assert math.log10(best["heat"]) == pytest.approx(0.5, abs=0.15)
    assert (best["level"], best["restarts"], best["stall"]) == ("mid", True, 10)
    assert best["rule"] != "c"


def test_the_optimum_respects_a_forbidden_rule():
    space = tw.Space(cube(2).parameters, forbid=["x0 - x1 > 0.5"])
    best = study_of(quadratic, space).model().best
    allowed = [{"x0": x, "x1": x - 0.5} for x in np.linspace(-0.5, 1, 300)]
    assert best["x0"] - best["x1"] <= 0.5
    assert quadratic(best) < min(map(quadratic, allowed)) + 0.05


def test_the_answer_keeps_away_from_failures():
    modelled = study_of(lambda c: math.nan if c["x0"] > 0.2 else quadratic(c), cube(3)).model()
    assert -0.3 < modelled.best["x0"] <= 0.2
    assert modelled.verdict.outcome == "better"


def test_a_choice_that_is_named_is_crossed_with_the_composite():
    space = tw.Space({"x": tw.Real(-1, 1), "rule": tw.Choice(["a", "b", "c"])})
    shift = {"a": 0, "b": -0.5, "c": 0.7}
    best = study_of(lambda c: 3 * c["x"] ** 2 - 6 * shift[c["rule"]] * c["x"], space).model(factors=["x", "rule"]).best
    assert best == {"x": pytest.approx(0.7, abs=0.05), "rule": "c"}


def test_when_nothing_matters_the_baseline_stays():
    modelled = study_of(lambda c: 0, cube(4)).model()
    assert (modelled.best, modelled.optimum, modelled.verdict.outcome) == (modelled.baseline, None, "equivalent")


def test_responses_are_traded_by_desirability():
    def target(config, instance, seed):
        error, time = (noisy(lambda c, s=s: s * 5 * c["x0"], 0.1)(config, 0, seed) for s in (-1, 1))
        return {"error": error, "time": time}

    study = tw.Study(target, cube(2), range(20))
    assert study.model(confirm=0).best["x0"] == 1
    # The worths are (1 + x) / 2 and (0.6 - x) / 1.6, whose product peaks at -0.2.
    modelled = study.model(desire={"error": (25, 15), "time": (23, 15)})
    assert modelled.best["x0"] == pytest.approx(-0.2, abs=0.03)
    assert {name: each.outcome for name, each in modelled.verdicts.items()} == {"error": "worse", "time": "better"}


def test_the_optimum_is_also_given_for_each_size():
    def target(config, instance, seed):
        return noisy(lambda c: 4 * (c["x0"] - (0.2 if instance % 2 else -0.2)) ** 2, 0.2)(config, 0, seed)

    properties = {"size": lambda instance: 100 * (1 + instance % 2)}
    modelled = tw.Study(target, cube(2), range(30), properties=properties).model()
    optima = {label: config["x0"] for label, config in modelled.optimum_by_property.items()}
    assert optima == pytest.approx({"size = 100": -0.2, "size = 200": 0.2}, abs=0.05)


@pytest.mark.parametrize("budget", [1, 2, 9, 30, 77, 200, 1501])
@pytest.mark.parametrize("truth", [quadratic, lambda c: 0], ids=["quadratic", "flat"])
@pytest.mark.parametrize("confirm", [0, 20])
def test_any_budget_is_spent_in_full(budget, truth, confirm):
    target = Recorded(noisy(truth, 0.2))
    modelled = tw.Study(target, cube(4), range(20)).model(budget, confirm=confirm)
    assert modelled.runs == budget
    assert budget <= len(set(target.calls)) == len(target.calls) <= budget + confirm
    assert truth is not quadratic or budget < 200 or quadratic(modelled.best) < 0.05


@pytest.mark.parametrize("instances", [1, 6])
def test_a_deterministic_target(instances):
    study = tw.Study(lambda c, instance, seed: instance + quadratic(c), cube(3), range(instances), deterministic=True)
    assert study.model().best == pytest.approx({"x0": 0.4, "x1": -0.6, "x2": 0}, abs=0.002)


def test_it_resumes_to_the_same_answer_and_is_the_studys_best(tmp_path):
    study = tw.Study(
        Interrupting(90, 310, 420, function=noisy(quadratic, 0.2)), cube(4), range(20), store=tmp_path / "runs.db"
    )
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            study.model()
    resumed = study.model()
    assert plain(resumed) == plain(study_of(quadratic, cube(4)).model())
    assert plain(restore(Modelled, study.status().questions[0].result)) == plain(resumed)
    assert study.best() == resumed.best


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"desire": {"cost": (1, 1)}}, "is not a desire"),
        ({"desire": {"cost": 3}}, r"expected \(worst, best\)"),
        ({"desire": ["cots"]}, "did you mean 'cost'"),
        ({"order": "cubic"}, "order = 'cubic'"),
        ({"factors": ["x9"]}, "not a parameter"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(tw.InputError, match=cause):
        study_of(quadratic, cube(2)).model(**options)


def test_a_second_look_finds_a_factor_that_a_wild_region_hid():
    def target(config, instance, seed):
        """Far from the best x0, the noise drowns x1."""
        return noisy(lambda c: 60 * c["x0"] + c["x1"], 0.1 + 40 * max(config["x0"], 0))(config, instance, seed)

    study = tw.Study(target, cube(4), range(20))
    once, twice = (study.model(second_look=again, transform="none") for again in (False, True))
    assert "x1" not in once.screening.important
    assert (once.optimum["x1"], twice.optimum["x1"], twice.second_screening.important) == (0, -1, ["x1"])
    assert study.model(900, transform="none").runs == 900


@pytest.mark.parametrize("options", [{"factors": ["x2"]}, {"budget": 3}], ids=["partial", "feeble"])
def test_a_screening_that_could_not_have_found_the_factors_is_not_built_on(options):
    study = study_of(quadratic, cube(3))
    study.screen(**options)
    assert study.model().verdict.outcome == "better"


def test_a_desire_against_the_goal_is_refused_and_one_out_of_reach_is_named():
    study = study_of(quadratic, cube(2), responses={"cost": tw.Response()})
    with pytest.raises(tw.InputError, match="the goal of cost is min, so its desire is 40:20"):
        study.model(desire={"cost": (20, 40)})
    assert "No setting is predicted to meet every desire" in story(study.model(desire={"cost": (5, 0)}))


def test_a_logarithm_does_not_let_many_small_instances_outvote_the_mean():
    def target(c, instance, seed):
        level = 1000 * (2 + c["x0"]) if instance % 4 == 0 else 10 * (2 - c["x0"])
        return level * math.exp(noisy(lambda c: -20, 0.05)(c, 0, seed))

    modelled = tw.Study(target, cube(2), range(20), test_instances=range(20, 40)).model()
    assert modelled.best["x0"] == -1
    assert "would hide what moves its mean" in story(modelled.screening)


@pytest.mark.parametrize("budget", [1, 2, 5])
def test_a_tiny_budget_with_named_responses(budget):
    assert tw.Study(lambda c, *_: {"y": c["x0"]}, cube(3), range(20)).model(budget, confirm=0).runs == budget
