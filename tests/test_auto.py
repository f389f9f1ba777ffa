"""What `auto` adds to the contract of every tuner, and what its model says mattered."""

import math

import numpy as np
import peers
import pytest
from hard_cases import CASES
from support import LINE, PLANE, Recorded, bowl, chance

import tunewright as tw
from tunewright.tuners.standings import excesses


def test_auto_leaves_a_region_that_crashes():
    target = Recorded(lambda c, *_: math.nan if c["x"] < 0.7 else (c["x"] - 0.85) ** 2 + c["y"])
    tw.Study(target, PLANE, range(5)).tune(200, confirm=0)
    assert sum(dict(config)["x"] < 0.7 for config, _, _ in target.calls[100:]) < 15


def test_auto_avoids_a_good_region_that_sometimes_fails():
    def target(config, instance, seed):
        return (
            math.nan if config["x"] < 0.4 and chance(config, seed) < 0.2 else bowl(config, instance, seed) + config["x"]
        )

    answers = [tw.Study(target, LINE, range(5), seed=seed).tune(300, confirm=0).best["x"] for seed in range(3)]
    assert all(0.38 < x < 0.7 for x in answers)


def test_auto_beats_random_search_among_many_idle_parameters():
    space = tw.Space({f"p{i}": tw.Real(0, 1) for i in range(20)} | {"rule": tw.Choice(list("abcd"))})

    def truth(config):
        return sum((config[f"p{i}"] - 0.2) ** 2 for i in range(4)) + 0.3 * (config["rule"] != "c")

    def target(config, instance, seed):
        return (1 + instance) * (truth(config) + 0.3 * chance(config, seed))

    def regret(tuner):
        studies = (tw.Study(target, space, range(10), seed=seed) for seed in range(4))
        return sum(truth(study.tune(300, tuner=tuner, confirm=0).best) for study in studies)

    assert regret("auto") < regret("random") / 3


def hard(name, budget, seed=1):
    scenario = CASES[name][1]
    best = peers.ours(scenario, [budget], seed)[budget]
    return best, scenario.test_cost(best) / scenario.test_cost(scenario.space.baseline)


def test_auto_does_not_drift_away_once_its_blocks_hold_only_good_settings():
    """A fitted block effect would absorb the gain, and leave four times this regret."""
    assert hard("10,000 runs", 2_000)[1] < 0.02


def test_auto_gives_up_a_typical_gain_that_rare_disasters_outweigh():
    """The best median lies at x8 = 1, where standings alone lead, and the best mean at 0."""
    assert np.mean([hard("rare disasters", 800, seed)[0]["x8"] for seed in range(3)]) < 0.7


def test_an_excess_is_in_standard_deviations_of_the_usual_runs_and_a_failure_has_none():
    costs = np.concatenate([7 + 3 * np.random.default_rng(1).standard_normal(2_000), [67, np.inf], [1, 1e9]])
    assert excesses(costs, np.repeat([0, 1], [2_002, 2]))[-4:] == pytest.approx([20, 0, 0, 0], rel=0.05)


def test_auto_does_not_open_again_when_it_carries_on_in_a_small_space():
    study = tw.Study(target := Recorded(), tw.Space({"x": tw.Real(0, 1, step=0.02)}), range(10))
    study.tune(300, confirm=0)
    target.calls.clear()
    study.tune(1_000, confirm=0)
    assert np.mean([abs(dict(config)["x"] - 0.3) for config, *_ in target.calls[3:100]]) < 0.2  # At random, 0.29.


def test_auto_keeps_its_answer_after_hundreds_of_ties():
    space = tw.Space({"x": tw.Real(0, 1), "y": tw.Real(0, 1), "k": tw.Integer(1, 10**5), "m": tw.Choice(list("abc"))})
    study = tw.Study(lambda config, *_: 1 + 30 * config["x"], space, range(6), seed=6)
    assert max([study.tune(budget, confirm=0).best["x"] for budget in (20, 60, 900, 910, 920)][2:]) < 0.01


def test_importance_is_one_answer_with_its_uncertainty_and_an_ablation():
    space = tw.Space({name: tw.Real(0, 1, default=1) for name in ("idle", "minor", "major")})
    study = tw.Study(
        lambda c, i, seed: (1 + i) * (3 * c["major"] + c["minor"] + 0.1 * chance(c, seed)), space, range(9)
    )
    study.tune(400, tuner="random", confirm=0)
    found = study.importance()
    assert found == study.importance()
    assert [each.name for each in found.parameters] == ["major", "minor", "idle"]
    assert found.parameters[0].share == pytest.approx(90, abs=10)  # The variances are as 9 to 1.
    assert all(each.interval[0] < each.share < each.interval[1] for each in found.parameters)
    assert [(each.name, round(each.share / 25)) for each in found.ablation[:2]] == [("major", 3), ("minor", 4)]


def test_stray_failures_do_not_cost_a_small_space_its_best_configuration():
    """The best is run most, so it is the likeliest to have failed once, and was passed over for that."""

    def flaky(config, instance, seed):
        return math.nan if chance(config, seed) < 0.04 else sum(config.values()) + chance(config, -seed)

    space = tw.Space({name: tw.Component() for name in "abc"})
    answers = [tw.Study(flaky, space, range(9), seed=seed).tune(150, confirm=0).best for seed in range(30)]
    assert sum(not any(best.values()) for best in answers) >= 25


@pytest.mark.parametrize(("verb", "screened"), [("tune", []), ("run", []), ("tune", ["c", "d"])])
def test_importance_agrees_with_the_variances_after_a_search_that_has_closed_in(verb, screened):
    """Over 0 to 1, w (x - 0.5)^2 varies by w^2 / 180. Late blocks once made the minor parameters look major."""
    weights = {"a": 6, "b": 4, "c": 1, "d": 0.5, "e": 0, "f": 0}

    def target(config, instance, seed):
        cost = sum(weight * (config[name] - 0.5) ** 2 for name, weight in weights.items())
        return (1 + instance % 5) * (10 + cost + 0.2 * chance(config, seed))

    study = tw.Study(target, tw.Space({name: tw.Real(0, 1, default=0) for name in weights}), range(30))
    if screened:
        study.screen(factors=screened, budget=200)
    getattr(study, verb)(1_000, confirm=0)
    truth = {name: 100 * weight**2 / sum(each**2 for each in weights.values()) for name, weight in weights.items()}
    assert {each.name: each.share for each in study.importance().parameters} == pytest.approx(truth, abs=10)
    assert str(study.importance()).startswith("Share of the variation over the whole space:\n  a")
