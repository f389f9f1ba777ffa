"""Opening the study that a command is about."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tunewright.cli.output import fail
from tunewright.phrases import count

if TYPE_CHECKING:
    from tunewright.study import Study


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
