"""Each tuner on a scenario: its answer for each budget. All begin with the defaults, and otherwise keep their own."""

import logging
import os
import random
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from scenarios import Config, Scenario

import tunewright as tw

Answers = dict[int, Config | None]  # None if the tuner refuses that budget.
BRIDGE = Path(__file__).with_name("irace_bridge.R")


def ours(scenario: Scenario, budgets: Sequence[int], seed: int, tuner: str = "auto") -> Answers:
    def target(config: Config, instance: int, seed: int) -> float:
        return scenario.cost(config, instance, seed)

    def study() -> tw.Study:
        return tw.Study(
            target, scenario.space, scenario.train, seed=seed, deterministic=scenario.deterministic, progress=False
        )

    return {budget: study().tune(budget, tuner=tuner, confirm=0).best for budget in budgets}


def irace(scenario: Scenario, budgets: Sequence[int], seed: int) -> Answers:
    """It plans for its budget, so each budget is a race of its own."""
    return {budget: _irace_once(scenario, budget, seed) for budget in budgets}


def rscript(space: tw.Space, folder: Path, *arguments: object) -> list[str]:
    """Write irace's files, and return the command that runs it on them. A listed value goes by its position."""
    lines = []
    for name, each in space.parameters.items():
        if _is_listed(each):
            kind, domain = "o" if isinstance(each, tw.Ordinal) else "c", range(len(each.values))
        else:
            kind, domain = ("i" if isinstance(each, tw.Integer) else "r") + ",log" * each.log, (each.low, each.high)
        condition = " & ".join(f'{parent} == "1"' for parent in _parents(each))
        lines.append(f'{name} "" {kind} ({", ".join(map(str, domain))}) {"| " * bool(condition)}{condition}\n')
    (folder / "parameters.txt").write_text("".join(lines))
    start = _coded(space, space.baseline)
    (folder / "start.txt").write_text(
        f"{' '.join(space.names)}\n{' '.join(str(start.get(name, 'NA')) for name in space.names)}\n"
    )
    return [os.environ.get("RSCRIPT", "Rscript"), str(BRIDGE), str(folder), *map(str, arguments)]


def _irace_once(scenario: Scenario, budget: int, seed: int) -> Config | None:
    space, best = scenario.space, None
    with tempfile.TemporaryDirectory() as folder:
        command = rscript(space, Path(folder), "ask", budget, seed + 1, len(scenario.train))
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            for kind, *words in filter(None, map(str.split, process.stdout)):
                if kind in ("RUN", "BEST"):
                    codes = zip(space.names, words[-len(space.names) :], strict=True)
                    config = _decoded(space, {name: float(code) for name, code in codes if code != "NA"})
                if kind == "RUN":
                    cost = scenario.cost(config, scenario.train[int(words[0]) - 1], int(words[1]))
                    print(cost, file=process.stdin, flush=True)
                elif kind == "BEST":
                    best = config
    if process.returncode:
        raise RuntimeError("irace failed")
    return best


