"""How often does `tune` say "better" when nothing is, and how often does its interval cover the truth?

In each simulated study every setting has the same true mean, so the true difference is zero. But each instance
favours some settings, which a tuner can fit, and instances differ in scale.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import tunewright as tw

SPACE = tw.Space({"x": tw.Real(-1, 1), "y": tw.Real(-1, 1), "rule": tw.Choice([0, 1, 2])})


def suits_at_random(config: dict[str, Any], instance: int, seed: int) -> float:
    scale, x, y, *rules = np.random.default_rng(instance).standard_normal(6)
    fit = x * config["x"] + y * config["y"] + rules[config["rule"]]
    noise = np.random.default_rng([seed, hash(tuple(config.values())) % 2**32]).standard_normal()
    return float(np.exp(0.5 * scale) * (10 + fit + 0.5 * noise))


def verdict(seed: int, tuner: str, budget: int, tests: int) -> tw.Verdict:
    first = 1000 * seed
    train, test = range(first, first + 10), range(first + 10, first + 10 + tests)
    study = tw.Study(suits_at_random, SPACE, train, test_instances=test, seed=seed, progress=False)
    # With no margin, "equivalent" cannot absorb a false "better".
    tuned = study.tune(budget, tuner=tuner, confirm=10 * tests, margin=0)
    assert tuned.verdict
    return tuned.verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--tuner", default="auto")
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--test-instances", type=int, nargs="+", default=[5, 20])
    options = parser.parse_args()
    for tests in options.test_instances:
        with ProcessPoolExecutor() as pool:
            one = partial(verdict, tuner=options.tuner, budget=options.budget, tests=tests)
            verdicts = list(pool.map(one, range(options.studies)))
        tested = [each for each in verdicts if each.blocks]  # The others kept the baseline, which is trivially right.
        better = np.mean([each.outcome == "better" for each in tested])
        covered = np.mean([each.interval[0] <= 0 <= each.interval[1] for each in tested])
        print(f"{tests} test instances, {len(tested)} studies: {better:.1%} say better, {covered:.1%} cover the truth")


if __name__ == "__main__":
    main()
