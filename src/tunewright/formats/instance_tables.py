"""A value for each instance, such as its reference or its size: from a column of a sheet, or a table in the study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.sheet_files import read_sheet
from tunewright.formats.text import blamed_on


def read_values(entry: Any, column: str, instances: Sequence[Any], folder: Path, *, words: bool) -> dict[Any, Any]:
    """Each instance is looked up by its path, then by its file name, then by that name without its suffixes.

    The values are numbers, unless `words` allows text.
    """
    if isinstance(entry, str):
        with blamed_on(entry):
            return _match(_read_column(folder / entry, column, words=words), instances, folder)
    if not isinstance(entry, dict):
        raise InputError(f"{entry!r} is neither the name of a CSV or xlsx file nor a table of instance = value")
    for name, value in entry.items():
        if not (words and isinstance(value, str | bool)) and (
            isinstance(value, bool) or not isinstance(value, int | float)
        ):
            hint = "; put a name that contains a dot in quotes" if isinstance(value, dict) else ""
            raise InputError(f"{name} = {value!r} is not a number{hint}")
    return _match(entry, instances, folder)


def _match(table: dict[str, Any], instances: Sequence[Any], folder: Path) -> dict[Any, Any]:
    table = {name.replace("\\", "/").removeprefix("./"): value for name, value in table.items()}
    users: dict[str, Any] = {}
    for instance in instances:
        first = instance[0] if isinstance(instance, tuple) else instance
        path = PurePosixPath(str(first).replace("\\", "/").removeprefix(f"{folder.as_posix()}/"))
        short = [path.name, path.stem, PurePosixPath(path.stem).stem] if isinstance(first, str) else []
        name = next((each for each in [str(path), *short] if each in table), None)
        if name is None:
            raise InputError(f"there is no value for the instance {path}; {suggest(path.name, table)}")
        if users.setdefault(name, instance) != instance:
            raise InputError(f"{name!r} could be {users[name]} or {instance}; write their paths")
    return {instance: table[name] for name, instance in users.items()}


def _read_column(path: Path, column: str, *, words: bool) -> dict[str, Any]:
    sheet, table = read_sheet(path, ["instance", column]), dict[str, Any]()
    values = (
        [each.casefold() for each in sheet.texts(column)]
        if words and not sheet.is_numeric(column)
        else sheet.numbers(column)
    )
    for (line, _), name, value in zip(sheet.rows, sheet.texts("instance"), values, strict=True):
        # An instance that is left without a value is reported later.
        if name and value not in (None, "") and table.setdefault(name, value) != value:
            raise InputError(f"line {line}: {name} is listed twice, with {table[name]} and {value}")
    return table
