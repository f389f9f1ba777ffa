"""Another tool's file as the text of a study file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tomlkit

from tunewright.errors import InputError
from tunewright.formats.irace_keys import Scenario
from tunewright.formats.irace_scenario import scenario_document
from tunewright.formats.space_files import kind_of, read_draft

TO_FILL_IN = """\
[target]
command = "./solver {instance} --seed={seed} {parameters}"   # Put your own command here.
timeout = "60s"
# For a wrapper of irace, ParamILS or SMAC, name it alone as the command, and add one of:
# protocol = "irace"
# protocol = "paramils"   # with cutoff = "60s", and under [responses]: time = { par = 10 } or cost = {}

[instances]
train = "instances/*"   # Put your own instances here.

"""


def convert(path: Path, folder: Path) -> tuple[str, list[str]]:
    """The study file for `folder`, and notes for the user."""
    heading = f"# Converted from {path.name!r}.\n\n"
    if kind_of(path) == "scenario":
        scenario = Scenario(path)
        return heading + _toml(scenario_document(scenario, folder)), scenario.notes
    draft = read_draft(path)
    top = {"budget": 1_000} | ({"strict": False} if draft.space().doubts else {})
    for name, table in draft.tables.items():
        if None in (table.get("choice") or table.get("ordinal") or ()):
            raise InputError(f'{path}: {name} can be null, which TOML cannot say; write parameters = "{path.name}"')
    rules = {"forbid": list(draft.rules)} if draft.rules else {}
    text = heading + _toml(top | rules) + "\n" + TO_FILL_IN + _toml({"parameters": draft.tables})
    return text, ["The file had only the parameters, so fill in [target] and [instances]."]


def _toml(content: dict[str, Any]) -> str:
    """Top-level tables get headings, and those within them a line each."""
    document = tomlkit.document()
    for key, value in sorted(content.items(), key=lambda item: isinstance(item[1], dict)):
        if isinstance(value, dict):
            document[key] = {name: _inline(each) if isinstance(each, dict) else each for name, each in value.items()}
        else:
            document[key] = tomlkit.item(value).multiline(True) if key == "forbid" else value
    return tomlkit.dumps(document)


def _inline(content: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(content)
    return table
