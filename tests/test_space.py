import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tunewright import Choice, Component, Integer, Ordinal, Real, Space

ANNEALING = Space(
    {
        "heat": Real(0.01, 10, log=True, default=1),
        "accept": Choice(["metropolis", "threshold"], default="metropolis"),
        "restarts": Component(default=True),
        "stall": Integer(10, 1000, default=100, when="restarts"),
    },
    forbid=["heat > 5 and accept == 'threshold'"],
)


def values(parameter, count=4000):
    return [config["p"] for config in Space({"p": parameter}).sample(count, seed=1)]


def test_samples_repeat_and_extend():
    assert ANNEALING.names == ["heat", "accept", "restarts", "stall"]
    assert ANNEALING.sample(50, seed=1)[:5] == ANNEALING.sample(5, seed=1) != ANNEALING.sample(5, seed=2)


def test_samples_obey_conditions_and_forbidden_rules():
    configs = ANNEALING.sample(1000, seed=1)
    assert all(("stall" in each) == each["restarts"] for each in configs)
    assert {each["accept"] for each in configs if each["heat"] > 5} == {"metropolis"}


def test_a_log_scale_is_uniform_in_the_logarithm():
    assert stats.kstest(np.log10(values(Real(0.001, 10, log=True))), stats.uniform(-3, 4).cdf).pvalue > 0.01


def test_the_end_values_of_an_integer_are_as_likely_as_the_others():
    counts = Counter(values(Integer(1, 4)))
    assert sorted(counts) == [1, 2, 3, 4]
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Real(0, 0.5, step=0.1), [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        (Real(0.05, 0.3, step=0.1), [0.05, 0.15, 0.25]),
        (Integer(5, 21, step=5), [5, 10, 15, 20]),
        (Integer(1, 4, log=True), [1, 2, 3, 4]),
        (Integer(3, 3), [3]),
        (Real(2, 2), [2]),
    ],
)
def test_steps_give_exactly_the_written_values(parameter, expected):
    assert sorted(set(values(parameter))) == expected
    assert [each["p"] for each in Space({"p": parameter}).coding.every(100)] == expected


@pytest.mark.parametrize("parameter", [Real(0.00001, 1), Real(1e-12, 1e-11), Real(1000, 1000.001), Real(-1e30, 1e30)])
def test_rounding_stays_within_the_bounds_and_keeps_narrow_ranges_fine(parameter):
    space = Space({"p": parameter})
    ends = [each["p"] for each in space.coding.decode(np.array([[0.0], [1.0]])).configs()]
    assert all(parameter.low <= value <= parameter.high for value in [*ends, *values(parameter)])
    assert len(set(values(parameter))) > 3800


def test_bounds_may_name_parameters_in_any_order():
    space = Space({"k": Integer(1, "n / 2", when="m == 'a'"), "n": Integer(5, 20), "m": Choice(["a", "b"])})
    active = [each for each in space.sample(500, seed=1) if each["m"] == "a"]
    assert all(1 <= each["k"] <= each["n"] / 2 for each in active)
    assert max(each["k"] for each in active) == 10


def test_an_empty_range_rules_out_its_parents_values():
    space = Space({"n": Integer(1, 4), "k": Integer(3, "n")})
    assert {each["n"] for each in space.sample(100, seed=1)} == {3, 4}
    assert len(space.coding.every(100)) == 3


def test_a_bound_on_an_inactive_parameter_deactivates():
    space = Space({"on": Component(default=False), "n": Integer(2, 9, when="on"), "k": Integer(1, "n")})
    assert space.baseline == {"on": False}


def test_each_child_follows_its_own_condition():
    bit = Choice([0, 1])
    space = Space(
        {"a": bit, "b": bit, "c": Real(0, 1, when="a == 1 && b == 1"), "d": Real(0, 1, when="a == 1 || b == 1")}
    )
    for each in space.sample(50, seed=1):
        assert ("c" in each, "d" in each) == (each["a"] + each["b"] == 2, each["a"] + each["b"] > 0)


def test_forbidden_rules_compare_values_and_not_their_codes():
    space = Space({"x": Choice([1, 2, 3, 4]), "y": Choice([0, 1, 2])}, forbid=["x == y"])
    assert len(space.coding.every(100)) == 10
    assert all(each["x"] != each["y"] for each in space.sample(200, seed=1))


def test_a_long_chain_of_conditions_is_handled():
    chain = {f"p{i}": Component(when=f"p{i - 1}" if i else None) for i in range(1000)}
    assert len(Space(chain).baseline) == 1000


def test_the_baseline_is_the_defaults_and_else_the_centre():
    space = Space(
        {
            "a": Real(0, 1, default=0.2),
            "b": Real(0.01, 100, log=True),
            "c": Integer(0, 10),
            "d": Ordinal(["low", "mid", "high"]),
            "e": Choice(["x", None], default=None),
            "f": Component(),
        }
    )
    assert space.baseline == {"a": 0.2, "b": 1.0, "c": 5, "d": "mid", "e": None, "f": True}


def test_a_forbidden_centre_gives_way_to_a_near_point_that_keeps_the_defaults():
    space = Space({"a": Real(0, 1), "b": Real(0, 1, default=0.6)}, forbid=["a + b > 1"])
    assert space.baseline["b"] == 0.6
    assert 0.25 < space.baseline["a"] <= 0.4


