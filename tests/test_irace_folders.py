"""An irace folder runs as it is, and its runner gets the arguments that irace 4.4.1 was seen to give."""

import json
import shutil

import pytest
from support import posix_only, tunewright

import tunewright as tw

pytestmark = posix_only

RUNNER = """\
#!/bin/sh
printf '[%s]' "$0" "$@" >> "$(dirname "$0")/calls.log.$$"; echo >> "$(dirname "$0")/calls.log.$$"
pwd > "$(dirname "$0")/where"
echo "a log line" >&2
while [ "$1" != --x ]; do shift; done
echo "$2"
"""
PARAMETERS = """\
mode "--mode=" c ("very low", "'q r'", "")
x    "--x "    r (0, 2)
k    ""        i (1, 100000) | mode != ""
end  "--"      c (end)
"""
SCENARIO = 'trainInstancesDir = "./train"\nmaxExperiments = 2*15\n'


@pytest.fixture
def folder(project):
    project.path, project.store = project.folder / "scenario.txt", project.folder / "scenario.db"
    project.write("parameters.txt", PARAMETERS)
    project.write("target-runner", RUNNER).chmod(0o755)
    project.write("scenario.txt", SCENARIO)
    project.write("first.txt", 'mode x k\n"very low" 1.0 100000\n"" 0.123456789 NA\n')
    for name in [f"train/{at}.txt" for at in range(4)] + ["train/deep/a b.txt", "test/t.txt", "test/u.txt"]:
        project.write(name, name)
    return project


def calls(folder):
    lines = [path.read_text().strip() for path in folder.folder.glob("calls.log.*")]
    return [line[1:-1].replace(f"{folder.folder}/", "@/").split("][") for line in lines]


def test_the_runner_gets_iraces_arguments(folder):
    (folder.folder / "exec").mkdir()
    folder.write("list.txt", '0.txt --opt "5 6" # a note\n\ndeep/a b.txt\n')
    more = 'trainInstancesFile = "list.txt"\ntestInstancesDir = "test"\nconfigurationsFile <- "first.txt"\n'
    folder.write("scenario.txt", SCENARIO + more + 'execDir = "exec"\nboundMax = 5\nseed = 7L\nparallel = 2\nmu = 3')
    result = folder.run("tune", "--json", "--confirm", 4, "--no-report")
    assert "not used: mu" in result.stderr
    assert json.loads(result.stdout)["runs"] == 30
    assert json.loads(result.stdout)["baseline"] == {"mode": "very low", "x": 1, "k": 100000, "end": "end"}
    assert (folder.folder / "where").read_text().strip() == str(folder.folder / "exec")
    shapes = {(call[0], call[2], *call[4:]) for call in calls(folder)}
    instances = {"1": ("@/train/0.txt", "--opt", "5 6"), "2": ("@/train/deep/a b.txt",), "1t": ("@/test/t.txt",)}
    baseline, second = ("--mode=very", "low", "--x", "1", "100000", "--end"), ("--mode=", "--x", "0.1235", "--end")
    assert ("@/target-runner", "1t", *instances["1t"], "5", *baseline) in shapes
    for switches in (baseline, second):
        assert shapes & {("@/target-runner", number, *instances[number], "5", *switches) for number in "12"}
    assert any("--mode=q r" in call for call in calls(folder))
    numbers = {(call[1], *call[call.index("5") + 1 :]) for call in calls(folder)}
    assert len(numbers) == len({each[0] for each in numbers}) == len({each[1:] for each in numbers})


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "screen --budget 24",
        "model --budget 60 --confirm 4",
        "compare x=0.1 --budget 8",
        "run --budget 30 --confirm 4",
        "status",
    ],
)
def test_other_verbs_take_a_scenario(folder, command):
    assert folder.json(*command.split(), *["--no-report"] * (command not in ("check", "status")))


def test_converting_keeps_the_study_and_its_runs(folder):
    folder.write("scenario.txt", SCENARIO + 'configurationsFile = "first.txt"\nforbiddenFile = "no.txt"\ndigits = 2')
    folder.write("no.txt", 'x > 1.5 && mode == ""')
    tuned = folder.study().tune(confirm=0)
    assert all(run["x"] == round(run["x"], 2) for run in folder.study().runs())
    for target in (folder.folder / "else where", folder.folder):
        tunewright("init", target, "--from", folder.path, folder=folder.folder.parent)
        assert tw.Study.read(target / "study.toml").check().ok
    assert tw.Study.read(folder.folder / "study.toml", store="scenario.db").tune(confirm=0) == tuned
    assert folder.stored() == 30


