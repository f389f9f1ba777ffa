"""What the commands have in common."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from cyclopts import Parameter

from tunewright.errors import InputError, TunewrightError
from tunewright.phrases import count

if TYPE_CHECKING:
    from tunewright.study import Study

StudyFile = Annotated[Path, Parameter(help="The study file, or an irace scenario.")]
Json = Annotated[bool, Parameter(help="Print the result's fields as JSON, and nothing else.")]
Workers = Annotated[int | None, Parameter(help="How many runs to make at once.")]
Scheduler = Annotated[
    str | None, Parameter(help='The address of a Dask scheduler to make the runs on, or "local" for this machine.')
]
Budget = Annotated[str | None, Parameter(help='Runs for the search, target time such as "2h", or "30min wall".')]
Confirm = Annotated[int | None, Parameter(help="The runs for the verdict, on top of the budget; 0 skips it.")]
Store = Annotated[
    Path | None, Parameter(help="The file that keeps the runs. By default it lies beside the study file.")
]
Margin = Annotated[
    str | None, Parameter(help='The difference too small to care about, in response units or as in "1%" (the default).')
]
Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Output = Annotated[Path | None, Parameter(alias="-o")]
Report = Annotated[bool, Parameter(negative="--no-report", help="Write the HTML report.")]
Export = Annotated[
    Path | None, Parameter(help="A folder for each figure as SVG and PDF, and each table as CSV and LaTeX.")
]
Desire = Annotated[
    list[str] | None,
    Parameter(
        consume_multiple=True,
        help="Responses to trade against each other: NAME, NAME=WORST:BEST or NAME=LOWEST:TARGET:HIGHEST.",
    ),
]


def names(given: list[str] | None) -> list[str]:
    """Separated by spaces or by commas."""
    return [name.strip() for each in given or () for name in each.split(",") if name.strip()]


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


def note(message: str) -> None:
    from tunewright.phrases import printable

    print(printable(message), file=sys.stderr)


def fail(message: str, code: int) -> NoReturn:
    note(message)
    sys.exit(code)


def _summary(study: Study) -> str:
    from tunewright.report import terminal, words

    status = study.status()
    failures = words.failures(status.failures) or "none"
    lines = [f"Interrupted. The store holds {count(status.runs, 'run')}; failures: {failures}."]
    lines += [terminal.question_text(question) for question in status.questions[-1:]]
    return "\n".join([*lines, "Run the same command again to carry on."])


def _flush_c_streams() -> None:
    """A compiled function's printf would otherwise come out at exit, after our result."""
    if sys.platform != "win32":
        import ctypes

        ctypes.CDLL(None).fflush(None)
