"""Targets whose truth is known."""

import math
import random

import tunewright as tw


def cube(count):
    return tw.Space({f"x{at}": tw.Real(-1, 1) for at in range(count)})


def noisy(truth, sd=1.0):
    def target(config, instance, seed):
        return 20 + instance + truth(config) + random.Random(f"{config} {instance} {seed}").gauss(0, sd)

    return target


REAL = tw.Space(
    {
        "heat": tw.Real(0.001, 1000, log=True),
        "size": tw.Integer(2, 9),
        "elite": tw.Integer(1, "size"),
        "rule": tw.Choice(["a", "b", "c", "d", "e"]),
        "idle_rule": tw.Choice([1, 2, 3]),
        "level": tw.Ordinal(["low", "mid", "high"]),
        "restarts": tw.Component(),
        "stall": tw.Integer(10, 1000, log=True, when="restarts"),
        "idle_child": tw.Real(0, 1, when="rule in ['a', 'b']"),
        "idle": tw.Real(0, 1, step=0.3),
        "only": tw.Choice(["one"]),
    },
    forbid=["heat > 100 and idle > 0.8", "size > 8"],
)


def real_truth(config):
    stall = 1.5 * math.log10(config["stall"] / 100) if config["restarts"] else 0
    return math.log10(config["heat"]) / 2 + 2 * (config["rule"] == "c") - 2 * (config["level"] == "mid") + stall


def quadratic(c):
    return 4 * (c["x0"] - 0.4) ** 2 + 3 * (c["x1"] + 0.6) ** 2 + 2 * (c["x0"] - 0.4) * (c["x1"] + 0.6)
