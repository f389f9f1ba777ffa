"""Assignments in R's syntax, as irace's scenario has them. Nothing is evaluated but text, numbers and arithmetic."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from tunewright.errors import InputError
from tunewright.formats.text import numbered_lines
from tunewright.space import Real
from tunewright.space.expressions import compile_expression

TEXT = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
PIECE = re.compile(rf"{TEXT}|#.*|.")
ASSIGNMENT = re.compile(r"([A-Za-z.][\w.]*)\s*(?:=(?!=)|<<?-)\s*(.*)", re.DOTALL)
CONSTANTS = {"TRUE": 1, "T": 1, "FALSE": 0, "F": 0, "NULL": None, "NA": None, "NA_integer_": None}
MOST_SETTINGS = 1_000


class Code(str):
    """A value that only R could work out."""


class Setting(NamedTuple):
    value: Any
    place: str


def read_settings(path: Path) -> dict[str, Setting]:
    """The last assignment to each name."""
    settings: dict[str, Setting] = {}
    for count, (place, statement) in enumerate(_statements(path)):
        if count == MOST_SETTINGS:
            raise InputError(f"{place}: there are more assignments than the limit of {MOST_SETTINGS:,}")
        if not (found := ASSIGNMENT.fullmatch(statement)):
            raise InputError(f"{place}: {statement[:60]!r} is not key = value, and R code is never run")
        settings[found[1]] = Setting(_value(found[2], settings), place)
    return settings


def _statements(path: Path) -> list[tuple[str, str]]:
    """A statement goes on while a bracket is open, or after an operator."""
    statements, start, pieces, depth = list[tuple[str, str]](), "", list[str](), 0
    for place, line in numbered_lines(path):
        for piece in [*PIECE.findall(line), "\n"]:
            if piece in ("'", '"'):
                raise InputError(f"{place}: a quote is not closed; write a backslash as \\\\ or use /")
            depth += (piece in "([{") - (piece in ")]}")
            if depth < 0:
                raise InputError(f"{place}: {piece} closes nothing")
            if piece in ";\n" and not depth and pieces and pieces[-1] not in "=-+*/^":
                statements.append((start, "".join(pieces)))
                pieces = []
            elif piece[0] not in "#;" and not piece.isspace():
                start = start if pieces else place
                pieces.append(piece)
            elif piece.isspace() and pieces and pieces[-1].isalnum():
                pieces.append(" ")
    if pieces:
        raise InputError(f"{start}: the statement does not end")
    return [(place, text.strip()) for place, text in statements]


def _value(text: str, earlier: dict[str, Setting]) -> Any:
    if re.fullmatch(TEXT, text):
        return re.sub(r"""\\([\\"'])""", r"\1", text[1:-1])
    if text in earlier or text in CONSTANTS:
        return earlier[text].value if text in earlier else CONSTANTS[text]
    numbers = {name: each.value for name, each in earlier.items() if isinstance(each.value, int | float)}
    try:
        value = compile_expression(text, dict.fromkeys(numbers, Real(0, 1)), "number", "").evaluate(numbers)
    except InputError:
        return Code(text)
    return Code(text) if value is None or not math.isfinite(value) else int(value) if value.is_integer() else value
