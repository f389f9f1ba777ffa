"""Every number of the reference experiments: R's answers (lm, car, MASS, rsm) and NIST's certified values."""

import numpy as np
import pytest
from reference import experiment, needs_data

from tunewright import stats
from tunewright.stats.adequacy import pure_error
from tunewright.stats.experiment import term_name
from tunewright.stats.linear import Source

pytestmark = needs_data

TWO_LEVEL = ["arsenic_foldover", "cast_fatigue", "drill", "filtration", "impeller_blocks", "moulding"]
OTHERS = ["chemreact", "chemreact_centre", "filtration_centre", "filtration_missing", "moulding_followup", "pastry"]


def assert_same(ours, theirs, tolerance=1e-9, path=""):
    """Everything that `theirs` holds, at any depth, so that no published number can go unchecked."""
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert_same(ours[key], value, 1e-5 if key == "box_cox" else tolerance, f"{path}/{key}")
    elif isinstance(theirs, list):
        for at, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, tolerance, f"{path}/{at}")
    elif isinstance(theirs, str):
        assert ours == theirs, path
    else:
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance), path


def fitted(columns, answers, analysis, terms):
    values = columns[analysis["response"]]
    frame = columns | {"response": np.log(values) if analysis["transform"] == "log" else values}
    levels = {each["name"]: (each["low"], each["high"]) for each in answers["factors"]}
    return stats.fit(frame, "response", terms, levels=levels, block=analysis.get("block"))


def source(line, **more):
    return line and {"ss": line.ss, "df": line.df, "ms": line.ms, "F": line.f, "p": line.p, **more}


def split(fit, across_blocks):
    lack = stats.lack_of_fit(fit, across_blocks=across_blocks)
    pure = pure_error(fit, across_blocks=across_blocks)
    return {"pure_error": source(pure), "lack_of_fit": source(lack.misfit if lack else Source(0, 0))}


def shares(explained):
    return {"r2": explained.r2, "adj_r2": explained.adjusted, "pred_r2": explained.predicted}


def everything(fit, block_names):
    experiment, runs = fit.experiment, stats.diagnostics(fit)
    unblocked = stats.Fit(stats.Experiment(experiment.factors, experiment.x, 0 * experiment.blocks), fit.y, fit.terms)
    bend, power, shape = stats.curvature(fit), stats.box_cox(fit), stats.Surface.of(fit).canonical()
    orders = {}
    for order in stats.model_orders(experiment, fit.y):
        model = stats.Fit(experiment, fit.y, order.terms)
        orders[order.name.replace("interaction", "two_factor")] = {
            "added": source(order.added, df_error=model.residual.df),
            "lack_of_fit": split(model, across_blocks=False)["lack_of_fit"],
            "press": model.press,
            **shares(model.explained_with_blocks),
        }
    return {
        "coefficients": {name: vars(each) | {"ci95": each.interval} for name, each in fit.coefficients.items()},
        "block_effects": dict(zip(block_names, fit.block_levels - fit.block_levels.mean(), strict=True)),
        "anova": {
            "blocks": {
                "ss_first": fit.blocks.ss,
                "ss_partial": unblocked.residual.ss - fit.residual.ss,
                **vars(fit.blocks),
            },
            "terms": {name: source(line, ss_sequential=fit.sequential[name]) for name, line in fit.anova.items()},
            **{name: source(getattr(fit, name)) for name in ("model", "residual", "total")},
        },
        "lack_of_fit": split(fit, across_blocks=False),
        "lack_of_fit_additive": split(fit, across_blocks=True),
        "fit": {
            "sigma": fit.sigma,
            "mean": fit.y.mean(),
            "press": fit.press,
            "adequate_precision": fit.signal_to_noise(with_blocks=True),
            **shares(fit.explained_with_blocks),
        },
        "fit_within_blocks": shares(fit.explained),
        "diagnostics": vars(runs)
        | {"fitted": fit.fitted, "residual": fit.residuals}
        | {"studentised_internal": runs.standardised, "studentised_external": runs.studentised},
        "curvature": bend
        and bend.lack_of_fit
        and {
            "centre_minus_factorial": bend.difference,
            "against_residual": source(bend.against_residual, df_error=bend.residual.df),
            "against_pure_error": source(bend.test, df_error=bend.lack_of_fit.pure_error.df),
            "residual": source(bend.residual),
            "lack_of_fit": source(bend.lack_of_fit.misfit),
        },
        "box_cox": power and {"lambda": power.power, "lambda_grid": round(power.power, 3), "ci95": power.interval},
        "canonical": shape and vars(shape) | {"stationary_coded": shape.coded, "stationary_natural": shape.natural},
        "model_orders": orders,
    }


