"""The decisions of a screening, in plain words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tunewright.phrases import as_text, count, deviations, listing, number
from tunewright.procedures.analysis.diagnosis import p_text
from tunewright.procedures.results.experiments import Analysis, Plan, Step
from tunewright.stats.desirability import Desire
from tunewright.stats.experiment import Factor
from tunewright.stats.term_tests import kind_of

HIGH_CORRELATION = 0.9
METHODS = {
    "planned": "All main effects, squares and interactions of two factors were fitted at once and tested once",
    "stepwise": "The interactions could not all be fitted at once, so the strongest were admitted one at a time",
    "sparse": "There are too few runs to fit every main effect, so only one that towers over the rest could be found",
    "Lenth": "With no repeats to give the error, Lenth's method took it from the small effects",
}


def level(factor: Factor, coded: float) -> str:
    value = factor.value(coded)
    return as_text(value) if factor.values else f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def pilot(response: str, runs: int, mean: float, noise: float, effect: float) -> Step:
    if math.isnan(noise):
        text = f"The {runs} runs at the centre failed too often to show the noise."
    elif not noise:
        text = f"In {runs} runs at the centre, the seed changed nothing. If it never does, set deterministic = true."
    else:
        share = f" ({noise / mean:.2%} of its mean)" if mean else ""
        text = f"In {runs} runs at the centre, {response} varied between seeds with a standard deviation of "
        text += f"{number(noise, digits=3)}{share}. "
        text += f"There, an effect of {deviations(effect)} is about {number(effect * noise, digits=2)}."
        text += " That is very noisy: such an effect is over half of the mean." * (effect * noise > mean / 2 > 0)
    return Step("Pilot", text, "effect")


def design(plan: Plan, wanted_power: float) -> Step:
    text = f"{count(len(plan.factors), 'factor')} in {plan.runs:,} runs: "
    text += f"{count(plan.blocks, 'block')} of about {plan.runs_per_block}"
    text += " (the last cut short)" * (plan.runs < (plan.blocks - 0.3) * plan.runs_per_block)
    text += f" on {count(plan.instances, 'instance')}, in random order. A block has {plan.design}. "
    text += f"The typical chance of finding a main effect of {deviations(plan.effect)} is {_chance(plan.power)}"
    kinds = {"an interaction": plan.interaction_power, "a bend": plan.curvature_power}
    twice = [f"{_chance(power)} for {kind}" for kind, power in kinds.items() if not math.isnan(power)]
    text += f"; at twice that size it is {listing(twice)}." if twice else "."
    if weak := [
        f"{name} ({each:.0%})" for name, each in plan.powers.items() if each < min(plan.power, wanted_power) - 0.1
    ]:
        text += f" It is lower for {listing(weak)}."
    text += f" A follow-up could raise the total to {plan.most_runs:,}." * (plan.most_runs > plan.runs)
    text += {
        "instance": " With more instances it would take fewer runs." * (plan.instances < min(plan.blocks, 10)),
        "seed": " The findings will hold for new seeds on these instances, and say nothing about other instances.",
        "run": " With so few blocks, the findings will hold only for these instances and seeds.",
    }[plan.unit]
    return Step("Design", text, "effect, power, alpha, budget, replicates, resolution, unit")


def foldover(chains: Sequence[str], blocks: int) -> Step:
    text = f"The runs cannot tell apart {listing(chains, 4)}. {blocks} more blocks are folded to separate them."
    return Step("Foldover", text, "fold")


def more_instances(terms: Sequence[str], blocks: int) -> Step:
    text = f"The effect of {listing(terms, 6)} differs so much between instances that {blocks} more are added, once."
    return Step("More instances", text, "replicates")


def scale(analysis: Analysis) -> Step:
    transform, profile = analysis.surface.transform, analysis.box_cox
    text = f"{analysis.label} is analysed as it stands" if transform.power == 1 else f"{analysis.label} is analysed"
    if analysis.kept_raw:
        text += ", since another scale would hide what moves its mean"
    elif profile:
        text += f"; Box-Cox puts the best power between {profile.interval[0]:.2f} and {profile.interval[1]:.2f}"
        if not profile.interval[0] <= transform.power <= profile.interval[1]:
            text += ", but this simple scale is not clearly worse than any other"
    text += ". The instances differ widely in spread, so each is scaled to the typical one." if analysis.scaled else "."
    return Step("Transformation", text, "transform")


def failures(failed: int, runs: int, left_out: int, causes: Sequence[str]) -> Step:
    text = f"{failed:,} of the design's {runs:,} runs failed. "
    text += "They have no value and are left out of the effects. " if left_out else "They count at the penalty. "
    text += f"Whether a run fails depends on {listing(causes)}." if causes else "No factor clearly explains them."
    return Step("Failures", text, "levels, or a penalty on the response")


def effects(analysis: Analysis, unit: str, alpha: float) -> Iterator[Step]:
    """How the effects were judged, and what was left open."""
    yield scale(analysis)
    text = f"{METHODS[analysis.method]}, with Holm's correction at {alpha:.0%} over all of them"
    yield Step("Tests", text + ("." if unit == "run" else f". Each also had to hold across the {unit}s."), "alpha")
    if analysis.method == "Lenth" and all(len(each.term) == 1 and not each.aliases for each in analysis.effects):
        yield Step("Interactions", "This design mixes them in part with the main effects, so none was tested.", "terms")
    real = [each for each in analysis.effects if each.finding == "real"]
    if chains := [each.name for each in real if each.aliases and kind_of(each.term) != "square"]:
        yield Step("Aliases", f"Each of these is one effect, which the runs cannot share out: {listing(chains, 6)}.")
    if varying := [each.name for each in analysis.effects if each.finding == "varies"]:
        yield Step(
            "Variation", f"Clear in these runs, but not shown to hold from one {unit} to the next: {listing(varying)}."
        )
    bends = [each for each in real if kind_of(each.term) == "square"]
    if (centre := analysis.curvature) or bends:
        text = (
            ""
            if not centre
            else f"The centre lies {centre.difference:+.3g} from the corners ({p_text(centre.test.p)}). "
        )
        if any(each.aliases for each in bends):
            text += "The surface bends, but it takes axial runs to tell along which factor."
        else:
            text += (
                f"It bends along {listing(each.term[0] for each in bends)}." if bends else "No factor clearly bends."
            )
        yield Step("Curvature", text)


def model(analysis: Analysis) -> Step:
    terms = analysis.surface.terms
    kinds = set(map(kind_of, terms))
    order = "a quadratic" if "square" in kinds else "an interaction" if "interaction" in kinds else "a linear"
    text = f"No term clearly changes {analysis.label} in this region. "
    if terms:
        text = f"For {analysis.label}, {order} model with {count(len(terms), 'term')} is left. "
    text += analysis.checks["lack of fit"].text
    if shape := analysis.canonical:
        inside = "inside" if max(map(abs, shape.coded.values())) <= 1 else "outside"
        text += f" Its level point is a {shape.kind}, {inside} the region."
    return Step("Model", text, "order, transform")


def unmet(desires: Mapping[str, Desire], predicted: Mapping[str, float]) -> Iterator[Step]:
    lost = [name for name, each in desires.items() if name in predicted and not each.worth(np.array(predicted[name]))]
    if lost:
        short = listing(f"{name} reaches only {predicted[name]:.4g}" for name in lost)
        yield Step("Desire", f"No setting is predicted to meet every desire. At the nearest, {short}.", "desire")


def correlations(pairs: Sequence[tuple[str, str, float]]) -> Iterator[Step]:
    if close := [f"{a} with {b} ({r:+.2f})" for a, b, r in pairs if abs(r) > HIGH_CORRELATION]:
        yield Step("Responses", f"These move almost as one: {listing(close)}. Each is still analysed by itself.")


def _chance(power: float) -> str:
    return "over 99%" if power > 0.99 else f"{power:.0%}"
