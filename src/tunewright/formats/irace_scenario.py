"""An irace scenario, as the study file that means the same."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.drafts import Draft
from tunewright.formats.instance_lists import list_instances
from tunewright.formats.irace_configurations import read_configurations
from tunewright.formats.irace_keys import Scenario
from tunewright.formats.irace_parameters import USUAL_DIGITS, read_irace_parameters
from tunewright.formats.text import blamed_on
from tunewright.runs.command import PLACEHOLDER, split
from tunewright.runs.instances import arguments_of

ARGUMENTS = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
FIRST_VERSION_ARGUMENTS = "{instance} {configurationID} {targetRunnerArgs}"
ACLIB_ARGUMENTS = "--instance {instance} --seed {seed} --cutoff {bound} --config {targetRunnerArgs}"
PLACEHOLDERS = {
    "configurationID": "{configuration_id}",
    "instanceID": "{instance_id}",
    "seed": "{seed}",
    "instance": "{instance}",
    "bound": "{cutoff}",
    "targetRunnerArgs": "{parameters}",
}


def scenario_draft(scenario: Scenario) -> Draft:
    files = _Files(scenario, scenario.path.parent)
    digits = scenario.count("digits", USUAL_DIGITS, 15) or USUAL_DIGITS
    forbidden = files.existing("forbiddenFile") if "forbiddenFile" in scenario else None
    return read_irace_parameters(files.existing("parameterFile", "parameters.txt"), digits, forbidden)


def scenario_document(scenario: Scenario, folder: Path) -> dict[str, Any]:
    """Its paths start from `folder`."""
    files, draft = _Files(scenario, folder), scenario_draft(scenario)
    space, configs = draft.space(), []
    if "configurationsFile" in scenario:
        configs = read_configurations(files.existing("configurationsFile"), space, scenario.notes)
    for name, value in configs[0].items() if configs else ():
        draft.tables[name]["default"] = value
    named = {f"initial-{position}": config for position, config in enumerate(configs[1:], 2)}
    time, bound = scenario.amount("maxTime"), scenario.amount("boundMax")
    capping = bool(scenario.amount("capping", 1 if time and bound and scenario.written.get("elitist", (1,))[0] else 0))
    if capping and not bound:
        raise InputError(f"{scenario.place('capping')}: capping needs boundMax, the longest time of a run")
    responses: dict[str, Any] = {"cost": {"par": max(scenario.amount("boundPar", 1), 1)} if capping else {}}
    document: dict[str, Any] = {
        "seed": scenario.count("seed", 1),
        "budget": scenario.count("maxExperiments")
        or (time and f"{time:f}".rstrip("0").rstrip(".") + "s")
        or scenario.count("minExperiments"),
        "workers": scenario.count("parallel"),
        "deterministic": bool(scenario.amount("deterministic")),
        "capping": capping,
        "starts": list(named),
        "forbid": list(draft.rules),
        "target": _target(scenario, files, bound),
        "responses": responses | ({"time": {}} if time and not capping else {}),
        "instances": _instances(scenario, files),
        "parameters": draft.tables,
        "configurations": named,
    }
    kept = {key: value for key, value in document.items() if value or key == "seed"}
    return ({"strict": False} if space.doubts else {}) | kept


class _Files:
    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._scenario, self.folder = scenario, folder.absolute()

    def path(self, key: str, default: str = "") -> Path:
        text = os.path.expanduser(self._scenario.text(key, default))  # noqa: PTH111  (It leaves an unknown user alone.)
        return self._scenario.path.parent / text

    def existing(self, key: str, default: str = "") -> Path:
        if not os.path.exists(path := self.path(key, default)):  # noqa: PTH110  (Path.exists raises on long text.)
            raise InputError(f"{self._scenario.place(key)}: {key} is {path}, which does not exist")
        return path

    def relative(self, key: str, default: str = "") -> str:
        """An absolute path stays as it was written, and a link is not resolved."""
        path = self.existing(key, default)
        is_absolute = Path(self._scenario.text(key)).is_absolute() or self._scenario.text(key).startswith("~")
        return Path(path if is_absolute else os.path.relpath(path.absolute(), self.folder)).as_posix()


def _target(scenario: Scenario, files: _Files, bound: float) -> dict[str, Any]:
    usual = "target-runner"
    if (
        not any(files.path("", name).exists() for name in (usual, f"{usual}.bat"))
        and files.path("", "hook-run").exists()
    ):
        usual = "hook-run"
    is_first_version = "hookRun" in scenario.written or (usual == "hook-run" and "targetRunner" not in scenario)
    is_aclib, launcher = scenario.amount("aclib"), scenario.text("targetRunnerLauncher")
    text = ACLIB_ARGUMENTS if is_aclib else FIRST_VERSION_ARGUMENTS if is_first_version else ARGUMENTS
    if launcher and "targetRunnerLauncherArgs" in scenario:  # In irace 3.5 its {targetRunnerArgs} are all of them.
        text = scenario.text("targetRunnerLauncherArgs").replace("{targetRunnerArgs}", text)
    with blamed_on(scenario.place("targetCmdline")):
        words = split(scenario.text("targetCmdline", text), "targetCmdline")
        if unknown := {name for word in words for name in PLACEHOLDER.findall(word)} - {*PLACEHOLDERS, "targetRunner"}:
            raise InputError(f"targetCmdline names {{{min(unknown)}}}; {suggest(min(unknown), PLACEHOLDERS)}")
    if not bound and "{bound}" in words:
        at = words.index("{bound}")
        del words[at - (words[at - 1] == "--cutoff") : at + 1]
    if not launcher or not any("{targetRunner}" in word for word in words):
        words = ["{targetRunner}", *words[words[:1] == ["{targetRunner}"] :]]
    meanings = PLACEHOLDERS | {"targetRunner": _program(files, "targetRunner", usual, scenario)}
    command = [PLACEHOLDER.sub(lambda found: meanings[found[1]], word) for word in words]
    target = {
        "command": [_program(files, "targetRunnerLauncher", "", scenario), *command] if launcher else command,
        "protocol": "aclib" if is_aclib else "irace",
        "timeout": scenario.amount("targetRunnerTimeout") or "none",
    }
    if bound:
        target |= {"cutoff": bound, "cutoff_digits": scenario.count("boundDigits", 0, 15)}
    if (folder := files.relative("execDir", ".")) != ".":
        target["folder"] = folder
    return target | ({"retries": retries} if (retries := scenario.count("targetRunnerRetries", 0, 100)) else {})


def _program(files: _Files, key: str, default: str, scenario: Scenario) -> str:
    """A file beside the scenario, by its whole path as irace gives it; or else a program on the PATH."""
    name = scenario.text(key)
    if name and not re.search(r"[/\\]", name) and not os.path.isfile(files.path(key)):  # noqa: PTH113
        return name
    path = files.relative(key, default)
    return path if Path(path).is_absolute() else f"{{folder}}/{path}"


def _instances(scenario: Scenario, files: _Files) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for part in ("train", "test"):
        keys = {"folder": f"{part}InstancesDir", "list": f"{part}InstancesFile"}
        entries[part] = {name: files.relative(key) for name, key in keys.items() if key in scenario}
    # Before version 4 the folder was Instances, unless it was set to nothing.
    has_folder = {"trainInstancesDir", "instanceDir"} & scenario.written.keys()
    if not has_folder and files.path("", "Instances").is_dir():
        entry = entries["train"] | {"folder": files.relative("", "Instances")}
        first = arguments_of(list_instances(entry, files.folder, absolute=True)[0]) or [""]
        entries["train"] = entry if os.path.exists(first[0]) else entries["train"]  # noqa: PTH110
    if not entries["train"]:
        raise InputError(f"{scenario.path}: it names no instances; set trainInstancesDir or trainInstancesFile")
    return {part: entry for part, entry in entries.items() if entry}
