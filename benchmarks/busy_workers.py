"""What share of their time do many workers spend on runs? The target sleeps, for times that vary tenfold."""

import argparse
import math
import random
import time
from contextlib import ExitStack
from typing import Any

import tunewright as tw

SPACE = tw.Space({f"x{number}": tw.Real(0, 1) for number in range(6)})


def share(workers: int, budget: int, shortest: float, scheduler: Any) -> float:
    def target(config: dict[str, float], instance: int, seed: int) -> float:
        time.sleep(shortest * 10 ** random.Random(f"{config} {seed}").random())
        return math.dist(config.values(), [0.3] * 6)

    study = tw.Study(target, SPACE, range(100), workers=workers, scheduler=scheduler, progress=False)
    started = time.perf_counter()
    study.tune(budget, confirm=0)
    return sum(run["wall"] for run in study.runs()) / workers / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=64, help="a multiple of 16")
    parser.add_argument("--budget", type=int, default=4_000)
    parser.add_argument("--shortest", type=float, default=0.5, help="seconds")
    parser.add_argument("--dask", action="store_true", help="on a Dask cluster of this machine")
    options = parser.parse_args()
    with ExitStack() as stack:
        client = None
        if options.dask:
            from distributed import Client

            private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            client = stack.enter_context(Client(n_workers=options.workers // 16, threads_per_worker=16, **private))
        print(f"busy: {share(options.workers, options.budget, options.shortest, client):.1%} of the whole question")


if __name__ == "__main__":
    main()
