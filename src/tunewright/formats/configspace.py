"""The JSON and YAML files of ConfigSpace. Priors and weights are left out: they rule no value out."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.drafts import Draft, named
from tunewright.formats.text import blamed_on, number, read_text

LARGEST_YAML = 500_000
MOST_VALUES, DEEPEST = 500_000, 40
RANGES = {
    f"{prior}_{word}": kind
    for prior in ("uniform", "normal", "beta")
    for word, kind in (("float", "real"), ("int", "integer"))
}
LISTS = {"categorical": ("choice", "choices"), "ordinal": ("ordinal", "sequence")}
CONSTANTS = ("constant", "unparametrized")
SIGNS = {
    "EQ": "==",
    "EQUALS": "==",
    "NEQ": "!=",
    "LT": "<",
    "LESS": "<",
    "LE": "<=",
    "GT": ">",
    "GREATER": ">",
    "GE": ">=",
}


def read_configspace(path: Path) -> Draft:
    draft = Draft(str(path))
    with blamed_on(path):
        document = _load(read_text(path), is_json=path.suffix.lower() == ".json")
        _check_size(document)
        parts = {"hyperparameters": _list(document, "hyperparameters")}
        parts |= {key: _list(document, key) for key in ("conditions", "forbiddens") if document.get(key)}
    for key, items in parts.items():
        for position, item in enumerate(items, 1):
            name = item.get("name") if isinstance(item, dict) and key == "hyperparameters" else None
            with blamed_on(place := f"{path}: {key}, entry {position}{f' ({name})' if name else ''}"):
                if key == "hyperparameters":
                    draft.add(place, _text(item, "name"), _parameter(item))
                elif key == "conditions":
                    draft.restrict(place, _text(item, "child"), _rule(item, "parent", "conditions", draft))
                else:
                    draft.forbid(place, _rule(item, "name", "clauses", draft))
    return draft


def _load(text: str, *, is_json: bool) -> Any:
    if is_json:
        try:
            return json.loads(text)
        except ValueError as error:
            raise InputError(f"it is not valid JSON: {error}") from None
    import yaml

    if len(text) > LARGEST_YAML:
        raise InputError(f"it is larger than the limit of {LARGEST_YAML // 1_000} kB for YAML; save it as JSON")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST or (isinstance(event, yaml.ScalarEvent) and event.value == "<<" and not event.style):
                why = f"it is nested deeper than {DEEPEST} levels" if depth > DEEPEST else "merge keys are not read"
                raise InputError(f"line {event.start_mark.line + 1 if event.start_mark else 1}: {why}")
        return yaml.safe_load(text)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}it cannot be read as YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # A bad tag raises any of these.
        raise InputError(f"it cannot be read as YAML: {str(error).splitlines()[0]}") from None


def _check_size(document: Any) -> None:
    """YAML's aliases can make a small file stand for a huge or endless one."""
    level, count = [document], 0
    for _ in range(DEEPEST):
        groups = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if (count := count + sum(map(len, groups))) > MOST_VALUES:
            raise InputError(f"it holds more values than the limit of {MOST_VALUES:,}")
        level = [value for group in groups for value in group]
    if level:
        raise InputError(f"it is nested deeper than the limit of {DEEPEST} levels")


def _parameter(item: dict[str, Any]) -> dict[str, Any]:
    kind = _text(item, "type")
    default = next(({"default": item[key]} for key in ("default_value", "default") if item.get(key) is not None), {})
    if kind in CONSTANTS:
        return {"choice": [_field(item, "value")]}
    if kind in LISTS:
        return {LISTS[kind][0]: _list(item, LISTS[kind][1])} | default
    if kind not in RANGES:
        raise InputError(f"its type is {kind!r}; {suggest(kind, [*RANGES, *LISTS, CONSTANTS[0]])}")
    table = {RANGES[kind]: [_number(item, "lower"), _number(item, "upper")]} | (
        {"log": True} if item.get("log") else {}
    )
    return (
        table
        | {key: _number(default, key) for key in default}
        | ({"step": _number(item, "q")} if item.get("q") else {})
    )


def _rule(item: Any, subject: str, parts: str, draft: Draft) -> str:
    kind = _text(item, "type")
    if kind in ("AND", "OR"):
        return f" {kind.lower()} ".join(f"({_rule(each, subject, parts, draft)})" for each in _list(item, parts))
    if kind == "IN":
        return draft.membership(_text(item, subject), _list(item, "values"))
    word = _text(item, "lambda") if kind == "RELATION" else kind.rpartition("_")[2]
    if word not in SIGNS:
        raise InputError(f"its type is {kind!r}; {suggest(word, ['AND', 'OR', 'IN', *SIGNS])}")
    if kind.startswith("RELATION"):
        return f"{named(_text(item, 'left'))} {SIGNS[word]} {named(_text(item, 'right'))}"
    return draft.comparison(_text(item, subject), SIGNS[word], _field(item, "value"))


def _field(item: Any, key: str) -> Any:
    if not isinstance(item, dict) or key not in item:
        raise InputError(f"it has no {key!r}, which a file of ConfigSpace has here")
    return item[key]


def _text(item: Any, key: str) -> str:
    if not isinstance(value := _field(item, key), str):
        raise InputError(f"its {key} must be text")
    return value


def _list(item: Any, key: str) -> list[Any]:
    if not isinstance(value := _field(item, key), list):
        raise InputError(f"its {key} must be a list")
    return value


def _number(item: Any, key: str) -> Any:
    """YAML takes 1e-06 for text."""
    value = _field(item, key)
    if (found := number(value) if isinstance(value, str) else value) is None:
        raise InputError(f"its {key} must be a number, not {value!r:.40}")
    return found
