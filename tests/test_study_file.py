import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunewright as tw
from tunewright.formats.arguments import parse_assignments
from tunewright.formats.instance_lists import list_instances
from tunewright.formats.instance_tables import read_values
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


@pytest.mark.parametrize("entry", ["set [1]", "*/*.cnf", "**/*", ["set [1]/a b.cnf", "*/c.*"]])
def test_instances_by_folder_pattern_or_list(project, entry):
    for name in ("data/set [1]/a b.cnf", "data/set [1]/c.cnf", "data/set [1]/.DS_Store"):
        project.write(name, name)
    found = list_instances(entry, project.folder / "data", absolute=False)
    assert found == ["set [1]/a b.cnf", "set [1]/c.cnf"]


def read_references(entry, instances, folder):
    return read_values(entry, "reference", instances, folder, words=False)


def test_a_function_gets_paths_that_work_from_anywhere_and_references_find_them(project):
    project.write("reader.py", "def solve(config, instance, seed): return float(open(instance).read())")
    project.write("train/a.tsp", "110")
    project.write(
        "study.toml",
        """
        target = { function = "reader:solve" }
        instances = { train = "train", references = { a = 100 } }
        parameters = { x = { real = [0, 1] } }
        """,
    )
    checked = project.study().check()
    assert (checked.instance, checked.value) == ("train/a.tsp", 10)


@pytest.mark.parametrize(
    "text",
    [
        "instance,reference\ntrain/a.tsp,1234.5\nb,-7\n",
        "\ufeffBest known values\r\n\r\nsize; Reference ;INSTANCE\r\n5;1234,5;a.tsp\r\n;;\r\n6;-7;train\\b.tsp.gz\r\n",
        'instance\treference\n"a"\t"1234.5"\nb.tsp\t-7\nunused\t3\n\nSource: a survey',
    ],
)
def test_a_reference_table_as_people_save_it(project, text):
    (project.folder / "best.csv").write_bytes(text.encode())
    instances = ["train/a.tsp", "train/b.tsp.gz"]
    assert read_references("best.csv", instances, project.folder) == dict(zip(instances, [1234.5, -7], strict=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,best\na,1", "no column 'instance'"),
        ("instance,reference\nb,1", "no value for the instance a"),
        ("instance,reference\na,1\na,2", "line 3: a is listed twice"),
        ('instance,reference\na,"1,234"', "line 2: reference is '1,234', which is ambiguous"),
        ("instance;reference\na;1.234", "'1.234', which is ambiguous"),
        ("instance,reference\na,1,5", "more cells than the header"),
        ("instance,reference\na,12 km", "not a plain number"),
    ],
)
def test_an_unclear_reference_table_is_refused(project, text, cause):
    project.write("best.csv", text)
    with pytest.raises(tw.InputError, match=f"best.csv: .*{cause}"):
        read_references("best.csv", ["a"], project.folder)


def test_a_short_name_that_fits_two_instances_is_refused(project):
    with pytest.raises(tw.InputError, match=r"could be train/a\.tsp or test/a\.tsp"):
        read_references({"a": 1}, ["train/a.tsp", "test/a.tsp"], project.folder)


@given(st.integers(0, 1000))
def test_what_we_print_we_read(seed):
    config = SPACE.sample(1, seed=seed)[0]
    assert SPACE.complete(parse_assignments(assignments(config), SPACE)) == config