def test_completing_fills_in_and_drops_what_is_switched_off():
    assert ANNEALING.complete({"heat": 2}) == {"heat": 2, "accept": "metropolis", "restarts": True, "stall": 100}
    assert "stall" not in ANNEALING.complete({"restarts": False, "stall": 50})
    off = Space({"on": Component(default=False), "n": Ordinal([1, 2, 3], when="on")})
    assert off.complete({"on": True}) == {"on": True, "n": 2}
    with pytest.raises(ValueError, match="n would have no effect"):
        off.complete({"n": 3})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heat": 11}, r"heat = 11 lies outside \[0.01, 10.0\]"),
        ({"heat": math.nan}, "heat must be a finite number"),
        ({"heat": "1"}, "heat must be a finite number"),
        ({"heat": True}, "heat must be a finite number"),
        ({"stall": 10.5}, "stall must be a whole number"),
        ({"accept": "treshold"}, "did you mean 'threshold'"),
        ({"restarts": False}, "stall has a value but is inactive"),
        ({"het": 1}, "did you mean 'heat'"),
        ({"heat": 6, "accept": "threshold"}, "forbidden by"),
    ],
)
def test_validation_names_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        ANNEALING.validate(ANNEALING.baseline | change)


def test_validation_gives_plain_python_values():
    valid = ANNEALING.validate(
        {"stall": np.float64(20), "heat": np.int64(2), "accept": "threshold", "restarts": np.True_}
    )
    assert [(k, type(v)) for k, v in valid.items()] == [
        ("heat", float),
        ("accept", str),
        ("restarts", bool),
        ("stall", int),
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Real(2, 1), "above the upper bound"),
        (lambda: Real(0, 1, log=True), "positive lower bound"),
        (lambda: Real(0, math.inf), "finite"),
        (lambda: Real(0, 1, default=2), "the default = 2 lies outside"),
        (lambda: Real(0, 1, step=0.25, default=0.3), "multiple of the step"),
        (lambda: Real(0, 1, step=0), "step must be positive"),
        (lambda: Integer(0, 10**400), "beyond the largest"),
        (lambda: Choice([]), "empty"),
        (lambda: Choice("abc"), "must be a list"),
        (lambda: Choice(["a", "a"]), "listed twice"),
        (lambda: Choice([print]), "must be text"),
        (lambda: Space({}), "from 1 to"),
        (lambda: Space({"a": (0, 1)}), "must be a Real"),
        (lambda: Space({"a": Component(when="b"), "b": Component(when="a")}), "circle"),
        (lambda: Space({"a": Real(0, 1, default=1)}, forbid=["a > 0.5"]), "defaults are not a valid"),
        (lambda: Space({"a": Real(0, 1)}, forbid=["a >= 0"]), "none of .* satisfied"),
    ],
)
def test_a_bad_definition_is_refused_at_once(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_space_survives_pickling():
    assert pickle.loads(pickle.dumps(ANNEALING)).sample(5, seed=1) == ANNEALING.sample(5, seed=1)


@st.composite
def spaces(draw):
    parameters = {"on": Component(), "top": Integer(3, 50)}
    for index in range(draw(st.integers(1, 5))):
        low = draw(st.decimals("0.001", 2, places=3).map(float))
        when, log = draw(st.sampled_from([None, "on", "not on or top > 20"])), draw(st.booleans())
        high = draw(st.sampled_from([low + 0.01, low + 3, 1e6, "top", "top / 7 + 2"]))
        kinds = [
            Real(low, high, log=log, when=when, step=draw(st.sampled_from([None, 0.001, 0.1, 0.25]))),
            Integer(
                1,
                draw(st.sampled_from([1, 9, 10**9, "top", "top / 3"])),
                log=log,
                when=when,
                step=draw(st.sampled_from([None, 3])),
            ),
            Ordinal(["a", 2, None], when=when),
        ]
        parameters[f"p{index}"] = draw(st.sampled_from(kinds))
    return Space(parameters, forbid=draw(st.sampled_from([[], ["top % 2 == 1 and on"]])))


@given(spaces())
def test_whatever_is_sampled_is_valid_and_survives_coding(space):
    corners = space.coding.decode(np.random.default_rng(1).integers(2, size=(8, len(space.names))).astype(float))
    configs = [space.baseline, *space.sample(20, seed=1), *corners.configs()]
    assert [space.validate(each) for each in configs] == configs
    points = space.coding.encode(configs)
    assert points.configs() == configs
    assert np.all((np.nan_to_num(points.cube) >= -1e-9) & (np.nan_to_num(points.cube) <= 1 + 1e-9))


def test_a_latin_hypercube_fills_every_stratum():
    points = Space({"a": Real(0, 1), "b": Real(0, 1)}).coding.latin_hypercube(10, np.random.default_rng(1))
    assert np.sort(np.floor(points.cube * 10), axis=0).T.tolist() == [list(range(10))] * 2


def test_a_space_prints_as_it_is_typed():
    space = Space({"on": Component(), "n": Integer(1, 9, log=True, when="on")}, forbid=["n == 5"])
    assert repr(space) == "Space({'on': Component(), 'n': Integer(1, 9, when='on', log=True)}, forbid=['n == 5'])"
