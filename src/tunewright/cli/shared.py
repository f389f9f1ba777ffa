"""What the commands have in common."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from cyclopts import Parameter

from tunewright.errors import TunewrightError

if TYPE_CHECKING:
    from tunewright.study import Study

StudyFile = Annotated[Path, Parameter(help="The study file.")]
Json = Annotated[bool, Parameter(help="Print the result's fields as JSON, and nothing else.")]
Workers = Annotated[int | None, Parameter(help="How many runs to make at once.")]
Seed = Annotated[int | None, Parameter(help="Fixes every random choice.")]
Store = Annotated[
    Path | None, Parameter(help="The file that keeps the runs. By default it lies beside the study file.")
]
Margin = Annotated[
    str | None, Parameter(help='The difference too small to care about, in response units or as in "1%" (the default).')
]


@contextmanager
def opened(path: Path, *, store: Path | None = None, resumable: bool = False, **overrides: Any) -> Iterator[Study]:
    """The study in a file. Meanwhile, whatever a user's code prints goes to standard error, clear of our result."""
    from tunewright.study import Study

    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            study = Study.read(path, progress=True, store=store and store.absolute(), **overrides)
            try:
                yield study
            except KeyboardInterrupt:
                if resumable:
                    fail(_summary(study), 130)
                raise
    finally:
        _flush_c_streams()
        os.dup2(original, 1)
        os.close(original)


def show(result: object, text: str, *, json: bool) -> None:
    from tunewright.report.terminal import printable

    write(as_json(result) if json else printable(text) + "\n")


def as_json(result: object) -> str:
    from json import dumps

    from tunewright.procedures.plain import plain

    return dumps(plain(result), indent=2, allow_nan=False) + "\n"


def write(text: str, encoding: str | None = None) -> None:
    try:
        sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or the flush at exit would fail again.
        if not isinstance(error, BrokenPipeError):
            raise TunewrightError(f"the result cannot be written: {error.strerror}") from None


def fail(message: str, code: int) -> NoReturn:
    from tunewright.report.terminal import printable

    print(printable(message), file=sys.stderr)
    sys.exit(code)


def _summary(study: Study) -> str:
    from tunewright.report import terminal, words

    status = study.status()
    failures = words.failures(status.failures) or "none"
    lines = [f"Interrupted. The store holds {words.count(status.runs, 'run')}; failures: {failures}."]
    lines += [terminal.question_text(question) for question in status.questions[-1:]]
    return "\n".join([*lines, "Run the same command again to carry on."])


def _flush_c_streams() -> None:
    """A compiled function's printf would otherwise come out at exit, after our result."""
    if sys.platform != "win32":
        import ctypes

        ctypes.CDLL(None).fflush(None)
