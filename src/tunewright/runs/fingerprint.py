"""Fingerprints of Python functions and values that are the same in every process.

A function's fingerprint covers its code and everything that the code reaches: globals, closures, defaults, helpers
and the user's own modules. It leaves out the rest of the script, so that raising a budget there keeps the stored runs.
"""

from __future__ import annotations

import dis
import functools
import hashlib
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tunewright.runs.files import digest, is_file, module_files, python_sources

DEEPEST = 100
ABSENT = ""
PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...), PurePath, np.generic)

# A variable that the target itself changes (a cache, a counter, a log of calls) is its state and not an edit. From
# then on it keeps the digest and the sources that it first had, which is also what a new process will find.
_own_state: dict[tuple[int, str], tuple[object, str, dict[str, Path]]] = {}


class Fingerprint:
    """`digest` covers the value itself, and `sources` lists the user's modules that it reaches."""

    def __init__(self, value: object) -> None:
        self._value = value
        self.sources: dict[str, Path] = {}
        self._variables: dict[tuple[int, str], tuple[object, str]] = {}
        self._visiting: list[int] = []
        self._done: dict[int, tuple[object, str]] = {}
        self.digest = repr(value) if isinstance(value, PLAIN) else self._variables_of(value, {"": value})[0][1]

    def settle(self) -> None:
        """Call after the runs: whatever differs now was changed by the target."""
        while self._variables and (now := Fingerprint(self._value)).digest != self.digest:
            # The innermost come first. Once they are pinned, those that only lead to them are as before.
            for key, (holder, current) in now._variables.items():
                before = self._variables.get(key, (holder, ABSENT))[1]
                if current != before and (key in self._variables or id(holder) in self._done):
                    _own_state[key] = (holder, before, self.sources)
                    break

    def _variables_of(self, holder: object, values: Mapping[str, Any]) -> list[tuple[str, str]]:
        digests = []
        for name, value in values.items():
            key = (id(holder), name)
            if key in _own_state:
                self.sources |= _own_state[key][2]
            else:
                self._variables[key] = (holder, self._of(value))
            digests.append((name, (_own_state.get(key) or self._variables[key])[1]))
        return [each for each in digests if each[1] != ABSENT]

    def _of(self, value: Any) -> str:
        if isinstance(value, PLAIN):
            return repr(value)
        if id(value) in self._done:
            return self._done[id(value)][1]
        if id(value) in self._visiting or len(self._visiting) > DEEPEST:
            return type(value).__name__
        self._visiting.append(id(value))
        result = digest(type(value).__name__, self._describe(value))
        self._visiting.pop()
        self._done[id(value)] = (value, result)  # Holding the value keeps its id from being reused.
        return result

    def _describe(self, value: Any) -> object:
        if type(value) in (list, tuple):
            return [self._of(each) for each in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self._of, value))
        if type(value) is dict:
            return [(self._of(key), self._of(each)) for key, each in value.items()]
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_varnames, self._of(value.co_consts)
        if isinstance(value, ModuleType):
            return self._module(value.__name__)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return self._of(value.__func__), self._of(value.__self__)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, functools.partial):
            parts = {str(position): each for position, each in enumerate(value.args)} | value.keywords
            return self._of(value.func), self._variables_of(value, parts)
        if isinstance(value, property | functools.cached_property):
            return self._of(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, BuiltinFunctionType):
            return value.__qualname__
        return self._object(value)

    def _object(self, value: Any) -> object:
        with suppress(Exception):  # Proxies and foreign objects may raise anything.
            if callable(value) and (inner := getattr(value, "__wrapped__", None)):  # Numba, functools.cache, ...
                return self._of(inner)
            if _is_users(type(value).__module__):
                state = value.__getstate__()
                state = {} if state is None and hasattr(value, "__dict__") else state  # It may gain attributes.
                if isinstance(state, Mapping) and not isinstance(value, list | tuple | dict):
                    return self._of(type(value)), self._variables_of(value, state)
            recipe = value.__reduce_ex__(4)
            if isinstance(recipe, str):
                return recipe
            return [self._of(list(each) if isinstance(each, Iterator) else each) for each in recipe]
        return type(value).__qualname__

    def _function(self, function: Callable[..., Any]) -> object:
        home = function.__globals__
        cells = []
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # An empty cell.
                cells += self._variables_of(cell, {name: cell.cell_contents})
        module = self._module(home.get("__name__", "__main__"))
        if not _is_users(home.get("__name__", "__main__")):
            return module, function.__qualname__, cells
        reached = []
        for instruction in _instructions(function.__code__):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in home:
                reached += self._variables_of(home, {name: home[name]})
            elif instruction.opname == "IMPORT_NAME" and name:
                self._imported_later(name)
        defaults = self._variables_of(function, {"defaults": (function.__defaults__, function.__kwdefaults__)})
        return self._of(function.__code__), cells, reached, defaults

    def _class(self, kind: type) -> object:
        module = self._module(kind.__module__)
        if not _is_users(kind.__module__):
            return module, kind.__qualname__
        members = {k: v for k, v in vars(kind).items() if isinstance(v, FunctionType) or not k.startswith("__")}
        return kind.__qualname__, self._variables_of(kind, members), self._of(kind.__bases__)

    def _module(self, name: str) -> object:
        """An installed module is known by its version, and one of the user's own by its files."""
        if not _is_users(name):
            return name, str(getattr(sys.modules.get(name.partition(".")[0]), "__version__", ""))
        if name != "__main__" and (file := _file_of(name)) and file not in self.sources.values():
            self._add_sources(file, file.parents[name.count(".") + (file.stem == "__init__")])
        return name

    def _imported_later(self, name: str) -> None:
        for root in (Path(each).absolute() for each in sys.path):
            if not _is_installed(root):
                for file in module_files(root, name):
                    self._add_sources(file, root)

    def _add_sources(self, file: Path, root: Path) -> None:
        for path in python_sources(file, root):
            self.sources[path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name] = path


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).absolute() if file and is_file(Path(file)) else None


def _is_users(module: str) -> bool:
    if module.partition(".")[0] in sys.stdlib_module_names | {"tunewright"} and module != "__main__":
        return False
    return module == "__main__" or not (file := _file_of(module)) or not _is_installed(file)


@functools.cache
def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or path.is_relative_to(
        sysconfig.get_path("stdlib")
    )
