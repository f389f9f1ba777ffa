"""Laying a design out in natural units, for an experiment that is run elsewhere."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tunewright import designs
from tunewright.designs import Design
from tunewright.errors import InputError, one_of, whole
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.results.basic import Readable
from tunewright.stats.experiment import Factor

KINDS = ("fraction", "factorial", "plackett-burman", "composite")


@dataclass(frozen=True, kw_only=True)
class Designed(Readable):
    """The answer of `design`: the `rows` of a run sheet, in the order of running, and what they can show.

    `resolution` is None for a full factorial. `power` is that for a main effect of `effect` standard deviations.
    """

    rows: list[dict[str, Any]]
    kind: str
    blocks: int
    resolution: float | None
    aliases: list[tuple[str, ...]]
    effect: float
    power: float
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SheetOptions:
    """As `design` describes them."""

    kind: str
    runs: int | None
    resolution: int | None
    important: Sequence[str]
    fold: Sequence[str]
    centre: int | None
    axial: Any
    blocks: int
    replicates: int | None
    effect: float | None
    power: float
    alpha: float
    seed: int


def lay_out(
    factors: Sequence[Factor], region: Region | None, responses: Sequence[str], options: SheetOptions
) -> Designed:
    """A choice that the design has no levels for is crossed with it: every run is made at each of its values."""
    one_of("kind", options.kind, KINDS)
    names = [factor.name for factor in factors]
    if taken := [name for name in (*names, *responses) if [*names, *responses, "run", "block"].count(name) > 1]:
        raise InputError(f"the sheet would have two columns named {taken[0]}")
    has_middle = options.kind == "composite"
    crossed = [f for f in factors if f.is_categorical and (has_middle or len(f.values) > 2)]
    core = _core([f for f in factors if f not in crossed], options) if len(crossed) < len(factors) else None
    design = core
    if crossed:
        listed = designs.factorial([f.name for f in crossed], [len(f.values) for f in crossed])
        design = core.crossed(listed) if core else listed
    assert design
    copies = options.replicates
    if copies is None:
        copies = (
            design.replicates_for(options.effect, power=options.power, alpha=options.alpha) if options.effect else 1
        )
    design = design.replicated(copies).shuffled(whole("seed", options.seed, 0))
    x = design.matrix[:, [design.names.index(name) for name in names]]
    settings, blocks, notes = _settings(factors, region, x, design.blocks.tolist())
    numbers = [
        {"run": run} | ({"block": block + 1} if design.block_count > 1 else {}) for run, block in enumerate(blocks, 1)
    ]
    return Designed(
        rows=[
            a | {name: b.get(name) for name in names} | dict.fromkeys(responses)
            for a, b in zip(numbers, settings, strict=True)
        ],
        kind=options.kind,
        blocks=design.block_count,
        resolution=core.resolution if core and math.isfinite(core.resolution) else None,
        aliases=core.aliases if core else [],
        effect=options.effect or 1.0,
        power=design.power(options.effect or 1.0, alpha=options.alpha),
        notes=notes,
    )


def _core(factors: Sequence[Factor], options: SheetOptions) -> Design:
    names, kind = [factor.name for factor in factors], options.kind
    allowed = {"fraction": ("runs", "resolution", "important"), "plackett-burman": ("runs",), "composite": ("axial",)}
    for option in ("runs", "resolution", "important", "axial"):
        if getattr(options, option) and option not in allowed.get(kind, ()):
            raise InputError(f"{option} does not apply to the kind {kind}")
    if kind == "composite":
        if options.blocks > 2 or options.fold:
            raise InputError("a composite takes no fold, and one or two blocks: the cube and the axial runs")
        centre = 5 if options.centre is None else options.centre
        return designs.composite(names, axial=options.axial or "face", centre=centre, blocked=options.blocks == 2)
    if kind == "fraction":
        design = designs.fraction(names, runs=options.runs, resolution=options.resolution, important=options.important)
    else:
        design = designs.factorial(names) if kind == "factorial" else designs.plackett_burman(names, runs=options.runs)
    design = design.blocked(options.blocks) if options.blocks != 1 else design
    if options.fold:
        design = design.fold(*(() if list(options.fold) == ["all"] else options.fold), new_block=True)
    labelled = [at for at, factor in enumerate(factors) if factor.is_categorical]
    if not options.centre:
        return design
    if len(labelled) == len(factors):
        raise InputError("centre runs need a factor that is a number")
    # A choice has no middle, so the centre runs come in pairs, one at each of its levels.
    centred = design.with_centre(options.centre + (options.centre % 2 if labelled else 0))
    matrix = centred.matrix.copy()
    matrix[len(design) :, labelled] = np.resize([-1, 1], len(centred) - len(design))[:, None]
    return replace(centred, matrix=matrix)


def _settings(
    factors: Sequence[Factor], region: Region | None, x: Any, blocks: list[int]
) -> tuple[list[dict[str, Any]], list[int], tuple[str, ...]]:
    if region is None:

        def value(factor: Factor, coded: float) -> Any:
            found = factor.value(coded)
            if factor.values or abs(coded) == 1:
                return found
            return round(found, 4 - math.floor(math.log10(abs(factor.high - factor.low))))

        return [{f.name: value(f, at) for f, at in zip(factors, row, strict=True)} for row in x], blocks, ()
    notes = []
    if (reach := np.abs(x).max()) > 1:
        numeric = [not factor.is_categorical for factor in factors]
        x = np.where(numeric, x / reach, x)
        notes.append("The design is shrunk so that its axial runs lie on the parameters' bounds.")
    if forbidden := int(np.sum(~region.place(x).allowed)):
        notes.append(f"{forbidden} forbidden runs were moved to allowed levels, so the design is not quite orthogonal.")
    rng = np.random.default_rng(0)
    parts = {block: region.runnable(x[np.equal(blocks, block)], rng) for block in dict.fromkeys(blocks)}
    return [c for part in parts.values() for c in part], [b for b, part in parts.items() for _ in part], tuple(notes)
