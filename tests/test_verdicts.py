"""Rules 2 and 7: paired comparisons, on evidence that no search has seen."""

import math
import os
import random

import false_claims
import numpy as np
import pytest
from scipy import stats
from support import LINE, Recorded, bowl

import tunewright as tw

ARMS = tw.Space({"arm": tw.Choice(["old", "new", "third", "fourth"])})
PAIR = {"old": {}, "new": {"arm": "new"}}


def noise(*keys):
    return random.Random(repr(keys)).gauss()


def shifted(**shifts):
    return lambda c, instance, seed: 100 + instance + shifts.get(c["arm"], 0) + noise(c, instance, seed)


def compare(target, budget=200, configs=PAIR, margin=None, tests=range(20), **options):
    return tw.Study(target, ARMS, [-1], test_instances=tests, **options).compare(configs, budget, margin=margin)


@pytest.mark.parametrize(
    ("shift", "options", "outcome"),
    [
        (-3, {}, "better"),
        (3, {}, "worse"),
        (3, {"goal": "max"}, "better"),
        (0, {}, "equivalent"),
        (-3, {"margin": "5%"}, "equivalent"),
        (0, {"margin": 0.05}, "inconclusive"),
    ],
)
def test_the_four_outcomes(shift, options, outcome):
    verdict = compare(shifted(new=shift), **options).verdict
    assert verdict.outcome == outcome
    assert verdict.interval[0] < shift < verdict.interval[1]


def test_the_verdict_is_a_paired_t_test_on_instance_means():
    study = tw.Study(shifted(new=0.3), ARMS, [-1], test_instances=range(8))
    verdict = study.compare(PAIR, 48).verdict
    runs = study.runs()
    old, new = (
        [np.mean([r["cost"] for r in runs if (r["arm"], r["instance"]) == (arm, str(i))]) for i in range(8)]
        for arm in PAIR
    )
    expected, differences = stats.ttest_rel(new, old), np.subtract(new, old)
    assert (verdict.p, *verdict.interval) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert verdict.effect_size == pytest.approx(differences.mean() / differences.std(ddof=1))
    assert (verdict.baseline_mean, verdict.relative) == pytest.approx(
        (np.mean(old), 100 * differences.mean() / np.mean(old))
    )
    assert len({(run["instance"], run["seed"]) for run in runs}) == verdict.blocks == 24


def test_pairing_sees_through_instances_of_very_different_scale():
    def target(config, instance, seed):
        return 10.0 ** (instance % 7) + seed % 1000 - (config["arm"] == "new") + 0.1 * noise(config, seed)

    assert compare(target, margin=0).verdict.outcome == "better"


def test_references_turn_the_objective_into_a_percentage_gap():
    def target(config, instance, seed):
        return instance * {"old": 0.90, "new": 0.98}[config["arm"]]

    references = {each: each for each in [-1, 10, 100, 1000, 10**4, 10**5]}
    verdict = compare(target, tests=list(references)[1:], references=references, goal="max").verdict
    assert (verdict.outcome, verdict.response) == ("better", "cost gap (%)")
    assert (verdict.baseline_mean, verdict.mean) == pytest.approx((10, 2))


def test_the_runs_needed_settle_an_inconclusive_comparison():
    verdict = compare(shifted(new=-0.2), 80, margin=0).verdict
    assert verdict.outcome == "inconclusive"
    truth = shifted(new=verdict.difference)
    tests = range(verdict.instances_needed)
    outcomes = [
        compare(truth, verdict.runs_needed, margin=0, tests=tests, seed=seed).verdict.outcome for seed in range(2, 22)
    ]
    assert sum(each != "inconclusive" for each in outcomes) >= 12


def test_holms_correction_keeps_the_error_of_several_comparisons_at_five_percent():
    configs = {arm: {"arm": arm} for arm in ARMS.parameters["arm"].values}
    results = [compare(shifted(), 40, configs, margin=0, tests=range(10), seed=seed) for seed in range(300)]
    wrong = [any(each.outcome != "inconclusive" for each in result.verdicts.values()) for result in results]
    assert 0.015 < np.mean(wrong) < 0.075  # Uncorrected, it is about 0.125.


def test_with_several_the_verdict_is_that_of_the_best():
    result = compare(
        shifted(new=-3, third=-6, fourth=3), configs={arm: {"arm": arm} for arm in ARMS.parameters["arm"].values}
    )
    assert [each.outcome for each in result.verdicts.values()] == ["better", "better", "worse"]
    assert result.verdict.name == "third"


