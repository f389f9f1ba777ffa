"""Rules 1, 4 and 8: each run is made once, and the same seed gives the same answer whatever happens."""

import os
import random
import signal
import time
from datetime import datetime

import pytest
from support import LINE, Interrupting, Project, Recorded, bowl, posix_only, wait_until

import tunewright as tw
from tunewright.procedures.results.plain import plain
from tunewright.tuners.auto import Auto
from tunewright.tuners.random import RandomSearch


def record(study):
    return sorted((run["x"], run["instance"], run["seed"], run["cost"]) for run in study.runs())


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("unbroken") / "study").create()
    return project.json("tune", "--budget", 90, "--tuner", "auto", "--workers", 2), record(project.study())


@pytest.mark.parametrize("workers", [1, 4])
def test_a_study_killed_at_three_random_moments_ends_with_the_same_answer(project, unbroken, workers):
    project.create()
    options = "--budget", 90, "--tuner", "auto", "--workers", workers
    rng = random.Random(workers)
    # Twice in the search and once in the confirmation.
    for runs in (rng.randrange(1, 30), rng.randrange(45, 80), rng.randrange(95, 115)):
        process = project.start("tune", *options)
        wait_until(lambda runs=runs: project.stored() >= runs)
        time.sleep(rng.random() / 50)
        process.kill()
        process.communicate()
        assert process.returncode != 0
        assert project.stored() >= runs
    assert (project.json("tune", *options), record(project.study())) == unbroken
    assert len(project.calls()) <= project.stored() + 3 * (workers + 3)


@pytest.mark.parametrize("tuner", ["auto", "random"])
def test_the_answer_does_not_depend_on_the_workers_or_who_finishes_first(tuner):
    def erratic(config, instance, seed):
        time.sleep(random.SystemRandom().random() / 200)
        return 1 + (config["x"] - 0.3) ** 2 + random.Random(f"{seed} {config}").random()

    studies = [tw.Study(erratic, LINE, range(12), workers=workers) for workers in (1, 8)]
    one, eight = [(study.tune(80, tuner=tuner), record(study)) for study in studies]
    assert one == eight
    assert len({run["worker"] for run in studies[1].runs()}) > 1


QUESTIONS = {
    "screen": lambda study: study.screen(budget=120),
    "model": lambda study: study.model(200),
    "simplify": lambda study: study.simplify(120),
    "extend": lambda study: study.extend(["kick"], 120),
    "compare": lambda study: study.compare({"old": {}, "new": {"x": 0.3}}, 120),
    "run": lambda study: study.run(160),
}


@pytest.mark.parametrize("verb", QUESTIONS)
def test_every_question_has_one_answer_with_workers_or_after_interruptions(verb, tmp_path):
    def study(target, **options):
        return tw.Study(target, tw.Space({**LINE.parameters, "kick": tw.Component()}), range(12), **options)

    ask, broken = QUESTIONS[verb], study(Interrupting(30, 95), store=tmp_path / "runs.db")
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            ask(broken)
    assert plain(ask(broken)) == plain(ask(study(bowl))) == plain(ask(study(bowl, workers=3)))


@pytest.mark.parametrize("verb", sorted(QUESTIONS.keys() - {"compare"}))
def test_no_question_sees_a_test_instance_before_its_budget_is_spent(verb):
    space = tw.Space({**LINE.parameters, "kick": tw.Component()})
    result = QUESTIONS[verb](tw.Study(target := Recorded(), space, range(12), test_instances=range(12, 20)))
    on_test = [instance >= 12 for _, instance, _ in target.calls]
    assert on_test == sorted(on_test)
    assert on_test.count(False) == result.runs or verb == "model"  # Its budget also pays for validating on them.


