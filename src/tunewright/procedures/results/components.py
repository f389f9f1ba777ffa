"""What `simplify` and `extend` return."""

from __future__ import annotations

from dataclasses import dataclass, field

from tunewright.procedures.results.basic import Readable, Verdict
from tunewright.procedures.results.experiments import Step
from tunewright.space import Config


@dataclass(frozen=True)
class Change:
    """What one thing is worth, or what one design loses, in the objective's units and on the training instances."""

    name: str
    size: float
    interval: tuple[float, float]
    blocks: int
    components: tuple[str, ...] = ()
    failures: tuple[int, int] = (0, 0)  # The blocks on which only the changed design failed, and only the other.


@dataclass(frozen=True, kw_only=True)
class Redesigned(Readable):
    """
    Attributes
    ----------
    best, baseline, verdict
        The chosen design with its tuned parameters, what it is judged against, and the result on unseen instances.
    proven
        For `simplify`, whether the verdict's interval rules out a loss beyond the margin. For `extend`, whether it
        shows a gain. It is False after ``confirm=0``.
    worths
        For each component, how much worse the design is without it than with it.
    """

    best: Config
    baseline: Config
    verdict: Verdict | None
    proven: bool
    response: str
    margin: float
    worths: list[Change]
    strategy: str
    budget: int
    runs: int
    free_runs: int
    confirmation_runs: int
    steps: list[Step] = field(repr=False)
    names: tuple[str, str] = field(repr=False)  # What `baseline` and `best` are called, since neither is the defaults.


@dataclass(frozen=True, kw_only=True)
class Simplified(Redesigned):
    """The answer of `Study.simplify`. See also `Redesigned`.

    Attributes
    ----------
    tested
        Those of `removed` that the verdict is about. The others are off in `baseline` too.
    sizes
        The loss, against the best design found, of the best that was measured at each size.
    gain
        How much better the best design found is than the defaults.
    defaults, fixable
        The loss when a parameter of `best` is put back to its default; and those for which, one at a time, it is
        shown to be within the margin.
    designs, usage
        Of the collective strategy: each execution's answer, and the percentage of them that use each component.
    """

    kept: list[str]
    removed: list[str]
    sizes: list[Change]
    gain: Change | None
    defaults: list[Change]
    fixable: list[str]
    designs: list[tuple[Config, float]] = field(repr=False)
    usage: dict[str, float]
    tested: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Extended(Redesigned):
    """The answer of `Study.extend`. See also `Redesigned`."""

    added: list[str]
    rejected: list[str]