@pytest.mark.parametrize("name", [*TWO_LEVEL, *OTHERS, "tyre_tread", "voltmeter"])
def test_each_analysis_agrees_with_r(name):
    columns, answers = experiment(name)
    for analysis in answers["analyses"]:
        labels = columns[analysis["block"]] if "block" in analysis else [""]
        blocks = dict.fromkeys(each if isinstance(each, str) else f"{each:g}" for each in labels)
        ours = everything(fitted(columns, answers, analysis, analysis["terms"]), blocks)
        assert_same(analysis | ours, analysis)
        assert analysis.keys() - ours.keys() <= {"response", "transform", "block", "terms"}


@pytest.mark.parametrize("name", TWO_LEVEL)
def test_effects_aliases_and_lenths_margins_agree_with_r(name):
    columns, answers = experiment(name)
    for expected in answers["effects"]:
        fit = fitted(columns, answers, expected, [])
        effects = stats.effects(fit.experiment, fit.y)
        assert effects == pytest.approx(expected["effects"], abs=1e-9)
        chains = stats.alias_chains(fit.experiment, fit.experiment.main_effects() + fit.experiment.interactions())
        aliases = {term_name(term): list(map(term_name, others)) for term, others in chains.items() if others}
        assert aliases == expected.get("aliases", {})
        margins = stats.lenth(effects)
        beyond = {
            f"beyond_{key}": [n for n, size in effects.items() if abs(size) > vars(margins)[key]]
            for key in ("me", "sme")
        }
        assert_same(vars(margins) | beyond | {"m": len(effects)}, expected.get("lenth", {}))


def test_the_desirability_optimum_of_the_tyre_tread_study():
    columns, answers = experiment("tyre_tread")
    expected = answers["desirability"]
    fits = {each["response"]: fitted(columns, answers, each, each["terms"]) for each in answers["analyses"]}
    surfaces = {name: stats.Surface.of(fit) for name, fit in fits.items()}
    desires = {
        name: stats.Desire(*(goal[end] for end in ("low", "target", "high") if end in goal))
        for name, goal in expected["goals"].items()
    }

    def overall(x):
        return stats.desirability(list(desires.values()), [surfaces[name].predict(x) for name in desires])

    def describe(point):
        predicted = {name: surfaces[name].predict(point[None]) for name in desires}
        return {
            "coded": dict(zip(expected["optimum"]["coded"], point, strict=True)),
            "predicted": {name: each[0] for name, each in predicted.items()},
            "d": {name: desires[name].worth(each)[0] for name, each in predicted.items()},
            "D": overall(point[None])[0],
        }

    assert_same(describe(np.zeros(3)), expected["at_centre"])
    assert_same(describe(stats.maximise(overall, 3, tolerance=1e-13)), expected["optimum"], 1e-5)


def test_nists_ill_conditioned_regression():
    columns, answers = experiment("nist_longley")
    fit = stats.fit(columns, "y", [f"x{at}" for at in range(1, 7)])
    ours = {"regression": source(fit.model), "residual": source(fit.residual), "residual_sd": fit.sigma}
    coefficients = {name: vars(each) for name, each in fit.coefficients.items()}
    assert_same(ours | {"coefficients": coefficients, "r2": fit.explained.r2}, answers["certified"], 1e-10)


@pytest.mark.parametrize("name", ["nist_sirstv", "nist_smls01", "nist_smls07"])
def test_nists_one_way_analyses_are_as_exact_as_their_input(name):
    columns, answers = experiment(name)
    fit = stats.fit(columns, "y", ["group"], levels={"group": sorted(set(columns["group"]))})
    ours = {"between": source(fit.anova["group"]), "within": source(fit.residual), "residual_sd": fit.sigma}
    floor = answers["F_relative_error_from_double_input"]
    assert_same(ours | {"r2": fit.explained.r2}, answers["certified"], max(3 * floor, 1e-11))
    assert fit.anova["group"].f == pytest.approx(answers["certified"]["between"]["F"], rel=max(1.1 * floor, 1e-11))
