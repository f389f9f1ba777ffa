import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunewright as tw
from tunewright.formats.arguments import parse_assignments
from tunewright.phrases import assignments

PARAMETERS = """
forbid = ["decay > 0.9 and ccmin == 0"]
[parameters]
decay  = { real = [0.5, 0.99], default = 0.95, flag = "-var-decay={}" }
rfirst = { integer = [10, 1000], log = true, step = 10, default = 100 }
ccmin  = { choice = [0, 1, 2], default = 2 }
pre    = { component = true, default = true, flag = ["-no-pre", "-pre"] }
grow   = { integer = [0, "rfirst / 10"], when = "pre" }
effort = { ordinal = ["low", "très haut"] }
"""
SPACE = tw.Space(
    {
        "decay": tw.Real(0.5, 0.99, default=0.95, flag="-var-decay={}"),
        "rfirst": tw.Integer(10, 1000, log=True, step=10, default=100),
        "ccmin": tw.Choice([0, 1, 2], default=2),
        "pre": tw.Component(default=True, flag=["-no-pre", "-pre"]),
        "grow": tw.Integer(0, "rfirst / 10", when="pre"),
        "effort": tw.Ordinal(["low", "très haut"]),
    },
    forbid=["decay > 0.9 and ccmin == 0"],
)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_a_file_gives_the_same_space_as_python_however_it_is_saved(project, encoding, newline):
    project.path.write_text(PARAMETERS, encoding=encoding, newline=newline)
    assert tw.Space.read(project.path) == SPACE


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("budget = 20", "budgte = 20", "budgte is not a known key; did you mean 'budget'"),
        ("budget = 20", "budget = 0", "budget = 0; expected a whole number of at least 1"),
        ("budget = 20", "budget = ", r"not valid TOML.*line 1"),
        ("budget = 20", "timeout = 5", r"timeout belongs under \[target\]"),
        ("budget = 20", "margin = 'small'", "margin = 'small'"),
        ("budget = 20", "budget = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("budget = 20", "#" * 11_000_000, "larger than the limit"),
        ('"random"', '"randon"', "did you mean 'random'"),
        ('timeout = "20s"', "", 'target: a command needs a timeout.*timeout = "none"'),
        ('"20s"', '"soon"', "timeout = 'soon' cannot be used"),
        ('timeout = "20s"', 'timeout = 1\nfunction = "a:b"', "either command or function"),
        ('timeout = "20s"', "timeout = 1\nsuccess = 'zero'", "target.success = 'zero'"),
        ("train = [0", "train = ['absent/*.cnf', 0", r"instances.train: 'absent/\*.cnf' matches no file"),
        ("train = [0", "train = ['typo.cnf', 0", "'typo.cnf' matches no file"),
        ("real = [0, 1]", "real = [0, 1, 2]", "parameters.x.real = .*expected two bounds"),
        ("real = [0, 1]", "rael = [0, 1]", "parameters.x.rael is not a known key; did you mean 'real'"),
        ("real = [0, 1]", "real = [0, 1], choice = [1]", "parameters.x: give exactly one of"),
        ("real = [0, 1]", "choice = [0.9], log = true", "log applies only to"),
        ("default = 0.9", "default = 9", r"parameters.x: the default = 9 lies outside \[0.0, 1.0\]"),
        ("default = 0.9", "when = 'y'", "x: the condition 'y'"),
        ("0.9 }", "0.9 }\nforbid = ['x < 0.1']", r"forbid stands under \[parameters\]; move it to the top"),
        ("0.9 }", "0.9 }\n[responses]\ny = { pattern = '(' }", "responses.y: pattern .* not a regular expression"),
        ("0.9 }", '0.9 }\n[responses]\ny = { pattern = "\\d" }', "single quotes"),
        ("0.9 }", "0.9 }\n[responses]\ny = { goal = 'maximum' }", "did you mean 'max'"),
        ("0.9 }", "0.9 }\n[configurations]\nhot = { x = 3 }", "configurations.hot: x = 3 lies outside"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_is_named_with_its_file_and_key(project, old, new, cause):
    project.path.write_text(project.create().path.read_text().replace(old, new, 1))
    with pytest.raises(tw.InputError, match=f"study.toml: .*(?:{cause})"):
        project.study()


def test_every_misspelt_key_is_reported_at_once(project):
    with pytest.raises(tw.InputError, match=r"(?s)timeuot.*wrokers|wrokers.*timeuot"):
        project.create(top="wrokers = 2", target="timeuot = 5").study()


@pytest.mark.parametrize(
    ("reference", "cause"),
    [("mine.py", "module:function"), ("absent:solve", "No module named"), ("mine:slove", "did you mean 'solve'")],
)
def test_a_function_that_cannot_be_found_is_named(project, reference, cause):
    project.write("mine.py", "def solve(config, instance, seed): return 1")
    project.write("study.toml", f'[target]\nfunction = "{reference}"\n[parameters]\nx = {{ real = [0, 1] }}')
    with pytest.raises(tw.InputError, match=cause):
        project.study()


@given(st.integers(0, 1000))
def test_what_we_print_we_read(seed):
    config = SPACE.sample(1, seed=seed)[0]
    assert SPACE.complete(parse_assignments(assignments(config), SPACE)) == config
