"""What designed experiments return."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tunewright.procedures.results.basic import Readable, Verdict
from tunewright.space import Config
from tunewright.stats.adequacy import Curvature, LackOfFit, Order
from tunewright.stats.contrasts import Lenth
from tunewright.stats.desirability import Desire
from tunewright.stats.experiment import Experiment, Factor
from tunewright.stats.linear import Coefficient, Explained, Source
from tunewright.stats.selection import Effect
from tunewright.stats.surface import Canonical, Surface
from tunewright.stats.transforms import BoxCox


@dataclass(frozen=True)
class Step:
    """One decision, in plain words, and the option that overrides it."""

    title: str
    text: str
    override: str = ""


@dataclass(frozen=True)
class Check:
    """What one diagnostic shows here."""

    ok: bool
    text: str


@dataclass(frozen=True, kw_only=True)
class RunTable:
    """The runs of an experiment, in the order of running.

    `x` is coded, with NaN where a factor is inactive. A response is NaN where a run failed without a penalty.
    `unit` is what conclusions carry over to: "instance", "seed", or "run" if there are too few of either.
    """

    factors: tuple[Factor, ...]
    properties: tuple[str, ...]
    x: list[list[float]]
    blocks: list[int]
    block_names: list[str]
    unit: str
    units: list[int]
    responses: dict[str, list[float]]
    labels: dict[str, str]
    goals: dict[str, str]
    failed: list[bool]
    load: list[float] | None
    order_is_known: bool = True

    def experiment(self) -> Experiment:
        x = np.array(self.x, dtype=float).reshape(len(self.blocks), len(self.factors))
        units = None if self.unit == "run" else np.array(self.units, dtype=np.intp)
        return Experiment(self.factors, x, np.array(self.blocks, dtype=np.intp), units)


@dataclass(frozen=True, kw_only=True)
class Residuals:
    """One value for each of the table's `rows` that the model was fitted to, on the model's scale."""

    rows: list[int]
    observed: list[float]
    fitted: list[float]
    studentised: list[float]
    leverage: list[float]
    cooks_distance: list[float]


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The model of one response. Effects, coefficients and `sigma` are on the scale that `label` names.

    Attributes
    ----------
    important, undecided
        The factors with a real effect, largest first; and those whose effect is aliased or differs between units.
    effects, method, lenth
        Every term tested, and how: in the "planned" model, "stepwise", by "Lenth", or among too few runs ("sparse").
    between
        The effects of factors that do not vary within a block, such as an instance's size.
    scaled, kept_raw
        Whether each instance was brought to the same spread; and whether a transformation was declined because it
        would have hidden what moves the arithmetic mean.
    surface, anova, coefficients, natural
        The reduced model, with its coefficients in coded and in natural units.
    checks
        What each diagnostic shows, by name.
    """

    response: str
    label: str
    goal: str
    important: list[str]
    undecided: list[str]
    effects: list[Effect] = field(repr=False)
    method: str
    lenth: Lenth | None
    between: list[Effect] = field(repr=False)
    scaled: bool
    kept_raw: bool
    left_out: int
    sigma: float
    explained: Explained
    signal_to_noise: float
    surface: Surface = field(repr=False)
    anova: dict[str, Source] = field(repr=False)
    coefficients: dict[str, Coefficient] = field(repr=False)
    natural: dict[str, float] = field(repr=False)
    orders: list[Order] = field(repr=False)
    lack_of_fit: LackOfFit | None
    curvature: Curvature | None
    canonical: Canonical | None
    box_cox: BoxCox | None = field(repr=False)
    checks: dict[str, Check] = field(repr=False)
    residuals: Residuals = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a screening will cost, and what it can find.

    Attributes
    ----------
    runs, most_runs
        The planned runs, and the most that a follow-up could raise them to.
    power, powers
        The chance of finding a main effect of the planned size: for the typical factor, and for each.
    curvature_power, interaction_power
        The same for those kinds of effect, at twice the planned size.
    seconds
        The likely wall time, if there are runs to judge by.
    """

    factors: tuple[Factor, ...]
    design: str
    runs_per_block: int
    blocks: int
    instances: int
    unit: str
    runs: int
    most_runs: int
    effect: float
    alpha: float
    power: float
    powers: dict[str, float]
    curvature_power: float
    interaction_power: float
    seconds: float | None


@dataclass(frozen=True, kw_only=True)
class Screened(Readable):
    """The answer of `Study.screen`. After a dry run, only `plan` and `steps` hold anything.

    Attributes
    ----------
    important
        The parameters that matter to the objective, largest effect first. Those that cause failures are included.
    undecided, unimportant, untested
        The rest: with an effect that is aliased or differs between instances; with none found; or never varied.
    analyses
        By response, the objective first. `failures` analyses whether a run failed.
    correlations
        Between each pair of responses, within blocks.
    """

    important: list[str]
    undecided: list[str]
    unimportant: list[str]
    untested: list[str]
    runs: int
    failed: int
    plan: Plan
    steps: list[Step] = field(repr=False)
    analyses: dict[str, Analysis] = field(repr=False)
    failures: Analysis | None = field(repr=False)
    correlations: list[tuple[str, str, float]]
    fixed: Config
    table: RunTable | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Validation:
    """A new setting on unseen blocks: its difference from the mean of all such settings, on the model's scale."""

    name: str
    config: Config
    predicted: float
    interval: tuple[float, float]
    observed: float
    failures: int

    @property
    def inside(self) -> bool:
        return self.interval[0] <= self.observed <= self.interval[1]


