"""How many planted effects does `screen` find among 12 factors, and how many idle factors does it keep?

Each study plants, on random factors, two main effects, an interaction of two factors that have no main effect, and a
bend in a factor that has none. Each is twice the planned size. In "varying" studies, the main effect of every factor,
idle or not, also differs from one instance to the next by as much as the planned size.
"""

import argparse
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import tunewright as tw

EFFECT = 0.5
NAMES = [f"x{number}" for number in range(12)]
SPACE = tw.Space(dict.fromkeys(NAMES, tw.Real(-1, 1)))


def planted(seed: int) -> dict[str, str]:
    return dict(zip(random.Random(seed).sample(NAMES, 5), ["main", "main", "pair", "pair", "bend"], strict=True))


def response(study: int, variation: float, config: dict[str, Any], instance: int, seed: int) -> float:
    a, b, c, d, e = (config[name] for name in planted(study))
    own = random.Random(f"{study} {instance}")
    suits = sum(own.gauss(0, variation * EFFECT / 2) * value for value in config.values())
    noise = random.Random(f"{config} {instance} {seed}").gauss()
    return own.gauss(50, 5) + EFFECT * (a - b + c * d + 2 * e**2) + suits + noise


def tally(seed: int, variation: float, instances: int) -> Counter[str]:
    target = partial(response, seed, variation)
    screened = tw.Study(target, SPACE, range(instances), seed=seed, confirm=0, progress=False).screen(EFFECT)
    kinds = Counter(planted(seed).get(name, "idle") for name in screened.important)
    return kinds + Counter(runs=screened.runs, spoilt=int("idle" in kinds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--instances", type=int, nargs="+", default=[5, 20])
    options = parser.parse_args()
    print("instances  effects   runs   found: main  interaction  bend   idle kept  studies with any")
    for instances in options.instances:
        for variation, label in ((0, "constant"), (1, "varying")):
            with ProcessPoolExecutor() as pool:
                total = sum(
                    pool.map(partial(tally, variation=variation, instances=instances), range(options.studies)),
                    Counter(),
                )
            each = {kind: count / options.studies for kind, count in total.items()} | {
                k: 0 for k in ("idle", "spoilt") if k not in total
            }
            print(
                f"{instances:9}  {label:8} {each['runs']:5.0f} {each['main'] / 2:13.1%} {each['pair'] / 2:12.1%} "
                f"{each['bend']:6.1%} {each['idle'] / 7:10.1%} {each['spoilt']:17.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
