"""Tuning for those who run the target themselves."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Self

from tunewright.errors import InputError
from tunewright.procedures.results.basic import Tuned
from tunewright.runs.desk import Desk, Slip
from tunewright.runs.outcome import Outcome, Status, UnusableResultError
from tunewright.runs.responses import returned_values
from tunewright.space import Config, Space
from tunewright.study import Study

NOT_OURS = ("timeout", "memory", "scheduler")


@dataclass(frozen=True)
class Request:
    """A run to make. If there is a `cutoff`, stop it after so many seconds and tell the time that it had then."""

    config: Config
    instance: Any = field(compare=False)
    seed: int
    cutoff: float | None
    instance_key: str = field(repr=False)


class AskTell:
    """`Study.tune` turned inside out: it makes the same requests and reaches the same answer, verdict included.

    Several requests may be outstanding, and be told in any order. With a `store`, a new AskTell carries on, and
    accepts the results of requests that an earlier one gave out.

    Parameters
    ----------
    version
        Names the present state of your target. Stored runs of another version are not used.
    options
        As for `Study`: ``budget`` is needed. ``workers`` says how many runs you make at once.

    Examples
    --------
    >>> from tunewright import Real
    >>> tuning = AskTell(Space({"x": Real(0, 10, default=8)}), range(1, 31), budget=100)
    >>> for run in tuning:
    ...     tuning.tell(run, run.instance * (1 + (run.config["x"] - 2) ** 2))
    >>> round(tuning.result.best["x"]), tuning.result.verdict.outcome
    (2, 'better')
    """

    def __init__(self, space: Space, instances: Iterable[Any] | None = None, *, version: str = "", **options: Any):
        if refused := [name for name in NOT_OURS if options.get(name) is not None]:
            raise InputError(f"{refused[0]} is about making runs, which is for you to do here")
        if any(getattr(each, "measure", None) for each in (options.get("responses") or {}).values()):
            raise InputError("tunewright cannot measure a run that you make; tell it the time as a plain response")
        self._desk, self._asked = Desk(), dict[int, float]()
        self.study = Study(
            _Elsewhere(version), space, instances, **{"progress": False, **options, "scheduler": self._desk}
        )
        self._responses = options.get("responses") or {}
        self._desk.begin(self.study.tune)
        self._closer = weakref.finalize(self, self._desk.abandon)

    def ask(self) -> Request | None:
        """The next run. None if the tuning is `done`, or needs outstanding results first."""
        if slip := next((each for each in self._desk.slips if id(each) not in self._asked), None):
            self._asked[id(slip)] = time.perf_counter()
            return _request(slip)
        return None

    def tell(self, request: Request, result: Any, *, seconds: float | None = None) -> None:
        """`result` is a number or a dict of them. `seconds` is its time, by default the time since it was asked for."""
        try:
            outcome = Outcome(Status.OK, returned_values(result, self._responses), 0.0, None)
        except UnusableResultError as error:
            if error.status is Status.NO_OUTPUT:
                raise InputError(f"{error}; for a run that failed, call fail") from None
            outcome = Outcome(error.status, {}, 0.0, None, str(error))
        self._deliver(request, outcome, seconds)

    def fail(self, request: Request, reason: object = "", *, seconds: float | None = None) -> None:
        """Record that the run gave no result."""
        self._deliver(request, Outcome(Status.CRASH, {}, 0.0, None, str(reason)[:200]), seconds)

    @property
    def done(self) -> bool:
        return self._desk.answer.done()

    @property
    def result(self) -> Tuned:
        if not self.done or self._desk.answer.exception():
            raise InputError("the tuning is not done; study.status().best has the best configuration so far")
        tuned: Tuned = self._desk.answer.result()
        return tuned

    def close(self) -> None:
        """Free the store before the end. What was told is kept."""
        self._closer()

    def __iter__(self) -> Iterator[Request]:
        """Requests until `ask` gives None."""
        while request := self.ask():
            yield request

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _deliver(self, request: Request, outcome: Outcome, seconds: float | None) -> None:
        slip = next((each for each in self._desk.slips if _request(each) == request), None)
        if slip is None:
            raise InputError(f"{request} is not outstanding: it was told already, changed, or is of another tuning")
        if seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise InputError(f"seconds = {seconds!r}; expected a number that is not negative")
        waited = time.perf_counter() - self._asked.pop(id(slip), time.perf_counter())
        self._desk.deliver(slip, outcome._replace(wall=waited if seconds is None else float(seconds)))


def _request(slip: Slip) -> Request:
    config, instance, seed, *_ = slip.job.arguments
    return Request(dict(config), instance.value, seed, slip.job.cutoff, instance.key)


@dataclass(frozen=True)
class _Elsewhere:
    """Stands for the target in the store."""

    version: str
    can_repeat = False

    def __call__(self, config: Config, instance: Any, seed: int, cutoff: float | None = None) -> float:
        raise NotImplementedError
