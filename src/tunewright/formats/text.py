"""Reading a small text file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tunewright.errors import InputError

LARGEST_FILE = 10_000_000


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it with that encoding") from None
    if len(text) > LARGEST_FILE:
        raise InputError(f"it is larger than the limit of {LARGEST_FILE // 1_000_000} MB")
    return text


@contextmanager
def blamed_on(place: Path | str) -> Iterator[None]:
    """Put a file or a key in front of each line of the errors raised within."""
    try:
        yield
    except InputError as error:
        raise InputError("\n".join(f"{place}: {line}" for line in str(error).splitlines())) from None
    except RecursionError:
        raise InputError(f"{place}: it is nested too deeply") from None
