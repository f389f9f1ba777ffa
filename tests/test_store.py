import os
import shutil
import sqlite3
import subprocess
import sys
from collections import namedtuple
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support import LINE, bowl, linux_only, posix_only, wait_until

import tunewright as tw
from tunewright.procedures.history import RESULTS
from tunewright.report.sections import TITLES

FUNCTION_STUDY = """
    budget = 3000
    tuner = "random"
    confirm = 0
    [target]
    function = "quick:solve"
    [parameters]
    x = { real = [0, 1] }
"""


@pytest.fixture
def quick(project):
    project.write("quick.py", "def solve(config, instance, seed): return config['x'] + seed % 7")
    project.write("study.toml", FUNCTION_STUDY)
    return project


def test_at_rest_the_store_is_one_file_with_a_format_version(quick):
    quick.study().tune(10)
    copy = shutil.copy(quick.store, quick.folder.parent / "copy.db")
    assert quick.sql("PRAGMA user_version") == [(1,)]
    assert quick.sql("PRAGMA journal_mode") == [("delete",)]
    assert len(quick.study(store=copy).runs()) == 10


def test_a_second_writer_is_refused_while_readers_are_served(project):
    project.create("while len(open('calls.log').readlines()) > 3 and not os.path.exists('go'): time.sleep(0.01)")
    first = project.start("tune", "--confirm", 0)
    wait_until(lambda: project.stored() == 3)
    assert "in use by another command" in project.run("compare", "x=0.1", code=1).stderr
    status = project.json("status")
    assert (status["running"], status["runs"], status["questions"][0]["state"]) == (True, 3, "running")
    assert len(project.json("export")) == 3
    project.write("go", "")
    first.communicate(timeout=60)
    assert (first.returncode, project.stored(), project.json("status")["running"]) == (0, 20, False)


def test_commands_that_race_for_a_new_store_do_not_corrupt_it(quick):
    racers = [quick.start("tune") for _ in range(4)]
    errors = [each.communicate(timeout=60)[1] for each in racers]
    assert all(each.returncode == 0 or "in use" in error for each, error in zip(racers, errors, strict=True)), errors
    assert quick.sql("PRAGMA integrity_check") == [("ok",)]
    assert quick.stored() == 3000


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
def test_a_file_size_limit_gives_a_clear_error_and_loses_nothing(quick, workers):
    import resource

    quick.study().tune(100)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))  # noqa: E731
    assert "the disk is full" in quick.run("tune", "--workers", workers, code=1, preexec_fn=limit).stderr
    assert 100 < quick.stored() < 3000
    assert quick.json("tune")["runs"] == quick.stored() == 3000


@linux_only
def test_a_really_full_disk_gives_a_clear_error_and_the_same_answer_later(quick):
    (disk := quick.folder / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, 'mount -t tmpfs none "$0"', disk]).returncode:
        pytest.skip("this machine cannot mount a small file system")
    script = """
        mount -t tmpfs -o size=400k none disk
        "$0" -m tunewright tune study.toml --store disk/runs.db; echo "exit $?"
        "$0" -m tunewright status study.toml --store disk/runs.db
        mount -o remount,size=50m disk
        "$0" -m tunewright tune study.toml --store disk/runs.db --json
    """
    result = subprocess.run([*private, script, sys.executable], cwd=quick.folder, capture_output=True, text=True)
    assert "the disk is full. What was stored is safe" in result.stderr
    assert result.stdout.startswith("exit 1\n")
    assert "interrupted" in result.stdout
    assert "are stored" in result.stderr
    assert result.stdout.endswith(quick.run("tune", "--json").stdout)


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE trials (id)")


def newer(path):
    tw.Study(bowl, LINE, [1], store=path).tune(2, tuner="random", confirm=0)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")


def truncated(path):
    tw.Study(bowl, LINE, [1], store=path).tune(500, tuner="random", confirm=0)
    os.truncate(path, path.stat().st_size // 2)


def nicked(path):
    """SQLite fills a last page that is cut short with zeros, and notices nothing."""
    tw.Study(bowl, LINE, [1], store=path).tune(100, tuner="random", confirm=0)
    os.truncate(path, path.stat().st_size - 100)


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda path: path.write_text("my notes\n" * 50), "not a tunewright store"),
        (foreign, "not a tunewright store"),
        (newer, "has format 2"),
        (truncated, "damaged or cut short"),
        (nicked, "damaged or cut short"),
    ],
)
def test_a_file_that_we_cannot_use_is_named_and_left_alone(tmp_path, prepare, cause):
    prepare(path := tmp_path / "runs.db")
    before = path.read_bytes()
    study = tw.Study(bowl, LINE, [1], store=path)
    for question in (study.status, lambda: study.tune(5)):
        with pytest.raises(tw.StoreError, match=cause):
            question()
    assert path.read_bytes() == before


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(tw.StoreError, match="folder is missing"):
        tw.Study(bowl, LINE, [1], store=tmp_path / "absent" / "runs.db").tune(5)


def test_looking_creates_no_store(project):
    assert project.create().study().status().runs == 0
    assert project.study().check().ok
    assert not project.store.exists()


def test_a_store_of_format_1_opens_whole_and_takes_new_questions(project):
    """The figures are those of the release that wrote it. Never write that store again: migrate it."""
    stores = Path(__file__).with_name("stores")
    shutil.copytree(stores, project.folder, dirs_exist_ok=True)
    shutil.copy(stores / "format-1.sqlite", project.store)
    study = project.study()
    runs, questions = study.runs(), study.status().questions
    assert (len(runs), sum(run["status"] != "ok" for run in runs)) == (347, 10)
    assert sum(run.get("cost") or 0 for run in runs) == pytest.approx(1418.251482)
    assert {each.verb for each in questions if each.state == "answered"} == set(RESULTS)
    assert questions[-1].best == {"x": 0.27408, "y": 0.0, "kick": True}
    page = study.report().read_text(encoding="utf-8")
    assert all(f"<h2>{title}</h2>" in page for title in TITLES.values())
    assert "from -3.395 to -3.202" in page
    assert study.tune(10, tuner="random", confirm=0).runs == 10
    assert study.runs()[:347] == runs


def test_on_a_network_file_system_the_store_has_no_shared_memory(tmp_path, monkeypatch):
    mount = namedtuple("mount", "mountpoint fstype opts")
    mounts = [mount("/", "ext4", "rw"), mount(str(tmp_path), "nfs4", "rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)

    def target(config, instance, seed):
        with closing(sqlite3.connect(tmp_path / "runs.db")) as reader:
            stored = reader.execute("SELECT count(*) FROM runs").fetchone()[0]
        return {"stored": stored, "logs": len(list(tmp_path.glob("*-shm")) + list(tmp_path.glob("*-wal")))}

    study = tw.Study(target, LINE, store=tmp_path / "runs.db")
    study.tune(5, tuner="random", confirm=0)
    assert [(run["stored"], run["logs"]) for run in study.runs()] == [(at, 0) for at in range(5)]
