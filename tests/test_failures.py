"""Rule 6, with targets that really crash, hang, fork and overflow."""

import ctypes
import math
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from support import LINE, Recorded, alive, bowl, linux_only, posix_only, wait_until

import tunewright as tw
from tunewright import InputError
from tunewright.runs.limits import Limits

# The solver starts a child that starts a grandchild. Each notes its process id and sleeps.
FAMILY = """
SLEEP = "import os, time; open(f'pid-{os.getpid()}', 'w').close(); time.sleep(100)"
SPAWN = f"subprocess.Popen([sys.executable, '-S', '-c', {SLEEP!r}], start_new_session=%s)"
PARENT = f"import subprocess, sys; {SPAWN}; {SLEEP}"
open(f"pid-{os.getpid()}", "w").close()
subprocess.Popen([sys.executable, "-S", "-c", PARENT])
while sum(name.startswith("pid-") for name in os.listdir()) < 3:
    time.sleep(0.01)
"""


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("sys.exit(3)", "crash", "exit code 3"),
        pytest.param("os.abort()", "crash", "SIGABRT", marks=posix_only),
        ("sys.exit()", "no output", "there is none"),
        ("cost = float('nan')", "not finite", "nan"),
        ("cost = -float('inf')", "not finite", "-inf"),
        ("time.sleep(100)", "timeout", "longer than 1.5 s"),
    ],
)
def test_a_failure_is_stored_with_its_command_and_output(project, body, status, reason):
    noise = 'print("thinking", flush=True); print("warning", file=sys.stderr, flush=True)'
    study = project.create(
        f"if x == 0.9:\n    {noise}\n    {body}", target=f"timeout = {1.5 if status == 'timeout' else 20}"
    ).study()
    tuned = study.tune(3, confirm=0)
    failed = study.runs()[0]
    assert (failed["status"], failed["cost"]) == (status, None)
    assert reason in failed["reason"]
    assert failed["command"].endswith(f"{failed['seed']} 0.9")
    assert "thinking" in failed["output"]
    assert "warning" in failed["output"]
    assert tuned.failures == 1
    assert tuned.best["x"] != 0.9


@linux_only
def test_a_flood_of_output_is_read_in_bounded_memory(project):
    flood = """
        print("best 5")
        for _ in range(3000):
            print("x" * 100_000)
        cost = open(f"/proc/{os.getppid()}/status").read().split("VmHWM:")[1].split()[0]
    """
    responses = {"best": tw.Response(pattern=r"best (\d+)"), "peak_kb": tw.Response()}
    checked = project.create(flood).study(responses=responses).check()
    assert checked.responses["best"] == 5
    assert checked.responses["peak_kb"] < 100_000
    assert len(checked.output) <= 4000


@pytest.mark.parametrize("detached", [False, pytest.param(True, marks=linux_only)])
def test_a_timeout_ends_the_whole_tree(project, detached):
    checked = project.create(FAMILY % detached + "time.sleep(100)", target="timeout = 5").study().check()
    assert checked.status == "timeout"
    assert len(project.pids()) == 3
    wait_until(lambda: not any(map(alive, project.pids())), 10)


def test_a_timeout_ends_what_a_function_has_started(project):
    folder = project.folder

    def stuck(config, instance, seed):
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(100)"])
        (folder / f"pid-{child.pid}").touch()
        child.wait()

    assert tw.Study(stuck, LINE, timeout=2).check().status == "timeout"
    assert len(project.pids()) == 1
    wait_until(lambda: not any(map(alive, project.pids())), 10)


@posix_only
@pytest.mark.parametrize("detached", [False, pytest.param(True, marks=linux_only)])
def test_a_run_ends_with_the_target_though_its_children_hold_the_output_open(project, detached):
    checked = project.create(FAMILY % detached + "cost = 5").study().check()
    assert checked.value == 5
    wait_until(lambda: not any(map(alive, project.pids())), 10)


@posix_only
@pytest.mark.parametrize("victims", ["coordinator", "its group", pytest.param("all of ours", marks=linux_only)])
def test_our_own_death_ends_the_whole_tree(project, victims):
    project.create(FAMILY % False + "time.sleep(100)", target='timeout = "none"')
    process = project.start("tune", start_new_session=True)
    wait_until(lambda: len(project.pids()) == 3)
    helpers = psutil.Process(process.pid).children()
    if victims == "all of ours":
        for each in [psutil.Process(process.pid), *helpers]:
            each.suspend()
        for each in helpers:
            each.kill()
    (os.killpg if victims == "its group" else os.kill)(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(alive, [*project.pids(), *(each.pid for each in helpers)])), 10)


@posix_only
def test_our_own_death_ends_a_function_that_is_stuck_in_compiled_code(project):
    project.write(
        "stuck.py",
        """
        import ctypes, os, pathlib
        def solve(config, instance, seed):
            pathlib.Path(__file__).with_name(f"pid-{os.getpid()}").touch()
            ctypes.PyDLL(None).sleep(100)  # It keeps the interpreter's lock.
        """,
    )
    project.write("study.toml", '[target]\nfunction = "stuck:solve"\n[parameters]\nx = { real = [0, 1] }')
    process = project.start("tune", "--budget", 9, "--workers", 2, "--tuner", "random")
    wait_until(lambda: len(project.pids()) == 2)
    process.kill()
    wait_until(lambda: not any(map(alive, project.pids())), 10)


