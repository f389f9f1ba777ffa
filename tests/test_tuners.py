"""One contract for every tuner, and then what `auto` adds."""

import itertools
import math
import random

import numpy as np
import peers
import pytest
from hard_cases import CASES
from scipy import stats as scipy_stats
from support import LINE, Recorded, bowl

import tunewright as tw
from tunewright.stats.ranks import friedman, wilcoxon
from tunewright.tuners import BUILT_IN, find_tuner
from tunewright.tuners.standings import excesses

every_tuner = pytest.mark.parametrize("tuner", BUILT_IN)

MIXED = tw.Space(
    {
        "x": tw.Real(0, 1),
        "size": tw.Integer(2, 200, log=True),
        "elite": tw.Integer(1, "size / 2"),
        "rule": tw.Choice(["a", "b", "c"]),
        "on": tw.Component(default=False),
        "level": tw.Ordinal(["low", "mid", "high"], when="on"),
        "fixed": tw.Choice(["only"]),
    },
    forbid=["rule == 'c' and x + size / 200 > 1"],
)
SMALL = tw.Space({"a": tw.Choice([0, 1, 2]), "b": tw.Integer(0, 3, when="a > 0")})
PLANE = tw.Space({"x": tw.Real(0, 1, default=0.9), "y": tw.Real(0, 1, default=0.9)})


def chance(*keys):
    return random.Random(repr(keys)).random()


@every_tuner
@pytest.mark.parametrize("budget", [1, 2, 7, 21, 96])
@pytest.mark.parametrize("space", [MIXED, SMALL, tw.Space({"a": tw.Choice([1])})], ids=["mixed", "small", "single"])
def test_any_budget_is_spent_in_full_on_distinct_valid_runs(tuner, budget, space):
    target = Recorded(chance)
    tuned = tw.Study(target, space, range(3), seed=budget).tune(budget, tuner=tuner, confirm=0)
    assert tuned.runs == len(target.calls) == len(set(target.calls)) == budget
    assert all(space.validate(dict(config)) == dict(config) for config, _, _ in target.calls)
    assert space.validate(tuned.best) == tuned.best


@every_tuner
@pytest.mark.parametrize("goal", ["min", "max"])
def test_it_finds_the_optimum_of_a_bowl(tuner, goal):
    sign = 1 if goal == "min" else -1
    study = tw.Study(lambda c, instance, seed: sign * bowl(c, 10**instance, seed), LINE, range(6), goal=goal)
    assert study.tune(200, tuner=tuner, confirm=0).best["x"] == pytest.approx(0.3, abs=0.1)


@every_tuner
@pytest.mark.parametrize("instances", [1, 4])
def test_a_deterministic_space_that_is_used_up_ends_early_with_the_true_best(tuner, instances):
    target = Recorded(lambda config, instance, seed: chance(config, instance) ** 8)
    tuned = tw.Study(target, SMALL, range(instances), deterministic=True).tune(500, tuner=tuner, confirm=0)
    assert tuned.runs == len(target.calls) == 9 * instances
    assert tuned.best == min(SMALL.coding.every(9), key=lambda c: sum(chance(c, i) ** 8 for i in range(instances)))
    assert "every configuration has run" in tuned.notes[0]


@every_tuner
@pytest.mark.parametrize("instances", [1, 3])
def test_a_deterministic_target_never_repeats_a_configuration_on_an_instance(tuner, instances):
    target = Recorded(lambda config, instance, seed: abs(config["x"] - 0.3))
    tw.Study(target, LINE, range(instances), deterministic=True).tune(101, tuner=tuner, confirm=0)
    assert len({call[:2] for call in target.calls}) == len(target.calls) == 101


@every_tuner
def test_the_answer_lies_outside_a_region_that_crashes(tuner):
    study = tw.Study(lambda c, *_: c["x"] + c["y"] if c["x"] > 0.5 else -math.inf, PLANE, range(5))
    best = study.tune(150, tuner=tuner, confirm=0).best
    assert best["x"] > 0.5
    assert best["x"] + best["y"] < 1.15


@every_tuner
def test_the_best_mean_beats_the_best_median(tuner):
    def target(config, instance, seed):
        return 2.0 if config["style"] == "steady" else 50.0 if chance(seed) < 0.15 else 1.0

    space = tw.Space({"style": tw.Choice(["risky", "steady"])})
    assert tw.Study(target, space, range(5)).tune(200, tuner=tuner, confirm=0).best == {"style": "steady"}


