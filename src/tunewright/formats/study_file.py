"""From a study file to the arguments of a Study."""

from __future__ import annotations

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tunewright.errors import InputError
from tunewright.formats.drafts import Draft, is_text_or_texts
from tunewright.formats.functions import import_function
from tunewright.formats.instance_lists import list_instances
from tunewright.formats.instance_tables import read_values
from tunewright.formats.irace_keys import Scenario
from tunewright.formats.irace_scenario import scenario_document
from tunewright.formats.space_files import kind_of, read_draft
from tunewright.formats.study_schema import InstancesTable, StudyTable, TargetTable, check_keys
from tunewright.formats.text import blamed_on, read_text
from tunewright.runs.clusters import Cluster
from tunewright.runs.command import Command
from tunewright.runs.responses import Response
from tunewright.space import Space

PASSED_ON = ("seed", "budget", "workers", "tuner", "confirm", "margin", "lookahead", "deterministic", "capping")
PASSED_ON_FROM_TARGET = ("timeout", "memory", "cutoff", "retries", "depends")


def read_space(path: Path) -> Space:
    return _load(path)[1] if kind_of(path) == "study" else read_draft(path).space()


def read_study(path: Path) -> dict[str, Any]:
    folder, (study, space, notes) = path.absolute().parent, _load(path)
    with blamed_on(path):
        if study.target is None:
            raise InputError("[target] is missing; it holds the command or the function to tune")
        arguments = {key: getattr(study, key) for key in (*PASSED_ON, "configurations", "starts")}
        arguments |= {key: getattr(study.target, key) for key in PASSED_ON_FROM_TARGET}
        arguments |= {"space": space, "responses": {}, "folder": folder, "store": study.store or f"{path.stem}.db"}
        for name, response in study.responses.items():
            with blamed_on(f"responses.{name}"):
                arguments["responses"][name] = Response(**response.model_dump(by_alias=True))
        for name, changes in study.configurations.items():
            with blamed_on(f"configurations.{name}"):
                space.complete(changes)
        if study.instances:
            arguments |= _instances(study.instances, folder, study.target, notes)
        with blamed_on("cluster"):
            arguments["scheduler"] = _cluster(study) if study.cluster is not None else study.scheduler
        with blamed_on("target"):
            return arguments | {"target": _target(study.target, folder), "notes": notes}


def _load(path: Path) -> tuple[StudyTable, Space, list[str]]:
    kind, notes, draft = kind_of(path), list[str](), Draft(str(path))
    if kind == "scenario":
        scenario = Scenario(path)
        document, notes = scenario_document(scenario, path.parent), scenario.notes
    elif kind == "study":
        with blamed_on(path):
            document = _parse(read_text(path))
    else:
        raise InputError(f"{path}: it holds only parameters; make a study of it: tunewright init DIR --from {path}")
    if is_elsewhere := isinstance(document.get("parameters"), str):
        draft, document["parameters"] = read_draft(path.parent / document["parameters"]), {}
    with blamed_on(path):
        study = check_keys(document)
        draft.strict = study.strict and not is_elsewhere
        for name, table in study.parameters.items():
            draft.add(f"{path}: parameters.{name}", name, table.model_dump(exclude_unset=True))
        for rule in study.forbid:
            draft.forbid(str(path), rule)
    return study, draft.space(), notes


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        hint = "; put text with backslashes in 'single quotes'" if "\\" in str(error) or "hex" in str(error) else ""
        raise InputError(f"it is not valid TOML: {error}{hint}") from None


def _cluster(study: StudyTable) -> Cluster:
    options = dict(study.cluster or {})
    if study.scheduler:
        raise InputError("give either [cluster] or scheduler")
    if missing := [key for key in ("system", "jobs", "memory") if key not in options]:
        raise InputError(f'{missing[0]} is missing; at the least it has system = "slurm", jobs = 4 and memory = "2GB"')
    return Cluster(options.pop("system"), **options)


def _instances(table: InstancesTable, folder: Path, target: TargetTable, notes: list[str]) -> dict[str, Any]:
    """A command runs in the study's folder, but a function runs where we do, and needs absolute paths."""
    arguments: dict[str, Any] = {}
    for key, argument in (("train", "instances"), ("test", "test_instances")):
        if (entry := getattr(table, key)) is not None:
            with blamed_on(f"instances.{key}"):
                arguments[argument] = list_instances(
                    entry, folder, absolute=target.function is not None, working=folder / target.folder
                )
    # irace tests on whatever it is given. Here a verdict is about unseen instances.
    trained = set(arguments["instances"]) if target.protocol else set()
    tests = arguments.get("test_instances", [])
    if len(unseen := [each for each in tests if each not in trained]) < len(tests):
        notes.append("Test instances that are also training instances are left out of the test set.")
        arguments["test_instances"] = unseen or None
    instances = [instance for listed in arguments.values() for instance in listed or ()]
    if table.references is not None:
        with blamed_on("instances.references"):
            arguments["references"] = read_values(table.references, "reference", instances, folder, words=False)
    for name, entry in table.properties.items():
        with blamed_on(f"instances.properties.{name}"):
            arguments.setdefault("properties", {})[name] = read_values(entry, name, instances, folder, words=True)
    return arguments


def _target(table: TargetTable, folder: Path) -> Command | Callable[..., Any]:
    if (table.command is None) == (table.function is None):
        raise InputError("give either command or function")
    if table.function is not None:
        if given := table.model_fields_set & {"success", "protocol", "folder", "cutoff_digits"}:
            raise InputError(f"{min(given)} applies only to a command, and this is a function")
        return import_function(table.function, folder)
    if not is_text_or_texts(table.command):
        raise InputError(f"command = {table.command!r}; expected text, or a list of texts")
    if table.timeout is None:
        raise InputError('a command needs a timeout, such as timeout = "60s"; to wait for ever, write timeout = "none"')
    return Command(
        table.command,
        success=table.success,
        protocol=table.protocol,
        folder=table.folder,
        cutoff_digits=table.cutoff_digits,
    )
