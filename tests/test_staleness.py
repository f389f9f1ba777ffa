"""Rule 5: after an edit, old runs are kept and never counted; without one, they are never lost."""

import functools
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from support import LINE, Recorded, bowl, posix_only

import tunewright as tw
from tunewright.runs.fingerprint import Fingerprint

TIMED = {"time": tw.Response(measure="wall")}  # With these there is no spot check, so only files can tell.


def versions_after_tuning(study):
    """How many runs the store has of each version of the target."""
    study.tune(6, tuner="random", confirm=0)
    versions = [run["version"] for run in study.runs()]
    return [versions.count(each) for each in sorted(set(versions))]


def test_an_edited_script_starts_afresh_and_undoing_the_edit_brings_its_runs_back(project):
    study = project.create().study(responses=TIMED)
    assert versions_after_tuning(study) == [6]
    project.solver("cost += 1")
    assert study.status().outdated_runs == 6
    with pytest.raises(tw.InputError, match="changed since it was tuned"):
        study.best()
    assert versions_after_tuning(study) == [6, 6]
    project.solver()
    assert versions_after_tuning(study) == [6, 6]
    assert len(project.calls()) == 12


@posix_only
def test_a_rebuilt_program_on_the_path_is_a_new_target(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{project.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    study = tw.Study(tw.Command("solver {x}"), LINE, folder=project.folder, responses=TIMED)
    for body, expected in [("true", [6]), (":", [6, 6])]:
        project.write("bin/solver", f"#!/bin/sh\n{body}").chmod(0o755)
        assert versions_after_tuning(study) == expected


@pytest.mark.parametrize("edited", ["helper.py", "parts/deep.py", "settings.ini", "hidden.bin"])
def test_imports_named_files_and_declared_files_count_as_the_target(project, edited):
    project.create("import helper", target='timeout = 20\ndepends = "*.bin"')
    project.path.write_text(project.path.read_text().replace("{x}", "{x} --with=settings.ini"))
    for name, text in {
        "helper.py": "from parts import deep",
        "parts/deep.py": "",
        "settings.ini": "",
        "hidden.bin": "",
    }.items():
        project.write(name, text)
    study = project.study(responses=TIMED)
    versions_after_tuning(study)
    project.write(edited, "# edited")
    assert versions_after_tuning(study) == [6, 6]


@pytest.mark.parametrize("exists", [False, True])
def test_a_file_that_the_command_writes_is_not_part_of_the_target(project, exists):
    project.create("open(sys.argv[4], 'w').write(str(time.time()))")
    project.path.write_text(project.path.read_text().replace("{x}", "{x} solution.txt"))
    if exists:
        project.write("solution.txt", "from a run by hand")
    assert versions_after_tuning(project.study()) == versions_after_tuning(project.study()) == [6]


def test_moving_the_folder_and_touching_files_keeps_the_runs(project):
    project.write("train/a.txt", "1")
    versions_after_tuning(project.create(train='"train"').study())
    moved = project.folder.rename(project.folder.with_name("moved"))
    (moved / "solver.py").touch()
    assert versions_after_tuning(tw.Study.read(moved / "study.toml")) == [6]


def test_an_edited_instance_is_a_new_one(project):
    path = project.write("train/a.txt", "1")
    study = project.create("cost = float(open(instance).read())", train='"train"').study()
    assert study.compare({"a": {}, "b": {"x": 0}}, 4).verdict.mean == 1
    path.write_text("2")
    assert study.compare({"a": {}, "b": {"x": 0}}, 4).verdict.mean == 2
    assert len(study.runs()) == 8


@pytest.mark.parametrize("edited", ["solver.py", "train/a.txt"])
def test_an_edit_during_the_study_stops_it_before_anything_is_mixed(project, edited):
    project.write("train/a.txt", "1")
    edit = f"if len(open('calls.log').readlines()) == 4: open({edited!r}, 'a').write('#')"
    study = project.create(edit, train='"train"').study(lookahead=1)
    with pytest.raises(tw.TargetError, match=f"{edited} changed while the study was running"):
        study.tune()
    assert len(study.runs()) == 3


@posix_only
@pytest.mark.parametrize(("before", "after"), [("echo $1", "echo 1$1"), ("[ $1 != 0.9 ] && echo $1", "echo $1")])
def test_a_spot_check_finds_a_program_rebuilt_behind_a_wrapper(project, before, after):
    project.write("wrapper.sh", 'exec sh inner "$@"')
    study = tw.Study(tw.Command("sh wrapper.sh {x} {instance}"), LINE, range(3), folder=project.folder)
    project.write("inner", before)
    assert versions_after_tuning(study) == versions_after_tuning(study) == [6]
    project.write("inner", after)
    assert versions_after_tuning(study) == versions_after_tuning(study) == [6, 6]


def test_a_repair_behind_a_wrapper_is_noticed_when_every_run_had_failed(project):
    study = project.create("open('needed')").study()
    with pytest.raises(tw.TargetError):
        study.tune(6)
    project.write("needed", "")
    assert versions_after_tuning(study) == [6, 6]


def test_a_response_that_never_repeats_does_not_cost_the_store(project):
    study = project.create("cost = time.time()").study()
    assert versions_after_tuning(study) == versions_after_tuning(study) == [6]
    calls = len(project.calls())
    assert versions_after_tuning(study) == [6]
    assert len(project.calls()) == calls


def test_a_noisy_response_does_not_hide_a_change_in_a_steady_one(tmp_path):
    offset = tmp_path / "offset"

    def target(config, instance, seed):
        return {"seconds": random.SystemRandom().random(), "steps": config["x"] + int(offset.read_text())}

    study = tw.Study(target, LINE, range(3))
    offset.write_text("0")
    assert versions_after_tuning(study) == versions_after_tuning(study) == [6]
    offset.write_text("1")
    assert versions_after_tuning(study) == [6, 6]


def test_a_new_goal_keeps_the_runs_and_a_new_pattern_does_not(project):
    project.create()
    assert versions_after_tuning(project.study(responses={"y": tw.Response()})) == [6]
    assert versions_after_tuning(project.study(responses={"y": tw.Response(goal="max")} | TIMED)) == [6]
    assert versions_after_tuning(project.study(responses={"y": tw.Response(pattern=r"cost (\d)")})) == [6, 6]


def test_a_new_timeout_repeats_only_the_runs_that_it_would_change(project):
    project.create("if x == 0.9: time.sleep(2)", target="timeout = 1.5")
    assert project.study().tune(4, confirm=0).failures == 1
    relaxed = project.study(timeout=20)
    assert relaxed.tune(4, confirm=0).failures == 0
    assert [run["status"] for run in relaxed.runs()] == ["timeout", "ok", "ok", "ok", "ok"]


def test_an_edited_function_module_starts_afresh(project):
    project.write("study.toml", '[target]\nfunction = "edited:solve"\n[parameters]\nx = { real = [0, 1] }')
    for cost, expected in [(1, [6]), (2, [6, 6])]:
        project.write("edited.py", f"def solve(config, instance, seed): return {cost}")
        assert versions_after_tuning(project.study(workers=2)) == expected
        assert project.study().runs()[-1]["cost"] == cost


SCRIPT = """
import numpy as np
import tunewright as tw
SETTINGS, TABLE, KINDS, cache = {"steps": 10}, np.arange(5), {"a", "b", "c"}, {}
class Model:
    def score(self, x): return x * 2
def helper(x): return Model().score(x) + 3
def solve(config, instance, seed, scale=4):
    import lazy
    cache[seed] = helper(config["x"]) * SETTINGS["steps"] * TABLE.sum() * len(KINDS) * scale
study = tw.Study(solve, tw.Space({"x": tw.Real(0, 1)}), store="runs.db", responses={"t": tw.Response(measure="wall")})
study.tune(budget=4, tuner="random", confirm=0)
study.tune(budget=5, tuner="random", confirm=0)
print(len({run["version"] for run in study.runs()}))
"""


@pytest.mark.parametrize(
    ("old", "new", "versions"),
    [
        ("budget=5", "budget=9", 1),
        ("def helper", "# A comment.\ndef unused(): pass\ndef helper", 1),
        ("+ 3", "- 3", 2),
        ("x * 2", "x * 5", 2),
        ('"steps": 10', '"steps": 11', 2),
        ("arange(5)", "arange(6)", 2),
        ("scale=4", "scale=5", 2),
        ("LAZY", "EDITED", 2),
    ],
)
def test_a_function_in_a_script_is_all_that_it_reaches_and_no_more(project, old, new, versions):
    for edit in (lambda text: text, lambda text: text.replace(old, new)):
        project.write("lazy.py", edit("LAZY = 1"))
        script = project.write("script.py", edit(SCRIPT))
        result = subprocess.run([sys.executable, script], cwd=project.folder, capture_output=True, text=True)
    assert result.stdout == f"{versions}\n", result.stderr


def test_closures_partials_and_objects_are_told_apart():
    def make(offset):
        return lambda: offset

    for build in (make, lambda n: functools.partial(bowl, n), lambda n: Recorded(make(n)), lambda n: np.full(3, n)):
        assert Fingerprint(build(1)).digest == Fingerprint(build(1)).digest != Fingerprint(build(2)).digest


def test_state_that_the_target_changes_itself_is_not_an_edit():
    count = 0

    def target(config, instance, seed):
        nonlocal count
        count += 1
        instance["cached"] = os.getpid()
        config["x"] = -1

    study = tw.Study(target, LINE, [{"size": 1}, {"size": 2}], responses=TIMED)
    assert versions_after_tuning(study) == versions_after_tuning(study) == [6]
    assert count == 6
    assert all(run["x"] >= 0 for run in study.runs())


def test_a_spot_check_gives_a_function_its_parameters_in_the_same_order():
    """With sorted names, a function that read the order looked changed and lost its runs."""
    target = Recorded(lambda config, instance, seed: next(iter(config.values())))
    study = tw.Study(target, tw.Space({"z": tw.Real(0, 1), "a": tw.Real(2, 3)}))
    study.tune(20, tuner="random", confirm=0)
    study.tune(20, tuner="random", confirm=0)
    assert len(target.calls) == 20 + 3


def test_an_object_that_gains_its_first_attribute_while_running_is_the_same_target():
    class Counting:
        calls = 0

        def __call__(self, *run):
            self.calls += 1
            return bowl(*run)

    study = tw.Study(Counting(), LINE, [0])
    for _ in range(2):
        study.tune(10, tuner="random", confirm=0)
    assert study.status().runs == 10


def test_reading_a_study_twice_leaves_the_first_able_to_use_workers(project):
    code = "import functools\n@functools.cache\ndef one(): return 1\ndef solve(c, i, s): return one() + c['x']"
    project.write("cached.py", code)
    project.write("study.toml", 'workers = 2\ntarget.function = "cached:solve"\nparameters.x.real = [0, 1]')
    first, _ = project.study(), project.study()
    assert first.tune(4, tuner="random", confirm=0).failures == 0