def test_the_hash_seed_changes_nothing(tmp_path):
    def answer(hash_seed):
        project = Project(tmp_path / hash_seed).create(train=str([f"name{number}" for number in range(12)]))
        project.run(
            "tune", "--tuner", "auto", "--budget", 40, "--confirm", 4, env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        return record(project.study())

    assert answer("1") == answer("2")


def test_another_seed_gives_other_runs():
    first, second = (tw.Study(bowl, LINE, range(5), seed=seed) for seed in (1, 2))
    assert first.tune(30).best != second.tune(30).best


def test_a_run_is_stored_with_its_circumstances_and_seeds_are_in_range(monkeypatch):
    monkeypatch.setattr(os, "getloadavg", lambda: (1.25, 0, 0), raising=False)
    before = time.time()
    study = tw.Study(bowl, LINE, range(3))
    study.tune(400, tuner="random")
    runs = study.runs()
    assert all(1 <= run["seed"] <= 2**31 - 1 for run in runs)
    assert len({(run["x"], run["instance"], run["seed"]) for run in runs}) == len(runs)
    assert before - 1 <= datetime.fromisoformat(runs[0]["started"]).timestamp() <= time.time()
    assert runs[0]["worker"].endswith("/1")
    assert runs[0]["load"] == 1.25


def test_asking_again_makes_only_spot_checks(tmp_path):
    first = tw.Study(Recorded(), LINE, range(12), store=tmp_path / "runs.db").tune(40)
    again = Recorded()
    assert tw.Study(again, LINE, range(12), store=tmp_path / "runs.db").tune(40) == first
    assert len(again.calls) == 3


@pytest.mark.parametrize("tuner", ["auto", "random"])
def test_a_larger_budget_carries_on_and_a_smaller_one_makes_no_runs(tuner):
    study = tw.Study(bowl, LINE, range(5))
    study.tune(50, tuner=tuner, confirm=0)
    before = study.runs()
    larger = study.tune(133, tuner=tuner, confirm=0)
    smaller = study.tune(20, tuner=tuner, confirm=0)
    assert (larger.runs, smaller.runs, smaller.free_runs) == (133, 20, 113)
    assert smaller.best == larger.best
    assert (study.runs()[:50], len(study.runs())) == (before, 133)


def test_a_raised_budget_can_itself_be_interrupted():
    def answer(*moments):
        study = tw.Study(Interrupting(*moments), LINE, range(5))
        study.tune(40, confirm=0)
        for _ in moments:
            with pytest.raises(KeyboardInterrupt):
                study.tune(100, confirm=0)
        return study.tune(100, confirm=0), record(study)

    assert answer(55, 90) == answer()


@pytest.mark.parametrize(("budget", "stored"), [(10, 29), (50, 50), (200, 200)])
def test_an_interrupted_question_takes_any_new_budget(budget, stored):
    study = tw.Study(Interrupting(30), LINE, range(5))
    with pytest.raises(KeyboardInterrupt):
        study.tune(100, confirm=0)
    assert study.tune(budget, confirm=0).runs == budget
    assert len(study.runs()) == stored


def test_other_questions_runs_are_free_evidence_fixed_at_the_start():
    def answer(meanwhile):
        study = tw.Study(Interrupting(120), LINE, range(5))
        study.tune(100, tuner="random", confirm=0)
        with pytest.raises(KeyboardInterrupt):
            study.tune(30, confirm=0)
        study.tune(meanwhile, tuner="random", confirm=0)
        return study.tune(30, confirm=0)

    assert answer(100) == answer(200)
    assert (answer(100).runs, answer(100).free_runs) == (30, 100)


def test_runs_outside_a_narrowed_space_are_not_evidence(tmp_path):
    tw.Study(bowl, LINE, range(5), store=tmp_path / "runs.db").tune(100, confirm=0)
    narrow = tw.Study(bowl, tw.Space({"x": tw.Real(0.5, 1)}), range(5), store=tmp_path / "runs.db")
    expected = sum(run["x"] >= 0.5 for run in narrow.runs())
    tuned = narrow.tune(30, confirm=0)
    assert tuned.free_runs == expected
    assert 0.5 <= tuned.best["x"] < 0.6


def test_a_stored_run_that_another_question_asks_for_counts_but_is_not_made_again():
    class Twin(RandomSearch):
        pass

    study = tw.Study(bowl, LINE, range(5))
    first, second = study.tune(60, tuner="random", confirm=0), study.tune(60, tuner=Twin, confirm=0)
    assert (second.best, second.runs, len(study.runs())) == (first.best, 60, 60)


def test_a_tuner_that_does_not_repeat_itself_still_keeps_the_budget():
    class Unseeded(RandomSearch):
        def ask(self):
            return super().ask()._replace(config={"x": random.SystemRandom().random()})

    study = tw.Study(Interrupting(25), LINE, range(5))
    with pytest.raises(KeyboardInterrupt):
        study.tune(60, tuner=Unseeded, confirm=0)
    assert study.tune(60, tuner=Unseeded, confirm=0).runs == len(study.runs()) == 60


def test_the_lookahead_is_stored_and_grows_beyond_eight_workers(project):
    def lookaheads():
        return [terms for (terms,) in project.sql("SELECT terms ->> 'lookahead' FROM legs")]

    target = Interrupting(5)
    with pytest.raises(KeyboardInterrupt):
        tw.Study(target, LINE, range(5), store=project.store).tune(8, confirm=0)
    study = tw.Study(target, LINE, range(5), store=project.store, workers=10)
    study.tune(8, confirm=0)
    assert lookaheads() == [16]
    study.tune(9, confirm=0)
    assert lookaheads() == [16, 40]


@posix_only
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_gives_a_summary_and_blames_no_configuration(project, interrupt):
    project.create("time.sleep(0.05)")
    process = project.start(
        "tune",
        "--budget",
        60,
        "--workers",
        2,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: project.stored() >= 10)
    os.killpg(process.pid, interrupt)
    out, err = process.communicate(timeout=30)
    assert (process.returncode, out) == (130, "")
    assert f"The store holds {project.stored()} runs; failures: none" in err
    assert "Best so far  x=" in err
    assert "Traceback" not in err
    assert project.json("status")["questions"][0]["state"] == "interrupted"


def test_a_long_search_resumes_from_its_last_stretch_with_the_same_answer(tmp_path):
    class Brief(Auto):
        stretch = 60

        def __init__(self, problem):
            built.append(problem.spent)
            super().__init__(problem)

    def tune(study):
        return study.tune(200, tuner=Brief, confirm=0), record(study)

    built = []
    expected = tune(tw.Study(Interrupting(), LINE, range(12), lookahead=2))
    assert built == [0, 60, 120, 180]
    study = tw.Study(Interrupting(61, 150), LINE, range(12), lookahead=2, store=tmp_path / "runs.db")
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            tune(study)
    built.clear()
    assert tune(study) == expected
    assert built == [120, 180]
