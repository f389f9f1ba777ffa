"""Instances: what a target is run on."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from tunewright.errors import InputError
from tunewright.runs.files import EMPTY, WatchedFile, digest, is_file
from tunewright.runs.fingerprint import Fingerprint

References: TypeAlias = Mapping[Any, float] | Callable[[Any], float]
Properties: TypeAlias = Mapping[str, Mapping[Any, Any] | Callable[[Any], Any]]

LONGEST_NAME = 200


@dataclass(frozen=True, eq=False)
class Instance:
    value: Any  # What the target receives.
    name: str
    key: str  # Covers the name and the content, so that an edited file is another instance.
    number: str  # Its place in the user's list, with a "t" for the test list, as irace's runners expect.
    files: tuple[WatchedFile, ...]
    reference: float | None
    properties: dict[str, float | str]
    fingerprint: Fingerprint

    @property
    def content(self) -> str:
        """Equal for copies of one file. Empty files are told apart by name, which is all that they have."""
        is_one_file = len(self.files) == 1 and not isinstance(self.value, tuple)
        return self.files[0].digest if is_one_file and self.files[0].digest != EMPTY else self.key


def identify(
    values: Iterable[Any], folder: Path, references: References | None, properties: Properties, *, test: bool
) -> list[Instance]:
    """The distinct instances among `values`. One that names files or folders is known by its content."""
    instances: dict[str, Instance] = {}
    for position, value in enumerate(values, 1):
        files, fingerprint = list[WatchedFile](), Fingerprint(value)
        if (words := arguments_of(value)) is not None:
            for at, word in enumerate(words):
                if word and os.path.exists(path := folder / word) and (not at or is_file(path)):  # noqa: PTH110
                    files.append(WatchedFile(path))
                    # Named from the study's folder, so that moving the whole folder keeps the runs.
                    words[at] = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else word
            name, key = " ".join(words), digest(*words, [each.digest for each in files])
        else:
            key = digest(fingerprint.digest)
            name = _short_name(value) or f"{'test ' * test}instance {position}"
        if key not in instances:
            reference = _reference(references, value, name)
            facts = {fact: _property(fact, source, value, name) for fact, source in properties.items()}
            number = f"{position}{'t' * test}"
            instances[key] = Instance(
                value, name[:LONGEST_NAME], key, number, tuple(files), reference, facts, fingerprint
            )
    return list(instances.values())


def arguments_of(value: Any) -> list[str] | None:
    """A name or path as one argument, and a tuple of them as several. None for any other object."""
    parts = value if type(value) is tuple else (value,)
    return list(map(os.fspath, parts)) if parts and all(isinstance(e, str | os.PathLike) for e in parts) else None


def _short_name(value: Any) -> str | None:
    if value is None:
        return "(no instance)"
    if isinstance(name := getattr(value, "name", None), str):
        return name
    parts = value if isinstance(value, tuple) else [value]
    simple = all(
        isinstance(each, str) or (getattr(each, "ndim", 0) == 0 and hasattr(each, "__float__")) for each in parts
    )
    return str(value) if simple and len(parts) < 10 else None


def _reference(references: References | None, value: Any, name: str) -> float | None:
    if references is None:
        return None
    try:
        reference = float(references(value) if callable(references) else references[value])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"instance {name} has no reference value, and every instance needs one") from None
    if not 0 < abs(reference) < float("inf"):
        raise InputError(f"instance {name} has the reference value {reference}, from which no percentage gap follows")
    return reference


def _property(fact: str, source: Mapping[Any, Any] | Callable[[Any], Any], value: Any, name: str) -> float | str:
    try:
        found = source(value) if callable(source) else source[value]
    except (LookupError, TypeError):
        raise InputError(f"instance {name} has no value for the property {fact}") from None
    if not isinstance(found, Real) or isinstance(found, bool):
        return str(found)
    if not math.isfinite(found):
        raise InputError(f"instance {name} has {fact} = {found}; expected a finite number or text")
    return float(found)
