"""`run`: the stages within one budget, and its report."""

import html
import random
import re

import numpy as np
import pytest
from support import LINE, Interrupting, Recorded, bowl

import tunewright as tw
from tunewright.procedures.results.plain import plain

SPACE = tw.Space(
    {"x": tw.Real(0, 1, default=0.9), "y": tw.Real(0, 1), "idle": tw.Real(0, 1)}
    | {"kick": tw.Component(), "tabu": tw.Component()}
)


def planted(config, instance, seed):
    cost = 10 + 6 * (config["x"] - 0.3) ** 2 + 2 * config["y"] - 2 * config["kick"] + config["tabu"]
    return cost + instance + random.Random(f"{seed} {config}").gauss(0, 0.2)


def study(target=planted, **options):
    return tw.Study(target, SPACE, range(20), test_instances=range(20, 32), margin=0.3, **options)


@pytest.fixture(scope="module")
def whole():
    made = study(target := Recorded(planted))
    return made, made.run(700), target.calls


def test_it_screens_tunes_simplifies_and_proves(whole):
    _, studied, _ = whole
    assert set(studied.screened.important) == {"x", "y", "kick", "tabu"}
    assert (studied.simplified.kept, studied.simplified.removed) == (["kick"], ["tabu"])
    assert studied.best == studied.simplified.best
    assert (studied.best["x"], studied.best["y"]) == pytest.approx((0.3, 0), abs=0.12)
    assert (studied.verdict.outcome, studied.verdict.unseen) == ("better", True)
    assert studied.verdict.baseline_mean - studied.verdict.mean == pytest.approx(6 * 0.36 + 1 + 1, abs=0.3)


def test_the_stages_share_one_budget_and_each_learns_from_those_before(whole):
    made, studied, calls = whole
    stages = studied.screened, studied.tuned, studied.simplified
    assert [each.runs for each in stages] == [104, 395, 200]  # One more went to see that the centre works.
    assert [each.budget for each in studied.plan[:3]] == [105, 395, 200]
    assert studied.plan == made.plan(700)
    assert studied.runs == 700
    assert len({call for call in calls if call[1] < 20}) == 700
    assert len({call for call in calls if call[1] >= 20}) == studied.confirmation_runs
    assert studied.tuned.free_runs == 105
    assert studied.simplified.free_runs == 500
    assert made.best() == studied.best


def test_the_report_leads_with_its_answer_and_tells_the_methods_once(whole, tmp_path):
    made, studied, _ = whole
    page = html.unescape(made.report(tmp_path / "report.html").read_text(encoding="utf-8"))
    assert re.findall(r"<h2>(.*)</h2>", page) == ["Result", "Simplification", "Tuning", "Screening", "Methods", "Store"]
    assert "tabu can go." in page
    (methods,) = re.findall(r"<p>(We used .*)</p>", page)
    facts = [f"tunewright {tw.__version__}", f"NumPy {np.__version__}", "seed 1", "700 runs", "paired t-test"]
    assert all(each in methods for each in [*facts, studied.screened.plan.design, "12 instances that no search"])


def test_an_interruption_in_any_stage_changes_nothing(whole, tmp_path):
    broken = study(Interrupting(50, 300, 600, 720, function=planted), store=tmp_path / "runs.db")
    for _ in range(4):
        with pytest.raises(KeyboardInterrupt):
            broken.run(700)
    assert (again := broken.run(700)).best == whole[1].best
    assert plain(again) == plain(broken.run(700)) == plain(whole[1])


@pytest.mark.parametrize("budget", [1, 7, 60, 130])
def test_any_budget_is_spent_in_full_and_a_skipped_stage_says_why(budget):
    studied = study(target := Recorded(planted)).run(budget, confirm=0)
    assert studied.runs == len(target.calls) == budget
    assert studied.verdict is None
    assert all(("skipped, since" in each.text) == (each.budget == 0) for each in studied.plan)
    assert (studied.screened, studied.simplified is None) == (None, budget < 100)


def test_a_larger_budget_carries_on_and_a_separate_tuning_keeps_its_answer():
    made = tw.Study(bowl, LINE, range(20))
    tuned, first = made.tune(40), made.run(60)
    before = sum(run["stage"] == "search" for run in made.runs())
    assert made.run(90).runs == 90
    assert sum(run["stage"] == "search" for run in made.runs()) == before + 30
    assert first.tuned.free_runs > 0
    assert made.status().questions[0].result["verdict"]["mean"] == tuned.verdict.mean


