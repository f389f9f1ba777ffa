"""The options that every question takes: where its runs are made and kept, and how it answers."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tunewright.cli.opening import opened
from tunewright.cli.options import Json, Report, Scheduler, Store, Workers
from tunewright.cli.output import note, show

if TYPE_CHECKING:
    from tunewright.study import Study


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    workers: Workers = None
    scheduler: Scheduler = None
    seed: Annotated[int | None, Parameter(help="Fixes every random choice.")] = None
    store: Store = None
    report: Report = True
    json: Json = False

    def open(self, path: Path) -> AbstractContextManager["Study"]:
        overrides = {"workers": self.workers, "scheduler": self.scheduler, "seed": self.seed}
        return opened(path, store=self.store, resumable=True, **overrides)

    def finish(self, study: "Study", result: object) -> None:
        """The result comes first, so that a report which cannot be written does not cost it."""
        from tunewright.report.texts import text_of

        best = getattr(result, "best", None)
        show(result, text_of(result, study.command(best) if best and study.has_command else None), json=self.json)
        if self.report:
            note(f"Report: {study.report()}")


USUAL = Common()
