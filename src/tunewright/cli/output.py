"""Where a command's results, notes and files go."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from tunewright.errors import InputError, TunewrightError


def show(result: object, text: str, *, json: bool) -> None:
    from tunewright.phrases import printable

    write(as_json(result) if json else printable(text) + "\n")


def protect(output: Path | None, *inputs: Path | None) -> None:
    if output and output.exists() and any(each and each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{output} is one of the files being read; choose another name to write to")


def write_new(folder: Path, contents: Mapping[str, str], *, same_is_fine: bool = False) -> None:
    """No existing file is replaced."""
    try:
        for name, text in contents.items():
            if (path := folder / name).exists() and not (same_is_fine and path.read_bytes() == text.encode()):
                raise InputError(f"{path} already exists; choose another folder")
        for name in (name for name in contents if not (folder / name).exists()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents[name].encode())
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}") from None


def as_json(result: object) -> str:
    from json import dumps

    from tunewright.procedures.results.plain import plain

    return dumps(plain(result), indent=2, allow_nan=False) + "\n"


def write(text: str, encoding: str | None = None) -> None:
    try:
        sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or the flush at exit would fail again.
        if not isinstance(error, BrokenPipeError):
            raise TunewrightError(f"the result cannot be written: {error.strerror}") from None


def note(message: str) -> None:
    from tunewright.phrases import printable

    print(printable(message), file=sys.stderr)


def fail(message: str, code: int) -> NoReturn:
    note(message)
    sys.exit(code)
