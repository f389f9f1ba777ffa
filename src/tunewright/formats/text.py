"""Reading a small text file."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from tunewright.errors import InputError

LARGEST_FILE = 10_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What editors and spreadsheets save.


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