def optuna(scenario: Scenario, budgets: Sequence[int], seed: int, *, prunes: bool) -> Answers:
    """TPE on 25 instances with the Wilcoxon pruner, as in its tutorial on several instances; or on the mean of 8."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    space, rng, answers, runs = scenario.space, random.Random(seed), {}, 0
    instances = rng.sample(scenario.train, len(scenario.train)) * (1 if scenario.deterministic else 25)
    blocks = [(instance, rng.randrange(2**31)) for instance in instances[: 25 if prunes else 8]]
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=optuna.pruners.WilcoxonPruner())
    study.enqueue_trial(_coded(space, space.baseline))
    best, lowest = space.baseline, float("inf")
    while runs < max(budgets):
        config, costs = suggest(trial := study.ask(), space), []
        for step in rng.sample(range(len(blocks)), len(blocks)):
            costs.append(scenario.cost(config, *blocks[step]))
            if len(costs) == len(blocks) and fmean(costs) < lowest:
                best, lowest = config, fmean(costs)
            if (runs := runs + 1) in budgets:
                answers[runs] = best
            if prunes:
                trial.report(costs[-1] + 1e-9 * rng.random(), step)  # SciPy's test takes up to a second on ties.
                if trial.should_prune():
                    break
        study.tell(trial, fmean(costs))
    return answers


def suggest(trial: Any, space: tw.Space) -> Config:
    codes: Config = {}
    for name, each in space.parameters.items():
        if all(codes.get(parent) for parent in _parents(each)):
            if isinstance(each, tw.Ordinal):
                codes[name] = trial.suggest_int(name, 0, len(each.values) - 1)
            elif _is_listed(each):
                codes[name] = trial.suggest_categorical(name, range(len(each.values)))
            else:
                draw = trial.suggest_int if isinstance(each, tw.Integer) else trial.suggest_float
                codes[name] = draw(name, each.low, each.high, log=each.log)
    return _decoded(space, codes)


def smac(scenario: Scenario, budgets: Sequence[int], seed: int) -> Answers:
    """Its facade for algorithm configuration, with each instance's position as its feature."""
    import smac
    from smac.runhistory import TrialValue

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    features, answers = {str(each): [at] for at, each in enumerate(scenario.train)}, {}
    with tempfile.TemporaryDirectory() as folder:
        problem = smac.Scenario(
            _configuration_space(scenario.space, seed),
            n_trials=max(budgets),
            instances=list(features),
            instance_features=features,
            seed=seed,
            output_directory=Path(folder),
        )
        facade = smac.AlgorithmConfigurationFacade(problem, lambda config, instance, seed: 0, logging_level=False)
        for runs in range(1, max(budgets) + 1):
            asked = facade.ask()
            cost = scenario.cost(_decoded(scenario.space, dict(asked.config)), int(asked.instance), asked.seed)
            facade.tell(asked, TrialValue(cost), save=False)
            if runs in budgets:
                answers[runs] = _decoded(scenario.space, dict(facade.intensifier.get_incumbent()))
    return answers


def _configuration_space(space: tw.Space, seed: int) -> Any:
    import ConfigSpace

    made, start = ConfigSpace.ConfigurationSpace(seed=seed), _coded(space, space.baseline)
    for name, each in space.parameters.items():
        if _is_listed(each):
            codes, ordered = list(range(len(each.values))), isinstance(each, tw.Ordinal)
            made.add(ConfigSpace.Categorical(name, codes, default=start[name], ordered=ordered))
        else:
            kind = ConfigSpace.Integer if isinstance(each, tw.Integer) else ConfigSpace.Float
            made.add(kind(name, (each.low, each.high), default=start[name], log=each.log))
        if needs := [ConfigSpace.EqualsCondition(made[name], made[parent], 1) for parent in _parents(each)]:
            made.add(ConfigSpace.AndConjunction(*needs) if len(needs) > 1 else needs[0])
    return made


def _is_listed(parameter: Any) -> bool:
    return not isinstance(parameter, tw.Real | tw.Integer)


def _parents(parameter: Any) -> list[str]:
    """In these scenarios a condition is always that some components are on."""
    return parameter.when.split(" and ") if parameter.when else []


def _coded(space: tw.Space, config: Config) -> Config:
    return {
        name: int(each.code(value)) if _is_listed(each := space.parameters[name]) else value
        for name, value in config.items()
    }


def _decoded(space: tw.Space, codes: Config) -> Config:
    return {name: space.parameters[name].value(codes[name]) for name in space.names if name in codes}


TUNERS: dict[str, Callable[[Scenario, Sequence[int], int], Answers]] = {
    "tunewright": ours,
    "irace": irace,
    "optuna-pruner": partial(optuna, prunes=True),
    "optuna-mean": partial(optuna, prunes=False),
    "smac": smac,
}
