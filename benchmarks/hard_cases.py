"""Where model-based tuners usually break. Each figure is the answer's true regret over the baseline's, so 0 is the
optimum and 1 is no gain: the mean over seeds, and the worst. Optuna needs the `peers` extra.
"""

import argparse
import math
import random
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

import peers
from scenarios import Config, Scenario

import tunewright as tw

CRASH_BEYOND = 0.6
RISK, DISASTER = 0.08, 60.0


def reals(count: int) -> tw.Space:
    return tw.Space({f"x{at}": tw.Real(0, 1, default=0.1) for at in range(count)})


def bowl(config: Config) -> float:
    """Eight parameters matter, less and less, and the first two lie along a ridge."""
    apart = [config[f"x{at}"] - 0.3 - 0.06 * at for at in range(8)]
    return sum(12 * 0.75**at * each**2 for at, each in enumerate(apart)) + 30 * (apart[0] - apart[1]) ** 2


def basins(config: Config) -> float:
    """A wide basin, and a narrow one that is deeper."""
    point = config["x0"], config["x1"]
    wide, narrow = (math.dist(point, centre) ** 2 for centre in ((0.3, 0.35), (0.85, 0.8)))
    return min(1 + 10 * wide, 120 * narrow)


def choices(config: Config) -> float:
    """Each value has a cost, and each neighbouring pair that differs from the optimum in only one has more."""
    wrong = [(config[f"c{at}"] - at) % 4 for at in range(12)]
    return sum(0.85**at * each / 3 for at, each in enumerate(wrong)) + 0.3 * sum(
        bool(a) != bool(b) for a, b in zip(wrong[::2], wrong[1::2], strict=True)
    )


def cliff(config: Config) -> float:
    """The best setting lies at the edge of a region that crashes. An answer inside it counts as no gain."""
    if config["x8"] > CRASH_BEYOND:
        return cliff(reals(9).baseline)
    return bowl(config) + 2 * (CRASH_BEYOND - config["x8"])


def gamble(config: Config) -> float:
    """x8 lowers the typical cost by up to 1.5, and raises the chance of a disaster, which costs more than that."""
    return bowl(config) + (RISK * DISASTER - 1.5) * config["x8"]


def noisy(truth: Callable[[Config], float], config: Config, instance: int, seed: int) -> float:
    rng = random.Random(f"{instance} {seed} {config}")
    cost = truth(config) + rng.gauss(0, 0.5)
    if truth is cliff and config["x8"] > CRASH_BEYOND:
        return math.inf
    if truth is gamble:
        cost += DISASTER * ((rng.random() < RISK * config["x8"]) - RISK * config["x8"])
    return (1 + instance % 5) * (10 + cost)


def case(space: tw.Space, truth: Callable[[Config], float], instances: int = 50) -> Scenario:
    return Scenario(space, partial(noisy, truth), range(instances), true_mean=truth)


CASES = {
    "50 runs": (50, case(reals(8), bowl)),
    "500 runs": (500, case(reals(8), bowl)),
    "10,000 runs": (10_000, case(reals(8), bowl)),
    "2 parameters": (200, case(reals(2), basins)),
    "100 parameters": (1_000, case(reals(100), bowl)),
    "all categorical": (500, case(tw.Space({f"c{at}": tw.Choice(range(4), default=1) for at in range(12)}), choices)),
    "deterministic": (200, Scenario(reals(8), lambda config, *_: bowl(config), [0], True, bowl)),
    "one instance": (500, case(reals(8), bowl, instances=1)),
    "a region crashes": (500, case(reals(9), cliff)),
    "rare disasters": (1_000, case(reals(9), gamble)),
}


def regret(name: str, tuner: str, seed: int) -> float:
    budget, scenario = CASES[name]
    search = peers.TUNERS[tuner] if tuner.startswith("optuna") else partial(peers.ours, tuner=tuner)
    return scenario.test_cost(search(scenario, [budget], seed)[budget]) / scenario.test_cost(scenario.space.baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--tuners", nargs="+", default=["auto", "irace", "optuna-mean", "optuna-pruner", "random"])
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print(f"{'':17}", *(f"{tuner:>15}" for tuner in options.tuners))
    with ProcessPoolExecutor() as pool:
        for name in options.cases:
            found = [list(pool.map(partial(regret, name, tuner), range(options.seeds))) for tuner in options.tuners]
            print(f"{name:17}", *(f"{fmean(each):7.3f} ({max(each):.3f})" for each in found), flush=True)


if __name__ == "__main__":
    main()