def test_a_larger_budget_keeps_the_first_screening():
    made = study()
    first, second = made.run(700, confirm=0), made.run(760, confirm=0)
    assert second.screened.runs == first.screened.runs
    assert second.runs == 760
    assert second.simplified.free_runs == 760  # The share is the same, but the first answer must not be reused.
    stored = len(made.runs())
    assert (made.run(100, confirm=0).budget, made.best(), len(made.runs())) == (760, second.best, stored)


def test_no_screening_is_spent_where_the_centre_fails_or_the_tuner_would_ignore_it():
    def narrow(config, instance, seed):
        return planted(config, instance, seed) if 0.6 < config["x"] < 0.95 else None

    studied = study(narrow).run(700, confirm=0)
    assert (studied.screened, studied.runs, studied.plan[0].budget) == (None, 700, 0)
    assert 0.6 < studied.best["x"] < 0.7
    assert "only the tuner auto" in study(tuner="frace").plan(700)[0].text


def test_a_removal_within_the_margin_is_not_taken_if_it_gives_up_most_of_the_gain():
    def slight(config, instance, seed):
        gain = 0.6 * config["kick"] + 0.05 * config["shake"] - 0.1 * config["x"]
        return 100 - gain + random.Random(f"{seed} {config}").gauss(0, 0.05)

    space = tw.Space({"x": tw.Real(0, 1), "kick": tw.Component(default=False), "shake": tw.Component()})
    studied = tw.Study(slight, space, range(30), margin=1).run(400)
    assert (studied.kept, studied.removed, studied.simplified.proven) == (["kick"], ["shake"], True)
    alone = tw.Study(slight, space, range(30), margin=1).simplify(400)
    assert alone.kept == []
    assert "try a smaller one" in str(alone)


def test_a_stage_never_stands_for_the_answer_of_an_interrupted_run(tmp_path):
    def until_the_last_test(config, instance, seed):
        if instance >= 20 and config == SPACE.baseline:
            raise KeyboardInterrupt
        return planted(config, instance, seed)

    with pytest.raises(KeyboardInterrupt):
        (made := study(until_the_last_test)).run(120)
    assert "No question has been answered in full" in made.report(tmp_path / "page.html").read_text(encoding="utf-8")


def test_results_print_as_the_command_line_shows_them(whole):
    made, studied, _ = whole
    assert str(studied).endswith(str(studied.verdict))
    assert str(studied.verdict).startswith("Verdict: BETTER")
    assert re.search(r"parameter +(best found|runner-up) +simplified", str(studied.simplified))
    assert all("(best=" not in str(each) for each in (studied.tuned, studied.screened, made.status(), made.check()))


def test_the_command_states_its_plan_first(project):
    project.create(top="workers = 2")
    assert [each["budget"] for each in project.json("run", "--dry-run")["plan"]] == [0, 20, 0, 60]
    assert not project.store.exists()
    done = project.run("run", "--confirm", 10)
    assert done.stderr.startswith("The plan:")
    assert "Verdict:" in done.stdout
    assert project.path.with_suffix(".html").exists()


def test_a_budget_of_time_is_divided():
    screening, tuning, simplifying, _ = study().plan("100s")
    assert (screening.budget, tuning.budget + simplifying.budget) == (0, 100)
    # Our own time counts too, or an instant target would be planned endless runs.
    assert study().simplify("0.3s wall", confirm=0).runs < 200
    slow = study(responses={"time": tw.Response(par=1)}, cutoff=60).run("500s", confirm=0)
    assert (slow.simplified, slow.time) == (None, "500 s of target time")
    assert "too few runs" in slow.plan[2].text


@pytest.mark.parametrize("repeats", [True, False])
def test_runs_that_both_tests_share_count_once(repeats):
    target = Recorded(lambda config, instance, seed: 10 + random.Random(seed).random())
    space, responses = tw.Space({"idle": tw.Component()}), {"cost": tw.Response(repeats=repeats)}
    studied = tw.Study(target, space, range(9), test_instances=range(9, 19), responses=responses).run(200)
    assert studied.confirmation_runs == len({call for call in target.calls if call[1] >= 9}) > 0
