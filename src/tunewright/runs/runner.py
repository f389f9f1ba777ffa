"""The one place where runs are made: each once, on the present version of the target, and stored as it ends."""

from __future__ import annotations

import json
import os
import platform
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from tunewright.runs import spot_check
from tunewright.runs.instances import Instance
from tunewright.runs.limits import Limits
from tunewright.runs.outcome import Outcome
from tunewright.runs.pools import Execute, Pool
from tunewright.runs.progress import Display, Progress, Running
from tunewright.runs.store import Origin, Run, RunKey, Store, to_json
from tunewright.runs.targets import Target
from tunewright.runs.versions import Identity, changed_meanwhile
from tunewright.space import Config


class Runner:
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
        self._target, self._limits, self.store, self._pool, self._display = target, limits, store, pool, display
        self._host = platform.node()
        self._mutex = threading.Lock()
        self._has_run = False
        versions = store.versions()
        found = self.identity.find(versions)
        if versions and not found:
            changes = ", ".join(self.identity.differences(versions[0])[:5])
            display.announce(f"The target has changed ({changes}). Earlier runs are kept but not used.")
        self.version = found or store.add_version(self.identity.parts)
        self.identity.watch_only(self.version)
        self.stored = store.runs(self.version.id, limits)

    def verify(self, parameters: Sequence[str]) -> None:
        """Decide whether the stored runs can be trusted, and start a new version if not."""
        runs = [run for run in self.stored.values() if run.key[1] in self.instances]
        if self.stored and not any(run.outcome.ok for run in self.stored.values()):
            self._start_afresh("No stored run succeeded, so they are made again in case the cause is gone.")
        elif not self.version.noisy and (chosen := spot_check.choose(runs, self._target.responses)):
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

    def submit(self, key: RunKey, config: Config, origin: Origin) -> Callable[[], Run]:
        """Start a run unless it is stored, and return a way to wait for it. Ask only once for a run in progress."""
        if run := self.stored.get(key):
            self.progress.count(run.outcome)
            return lambda: run
        return self._pool.submit(partial(self._make, key, config, origin))

    def _make(self, key: RunKey, config: Config, origin: Origin, execute: Execute, worker: int) -> Run:
        circumstances = time.time(), f"{self._host}/{worker}", os.getloadavg()[0] if hasattr(os, "getloadavg") else None
        outcome = self._execute(key, config, execute, worker)
        run = self.stored[key] = self.store.add_run(self.version.id, key, outcome, origin, self._limits, circumstances)
        return run

    def _execute(self, key: RunKey, config: Config, execute: Execute, worker: int) -> Outcome:
        instance, seed = self.instances[key[1]], key[2]
        self.progress.start(worker, Running.now(config, instance.name, seed))
        outcome = execute(self._target.job(config, instance, seed))
        with self._mutex:
            self.progress.end(worker, outcome)
            if not self._has_run:
                self._has_run = True
                if outputs := self.identity.drop_outputs():
                    parts = {label: each for label, each in self.version.parts.items() if label not in outputs}
                    self.version = self.version._replace(parts=parts)
                    self.store.update_version(self.version)
            self.identity.check_unchanged()
            if instance.file and instance.file.changed():
                raise changed_meanwhile(f"the instance {instance.name}")
        return outcome

    def _repeat(self, parameters: Sequence[str], runs: Sequence[Run]) -> list[Outcome]:
        def as_first_given(run: Run) -> Config:
            """The store sorts the names, but a function may depend on their order."""
            config: Config = json.loads(run.key[0])
            return {name: config[name] for name in parameters if name in config} | config

        self.progress.begin("Spot check", len(runs))
        waits = [self._pool.submit(partial(self._execute, run.key, as_first_given(run))) for run in runs]
        outcomes = [wait() for wait in waits]
        self.progress.failures.clear()
        return outcomes

    def _start_afresh(self, reason: str) -> None:
        self._display.announce(reason)
        self.version, self.stored = self.store.add_version(self.version.parts), {}
