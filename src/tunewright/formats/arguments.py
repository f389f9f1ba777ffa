"""Configurations, levels and desires as they are given on the command line."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tunewright.designs.design import factor_names
from tunewright.errors import InputError
from tunewright.formats.text import blamed_on, read_text
from tunewright.phrases import as_text
from tunewright.runs.files import is_file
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


def parse_levels(texts: Sequence[str], space: Space | None = None) -> dict[str, Any]:
    """Read "heat=0.1:2", "size=90:100:110" and "rule=swap,insert". Without a space, a name may stand alone."""
    levels: dict[str, Any] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals and space is None:
            levels |= dict.fromkeys(filter(None, map(str.strip, name.split(","))))
        elif not values or name in levels:
            raise InputError(f"{text!r} cannot be read; give each factor once, as in heat=0.1:2 or rule=swap,insert")
        else:
            parameter = space.parameters.get(name) if space else None
            levels[name] = [_value(each.strip(), parameter) for each in values.split(":" if ":" in values else ",")]
    return levels


def parse_factors(texts: Sequence[str]) -> Space | Sequence[str] | dict[str, Any]:
    """A study file, a count, or names with their levels."""
    if not texts:
        raise InputError("name the factors, as in time=80:90 rule=swap,insert; or give a count or a study file")
    if len(texts) == 1 and (
        texts[0].lower().endswith(".toml") or ("=" not in texts[0] and "." in texts[0] and is_file(Path(texts[0])))
    ):
        return Space.read(texts[0])
    return factor_names(int(texts[0])) if len(texts) == 1 and texts[0].isdecimal() else parse_levels(texts)


def _value(text: str, parameter: object) -> Any:
    values = parameter.values if isinstance(parameter, Listed) else ()
    for value in values:
        if as_text(value) == (text.lower() if isinstance(value, bool) else text):
            return value
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text
