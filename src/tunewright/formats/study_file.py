"""From a study file to the arguments of a Study."""

from __future__ import annotations

import importlib
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.instance_lists import list_instances
from tunewright.formats.instance_tables import read_values
from tunewright.formats.study_schema import InstancesTable, ParameterTable, StudyTable, TargetTable, check_keys
from tunewright.formats.text import blamed_on, read_text
from tunewright.runs.command import Command
from tunewright.runs.files import module_files
from tunewright.runs.responses import Response
from tunewright.space import Choice, Component, Integer, Ordinal, Parameter, Real, Space

KINDS = ("real", "integer", "ordinal", "choice", "component")
PASSED_ON = ("seed", "budget", "workers", "tuner", "confirm", "margin", "lookahead", "deterministic", "configurations")


def read_space(path: Path) -> Space:
    with blamed_on(path):
        return _space(_load(path))


def read_study(path: Path) -> dict[str, Any]:
    folder = path.absolute().parent
    with blamed_on(path):
        study = _load(path)
        if study.target is None:
            raise InputError("[target] is missing; it holds the command or the function to tune")
        arguments = {key: getattr(study, key) for key in PASSED_ON}
        arguments |= {
            "space": _space(study),
            "responses": {},
            "folder": folder,
            "store": study.store or f"{path.stem}.db",
        }
        arguments |= {key: getattr(study.target, key) for key in ("timeout", "memory", "depends")}
        for name, response in study.responses.items():
            with blamed_on(f"responses.{name}"):
                arguments["responses"][name] = Response(**response.model_dump(by_alias=True))
        for name, changes in study.configurations.items():
            with blamed_on(f"configurations.{name}"):
                arguments["space"].complete(changes)
        if study.instances:
            arguments |= _instances(study.instances, folder, absolute=study.target.function is not None)
        with blamed_on("target"):
            return arguments | {"target": _target(study.target, folder)}


def _load(path: Path) -> StudyTable:
    if path.is_dir():
        raise InputError(f"it is a folder; name the study file, such as {path / 'study.toml'}")
    text = read_text(path)
    try:
        return check_keys(tomllib.loads(text))
    except InputError:
        raise
    except ValueError as error:
        hint = "; put text with backslashes in 'single quotes'" if "\\" in str(error) or "hex" in str(error) else ""
        raise InputError(f"it is not valid TOML: {error}{hint}") from None


def _space(study: StudyTable) -> Space:
    parameters = {}
    for name, table in study.parameters.items():
        with blamed_on(f"parameters.{name}"):
            parameters[name] = _parameter(table)
    return Space(parameters, forbid=study.forbid)


def _parameter(table: ParameterTable) -> Parameter:
    options = table.model_dump(exclude_unset=True)
    kinds = [kind for kind in KINDS if kind in options]
    if len(kinds) != 1:
        raise InputError(f"give exactly one of {', '.join(KINDS)}")
    kind, values = kinds[0], options.pop(kinds[0])
    if not _is_text_or_texts(options.get("flag", "")):
        raise InputError(f"flag = {table.flag!r}; expected text, or a list with one text for each value")
    if kind in ("real", "integer"):
        return (Real if kind == "real" else Integer)(*values, **options)
    if numeric_only := options.keys() & {"log", "step"}:
        raise InputError(f"{min(numeric_only)} applies only to real and integer parameters")
    if kind == "component":
        if not values:
            raise InputError("write component = true; to have it off in the baseline, add default = false")
        return Component(**options)
    return (Choice if kind == "choice" else Ordinal)(values, **options)


def _instances(table: InstancesTable, folder: Path, *, absolute: bool) -> dict[str, Any]:
    """A command runs in the study's folder, but a function runs where we do, and needs absolute paths."""
    arguments: dict[str, Any] = {}
    for key, argument in (("train", "instances"), ("test", "test_instances")):
        if (entry := getattr(table, key)) is not None:
            with blamed_on(f"instances.{key}"):
                arguments[argument] = list_instances(entry, folder, absolute=absolute)
    instances = [instance for listed in arguments.values() for instance in listed]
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
        if "success" in table.model_fields_set:
            raise InputError("success lists exit codes, which a function does not have")
        return _import_function(table.function, folder)
    if not _is_text_or_texts(table.command):
        raise InputError(f"command = {table.command!r}; expected text, or a list of texts")
    if table.timeout is None:
        raise InputError('a command needs a timeout, such as timeout = "60s"; to wait for ever, write timeout = "none"')
    return Command(table.command, success=table.success)


def _import_function(reference: str, folder: Path) -> Callable[..., Any]:
    module_name, _, name = reference.partition(":")
    if not name or not all(part.isidentifier() for part in module_name.split(".")) or module_name.endswith(".py"):
        raise InputError(f'function = {reference!r}; expected "module:function", such as "my_solver:solve"')
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    if any(module_files(folder, module_name)):
        if module_name.partition(".")[0] in sys.stdlib_module_names:
            raise InputError(f"{module_name} is also a module of Python itself; rename yours")
        sys.modules.pop(module_name, None)  # It may have been edited, or be another study's module of that name.
    # Cached bytecode is dated to the second, so it could outlive a quick edit.
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {module_name} from {folder} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = setting
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{module_name} has no function {name!r}; {suggest(name, functions)}")
    return function


def _is_text_or_texts(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(each, str) for each in value))