def test_a_moved_folder_keeps_its_runs_and_an_edited_runner_does_not(folder):
    folder.study().tune(confirm=0)
    moved = shutil.copytree(folder.folder, folder.folder.parent / "moved")
    assert tw.Study.read(moved / "scenario.txt").tune(confirm=0).runs == 30
    assert tw.Study.read(moved / "scenario.txt").status().runs == 30
    folder.write("target-runner", RUNNER + "# edited")
    assert folder.study().status().outdated_runs == 30


def test_a_launcher_is_used_as_given_with_its_command_line(folder):
    (folder.folder / "venv").mkdir()
    (folder.folder / "venv" / "sh").symlink_to(shutil.which("sh"))
    line = 'targetCmdline = "-e {targetRunner} --seed={seed} {instance} {bound} {targetRunnerArgs}"'
    folder.write("scenario.txt", f'{SCENARIO}targetRunnerLauncher = "venv/sh"\n{line}')
    checked = folder.study().check()
    assert checked.ok
    assert checked.command.startswith(f"'{folder.folder}/venv/sh' -e '{folder.folder}/target-runner' --seed=")


def test_the_first_versions_names_and_hook(folder):
    (folder.folder / "target-runner").rename(folder.folder / "hook-run")
    (folder.folder / "train").rename(folder.folder / "Instances")
    folder.write("scenario.txt", 'instanceFile <- "list"\ncandidatesFile <- "first.txt"\nnbCandidates <- 5')
    folder.write("list", "1.txt")
    assert folder.study().check().value == 1
    (call,) = calls(folder)
    assert (call[1], call[2].isdigit(), call[3]) == ("@/Instances/1.txt", True, "--mode=very")


@pytest.mark.parametrize(
    ("script", "status", "value"),
    [
        ("echo 3; echo 0.5", "ok", 3),
        ("echo 3 >&2", "ok", 3),
        ("echo 3; echo 1 2 3 >&2", "ok", 3),
        ("echo best 3", "no output", None),
        ("echo Inf 0", "not finite", None),
        ("echo -Inf", "not finite", None),
        ("echo 3; exit 1", "crash", None),
        ("[ -e once ] && echo 3 || { touch once; exit 1; }", "ok", 3),
        ("sleep 30", "timeout", None),
    ],
)
def test_what_a_runner_prints(folder, script, status, value):
    folder.write("target-runner", f"#!/bin/sh\n{script}")
    folder.write("scenario.txt", SCENARIO + "targetRunnerRetries = 1\ntargetRunnerTimeout = 2")
    assert ((checked := folder.study().check()).status, checked.value) == (status, value)


def test_max_time_with_a_bound_caps_and_keeps_to_the_reported_time(folder):
    script = 'bound=$5; while [ "$1" != --x ]; do shift; done\n'
    script += """awk "BEGIN { t = 1 + 30 * $2; if (t > $bound) t = $bound; print t, t }"; echo $bound >> bounds"""
    folder.write("target-runner", f"#!/bin/sh\n{script}")
    folder.write("scenario.txt", 'trainInstancesDir = "train"\nmaxTime = 1500\nboundMax = 50\nboundPar = 10')
    tuned = folder.study().tune(confirm=0)
    assert (1400 < tuned.seconds <= 1500, tuned.capped > 10, tuned.best["x"] < 0.2) == (True, True, True)
    assert all(bound.isdigit() for bound in (folder.folder / "bounds").read_text().split())


@pytest.mark.parametrize(("digits", "fast"), [(2, "0.05"), (0, "0.9902")])
def test_a_run_that_stops_at_its_rounded_bound_is_capped(folder, digits, fast):
    script = f'[ "$9" = 1 ] && echo {fast} {fast} || echo $5 $5'
    folder.write("target-runner", f"#!/bin/sh\n{script}")
    more = f'configurationsFile = "first.txt"\ncapping = 1\nboundMax = 50\nboundDigits = {digits}'
    folder.write("scenario.txt", SCENARIO + more)
    assert folder.study().tune(12, confirm=0).capped > 5
    assert {run["cost"] for run in folder.study().runs() if run["status"] == "ok"} == {float(fast)}


