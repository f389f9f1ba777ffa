"""irace's table of initial configurations."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.irace_parameters import QUOTED, without_comment
from tunewright.formats.text import blamed_on, number, numbered_lines
from tunewright.space import Config, Space
from tunewright.space.parameters import Listed, Parameter
from tunewright.space.space import ForbiddenError

FIELD = re.compile(rf"{QUOTED}|\S+")
INACTIVE = ("NA", "<NA>")
MOST_CONFIGURATIONS = 1_000


def read_configurations(path: Path, space: Space, notes: list[str]) -> list[Config]:
    """A forbidden one is dropped with a note, as irace drops it."""
    rows = [(place, fields) for place, line in numbered_lines(path) if (fields := FIELD.findall(without_comment(line)))]
    if len(rows) > MOST_CONFIGURATIONS + 1:
        raise InputError(f"{path}: it has more configurations than the limit of {MOST_CONFIGURATIONS:,}")
    header, configs = [_unquoted(each) for _, fields in rows[:1] for each in fields], []
    for name in header:
        if name not in space.parameters and not name.startswith("."):  # irace prints .ID. and the like.
            raise InputError(f"{rows[0][0]}: {name!r} is not a parameter; {suggest(name, space.parameters)}")
        if header.count(name) > 1:
            raise InputError(f"{rows[0][0]}: {name} has two columns")
    for place, fields in rows[1:]:
        with blamed_on(place):
            if len(fields) - len(header) not in (0, 1):  # R prints a row's name in front.
                raise InputError(f"it has {len(fields)} values for {len(header)} columns")
            given = dict(zip(header, fields[-len(header) :], strict=True))
            try:
                configs.append(_configuration(given, space))
            except ForbiddenError as error:
                notes.append(f"{place}: this configuration is left out: {error}")
    return configs


def _configuration(given: dict[str, str], space: Space) -> Config:
    config: Config = {}
    for slot in space.coding.slots:
        parameter, text = slot.parameter, given.get(slot.name, INACTIVE[0])
        is_fixed = isinstance(parameter, Listed) and len(parameter.values) == 1
        if slot.is_active(config) and is_fixed and text in INACTIVE:
            config[slot.name] = slot.centre(config)
        elif slot.is_active(config) and text not in INACTIVE:  # The value of an inactive one reaches no run.
            config[slot.name] = slot.accept(_value(_unquoted(text), parameter), config)
    return space.validate(config)


def _value(text: str, parameter: Parameter) -> Any:
    if (amount := number(text)) is None:
        return text
    if not isinstance(parameter, Listed):
        return round(amount, digits) if (digits := getattr(parameter, "digits", None)) else amount
    return text if text in parameter.values else next((e for e in parameter.values if number(e) == amount), text)


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text
