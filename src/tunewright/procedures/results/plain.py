"""Results as JSON data, and back."""

from __future__ import annotations

import math
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")
_hints = cache(get_type_hints)


def plain(value: Any) -> Any:
    """A result as strict JSON data: a number that is not finite becomes None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def restore(kind: type[T], data: Any) -> T:
    """The result that `plain` gave this data for, with NaN for each number that was not finite.

    Stored answers outlive releases, so a field that is added to a result needs a default.
    """
    result: T = _restore(kind, data)
    return result


def _restore(kind: Any, data: Any) -> Any:
    if kind is float:
        return math.nan if data is None else data
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if data is None else _restore(next(each for each in parts if each is not NoneType), data)
    if origin is dict:
        return {key: _restore(parts[1], each) for key, each in data.items()}
    if origin in (list, tuple):
        kinds = parts if origin is tuple and parts[-1] is not ... else parts[:1] * len(data)
        return origin(map(_restore, kinds, data))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _restore(hint, data[name]) for name, hint in _hints(kind).items() if name in data})
    return data
