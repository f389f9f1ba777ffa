"""What runs inside a Dask worker. It only supervises: targets run in our own processes, under their limits."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from distributed import Worker, get_worker

from tunewright.errors import TargetError
from tunewright.runs.execute import Job, Shared
from tunewright.runs.pools import Crew, Made
from tunewright.runs.worker_process import AbandonedError, Assignment, Packed

LONGEST_BATCH = 1.0
IDLE_SECONDS = 10.0
WATCH_SECONDS = 0.1

_mutex = threading.Lock()
_posts: dict[str, _Post] = {}


class Batch(NamedTuple):
    made: list[Made]
    error: TargetError | None = None


class _Post:
    """One study's processes on this worker. Dask cannot stop a task, so a thread watches for a cancelled one."""

    def __init__(self, study: str, assignment: Assignment, worker: Worker) -> None:
        self.crew, self.tasks, self.used = Crew(assignment, f"{os.getpid()}."), set[Any](), time.monotonic()
        threading.Thread(target=self._watch, args=(study, worker), daemon=True).start()

    def _watch(self, study: str, worker: Worker) -> None:
        while not self.crew.closing.wait(WATCH_SECONDS):
            with _mutex:
                states = [getattr(worker.state.tasks.get(key), "state", "cancelled") for key in self.tasks]
                is_idle = not states and time.monotonic() > self.used + IDLE_SECONDS
                if is_idle or "cancelled" in states or worker.status.name in ("closing", "closed"):
                    del _posts[study]
                    self.crew.closing.set()
        while self.tasks:
            time.sleep(WATCH_SECONDS)
        self.crew.close()


def run_batch(study: str, assignment: Assignment, jobs: Sequence[Job], shared: Mapping[str, bytes]) -> Batch:
    """Make the first of these runs, and more while they prove short. The coordinator sends the rest again."""
    worker, made = get_worker(), list[Made]()
    key = worker.get_current_task()
    with _mutex:
        post = _posts[study] = _posts.get(study) or _Post(study, assignment, worker)
        post.tasks.add(key)
    started = time.monotonic()
    try:
        with suppress(AbandonedError):
            for job in jobs:
                arguments = [Shared(e.key, Packed(shared[e.key])) if type(e) is Shared else e for e in job.arguments]
                made.append(post.crew.run(job._replace(arguments=arguments)))
                if time.monotonic() > started + LONGEST_BATCH:
                    break
    except TargetError as error:
        return Batch(made, error)
    finally:
        with _mutex:
            post.used = time.monotonic()
            post.tasks.remove(key)
    return Batch(made)
