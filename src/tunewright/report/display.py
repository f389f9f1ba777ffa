"""Progress on standard error: redrawn in a terminal or a notebook, and as occasional lines in a log."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tunewright.phrases import assignments
from tunewright.report import words
from tunewright.runs.progress import Display, Progress, Running

if TYPE_CHECKING:
    from rich.console import RenderableType

LOG_SECONDS = 15.0
STRAGGLERS_SHOWN = 3


def choose_display(wanted: bool | None) -> Display:
    in_terminal = bool(sys.stderr) and sys.stderr.isatty()
    if wanted is False or (wanted is None and not in_terminal and "ipykernel" not in sys.modules):
        return Display()
    return LiveDisplay() if in_terminal else LogDisplay()


def summary(progress: Progress) -> str:
    parts = [f"{progress.done:,}/{progress.total:,} runs"]
    if (left := progress.seconds_left()) is not None:
        parts.append(f"{words.duration(max(left, 1))} left")
    failures = dict(progress.failures)
    return ", ".join([*parts, f"failures: {words.failures(failures) or 'none'}"])


def straggler(run: Running) -> str:
    elapsed = words.duration(time.monotonic() - run.since)
    return f"Slow run: {elapsed} so far on {run.instance}, seed {run.seed}, with {assignments(run.config)}"


class LogDisplay(Display):
    def announce(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    @contextmanager
    def follow(self, progress: Progress) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._log, args=(progress, done), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _log(self, progress: Progress, done: threading.Event) -> None:
        started = time.monotonic()
        due, named = started + LOG_SECONDS / 3, set[float]()
        while not done.wait(0.25):
            if (now := time.monotonic()) >= due:
                due = now + max(LOG_SECONDS, (now - started) / 20)  # A study of days must not flood its log.
                best = f"; best so far: {assignments(progress.best)}" if progress.best else ""
                self.announce(f"{progress.stage}: {summary(progress)}{best}")
                named.clear()
            for run in progress.stragglers():
                if run.since not in named and len(named) < STRAGGLERS_SHOWN:
                    named.add(run.since)
                    self.announce(straggler(run))


class LiveDisplay(Display):
    def __init__(self) -> None:
        from rich.console import Console

        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)

    def announce(self, message: str) -> None:
        self._console.print(message)

    @contextmanager
    def follow(self, progress: Progress) -> Iterator[None]:
        from rich.live import Live

        # Redirecting would wrap the streams that a function target, or a debugger inside it, writes to.
        options = {"transient": True, "redirect_stdout": False, "redirect_stderr": False}
        with Live(console=self._console, get_renderable=lambda: self._draw(progress), **options):  # type: ignore[arg-type]
            yield

    def _draw(self, progress: Progress) -> RenderableType:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        bar = Table.grid(padding=(0, 1))
        bar.add_row(
            Text(progress.stage, "bold"), ProgressBar(progress.total or 1, progress.done, 20), Text(summary(progress))
        )
        best = [Text(f"Best so far: {assignments(progress.best)}"[:600], "dim")] if progress.best else []
        slow = [Text(straggler(run)[:600], "yellow") for run in progress.stragglers()[:STRAGGLERS_SHOWN]]
        return Group(bar, *best, *slow)
