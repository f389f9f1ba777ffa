"""One cell of a sheet: names in any letter case, and numbers as any locale writes them."""

from __future__ import annotations

import re
import unicodedata
from numbers import Real
from typing import TypeAlias

Cell: TypeAlias = str | float
MISSING = {"", "-", "\u2013", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "failed", "missing"}
NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f](?=\d{3}(?!\d))")
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1A)}  # Digits and signs of East Asian keyboards.
ESCAPED_FORMULA = re.compile(r"^'(?= *[-=+@])")


def same_name(text: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("_", " ").split()).casefold()


def clean(value: object) -> Cell:
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value) if abs(float(value)) < 1e300 else "" if value != value else str(value)
    return "" if value is None else ESCAPED_FORMULA.sub("", str(value).strip(" \t\r\n\u00a0\u200b\ufeff\x1a"))


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def plain_digits(text: str) -> str:
    return GROUP_GAP.sub("", text.translate(FULL_WIDTH)).replace("\u2212", "-").replace("\u2013", "-")


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(NUMBER.fullmatch(plain_digits(cell)))


def read_number(text: str, mark: str) -> float | None:
    """The number, if the text makes one with this decimal mark and the other as a separator of thousands."""
    group = "," if mark == "." else "."
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{3}})+)"
    if not NUMBER.fullmatch(text) or not re.fullmatch(rf"[-+]?{whole}(?:\{mark}\d*)?(?:[eE][-+]?\d+)?", text):
        return None
    value = float(text.replace(group, "").replace(mark, "."))
    return value if abs(value) < 1e300 else None
