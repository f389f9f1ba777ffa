from typing import Literal

from tunewright.cli.options import Names, StudyFile, names
from tunewright.cli.output import show
from tunewright.cli.question import USUAL, Common


def screen(
    study: StudyFile,
    /,
    *,
    effect: str = "0.5",
    budget: int | None = None,
    dry_run: bool = False,
    power: float = 0.8,
    alpha: float = 0.05,
    factors: Names = None,
    levels: Names = None,
    important: Names = None,
    resolution: int | None = None,
    replicates: int | None = None,
    fold: Literal["each", "after", "never"] = "each",
    unit: Literal["auto", "instance", "seed"] = "auto",
    transform: str = "auto",
    common: Common = USUAL,
) -> None:
    """Find which parameters matter: alone, through an interaction, or through curvature.

    Parameters
    ----------
    effect
        The smallest difference worth finding, in standard deviations within a block, or as in "2%".
    budget
        Use the best design of so many runs, in place of the size that the power asks for.
    dry_run
        Only state the cost.
    power
        The wanted chance of finding such an effect.
    alpha
        The accepted chance of keeping an idle parameter.
    factors
        The parameters to vary. The rest stay at the baseline.
    levels
        Narrower levels, such as heat=0.1:2 rule=swap,insert.
    important
        Parameters, or interactions such as a:b, to place on the clearest columns.
    resolution
        Of the fraction in each block; 4 by default.
    replicates
        The number of blocks.
    fold
        Each block is another foldover; or one fraction is repeated, and folded after it proves necessary, or never.
    unit
        What the findings must carry over to. By default new instances, or with fewer than five, new seeds.
    transform
        "auto" follows Box-Cox. Else none, log, sqrt, inverse, "inverse sqrt" or square.
    """
    from tunewright.formats.arguments import parse_levels

    with common.open(study) as loaded:
        screened = loaded.screen(
            effect,
            budget=budget,
            dry_run=dry_run,
            power=power,
            alpha=alpha,
            factors=names(factors),
            levels=parse_levels(levels or [], loaded.space),
            important=names(important),
            resolution=resolution,
            replicates=replicates,
            fold=fold,
            unit=unit,
            transform=transform,
        )
    if dry_run:
        show(screened, str(screened), json=common.json)
    else:
        common.finish(loaded, screened)
