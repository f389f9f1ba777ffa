"""The two kinds of target, seen from the coordinator: what identifies each, and what a worker needs to run it."""

from __future__ import annotations

import inspect
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from tunewright.errors import InputError, suggest
from tunewright.runs.command import Command, Template
from tunewright.runs.dependencies import (
    declared_files,
    files_of_command,
)
from tunewright.runs.execute import CallFunction, Executor, Job, RunCommand, Shared, command_line
from tunewright.runs.files import digest, is_file
from tunewright.runs.fingerprint import Fingerprint
from tunewright.runs.instances import Instance, arguments_of
from tunewright.runs.limits import Limits
from tunewright.runs.protocols import PROTOCOLS
from tunewright.runs.responses import UNNAMED, Response, Responses
from tunewright.runs.versions import Identity
from tunewright.space import Config, Space

CAP_DIGITS = 2


class Target(Protocol):
    executor: Executor
    responses: Responses
    can_repeat: bool  # Whether we may repeat a stored run, to check it.
    takes_cutoff: bool
    cap_digits: int  # The decimals of a cap, which the target must be able to report back in full.

    def identity(self) -> Identity:
        """What the target is at this moment."""

    def job(self, config: Config, instance: Instance, seed: int, cutoff: float | None) -> Job: ...


class FunctionTarget:
    cap_digits = CAP_DIGITS

    def __init__(
        self, function: Callable[..., Any], responses: Responses, depends: Sequence[str], folder: Path, limits: Limits
    ):
        for name, response in responses.items():
            if response.pattern or response.json or response.stderr:
                raise InputError(f"response {name} reads a command's output, but a function returns its values")
        self.executor: Executor = CallFunction(function, responses)
        self.responses, self.folder = responses, folder
        self._function, self._depends = function, depends
        self.can_repeat = getattr(function, "can_repeat", True)
        self.takes_cutoff = (
            limits.clock in (None, "reported")
            and bool(limits.cutoff)
            and "cutoff" in inspect.signature(function).parameters
        )
        self._time_limit = _time_limit(limits, passed=self.takes_cutoff)

    def identity(self) -> Identity:
        fingerprint = Fingerprint(self._function)
        facts = {"the function": fingerprint.digest, "the responses": _reading(self.responses)} | self._time_limit
        programs = fingerprint.sources | declared_files(self._depends, self.folder)
        return Identity(facts, programs, {}, fingerprint.settle)

    def job(self, config: Config, instance: Instance, seed: int, cutoff: float | None) -> Job:
        return Job((dict(config), Shared(instance.key, instance.value), seed, *[cutoff] * self.takes_cutoff), cutoff)


class CommandTarget:
    can_repeat = True

    def __init__(
        self, command: Command, space: Space, responses: Responses, depends: Sequence[str], folder: Path, limits: Limits
    ):
        self._home, self.folder = folder, Path(os.path.normpath(folder / command.folder))
        self.template = Template(command, space, has_cutoff=bool(limits.cutoff))
        self.protocol, self._cutoff = command.protocol, limits.cutoff
        self.responses = _of_protocol(command.protocol, responses) if command.protocol else responses
        self.printed: Responses = self.responses or {UNNAMED: Response()}
        self._success, self._depends = tuple(command.success), depends
        self.executor: Executor = RunCommand(str(self.folder), self._success, self.printed, command.protocol)
        self.takes_cutoff = "cutoff" in self.template.named
        self.cap_digits = CAP_DIGITS if command.cutoff_digits is None else command.cutoff_digits
        self._time_limit = _time_limit(limits, passed=self.takes_cutoff)
        if not self._success:
            raise InputError("success lists no exit code, so no run could succeed")
        if os.name == "nt" and any(each.measure == "cpu" for each in responses.values()):
            raise InputError('the CPU time of a command cannot be measured on Windows; use measure = "wall"')

    def identity(self) -> Identity:
        if not self.folder.is_dir():
            raise InputError(f"the command's folder {self.folder} does not exist")
        # A file is labelled as it is written, so that the whole study can move.
        home = os.path.relpath(self._home, self.folder) if "folder" in self.template.named else ""
        words = [word.replace("{folder}", home) for word in self.template.words]
        facts = self._time_limit | {
            "the command": digest(words, sorted(self._success), self.protocol),
            "the flags": digest(self.template.flags),
            "the responses": _reading(self.printed),
        }
        started = {} if "{" in words[0] else {words[0]: self._program(words[0])}
        programs, data = files_of_command(words, started, self.folder, self._home)
        return Identity(facts, programs | declared_files(self._depends, self._home), data)

    def job(self, config: Config, instance: Instance, seed: int, cutoff: float | None) -> Job:
        words = arguments_of(instance.value) or [str(instance.value)]
        if instance.files and instance.files[0].path == self._home / words[0]:
            if self.folder != self._home:
                words[0] = str(instance.files[0].path)
            elif words[0].startswith("-"):
                words[0] = f"./{words[0]}"  # Not to be taken for an option.
        fields = {"seed": seed, "instance_id": instance.number, "cutoff": cutoff, "folder": self._home}
        arguments = self.template.arguments(config, words, fields)
        if os.name == "nt":  # Windows looks for a relative program in our folder, not in the command's.
            arguments[0] = str(self._program(arguments[0]))
        return Job(arguments, cutoff)

    def line(self, config: Config) -> str:
        fields = {"seed": "SEED", "instance_id": 1, "cutoff": self._cutoff, "folder": self._home}
        return command_line(self.template.arguments(config, ["INSTANCE"], fields))

    def _program(self, name: str) -> Path:
        """Where the program is. A link is not resolved: that would lose a virtual environment."""
        has_folder = bool(os.path.dirname(name))  # noqa: PTH120  (Path drops a leading "./".)
        if found := shutil.which(self.folder / name if has_folder else name):
            return Path(found)
        if is_file(self.folder / name):
            advice = f"run chmod +x {name}, or name its interpreter first" if has_folder else f"write ./{name}"
            raise InputError(f"the program {name!r} cannot be started as it is; {advice}")
        raise InputError(f"the program {name!r} was not found {f'from {self.folder}' if has_folder else 'on the PATH'}")


def _time_limit(limits: Limits, *, passed: bool) -> dict[str, str]:
    """Unless the objective is the time itself, a target that is given another cutoff gives other results."""
    if limits.cutoff and not passed and not limits.clock:
        raise InputError("the cutoff would have no effect: give the objective a par, or pass {cutoff} to the target")
    return {"the cutoff": repr(limits.cutoff)} if passed and not limits.clock else {}


def _of_protocol(protocol: str, responses: Responses) -> Responses:
    offered = PROTOCOLS[protocol].responses
    if not responses and protocol != "irace":
        raise InputError("name the objective among the responses: time = { par = 10 } or cost = {}")
    for name, response in responses.items():
        if response.is_plain and name not in offered:
            raise InputError(f"a wrapper for {protocol} reports no {name!r}; {suggest(name, offered)}")
    given = responses or {UNNAMED: Response()}
    return {name: replace(each, repeats=False) if name == "time" else each for name, each in given.items()}


def _reading(responses: Responses) -> str:
    """What decides the stored values. Goals, penalties and measured times can change without new runs."""
    return digest(sorted((name, each.source) for name, each in responses.items() if not each.measure))