@posix_only
@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"])
def test_a_run_killed_from_outside_is_made_again_and_not_blamed(project, victim):
    study = project.create(
        f"if len(open('calls.log').readlines()) == 2:\n    os.kill({victim}, 9); time.sleep(100)"
    ).study()
    assert study.tune(4, confirm=0).failures == 0
    assert len(project.calls()) == 5
    assert not alive(int(project.calls()[1].split()[0]))


def test_a_memory_limit_ends_a_greedy_command(project):
    project.create("if x == 0.9: data = b'x' * 400_000_000; time.sleep(100)", target='timeout = 50\nmemory = "150MB"')
    study = project.study()
    study.tune(3, confirm=0)
    assert [run["status"] for run in study.runs()] == ["memory", "ok", "ok"]


def misbehave(config, instance, seed):
    how = config["how"]
    print(f"about to {how}")
    if how == "raise":
        raise RuntimeError("no luck")
    if how == "exit":
        sys.exit(0)
    if how == "vanish":
        os._exit(7)
    if how == "segfault":
        ctypes.string_at(0)
    if how in ("hang", "eat"):
        data = b"x" * (900_000_000 if how == "eat" else 0)
        time.sleep(100 + len(data))
    return {"none": None, "fine": 1.0}[how]


def test_a_function_that_misbehaves_in_a_worker_fails_alone():
    expected = {"fine": "ok", "raise": "crash", "exit": "crash", "vanish": "crash", "segfault": "crash"}
    expected |= {"hang": "timeout", "eat": "memory", "none": "no output"}
    space = tw.Space({"how": tw.Choice(list(expected))})
    study = tw.Study(misbehave, space, workers=2, timeout=4, memory="500MB", deterministic=True)
    assert study.tune(100, tuner="random", confirm=0).best == {"how": "fine"}
    runs = {run["how"]: run for run in study.runs()}
    assert {how: run["status"] for how, run in runs.items()} == expected
    assert "RuntimeError: no luck" in runs["raise"]["output"]
    assert "about to hang" in runs["hang"]["output"]
    assert "exit code 7" in runs["vanish"]["reason"]
    assert "string_at" in runs["segfault"]["output"]


def test_a_function_that_cannot_travel_to_a_worker_says_so():
    lock = threading.Lock()
    with pytest.raises(tw.TargetError, match="cannot be sent to a worker"):
        tw.Study(lambda *_: lock.locked(), LINE, workers=2).tune(5)


@pytest.mark.parametrize("budget", [3, 500])
def test_if_the_first_runs_all_fail_the_study_stops_and_shows_one(budget):
    target = Recorded(lambda config, instance, seed: config["y"])
    with pytest.raises(tw.TargetError, match=r"(?s)runs all failed.*'x': 0.9.*Traceback.*KeyError: 'y'"):
        tw.Study(target, LINE, range(20)).tune(budget)
    assert len(target.calls) == min(budget, 20)


def test_one_broken_instance_does_not_stop_the_study():
    seen = []

    def target(config, instance, seed):
        seen.append(instance)
        return math.nan if instance == seen[0] else bowl(config, instance, seed)

    tuned = tw.Study(target, LINE, range(20)).tune(400, tuner="random", confirm=0)
    assert tuned.failures == 40
    assert abs(tuned.best["x"] - 0.3) < 0.1


def test_a_declared_penalty_stands_in_for_a_failure():
    def target(config, instance, seed):
        return math.nan if config["x"] < 0.5 and instance == 0 else config["x"]

    def best(**options):
        study = tw.Study(target, LINE, range(5), responses={"y": tw.Response(**options)})
        return study.tune(100, tuner="random", confirm=0).best["x"]

    assert best(penalty=1) < 0.2
    assert 0.5 <= best() == best(penalty=100)


def test_limits_are_read_with_their_units():
    assert Limits.parse("1.5 min", "2GiB") == Limits(90, 2 * 2**30)
    assert Limits.parse("250ms", "500 MB") == Limits(0.25, 500_000_000)
    assert Limits.parse("None", None) == Limits()


@pytest.mark.parametrize(
    "limits", [(0, None), (-1, None), ("10 parsecs", None), (True, None), ("1,5s", None), (1, 500), (1, "500")]
)
def test_an_unclear_limit_is_refused(limits):
    with pytest.raises(InputError, match=r"timeout|memory"):
        Limits.parse(*limits)


def test_the_end_of_a_question_names_the_value_with_which_every_run_fails(project):
    more = 'kick = { component = true, flag = ["--kik=0", "--kick=1"] }\nshake = { component = true }'
    project.create('if "--kik=0" in sys.argv: sys.exit("invalid option --kik")', more=more)
    project.write("study.toml", project.path.read_text().replace("{x}", "{x} {parameters}"))
    assert "To switch off shake, the command only leaves out its flag" in project.run("check").stdout
    told = project.run("tune", "--budget", 40, "--confirm", 0, "--no-report").stderr
    assert "among them every one with kick=false" in told
    assert 'last printed "invalid option --kik"' in told
