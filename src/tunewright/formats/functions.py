"""The function that a study file names as its target."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.runs.files import content_digest, module_files, python_sources

_imported: dict[str, object] = {}  # For each module, its sources as they were.


def import_function(reference: str, folder: Path) -> Callable[..., Any]:
    module_name, _, name = reference.partition(":")
    if not name or not all(part.isidentifier() for part in module_name.split(".")) or module_name.endswith(".py"):
        raise InputError(f'function = {reference!r}; expected "module:function", such as "my_solver:solve"')
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    if files := list(module_files(folder, module_name)):
        if module_name.partition(".")[0] in sys.stdlib_module_names:
            raise InputError(f"{module_name} is also a module of Python itself; rename yours")
        # It may have been edited, or be another study's module of that name. If not, earlier studies still need it.
        sources = [(path, content_digest(path)) for path in python_sources(files[-1], folder)]
        if _imported.get(module_name) != sources:
            sys.modules.pop(module_name, None)
        _imported[module_name] = sources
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
