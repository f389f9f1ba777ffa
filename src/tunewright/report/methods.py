"""A study's methods, as a paragraph for a paper."""

from __future__ import annotations

from tunewright.phrases import count, deviations, listing, number
from tunewright.procedures.history import Answer, Result
from tunewright.procedures.results.basic import Compared, Tuned, Verdict
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Modelled, Screened
from tunewright.procedures.results.studied import Studied
from tunewright.report import words

TUNERS = {
    "auto": "Thompson sampling from a Gaussian process of the runs' standings within blocks",
    "evoca": "EVOCA",
    "frace": "F-Race",
    "irace": "elitist iterated racing",
    "paramils": "focused ParamILS",
    "paramils-basic": "basic ParamILS",
    "revac": "REVAC",
    "spo": "sequential parameter optimisation",
    "random": "random search",
}


def methods(asked: Answer) -> str:
    (own, version), *others = asked.software.items()
    tools = f"We used {own} {version} ({', '.join(' '.join(each) for each in others)})"
    tools += "" if asked.seed is None else f" with seed {asked.seed}"
    tools += f" and {count(asked.instances, 'training instance')}." if asked.instances else "."
    blocks = "Configurations were compared within blocks, each an instance and a seed."
    looks = getattr(getattr(asked.result, "verdict", None), "consulted", 0)
    served = [f"The test set has served for {looks} verdicts."] * (looks > 1)
    return " ".join([tools, *_objective(asked), blocks, *_sentences(asked.result), *served])


def _objective(asked: Answer) -> list[str]:
    if not (objective := asked.objective):
        return []
    response = objective.response
    what = f"{'CPU' if response.measure == 'cpu' else 'wall'} time in seconds" if response.measure else objective.label
    what += f", as PAR-{response.par:g}" if response.par else ""
    what += f", with a cutoff of {asked.cutoff:g} s" if asked.cutoff else ""
    return [f"The aim was to {'minimise' if objective.goal == 'min' else 'maximise'} the mean {what}."]


def _sentences(result: Result | None) -> list[str]:
    match result:
        case Studied():
            stages = (line for each in (result.screened, result.tuned, result.simplified) for line in _sentences(each))
            total = f"The budget was {result.time or count(result.budget, 'run')}."
            return [total, *stages, *_test(result.verdict, "The final configuration", "the defaults")]
        case Screened():
            plan, blocks = result.plan, len(result.table.block_names) if result.table else 0
            return [
                f"{count(len(plan.factors), 'factor')} were screened in {count(result.runs, 'run')} "
                f"({plan.design}; {count(blocks, 'block')}), at a level of {plan.alpha:g} and with a power "
                f"of {min(plan.power, 0.99):.2f} for a main effect of {deviations(plan.effect)}."
            ]
        case Modelled():
            names = listing(each.name for each in result.factors)
            fitted = f"A response surface in {names} was fitted to central composite designs" * bool(result.table)
            raced = f"the best settings were raced on fresh runs, in {count(result.runs, 'run')} together."
            chosen = f"{fitted}, and {raced}" if fitted else raced.capitalize()
            return [*_sentences(result.screening), chosen, *_test(result.verdict, "The winner", "the defaults")]
        case Tuned():
            method = TUNERS.get(result.tuner, f"our own tuner, {result.tuner}")
            capped = f", of which {result.capped:,} were capped" * bool(result.capped)
            tuned = f"The parameters were tuned in {count(result.runs, 'run')}{capped}, by {method}."
            tuned += f" Another {count(result.free_runs, 'stored run')} served as evidence." * bool(result.free_runs)
            return [tuned, *_test(result.verdict, "The tuned configuration", "the defaults")]
        case Simplified() | Extended():
            is_smaller = isinstance(result, Simplified)
            how = "removed if the design lost no more" if is_smaller else "added if the design gained more"
            choice = f"Components were {how} than a margin, with the rest re-tuned"
            if result.strategy == "collective":
                choice = "Components were chosen as the best of independent executions of EVOCA"
            test = _test(result.verdict, "That design", words.spoken(result.names[0]))
            claims = ("ruled out", "did not rule out") if is_smaller else ("showed", "did not show")
            subject = "a loss beyond the margin" if is_smaller else "a gain"
            test += [f"The test {claims[not result.proven]} {subject}."] * bool(test)
            return [f"{choice} ({count(result.runs, 'run')}).", *test]
        case Compared():
            first, *rest = result.configs
            holm = [f"Holm's correction was applied for {len(rest)} comparisons."] * (len(rest) > 1)
            return _test(result.verdict, f"Each of {listing(rest)}" if holm else rest[0], first) + holm
    return []


def _test(verdict: Verdict | None, subject: str, rival: str) -> list[str]:
    if not verdict or not verdict.blocks:
        return []
    where = count(verdict.instances, "instance") + " that no search had seen" * verdict.unseen
    test = f"by a two-sided paired t-test with the {verdict.unit} as the unit"
    return [
        f"{subject} was compared with {rival} in {count(verdict.blocks, 'paired run')} on {where}, "
        f"{'exactly' if verdict.unit == 'exact' else test}, "
        f"and with a margin of {number(verdict.margin)} in {verdict.response}."
    ]
