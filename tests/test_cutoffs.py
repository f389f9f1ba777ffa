"""Tuning for run time: cutoffs, PAR-k, capping, and budgets of time."""

import math
import random
import time

import pytest
from support import LINE, posix_only

import tunewright as tw
from tunewright.runs.store import Store
from tunewright.tuners import BUILT_IN

TIME = {"time": tw.Response(par=10)}
PLANE = tw.Space({"x": tw.Real(0, 1, default=0.6), "y": tw.Real(0, 1, default=0.6)})


def true_time(config, instance, seed):
    slowness = 6 * sum((value - 0.3) ** 2 for value in config.values())
    return (1 + instance % 5) * math.exp(slowness + random.Random(f"{config} {seed}").gauss(0, 0.3))


def simulated(config, instance, seed, cutoff):
    return min(true_time(config, instance, seed), cutoff)


def study_of(target=simulated, **options):
    return tw.Study(target, PLANE, range(20), **{"responses": TIME, "cutoff": 60, "confirm": 0} | options)


def test_a_run_at_its_cutoff_is_a_timeout_that_counts_as_ten():
    study = tw.Study(lambda c, i, s, cutoff: min(100 * c["x"], cutoff), LINE, responses=TIME, cutoff="1min")
    verdict = study.compare({"slow": {}, "fast": {"x": 0.5}}, 20).verdict
    assert (verdict.baseline_mean, verdict.mean, verdict.baseline_failures) == (600, 50, 10)
    assert study.status().target_seconds == 10 * 60 + 10 * 50


def test_another_cutoff_remakes_only_the_runs_that_it_changes(tmp_path):
    def statuses(cutoff):
        study = tw.Study(
            lambda c, i, s, cutoff: min(100 * c["x"], cutoff), LINE, responses=TIME, cutoff=cutoff, store=tmp_path / "s"
        )
        study.compare({"a": {"x": 0.1}, "b": {"x": 0.5}, "c": {"x": 0.9}}, 3)
        return sorted((run["x"], run["status"]) for run in study.runs())

    first = statuses(60)
    assert first == [(0.1, "ok"), (0.5, "ok"), (0.9, "timeout")]
    assert statuses(30) == sorted([*first, (0.5, "timeout")])
    assert statuses(95) == sorted([*first, (0.5, "timeout"), (0.9, "ok")])


def test_a_time_limit_for_quality_is_part_of_the_target(tmp_path):
    def value(cutoff):
        study = tw.Study(lambda c, i, s, cutoff: 1 / cutoff, LINE, cutoff=cutoff, store=tmp_path / "s")
        return study.compare({"a": {}, "b": {"x": 0}}, 2).verdict.mean

    assert (value(2), value(4)) == (0.5, 0.25)


def test_capping_finds_as_good_a_setting_in_less_time():
    capped, whole = study_of(capping=True).tune(300), study_of().tune(300)
    assert (capped.runs, whole.capped, capped.capped > 50) == (300, 0, True)
    assert capped.seconds < 0.8 * whole.seconds
    assert list(capped.best.values()) == pytest.approx([0.3, 0.3], abs=0.12)


def test_a_capped_run_is_a_lower_bound_and_never_a_result(tmp_path):
    class Twice:
        def __init__(self, problem):
            self.trials = [tw.Trial(problem.space.baseline, problem.block(0), cap) for cap in (1, 1, 2, None, 3)]
            self.config, self.waiting = problem.space.baseline, False

        def ask(self):
            if self.trials and not self.waiting:
                self.waiting = True
                return self.trials.pop(0)
            return None

        def tell(self, trial, cost):
            self.waiting = False
            told.append((cost, trial.was_capped(cost)))

        def best(self):
            return self.config

    told = []
    study = study_of(lambda c, i, s, cutoff: min(7, cutoff), capping=True, store=tmp_path / "s")
    tuned = study.tune(10, tuner=Twice)
    assert told == [(1, True), (1, True), (2, True), (7, False), (3, True)]
    assert (tuned.runs, tuned.capped, tuned.failures, study.status().failures) == (3, 2, 0, {})
    assert [(run["status"], run["cutoff"]) for run in study.runs()] == [("capped", 1), ("capped", 2), ("ok", 60)]


def test_later_questions_take_no_capped_run_as_evidence(tmp_path):
    study = study_of(capping=True, store=tmp_path / "s")
    tuned = study.tune(100)
    other = study.tune(50, tuner="irace")
    assert 0 < other.free_runs <= 100 - tuned.capped
    assert "only auto caps" in other.notes[0]
    assert "capped are drawn" in (study.tune(100), study.report().read_text(encoding="utf-8"))[1]