@dataclass(frozen=True, kw_only=True)
class Finalist:
    """A setting in the last race, with the mean of each response."""

    name: str
    config: Config
    means: dict[str, float]
    failures: int


@dataclass(frozen=True, kw_only=True)
class Modelled(Readable):
    """The answer of `Study.model`.

    Attributes
    ----------
    best
        The winner of a last race, on fresh runs, between the model's `optimum` and the best settings measured.
    verdict, verdicts
        `best` against the baseline: on the objective, and on every response. None and empty after ``confirm=0``.
    adequate
        Whether a quadratic describes the surface, by its lack of fit and by its `validation`.
    factors, fixed
        The last region: what was modelled and between which levels, and what the rest were held at.
    optimum_by_property
        The model's optimum at each end of a property of the instances. These were not run.
    screening, second_screening
        Of the whole space; and, if that was noisy, of the parameters outside the model, near its optimum.
    runs, free_runs, confirmation_runs
        This question's runs; those of an earlier screening that it built on; and those behind the verdict.
    """

    best: Config
    verdict: Verdict | None
    verdicts: dict[str, Verdict] = field(repr=False)
    baseline: Config
    adequate: bool
    optimum: Config | None
    coded_optimum: list[float] | None = field(repr=False)
    predicted: dict[str, float]
    optimum_by_property: dict[str, Config]
    factors: tuple[Factor, ...]
    fixed: Config
    desires: dict[str, Desire]
    runs: int
    failed: int
    free_runs: int
    confirmation_runs: int
    steps: list[Step] = field(repr=False)
    finalists: list[Finalist] = field(repr=False)
    validation: list[Validation] = field(repr=False)
    analyses: dict[str, Analysis] = field(repr=False)
    correlations: list[tuple[str, str, float]]
    table: RunTable | None = field(repr=False)
    screening: Screened | None = field(repr=False)
    second_screening: Screened | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Analysed(Readable):
    """The answer of `analyse`. `optimum` is in natural units, and is given for a design that can fit a quadratic."""

    important: list[str]
    undecided: list[str]
    optimum: Config | None
    coded_optimum: list[float] | None = field(repr=False)
    predicted: dict[str, float]
    desires: dict[str, Desire]
    runs: int
    steps: list[Step] = field(repr=False)
    analyses: dict[str, Analysis] = field(repr=False)
    correlations: list[tuple[str, str, float]]
    table: RunTable = field(repr=False)
