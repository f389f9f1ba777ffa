"""Command templates. A template is split into arguments first and filled in afterwards; no shell ever sees it."""

from __future__ import annotations

import math
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from tunewright.errors import InputError, one_of, suggest, whole
from tunewright.phrases import as_text, shown
from tunewright.runs.files import digest
from tunewright.runs.protocols import PROTOCOLS
from tunewright.space import Component, Config, Parameter, Space
from tunewright.space.parameters import Listed, Numeric

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)\}")
PLACEHOLDER_OR_DOUBLED_BRACE = re.compile(r"\{\{|\}\}|" + PLACEHOLDER.pattern)
RESERVED = ("parameters", "instance", "seed", "python", "folder", "cutoff", "configuration_id", "instance_id")
SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|\d?(>>?|<)(&\d|[/.]\S+)?")


@dataclass(frozen=True)
class Command:
    """A program to tune.

    Parameters
    ----------
    template
        The command line, or a list of its arguments. ``{instance}`` and ``{seed}`` are filled in, ``{name}`` is one
        parameter, and ``{parameters}`` is the flags of all the others. docs/study-file.md has the rest.
    success
        The exit codes of a run that worked.
    protocol
        "irace", "paramils" or "aclib", for a wrapper that was written for that tuner. A template that has neither
        ``{instance}`` nor ``{parameters}`` gets that tuner's arguments.
    folder
        Where it runs, from the study's folder.
    cutoff_digits
        Round ``{cutoff}`` up to so many decimals, such as 0 for a program that takes whole seconds.
    """

    template: str | Sequence[str]
    _: KW_ONLY
    success: Sequence[int] = (0,)
    protocol: Literal["irace", "paramils", "aclib"] | None = None
    folder: str | os.PathLike[str] = "."
    cutoff_digits: int | None = None


class Template:
    """A command checked against a space."""

    def __init__(self, command: Command, space: Space, *, has_cutoff: bool = False) -> None:
        text = command.template
        self.words = split(text, "the command") if isinstance(text, str) else [os.fspath(each) for each in text]
        if not self.words:
            raise InputError("the command is empty")
        if command.protocol is not None:
            one_of("protocol", command.protocol, PROTOCOLS)
        protocol = PROTOCOLS.get(command.protocol or "")
        is_bare = not any({"instance", "parameters"} & set(_names(word)) for word in self.words)
        self._joins_specifics = is_bare and command.protocol == "paramils"
        if protocol and is_bare:
            is_optional = command.protocol == "irace" and not has_cutoff
            self.words += [word for word in protocol.arguments.split() if not (is_optional and word == "{cutoff}")]
        self.named = {name for word in self.words for name in _names(word)}
        if "cutoff" in self.named and not has_cutoff:
            raise InputError('the command takes a {cutoff}, but there is none; give one, such as cutoff = "60s"')
        # With a protocol, the words in braces are the protocol's own, even if a parameter has such a name.
        own = self.named - set(RESERVED) if protocol else self.named
        self.flags = {
            name: _flag(name, each, protocol and protocol.flag)
            for name, each in space.parameters.items()
            if name not in own
        }
        self._rounded = {name for name, each in space.parameters.items() if isinstance(each, Numeric) and each.digits}
        self._cutoff_digits = (
            6 if command.cutoff_digits is None else whole("cutoff_digits", command.cutoff_digits, 0, 15)
        )
        self._check(space, own, typed=isinstance(text, str))

    def arguments(self, config: Config, instance: Sequence[str], fields: Mapping[str, Any]) -> list[str]:
        """`fields` has the seed, and the other placeholders that are not about the configuration."""
        values = {name: (shown if name in self._rounded else as_text)(value) for name, value in config.items()}
        texts = values | {name: str(each) for name, each in fields.items()}
        texts |= {"instance": " ".join(instance), "python": sys.executable}
        if "configuration_id" in self.named:
            texts["configuration_id"] = str(int(digest(sorted(config.items())), 16) % (2**31 - 1) + 1)
        if fields.get("cutoff") and "cutoff" in self.named:
            scale = 10**self._cutoff_digits
            texts["cutoff"] = shown(math.ceil(round(fields["cutoff"] * scale, 7)) / scale)
        arguments = []
        for word in self.words:
            if word == "{parameters}":
                for name, flag in self.flags.items():
                    if name in config:
                        parts = flag[config[name]] if isinstance(flag, dict) else flag
                        arguments += [part.replace("{}", values[name]) for part in parts]
            elif word == "{instance}":
                arguments += [instance[0], " ".join(instance[1:]) or "0"] if self._joins_specifics else instance
            elif "{" not in word:
                arguments.append(word)
            elif all(name in texts for name in _names(word)):
                arguments.append(_syntax(word).sub(lambda found: texts[found[1]] if found[1] else found[0][0], word))
        return arguments

    def _check(self, space: Space, own: set[str], *, typed: bool) -> None:
        for name in sorted(own):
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
            if (optional := conditional.intersection(names, own)) and (len(names) > 1 or word.startswith("{")):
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


def _syntax(word: str) -> re.Pattern[str]:
    # Without a "{{" the word does not double its braces, and a "}}" closes nested JSON.
    return PLACEHOLDER_OR_DOUBLED_BRACE if "{{" in word else PLACEHOLDER


def _names(word: str) -> list[str]:
    return [name for name in _syntax(word).findall(word) if name]


def _flag(name: str, parameter: Parameter, usual: str | None) -> list[str] | dict[Any, list[str]]:
    """The arguments of a parameter, or of each of its values."""
    flag, label = parameter.flag, f"{name}: the flag"
    if flag is None and usual:
        return [part.format(name=name) for part in usual.split()]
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
