"""Reading a small text file, and saying where in it a fault lies."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from tunewright.errors import InputError

LARGEST_FILE = 10_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What editors and spreadsheets save.
LONGEST_LINE = 20_000
MOST_LINES = 100_000


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise InputError(f"it is larger than the limit of {LARGEST_FILE // 1_000_000} MB")
    if (text := from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf).best()) is None:
        raise InputError("it is not text; save it as UTF-8")
    return io.StringIO(str(text), newline=None).read()


@contextmanager
def blamed_on(place: Path | str) -> Iterator[None]:
    """Put a file or a key in front of each line of the errors raised within."""
    try:
        yield
    except InputError as error:
        raise InputError("\n".join(f"{place}: {line}" for line in str(error).splitlines())) from None
    except RecursionError:
        raise InputError(f"{place}: it is nested too deeply") from None


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not empty, after its place."""
    with blamed_on(path):
        if len(lines := read_text(path).split("\n")) > MOST_LINES:
            raise InputError(f"it has more lines than the limit of {MOST_LINES:,}")
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"{path}: line {number}: it is longer than the limit of {LONGEST_LINE:,} characters")
        if line.strip():
            yield f"{path}: line {number}", line.strip()


def number(text: str) -> int | float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
