"""A real Dask cluster of separate processes, on the loopback interface."""

import json
import os

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, Security
from support import LINE, alive, bowl, posix_only, wait_until

import tunewright as tw

pytestmark = [posix_only, pytest.mark.xdist_group("dask")]

HANG = """
if os.path.exists("hang") and x == 0.9:
    open(f"pid-{subprocess.Popen(['sleep', '300']).pid}", "w").close()
    time.sleep(300)
"""


@pytest.fixture(scope="module")
def client():
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, silence_logs=50, **private) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_function_gives_the_same_answer_as_here_in_fewer_tasks_than_runs(client):
    instances = [np.full(20_000, at) for at in range(12)]  # Large enough to travel as tasks of their own.

    def target(config, instance, seed):
        return bowl(config, int(instance[0]), seed)

    before = client.cluster.scheduler.n_tasks
    study = tw.Study(target, LINE, instances, scheduler=client)
    assert study.tune(400, tuner="random") == tw.Study(target, LINE, instances).tune(400, tuner="random")
    assert client.cluster.scheduler.n_tasks - before < 400
    assert len({run["worker"].partition(".")[0] for run in study.runs()}) == 2
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_a_worker_killed_halfway_changes_nothing(client, project):
    project.create(HANG)
    expected = project.json("tune", "--store", project.folder / "local.db", "--no-report")
    project.write("hang", "")
    tuning = project.start("tune", "--scheduler", client.scheduler.address, "--json", "--no-report")
    wait_until(project.pids)
    (project.folder / "hang").unlink()
    stuck = project.pids()
    workers = set(client.run(os.getpid).values())
    for worker in {each.pid for pid in stuck for each in psutil.Process(pid).parents()} & workers:
        os.kill(worker, 9)
    out, err = tuning.communicate(timeout=100)
    assert json.loads(out) == expected, err
    assert project.sql("SELECT DISTINCT status FROM runs") == [("ok",)]
    wait_until(lambda: not any(map(alive, stuck)))
    client.wait_for_workers(2)


def test_a_timeout_acts_inside_the_worker(client, project):
    project.create(HANG, target='timeout = "4s"').write("hang", "")
    checked = project.study(scheduler=client).check()
    assert (checked.status, len(project.pids()), any(map(alive, project.pids()))) == ("timeout", 1, False)


@pytest.mark.parametrize("signal", [2, 9])
def test_runs_end_when_the_coordinator_does(client, project, signal):
    project.create(HANG, target='timeout = "none"').write("hang", "")
    tuning = project.start("tune", "--scheduler", client.scheduler.address)
    wait_until(project.pids)
    tuning.send_signal(signal)
    tuning.communicate(timeout=60)
    wait_until(lambda: not any(map(alive, project.pids())))
    assert project.sql("SELECT count(*) FROM runs WHERE status != 'ok'") == [(0,)]


def test_a_function_that_kills_its_process_is_a_crash_and_costs_no_worker(client):
    before = client.run(os.getpid)
    study = tw.Study(lambda c, i, s: os._exit(3) if c["x"] > 0.5 else 1, LINE, scheduler=client)
    assert study.compare({"a": {}, "b": {"x": 0.1}}, 4).verdict.baseline_failures == 2
    assert client.run(os.getpid) == before


def test_the_runs_of_a_batch_are_kept_when_a_later_one_stops_the_study(client, project):
    script = 'echo >> calls; [ $(wc -l < calls) -gt 40 ] && s=ABORT || s=SAT; echo "Result for SMAC: $s, 1, 1, 1, 1"'
    command = tw.Command(["sh", "-c", script], protocol="paramils")
    options = {"responses": {"cost": tw.Response()}, "cutoff": 1, "folder": project.folder, "scheduler": client}
    with pytest.raises(tw.TargetError, match="ABORT"):
        (study := tw.Study(command, LINE, **options)).tune(200, tuner="random")
    assert len(study.runs()) > 20


