import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunewright import Response
from tunewright.runs.capture import SCAN_BYTES, Capture
from tunewright.runs.outcome import UnusableResultError
from tunewright.runs.responses import printed_values, returned_values


def read(output, **options):
    responses = {"y": Response(**options)}
    capture = Capture(io.BytesIO(output if isinstance(output, bytes) else output.encode()), responses)
    assert capture.ended(60)
    return printed_values(capture.found(), responses)["y"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("step 1\ncost=-12.5\ndone\n\n", -12.5),
        ("took 3 steps, best 1.5e-3.", 0.0015),
        ("best:+.5", 0.5),
        ("42s", 42),
        ("solving...42", 42),
        ("cost 7 on x86 with v1.2.3 in run-4, see info", 7),
        ("\x1b[32m7\x1b[0m\r\n", 7),
        ("10%\r20%\r99", 99),
        (" 0.15D+03", 150),
        ("1.e5", 100_000),
        ("\u22124", -4),
        (b"\xef\xbb\xbf8 \xff\xfe", 8),
    ],
)
def test_the_last_number(output, expected):
    assert read(output) == expected


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("", "no output"),
        ("finished", "no output"),
        ("cost 1,234", "no output"),
        ("cost 5 at 12:30", "no output"),
        ("cost 5 on 2024-01-02", "no output"),
        ("step 3 cost NaN", "not finite"),
        ("step 3 cost -inf", "not finite"),
        ("1e999", "not finite"),
    ],
)
def test_an_unclear_last_number_is_a_failure_and_never_an_earlier_number(output, status):
    with pytest.raises(UnusableResultError) as error:
        read(output)
    assert error.value.status == status


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "cost: {!r}.", "[1, {:.17e}]"]))
def test_any_printed_float_is_read_back(value, form):
    assert read("seed 3\n" + form.format(value)) == value


def test_a_pattern_takes_its_last_match():
    assert read("best 9\r\nbest 7\r\ntime 3\r\n", pattern=r"^best (\d+)$") == 7
    assert read("sat 1 unsat 2", pattern=r"\bsat (\d+)|unsat (\d+)") == 2


def test_a_json_line_is_the_last_that_has_the_key():
    assert read('{"y": 1}\n{"y": 2, "z": 5}\n{"z": 9}\n{"y": broken\n3', json="y") == 2
    with pytest.raises(UnusableResultError, match="null"):
        read('{"y": 1}\n{"y": null}', json="y")


@pytest.mark.parametrize("shift", range(-3, 12, 2))
def test_a_value_is_found_whole_wherever_it_lies_in_a_long_output(shift):
    boundary = SCAN_BYTES + 2**16
    output = ("x" * 63 + "\n") * (boundary // 64 - 1) + " " * (64 - shift) + "best 123456\n" + "filler\n" * 500_000
    assert read(output, pattern=r"best (\d+)") == 123456


def test_what_a_function_may_return():
    assert returned_values(np.float32(2), {}) == {"cost": 2}
    assert returned_values({"y": 1, "tour": [1, 2], "t": np.int64(3), "note": "x"}, {}) == {"y": 1, "t": 3}
    assert returned_values(4, {"t": Response(measure="wall"), "y": Response()}) == {"y": 4}
    assert returned_values(None, {"t": Response(measure="wall")}) == {}


@pytest.mark.parametrize("result", [None, [1, 2], {}, {"z": 1}, {"y": float("nan")}, -np.inf, "bad", 10**400, 1j])
def test_what_a_function_may_not_return(result):
    with pytest.raises(UnusableResultError):
        returned_values(result, {"y": Response()})
