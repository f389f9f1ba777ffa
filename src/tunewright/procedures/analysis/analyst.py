"""From a table of runs to the model of one response: transform, choose the terms, fit and check."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tunewright.errors import InputError
from tunewright.procedures.analysis.diagnosis import describes, diagnose
from tunewright.procedures.analysis.scales import equalised, hides_the_mean, spreads_of
from tunewright.procedures.results.experiments import Analysis, Residuals, RunTable
from tunewright.stats.adequacy import Order, curvature, lack_of_fit, model_orders, reduce
from tunewright.stats.experiment import Experiment, Floats, Term, group_means, with_hierarchy
from tunewright.stats.influence import diagnostics
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.selection import Effect, Selection, select
from tunewright.stats.surface import Surface
from tunewright.stats.term_tests import AMPLE_DF, kind_of
from tunewright.stats.transforms import BoxCox, Transform, box_cox
from tunewright.stats.units import across_units

FAILURES = "failures"
LARGEST_VALUE = 1e70
ORDER_ALPHA = 0.1


class Analyst:
    """Failed runs without a penalty have no value. They are left out here, counted, and analysed by `failures`."""

    def __init__(self, table: RunTable, *, alpha: float = 0.05, transform: str = "auto", skip: Sequence[Term] = ()):
        self._table, self._alpha, self._transform, self._skip = table, alpha, transform, skip
        self.fits: dict[str, Fit] = {}

    def effects(self, response: str) -> Analysis | None:
        """Which factors matter? None if too few runs have a value."""
        if (data := self._data(response)) is None:
            return None
        experiment, y = data
        raw = selection = self._select(experiment, y)
        if spreads_of(experiment, y) is not None:  # Else the largest instance would hide every effect.
            selection = self._select(experiment, equalised(experiment, y))
        terms = [*dict.fromkeys(selection.fit.terms + experiment.main_effects())]
        working = estimable(experiment, terms, spare=min(selection.fit.residual.df, AMPLE_DF))
        transform, profile = self._choose_transform(response, Fit(experiment, y, working))
        if transform != Transform():
            selection = self._select(experiment, equalised(experiment, transform(y)))
        if self._must_stay_raw(raw, selection):
            return self._summarise(response, raw.fit, Transform(), profile, raw, kept_raw=True)
        scaled = spreads_of(experiment, transform(y)) is not None
        return self._summarise(response, selection.fit, transform, profile, selection, scaled=scaled)

    def surface(self, response: str, order: str = "auto") -> Analysis | None:
        """The linear, interaction or quadratic model that the runs support, without its needless terms."""
        if (data := self._data(response)) is None:
            return None
        experiment, y = data
        every = experiment.main_effects() + experiment.interactions() + experiment.squares()
        transform, profile = self._choose_transform(response, Fit(experiment, y, estimable(experiment, every, spare=1)))
        raw = self._select(experiment, y)
        selection = raw if transform == Transform() else self._select(experiment, transform(y))
        if kept_raw := self._must_stay_raw(raw, selection):
            transform, selection = Transform(), raw
        orders = model_orders(experiment, z := transform(y))
        if order == "auto":
            # The terms are then judged one by one, since a single real one can hide in a group of idle ones.
            fit = Fit(experiment, z, orders[-1].terms if orders else [])
            fit = reduce(self._without_chance_properties(fit), ORDER_ALPHA)
        else:
            allowed = {"linear": ["main"], "interaction": ["main", "interaction"]}.get(order)
            terms = orders[-1].terms if orders else ()
            fit = Fit(experiment, z, [term for term in terms if not allowed or kind_of(term) in allowed])
        return self._summarise(response, fit, transform, profile, selection, orders=orders, kept_raw=kept_raw)

    def given(self, response: str, terms: Sequence[Term]) -> Analysis | None:
        """The model with exactly these terms."""
        if (data := self._data(response)) is None:
            return None
        experiment, y = data
        transform, profile = self._choose_transform(response, Fit(experiment, y, terms))
        z = transform(y)
        return self._summarise(response, Fit(experiment, z, terms), transform, profile, self._select(experiment, z))

    def failures(self) -> Analysis | None:
        """Which factors make runs fail? None if none did."""
        if not any(self._table.failed):
            return None
        table = replace(
            self._table,
            responses={FAILURES: [float(each) for each in self._table.failed]},
            labels={FAILURES: "share of runs that fail"},
            goals={FAILURES: "min"},
        )
        analyst = Analyst(table, alpha=self._alpha, transform="none", skip=self._skip)
        if (data := analyst._data(FAILURES)) is None:
            return None
        selection = self._select(*data)
        return analyst._summarise(FAILURES, selection.fit, Transform(), None, selection)

    def each(self, analyse: Callable[[str], Analysis | None]) -> dict[str, Analysis]:
        return {name: found for name in self._table.responses if (found := analyse(name))}

    def correlations(self) -> list[tuple[str, str, float]]:
        """Of ranks within blocks, so that neither the size of an instance nor a transformation changes them."""
        from scipy.stats import rankdata

        values = np.array(list(self._table.responses.values()), dtype=float).T
        experiment = self._table.experiment()[rows := np.isfinite(values).all(axis=1)]
        ranks = values[rows]
        for block in range(experiment.block_count):
            at = experiment.blocks == block
            ranks[at] = rankdata(ranks[at], axis=0) / np.sum(at)
        spread = dict(zip(self._table.responses, experiment.within(ranks).T, strict=True)) if rows.any() else {}
        return [
            (a, b, float(spread[a] @ spread[b] / size))
            for a, b in itertools.combinations(spread, 2)
            if (size := np.linalg.norm(spread[a]) * np.linalg.norm(spread[b])) > 1e-9
        ]

    def _must_stay_raw(self, raw: Selection, rescaled: Selection) -> bool:
        has_instances = self._table.unit != "run" or len(self._table.block_names) > 1
        return self._transform == "auto" and has_instances and rescaled is not raw and hides_the_mean(raw, rescaled)

    def _without_chance_properties(self, fit: Fit) -> Fit:
        """Any two groups of instances differ a little. A property must explain more than instances of one kind do."""
        terms = [term for term in fit.terms if set(term) & set(self._table.properties)]
        rows = {term: np.eye(len(fit.beta))[fit.slices[term]] for term in terms}
        idle = [term for term in terms if min(each.p for each in across_units(fit, rows[term])) > self._alpha]
        return Fit(fit.experiment, fit.y, [term for term in fit.terms if term not in idle])

    def _data(self, response: str) -> tuple[Experiment, Floats] | None:
        y = np.array(self._table.responses[response], dtype=float)
        if np.any(np.abs(y) > LARGEST_VALUE):
            raise InputError(f"{response} reaches {np.nanmax(np.abs(y)):g}, too large to square; return its logarithm")
        experiment = self._table.experiment()[np.isfinite(y)]
        return (experiment, y[np.isfinite(y)]) if len(experiment) - experiment.block_count >= 2 else None

    def _select(self, experiment: Experiment, y: Floats) -> Selection:
        return select(experiment, y, alpha=self._alpha, skip=self._skip)

    def _choose_transform(self, response: str, fit: Fit) -> tuple[Transform, BoxCox | None]:
        profile = box_cox(fit)
        if self._transform != "auto" and (response == next(iter(self._table.responses)) or self._transform == "none"):
            return Transform.named(self._transform, fit.y), profile
        return profile.choice() if profile else Transform(), profile

    def _summarise(
        self,
        response: str,
        fit: Fit,
        transform: Transform,
        profile: BoxCox | None,
        selection: Selection,
        *,
        orders: Sequence[Order] = (),
        scaled: bool = False,
        kept_raw: bool = False,
    ) -> Analysis:
        table, runs, surface, lack = self._table, diagnostics(fit), Surface.of(fit, transform), lack_of_fit(fit)
        self.fits[response] = fit
        rows = np.flatnonzero(np.isfinite(np.array(table.responses[response], dtype=float)))
        load = None if table.load is None else np.array(table.load, dtype=float)[rows]
        important, undecided = attribute(selection.effects)
        whole = {"Blocks": fit.blocks} if fit.blocks.df else {}
        split = {"Lack of fit": lack.misfit, "Pure error": lack.pure_error} if lack else {}
        return Analysis(
            response=response,
            label=transform.label(table.labels[response]),
            goal=table.goals[response],
            important=important,
            undecided=undecided,
            effects=selection.effects,
            method=selection.method,
            lenth=selection.lenth,
            between=_between(fit, table.properties, self._alpha),
            scaled=scaled,
            kept_raw=kept_raw,
            left_out=len(table.blocks) - len(rows),
            sigma=fit.sigma,
            explained=fit.explained,
            signal_to_noise=fit.signal_to_noise(),
            surface=surface,
            anova=whole | {"Model": fit.model} | fit.anova | {"Residual": fit.residual} | split | {"Total": fit.total},
            coefficients=fit.coefficients,
            natural=surface.natural_coefficients(),
            orders=list(orders),
            lack_of_fit=lack,
            curvature=curvature(fit),
            canonical=surface.without(table.properties).canonical(),
            box_cox=profile,
            checks=diagnose(fit, runs, rows.astype(float) if table.order_is_known else None, load)
            | {"lack of fit": describes(lack)},
            residuals=Residuals(
                rows=rows.tolist(),
                observed=fit.y.tolist(),
                fitted=fit.fitted.tolist(),
                studentised=runs.studentised.tolist(),
                leverage=runs.leverage.tolist(),
                cooks_distance=runs.cooks_distance.tolist(),
            ),
        )


def attribute(effects: Sequence[Effect]) -> tuple[list[str], list[str]]:
    """The factors that matter, largest first, and those that may. An alias chain convicts no factor by itself."""
    sizes: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    doubtful: list[Effect] = []
    for effect in effects:
        lone = all(len(set(each)) > 1 for each in effect.aliases) if len(effect.term) == 1 else not effect.aliases
        if effect.finding == "real" and (
            lone or len({name for t in effect.aliases for name in t} - {*effect.term}) == 0
        ):
            for name in set(effect.term):
                sizes[name][0] += effect.size**2
                sizes[name][1] += effect.size**2 * (len(effect.term) == 1)
        elif effect.finding != "none":
            doubtful.append(effect)
    undecided = [
        name
        for effect in doubtful
        if not any(sizes.keys() >= set(term) for term in (effect.term, *effect.aliases))
        for term in (effect.term, *effect.aliases)
        for name in term
    ]
    important = sorted(sorted(sizes), key=sizes.__getitem__, reverse=True)
    return important, [name for name in dict.fromkeys(undecided) if name not in sizes]


def _between(fit: Fit, names: Sequence[str], alpha: float) -> list[Effect]:
    """A property of the instances is tested on their mean levels, since only they can disagree about it."""
    whole = fit.experiment
    if not names:
        return []
    units = whole.blocks if whole.units is None else whole.units
    columns = [whole.names.index(name) for name in names]
    x = group_means(whole.x[:, columns], units).round(9)
    instances = Experiment(tuple(whole.factors[at] for at in columns), x, np.zeros(len(x), dtype=np.intp))
    if not estimable(instances, with_hierarchy(instances.main_effects(), names), spare=1):
        return []
    levels = group_means(fit.block_levels[whole.blocks], units)
    chosen = select(instances, levels, alpha=alpha, skip=instances.interactions())
    return [each for each in chosen.effects if len(each.term) == 1]
