from typing import Annotated, Literal

from cyclopts import Parameter

from tunewright.cli.options import Desire, Margin, Names, StudyFile, names
from tunewright.cli.question import USUAL, Common


def model(
    study: StudyFile,
    /,
    *,
    budget: int | None = None,
    effect: str = "0.5",
    power: float = 0.8,
    factors: Names = None,
    levels: Names = None,
    desire: Desire = None,
    replicates: int | None = None,
    moves: int = 3,
    second_look: Annotated[bool, Parameter(negative="--no-second-look")] = True,
    order: Literal["auto", "linear", "interaction", "quadratic"] = "auto",
    transform: str = "auto",
    confirm: int | None = None,
    margin: Margin = None,
    common: Common = USUAL,
) -> None:
    """Fit a response surface where it matters, find its optimum, and test it against the defaults.

    It builds on the last screening, or makes one.

    Parameters
    ----------
    budget
        The runs for all but the verdict, in place of the sizes that the power asks for.
    effect
        The smallest difference worth finding, in standard deviations within a block.
    power
        The wanted chance of finding it.
    factors
        The parameters to model, which skips the screening.
    levels
        The first region, such as heat=0.1:2.
    replicates
        The blocks of each composite design.
    moves
        How often the region may move or shrink.
    second_look
        Screen the other parameters again near the optimum, if the first screening may have missed some.
    order
        The model to fit in full, in place of a quadratic without its needless terms.
    transform
        As in screen.
    confirm
        The runs for the verdict, on top of the budget; 0 skips it and the validation.
    """
    from tunewright.formats.arguments import parse_levels

    with common.open(study) as loaded:
        modelled = loaded.model(
            budget,
            effect=effect,
            power=power,
            factors=names(factors),
            levels=parse_levels(levels or [], loaded.space),
            desire=parse_levels(desire or []),
            replicates=replicates,
            moves=moves,
            second_look=second_look,
            order=order,
            transform=transform,
            confirm=confirm,
            margin=margin,
        )
    common.finish(loaded, modelled)
