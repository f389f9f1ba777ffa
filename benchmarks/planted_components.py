"""How often do `simplify` and `extend` return a right set, on a problem with every kind of component?

With a margin of 0.5 and noise of the same size:

- `core` is worth 2, and needs its own parameter tuned. `rate` is a number that is worth 2 unless it is 0.
- `twin_a` and `twin_b` replace one another, and `left` and `right` work only together. Each job is worth 2.
- `harm` costs 1, `idle` does nothing, and `trifle` is worth 0.1.
- `crutch` moves the best `x` from 0.85 to 0.3, where the default is. It is needless once `x` is re-tuned.
"""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import tunewright as tw

MARGIN = 0.5
SWITCHES = ["core", "twin_a", "twin_b", "left", "right", "harm", "idle", "trifle", "crutch"]
SPACE = tw.Space(
    {name: tw.Component() for name in SWITCHES}
    | {"rate": tw.Real(0, 1, default=0.5, off=0), "depth": tw.Real(0, 1, when="core")}
    | {"x": tw.Real(0, 1, default=0.3), "unused": tw.Real(0, 1)}
)
RIGHT = [{"core", "rate", "left", "right", twin} for twin in ("twin_a", "twin_b")]


def cost(config: dict[str, Any], instance: int, seed: int) -> float:
    gain = 2 * (config["twin_a"] or config["twin_b"]) + 2 * (config["left"] and config["right"])
    gain += 2 * min(4 * config["rate"], 1) + 0.1 * config["trifle"] - config["harm"]
    gain += 2 - 2 * (config["depth"] - 0.7) ** 2 if config["core"] else 0
    miss = 6 * (config["x"] - (0.3 if config["crutch"] else 0.85)) ** 2
    return 20 + instance % 7 - gain + miss + random.Random(f"{config} {instance} {seed}").gauss(0, MARGIN)


def study(seed: int, verb: str, strategy: str, budget: int) -> tuple[bool, bool, int]:
    """Whether the set is right, whether it was proven, and the runs with the confirmation."""
    planted = tw.Study(cost, SPACE, range(40), seed=seed, margin=MARGIN, progress=False)
    result: Any
    if verb == "simplify":
        result = planted.simplify(budget, strategy=strategy)  # type: ignore[arg-type]
    else:
        result = planted.extend(list(SPACE.components), budget, strategy=strategy)  # type: ignore[arg-type]
    chosen = result.kept if verb == "simplify" else result.added
    return set(chosen) in RIGHT, result.proven, result.runs + result.confirmation_runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=50)
    usual = ["simplify:search:2000", "simplify:backward:2000", "simplify:collective:20000"]
    parser.add_argument("cases", nargs="*", default=[*usual, "extend:stepwise:2000", "extend:forward:2000"])
    options = parser.parse_args()
    for case in options.cases:
        verb, strategy, budget = case.split(":")
        with ProcessPoolExecutor() as pool:
            results = pool.map(partial(study, verb=verb, strategy=strategy, budget=int(budget)), range(options.studies))
            right, proven, runs = (sum(each) / options.studies for each in zip(*results, strict=True))
        print(f"{verb} by {strategy}: {right:.0%} right, {proven:.0%} proven, {runs:,.0f} runs", flush=True)


if __name__ == "__main__":
    main()
