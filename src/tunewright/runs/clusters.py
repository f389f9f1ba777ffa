"""Clusters: a Dask scheduler that is already running, or jobs that we submit to a queue."""

from __future__ import annotations

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tunewright.errors import InputError, TunewrightError, suggest, whole
from tunewright.runs.desk import Desk
from tunewright.runs.execute import Executor
from tunewright.runs.limits import Limits
from tunewright.runs.pools import Pool, Site
from tunewright.runs.progress import Display

if TYPE_CHECKING:
    from tunewright.runs.dask_pool import Connection

SYSTEMS = {name.lower(): f"{name}Cluster" for name in ("SLURM", "PBS", "SGE", "LSF", "OAR", "Moab", "HTCondor")}
# These decide who may connect, or how a job's cores become workers.
OURS = ("security", "protocol", "scheduler_options", "processes", "n_workers", "nanny", "asynchronous")
CONNECT_SECONDS = 15
MOST_JOBS = 10_000


class Cluster:
    """Jobs to submit to a queue. They end when the question is answered, and one that ends early is replaced.

    Parameters
    ----------
    system
        "slurm", "pbs", "sge", "lsf", "oar", "moab" or "htcondor".
    jobs, cores, memory
        How many jobs; and for each, how many runs it makes at once and the memory that it asks for, such as "8GB".
    host
        The address on which this machine listens for them.
    options
        Passed to dask-jobqueue, such as ``walltime``, ``queue``, ``account`` and ``job_script_prologue``.
    """

    def __init__(
        self, system: str, *, jobs: int, cores: int = 1, memory: str, host: str | None = None, **options: Any
    ) -> None:
        if not isinstance(system, str) or system.lower() not in SYSTEMS:
            raise InputError(f"system = {system!r}; {suggest(system, SYSTEMS)}")
        if refused := [name for name in OURS if name in options]:
            raise InputError(f"{refused[0]} is set by tunewright; to choose it, start a scheduler and give its address")
        self.system, self.jobs, self.host = system.lower(), whole("jobs", jobs, 1, MOST_JOBS), host
        self.options = {"cores": whole("cores", cores, 1, 1024), "memory": memory, **options}

    def pool(self, executor: Executor, limits: Limits, workers: int, display: Display) -> Pool:
        return _pool(self._connect, executor, limits, self.jobs * self.options["cores"], display)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        import dask
        import dask_jobqueue
        from distributed import Client

        from tunewright.runs.dask_pool import Connection

        kind = getattr(dask_jobqueue, SYSTEMS[self.system])
        if not shutil.which(program := kind.job_cls.submit_command.split()[0]):
            raise InputError(f"{program} was not found, so no job can be submitted; to run here, use --scheduler local")
        options = self._settings()
        with ExitStack() as stack:
            try:
                # Dask's web pages ask for no password, so they are not served at all.
                with dask.config.set({"distributed.scheduler.http.routes": []}):
                    stack.callback(_close, cluster := kind(**options))
                cluster.sync(_submit, cluster, self.jobs)
            except (ValueError, TypeError, RuntimeError, OSError) as error:
                reason = str(error).partition(" Very likely")[0].rpartition("stderr:")[2].strip()
                raise InputError(f"the jobs cannot be submitted to {self.system}: {reason}") from None
            client = stack.enter_context(Client(cluster, set_as_default=False))
            advice = f"If the jobs start and end at once, their logs are in {options['log_directory']}."
            yield Connection(client, partial(cluster.scale, self.jobs), advice)

    def _settings(self) -> dict[str, Any]:
        import dask

        def given(name: str) -> Any:
            return self.options.get(name) or dask.config.get(f"jobqueue.{self.system}.{name}", None)

        no_pages = "export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'"
        ours = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--preload", "tunewright.runs.job_watch"]
        address = {"host": self.host} if self.host else {}
        return self.options | {
            "security": True,  # Mutual TLS, with keys that are made for this study and readable only by its user.
            "shared_temp_directory": given("shared_temp_directory") or "~",
            "scheduler_options": {"dashboard": False, "dashboard_address": "127.0.0.1:0", **address},
            "processes": 1,
            "nanny": False,
            "python": given("python") or shlex.quote(sys.executable),
            "job_name": self.options.get("job_name", "tunewright"),
            "log_directory": given("log_directory") or "tunewright-jobs",
            "job_script_prologue": [*_listed(given("job_script_prologue")), no_pages],
            "job_extra_directives": _listed(given("job_extra_directives")),
            "worker_extra_args": [*_listed(given("worker_extra_args")), *ours],
        }


class Scheduler:
    """A running Dask cluster, by its address or by a Client. It is left running."""

    def __init__(self, given: Any) -> None:
        self._given = given

    def pool(self, executor: Executor, limits: Limits, workers: int, display: Display) -> Pool:
        return _pool(self._connect, executor, limits, workers, display)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        from distributed import Client

        from tunewright.runs.dask_pool import Connection

        if not isinstance(self._given, str):
            yield Connection(self._given)
            return
        try:
            client = Client(self._given, timeout=CONNECT_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"scheduler = {self._given!r} cannot be used: {error}") from None
        except OSError as error:
            raise TunewrightError(f"no Dask scheduler answers at {self._given}: {error}") from None
        with client:
            yield Connection(client)


def site_of(scheduler: Any) -> Site | None:
    if scheduler is None or scheduler == "local":
        return None
    if isinstance(scheduler, Cluster | Desk):
        return scheduler
    if not (isinstance(scheduler, str) and ":" in scheduler) and not hasattr(scheduler, "nthreads"):
        raise InputError(
            f'scheduler = {scheduler!r}; expected an address such as "tcp://node1:8786", "local", a Dask Client or a '
            "tunewright.Cluster"
        )
    return Scheduler(scheduler)


def _pool(connect: Any, executor: Executor, limits: Limits, least: int, display: Display) -> Pool:
    if not find_spec("distributed") or not find_spec("dask_jobqueue"):
        raise InputError('a cluster needs the cluster extra; install tunewright as in: pip install ".[cluster]"')
    from tunewright.runs.dask_pool import DaskWorkers

    return DaskWorkers(connect, executor, limits, least, display)


async def _submit(cluster: Any, jobs: int) -> None:
    """`scale` would only log that the queue refused a job."""
    for _ in range(jobs):
        cluster.worker_spec.update(cluster.new_worker_spec())
    await cluster


def _close(cluster: Any) -> None:
    with suppress(AssertionError):  # Having cancelled the jobs, Dask asserts that each of them had started.
        cluster.close()


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []
