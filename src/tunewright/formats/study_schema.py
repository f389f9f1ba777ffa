"""The keys of a study file and their types. What the values mean is checked by the classes that receive them."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tunewright.errors import InputError, suggest

Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Bounds = Annotated[list[Any], Field(min_length=2, max_length=2)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TargetTable(Table):
    command: Any = None
    function: str | None = None
    timeout: Any = None
    memory: Any = None
    success: Annotated[list[int], BeforeValidator(lambda value: [value] if type(value) is int else value)] = [0]
    depends: Texts = []
    protocol: Any = None
    folder: str = "."
    cutoff: Any = None
    cutoff_digits: Any = None
    retries: Any = 0


class ResponseTable(Table):
    goal: str = "min"
    pattern: str | None = None
    json_key: str | None = Field(None, alias="json")
    measure: str | None = None
    stderr: bool = False
    repeats: bool = True
    penalty: float | None = None
    par: float | None = None


class InstancesTable(Table):
    train: Any
    test: Any = None
    references: Any = None
    properties: dict[str, Any] = {}


class ParameterTable(Table):
    real: Bounds | None = None
    integer: Bounds | None = None
    ordinal: list[Any] | None = None
    choice: list[Any] | None = None
    component: bool | None = None
    log: bool = False
    step: Any = None
    digits: Any = None
    default: Any = None
    when: str | None = None
    flag: Any = None
    off: Any = None


class StudyTable(Table):
    seed: Any = 1
    budget: Any = None
    workers: Any = 1
    tuner: str = "auto"
    confirm: Any = None
    margin: Any = "1%"
    lookahead: Any = None
    deterministic: bool = False
    store: str | None = None
    forbid: Texts = []
    strict: bool = True
    capping: bool = False
    starts: Texts = []
    scheduler: str | None = None
    cluster: dict[str, Any] | None = None
    target: TargetTable | None = None
    responses: dict[str, ResponseTable] = {}
    instances: InstancesTable | None = None
    parameters: dict[str, ParameterTable]  # Or the name of a file, which is taken out first.
    configurations: dict[str, dict[str, Any]] = {}


SECTIONS: dict[str, type[Table]] = {
    "target": TargetTable,
    "responses": ResponseTable,
    "instances": InstancesTable,
    "parameters": ParameterTable,
}
EXPECTED = {
    "model_type": "a table, such as { key = value }",
    "dict_type": "a table",
    "list_type": "a list in [brackets]",
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "too_short": "two bounds, as in [0, 1]",
    "too_long": "two bounds, as in [0, 1]; for a list of values, use choice or ordinal",
}


def check_keys(document: dict[str, Any]) -> StudyTable:
    """Reports every fault, one a line."""
    try:
        return StudyTable.model_validate(document)
    except ValidationError as error:
        raise InputError("\n".join(_describe(each) for each in error.errors()[:20])) from None


def _describe(fault: Any) -> str:
    path = [str(each) for each in fault["loc"]]
    place, key = ".".join(path), path[-1]
    if fault["type"] == "missing":
        return f"{place} is missing"
    misplaced = len(path) == 2 and fault["type"] in ("extra_forbidden", "model_type", "dict_type")
    if misplaced and key in StudyTable.model_fields:
        return f"{key} stands under [{path[0]}]; move it to the top of the file, before the first [table]"
    if fault["type"] != "extra_forbidden":
        expected = EXPECTED.get(fault["type"], fault["msg"].removeprefix("Input should be "))
        return f"{place} = {fault['input']!r:.80}; expected {expected}"
    if len(path) == 1 and key in TargetTable.model_fields:
        return f"{key} belongs under [target]"
    fields = (SECTIONS[path[0]] if len(path) > 1 else StudyTable).model_fields
    return f"{place} is not a known key; {suggest(key, [each.alias or name for name, each in fields.items()])}"
