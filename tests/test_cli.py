import csv
import io
import json
import os
import shlex
import subprocess

import pytest
from support import posix_only, tunewright

import tunewright as tw


def test_from_init_to_a_verdict_and_a_command_that_runs(project):
    tunewright("init", folder=project.folder)
    checked = project.run("check").stdout
    assert all(part in checked for part in ("anneal.py train", "| best length:", "Read:\n  length", "minimise length"))

    tuned = project.run("tune", "--budget", 60, "--confirm", 40)
    assert "Verdict: BETTER" in tuned.stdout
    assert "then 40 to confirm on 20 test instances" in tuned.stderr
    assert "answered, 60 runs" in project.run("status").stdout

    command = project.run("export", "command").stdout.replace("INSTANCE", "test/cities-01.txt").replace("SEED", "1")
    assert "best length" in subprocess.check_output(shlex.split(command), cwd=project.folder, text=True)

    project.run("export", "best", "-o", best := project.folder / "best.json")
    compared = project.json("compare", "baseline", "best", best, "cold", "heat=0.5,restarts=false", "--budget", 25)
    assert compared["configs"]["best"] == compared["configs"][str(best)] == json.loads(best.read_text())
    assert compared["configs"]["heat=0.5,restarts=false"]["heat"] == 0.5

    assert "already exists" in tunewright("init", folder=project.folder, code=2).stderr


def test_json_output_is_the_result_alone_whatever_the_target_prints(project):
    project.write(
        "loud.py",
        """
        import ctypes, os
        print("loading")
        def solve(config, instance, seed):
            print("from Python")
            os.system("echo from a child")
            os.name == "nt" or ctypes.CDLL(None).puts(b"from C")
            return config["x"]
        """,
    )
    project.write("study.toml", '[target]\nfunction = "loud:solve"\n[parameters]\nx = { real = [0, 1] }')
    tuned = project.json("tune", "--budget", 9, "--tuner", "random", "--confirm", 2)
    assert tuned.keys() == tw.Tuned.__dataclass_fields__.keys()
    assert tuned["verdict"]["interval"] == [None, None]
    assert project.json("check")["value"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tune", "--budget", -3], "budget = '-3'; expected a number of runs"),
        (["tune", "--budgte", 3], "--budgte"),
        (["tune", "--tuner", "best"], "'best' is not a tuner"),
        (["tune", "--workers", 0], "workers = 0"),
        (["compare"], "two or more"),
        (["compare", "x=2"], "x = 2.0 lies outside"),
        (["compare", "absent.json"], "absent.json: it cannot be read"),
        (["compare", "best"], "nothing has been tuned"),
        (["export"], "no runs yet"),
    ],
)
def test_bad_input_exits_2_with_its_cause(project, arguments, cause):
    result = project.create().run(*arguments, "--json", code=2)
    assert cause in result.stderr
    assert (result.stdout, project.calls()) == ("", [])


def test_check_shows_a_failing_run_in_full(project):
    shown = project.create("print('\\x1b]0;licence expired'); sys.exit(10)").run("check", code=1).stdout
    assert "| \\x1b]0;licence expired" in shown
    assert "exit code 10, while success = [0]" in shown


def test_exported_text_is_safe_in_a_spreadsheet_and_numbers_stay_numbers(project):
    project.create("cost = -x", train='["=1+1", "@é, \\"x\\""]', more="seed = { choice = ['-a'], flag = '{}' }")
    project.path.write_text(project.path.read_text().replace("{seed} {x}", "1 {x} {parameters}"))
    project.run("tune", "--confirm", 0)
    rows = list(csv.DictReader(io.StringIO(project.run("export").stdout)))
    assert {row["instance"] for row in rows} == {"'=1+1", '\'@é, "x"'}
    assert (rows[0]["parameter.seed"], rows[0]["cost"], len(rows)) == ("'-a", "-0.9", 20)
    assert {run["instance"] for run in project.json("export")} == {"=1+1", '@é, "x"'}
    assert "being read" in project.run("export", "-o", project.store, code=2).stderr


def test_progress_names_a_run_that_takes_far_longer_than_the_rest(project):
    project.create(
        "if x == 0.9: time.sleep(100)\nif x < 0.5: sys.exit(1)", top="workers = 2", target='timeout = "none"'
    )
    process = project.start("tune")
    lines = {}
    while not {"Slow run", "Tuning"} <= lines.keys():
        line = process.stderr.readline()
        assert line
        lines[line.partition(":")[0]] = line
    assert "with x=0.9" in lines["Slow run"]
    assert all(part in lines["Tuning"] for part in ("/20 runs", " left", " crash"))


@posix_only
def test_a_terminal_gets_a_live_display(project):
    reader, terminal = os.openpty()
    project.create("time.sleep(0.1)")
    project.start("tune", stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"})
    os.close(terminal)  # Else a display that never comes would leave us reading for ever.
    shown = b""
    while b"Best so far" not in shown or b" left" not in shown:
        more = os.read(reader, 10_000)
        assert more
        shown += more
    assert b"/20 runs" in shown
    os.close(reader)


def test_screen_and_model_from_the_command_line(project):
    sizes = "instance;size\n" + "".join(f"{number};{100 + number % 2 * 50}\n" for number in range(12))
    project.create(train=f"{list(range(12))}\nproperties = {{ size = 'sizes.csv' }}").write("sizes.csv", sizes)
    assert "No run was made" in project.run("screen", "--dry-run").stdout
    assert not project.calls()
    screened = project.json("screen", "--budget", 45, "--levels", "x=0:0.8", "--workers", 2, "--no-report")
    assert (screened["important"], screened["runs"], screened["table"]["properties"]) == (["x"], 45, ["size"])
    modelled = project.run("model", "--budget", 60, "--confirm", 20, "--workers", 2)
    assert "Verdict: BETTER" in modelled.stdout
    assert project.json("export", "best")["x"] == pytest.approx(0.3, abs=0.05)
    assert [(each["verb"], each["runs"]) for each in project.json("status")["questions"]] == [
        ("screen", 45),
        ("model", 60),
    ]
