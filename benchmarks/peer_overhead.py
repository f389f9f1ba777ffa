"""Our cost per run with the store on, beside Optuna's TPE in memory and irace with an R function, in one go.

It needs what quality.py needs. Each size of `auto` runs in a new process, so that its peak memory is its own.
"""

import argparse
import itertools
import random
import resource
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import peers
from overhead import SPACE, seconds

import tunewright as tw

INSTANCES = 100


def cheap(config: dict[str, Any], instance: int, seed: int) -> float:
    return config["x0"] + random.Random(f"{seed} {config['x1']}").random()


def ours(tuner: str, runs: int) -> str:
    """The search is interrupted just before its end, so that resuming has as much to replay as it ever does."""
    tw.Study(cheap, SPACE, progress=False).tune(50, tuner=tuner, confirm=0)  # Imports are paid once in a process.
    with tempfile.TemporaryDirectory() as folder:
        calls = itertools.count(1)

        def target(config: dict[str, Any], instance: int, seed: int) -> float:
            if next(calls) == runs:
                raise KeyboardInterrupt
            return cheap(config, instance, seed)

        def tune(budget: int) -> None:
            with suppress(KeyboardInterrupt):
                study.tune(budget, tuner=tuner, confirm=0)

        study = tw.Study(target, SPACE, range(INSTANCES), store=Path(folder, "runs.db"), progress=False)
        first = seconds(partial(tune, runs))
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        resumed, again, more = (seconds(partial(tune, budget)) for budget in (runs, runs, runs + 100))
        assert study.status().runs == runs + 100
    return (
        f"our {tuner}, {runs:,} runs: {1e3 * first / runs:.3f} ms a run, {memory:.0f} MB; "
        f"seconds to resume {resumed:.1f}, to ask again {again:.1f}, for 100 more {more:.1f}"
    )


def optuna(runs: int, in_a_trial: int) -> str:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))

    def mean(trial: Any) -> float:
        config = peers.suggest(trial, SPACE)
        return fmean(cheap(config, instance, instance) for instance in range(in_a_trial))

    took = seconds(lambda: study.optimize(mean, runs // in_a_trial))
    return f"Optuna's TPE, {runs:,} runs, {in_a_trial} in a trial: {1e3 * took / runs:.3f} ms a run"


def irace(runs: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        command = peers.rscript(SPACE, Path(folder), "time", runs, 1, INSTANCES)
        took = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1])
    return f"irace, {runs:,} runs: {1e3 * took / runs:.3f} ms a run, without starting R"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    first, *_ = sizes = parser.parse_args().runs
    jobs = [(optuna, first, 1), (optuna, first, 8), (irace, first), (ours, "irace", first), (ours, "random", sizes[-1])]
    jobs += [(ours, "auto", runs) for runs in sizes]
    for job in jobs:
        with ProcessPoolExecutor(1) as pool:
            print(pool.submit(*job).result(), flush=True)


if __name__ == "__main__":
    main()
