"""The symmetric travelling salesman problem: instances, TSPLIB files (Reinelt 1991) and generators."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunewright import InputError

Floats = NDArray[np.float64]

LARGEST_FILE = 200_000_000
MOST_IN_A_MATRIX = 10_000
SIDE = 1_000_000
KEYWORD = re.compile(r"^[ \t]*([A-Za-z_]{3,})[ \t]*(?::(.*)|$)", re.MULTILINE)


def _nearest(lengths: Floats) -> Floats:
    return np.floor(lengths + 0.5)


def _euclidean(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.sqrt(sum((a[..., axis] - b[..., axis]) ** 2 for axis in range(a.shape[-1]))))


def _geographic(a: Floats, b: Floats) -> Floats:
    """Coordinates are degrees.minutes. The short pi and the radius are part of the format."""
    a, b = (3.141592 * (np.trunc(each) + 5 * (each - np.trunc(each)) / 3) / 180 for each in (a, b))
    across, apart, together = (
        np.cos(a[..., 1] - b[..., 1]),
        np.cos(a[..., 0] - b[..., 0]),
        np.cos(a[..., 0] + b[..., 0]),
    )
    return np.asarray(
        np.floor(6378.388 * np.arccos(np.clip(((1 + across) * apart - (1 - across) * together) / 2, -1, 1)) + 1)
    )


METRICS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "EUC": lambda a, b: _nearest(_euclidean(a, b)),
    "CEIL": lambda a, b: np.ceil(_euclidean(a, b)),
    "MAN": lambda a, b: _nearest(np.abs(a - b).sum(axis=-1)),
    "MAX": lambda a, b: _nearest(np.abs(a - b).max(axis=-1)),
    "ATT": lambda a, b: np.ceil(np.sqrt(((a - b) ** 2).sum(axis=-1) / 10)),
    "GEO": _geographic,
}
KINDS = ["EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "ATT", "GEO", "EXPLICIT"]


@dataclass(frozen=True, eq=False)
class Cities:
    """An instance. `data` holds a row of coordinates for each city, or with the kind EXPLICIT, all distances.

    >>> Cities("square", np.array([[0, 0], [0, 3], [4, 3], [4, 0]])).length([0, 2, 1, 3])
    18
    """

    name: str
    data: Floats
    kind: str = "EUC_2D"

    def __len__(self) -> int:
        return len(self.data)

    def length(self, tour: Sequence[int] | NDArray[Any]) -> int:
        """Of a round trip. Cities count from 0."""
        order = np.asarray(tour)
        if order.shape != (len(self),) or not np.array_equal(np.sort(order), np.arange(len(self))):
            raise InputError(f"a tour of {self.name} lists each of the cities 0 to {len(self) - 1} once")
        return int(self._between(order.astype(int), np.roll(order, 1).astype(int)).sum())

    @cached_property
    def distances(self) -> NDArray[np.int32]:
        if len(self) > MOST_IN_A_MATRIX:
            raise InputError(f"{self.name} has {len(self):,} cities; the solvers take up to {MOST_IN_A_MATRIX:,}")
        every, matrix = np.arange(len(self)), np.empty((len(self), len(self)), dtype=np.int32)
        for rows in np.array_split(every, len(self) // 50 + 1):
            if (part := self._between(rows[:, None], every)).max() >= 2**31:
                raise InputError(f"{self.name} has a distance of {part.max():g}, beyond the limit of 2^31")
            matrix[rows] = part
        np.fill_diagonal(matrix, 0)
        return matrix

    @cached_property
    def neighbours(self) -> NDArray[np.uint16]:
        """For each city, all the others, nearest first. Ties ignore the file's order, which may give away a tour."""
        size, shuffled = len(self), np.random.default_rng(0).permutation(len(self))
        keys = self.distances[:, shuffled] * np.int64(size) + np.arange(size)
        keys[shuffled, np.arange(size)] = -1
        keys.sort()
        return np.take(shuffled.astype(np.uint16), keys[:, 1:] % size)

    def text(self) -> str:
        """As a TSPLIB file."""
        explicit = self.kind == "EXPLICIT"
        lines = [f"NAME: {self.name}", "TYPE: TSP", f"DIMENSION: {len(self)}", f"EDGE_WEIGHT_TYPE: {self.kind}"]
        lines += ["EDGE_WEIGHT_FORMAT: FULL_MATRIX", "EDGE_WEIGHT_SECTION"] if explicit else ["NODE_COORD_SECTION"]
        for number, row in enumerate(self.data.tolist(), 1):
            lines.append(" ".join(f"{each:.17g}" for each in (row if explicit else [number, *row])))
        return "\n".join([*lines, "EOF", ""])

    def _between(self, these: NDArray[Any], those: NDArray[Any]) -> Floats:
        if self.kind == "EXPLICIT":
            return np.asarray(self.data[these, those])
        return METRICS[self.kind.partition("_")[0]](self.data[these], self.data[those])


