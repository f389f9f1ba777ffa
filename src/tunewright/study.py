"""The front door."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tunewright.errors import InputError, suggest, whole
from tunewright.phrases import count
from tunewright.procedures.bench.budgets import Budget, parse_budget
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.run_time import check_capping, timed
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.check import check
from tunewright.procedures.compare import compare
from tunewright.procedures.results.basic import Checked, Compared, StudyStatus, Tuned
from tunewright.procedures.status import best, records, status
from tunewright.procedures.tune import tune
from tunewright.report.display import choose_display
from tunewright.runs.clusters import site_of
from tunewright.runs.command import Command
from tunewright.runs.instances import Properties, References
from tunewright.runs.limits import Limits
from tunewright.runs.responses import Response
from tunewright.runs.targets import CommandTarget, FunctionTarget, Target
from tunewright.space import Config, Space
from tunewright.tuners import TunerFactory, check_tuner

if TYPE_CHECKING:
    from tunewright.procedures.results.basic import Importance
    from tunewright.procedures.results.components import Extended, Simplified
    from tunewright.procedures.results.experiments import Modelled, Screened
    from tunewright.procedures.results.studied import Stage, Studied

MOST_WORKERS = 1024


class Study:
    """A target, its parameters and its instances, and the questions that can be asked about them.

    Parameters
    ----------
    target
        A `Command`, or a function ``target(config, instance, seed)`` that returns a number or a dict of numbers.
    instances
        What to tune on: paths or any other objects. With none, the target gets None and only seeds vary.
    test_instances
        What to judge on. Without them, three in ten of `instances` are held out if there are ten or more.
    seed
        Fixes every choice of the study, and the seeds that the target gets.
    workers
        How many runs to make at once. With one worker and no limits, a function runs in the caller's process.
    timeout, memory
        Limits on each run, such as ``"10s"`` and ``"2GB"``. A plain number is in seconds or bytes.
    cutoff, capping
        The seconds after which a run time counts as a timeout (see `Response.par`), or that the target is told to
        stop at; and whether `tune` stops a run earlier once it is losing.
    retries
        How often a run that crashes is made again.
    scheduler
        A cluster to make the runs on: the address of a Dask scheduler, a Dask ``Client``, or a `Cluster`.
    store
        The SQLite file that keeps the runs. Without one, they stay in memory.
    responses
        What a run yields, by name; the first is the objective. `goal` is a short way to give its direction.
    references
        A best known value for each instance, as a mapping or a function. The objective is then the percentage gap.
    properties
        Facts about each instance, such as ``{"size": len}``: by name, a mapping or a function. `screen` and `model`
        study them as factors.
    deterministic
        The target ignores its seed, so no configuration runs twice on one instance.
    depends
        Further files, as patterns, whose change makes the target a new one.
    budget, tuner, confirm, margin, lookahead
        Defaults for the questions.
    configurations, starts
        Named configurations, which `compare` accepts by name; and those, by name or in full, that a search tries first.
    folder
        Where a command runs and relative paths start. By default, the working directory.
    progress, notes
        Whether to show progress on standard error, by default only in a terminal or a notebook; and remarks to show.

    Examples
    --------
    >>> from tunewright import Real, Space
    >>> def cost(config, instance, seed):
    ...     return instance * (1 + (config["x"] - 2) ** 2)
    >>> tuned = Study(cost, Space({"x": Real(0, 10, default=8)}), range(1, 31)).tune(budget=100)
    >>> round(tuned.best["x"]), tuned.verdict.outcome
    (2, 'better')
    """

    def __init__(
        self,
        target: Command | Callable[[Config, Any, int], Any],
        space: Space,
        instances: Iterable[Any] | None = None,
        *,
        test_instances: Iterable[Any] | None = None,
        seed: int = 1,
        workers: int = 1,
        timeout: float | str | None = None,
        memory: float | str | None = None,
        cutoff: float | str | None = None,
        capping: bool = False,
        retries: int = 0,
        scheduler: Any = None,
        store: str | os.PathLike[str] | None = None,
        responses: Mapping[str, Response] | None = None,
        goal: Literal["min", "max"] | None = None,
        references: References | None = None,
        properties: Properties | None = None,
        deterministic: bool = False,
        depends: Sequence[str] = (),
        budget: int | str | None = None,
        tuner: str | TunerFactory = "auto",
        confirm: int | None = None,
        margin: float | str = "1%",
        lookahead: int | None = None,
        configurations: Mapping[str, Mapping[str, Any]] | None = None,
        starts: Sequence[str | Mapping[str, Any]] = (),
        folder: str | os.PathLike[str] = ".",
        progress: bool | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if not isinstance(space, Space):
            raise InputError(f"space must be a tunewright.Space, not {type(space).__name__}")
        if responses and goal:
            raise InputError("give the goal in the first of the responses, not beside them")
        for name, response in (responses or {}).items():
            if not isinstance(response, Response):
                raise InputError(f"response {name!r} must be a tunewright.Response, not {response!r}")
        if both := [name for name in properties or {} if name in space.parameters]:
            raise InputError(f"{both[0]} is both a parameter and a property of the instances; rename one")
        check_tuner(tuner)
        home = Path(folder).absolute()
        self.space = space
        self.configurations = dict(configurations or {})
        self._budget, self._confirm = None if budget is None else parse_budget(budget), _optional("confirm", confirm, 0)
        self._tuner, self._margin, self._lookahead = tuner, Margin.parse(margin), _optional("lookahead", lookahead, 1)
        limits = replace(Limits.parse(timeout, memory, cutoff), retries=whole("retries", retries, 0, 100))
        responses, limits = timed(dict(responses or {}), limits)
        made = _target(target, space, responses, _names(depends), home, limits)
        if capping:
            check_capping(limits, takes_cutoff=made.takes_cutoff, has_references=references is not None)
        self._setup = Setup(
            target=made,
            space=space,
            instances=[None] if instances is None else _instances("instances", instances),
            test_instances=None if test_instances is None else _instances("test_instances", test_instances),
            references=references,
            properties=dict(properties or {}),
            unnamed=Response(goal=goal or "min"),
            folder=home,
            seed=whole("seed", seed, 0),
            deterministic=deterministic,
            workers=whole("workers", workers, 1, MOST_WORKERS),
            limits=limits,
            store=None if store is None else home / Path(store).expanduser(),
            display=choose_display(progress),
            site=site_of(scheduler),
            capping=capping,
            starts=[space.complete(self._named(each) if isinstance(each, str) else each) for each in starts],
            notes=notes,
        )

    def __repr__(self) -> str:
        sizes = count(len(self.space.names), "parameter"), count(len(self._setup.instances), "instance")
        return f"<Study of {' on '.join(sizes)}, stored in {self.store or 'memory'}>"

    @classmethod
    def read(cls, path: str | os.PathLike[str], **overrides: Any) -> Study:
        """The study in a study file or an irace scenario. Options that are not None replace what it says."""
        from tunewright.formats.study_file import read_study
        from tunewright.formats.text import blamed_on

        arguments = read_study(Path(path))
        given = {name: value for name, value in overrides.items() if value is not None}
        with blamed_on(Path(path)):
            study = cls(**arguments)
        return cls(**arguments | given) if given else study

    def run(
        self, budget: int | str | None = None, *, confirm: int | None = None, margin: float | str | None = None
    ) -> Studied:
        """Screen where that pays, tune, simplify if there are components, and test the answer against the defaults.

        Each stage learns from the runs before it. The options are those of `tune`.
        """
        from tunewright.procedures.run import run

        terms = self._confirm_or(confirm), self._margin_or(margin), self._lookahead
        return run(self._setup, self._budget_or(budget), self._tuner, *terms)

    def plan(self, budget: int | str | None = None, *, confirm: int | None = None) -> list[Stage]:
        """How a first `run` would divide the budget. No run is made."""
        from tunewright.procedures.run_plan import plan

        confirm = self._confirm_or(confirm)
        return plan(
            self._setup, self._setup.split(hold_out=confirm != 0), self._budget_or(budget), self._tuner, confirm
        )

    def tune(
        self,
        budget: int | str | None = None,
        *,
        tuner: str | TunerFactory | None = None,
        confirm: int | None = None,
        margin: float | str | None = None,
    ) -> Tuned:
        """Search for the best configuration, then test it against the baseline on unseen instances.

        Asking again resumes, and a larger budget carries on.

        Parameters
        ----------
        budget
            The runs for the search; or the target's time, as in "2h"; or time by the clock, as in "30min wall".
        tuner
            "auto", "evoca", "frace", "irace", "paramils", "paramils-basic", "revac", "spo" or "random"; or a class
            that follows `Tuner` and is built from a `Problem`.
        confirm
            The runs for the verdict, on top of the budget. With 0 there is none, and no instance is held out.
        margin
            The difference too small to care about: in the response's units, or as a percentage of the baseline.
        """
        terms = self._confirm_or(confirm), self._margin_or(margin), self._lookahead
        return tune(self._setup, self._budget_or(budget), tuner or self._tuner, *terms)

    def screen(
        self,
        effect: float | str = 0.5,
        *,
        budget: int | None = None,
        dry_run: bool = False,
        power: float = 0.8,
        alpha: float = 0.05,
        factors: Sequence[str] | None = None,
        levels: Mapping[str, Sequence[Any]] | None = None,
        important: Sequence[str] = (),
        resolution: int | None = None,
        replicates: int | None = None,
        fold: Literal["each", "after", "never"] = "each",
        unit: Literal["auto", "instance", "seed"] = "auto",
        transform: str = "auto",
    ) -> Screened:
        """Find which parameters matter: alone, through an interaction, or through curvature.

        Parameters
        ----------
        effect
            The smallest difference between a low and a high level that is worth finding, in within-block standard
            deviations, or as a percentage such as "2%" of the response at the centre.
        budget
            Use the best design of so many runs, in place of the size that `power` asks for.
        dry_run
            Only state the cost. It makes no runs, except the pilot if `effect` is a percentage.
        power, alpha
            The wanted chance of finding such an effect, and the accepted chance of keeping an idle parameter.
        factors, levels
            The parameters to vary, the rest being held at the baseline; and (low, high) to narrow any of them.
        important
            Parameters, or interactions such as "a:b", to place on the clearest columns.
        resolution, replicates
            Of the fraction in each block, 4 by default; and the number of blocks.
        fold
            "each" block is another foldover; or the same fraction is repeated, and folded "after" it proves
            necessary, or "never".
        unit
            What the findings must carry over to. By default new instances, or with fewer than five, new seeds.
        transform
            "auto" follows Box-Cox. Else "none", "log", "sqrt", "inverse", "inverse sqrt" or "square".
        """
        from tunewright.procedures.analysis.options import ScreenOptions
        from tunewright.procedures.screen import screen

        options = ScreenOptions(
            budget=budget,
            effect=effect,
            power=power,
            alpha=alpha,
            factors=_names(factors) or None,
            levels=dict(levels or {}),
            important=_names(important),
            resolution=resolution,
            replicates=replicates,
            fold=fold,
            unit=unit,
            transform=transform,
        )
        return screen(self._setup, options, dry_run=dry_run, hold_out=self._confirm != 0)

    def model(
        self,
        budget: int | None = None,
        *,
        effect: float | str = 0.5,
        power: float = 0.8,
        factors: Sequence[str] | None = None,
        levels: Mapping[str, Sequence[Any]] | None = None,
        desire: Mapping[str, Sequence[float] | None] | Sequence[str] | None = None,
        replicates: int | None = None,
        moves: int = 3,
        second_look: bool = True,
        order: Literal["auto", "linear", "interaction", "quadratic"] = "auto",
        transform: str = "auto",
        confirm: int | None = None,
        margin: float | str | None = None,
    ) -> Modelled:
        """Fit a response surface where it matters, find its optimum, and test that against the baseline.

        It builds on the last screening, or makes one.

        Parameters
        ----------
        budget
            The runs for all but the verdict, in place of the sizes that `effect` and `power` ask for.
        factors, levels
            The parameters to model, which skips the screening; and (low, high) for the first region.
        desire
            Responses to trade against each other, by name. Each may have (worst, best), or (lowest, target, highest).
        replicates
            The blocks of each composite design.
        moves
            How often the region may move or shrink.
        second_look
            Screen the other parameters again near the optimum, if the first screening may have missed some.
        order
            The model to fit in full, in place of a quadratic without its needless terms.
        effect, power, transform
            As in `screen`.
        confirm, margin
            As in `tune`.
        """
        from tunewright.procedures.analysis.optimum import read_wishes
        from tunewright.procedures.analysis.options import ModelOptions
        from tunewright.procedures.model import model

        options = ModelOptions(
            budget=budget,
            effect=effect,
            power=power,
            factors=_names(factors) or None,
            levels=dict(levels or {}),
            desire=read_wishes(desire),
            replicates=replicates,
            moves=moves,
            second_look=second_look,
            order=order,
            transform=transform,
        )
        return model(self._setup, options, self._confirm_or(confirm), self._margin_or(margin))

    def simplify(
        self,
        budget: int | str | None = None,
        *,
        margin: float | str | None = None,
        strategy: Literal["search", "backward", "collective"] = "search",
        executions: int = 20,
        confirm: int | None = None,
    ) -> Simplified:
        """Find the fewest components that lose no more than `margin` against the best design, with the rest re-tuned.

        Parameters
        ----------
        strategy
            "backward" starts with every component on and makes no swaps. "collective" makes so many `executions` of
            EVOCA, and takes the best of their designs.
        budget, margin, confirm
            As in `tune`.
        """
        from tunewright.procedures.simplify import simplify

        terms = self._budget_or(budget), self._margin_or(margin), self._confirm_or(confirm)
        return simplify(self._setup, *terms, strategy, whole("executions", executions, 1, 1_000))

    def extend(
        self,
        candidates: Sequence[str] = (),
        budget: int | str | None = None,
        *,
        margin: float | str | None = None,
        strategy: Literal["stepwise", "forward"] = "stepwise",
        confirm: int | None = None,
    ) -> Extended:
        """Find which new components gain more than `margin` over today's algorithm, with both re-tuned.

        Parameters
        ----------
        candidates
            By default, the components that are off in the baseline.
        strategy
            "forward" never takes an addition back.
        budget, margin, confirm
            As in `tune`.
        """
        from tunewright.procedures.extend import extend

        terms = self._budget_or(budget), self._margin_or(margin), self._confirm_or(confirm)
        return extend(self._setup, _names(candidates), *terms, strategy)

    def importance(self) -> Importance:
        """What mattered in the last tuning, by a model of its runs. No run is made."""
        from tunewright.procedures.history import history

        courses = (each.course for each in history(self._setup).answers if each.course)
        if found := next((each.importance for each in courses if each.importance), None):
            return found
        raise InputError("this takes a finished tuning of this space, with 20 runs or more")

    def compare(
        self,
        configs: Mapping[str, Mapping[str, Any]],
        budget: int | None = None,
        *,
        margin: float | str | None = None,
        on: Literal["test", "all"] = "test",
    ) -> Compared:
        """Compare each configuration with the first, on the same instances and seeds.

        Parameters
        ----------
        configs
            Two or more, by name. A parameter that one leaves out takes its baseline value.
        budget
            The runs of all configurations together. By default the study's, or else at least 30 for each.
        margin
            As in `tune`.
        on
            "all" adds the training instances, which is fair only if none of `configs` was tuned on them.
        """
        usual = self._budget if isinstance(self._budget, int) else None
        budget = usual if budget is None else whole("budget", budget, 1)
        return compare(self._setup, configs, budget, self._margin_or(margin), on)

    def check(self) -> Checked:
        """Make one run of the baseline, without storing it, and return all that it did."""
        return check(self._setup)

    def status(self) -> StudyStatus:
        """The questions asked so far, with the best configuration of each, also after an interruption."""
        return status(self._setup)

    def best(self) -> Config:
        """The best configuration of the last finished tuning of the present target, or else the best so far."""
        return best(self._setup)

    def runs(self) -> list[dict[str, Any]]:
        """Every stored run as a flat record, ready for ``pandas.DataFrame``."""
        from tunewright.report.tables import flatten

        return flatten(records(self._setup), self.space.names)

    def report(
        self, path: str | os.PathLike[str] | None = None, *, export: str | os.PathLike[str] | None = None
    ) -> Path:
        """Write the last answer of each verb, with its evidence, as one offline HTML page, and return its path.

        Parameters
        ----------
        path
            By default the page lies beside the store, or is report.html if there is none.
        export
            A folder for each figure as SVG and PDF, and each table as CSV and LaTeX.
        """
        from tunewright.procedures.history import history
        from tunewright.report.render import write_report
        from tunewright.report.sections import of_study
        from tunewright.report.writing import free_for_report

        beside = self.store or self._setup.folder / "report"
        page = Path(path) if path else free_for_report(beside.with_suffix(".html"))
        title = beside.parent.name if beside.stem in ("study", "report") else beside.stem
        write_report(of_study(title or "Study", history(self._setup)), page, Path(export) if export else None)
        return page

    def command(self, config: Mapping[str, Any]) -> str:
        """The command line of a configuration, with INSTANCE and SEED left to fill in."""
        if not isinstance(target := self._setup.target, CommandTarget):
            raise InputError("the target is a function, so it has no command line")
        return target.line(self.space.complete(config))

    @property
    def has_command(self) -> bool:
        """Whether the target is a program."""
        return isinstance(self._setup.target, CommandTarget)

    @property
    def store(self) -> Path | None:
        return self._setup.store

    def _budget_or(self, budget: int | str | None) -> Budget:
        if budget is not None:
            return parse_budget(budget)
        if self._budget is None:
            raise InputError("no budget is given; say how many runs the search may make, such as budget = 500")
        return self._budget

    def _named(self, name: str) -> Mapping[str, Any]:
        if name not in self.configurations:
            raise InputError(
                f"starts names {name!r}, which is not a configuration; {suggest(name, self.configurations)}"
            )
        return self.configurations[name]

    def _confirm_or(self, confirm: int | None) -> int | None:
        return self._confirm if confirm is None else whole("confirm", confirm, 0)

    def _margin_or(self, margin: float | str | None) -> Margin:
        return self._margin if margin is None else Margin.parse(margin)


def _target(
    target: object, space: Space, responses: dict[str, Response], depends: Sequence[str], home: Path, limits: Limits
) -> Target:
    if isinstance(target, Command):
        return CommandTarget(target, space, responses, depends, home, limits)
    if not callable(target):
        raise InputError(f"the target must be a function or a tunewright.Command, not {target!r}")
    return FunctionTarget(target, responses, depends, home, limits)


def _instances(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | bytes | os.PathLike) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, such as sorted(Path('train').glob('*')), not {values!r}")
    # A set's order differs from one process to the next, and the same seed must give the same answer.
    if not (listed := sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)):
        raise InputError(f"{name} is empty")
    return listed


def _names(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _optional(name: str, value: Any, least: int) -> int | None:
    return None if value is None else whole(name, value, least)