@pytest.mark.parametrize(("budget", "runs"), [(1, 0), (2, 2), (7, 6), (200, 200)])
def test_compare_takes_any_budget_and_keeps_it(budget, runs):
    target = Recorded(shifted(new=-5))
    result = compare(target, budget)
    assert result.runs == len(target.calls) == runs
    assert budget > 2 or result.verdict.outcome == "inconclusive"


@pytest.mark.parametrize(
    ("failing", "shift", "outcome"),
    [
        ({"new": [0]}, -50, "inconclusive"),
        ({"new": [0]}, 0, "inconclusive"),
        ({"new": range(10)}, -50, "worse"),
        ({"old": range(10)}, 0, "better"),
        ({"old": range(20)}, 0, "better"),
        ({"old": range(10)}, 50, "inconclusive"),
        ({"old": [0], "new": [0]}, -50, "better"),
    ],
)
def test_failures_count_and_are_never_left_out_in_silence(failing, shift, outcome):
    def target(config, instance, seed):
        return math.nan if instance in failing.get(config["arm"], ()) else shifted(new=shift)(config, instance, seed)

    verdict = compare(target, 40).verdict
    assert verdict.outcome == outcome
    assert (verdict.baseline_failures, verdict.failures) == tuple(len(failing.get(arm, ())) for arm in PAIR)
    assert "The means leave out" in verdict.notes[1]


def test_a_penalty_enters_the_mean_but_more_failures_are_still_not_better():
    def target(config, instance, seed):
        return 100 if config["arm"] == "old" else math.nan if instance == 0 else 10

    verdict = compare(target, 40, responses={"y": tw.Response(penalty=110)}).verdict
    assert (verdict.mean, verdict.outcome) == (15, "inconclusive")


def stages(study, field):
    return [{run[field] for run in study.runs() if run["stage"] == stage} for stage in ("search", "test")]


def test_held_out_instances_are_the_same_for_every_question_and_seed():
    splits = []
    for seed, instances in [(1, range(30)), (2, reversed(range(30)))]:
        study = tw.Study(bowl, LINE, instances, seed=seed)
        verdict = study.tune(300).verdict
        study.compare({"a": {}, "b": {"x": 0.1}})
        splits.append(stages(study, "instance"))
    searched, tested = splits[0]
    assert splits[0] == splits[1]
    assert (len(searched), len(tested), searched & tested) == (21, 9, set())
    assert (verdict.outcome, verdict.unit, verdict.unseen) == ("better", "instance", True)


def test_confirm_zero_holds_none_out_and_its_runs_never_leak_into_a_later_search():
    study = tw.Study(bowl, LINE, range(10))
    assert study.tune(400, tuner="random", confirm=0).verdict is None
    assert [len(each) for each in stages(study, "instance")] == [10, 0]
    later = study.tune(30)
    assert later.free_runs == 0
    assert not later.verdict.unseen
    assert "An earlier search could see 5" in later.verdict.notes[0]


@pytest.mark.parametrize("instances", [None, [1, 2, 3]])
def test_with_few_instances_the_verdict_rests_on_seeds_that_no_search_gets(instances):
    study = tw.Study(lambda config, instance, seed: bowl(config, instance or 0, seed), LINE, instances)
    verdict = study.tune(50).verdict
    assert study.tune(50, tuner="random").free_runs <= 50
    searched, tested = stages(study, "seed")
    assert not searched & tested
    assert (verdict.outcome, verdict.unit, verdict.unseen) == ("better", "seed", False)
    assert "say nothing about other instances" in verdict.notes[0]


def test_a_deterministic_target_on_one_instance_gets_an_exact_verdict():
    tuned = tw.Study(lambda config, *_: config["x"], LINE, deterministic=True).tune(30)
    assert (tuned.verdict.outcome, tuned.verdict.unit) == ("better", "exact")
    assert tuned.verdict.interval == pytest.approx((tuned.best["x"] - 0.9,) * 2)


def test_a_test_instance_that_is_also_trained_on_is_refused(project):
    with pytest.raises(tw.InputError, match="test instance 3 is also a training instance"):
        tw.Study(bowl, LINE, range(4), test_instances=[3, 4]).tune(5)
    train, test = project.write("a.txt", "same"), project.write("b.txt", "same")
    with pytest.raises(tw.InputError, match="is a copy of"):
        tw.Study(bowl, LINE, [train], test_instances=[test]).tune(5)


