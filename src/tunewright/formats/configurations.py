"""Configurations as they are given on the command line."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError
from tunewright.formats.text import blamed_on, read_text
from tunewright.runs.command import as_text
from tunewright.space import Config, Space
from tunewright.space.parameters import Listed

NEXT_ASSIGNMENT = re.compile(r"[,\s]+(?=[^\s,=]+\s*=)")


def read_configuration(path: Path) -> Config:
    """A JSON object of values, as `export` writes; or the output of `tune --json`, for its best."""
    with blamed_on(path):
        text = read_text(path)
        try:
            config = json.loads(text)
        except ValueError as error:
            raise InputError(f"it is not valid JSON: {error}") from None
        if not isinstance(config, dict):
            raise InputError('expected an object of values, such as {"heat": 2}')
        return config["best"] if isinstance(config.get("best"), dict) else config


def parse_assignments(text: str, space: Space) -> Config:
    """Read "heat=2, accept=threshold", which is also how configurations are printed."""
    config: Config = {}
    for assignment in NEXT_ASSIGNMENT.split(text.strip(", ")):
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or name in config:
            raise InputError(f"{text!r} cannot be read; write each parameter once, as in heat=2,accept=threshold")
        config[name] = _value(value, space.parameters.get(name))
    return config


def _value(text: str, parameter: object) -> Any:
    values = parameter.values if isinstance(parameter, Listed) else ()
    for value in values:
        if as_text(value) == (text.lower() if isinstance(value, bool) else text):
            return value
    try:
        return float(text)
    except ValueError:
        return text
