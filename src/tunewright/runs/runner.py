"""The one place where runs are made: each once, on the present version of the target, and stored as it ends."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from tunewright.runs import spot_check
from tunewright.runs.instances import Instance
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome, Status
from tunewright.runs.pools import Made, Pool
from tunewright.runs.progress import Display, Progress
from tunewright.runs.store import Origin, Run, RunKey, Store, to_json
from tunewright.runs.targets import Target
from tunewright.runs.versions import Identity, changed_meanwhile
from tunewright.space import Config

T = TypeVar("T")


class Runner:
    """`stored` holds the finished runs. A capped one is only a lower bound, so it is kept apart, in `capped`."""

    def __init__(
        self,
        target: Target,
        identity: Identity,
        instances: Sequence[Instance],
        limits: Limits,
        store: Store,
        pool: Pool,
        display: Display,
    ) -> None:
        self.progress = Progress()
        self.identity = identity
        self.ids = store.register(instances)
        self.instances = {self.ids[each.key]: each for each in instances}
        self._target, self._limits, self.store, self.pool, self._display = target, limits, store, pool, display
        self._mutex = threading.Lock()
        self._has_run = False
        versions = store.versions()
        found = self.identity.find(versions)
        if versions and not found:
            changes = ", ".join(self.identity.differences(versions[0])[:5])
            display.announce(f"The target has changed ({changes}). Earlier runs are kept but not used.")
        self.version = found or store.add_version(self.identity.parts)
        self.identity.watch_only(self.version)
        self.stored: dict[RunKey, Run] = {}
        self.capped: dict[RunKey, list[Run]] = {}
        for run in store.runs(self.version.id, limits):
            self._keep(run)

    def verify(self, parameters: Sequence[str]) -> None:
        """Decide whether the stored runs can be trusted, and start a new version if not."""
        runs = [run for run in self.stored.values() if run.instance in self.instances]
        can_check = self._target.can_repeat and not self.version.noisy
        if self.stored and not any(run.outcome.ok for run in self.stored.values()):
            self._start_afresh("No stored run succeeded, so they are made again in case the cause is gone.")
        elif can_check and (chosen := spot_check.choose(runs, self._target.responses)):
            self._display.announce(f"Repeating {len(chosen)} of the stored runs to check that the target is unchanged.")
            finding = spot_check.spot_check(chosen, self._target.responses, partial(self._repeat, parameters))
            if finding is spot_check.Finding.CHANGED:
                self._start_afresh(
                    "The target now gives other results. Earlier runs are kept but not used. (If a response is a "
                    "time that the target reports, declare it with repeats = false.)"
                )
            elif finding is spot_check.Finding.NOISY:
                self._display.announce("Its results vary by themselves, so only its files can show a change.")
                self.version = self.version._replace(noisy=True)
                self.store.update_version(self.version)

    def key(self, config: Config, instance: Instance, seed: int) -> RunKey:
        return to_json(config), self.ids[instance.key], seed

    def find(self, key: RunKey, cap: float | None = None) -> Run | None:
        """A stored run that tells as much as a new one under this cap would."""
        bounds = (run for run in self.capped.get(key, ()) if cap and run.cutoff and run.cutoff >= cap)
        return (cap and next(bounds, None)) or self.stored.get(key)

    def submit(self, key: RunKey, config: Config, origin: Origin, cap: float | None = None) -> Callable[[], Run]:
        """Start a run unless it is stored, and return a way to wait for it. Ask only once for a run in progress."""
        if run := self.find(key, cap):
            self.progress.count(run.outcome)
            return lambda: run
        cutoff = cap or self._limits.cutoff

        def store(made: Made) -> Run:
            return self._keep(self.store.add_run(self.version.id, key, made, origin, self._limits, cutoff))

        return self._start(key, config, cutoff, store)

    def _keep(self, run: Run) -> Run:
        if run.outcome.status is Status.CAPPED:
            self.capped.setdefault(run.key, []).append(run)
        else:
            self.stored[run.key] = run
        return run

    def _start(self, key: RunKey, config: Config, cutoff: float | None, then: Callable[[Made], T]) -> Callable[[], T]:
        instance, seed = self.instances[key[1]], key[2]

        def ended(made: Made) -> T:
            made = Made(self._limits.judge(made.outcome, cutoff), *made[1:])
            with self._mutex:
                self.progress.end(key, made.outcome)
                self._check_unchanged(instance)
            return then(made)

        began = partial(self.progress.start, key, config, instance.name, seed)
        return self.pool.submit(self._target.job(config, instance, seed, cutoff), began, ended)

    def _check_unchanged(self, instance: Instance) -> None:
        if not self._has_run:
            self._has_run = True
            if outputs := self.identity.drop_outputs():
                parts = {label: each for label, each in self.version.parts.items() if label not in outputs}
                self.version = self.version._replace(parts=parts)
                self.store.update_version(self.version)
        self.identity.check_unchanged()
        for file in instance.files:
            if file.changed():
                raise changed_meanwhile(f"the instance {instance.name}")

    def _repeat(self, parameters: Sequence[str], runs: Sequence[Run]) -> list[Outcome]:
        def as_first_given(run: Run) -> Config:
            """The store sorts the names, but a function may depend on their order."""
            config: Config = json.loads(run.setting)
            return {name: config[name] for name in parameters if name in config} | config

        self.progress.begin("Spot check", len(runs))
        waits = [self._start(run.key, as_first_given(run), self._limits.cutoff, lambda made: made) for run in runs]
        outcomes = [wait().outcome for wait in waits]
        self.progress.failures.clear()
        return outcomes

    def _start_afresh(self, reason: str) -> None:
        self._display.announce(reason)
        self.version, self.stored, self.capped = self.store.add_version(self.version.parts), {}, {}
