"""Our own cost per run with the store on, and how long --help takes.

Each figure is the whole time of `tune`, start-up of workers included, divided by its runs. The target's own time is
not subtracted; "bare" is the same command started by a plain subprocess.run, in the same minute.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tunewright as tw

SPACE = tw.Space(
    {f"x{i}": tw.Real(0, 1) for i in range(4)}
    | {"size": tw.Integer(2, 200, log=True), "rule": tw.Choice(["a", "b", "c"]), "restarts": tw.Component()}
    | {"stall": tw.Integer(10, 1000, when="restarts")}
)
TRUE = shutil.which("true") or "true"


def empty(config: dict[str, Any], instance: int, seed: int) -> float:
    return 1.0


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def cost_per_run(runs: int, tuner: str, target: Any, **options: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        study = tw.Study(target, SPACE, range(100), store=Path(folder, "runs.db"), progress=False, **options)
        return 1e3 * seconds(lambda: study.tune(runs, tuner=tuner, confirm=0)) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--tuner", default="random")
    options = parser.parse_args()
    command = tw.Command([TRUE, "{instance}", "{seed}", "{parameters}"])
    timed = {"time": tw.Response(measure="wall")}
    cost_per_run(50, options.tuner, empty)  # Imports are paid once in a process, not for each run.
    print("ms a run   function   in a worker   command   bare   command/bare")
    for runs in options.runs:
        function = cost_per_run(runs, options.tuner, empty)
        in_worker = cost_per_run(runs, options.tuner, empty, timeout=10)
        ours = cost_per_run(runs, options.tuner, command, timeout=10, responses=timed)
        bare = seconds(lambda: [subprocess.run([TRUE], capture_output=True) for _ in range(1000)])
        print(f"{runs:8,} {function:10.3f} {in_worker:13.3f} {ours:9.3f} {bare:6.3f} {ours / bare:14.2f}", flush=True)
    helping = [sys.executable, "-m", "tunewright", "--help"]
    times = [seconds(lambda: subprocess.run(helping, capture_output=True, check=True)) for _ in range(11)]
    print(f"--help: {statistics.median(times):.3f} s, the median of {len(times)}")


if __name__ == "__main__":
    main()
