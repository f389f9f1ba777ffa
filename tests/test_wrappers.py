"""Wrappers that were written for ParamILS, SMAC and AClib."""

import pytest
from support import posix_only

import tunewright as tw

pytestmark = posix_only


ANSWERS = [
    ("Result for ParamILS: SAT, 1.5, 20, 7, 1", "time", "ok", 1.5),
    ("Result of this algorithm run: SUCCESS, 1.5, 20, 7, 1, extra", "cost", "ok", 7),
    ("Result for SMAC: TIMEOUT, 4.9, 20, 7, 1", "time", "timeout", None),
    ("Result for SMAC: TIMEOUT, 5, 20, 7, 1", "cost", "ok", 7),
    ('Result of this algorithm run: {"status": "SUCCESS", "cost": 2, "runtime": 6}', "time", "timeout", None),
    ('Result of this algorithm run: {"status": "SUCCESS", "cost": 2, "runtime": 0.5}', "cost", "ok", 2),
    ('Result of this algorithm run: {"status": "CRASHED", "cost": 0, "runtime": 0}', "cost", "crash", None),
    ("Result for ParamILS: SAT, 1.5", "time", "no output", None),
    ("finished", "time", "no output", None),
]


def wrapped(project, answer, objective, protocol="paramils"):
    project.write("answer", f"noise\n{answer}\n" + "more noise\n" * 1000)
    project.write("wrapper", 'echo "$@" > arguments; cat answer')
    project.write("space.pcs", "a-b [1, 9] [2]i\nmode {u, v} [v]")
    project.write(
        "study.toml",
        f"""
        parameters = "space.pcs"
        target = {{ command = "sh wrapper", protocol = "{protocol}", cutoff = "5s", timeout = "60s" }}
        responses.{objective} = {{ {"par = 10" * (objective == "time")} }}
        instances.train = ["f1"]
        """,
    )
    return project.study()


@pytest.mark.parametrize(("answer", "objective", "status", "value"), ANSWERS)
def test_the_answers_of_paramils_and_aclib_wrappers(project, answer, objective, status, value):
    assert ((checked := wrapped(project, answer, objective).check()).status, checked.value) == (status, value)


@pytest.mark.parametrize(
    ("protocol", "arguments"),
    [
        ("paramils", "f1 0 5 2147483647 {} -a-b 2 -mode v"),
        ("aclib", "--instance f1 --cutoff 5 --seed {} --config -a-b 2 -mode v"),
    ],
)
def test_their_arguments(project, protocol, arguments):
    seed = wrapped(project, ANSWERS[0][0], "time", protocol).check().seed
    assert (project.folder / "arguments").read_text().strip() == arguments.format(seed)


def test_paramils_takes_the_rest_of_an_instances_line_as_one_argument(project):
    wrapped(project, ANSWERS[0][0], "time")
    project.write("wrapper", 'echo "$2|$3" > arguments; cat answer')
    project.write("list", "f1 SAT 12")
    project.write("study.toml", project.path.read_text().replace('["f1"]', '{ list = "list" }'))
    assert project.study().check().ok
    assert (project.folder / "arguments").read_text().strip() == "SAT 12|5"


def test_abort_stops_the_study(project):
    with pytest.raises(tw.TargetError, match="answered ABORT"):
        wrapped(project, "Result for ParamILS: ABORT, 0, 0, 0, 1", "cost").tune(50)
    assert project.stored() == 0
