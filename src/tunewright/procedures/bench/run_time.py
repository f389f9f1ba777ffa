"""Making a run time the objective: its cutoff, its clock and its penalty."""

from __future__ import annotations

from dataclasses import replace

from tunewright.errors import InputError
from tunewright.runs.limits import Limits
from tunewright.runs.responses import Response


def timed(responses: dict[str, Response], limits: Limits) -> tuple[dict[str, Response], Limits]:
    """With a `par`, the objective is held to the cutoff, or else to the timeout, and a timeout gets its penalty."""
    for name, response in list(responses.items())[1:]:
        if response.par:
            raise InputError(f"only the objective can have a par; put {name} first among the responses")
    name, objective = next(iter(responses.items()), ("", Response()))
    if not objective.par:
        return responses, limits
    if objective.penalty is not None:
        raise InputError(f"{name} has both a par and a penalty; give one")
    if not (cutoff := limits.cutoff or limits.timeout):
        raise InputError(f'{name} has a par, which needs a cutoff, such as cutoff = "60s"')
    if limits.timeout and limits.timeout < cutoff:
        raise InputError(f"the timeout of {limits.timeout:g} s would end runs before their cutoff of {cutoff:g} s")
    penalised = replace(objective, penalty=objective.par * cutoff, repeats=False)
    clock = objective.measure or "reported"
    return responses | {name: penalised}, replace(limits, cutoff=cutoff, clock=clock, reported=name)


def check_capping(limits: Limits, *, takes_cutoff: bool, has_references: bool) -> None:
    if not limits.clock:
        raise InputError('capping needs a run time as the objective, such as time = { measure = "cpu", par = 10 }')
    if limits.clock == "reported" and not takes_cutoff:
        raise InputError(
            "capping a time that the target reports needs the target to stop itself: put {cutoff} in the command, or "
            "give the function a parameter named cutoff"
        )
    if has_references:
        raise InputError("capping works on seconds, so it cannot be used with references")
