"""The files that a run depends on, and noticing when they change."""

from __future__ import annotations

import ast
import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tunewright.errors import InputError

EMPTY = hashlib.sha256().hexdigest()[:32]


def digest(*parts: object) -> str:
    """A short hash of values whose `repr` is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def content_digest(path: Path) -> str:
    """A hash of a file, or of all the files below a folder."""
    if path.is_dir():
        inside = sorted(each for each in path.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
        return digest([(each.relative_to(path).as_posix(), content_digest(each)) for each in inside])
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


class WatchedFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = self._look()
        self.digest = content_digest(path)

    def touched(self) -> bool:
        return self._look() != self._stamp

    def changed(self) -> bool:
        """Costs one `stat` while the file is untouched. Saving it again unchanged is no change."""
        stamp = self._look()
        if stamp != self._stamp:
            if stamp is None or content_digest(self.path) != self.digest:
                return True
            self._stamp = stamp
        return False

    def _look(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def is_file(path: Path) -> bool:
    """Unlike Path.is_file, this takes any text, however long."""
    return os.path.isfile(path)  # noqa: PTH113


def python_sources(script: Path, root: Path) -> list[Path]:
    """A Python file and all that it imports from below `root`, found without running it."""
    found, waiting = {script: None}, [script]
    while waiting:
        for path in _imports(waiting.pop(), root):
            if path not in found:
                found[path] = None
                waiting.append(path)
    return list(found)


def module_files(root: Path, dotted: str) -> Iterator[Path]:
    """The files below `root` that importing `dotted` would run."""
    for part in dotted.split("."):
        root = root / part
        yield from (each for each in (root.parent / f"{part}.py", root / "__init__.py") if is_file(each))


def _imports(source: Path, root: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError, OSError, RecursionError):  # The run itself will report a broken file.
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start, prefix = root, ""
                if isinstance(node, ast.ImportFrom):
                    start = source.joinpath(*[".."] * node.level).resolve() if node.level else root
                    prefix = f"{node.module}." if node.module else ""
                for alias in node.names:
                    yield from module_files(start, prefix + alias.name)
