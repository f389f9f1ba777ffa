"""What `run` returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from tunewright.procedures.results.basic import Readable, Tuned, Verdict
from tunewright.procedures.results.components import Simplified
from tunewright.procedures.results.experiments import Screened, Step
from tunewright.space import Config


@dataclass(frozen=True)
class Stage:
    """A step of the plan. `budget` is in runs, or in seconds for a budget of time; 0 if the step is skipped."""

    name: str
    budget: float
    text: str

    def __str__(self) -> str:
        return f"{self.name.capitalize()}: {self.text}"


@dataclass(frozen=True, kw_only=True)
class Studied(Readable):
    """The answer of `Study.run`.

    Attributes
    ----------
    best, verdict
        The configuration to use, and its test against the defaults, which is None after ``confirm=0``.
    screened, tuned, simplified
        Each stage's own answer, or None if it was skipped. `simplified` has the test of what its removals lose.
    on_limits
        As in `Tuned`.
    budget, time
        In runs; and, if it was given as a time, that time in words.
    runs, confirmation_runs
        The distinct runs of all the stages, and those behind the verdicts.
    """

    best: Config
    verdict: Verdict | None
    baseline: Config
    kept: list[str]
    removed: list[str]
    budget: int
    time: str | None
    runs: int
    confirmation_runs: int
    plan: list[Stage] = field(repr=False)
    screened: Screened | None = field(repr=False)
    tuned: Tuned = field(repr=False)
    simplified: Simplified | None = field(repr=False)
    on_limits: list[str] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [Step(each.name.capitalize(), each.text[0].upper() + each.text[1:]) for each in self.plan]
