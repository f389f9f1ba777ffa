"""Central composite designs, for fitting a quadratic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from tunewright.designs.design import Design
from tunewright.designs.fractions import fraction
from tunewright.errors import InputError


def composite(
    factors: int | Sequence[str],
    *,
    axial: float | Literal["face", "rotatable"] = "face",
    centre: int = 5,
    blocked: bool = False,
) -> Design:
    """A cube of resolution V, so that every interaction can be estimated, with axial and centre runs.

    Parameters
    ----------
    axial
        The distance of the axial runs. "face" keeps them within the levels; "rotatable" makes the error of a
        prediction depend only on its distance from the centre.
    centre
        The centre runs in each block. Where a seed is the block, more than one would only repeat the same run.
    blocked
        Put the cube and the axial runs in separate blocks.

    Examples
    --------
    >>> len(composite(5))
    31
    """
    cube = fraction(factors, resolution=5)
    distance = {"face": 1.0, "rotatable": len(cube) ** 0.25}.get(axial) if isinstance(axial, str) else axial
    if distance is None:
        raise InputError(f'axial = {axial!r}; expected "face", "rotatable" or a distance')
    return cube.with_axial(distance, new_block=blocked).with_centre(centre)
