"""The `train` and `test` entries of a study file."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError
from tunewright.formats.text import blamed_on, numbered_lines
from tunewright.runs.command import split
from tunewright.runs.files import is_file

COMMENT = re.compile(r"(^|\s)#.*")
LOOKS_LIKE_A_PATH = re.compile(r"[/\\*?]|\.[A-Za-z]\w{0,5}$")


def list_instances(entry: Any, folder: Path, *, absolute: bool, working: Path | None = None) -> list[Any]:
    """A text is a pattern or a folder. A list holds those, or else names and numbers for the target to interpret.

    A table has a `folder`, a `list` file or both, as irace has them. `working` is where the command runs.
    """
    if isinstance(entry, dict):
        return _as_in_irace(entry, folder, working or folder)
    if not isinstance(entry, str | list) or not entry:
        raise InputError(f'{entry!r} names no instances; expected a pattern such as "train/*.cnf", a folder or a list')
    instances: list[Any] = []
    for each in entry if isinstance(entry, list) else [entry]:
        if isinstance(each, bool) or not isinstance(each, str | int | float):
            raise InputError(f"{each!r} is not a path, a name or a number")
        if isinstance(each, str) and (isinstance(entry, str) or LOOKS_LIKE_A_PATH.search(each)):
            instances += [str(folder / name) if absolute else name for name in _files(each, folder)]
        else:
            instances.append(each)
    return instances


def _as_in_irace(entry: dict[str, Any], home: Path, working: Path) -> list[Any]:
    if not entry or entry.keys() - {"folder", "list"} or not all(isinstance(each, str) for each in entry.values()):
        raise InputError(f'{entry!r}; as a table it has a folder, a list or both, as in {{ list = "train.txt" }}')
    folder = Path(os.path.normpath(home / entry.get("folder", ".")))
    if "list" not in entry:
        return [os.path.join(folder, name) for name in _files("**", folder)]  # noqa: PTH118
    instances: list[Any] = []
    for place, text in numbered_lines(home / entry["list"]):
        if line := COMMENT.sub("", text).strip():
            start = folder if "folder" in entry else Path(os.path.normpath(working))
            with blamed_on(place):
                first, *more = [line] if is_file(start / line) else split(line, "the line")
            # Without a folder, a name goes to the target as it is, unless it is a file that only the target would find.
            if "folder" in entry or (start != home and is_file(start / first)):
                first = os.path.join(start, first)  # noqa: PTH118
            instances.append((first, *more) if more else first)
    if not instances:
        raise InputError(f"{entry['list']} lists no instances")
    return instances


def _files(text: str, folder: Path) -> list[str]:
    path = os.path.expanduser(text)  # noqa: PTH111  (As text, so that the target gets the path as it was written.)
    if os.path.isfile(folder / path):  # noqa: PTH113
        return [path]
    pattern = f"{glob.escape(path).rstrip('/')}/*" if os.path.isdir(folder / path) else path  # noqa: PTH112
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207  (It may be absolute.)
    # A folder can be an instance, but not beside files: then it is only where more of them are kept.
    if names := [name for name in found if (folder / name).is_file()] or [n for n in found if (folder / n).is_dir()]:
        return sorted(names)
    raise InputError(f"{text!r} matches no file in {folder}")