@pytest.mark.parametrize(("printed", "mean", "failures"), [("100 10", 100, 2), ("10 10", 10, 2), ("1050 1", 1050, 0)])
def test_under_a_bound_the_time_decides_and_the_runners_own_cost_stands(folder, printed, mean, failures):
    folder.write("target-runner", f'#!/bin/sh\n[ "$9" = 0.5 ] && echo {printed} || echo 1 1')
    folder.write("scenario.txt", 'trainInstancesDir = "train"\nmaxTime = 99\nboundMax = 10')
    verdict = folder.study().compare({"a": {}, "b": {"x": 0.5}}, 4).verdict
    assert (verdict.mean, verdict.failures) == (mean, failures)


@pytest.mark.parametrize("call", ["./bin/solver", '"$(dirname "$0")/bin/solver"', "HERE=.; $HERE/bin/solver"])
def test_a_solver_that_is_rebuilt_behind_a_timed_runner_is_a_new_target(folder, call):
    folder.write("target-runner", f"#!/bin/sh\n{call}")
    folder.write("bin/solver", "#!/bin/sh\necho 1 1").chmod(0o755)
    folder.write("scenario.txt", 'trainInstancesDir = "train"\nmaxTime = 5\nboundMax = 2')
    runs = folder.study().tune(confirm=0).runs
    folder.write("bin/solver", "#!/bin/sh\necho 1.5 1.5")
    assert folder.study().status().outdated_runs == runs > 0


def test_a_test_instance_that_was_trained_on_is_left_out(folder):
    folder.write("scenario.txt", SCENARIO + 'testInstancesFile = "list"\ntestInstancesDir = "."')
    folder.write("list", "train/0.txt\ntest/t.txt\ntest/t.txt")
    checked = folder.study().check()
    assert (checked.test_instances, "also training instances" in checked.notes[0]) == (1, True)


def test_a_table_that_irace_printed_is_read_and_a_forbidden_row_dropped(folder):
    folder.write("parameters.txt", PARAMETERS + "[forbidden]\nx > 1.9")
    folder.write("first.txt", '  .ID. mode x k .PARENT.\n7 7 "very low" 2 5 NA\n9 9 "" 1 <NA> 7\n')
    folder.write("scenario.txt", SCENARIO + 'configurationsFile = "first.txt"')
    checked = folder.study().check()
    assert (checked.config, "line 2" in checked.notes[0]) == ({"mode": "", "x": 1, "end": "end"}, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("maxExperiment = 5", "line 3: maxExperiment is not a key of irace; did you mean 'maxExperiments'"),
        ('targetEvaluator = "./evaluate"', "line 3: targetEvaluator cannot be honoured"),
        ('batchmode = "slurm"', "line 3: batchmode cannot be honoured"),
        ("targetRunner = function(a, b) {\n list(cost = 1)\n}", "line 3: targetRunner is R code"),
        ('seed = as.integer(system("touch ran"))', "line 3: seed is R code"),
        ('source("more.R")', "line 3: .* R code is never run"),
        ('parameterFile = "absent.txt"', "line 3: parameterFile is .*absent.txt, which does not exist"),
        ('execDir = "C:\\', "line 3: a quote is not closed"),
        ("seed = (1 +", "line 3: the statement does not end"),
        ("parallel = 1.5", "line 3: parallel = 1.5; expected a whole number"),
        ("capping = 1", "line 3: capping needs boundMax"),
        ('targetCmdline = "{sead}"', "line 3: .*did you mean 'seed'"),
        ('configurationsFile = "parameters.txt"', "parameters.txt: line 1: '--mode=' is not a parameter"),
    ],
)
def test_what_would_change_the_result_is_refused_by_name(folder, line, cause):
    folder.write("scenario.txt", SCENARIO + line)
    with pytest.raises(tw.InputError, match=cause):
        folder.study()


def test_what_would_not_is_accepted(folder):
    lines = 'logFile = paste0("log", Sys.time())\nparallel = parallel::detectCores()\ntargetEvaluator = ""\nmpi = 0'
    folder.write("scenario.txt", SCENARIO + lines)
    assert folder.study().check().ok