def test_a_lost_scheduler_is_named_and_nothing_is_blamed_on_the_target(project):
    project.create(HANG, target='timeout = "none"').write("hang", "")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, silence_logs=50) as cluster:
        tuning = project.start("tune", "--scheduler", cluster.scheduler_address)
        wait_until(project.pids)
    assert "connection to the scheduler was lost" in tuning.communicate(timeout=100)[1]
    assert project.sql("SELECT count(*) FROM runs WHERE status != 'ok'") == [(0,)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('system = "slrum", jobs = 1, memory = "1GB"', "did you mean 'slurm'"),
        ('system = "slurm", jobs = 1', "memory is missing"),
        ('system = "slurm", jobs = 1, memory = "1GB", security = false', "security is set by tunewright"),
        ('system = "oar", jobs = 1, memory = "1GB"', "oarsub was not found"),
    ],
)
def test_a_faulty_cluster_is_refused(project, table, cause):
    with pytest.raises(tw.InputError, match=cause):
        project.create(top=f"cluster = {{ {table} }}").study().tune()
    assert project.stored() == 0


QUEUE = {
    "sbatch": 'grep -q refused "$1" && { echo invalid partition >&2; exit 1; }; cp "$1" job-$$\n'
    'setsid sh job-$$ > log-$$ 2>&1 < /dev/null & touch pid-$!; echo "Submitted batch job $!"',
    "scancel": 'kill -TERM -"$1"',
}


@pytest.fixture
def queued(project):
    """A stand-in for Slurm's two commands, which runs each job on this machine."""
    for name, script in QUEUE.items():
        project.write(f"bin/{name}", f'#!/bin/sh\ncd "{project.folder}"\n{script}').chmod(0o755)
    project.options = {
        "env": os.environ | {"PATH": f"{project.folder}/bin:{os.environ['PATH']}", "HOME": str(project.folder.parent)}
    }
    project.table = (
        'system = "slurm", jobs = 2, memory = "1GB", host = "127.0.0.1", worker_extra_args = ["--host", "127.0.0.1"]'
    )
    return project


def test_jobs_answer_only_to_the_studys_keys_and_end_with_it(queued):
    waiting = "while not os.path.exists('go'): time.sleep(0.01)"
    queued.create(waiting, top=f"cluster = {{ {queued.table} }}", target='timeout = "none"')
    tuning = queued.start("tune", "--json", "--no-report", **queued.options)
    wait_until(queued.calls)
    processes = [
        psutil.Process(tuning.pid),
        *(c for pid in queued.pids() for p in [psutil.Process(pid)] for c in [p, *p.children()]),
    ]
    ports = [each.laddr for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.ip for each in ports} == {"127.0.0.1"}
    keys = list(queued.folder.parent.glob(".dask-jobqueue.*"))
    assert {each.stat().st_mode & 0o077 for each in keys} == {0}
    address = next(word for word in next(queued.folder.glob("job-*")).read_text().split() if "://" in word)
    for attempt, security in ((address, Security.temporary()), (address.replace("tls", "tcp"), None)):
        with pytest.raises(OSError, match=r"(?i)certificate|timed out|closed"):
            Client(attempt, security=security, timeout=1, set_as_default=False)
    queued.write("go", "")
    out, err = tuning.communicate(timeout=100)
    assert json.loads(out) == queued.json(
        "tune", "--scheduler", "local", "--store", queued.folder / "l.db", "--no-report"
    ), err
    wait_until(lambda: not any(map(alive, queued.pids())))
    assert (len(queued.pids()), any(each.exists() for each in keys)) == (2, False)


def test_a_job_that_the_queue_refuses_is_an_error(queued):
    queued.create(top=f'cluster = {{ {queued.table}, queue = "refused" }}')
    assert "invalid partition" in queued.run("tune", code=2, **queued.options).stderr
