"""Results as tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tunewright.phrases import assignments, listing, shown
from tunewright.procedures.analysis.narration import level
from tunewright.procedures.results.basic import Share, StudyStatus, Verdict
from tunewright.procedures.results.components import Redesigned, Simplified
from tunewright.procedures.results.experiments import Analysis, Modelled, Plan, Screened
from tunewright.report.document import Probability, Table
from tunewright.report.words import side_by_side
from tunewright.space import Config, Space
from tunewright.space.parameters import Numeric
from tunewright.stats.desirability import Desire
from tunewright.stats.experiment import Factor

MOST_LISTED = 31
FINDINGS = {"real": "real", "varies": "undecided", "possible": "possible", "none": ""}


def configurations(configs: Mapping[str, Config]) -> Table:
    return Table("Configurations", ["parameter", *configs], side_by_side(configs))


def space(studied: Space) -> Table:
    rows = []
    for name, each in studied.parameters.items():
        if isinstance(each, Numeric):
            domain = f"{shown(each.low)} to {shown(each.high)}" + ", log scale" * each.log
            domain += f", in steps of {shown(each.step)}" if each.step else ""
        else:
            domain = ", ".join(map(shown, getattr(each, "values", ())))
        rows.append([name, type(each).__name__.lower(), domain, each.when or ""])
    rules = f" Forbidden: {listing(studied.forbid)}." * bool(studied.forbid)
    return Table(
        "Parameters", ["parameter", "kind", "values", "active when"], rows, f"As the study has them now.{rules}"
    )


def verdicts(every: Iterable[Verdict]) -> Table:
    header = ["configuration", "response", "verdict", "mean", "baseline", "difference", "from", "to", "p", "failures"]
    note = "The difference is new minus old, with its interval. Failures are those of new, then of old."
    rows = [
        [
            v.name,
            v.response,
            v.outcome,
            v.mean,
            v.baseline_mean,
            v.difference,
            *v.interval,
            Probability(v.p if v.interval[1] < math.inf else math.nan),
            f"{v.failures}, {v.baseline_failures}",
        ]
        for v in every
    ]
    return Table("Verdicts", header, rows, note, same_units=False)


def planned(plan: Plan) -> Table:
    rows = [[each.name, *_levels(each), f"{plan.powers[each.name]:.0%}"] for each in plan.factors]
    return Table("Plan", ["parameter", "low", "high", "power"], rows)


def screening(screened: Screened) -> Table:
    analysis = next(iter(screened.analyses.values()), None)
    effects = analysis.effects if analysis else []
    mains = {each.term[0]: each for each in effects if len(each.term) == 1}
    factors = {each.name: each for each in screened.plan.factors}
    groups = {"matters": screened.important, "undecided": screened.undecided}
    rows = []
    for finding, names in (groups | {"no effect found": screened.unimportant, "not tested": screened.untested}).items():
        for name in names:
            through = [
                each.name for each in effects if each.finding == "real" and name in each.term and len(each.term) > 1
            ]
            through += ["failures"] * bool(screened.failures and name in screened.failures.important)
            main = (mains[name].size, *mains[name].interval) if name in mains else (None,) * 3
            rows.append(
                [name, *_levels(factors[name], analysis), finding, *main, listing(through, 4) if through else ""]
            )
    note = ""
    if analysis:
        studied = {each.name: each for each in analysis.surface.factors}
        rows += [[e.name, *_levels(studied[e.name]), "a property", e.size, *e.interval, ""] for e in analysis.between]
        note = f"A main effect is high minus low in {analysis.label}, with its 95% interval. It is an average over the "
        note += "levels of all the others, a component's own parameters included. "
        note += "A finding also allows for the number of effects tested, which an interval does not."
    return Table(
        "Parameters", ["parameter", "low", "high", "finding", "main effect", "from", "to", "also through"], rows, note
    )


def effects(analysis: Analysis, unit: str) -> Table:
    few = len(analysis.effects) <= MOST_LISTED
    listed = [each for each in analysis.effects if few or each.finding != "none" or len(each.term) == 1]
    across = unit != "run"
    rows = [
        [each.name, each.size, *each.interval, abs(each.t), Probability(each.p)]
        + [Probability(each.p_across)] * across
        + [FINDINGS[each.finding]]
        for each in [*listed, *analysis.between]
    ]
    header = ["term", "effect", "from", "to", "|t|", "adjusted p", *[f"p across {unit}s"] * across, "finding"]
    note = f"In {analysis.label}: high minus low; for a square, ends less middle; for a longer choice, its range."
    note += f" The interval is across {unit}s; |t| and the adjusted p are against the residual." * across
    note += f" {len(analysis.effects) - len(listed)} other terms showed nothing." * (
        len(analysis.effects) > len(listed)
    )
    return Table("Effects", header, rows, note)


def anova(analysis: Analysis) -> Table:
    rows = [[name, each.ss, each.df, each.ms, each.f, Probability(each.p)] for name, each in analysis.anova.items()]
    note = "Sums of squares are partial. The terms were chosen on these runs, so these p-values flatter them."
    return Table("Analysis of variance", ["source", "sum of squares", "df", "mean square", "F", "p"], rows, note)


def coefficients(analysis: Analysis) -> Table:
    rows = [[name, each.estimate, each.se, *each.interval, each.vif] for name, each in analysis.coefficients.items()]
    note = f"Of {analysis.label}, with each factor running from -1 to +1."
    return Table("Coded coefficients", ["term", "estimate", "standard error", "from", "to", "VIF"], rows, note)


def natural(analysis: Analysis) -> Table:
    note = "The same equation in the factors' own units. Export it for all digits, which its terms need."
    return Table("Natural coefficients", ["term", "estimate"], list(analysis.natural.items()), note, same_units=False)


def orders(analysis: Analysis) -> Table:
    rows = [
        [
            each.name,
            Probability(each.added.p),
            Probability(each.lack_of_fit.misfit.p if each.lack_of_fit else math.nan),
            each.lack_of_fit and 100 * each.lack_of_fit.share,
            each.explained.adjusted,
            each.explained.predicted,
        ]
        for each in analysis.orders
    ]
    header = ["model", "p of added terms", "p of lack of fit", "% missed", "adjusted R²", "predicted R²"]
    return Table("Choice of model", header, rows, "R² leaves out what the blocks explain.")


def canonical(analysis: Analysis) -> Table:
    shape = analysis.canonical
    assert shape
    rows = [[name, shape.coded[name], shape.natural[name]] for name in shape.coded]
    note = f"Level at this {shape.kind}, with eigenvalues {listing(f'{v:.3g}' for v in shape.eigenvalues)}."
    return Table("Canonical analysis", ["factor", "coded", "natural"], rows, note)


def finalists(modelled: Modelled) -> Table:
    responses = list(modelled.finalists[0].means)
    differ = [n for n in modelled.best if len({repr(each.config.get(n)) for each in modelled.finalists}) > 1]
    rows = [
        [
            each.name,
            *each.means.values(),
            each.failures,
            assignments({n: each.config[n] for n in differ if n in each.config}),
        ]
        for each in modelled.finalists
    ]
    labels = modelled.table.labels if modelled.table else {}
    header = ["finalist", *(f"mean {labels.get(name, name)}" for name in responses), "failures", "setting"]
    return Table("Last race", header, rows, "On fresh runs on the training instances. The winner comes first.")


def desires(wanted: Mapping[str, Desire], predicted: Mapping[str, float]) -> Table:
    rows = [[name, each.worst, each.best, each.other_worst, predicted.get(name)] for name, each in wanted.items()]
    header = ["response", "worth 0 at", "worth 1 at", "worth 0 again at", "predicted at the optimum"]
    note = "The optimum has the highest geometric mean of these worths. With references, the objective is its gap."
    return Table("Desirability", header, rows, note, same_units=False)


def worths(result: Redesigned, used: Sequence[str]) -> Table:
    rows = [[e.name, "yes" if e.name in used else "no", e.size, *e.interval, e.blocks] for e in result.worths]
    note = f"How much worse {result.response} is without it than with it, on the training instances."
    header = ["component", "in the design", "worth", "from", "to", "paired runs"]
    if any(any(each.failures) for each in result.worths):
        header += ["failed only without", "only with"]
        rows = [[*row, *each.failures] for row, each in zip(rows, result.worths, strict=True)]
        note += " Pairs with a failure are left out; where failures clearly differ, they decide."
    return Table("Components", header, rows, note)


def sizes(result: Simplified) -> Table:
    rows = [[len(e.components), e.size, *e.interval, listing(e.components, 30)] for e in result.sizes]
    rival = "baseline" if result.designs else "best design found"
    note = f"Against the {rival}. Designs two or more below the chosen size were not re-tuned."
    return Table("Sizes", ["components", "loss", "from", "to", "design"], rows, note)


def defaults(result: Simplified) -> Table:
    rows = [
        [
            e.name,
            e.size,
            *e.interval,
            "yes" if e.name in result.fixable else "no" if e.interval[0] > result.margin else "unsure",
        ]
        for e in result.defaults
    ]
    note = "The loss when one parameter alone goes back to its default."
    return Table("Parameters that could be fixed", ["parameter", "loss", "from", "to", "within the margin"], rows, note)


def collective(result: Simplified) -> Table:
    names = list(dict.fromkeys([*result.usage, *(name for config, _ in result.designs for name in config)]))
    rows: list[list[object]] = [
        [f"E{number}", *(shown(config.get(name, "")) for name in names), loss]
        for number, (config, loss) in enumerate(result.designs)
    ]
    rows.append(["% usage", *(f"{result.usage[name]:.0f}" if name in result.usage else "" for name in names), None])
    return Table("Designs", ["execution", *names, "loss"], rows, "The loss is against the original algorithm.")


def shares(title: str, name: str, every: Sequence[Share]) -> Table:
    return Table(title, [name, "%", "from", "to"], [[each.name, each.share, *each.interval] for each in every])


def questions(status: StudyStatus) -> Table:
    rows = [
        [each.id, each.verb, each.tuner, each.state, each.runs, "present" if each.current else "earlier"]
        for each in status.questions
    ]
    return Table("Questions", ["number", "verb", "tuner", "state", "runs", "version of the target"], rows)


def _levels(factor: Factor, analysis: Analysis | None = None) -> Sequence[str]:
    """For a longer choice, the values with the lowest and the highest response, if those are known."""
    if factor.ordered or len(factor.values) == 2:
        return level(factor, -1), level(factor, 1)
    if not analysis or (factor.name,) not in analysis.surface.terms:
        return f"{len(factor.values)} values", ""
    codes = factor.code(factor.values)
    fitted = analysis.surface.fitted(
        np.where([each == factor for each in analysis.surface.factors], codes[:, None], np.nan)
    )
    return level(factor, codes[fitted.argmin()]), level(factor, codes[fitted.argmax()])
