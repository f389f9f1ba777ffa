"""Instances and their references, as a study file names them."""

import pytest

import tunewright as tw
from tunewright.formats.instance_lists import list_instances
from tunewright.formats.instance_tables import read_values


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
