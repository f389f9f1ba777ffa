"""simplify and extend, on problems whose right answer is planted."""

import math
import random

import planted_components
import pytest
from support import Recorded, chance
from surfaces import noisy

import tunewright as tw
from tunewright.procedures.components.redesign import is_proven
from tunewright.procedures.results.plain import plain, restore

X = {"x": tw.Real(0, 1, default=0.3)}


def switches(names, **more):
    return tw.Space({name: tw.Component() for name in names} | more)


def study_of(truth, space, sd=0.2, **options):
    return tw.Study(noisy(truth, sd), space, range(30), margin=0.5, **options)


@pytest.mark.parametrize("case", ["simplify search", "simplify backward", "extend stepwise", "extend forward"])
def test_a_problem_with_every_kind_of_component(case):
    right, proven, _ = planted_components.study(1, *case.split(), budget=2000)
    assert right
    assert proven


def test_small_losses_do_not_add_up_past_the_margin():
    simplified = study_of(lambda c: -0.3 * sum(c.values()), switches("abcd"), sd=0.05).simplify(600)
    assert len(simplified.removed) == 1
    assert [each.size for each in simplified.sizes] == pytest.approx([1.2, 0.9, 0.6, 0.3, 0], abs=0.06)
    assert len(simplified.worths) == 4
    assert all(each.interval[0] < 0.33 and each.interval[1] > 0.27 for each in simplified.worths)


@pytest.mark.parametrize("seed", range(3))
def test_one_component_replaces_two(seed):
    truth = lambda c: -3 * (c["solo"] or (c["a"] and c["b"]))  # noqa: E731
    assert study_of(truth, switches(["solo", "a", "b"]), seed=seed).simplify(400).kept == ["solo"]


def test_a_component_that_re_tuning_makes_needless_goes_even_if_it_helps_a_little():
    truth = lambda c: 9 * (c["x"] - (0.2 if c["crutch"] else 0.9)) ** 2 - 0.25 * c["crutch"]  # noqa: E731
    simplified = study_of(truth, switches(["crutch"], **X), sd=0.1).simplify(500)
    assert (simplified.baseline["crutch"], simplified.removed) == (True, ["crutch"])
    assert simplified.best["x"] == pytest.approx(0.9, abs=0.12)


def test_a_rate_with_an_off_value_is_a_component_and_a_parameter_can_go_back_to_its_default():
    space = tw.Space({name: tw.Real(0, 1, off=0) for name in ("used", "dummy")} | X | {"y": tw.Real(0, 1, default=0)})
    simplified = study_of(lambda c: -3 * c["used"] - 3 * c["y"], space, sd=0.1).simplify(500)
    assert (simplified.kept, simplified.best["dummy"], simplified.fixable) == (["used"], 0, ["x"])


def test_a_component_that_prevents_failures_or_that_the_rules_demand_is_kept():
    def target(config, instance, seed):
        return (
            math.nan
            if not config["guard"] and random.Random(seed).random() < 0.4
            else noisy(lambda c: 0, 0.1)(config, 0, seed)
        )

    space = tw.Space(switches(["guard", "a", "b"]).parameters, forbid=["not a and not b"])
    assert tw.Study(target, space, range(30), margin=0.5).simplify(400).kept in (["guard", "a"], ["guard", "b"])


def test_stray_failures_neither_remove_a_needed_component_nor_make_one_priceless():
    """One failure of the best design, and none of its rival, once counted as an infinite gain for the rival."""

    def flaky(config, instance, seed):
        cost = noisy(lambda c: -3 * c["a"] - 2 * c["b"], 0.2)(config, instance, seed)
        return math.nan if random.Random(f"{seed} {config}").random() < 0.04 else cost

    for seed in range(15):
        simplified = tw.Study(flaky, switches(["a", "b", "idle"]), range(30), seed=seed, margin=0.5).simplify(400)
        worths = {each.name: each.size for each in simplified.worths}
        assert worths == pytest.approx({"a": 3, "b": 2, "idle": 0}, abs=0.3)
        assert {"a", "b"} <= set(simplified.kept)
    assert "failed only without" in str(simplified)


@pytest.mark.parametrize("ask", [lambda study: study.simplify(500), lambda study: study.extend(["a", "b"], 500)])
def test_on_a_deterministic_target_what_the_comparisons_do_not_need_goes_to_tuning(ask):
    target = noisy(lambda c: (c["x"] - 0.6) ** 2 - c["a"], 0)
    result = ask(tw.Study(target, switches("ab", **X), range(4), deterministic=True))
    assert result.runs >= 475
    assert result.best["x"] == pytest.approx(0.6, abs=0.01)


def test_a_design_without_the_runs_for_a_test_is_not_said_to_need_none():
    simplified = study_of(lambda c: 0, switches("ab")).simplify(200, strategy="backward", confirm=1)
    assert str(simplified).endswith("Its gain on unseen instances is therefore unknown.")
    assert not simplified.proven


