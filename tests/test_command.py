import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LINE, posix_only

import tunewright as tw
from tunewright import Choice, Command, Component, InputError, Integer, Real, Space, Study
from tunewright.runs.command import Template

SPACE = Space(
    {
        "rate": Real(0, 1, default=1e-7, flag="-r {}"),
        "mode": Choice(["very low", "high"]),
        "pre": Component(flag=["-no-pre", "-pre"]),
        "tidy": Component(default=False),
        "grow": Integer(0, 9, when="pre", flag="-grow={}"),
    }
)


def arguments(template, instance="i", **changes):
    return Template(Command(template), SPACE).arguments(SPACE.complete(changes), [instance], {"seed": 7})


def test_flags_are_split_before_values_are_filled_in():
    assert arguments("solve -s={seed} {parameters} {instance}", "my file.cnf") == (
        ["solve", "-s=7", "-r", "0.0000001", "--mode=very low", "-pre", "-grow=4", "my file.cnf"]
    )


def test_switching_components():
    assert arguments("solve {parameters}", pre=False, tidy=True)[4:] == ["-no-pre", "--tidy"]


def test_a_parameter_placed_by_name_is_not_repeated():
    assert arguments("solve {mode}/{tidy} --g={grow} {parameters}", pre=False) == (
        ["solve", "very low/false", "-r", "0.0000001", "-no-pre"]
    )


def test_braces_that_are_not_placeholders_stay():
    words = arguments(["solve", '{"a": {"b": {seed}}}', "{{seed}}", "{parameters}"])
    assert words[1:3] == ['{"a": {"b": 7}}', "{seed}"]


@given(st.text())
def test_any_instance_or_value_stays_one_argument(text):
    space = Space({"p": Choice([text])})
    filled = Template(Command("solve {instance} {parameters}"), space).arguments({"p": text}, [text], {"seed": 1})
    assert filled == ["solve", text, f"--p={text}"]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("", "empty"),
        ("solve {parameters} {instanec}", "did you mean 'instance'"),
        ("solve {instance}", "never receives rate, mode"),
        ("solve {parameters} | tail", "no shell"),
        ("solve {parameters} 2>/dev/null", "no shell"),
        ("solve --all={parameters}", "an argument of its own"),
        ("solve --grow {grow} {parameters}", "grow is not always active"),
        ("solve 'open {parameters}", "no closing quotation"),
    ],
)
def test_a_faulty_template_is_refused(template, cause):
    with pytest.raises(InputError, match=cause):
        Template(Command(template), SPACE)


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [(Real(0, 1, flag="--x"), "has no {} for the value"), (Choice([1, 2, 3], flag=["a", "b"]), "one entry for each")],
)
def test_a_flag_that_would_lose_the_value_is_refused(parameter, cause):
    with pytest.raises(InputError, match=cause):
        Template(Command("solve {parameters}"), Space({"x": parameter}))


@posix_only
def test_awkward_names_reach_a_real_process_untouched(project):
    name = '-it\'s é $(touch oops); "{seed}" *.txt'
    project.write(name, "data")
    project.write("echo.py", "import json, sys; print(json.dumps([sys.argv[1], open(sys.argv[1]).read()]), 1)")
    checked = Study(Command("{python} echo.py {instance} {x}"), LINE, [name], folder=project.folder).check()
    assert json.loads(checked.output.rpartition(" ")[0]) == [f"./{name}", "data"]
    assert not (project.folder / "oops").exists()


@posix_only
def test_a_linked_program_is_started_by_the_path_given(project):
    project.write("real.sh", '#!/bin/sh\necho "$0" 1').chmod(0o755)
    (project.folder / "link").symlink_to("real.sh")
    assert Study(Command("./link {x}"), LINE, folder=project.folder).check().output == "./link 1\n"


@posix_only
@pytest.mark.parametrize(
    ("program", "cause"),
    [("no-such-solver", "not found on the PATH"), ("./plain.sh", "chmod"), ("plain.sh", r"write \./plain.sh")],
)
def test_a_program_that_cannot_start_is_named_before_any_run(project, program, cause):
    project.write("plain.sh", "echo 1")
    with pytest.raises(InputError, match=cause):
        Study(Command([program, "{x}"]), LINE, folder=project.folder, store="runs.db").tune(5)
    assert not (project.folder / "runs.db").exists()


def test_the_python_placeholder_is_the_running_interpreter():
    assert arguments("{python} {parameters}")[0] == sys.executable


def test_standard_error_is_ignored_unless_asked_for(project):
    project.create("print('99 warnings', file=sys.stderr); cost = 5")
    assert project.study().check().responses == {"cost": 5}
    assert project.study(responses={"w": tw.Response(stderr=True)}).check().responses == {"w": 99}


def test_declared_exit_codes_are_successes(project):
    assert (
        project.create("print(4); sys.exit(10)", target="timeout = 20\nsuccess = [10, 20]").study().check().value == 4
    )


def test_a_target_that_reads_its_input_does_not_block(project):
    assert project.create("cost = len(sys.stdin.read())").study().check().value == 0


def test_wall_and_cpu_time_are_measured_apart(project):
    project.create("time.sleep(0.5)\nwhile time.process_time() < 0.2: pass")
    responses = {"cpu": tw.Response(measure="cpu"), "wall": tw.Response(measure="wall")}
    times = project.study(responses=responses).check().responses
    assert 0.2 <= times["cpu"] <= times["wall"] - 0.45
