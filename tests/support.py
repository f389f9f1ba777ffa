"""A study folder with a real solver script, and ways to run the real command line on it."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, suppress

import psutil
import pytest

import tunewright as tw

posix_only = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals or sh")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses a Linux facility")

LINE = tw.Space({"x": tw.Real(0, 1, default=0.9)})
PLANE = tw.Space({"x": tw.Real(0, 1, default=0.9), "y": tw.Real(0, 1, default=0.9)})

SOLVER = """\
import os, random, subprocess, sys, time
instance, seed, x = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
with open("calls.log", "a") as log:
    log.write(f"{{os.getpid()}} {{instance}} {{seed}} {{x}}\\n")
cost = 1 + (x - 0.3) ** 2 + 0.02 * random.Random(f"{{seed}} {{x}}").random()
{body}
print("cost", cost)
"""

STUDY = """\
budget = 20
tuner = "random"
{top}
[target]
command = "{{python}} -S solver.py {{instance}} {{seed}} {{x}}"
{target}
[instances]
train = {train}
[parameters]
x = {{ real = [0, 1], default = 0.9 }}
{more}
"""


def bowl(config, instance, seed):
    """Lowest at x = 0.3, on instances of different scales, with noise that the seed fixes."""
    return (1 + instance) * (1 + (config["x"] - 0.3) ** 2 + 0.02 * random.Random(f"{seed} {config}").random())


class Recorded:
    def __init__(self, function=bowl):
        self.function, self.calls = function, []

    def __call__(self, config, instance, seed):
        self.calls.append((tuple(config.items()), instance, seed))
        return self.function(config, instance, seed)


class Interrupting(Recorded):
    """Ctrl-C comes at the end of each of these calls."""

    def __init__(self, *moments, function=bowl):
        super().__init__(function)
        self.moments = moments

    def __call__(self, config, instance, seed):
        cost = super().__call__(config, instance, seed)
        if len(self.calls) in self.moments:
            raise KeyboardInterrupt
        return cost


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "study.toml"
        self.store = folder / "study.db"
        self._started = []
        folder.mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def solver(self, body=""):
        self.write("solver.py", SOLVER.format(body=textwrap.dedent(body)))

    def create(self, body="", *, top="", target='timeout = "20s"', train=str(list(range(12))), more=""):
        self.solver(body)
        self.write("study.toml", STUDY.format(top=top, target=target, train=train, more=more))
        return self

    def study(self, **overrides):
        return tw.Study.read(self.path, **overrides)

    def start(self, verb, *options, **popen):
        arguments = [sys.executable, "-m", "tunewright", verb, str(self.path), *map(str, options)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self._started.append(subprocess.Popen(arguments, cwd=self.folder.parent, **pipes | popen))
        return self._started[-1]

    def run(self, verb, *options, code=0, **popen):
        process = self.start(verb, *options, **popen)
        out, err = process.communicate(timeout=120)
        assert process.returncode == code, err
        assert "Traceback" not in err or code == 1
        return subprocess.CompletedProcess(process.args, code, out, err)

    def json(self, verb, *options):
        return json.loads(self.run(verb, *options, "--json").stdout)

    def calls(self):
        log = self.folder / "calls.log"
        return log.read_text().splitlines() if log.exists() else []

    def sql(self, statement):
        with closing(sqlite3.connect(self.store)) as connection, connection:
            return connection.execute(statement).fetchall()

    def stored(self):
        with suppress(sqlite3.OperationalError):
            return self.sql("SELECT count(*) FROM runs")[0][0] if self.store.exists() else 0
        return 0

    def pids(self):
        """The process ids that a solver noted in files named pid-*."""
        return [int(path.name.removeprefix("pid-")) for path in self.folder.glob("pid-*")]

    def end_processes(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()


def tunewright(*arguments, folder, code=0):
    command = [sys.executable, "-m", "tunewright", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == code, done.stderr
    return done


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def chance(*keys):
    return random.Random(repr(keys)).random()
