"""Driving a tuner so that its answer depends on the seed alone, not on the workers, their timing or an interruption.

The tuner may be `lookahead` trials ahead of its results, and gets them in the order of asking.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tunewright.errors import InputError, TunewrightError
from tunewright.procedures.bench.budgets import Allowance
from tunewright.procedures.bench.first_runs import FirstRuns
from tunewright.procedures.bench.setup import Bench
from tunewright.runs.questions import Leg
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config
from tunewright.tuners import Trial, Tuner

INCUMBENTS = 100
MOST_REPEATS_IN_A_ROW = 100_000
LARGEST_SEED = 2**31 - 1


class _Pending(NamedTuple):
    trial: Trial
    key: RunKey
    cap: float | None
    wait: Callable[[], Run] | None  # None for a trial that the tuner has had before.


class Stretch:
    """The life of one tuner: a whole leg, or a part of it if the tuner is built anew now and then."""

    def __init__(
        self, bench: Bench, question: int, leg: Leg, tuner: Tuner, allowance: Allowance | None, *, capping: bool
    ) -> None:
        self._bench, self._runner, self._question, self._leg = bench, bench.runner, question, leg
        self._tuner, self._allowance, self._capping = tuner, allowance, capping
        self._first_runs = FirstRuns(bench.runner, len(bench.split.train))
        self._pending = deque[_Pending]()
        self._repeats, self._on_record, self._has_time, self._is_cut_short = 0, True, True, False

    def follow(self, earlier: Sequence[Run], recorded: Mapping[int, RunKey], end: int) -> bool:
        """Go on from the `earlier` runs to position `end`. False if the tuner departs from the `recorded` ones."""
        self._recorded, self._asked = recorded, {(run.key, run.cap) for run in earlier}
        self._made = self._told = len(earlier)
        while True:
            if self._may_ask(end) and (trial := self._tuner.ask()) is not None:
                self._submit(trial)
            elif self._pending:
                self._tell(self._pending.popleft())
            else:
                break
        if self._on_record:
            self._first_runs.end()
            if not (self._has_time and self._made == end < self._leg.terms["budget"]):
                self._finish()
        return self._on_record

    def _may_ask(self, end: int) -> bool:
        if (allowance := self._allowance) and not self._is_cut_short:
            is_paid_for = allowance.budget.clock == "wall" and self._made in self._recorded
            self._has_time = is_paid_for or allowance.admits([each.cap for each in self._pending if each.wait])
        has_room = self._made < end and len(self._pending) < self._leg.terms["lookahead"]
        return self._on_record and self._has_time and has_room

    def _submit(self, trial: Trial) -> None:
        config, key, cap = self._admit(trial)
        if (key, cap) in self._asked or (key, None) in self._asked:
            self._pending.append(_Pending(trial, key, cap, None))
            self._repeats += 1
            if self._repeats > MOST_REPEATS_IN_A_ROW + self._leg.terms["budget"]:
                raise TunewrightError("the tuner asks only for runs that it has had; it must return None to end")
        elif self._recorded.get(self._made, key) != key:
            self._on_record = False
        else:
            origin = Origin(self._question, self._leg.id, self._made)
            if self._allowance and (stop := self._allowance.last_stop):
                cap = min(cap or math.inf, self._on_grid(stop, math.floor))
            if self._made not in self._recorded and (stored := self._runner.find(key, cap)):
                self._bench.questions.add_reuse(origin, stored.id)
            self._pending.append(_Pending(trial, key, cap, self._runner.submit(key, config, origin, cap)))
            self._asked.add((key, cap))
            self._made, self._repeats = self._made + 1, 0

    def _tell(self, pending: _Pending) -> None:
        trial, key, cap, wait = pending
        run = wait() if wait else self._runner.find(key, cap)
        assert run
        self._first_runs.see(run)
        cost = self._bench.cost(run)
        # A stored run may say more than the cap would have, but the tuner must see what it saw the first time.
        if trial.cap and (cost >= trial.cap - 1e-9 if run.cap else cap and run.outcome.ok and cost > trial.cap):
            self._tuner.tell(trial, trial.cap)
        elif run.cap:  # By the end of the budget.
            self._has_time, self._is_cut_short = False, True
        else:
            self._tuner.tell(trial, cost)
        if wait:
            self._count(run)

    def _count(self, run: Run) -> None:
        self._told += 1
        terms = self._leg.terms
        if allowance := self._allowance:
            allowance.charge(run.outcome)
            if allowance.budget.clock == "wall" and allowance.elapsed > terms.get("elapsed", 0) + 1:
                terms["elapsed"] = allowance.elapsed
                self._bench.questions.set_terms(self._leg.id, terms)
        if self._told % max(terms["budget"] // INCUMBENTS, 1) == 0:
            self._note_incumbent()

    def _finish(self) -> None:
        tuner = self._tuner
        getattr(tuner, "conclude", lambda: None)()
        self._note_incumbent(final=True)
        extras = {name: getattr(tuner, name)() for name in ("alternatives", "relevance") if hasattr(tuner, name)}
        if self._allowance:
            extras |= {"made": self._told, "out_of_time": not self._has_time, "elapsed": self._allowance.elapsed}
        self._bench.questions.set_terms(self._leg.id, self._leg.terms | extras)
        self._bench.questions.finish_leg(self._leg.id)

    def _admit(self, trial: Trial) -> tuple[Config, RunKey, float | None]:
        """A user's tuner is held to the same rules as ours."""
        setup = self._bench.setup
        try:
            config, (instance, seed), cap = setup.space.validate(trial.config), trial.block, trial.cap
        except InputError as error:
            raise InputError(f"the tuner asked for an invalid configuration: {error}") from None
        if not (
            0 <= instance < len(self._bench.split.train) and 0 < seed <= LARGEST_SEED and self._bench.split.shows(seed)
        ):
            raise InputError(f"the tuner asked for {trial.block}, which is not one that problem.block gives")
        if cap is not None and not (self._capping and 0 < cap < math.inf):
            raise InputError(f"the tuner asked for a cap of {cap}; a cap is positive, and needs capping = true")
        key = self._runner.key(config, self._bench.split.train[instance], int(seed))
        cap = cap and self._on_grid(cap, math.ceil)
        return config, key, cap if cap and cap < (setup.limits.cutoff or math.inf) else None

    def _on_grid(self, seconds: float, whole: Callable[[float], int]) -> float:
        """Rounded once, so that the target, the judging and the store all have the same cap."""
        scale: int = 10**self._bench.setup.target.cap_digits
        return max(whole(round(seconds * scale, 7)), 1) / scale

    def _note_incumbent(self, *, final: bool = False) -> None:
        try:
            best = self._bench.setup.space.validate(self._tuner.best())
        except InputError as error:
            raise InputError(f"the tuner's best configuration is invalid: {error}") from None
        if final or best != self._runner.progress.best:
            self._runner.progress.best = best
            self._bench.questions.set_incumbent(self._question, self._told, best, final=final)
