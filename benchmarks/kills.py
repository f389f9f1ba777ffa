"""Kill the coordinator or a worker at random moments in every verb. Is anything lost, and is the answer the same?"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil

SOLVER = """BEGIN { srand(seed % 1000003 + 1e6 * (x + 2 * y + 3 * z) + kick + 2 * tabu)
print instance * (5 + 4 * (x - 0.3) ^ 2 + 2 * y - kick + 0.3 * rand()) }"""
STUDY = f"""workers = 2
budget = 400
[target]
command = "awk -v instance={{instance}} -v seed={{seed}} {{parameters}} -f solver.awk"
timeout = "20s"
[instances]
train = {list(range(1, 21))}
[parameters]
x = {{ real = [0, 1], default = 0.9, flag = "-v x={{}}" }}
y = {{ real = [0, 1], default = 0.5, flag = "-v y={{}}" }}
z = {{ real = [0, 1], default = 0.5, flag = "-v z={{}}" }}
kick = {{ component = true, default = false, flag = ["-v kick=0", "-v kick=1"] }}
tabu = {{ component = true, flag = ["-v tabu=0", "-v tabu=1"] }}
"""
VERBS = ["run --budget 700", "screen", "model", "tune", "simplify", "extend kick", "compare baseline x=0.3"]


def prepare(folder: Path) -> Path:
    folder.mkdir()
    (folder / "solver.awk").write_text(SOLVER)
    (folder / "study.toml").write_text(STUDY)
    return folder


def start(folder: Path, verb: str) -> subprocess.Popen[str]:
    name, *options = verb.split()
    command = [sys.executable, "-m", "tunewright", name, "study.toml", *options, "--json", "--no-report"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ask_store(folder: Path, statement: str) -> list[tuple[object, ...]]:
    address = f"{(folder / 'study.db').as_uri()}?mode=rw"  # There may be no store yet, and we must not make one.
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as store:
        return store.execute(statement).fetchall()
    return []


def answer(folder: Path, verb: str) -> tuple[object, list[tuple[object, ...]]]:
    out, err = (process := start(folder, verb)).communicate()
    assert process.returncode == 0, err
    return json.loads(out), sorted(ask_store(folder, "SELECT config, instance, seed, status, responses FROM runs"))


def victims(process: subprocess.Popen[str], kind: str) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        return [parent] if kind == "coordinator" else [c for c in parent.children() if "worker" in str(c.cmdline())]
    return []


def torment(kills: int, verb: str) -> Counter[str]:
    rng, made = random.Random(verb), Counter[str]()
    with tempfile.TemporaryDirectory() as root:
        unbroken = answer(prepare(Path(root, "unbroken")), verb)
        while made.total() < kills:
            folder = prepare(Path(root, str(rng.random())))
            for moment in sorted(rng.sample(range(len(unbroken[1])), min(10, kills - made.total()))):
                process, kind = start(folder, verb), rng.choice(["coordinator", "worker"])
                count = "SELECT count(*) FROM runs"
                while process.poll() is None and (ask_store(folder, count) or [(0,)])[0][0] < moment:
                    time.sleep(0.005)
                time.sleep(rng.random() / 50)
                before = set(ask_store(folder, "SELECT * FROM runs"))
                if process.poll() is None and (found := victims(process, kind)):
                    with suppress(psutil.NoSuchProcess):
                        rng.choice(found).kill()
                        made[kind] += 1
                    time.sleep(rng.random() / 4 * (kind == "worker"))
                process.kill()
                assert "Traceback" not in (err := process.communicate()[1]), err
                assert before <= set(ask_store(folder, "SELECT * FROM runs")), "a stored run was lost"
                assert not before or ask_store(folder, "PRAGMA integrity_check") == [("ok",)]
            assert answer(folder, verb) == unbroken, f"{verb} ended with other runs or another answer"
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=29, help="for each verb")
    with ProcessPoolExecutor() as pool:
        for verb, made in zip(VERBS, pool.map(partial(torment, parser.parse_args().kills), VERBS), strict=True):
            print(f"{verb}: the same runs and answer after killing {dict(made)}", flush=True)


if __name__ == "__main__":
    main()
