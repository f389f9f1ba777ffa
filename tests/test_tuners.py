"""One contract for every tuner."""

import itertools
import math

import numpy as np
import pytest
from support import LINE, PLANE, Interrupting, Recorded, bowl, chance

import tunewright as tw
from tunewright.tuners import BUILT_IN, find_tuner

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
    study = tw.Study(lambda config, *_: cost * (1 + config["x"]), tw.Space({"x": tw.Real(0, 1)}), range(3))
    best = study.tune(60, tuner=tuner, confirm=0).best["x"]
    assert best < 0.2 if cost > 0 else best > 0.8 if cost < 0 else 0 <= best <= 1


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

    study = tw.Study(broken := Interrupting(48, function=chance), MIXED, range(4), store=tmp_path / "runs.db")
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