def test_when_higher_is_better():
    study = study_of(lambda c: 2 * c["good"] - 2 * c["bad"], switches(["good", "bad", "idle"]), goal="max")
    assert (study.simplify(300).kept, study.extend(["good", "bad", "idle"], 300).added) == (["good"], ["good"])


def test_the_final_test_seldom_passes_a_design_that_is_worse_by_exactly_the_margin():
    def passes(seed, loss):
        def target(config, instance, run_seed):
            suits = random.Random(instance).gauss(0, 0.3)
            return noisy(lambda c: (loss + suits) * (not c["part"]), 0.5)(config, 0, run_seed)

        study = tw.Study(target, switches(["part"]), [-1], test_instances=range(20 * seed, 20 * seed + 20), seed=seed)
        return is_proven(study.compare({"with": {}, "without": {"part": False}}, 120, margin=0.5).verdict, 1)

    assert sum(passes(seed, 0.5) for seed in range(400)) <= 0.05 * 400
    assert sum(passes(seed, 0) for seed in range(20)) >= 18


def test_with_too_little_evidence_the_answer_is_not_proven():
    simplified = study_of(lambda c: 0, switches("ab"), sd=0.05).simplify(
        200, strategy="backward", margin=0.03, confirm=6
    )
    assert simplified.removed
    assert not simplified.proven


def test_the_collective_strategy_gives_its_table_of_designs():
    study = study_of(lambda c: 2 * c["bad"] - 2 * c["good"], switches(["good", "bad", "idle"], **X))
    simplified = study.simplify(1500, strategy="collective", executions=10)
    assert len(simplified.designs) == 10
    assert simplified.usage["bad"] == 0 < simplified.usage["idle"] < simplified.usage["good"] == 100
    assert simplified.verdict.outcome == "better"


def test_extend_leaves_todays_components_alone_and_adds_nothing_that_re_tuning_matches():
    def truth(c):
        return 9 * (c["x"] - (0.3 if c["new"] else 0.9)) ** 2 + c["old"] - 3 * c["shelved"] - 0.2 * c["slight"]

    off = {name: tw.Component(default=False) for name in ("new", "slight", "shelved")}
    extended = study_of(truth, switches(["old"], **X, **off), sd=0.1).extend(["new", "slight"], 600)
    assert (extended.added, extended.best["old"], extended.best["shelved"]) == ([], True, False)
    assert extended.best == extended.baseline


@pytest.mark.parametrize("budget", [1, 2, 9, 40, 151])
@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("ask", ["search", "backward", "collective", "stepwise", "forward"])
def test_any_budget_is_kept(budget, deterministic, ask):
    target = Recorded(noisy(lambda c: c["x"] - c["a"], 0 if deterministic else 0.2))
    study = tw.Study(target, switches("ab", **X), range(4), deterministic=deterministic, confirm=0)
    result = (
        study.extend(["a", "b"], budget, strategy=ask)
        if ask in ("stepwise", "forward")
        else study.simplify(budget, strategy=ask)
    )
    assert result.runs == len(target.calls) == len(set(target.calls)) <= budget
    assert result.runs == budget or (deterministic and f" {budget - result.runs} run" in result.steps[-1].text)
    assert study.space.validate(result.best) == result.best


def test_the_same_answer_with_workers_and_from_the_store_and_in_the_report(tmp_path):
    options = {"truth": lambda c: c["x"] - 2 * c["a"], "space": switches("ab", **X)}
    study = study_of(**options, workers=2, store=tmp_path / "study.db")
    simplified = study.simplify(200)
    assert plain(simplified) == plain(study.simplify(200)) == plain(study_of(**options).simplify(200))
    assert plain(restore(tw.Simplified, study.status().questions[0].result)) == plain(simplified)
    assert study.extend(["a", "b"], 150).free_runs == 200
    html = study.report().read_text(encoding="utf-8")
    assert all(text in html for text in ("Add a, but not b.", "Keep a; remove b.", "Size against performance"))


def test_from_the_command_line_and_after_an_edit(project):
    more = "kick = { component = true, default = false }\nrate = { real = [0, 1], off = 0, default = 0.5 }"
    project.create('cost -= "--kick" in sys.argv', top="confirm = 20\nmargin = 0.2\nworkers = 2", more=more)
    project.write("study.toml", project.path.read_text().replace("{x}", "{x} {parameters}"))
    first = project.json("extend", "--budget", 100, "--no-report")
    assert first["added"] == ["kick"]
    project.solver('cost -= 2 * ("--kick" in sys.argv)')
    before = len(project.calls())
    assert "Keep kick; remove rate." in project.run("simplify", "--budget", 100, "--no-report").stdout
    assert str(first["best"]["x"]) in " ".join(project.calls()[before : before + 10])
    assert "did you mean 'kick'" in project.run("extend", "kik", code=2).stderr


