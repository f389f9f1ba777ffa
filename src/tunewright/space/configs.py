"""Configurations, and telling them apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

Key: TypeAlias = tuple[tuple[str, object], ...]
Config: TypeAlias = dict[str, Any]


def key(config: Config) -> Key:
    return tuple(config.items())


def distinct(configs: Iterable[Config]) -> list[Config]:
    return list({key(config): config for config in configs}.values())
