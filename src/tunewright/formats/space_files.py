"""Which kind of file is it? Names say little, since irace's files and PCS files are both called anything."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from tunewright.errors import InputError
from tunewright.formats.configspace import read_configspace
from tunewright.formats.drafts import Draft
from tunewright.formats.irace_keys import Scenario
from tunewright.formats.irace_parameters import read_irace_parameters
from tunewright.formats.irace_scenario import scenario_draft
from tunewright.formats.pcs import read_pcs
from tunewright.formats.text import numbered_lines

Kind = Literal["study", "scenario", "irace", "pcs", "configspace"]
SUFFIXES: dict[str, Kind] = {
    ".toml": "study",
    ".json": "configspace",
    ".yaml": "configspace",
    ".yml": "configspace",
    ".pcs": "pcs",
}
STUDY_TABLE = re.compile(r"\[(parameters|target)\b")
IRACE_LINE = re.compile(r"""\[(forbidden|global)|[^\s=<"']+\s*["']""")
SCENARIO_LINE = re.compile(r"[\w.]+\s*(=|<<?-|\()")


def kind_of(path: Path) -> Kind:
    if path.is_dir():
        known = "scenario.txt" if (path / "scenario.txt").exists() else "study.toml"
        raise InputError(f"{path}: it is a folder; name the study file, such as {path / known}")
    if kind := SUFFIXES.get(path.suffix.lower()):
        return kind
    lines = [line for _, line in numbered_lines(path) if not line.startswith("#")]
    if any(map(STUDY_TABLE.match, lines)):
        return "study"
    # A scenario may leave every key at its default.
    return (
        "scenario" if not lines or SCENARIO_LINE.match(lines[0]) else "irace" if IRACE_LINE.match(lines[0]) else "pcs"
    )


def read_draft(path: Path) -> Draft:
    """The space in another tool's file."""
    match kind_of(path):
        case "scenario":
            return scenario_draft(Scenario(path))
        case "irace":
            return read_irace_parameters(path)
        case "pcs":
            return read_pcs(path)
        case "configspace":
            return read_configspace(path)
    raise InputError(f"{path}: it is a study file, not a file of irace, PCS or ConfigSpace")