def test_a_space_without_components_is_refused():
    with pytest.raises(tw.InputError, match="no parameter is a component"):
        study_of(lambda c: 0, tw.Space(X)).simplify(50)


def test_an_off_value_must_be_possible():
    with pytest.raises(tw.InputError, match="off = 0 lies outside"):
        tw.Real(1, 2, off=0)


def test_a_component_that_the_first_tuning_drops_by_mistake_is_not_proven_needless():
    """The best design found is not proven until it has been tested against the runner-up."""

    def faint(config, instance, seed):
        return 10 - 0.4 * config["kick"] + random.Random(f"{seed} {config}").gauss(0, 1)

    space = tw.Space({"kick": tw.Component(default=False)} | {f"x{at}": tw.Real(0, 1) for at in range(2)})
    results = [tw.Study(faint, space, range(40), seed=seed).simplify(120, margin=0.1) for seed in range(12)]
    wrong = [each for each in results if each.removed]
    assert any(each.names[0] == "runner-up" for each in wrong)
    assert all(each.verdict.blocks and each.baseline["kick"] and not each.proven for each in wrong)


@pytest.mark.parametrize("earlier", [0, 200])
def test_a_budget_of_time_is_spent_and_kept_though_most_settings_are_slow(earlier):
    """A pilot of random settings once fixed the number of runs, and most of the time was left."""

    def seconds(config, instance, seed):
        return (1 + 80 * (config["x"] - 0.3) ** 2) * (2 - config["a"]) * (1 + chance(config, seed) / 5)

    study = tw.Study(seconds, switches("ab", **X), range(30), responses={"time": tw.Response(par=1)}, cutoff=100)
    if earlier:
        study.tune(earlier, confirm=0)
    simplified = study.simplify("2000s", margin="10%", confirm=0)
    assert 1_900 < sum(run["time"] for run in study.runs()[earlier:]) <= 2_000
    assert simplified.kept == ["a"]


def test_a_design_that_fails_its_test_is_not_recommended(tmp_path):
    def target(config, instance, seed):
        return noisy(lambda c: (0.1 if instance < 100 else -3) * c["a"] - 3 * c["b"], 0.1)(config, 0, seed)

    study = tw.Study(target, switches("ab"), range(20), test_instances=range(100, 120), margin=0.5)
    text = str(study.simplify(200, strategy="backward"))
    assert "The design with b failed its test, so prefer the best design" in text
    assert "that shows a loss beyond the margin" in text
    assert "remove" not in text
    assert "Answer: not proven" in study.report(tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_answer_says_which_removals_its_test_is_about():
    simplified = study_of(lambda c: 2 * c["bad"] - 0.2 * c["slight"], switches(["bad", "slight"]), sd=0.1).simplify(300)
    assert (simplified.removed, simplified.tested) == (["bad", "slight"], ["slight"])
    assert "The test is about slight alone, since both designs lack bad." in str(simplified)


def timed(seconds, space, **options):
    return tw.Study(seconds, space, range(30), responses={"time": tw.Response(par=1)}, cutoff=10, confirm=0, **options)


@pytest.mark.parametrize("budget", [5, 20, 60])
def test_designs_far_slower_than_the_earlier_runs_overdraw_a_time_by_one_run_at_most(budget):
    study = timed(lambda c, _, seed: (0.1 + c["x"] / 10 + chance(c, seed) / 50) if c["a"] else 10, switches("ab", **X))
    study.tune(400)
    assert study.simplify(f"{budget}s").runs > 10
    assert sum(run["time"] or 10 for run in study.runs()[400:]) <= budget + 10


def test_a_design_that_crashes_at_once_does_not_stretch_a_budget_of_time():
    study = timed(lambda c, *_: 1 + c["x"] if c["x"] > 0.8 else math.nan, switches("ab", **X))
    study.tune(100)
    assert study.simplify("100s", strategy="collective", executions=2).runs <= 100


def test_a_budget_by_the_clock_ignores_the_time_that_the_target_reports():
    assert timed(lambda c, *_: 5 + c["x"], switches("ab", **X)).simplify("1s wall").runs > 1


def test_a_longer_tuning_since_does_not_change_an_answered_question():
    study = study_of(lambda c: (c["x"] - 0.8) ** 2 - 0.4 * c["b"], switches("ab", **X))
    study.tune(40)
    first = study.simplify(200)
    study.tune(200)
    stored = len(study.runs())
    assert (study.simplify(200).best, len(study.runs())) == (first.best, stored)


def test_with_a_margin_of_zero_a_tie_is_no_gain():
    study = tw.Study(lambda c, instance, seed: instance, tw.Space({"idle": tw.Component(default=False)}), range(20))
    assert study.extend(budget=100, margin=0).added == []
