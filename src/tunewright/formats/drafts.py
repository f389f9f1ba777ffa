"""A space as the tables of a study file, whatever file it came from. Each part knows its place, for errors."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.text import blamed_on
from tunewright.space import Choice, Component, Integer, Ordinal, Parameter, Real, Space
from tunewright.space.expressions import compile_expression
from tunewright.space.slots import Slot
from tunewright.space.space import MOST_PARAMETERS, CircleError

KINDS = ("real", "integer", "ordinal", "choice", "component")
MOST_RULES = 5_000


@dataclass
class Draft:
    source: str
    strict: bool = False  # Other tools let a rule name a value that was since taken out of the list.
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)  # The place of each.
    _places: dict[str, str] = field(default_factory=dict)
    _condition_places: dict[str, str] = field(default_factory=dict)

    def add(self, place: str, name: str, table: dict[str, Any]) -> None:
        if name in self.tables:
            raise InputError(f"{name} is defined twice")
        if len(self.tables) == MOST_PARAMETERS:
            raise InputError(f"there are more parameters than the limit of {MOST_PARAMETERS:,}")
        self.tables[name], self._places[name] = table, place

    def table(self, name: Any) -> dict[str, Any]:
        if not isinstance(name, str) or name not in self.tables:
            raise InputError(f"{name!r:.80} is not a parameter; {suggest(str(name)[:80], self.tables)}")
        return self.tables[name]

    def restrict(self, place: str, name: Any, condition: str) -> None:
        """Several conditions on one parameter must all hold."""
        table = self.table(name)
        table["when"] = f"({table['when']}) and ({condition})" if "when" in table else condition
        self._condition_places[name] = place

    def forbid(self, place: str, rule: str) -> None:
        if len(self.rules) == MOST_RULES:
            raise InputError(f"there are more forbidden rules than the limit of {MOST_RULES:,}")
        self.rules[rule] = place

    def comparison(self, name: str, sign: str, value: Any) -> str:
        """In PCS and ConfigSpace an ordinal is compared by position, even if its values are numbers."""
        table = self.table(name)
        if (values := table.get("ordinal")) and sign[0] in "<>" and value in values:
            at, upward = values.index(value), sign[0] == ">"
            chosen = values[at + (sign == ">") :] if upward else values[: at + (sign == "<=")]
            return self.membership(name, chosen)
        return f"{named(name)} {sign} {literal(value)}"

    def membership(self, name: str, values: list[Any]) -> str:
        self.table(name)
        return f"{named(name)} in [{', '.join(map(literal, values))}]" if values else "false"

    def space(self) -> Space:
        parameters = {}
        for name, table in self.tables.items():
            with blamed_on(self._places[name]):
                parameters[name] = _parameter(dict(table))
        for name in parameters:
            with blamed_on(self._condition_places.get(name, self._places[name])):
                Slot.bind(name, 0, parameters, strict=self.strict)
        for rule, place in self.rules.items():
            with blamed_on(place):
                compile_expression(rule, parameters, "truth", "the forbidden rule", strict=self.strict)
        try:
            return Space(parameters, forbid=self.rules, strict=self.strict)
        except CircleError as error:
            first = error.names[0]
            raise InputError(f"{self._condition_places.get(first, self._places[first])}: {error}") from None
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None


def named(name: str) -> str:
    from tunewright.space.grammar import is_plain_name

    return name if is_plain_name(name) else f"`{name}`"


def literal(value: Any) -> str:
    if not isinstance(value, str | int | float | None):
        raise InputError("a value must be text, a number, a boolean or null")
    return repr(value) if not isinstance(value, str) else f'"{value}"' if "'" in value else f"'{value}'"


def _parameter(options: dict[str, Any]) -> Parameter:
    kinds = [kind for kind in KINDS if kind in options]
    if len(kinds) != 1:
        raise InputError(f"give exactly one of {', '.join(KINDS)}")
    kind, values = kinds[0], options.pop(kinds[0])
    if not is_text_or_texts(flag := options.get("flag", "")):
        raise InputError(f"flag = {flag!r}; expected text, or a list with one text for each value")
    if kind in ("real", "integer"):
        return (Real if kind == "real" else Integer)(*values, **options)
    if numeric_only := options.keys() & {"log", "step", "digits"}:
        raise InputError(f"{min(numeric_only)} applies only to real and integer parameters")
    if kind == "component":
        if not values:
            raise InputError("write component = true; to have it off in the baseline, add default = false")
        return Component(**options)
    return (Choice if kind == "choice" else Ordinal)(values, **options)


def is_text_or_texts(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(each, str) for each in value))
