"""Finding the files that a target depends on."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from tunewright.errors import InputError
from tunewright.runs.files import is_file, python_sources

SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".r", ".jl", ".jar", ".js", ".rb", ".pl", ".lua", ".m", ".dll", ".so", ".exe"}
LARGEST_WRAPPER = 100_000
PATH_LIKE = re.compile(r"[\w.~/+-]+")
SYSTEM_FOLDERS = [Path(each) for each in ("/bin", "/sbin", "/usr/bin", "/usr/sbin")]


def files_of_command(
    words: Sequence[str], started: dict[str, Path], folder: Path, home: Path
) -> tuple[dict[str, Path], dict[str, Path]]:
    """The programs that a command runs, with the one `started`, and the other files that it names."""
    programs, data = dict(started), {}
    for before, word in zip(["", *words], words, strict=False):
        for name in (word, word.partition("=")[2]):
            path = folder / name
            if before == "-m":
                package = folder.joinpath(*name.split("."))
                path = package / "__main__.py" if package.is_dir() else package.with_name(f"{package.name}.py")
            if not name or not is_file(path):
                continue
            if path.suffix == ".py":
                sources = python_sources(path, folder if before == "-m" else path.parent)
                programs |= {_label(each, folder): each for each in sources}
            elif path.suffix.lower() in SCRIPT_SUFFIXES or os.access(path, os.X_OK):
                programs[name] = path
            else:
                data[name] = path
    # As data, since a wrapper may also build or write what it names.
    for script in list(programs.values()):
        named = (each for each in _programs_named(script, folder) if each not in programs.values())
        data |= {_label(each, home): each for each in named}
    return programs, data


def _programs_named(script: Path, folder: Path) -> list[Path]:
    """The executables and scripts that a wrapper names by a path, or that lie beside it or where it runs.

    A spot check cannot see them change when the result is a time. The system's own programs are left out.
    """
    if script.stat().st_size > LARGEST_WRAPPER or b"\0" in (data := script.read_bytes()):
        return []
    found: dict[Path, None] = {}
    for word in dict.fromkeys(PATH_LIKE.findall(re.sub(r"(?m)(^|\s)#.*", "", data.decode(errors="replace")))):
        for path in (os.path.expanduser(word), word.lstrip("/"), word.partition("/")[2]):  # noqa: PTH111  ($BIN/solver)
            for each in (Path(os.path.normpath(start / path)) for start in (folder, script.parent)):
                is_program = is_file(each) and (os.access(each, os.X_OK) or each.suffix.lower() in SCRIPT_SUFFIXES)
                if is_program and each.parent not in SYSTEM_FOLDERS:
                    found[each] = None
    return list(found)


def _label(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def declared_files(patterns: Sequence[str], folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for pattern in patterns:
        if not (names := glob.glob(pattern, root_dir=folder, recursive=True)):  # noqa: PTH207  (It may be absolute.)
            raise InputError(f"depends names {pattern!r}, which matches nothing in {folder}")
        found |= {name: folder / name for name in sorted(names)}
    return found
