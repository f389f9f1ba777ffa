"""The files of irace, PCS and ConfigSpace, against what their own readers make of them."""

import json
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import FOLDER, needs_data

import tunewright as tw
from tunewright.formats.conversion import convert
from tunewright.formats.irace_keys import Scenario
from tunewright.formats.irace_parameters import read_irace_parameters
from tunewright.runs.command import Template

SPACES = FOLDER / "spaces"
KINDS = {tw.Real: ("r", "real"), tw.Integer: ("i", "integer"), tw.Ordinal: ("o", "ordinal")}


def expected(*folders):
    files = [
        pytest.param(SPACES / folder / name, facts, id=f"{folder}/{name}")
        for folder in (folders if SPACES.is_dir() else ())
        for name, facts in json.loads((SPACES / folder / "expected.json").read_text())["files"].items()
    ]
    return pytest.mark.parametrize(("path", "facts"), files)


def read(tmp_path, text, name="space.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tw.Space.read(tmp_path / name)


def agrees(space, facts):
    assert len(space.names) == facts["n_parameters"]
    assert len(space.forbid) == len(set(facts["forbidden"]))
    for theirs in facts["parameters"]:
        ours = space.parameters[theirs["name"]]
        assert theirs["type"] in KINDS.get(type(ours), ("c", "categorical", "constant"))
        if not theirs.get("dependent"):
            domain = [ours.low, ours.high] if hasattr(ours, "low") else list(ours.values)
            assert domain == pytest.approx(theirs["domain"])
        assert (getattr(ours, "log", False), ours.when is not None) == (theirs["log"], theirs["conditional"])
    for sample in facts.get("forbidden_samples", ()):
        with pytest.raises(ValueError, match="forbidden"):
            space.validate(sample.get("values", sample))


@needs_data
@expected("irace")
def test_irace_files_give_iraces_spaces_and_arguments(path, facts):
    if path.name == "scipy-broken.txt":
        with pytest.raises(tw.InputError, match="line 30: fatol needs a finite lower and upper bound"):
            tw.Space.read(path)
        return
    cases = [(tw.Space.read(path), facts.get("lenient", facts))]
    if more := facts.get("with_forbidden_file"):
        cases.append((read_irace_parameters(path, forbidden=path.with_suffix(".forbidden")).space(), facts | more))
    for space, known in cases:
        agrees(space, known)
        assert space.names == [each["name"] for each in known["parameters"]]
        for sample in known["samples"]:
            values = sample["values"]
            # R compares the number 0.0001 with this value as text, and so leaves its child inactive.
            if values.get("sp.rand.var.dec.freq") == "0.0001" or values.get("sp.rand.phase.dec.freq") == "0.0001":
                with pytest.raises(ValueError, match="scaling is active"):
                    space.validate(values)
                continue
            arguments = Template(tw.Command("run {parameters}"), space).arguments(space.validate(values), [], {})
            assert arguments[1:] == shlex.split(sample["command_line"])


@needs_data
@expected("pcs", "configspace")
def test_pcs_and_configspace_files_give_configspaces_spaces(path, facts):
    space = tw.Space.read(path)
    if facts["status"] == "rejected":  # For a rule of SMAC's that ConfigSpace cannot read.
        assert facts["line"].startswith("{remove_act_next_step == 1")
        with pytest.raises(ValueError, match="forbidden"):
            space.complete({"remove_act_next_step": "1", "initializeichoice": "1", "ichoice": "5"})
        assert space.complete({"remove_act_next_step": "1", "initializeichoice": "1", "ichoice": "25"})
        return
    agrees(space, facts)
    assert space.baseline == pytest.approx(facts["default_configuration"])
    for sample in facts["samples"]:
        assert space.validate(sample["values"]) == sample["values"]


@needs_data
@expected("irace", "pcs", "configspace")
def test_a_converted_file_has_the_same_space(path, facts, tmp_path):
    if path.name != "scipy-broken.txt":
        converted, original = read(tmp_path, convert(path, tmp_path)[0], "study.toml"), tw.Space.read(path)
        assert converted == original
        assert converted.sample(20, seed=1) == original.sample(20, seed=1)


@needs_data
@expected("scenarios")
def test_scenarios_give_rs_values_and_every_key_is_taken(path, facts):
    assert {key: each.value for key, each in Scenario(path).written.items()} == facts["settings"]


IRACE = """\
k    "--k="  c (a, b, "c d")   # three
flag ""      c ("", "--fast")
n    "-n "   i,log (1, 100) | k != "a"
m    "-m "   i (0, "min(n, 10)")
x    "-x "   r (0, 1)  | {condition}
[forbidden]
n > 50 && k == "b"
"""


@pytest.mark.parametrize(
    ("condition", "when_inactive", "when_7"),
    [
        ("n != 3", False, True),
        ("!(n %in% c(3))", True, True),
        ("!n %in% 5:8", True, False),
        ("n %in% c(1:3, 7L)", False, True),
        ("is.na(n) | 2 * n %% 4 == 6", True, True),
        ("as.numeric(n) %/% 2 == ceiling(2.5) & T", False, True),
        ('k == "gone" || round(n / 3, 1) == 2.3', False, True),
        ("TRUE", True, True),
        ('k == c("b") & n %in% seq(5, 9);', False, True),
        ('is.na(as.numeric(k)) & ifelse(as.character(k) == "a", TRUE, as.logical(n - 7))', True, False),
        ('k == "b" &\n n == 7', False, True),
    ],
)
def test_conditions_mean_what_they_mean_in_r(tmp_path, condition, when_inactive, when_7):
    space = read(tmp_path, IRACE.format(condition=condition))
    assert ("x" in space.complete({"k": "a"}), "x" in space.complete({"k": "b", "n": 7})) == (when_inactive, when_7)
    assert bool(space.doubts) == ("gone" in condition)


def test_digits_round_values_but_never_out_of_their_bounds(tmp_path):
    space = read(tmp_path, 'x "" r,log (0.00001, 1)\ny "" r (0, 1)\nz "" r (0, "y / 3")\n[global]\ndigits = 2')
    configs = space.sample(300, seed=1)
    assert all(each["y"] == round(each["y"], 2) and each["z"] <= each["y"] / 3 for each in configs)
    assert 0.00001 <= min(each["x"] for each in configs) < 0.0001


def test_names_that_are_words_of_our_language_and_values_that_are_truths(tmp_path):
    space = read(tmp_path, 'not "" c (TRUE, FALSE)\nc "" i (1, 2) | not == TRUE\nx "" r (0, 1) | c %in% c(2)')
    assert list(space.complete({"not": "TRUE", "c": 2})) == ["not", "c", "x"]
    assert list(space.complete({"not": "FALSE"})) == ["not"]


def test_pcs_compares_ordinals_by_position_and_values_before_names(tmp_path):
    text = """size ordinal {100, 10, 1} [10]
        mode categorical {size, other} [size]
        a-b real [0, 10] [1]
        c integer [1, 10] [2] log
        a-b | size > 100 && mode == size
        { (a-b + c) * 2 > sqrt(400), mode = size }"""
    space = read(tmp_path, text)
    assert "a-b" in space.complete({"size": "1"})
    assert "a-b" not in space.complete({"size": "100"}) | space.complete({"mode": "other"})
    with pytest.raises(ValueError, match="forbidden"):
        space.complete({"a-b": 9})


def test_pcs_values_may_hold_signs_and_spaces_and_sums_need_none(tmp_path):
    text = "a {--x=1, very low, f(1)} [f(1)]\nn [1, 9] [2]i\nk-2 [1, 9] [2]i\nn | a in {--x=1, f(1)}\n"
    space = read(tmp_path, text + "{ n+k-2 > 10 }\n{a = very low, k-2 = 3}")
    assert ("n" in space.complete({"a": "--x=1"}), "n" in space.complete({"a": "very low"})) == (True, False)
    for changes in ({"n": 9}, {"a": "very low", "k-2": 3}):
        with pytest.raises(ValueError, match="forbidden"):
            space.complete(changes)


def test_configspace_relations_compare_values_and_not_their_codes(tmp_path):
    ranges = [{"name": n, "type": "uniform_int", "lower": a, "upper": b} for n, a, b in (("x", 1, 4), ("y", 0, 2))]
    rule = {"type": "RELATION", "lambda": "EQUALS", "left": "x", "right": "y"}
    space = read(tmp_path, json.dumps({"hyperparameters": ranges, "forbiddens": [rule]}), "space.json")
    pairs = {(each["x"], each["y"]) for each in space.sample(300, seed=1)}
    assert pairs == {(x, y) for x in (1, 2, 3, 4) for y in (0, 1, 2) if x != y}


def test_a_long_chain_of_conditions_is_read(tmp_path):
    lines = [f"p{at} {{0, 1}} [1]" for at in range(500)] + [f"p{at + 1} | p{at} in {{1}}" for at in range(499)]
    assert len(read(tmp_path, "\n".join(lines)).baseline) == 500


def test_a_study_file_takes_its_parameters_from_any_of_them(tmp_path):
    (tmp_path / "space.pcs").write_text("a [0, 9] [1]i\nb {u, v} [v]")
    space = read(tmp_path, 'parameters = "space.pcs"\nforbid = ["a > 2"]', "study.toml")
    assert {each["a"] for each in space.sample(50, seed=1)} == {0, 1, 2}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
ONE = '{"hyperparameters": [{"name": "a", %s}]}'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.txt", 'a "" c (x)\n\nb "" q (1, 2)', "line 3: b has the type 'q'"),
        ("p.txt", 'a "" r (1, 2', "line 1: the list of values has no closing"),
        ("p.txt", 'a "" r (2, 1)', "line 1: the lower bound"),
        ("p.txt", 'a "" c (x, x)', "line 1: the value 'x' is listed twice"),
        ("p.txt", 'a "" c (x)\na "" c (y)', "line 2: a is defined twice"),
        ("p.txt", 'abc "" c (x)\nb "" c (y) | abd == "x"', "line 2: .*did you mean 'abc'"),
        ("p.txt", 'a "" c (x) | b == "y"\nb "" c (y) | a == "x"', "line [12]: .*circle"),
        ("p.txt", 'a "" c (x)\n[forbidden]\nsystem("ls")', "line 3: .*not a function"),
        ("p.txt", 'a "" c (x)\n[forbiden]', "line 2: .*did you mean 'forbidden'"),
        ("p.txt", 'a "" i (1, 2)\nb "" c (y) | ' + "!" * 80 + "a", "line 2: .*nested deeper"),
        ("p.txt", 'a "" c (' + "x" * 30_000 + ")", "line 1: it is longer than"),
        ("p.txt", "".join(f'a{at} "" c (x)\n' for at in range(2_001)), "line 2001: .*limit of 2,000"),
        ("p.txt", 'a "" r (0, 1)\n[forbidden]\na > 0.00001', "only \\d+ of .* random configurations"),
        ("p.pcs", "a [0, 1] [2]", r"line 1: the default = 2 lies outside"),
        ("p.pcs", "a [0, 1] [1]\nb | a > 0", "line 2: 'b' is not a parameter"),
        ("p.pcs", "a {x} [x]\nb {y} [y]\na | b in {y}\nb | a in {x}", "line [34]: .*circle"),
        ("p.pcs", "a integer {1, 2} [1]", "line 1: a is integer, so its values go in"),
        ("p.pcs", "a {x, y} [x]\n{a = x}", "defaults are not a valid configuration"),
        ("p.json", "{\n,", "line 2"),
        ("p.json", "[" * 100_000, "nested too deeply"),
        ("p.json", ONE % '"type": "normal_float", "mu": 0, "sigma": 1', r"entry 1 \(a\): it has no 'lower'"),
        ("p.json", ONE % '"type": "uniform_flaot"', "did you mean 'uniform_float'"),
        ("p.yaml", "a: 1\nb: [", "line 2"),
        ("p.yaml", "a: !!python/object/apply:os.getpid []", "line 1: .*constructor"),
        ("p.yaml", "[" * 100_000, "line 1: it is nested deeper"),
        ("p.yaml", BOMB, "more values than the limit"),
        ("p.yaml", "&a [*a]", "nested deeper"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_file_is_refused_with_its_place(tmp_path, name, text, cause):
    with pytest.raises(tw.InputError, match=re.escape(name) + ".*" + cause):
        read(tmp_path, text, name)


SAMPLES = {
    "p.txt": IRACE.format(condition='k %in% c("a", "b")'),
    "p.pcs": "a {x, y} [x]\nb [1, 9] [2]il\nc ordinal {l, h} [l]\nb | a in {x} || c > l\n{a = y, c = h}\n",
    "p.json": json.dumps(
        {
            "hyperparameters": [
                {"name": "a", "type": "categorical", "choices": ["x", 1], "default": "x"},
                {"name": "b", "type": "uniform_float", "lower": 1, "upper": 2, "log": True, "q": 0.5},
            ],
            "conditions": [{"child": "b", "parent": "a", "type": "IN", "values": ["x"]}],
            "forbiddens": [{"type": "AND", "clauses": [{"name": "b", "type": "EQUALS", "value": 2}]}],
        }
    ),
    "p.yaml": "hyperparameters:\n- {name: a, type: ordinal, sequence: [1, 2]}\n- name: b\n  type: constant\n"
    "  value: 3\nconditions:\n- {child: b, parent: a, type: GT, value: 1}\n",
    "scenario.txt": 'parameterFile = "p.txt"; .n <- 2\ndigits = (.n +\n 1) # three\nlogFile = paste0("a", 1)\n',
}
PIECES = [*"()[]{}\"'|,#=&!:-.\\`*\n\0 1é", "null", "1e999", "nan", "[]", "{}", "true", "a", " in ", "9" * 400]


def survives(folder, name, edits):
    """An edited file is read, or refused with a message."""
    parts = re.findall(r'"\w*"|\w+|.', SAMPLES[name], re.DOTALL)
    for place, piece in edits:
        parts[place % len(parts)] = piece
    (folder / "p.txt").write_text(SAMPLES["p.txt"])
    try:
        space = read(folder, "".join(parts), name)
        samples = space.sample(3, seed=1)
    except tw.InputError:
        return
    assert all(space.validate(each) == each for each in samples)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", *PIECES])), max_size=3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, edits):
    survives(tmp_path_factory.mktemp("damaged"), name, edits)


words = st.text("abXY09_.+-", min_size=1, max_size=5)


@given(st.lists(words, min_size=1, max_size=4, unique=True), st.sampled_from([" ", "\t", "  "]), st.data())
def test_the_three_formats_agree_however_they_are_saved(tmp_path_factory, values, gap, data):
    folder, chosen = tmp_path_factory.mktemp("formats"), data.draw(st.sampled_from(values))
    ranges = {"name": "n", "type": "uniform_int", "lower": 1, "upper": 50, "log": True}
    texts = {
        "a.txt": f'k "" c ({", ".join(values)})\nn "" i,log (1, 50) | k == "{chosen}"',
        "a.pcs": f"k {{{', '.join(values)}}} [{values[0]}]\nn [1, 50] [7] il\nn | k in {{{chosen}}}",
        "a.json": json.dumps(
            {
                "hyperparameters": [{"name": "k", "type": "categorical", "choices": values}, ranges],
                "conditions": [{"child": "n", "parent": "k", "type": "EQ", "value": chosen}],
            }
        ),
    }
    samples = []
    for name, text in texts.items():
        saved = text.replace(" ", gap).replace("\n", data.draw(st.sampled_from(["\n", "\r\n", " \n\n"])))
        (folder / name).write_bytes(saved.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))))
        samples.append(tw.Space.read(folder / name).sample(10, seed=1))
    assert samples[0] == samples[1] == samples[2]


def test_an_empty_pcs_file_is_not_taken_for_a_scenario_that_names_another_file(tmp_path):
    (tmp_path / "parameters.txt").write_text('x "--x " r (0, 1)')
    (tmp_path / "empty.pcs").touch()
    with pytest.raises(tw.InputError, match=r"empty\.pcs"):
        tw.Space.read(tmp_path / "empty.pcs")