@every_tuner
@pytest.mark.parametrize("cost", [0.0, 1e300, -1e-300])
def test_a_flat_or_extreme_response_still_gives_an_answer(tuner, cost):
    study = tw.Study(lambda config, *_: cost * (1 + config["x"]), LINE, range(3))
    best = study.tune(60, tuner=tuner, confirm=0).best["x"]
    assert best < 0.2 if cost > 0 else best > 0.8 if cost < 0 else 0 <= best <= 1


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


class Scripted:
    """Asks for one trial over and over."""

    def __init__(self, problem, config=None, block=None):
        self.trial = tw.Trial(config or problem.space.baseline, block or problem.block(0))

    def ask(self):
        return self.trial

    def tell(self, trial, cost):
        pass

    def best(self):
        return self.trial.config


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"config": {"x": 2}}, "the tuner asked for an invalid configuration: x = 2 lies outside"),
        ({"block": tw.Block(5, 1)}, "not one that problem.block gives"),
        ({"block": tw.Block(0, 2)}, "not one that problem.block gives"),
        ({}, "asks only for runs that it has had"),
    ],
)
def test_a_users_tuner_is_held_to_the_rules(options, cause):
    with pytest.raises(tw.TunewrightError, match=cause):
        tw.Study(bowl, LINE, range(3)).tune(10, tuner=lambda problem: Scripted(problem, **options))


@every_tuner
def test_workers_an_interruption_and_a_larger_budget_change_nothing_that_they_should_not(tuner, tmp_path):
    target = Recorded(chance)
    straight = tw.Study(target, MIXED, range(4)).tune(90, tuner=tuner, confirm=0)
    assert tw.Study(chance, MIXED, range(4), workers=2).tune(90, tuner=tuner, confirm=0) == straight

    class Interrupted(Recorded):
        def __call__(self, *run):
            if len(self.calls) == 47 and not (tmp_path / "done").exists():
                (tmp_path / "done").touch()
                raise KeyboardInterrupt
            return super().__call__(*run)

    study = tw.Study(broken := Interrupted(chance), MIXED, range(4), store=tmp_path / "runs.db")
    with pytest.raises(KeyboardInterrupt):
        study.tune(90, tuner=tuner, confirm=0)
    assert study.tune(90, tuner=tuner, confirm=0) == study.tune(90, tuner=tuner, confirm=0) == straight
    assert set(broken.calls) == set(target.calls)
    assert study.tune(150, tuner=tuner, confirm=0).runs == len(set(broken.calls)) == 150


@every_tuner
def test_it_asks_for_several_runs_before_it_needs_a_result(tuner):
    rng = np.random.default_rng(1)
    inner = find_tuner(tuner)(
        tw.Problem(MIXED, 600, 0, [], lambda number: tw.Block(number % 20, number + 1), None, rng)
    )
    sizes = []
    while sum(sizes) < 500:
        batch = list(itertools.islice(iter(inner.ask, None), 16))
        for trial in batch:
            inner.tell(trial, chance(trial))
        sizes.append(len(batch))
    assert np.mean(sizes) >= 2


def test_evoca_returns_alternatives_and_revac_says_what_is_relevant():
    space = tw.Space({name: tw.Real(0, 1) for name in ("idle", "sharp", "unused")})
    study = tw.Study(lambda c, i, seed: (c["sharp"] - 0.3) ** 2 + 0.01 * chance(c, seed), space, range(10))
    evolved = study.tune(600, tuner="evoca", confirm=0)
    assert evolved.alternatives[0] == evolved.best
    assert len(evolved.alternatives) >= 5
    assert abs(evolved.alternatives[3]["sharp"] - 0.3) < 0.15
    relevance = study.tune(600, tuner="revac", confirm=0).relevance
    assert (next(iter(relevance)), sum(relevance.values())) == ("sharp", pytest.approx(1))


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


def hard(name, budget, seed=1):
    scenario = CASES[name][1]
    best = peers.ours(scenario, [budget], seed)[budget]
    return best, scenario.test_cost(best) / scenario.test_cost(scenario.space.baseline)


def test_auto_does_not_drift_away_once_its_blocks_hold_only_good_settings():
    """With a fitted block effect, the regret here was 0.08: four times that of a quarter of the budget."""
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