def test_a_capped_search_on_a_budget_of_time_resumes_to_the_same_answer(tmp_path, monkeypatch):
    whole = study_of(capping=True).tune("2000s")
    add_run = Store.add_run
    for moment in (7, 60, 90):
        countdown = iter(range(moment))

        def failing(*arguments, countdown=countdown):
            if next(countdown, None) is None:
                raise KeyboardInterrupt
            return add_run(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(Store, "add_run", failing)
            study_of(capping=True, store=tmp_path / "s").tune("2000s")
    study = study_of(capping=True, store=tmp_path / "s")
    assert study.tune("2000s") == whole == study.tune("2000s")
    assert len(study.runs()) == whole.runs
    assert 2800 < study.tune("3000s").seconds <= 3000


@pytest.mark.parametrize("tuner", BUILT_IN)
def test_a_budget_of_target_time_is_spent_and_kept(tuner):
    def target(config, instance, seed):
        return 8 + 5 * abs(config["x"] - 0.3) + random.Random(f"{config} {seed}").random() / 5

    tuned = study_of(target).tune("1000s", tuner=tuner)
    assert 970 < tuned.seconds <= 1000
    assert "too little was left" in tuned.notes[0]
    assert abs(tuned.best["x"] - 0.3) < 0.2


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("capping", [False, True])
def test_times_that_vary_a_hundredfold_neither_overdraw_it_nor_leave_it_unspent(seed, capping):
    """One short run once let sixteen long ones start, and one long run then held twice its time in reserve."""

    def target(config, instance, seed, cutoff):
        return min((0.5 + config["x"]) * (1 if instance % 2 else 40), cutoff)

    assert 180 < study_of(target, seed=seed, capping=capping).tune("200s").seconds <= 200


def test_a_clock_that_says_zero_does_not_make_runs_free():
    tuned = study_of(lambda c, i, s, cutoff: time.sleep(0.01) or 0.0).tune("0.3s", tuner="random")
    assert 0 < tuned.runs <= 30


def test_only_a_timeout_gets_the_penalty_and_a_crash_ranks_below_it():
    study = study_of(
        lambda c, i, s, cutoff: math.inf if c["x"] < 0.4 else cutoff * c["x"], responses={"time": tw.Response(par=1)}
    )
    verdict = study.compare({"a": {"x": 1}, "b": {"x": 0}, "c": {}}, 9).verdicts
    assert (verdict["c"].baseline_mean, math.isnan(verdict["b"].mean)) == (60, True)


def test_a_budget_shorter_than_one_run_still_answers():
    assert study_of(cutoff=10**5).tune("1ms").runs == 1


def test_a_budget_of_wall_time_ends_and_is_not_spent_twice(tmp_path):
    study = tw.Study(lambda c, i, s: time.sleep(0.01) or c["x"], LINE, store=tmp_path / "s", confirm=0, tuner="random")
    runs = study.tune("1s wall").runs
    assert 0 < runs <= 100
    assert study.tune("1s wall").runs == runs


def test_simplify_turns_time_into_runs():
    space = tw.Space({"a": tw.Component(), "b": tw.Component()})
    study = tw.Study(lambda c, i, s: 3 - c["a"] + s % 7 / 70, space, range(20), responses=TIME, cutoff=9, confirm=0)
    assert study.simplify("600s", margin=0.3).kept == ["a"]
    assert 400 < study.status().target_seconds <= 600


@posix_only
@pytest.mark.parametrize(("clock", "status"), [("wall", "timeout"), ("cpu", "ok")])
def test_a_measured_cutoff_goes_by_its_own_clock(clock, status):
    responses = {"time": tw.Response(measure=clock, par=2)}

    def check(script):
        return tw.Study(tw.Command(["sh", "-c", script, "{x}"]), LINE, responses=responses, cutoff=0.3).check()

    assert check("sleep 0.6").status == status
    busy = check("sh -c 'while :; do :; done'; echo")
    assert (busy.status, busy.reason) == ("timeout", "it reached the cutoff of 0.3 s")


@posix_only
def test_real_processes_are_capped():
    command = tw.Command(["sh", "-c", "case $0 in slow) sleep 600;; esac", "{mode}", "{n}"])
    space = tw.Space({"mode": tw.Choice(["fast", "slow"]), "n": tw.Integer(1, 100)})
    responses = {"time": tw.Response(measure="wall", par=10)}
    tuned = tw.Study(command, space, responses=responses, cutoff=600, capping=True, workers=2).tune(20, confirm=0)
    assert (tuned.best["mode"], tuned.capped > 3, tuned.failures) == ("fast", True, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoff": None}, "needs a cutoff"),
        ({"timeout": 5}, "would end runs before their cutoff"),
        ({"responses": None, "capping": True}, "capping needs a run time"),
        ({"target": true_time, "capping": True}, "needs the target to stop itself"),
        ({"target": true_time, "responses": None}, "would have no effect"),
        ({"responses": {"cost": tw.Response()} | TIME}, "only the objective"),
        ({"budget": "10 parsecs"}, "expected a number of runs, target time"),
        ({"budget": "1.5"}, "expected a number of runs"),
        ({"budget": "60 wall"}, "expected a number of runs"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(tw.InputError, match=cause):
        study_of(**options)
