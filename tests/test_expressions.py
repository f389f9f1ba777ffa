import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunewright import Choice, Component, InputError, Integer, Ordinal, Real
from tunewright.space.expressions import compile_expression

PARAMETERS = {
    "a": Integer(-9, 9),
    "b": Real(-9, 9),
    "lambda": Real(0, 1),
    "var-decay": Real(0, 1),
    "note": Component(),
    "rule": Choice(["walk", "poly", None]),
    "size": Choice(["5", "10"]),
    "level": Ordinal(["low", "mid", "high"]),
    "absent": Integer(0, 9),
}
CONFIG = {"a": 3, "b": 0.1, "lambda": 0.5, "var-decay": 1, "note": True, "rule": None, "size": "5", "level": "mid"}


def truth(text, config=CONFIG):
    return compile_expression(text, PARAMETERS, "truth", "rule").evaluate(config)


@pytest.mark.parametrize(
    "text",
    [
        "1 + 2 * a == 7",
        "-a ** 2 == -9 and 2 ^ 3 ^ 2 == 512",
        "1 < a <= 3",
        "b + 0.2 == 0.3 and b + 0.2 <= 0.3",
        "lambda == 0.5 && `var-decay` == 1",
        "note and not not note and note == true",
        "!(a in [1, 2]) & a not in (4, 5) & a in (3)",
        "rule == None and rule != 'walk'",
        "size == 5 and size < 10 and size == '5'",
        "level > 'low' and 'high' > level",
        "max(a, 4, b) % 3 == 1 and floor(sqrt(a)) == 1",
        "a / 0 > 1e300",
        "absent > 1 or a == 3",
        "not (absent > 1 and a == 4)",
    ],
)
def test_these_hold(text):
    assert truth(text) is True


@pytest.mark.parametrize("text", ["absent", "not absent", "absent != 1", "absent > 1 and a == 3", "log(-a) < 0"])
def test_what_depends_on_an_inactive_parameter_is_unknown(text):
    assert truth(text) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 3", "write == to compare"),
        ("a >", "ends too early"),
        ("", "ends too early"),
        ("lamda > 0", "did you mean 'lambda'"),
        ("rule == walk", "put text in quotes"),
        ("rule == 'wlak'", "did you mean 'walk'"),
        ("rule in ['walk', 'ploy']", "did you mean 'poly'"),
        ("note == 'true'", "note is never 'true'"),
        ("rule", "not true or false"),
        ("rule + 1 > 2", "not a number"),
        ("a == 'x'", "not a number"),
        ("level > a", "only against its own values"),
        ("min(a) > 1", "two or more"),
        ("__import__('os')", "not a function"),
        ("(" * 500 + "-" * 60 + "a" + ")" * 500, "nested deeper"),
        ("a + " * 10_000 + "a", "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        truth(text)


def test_a_huge_power_does_not_hang():
    assert truth("9 ** 9 ** 9 ** 9 > a")


numbers = st.recursive(
    st.sampled_from(["a", "b", "1", "2", "7"]),
    lambda inner: st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner) | st.builds("(-{})".format, inner),
    max_leaves=5,
)
rules = st.recursive(
    st.builds("{} {} {}".format, numbers, st.sampled_from(["<", "<=", "==", "!=", ">", ">="]), numbers),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not {}".format, inner)
        | st.builds("({})".format, inner)
    ),
    max_leaves=5,
)


@given(rules, st.integers(-9, 9), st.integers(-9, 9))
def test_rules_mean_what_they_mean_in_python(text, a, b):
    assert truth(text, {"a": a, "b": b}) == eval(text, {"a": a, "b": b})  # noqa: S307


@given(
    st.lists(
        st.sampled_from([*PARAMETERS, *"()[],+-*/%<!'`1", "==", "in", "or", "not", "exp", "'low'", "1e999"]), max_size=7
    )
)
def test_any_text_is_either_refused_or_evaluates(words):
    try:
        result = truth(" ".join(words))
    except InputError:
        return
    assert result in (True, False, None)