def uniform(size: int, *, seed: int) -> Cities:
    """Cities scattered evenly over a square."""
    return Cities(
        f"uniform-{size}-{seed}", np.random.default_rng([size, seed]).integers(SIDE, size=(size, 2)).astype(float)
    )


def clustered(size: int, *, seed: int, clusters: int | None = None) -> Cities:
    """Cities in normal clouds about random centres: by default one for each hundred, and at least three."""
    rng = np.random.default_rng([size, seed, 1])
    centres = rng.integers(SIDE, size=(clusters or max(size // 100, 3), 2))
    points = rng.normal(centres[rng.integers(len(centres), size=size)], SIDE / np.sqrt(size))
    return Cities(f"clustered-{size}-{seed}", points.round())


def read(path: str | os.PathLike[str]) -> Cities:
    """A symmetric instance in TSPLIB's format, with coordinates or with a matrix in any of its layouts."""
    file = _File(path)
    if file.word("TYPE", "TSP") != "TSP":
        raise file.error(f"its TYPE is {file.word('TYPE')}; only the symmetric TSP is read")
    if "FIXED_EDGES_SECTION" in file.parts:
        raise file.error("it has fixed edges, which the solvers would not keep")
    if (kind := file.word("EDGE_WEIGHT_TYPE")) not in KINDS:
        raise file.error(f"its EDGE_WEIGHT_TYPE is {kind}; expected one of {', '.join(KINDS)}")
    if not (text := file.word("DIMENSION")).isdecimal() or (size := int(text[:20])) < 3:
        raise file.error(f"its DIMENSION is {text}; expected a whole number of at least 3")
    name = file.parts.get("NAME", "").strip().removesuffix(".tsp") or Path(path).stem
    if kind == "EXPLICIT":
        return Cities(name, _matrix(file, size), kind)
    width = 4 if kind.endswith("3D") else 3
    rows = file.numbers("NODE_COORD_SECTION", size * width).reshape(size, width)
    rows = rows[np.argsort(rows[:, 0])]
    if not np.array_equal(rows[:, 0] - rows[0, 0], np.arange(size)):
        raise file.error(f"its cities are not numbered 1 to {size}, each once")
    return Cities(name, rows[:, 1:], kind)


def read_tour(path: str | os.PathLike[str]) -> list[int]:
    """A TSPLIB tour, with its cities counted from 0."""
    cities = _File(path).numbers("TOUR_SECTION").astype(int).tolist()
    return [city - 1 for city in cities[: [*cities, -1].index(-1)]]


class _File:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        try:
            if self._path.stat().st_size > LARGEST_FILE:
                raise self.error(f"it is larger than the limit of {LARGEST_FILE // 1_000_000} MB")
            _, *pieces = KEYWORD.split(self._path.read_text(encoding="utf-8-sig", errors="replace"))
        except OSError as error:
            raise self.error(f"it cannot be read: {error.strerror}") from None
        self.parts: dict[str, str] = {}
        for key, value, below in zip(map(str.upper, pieces[::3]), pieces[1::3], pieces[2::3], strict=True):
            if key in self.parts and key not in ("COMMENT", "EOF"):
                raise self.error(f"it has {key} twice")
            self.parts[key] = (value or "") + below * key.endswith("SECTION")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}")

    def word(self, key: str, default: str = "") -> str:
        if not (words := self.parts.get(key, default).upper().split()):
            raise self.error(f"it has no {key}, which a TSPLIB file needs")
        return words[0]

    def numbers(self, section: str, count: int | None = None) -> Floats:
        if section not in self.parts:
            raise self.error(f"it has no {section}")
        try:
            values = np.array(self.parts[section].split(), dtype=float)
        except ValueError as error:
            raise self.error(f"{section}: {error}") from None
        if count not in (None, len(values)) or not np.isfinite(values).all():
            raise self.error(f"{section} holds {np.isfinite(values).sum():,} numbers, but DIMENSION calls for {count}")
        return values


def _matrix(file: _File, size: int) -> Floats:
    layout = file.word("EDGE_WEIGHT_FORMAT")
    if layout == "FULL_MATRIX":
        matrix = file.numbers("EDGE_WEIGHT_SECTION", size * size).reshape(size, size)
    elif found := re.fullmatch(r"(UPPER|LOWER)(_DIAG)?_(ROW|COL)", layout):
        gap = 0 if found[2] else 1
        values = file.numbers("EDGE_WEIGHT_SECTION", (size - gap) * (size - gap + 1) // 2)
        # One triangle by columns is the other by rows.
        is_upper = (found[1] == "UPPER") == (found[3] == "ROW")
        rows, columns = np.triu_indices(size, gap) if is_upper else np.tril_indices(size, -gap)
        matrix = np.zeros((size, size))
        matrix[rows, columns] = matrix[columns, rows] = values
    else:
        raise file.error(f"its EDGE_WEIGHT_FORMAT is {layout}; expected FULL_MATRIX or a triangle such as UPPER_ROW")
    np.fill_diagonal(matrix, 0)
    if not np.array_equal(matrix, np.abs(matrix.T.round())):
        raise file.error("its distances must be symmetric whole numbers that are not negative")
    return matrix
