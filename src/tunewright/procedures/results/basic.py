"""What `tune`, `compare`, `check`, `status` and `importance` return. These need no SciPy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from tunewright.space import Config

Conclusion: TypeAlias = Literal["better", "worse", "equivalent", "inconclusive"]


class Readable:
    """A result that prints as the command line shows it, also as the value of a notebook's cell."""

    wording: ClassVar[Callable[[Any], str]] = repr  # The words lie a layer above, so `report` supplies them.

    def __str__(self) -> str:
        return Readable.wording(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": str(self)}  # IPython would prefer a dataclass's own repr to an inherited _repr_pretty_.


@dataclass(frozen=True, kw_only=True)
class Verdict(Readable):
    """One configuration against a baseline, on runs that no search has seen.

    Attributes
    ----------
    outcome
        "equivalent" if the interval lies within the margin; else "better" or "worse" if it excludes zero; else
        "inconclusive". A configuration that fails more often is never "better" or "equivalent".
    difference, interval, confidence, p
        The mean of new minus old, in the response's units. With several challengers, `p` is Holm-adjusted and
        `confidence` rises above 0.95 to match.
    relative, effect_size
        The difference as a percentage of the baseline's mean, and in standard deviations of one unit's difference.
    unit
        What the interval generalises over: new instances, new seeds on these instances, or nothing ("exact").
    unseen
        Whether the instances were kept from every search in the store.
    consulted
        How many distinct verdicts this test set has given, this one included.
    runs_needed, instances_needed
        For an inconclusive verdict, the total that has an 80% chance of settling it if `difference` is the truth.
    pairs
        For each instance: its name, the baseline's mean and the new mean.
    """

    outcome: Conclusion
    difference: float
    interval: tuple[float, float]
    confidence: float
    p: float
    relative: float
    effect_size: float
    margin: float
    name: str
    baseline: str
    response: str
    goal: str
    mean: float
    baseline_mean: float
    failures: int
    baseline_failures: int
    blocks: int
    instances: int
    unit: str
    unseen: bool
    consulted: int
    runs_needed: int | None
    instances_needed: int | None
    pairs: tuple[tuple[str, float, float], ...] = field(repr=False)
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Tuned(Readable):
    """The answer of `Study.tune`.

    Attributes
    ----------
    best
        The tuner's choice. Whether to adopt it is for `verdict` to say, which is None after ``confirm=0``.
    runs, failures
        The search's distinct runs, stored or new, and how many of them failed.
    capped, seconds
        How many of them were capped, and, for a budget of time or a run time, the target time that they all took.
    free_runs, confirmation_runs
        Runs outside the budget: other questions' that served as evidence, and those behind the verdict.
    on_limits
        The parameters that `best` has moved to an end of their range.
    alternatives, relevance
        EVOCA's last population, best first; and REVAC's share for each parameter, largest first.
    """

    best: Config
    verdict: Verdict | None
    baseline: Config
    tuner: str
    budget: int
    runs: int
    failures: int
    free_runs: int
    confirmation_runs: int
    capped: int = 0
    seconds: float | None = None
    alternatives: list[Config] = field(default_factory=list)
    relevance: dict[str, float] = field(default_factory=dict)
    on_limits: list[str] = field(default_factory=list)
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Compared(Readable):
    """The answer of `Study.compare`: a verdict on each configuration against the first.

    `verdict` is the only one or, with several, that of the most favourable outcome and mean.
    """

    verdict: Verdict
    verdicts: dict[str, Verdict]
    configs: dict[str, Config]
    budget: int
    runs: int


@dataclass(frozen=True, kw_only=True)
class Checked(Readable):
    """The answer of `Study.check`: what the study is, and one run of its baseline."""

    ok: bool
    parameters: int
    train_instances: int
    test_instances: int
    test_kind: str
    config: Config
    instance: str
    seed: int
    command: str
    output: str
    status: str
    reason: str
    responses: dict[str, float]
    sources: dict[str, str]
    objective: str
    goal: str
    value: float | None
    wall: float
    cpu: float | None
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class QuestionStatus:
    """`state` is "answered", "running" or "interrupted". `current` is False if the target has changed since."""

    id: int
    verb: str
    tuner: str | None
    state: str
    current: bool
    runs: int
    budget: int
    best: Config | None
    result: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class StudyStatus(Readable):
    """What the store holds. `outdated_runs`, of `runs`, belong to other versions of the target."""

    store: str | None
    running: bool
    runs: int
    outdated_runs: int
    failures: dict[str, int]
    target_seconds: float
    best: Config | None
    questions: list[QuestionStatus]


@dataclass(frozen=True)
class Share:
    """A percentage, with the range that 90% of the plausible models give."""

    name: str
    share: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Importance(Readable):
    """The answer of `Study.importance`. Both lists are about a run's standing within its block, not its raw cost.

    Attributes
    ----------
    parameters
        Each parameter's share of the variation over the whole space, alone or with others (its total effect).
    ablation
        From the baseline to the winner, the most helpful change first, with the share of the gain reached so far.
    """

    parameters: list[Share]
    ablation: list[Share]
