"""Command templates. A template is split into arguments first and filled in afterwards; no shell ever sees it."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.space import Component, Config, Parameter, Space
from tunewright.space.parameters import Listed

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")
PLACEHOLDER_OR_DOUBLED_BRACE = re.compile(r"\{\{|\}\}|" + PLACEHOLDER.pattern)
RESERVED = ("parameters", "instance", "seed", "python")
SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|\d?(>>?|<)(&\d|[/.]\S+)?")


@dataclass(frozen=True)
class Command:
    """A program to tune.

    Parameters
    ----------
    template
        The command line, or a list of its arguments. ``{instance}`` and ``{seed}`` are filled in, ``{name}`` is one
        parameter, ``{parameters}`` is the flags of all the others, and ``{python}`` is the running interpreter.
    success
        The exit codes of a run that worked.
    """

    template: str | Sequence[str]
    _: KW_ONLY
    success: Sequence[int] = (0,)


class Template:
    """A command checked against a space."""

    def __init__(self, command: Command, space: Space) -> None:
        text = command.template
        self.words = split(text, "the command") if isinstance(text, str) else [os.fspath(each) for each in text]
        if not self.words:
            raise InputError("the command is empty")
        self.named = {name for word in self.words for name in _names(word)}
        self.flags = {name: _flag(name, each) for name, each in space.parameters.items() if name not in self.named}
        self._check(space, typed=isinstance(text, str))

    def arguments(self, config: Config, instance: str, seed: int | str) -> list[str]:
        values = {name: as_text(value) for name, value in config.items()}
        fields = values | {"instance": instance, "seed": str(seed), "python": sys.executable}
        arguments = []
        for word in self.words:
            if word == "{parameters}":
                for name, flag in self.flags.items():
                    if name in config:
                        parts = flag[config[name]] if isinstance(flag, dict) else flag
                        arguments += [part.replace("{}", values[name]) for part in parts]
            elif "{" not in word:
                arguments.append(word)
            elif all(name in fields for name in _names(word)):
                arguments.append(_syntax(word).sub(lambda found: fields[found[1]] if found[1] else found[0][0], word))
        return arguments

    def _check(self, space: Space, *, typed: bool) -> None:
        for name in sorted(self.named):
            if name in RESERVED and name in space.parameters:
                raise InputError(f"{{{name}}} has its own meaning in a command; rename the parameter {name!r}")
            if name not in RESERVED and name not in space.parameters:
                hint = suggest(name, [*RESERVED, *space.names])
                raise InputError(f"the command names {{{name}}}; {hint} (Write {{{{ and }}}} for plain braces.)")
        if self.flags and "parameters" not in self.named:
            raise InputError(f"the command never receives {', '.join(self.flags)}; add {{parameters}} to it")
        conditional = {slot.name for slot in space.coding.slots if slot.when}
        for slot in space.coding.slots:
            if not conditional.isdisjoint(slot.bound_parents):
                conditional.add(slot.name)
        for word in self.words:
            names = _names(word)
            if typed and SHELL_SYNTAX.fullmatch(word):
                raise InputError(f"the command contains {word!r}, but no shell runs it; put that part in a script")
            if "parameters" in names and word != "{parameters}":
                raise InputError(f"{{parameters}} must be an argument of its own, not part of {word!r}")
            # An inactive parameter takes its argument with it, which must not strand an option or shift the rest.
            if (optional := conditional.intersection(names)) and (len(names) > 1 or word.startswith("{")):
                name = min(optional)
                raise InputError(
                    f"{name} is not always active, so {word!r} cannot always be filled in; "
                    f'write --option={{{name}}}, or use {{parameters}} and give it flag = "--option {{}}"'
                )


def split(text: str, label: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""  # There a backslash belongs to paths.
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"{label} {text!r} cannot be split into arguments: {str(error).lower()}") from None


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return format(Decimal(text), "f") if isinstance(value, float) and "e" in text else text


def shown(value: Any) -> str:
    """For people, who need no decimal point to know a real number."""
    return as_text(value).removesuffix(".0") if isinstance(value, float) else as_text(value)


def assignments(config: Config) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in config.items())


def _syntax(word: str) -> re.Pattern[str]:
    # Without a "{{" the word does not double its braces, and a "}}" closes nested JSON.
    return PLACEHOLDER_OR_DOUBLED_BRACE if "{{" in word else PLACEHOLDER


def _names(word: str) -> list[str]:
    return [name for name in _syntax(word).findall(word) if name]


def _flag(name: str, parameter: Parameter) -> list[str] | dict[Any, list[str]]:
    """The arguments of a parameter, or of each of its values."""
    flag, label = parameter.flag, f"{name}: the flag"
    if flag is None:
        return {False: [], True: [f"--{name}"]} if isinstance(parameter, Component) else [f"--{name}={{}}"]
    if isinstance(flag, str):
        if "{}" in flag:
            return split(flag, label)
        if isinstance(parameter, Component):
            return {False: [], True: split(flag, label)}
        option = flag.rstrip("= ")
        raise InputError(f'{label} {flag!r} has no {{}} for the value; write "{option}={{}}" or "{option} {{}}"')
    if not isinstance(parameter, Listed):
        raise InputError(f'{label} must be one text such as "--{name}={{}}", since {name} is a number')
    if len(flag) != len(parameter.values):
        raise InputError(f"{label} needs one entry for each of {list(parameter.values)}, not {len(flag)}")
    return {value: split(each, label) for value, each in zip(parameter.values, flag, strict=True)}
