"""The two kinds of target, seen from the coordinator: what identifies each, and what a worker needs to run it."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from tunewright.errors import InputError
from tunewright.runs.command import Command, Template
from tunewright.runs.execute import CallFunction, Executor, RunCommand
from tunewright.runs.files import digest, is_file, python_sources
from tunewright.runs.fingerprint import Fingerprint
from tunewright.runs.instances import Instance
from tunewright.runs.responses import UNNAMED, Response, Responses
from tunewright.runs.versions import Identity
from tunewright.runs.worker_process import Shared
from tunewright.space import Config, Space

SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".r", ".jl", ".jar", ".js", ".rb", ".pl", ".lua", ".m", ".dll", ".so", ".exe"}


class Target(Protocol):
    executor: Executor
    responses: Responses

    def identity(self) -> Identity:
        """What the target is at this moment."""

    def job(self, config: Config, instance: Instance, seed: int) -> Sequence[Any]:
        """The arguments for `executor`."""


class FunctionTarget:
    def __init__(self, function: Callable[..., Any], responses: Responses, depends: Sequence[str], folder: Path):
        for name, response in responses.items():
            if response.pattern or response.json or response.stderr:
                raise InputError(f"response {name} reads a command's output, but a function returns its values")
        self.executor: Executor = CallFunction(function, responses)
        self.responses, self.folder = responses, folder
        self._function, self._depends = function, depends

    def identity(self) -> Identity:
        fingerprint = Fingerprint(self._function)
        facts = {"the function": fingerprint.digest, "the responses": _reading(self.responses)}
        programs = fingerprint.sources | _declared(self._depends, self.folder)
        return Identity(facts, programs, {}, fingerprint.settle)

    def job(self, config: Config, instance: Instance, seed: int) -> Sequence[Any]:
        return dict(config), Shared(instance.key, instance.value), seed


class CommandTarget:
    def __init__(self, command: Command, space: Space, responses: Responses, depends: Sequence[str], folder: Path):
        self.responses, self.folder = responses, folder
        self.printed: Responses = responses or {UNNAMED: Response()}
        self.template = Template(command, space)
        self._success, self._depends = tuple(command.success), depends
        self.executor: Executor = RunCommand(str(self.folder), self._success, self.printed)
        if not self._success:
            raise InputError("success lists no exit code, so no run could succeed")
        if os.name == "nt" and any(each.measure == "cpu" for each in responses.values()):
            raise InputError('the CPU time of a command cannot be measured on Windows; use measure = "wall"')

    def identity(self) -> Identity:
        words = self.template.words
        facts = {
            "the command": digest(words, sorted(self._success)),
            "the flags": digest(self.template.flags),
            "the responses": _reading(self.printed),
        }
        programs = {} if "{" in words[0] else {words[0]: self._program(words[0])}
        data = {}
        for before, word in zip(["", *words], words, strict=False):
            for name in (word, word.partition("=")[2]):
                path = self.folder / name
                if before == "-m":
                    package = self.folder.joinpath(*name.split("."))
                    path = package / "__main__.py" if package.is_dir() else package.with_name(f"{package.name}.py")
                if not name or not is_file(path):
                    continue
                if path.suffix == ".py":
                    sources = python_sources(path, self.folder if before == "-m" else path.parent)
                    programs |= {_label(each, self.folder): each for each in sources}
                elif path.suffix.lower() in SCRIPT_SUFFIXES or os.access(path, os.X_OK):
                    programs[name] = path
                else:
                    data[name] = path
        return Identity(facts, programs | _declared(self._depends, self.folder), data)

    def job(self, config: Config, instance: Instance, seed: int) -> Sequence[Any]:
        text = os.fspath(instance.value) if isinstance(instance.value, os.PathLike) else str(instance.value)
        if instance.file and text.startswith("-"):
            text = f"./{text}"  # Not to be taken for an option.
        arguments = self.template.arguments(config, text, seed)
        if os.name == "nt":  # Windows looks for a relative program in our folder, not in the command's.
            arguments[0] = str(self._program(arguments[0]))
        return arguments

    def _program(self, name: str) -> Path:
        """Where the program is. A link is not resolved: that would lose a virtual environment."""
        has_folder = bool(os.path.dirname(name))  # noqa: PTH120  (Path drops a leading "./".)
        if found := shutil.which(self.folder / name if has_folder else name):
            return Path(found)
        if is_file(self.folder / name):
            advice = f"run chmod +x {name}, or name its interpreter first" if has_folder else f"write ./{name}"
            raise InputError(f"the program {name!r} cannot be started as it is; {advice}")
        raise InputError(f"the program {name!r} was not found {f'from {self.folder}' if has_folder else 'on the PATH'}")


def _reading(responses: Responses) -> str:
    """What decides the stored values. Goals, penalties and measured times can change without new runs."""
    return digest(sorted((name, each.source) for name, each in responses.items() if not each.measure))


def _label(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _declared(patterns: Sequence[str], folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for pattern in patterns:
        if not (names := glob.glob(pattern, root_dir=folder, recursive=True)):  # noqa: PTH207  (It may be absolute.)
            raise InputError(f"depends names {pattern!r}, which matches nothing in {folder}")
        found |= {name: folder / name for name in sorted(names)}
    return found
