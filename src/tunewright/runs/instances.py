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
from tunewright.runs.files import EMPTY, WatchedFile, digest
from tunewright.runs.fingerprint import Fingerprint

References: TypeAlias = Mapping[Any, float] | Callable[[Any], float]
Properties: TypeAlias = Mapping[str, Mapping[Any, Any] | Callable[[Any], Any]]

LONGEST_NAME = 200


@dataclass(frozen=True, eq=False)
class Instance:
    value: Any  # What the target receives.
    name: str
    key: str  # Covers the name and the content, so that an edited file is another instance.
    file: WatchedFile | None
    reference: float | None
    properties: dict[str, float | str]
    fingerprint: Fingerprint

    @property
    def content(self) -> str:
        """Equal for copies of one file. Empty files are told apart by name, which is all that they have."""
        return self.file.digest if self.file and self.file.digest != EMPTY else self.key


def identify(
    values: Iterable[Any], folder: Path, references: References | None, properties: Properties, *, label: str
) -> list[Instance]:
    """The distinct instances among `values`. One that names a file or folder is known by its content."""
    instances: dict[str, Instance] = {}
    for position, value in enumerate(values, 1):
        file, fingerprint = None, Fingerprint(value)
        if isinstance(value, str | os.PathLike):
            name = os.fspath(value)
            path = folder / name
            if name and os.path.exists(path):  # noqa: PTH110  (Path.exists raises on long text.)
                file = WatchedFile(path)
                # Named from the study's folder, so that moving the whole folder keeps the runs.
                name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else name
            key = digest(name, file and file.digest)
        else:
            key = digest(fingerprint.digest)
            name = _short_name(value) or f"{label} {position}"
        if key not in instances:
            reference = _reference(references, value, name)
            facts = {fact: _property(fact, source, value, name) for fact, source in properties.items()}
            instances[key] = Instance(value, name[:LONGEST_NAME], key, file, reference, facts, fingerprint)
    return list(instances.values())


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