def test_copies_of_a_file_are_held_out_together(project):
    paths = [project.write(f"{number}-{copy}.txt", str(number)) for number in range(10) for copy in "ab"]
    study = tw.Study(lambda config, path, seed: config["x"], LINE, paths, folder=project.folder)
    study.tune(400, tuner="random")
    searched, tested = ({name[0] for name in each} for each in stages(study, "instance"))
    assert (len(searched), len(tested), searched & tested) == (5, 5, set())


def test_each_new_look_at_the_test_set_is_counted(tmp_path):
    study = tw.Study(bowl, LINE, range(20))
    counts = [study.tune(budget).verdict.consulted for budget in (30, 30, 60)]
    assert [*counts, study.compare({"a": {}, "b": {"x": 0}}).verdict.consulted] == [1, 1, 2, 3]
    assert "consulted 3 times" in study.report(tmp_path / "page.html").read_text(encoding="utf-8")


def test_compare_on_all_instances_makes_no_claim_to_be_unseen():
    verdict = tw.Study(bowl, LINE, range(20)).compare({"a": {}, "b": {"x": 0.3}}, 40, on="all").verdict
    assert (verdict.instances, verdict.unseen) == (20, False)


def test_confirm_sets_the_runs_on_top_of_the_budget():
    target = Recorded()
    tuned = tw.Study(target, LINE, range(20)).tune(40, confirm=24)
    assert (tuned.runs, tuned.confirmation_runs, len(target.calls)) == (40, 24, 64)


@pytest.mark.parametrize("tuner", ["auto", "random"])
def test_when_the_default_is_best_the_verdict_says_so(tuner):
    tuned = tw.Study(shifted(old=-10), ARMS, range(20)).tune(60, tuner=tuner)
    assert (tuned.best, tuned.verdict.outcome, tuned.confirmation_runs) == (ARMS.baseline, "equivalent", 0)
    assert "nothing better" in tuned.verdict.notes[0]


def test_where_no_setting_is_better_few_of_400_studies_say_so():
    verdicts = [false_claims.verdict(seed, "random", budget=40, tests=8) for seed in range(440)]
    tested = [each for each in verdicts if each.blocks][:400]
    assert len(tested) == 400
    assert np.mean([each.outcome == "better" for each in tested]) <= 0.05
    assert 0.92 <= np.mean([each.interval[0] <= 0 <= each.interval[1] for each in tested]) < 0.99


def test_instances_are_held_out_evenly_along_their_properties():
    study = tw.Study(bowl, LINE, range(30), properties={"size": lambda instance: instance // 10})
    held = [int(name) // 10 for name, *_ in study.compare({"a": {}, "b": {"x": 0}}).verdict.pairs]
    assert sorted(held) == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_penalty_that_beats_real_results_is_refused():
    study = tw.Study(bowl, LINE, range(5), responses={"cost": tw.Response(penalty=0.5)})
    with pytest.raises(tw.InputError, match=r"penalty = 0\.5 is better than runs that worked"):
        study.tune(50)


def test_a_command_that_ignores_its_instances_is_refused():
    study = tw.Study(tw.Command("{python} -c 1 {x} {seed}"), LINE, range(12), timeout=5)
    with pytest.raises(tw.InputError, match=r"the command has no \{instance\}"):
        study.compare({"a": {}, "b": {"x": 0}})


@pytest.mark.parametrize("declared", [True, False])
def test_a_machine_that_has_become_faster_does_not_make_a_setting_better(declared, monkeypatch):
    """The baseline's stored times were once paired with the challenger's new ones."""

    def timed(config, instance, seed):
        return float(os.environ["PACE"]) * (1 + random.SystemRandom().random() / 1e4)

    study = tw.Study(timed, LINE, range(20), responses={"time": tw.Response(repeats=not declared)})
    verdicts = []
    for pace, x in (("8", 0.1), ("5", 0.2), ("3", 0.1), ("2", 0.2)):
        monkeypatch.setenv("PACE", pace)
        verdicts.append(study.compare({"old": {}, "new": {"x": x}}, 60).verdict)
    assert [each.outcome for each in verdicts] == ["equivalent"] * 4
    assert [round(each.mean) for each in verdicts] == [8, 5, 8, 5]  # Asking again still makes no new run.
