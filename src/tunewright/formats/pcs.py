"""PCS, the parameter files of ParamILS and SMAC: the old dialect, and the new one with its type words."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.drafts import Draft, literal, named, number, numbered_lines
from tunewright.formats.text import blamed_on

TYPES = {"categorical": "choice", "ordinal": "ordinal", "real": "real", "integer": "integer"}
PARAMETER = re.compile(r"([^\s\[{|]+)(?:\s+(\w+))?\s*(\[[^\]]*\]|\{[^}]*\})\s*\[([^\]]*)\]\s*([\w ]*)")
TOKEN = re.compile(r"[=!<>]=|&&|\|\||[=<>(){},]|[^\s=!<>(){},&|]+|\S")
COMPARISONS = ("==", "=", "!=", "<", "<=", ">", ">=")
HEADINGS = ("conditionals:", "forbidden:")


def read_pcs(path: Path) -> Draft:
    draft, rules = Draft(str(path)), []
    for place, text in numbered_lines(path):
        line = text.partition("#")[0].strip()
        if line.startswith("{") or "|" in line.partition("{")[0]:
            rules.append((place, line))
        elif line and line.lower() not in HEADINGS:
            with blamed_on(place):
                draft.add(place, *_parameter(line))
    for place, line in rules:
        with blamed_on(place):
            if not line.startswith("{"):
                child, _, condition = line.partition("|")
                draft.restrict(place, child.strip(), _expression(condition, draft))
            elif line.endswith("}"):
                draft.forbid(place, _expression(line[1:-1], draft))
            else:
                raise InputError("a forbidden rule must end with }")
    return draft


def _parameter(line: str) -> tuple[str, dict[str, Any]]:
    if not (found := PARAMETER.fullmatch(line)):
        raise InputError(f"{line[:60]!r} cannot be read; expected: name {{a, b}} [a], or: name [0, 10] [5]")
    name, word, domain, default, suffix = found[1], found[2], found[3], found[4].strip(), found[5].replace(" ", "")
    values, is_range = [each.strip() for each in domain[1:-1].split(",")], domain[0] == "["
    if word and word not in TYPES:
        raise InputError(f"{name} has the type {word!r}; {suggest(word, TYPES)}")
    kind = TYPES[word] if word else "choice" if not is_range else "integer" if "i" in suffix else "real"
    if is_range != (kind in ("real", "integer")):
        raise InputError(f"{name} is {word}, so its values go in {'{braces}' if is_range else '[brackets]'}")
    if suffix not in (("",) if not is_range else ("", "log") if word else ("", "i", "l", "il", "li", "log")):
        raise InputError(f"{name} ends in {suffix!r}; a range may end in {'log' if word else 'i, l or il'}")
    if not is_range:
        if not all(values):
            raise InputError(f"{name} has an empty value")
        return name, {kind: values, "default": default}
    if len(values) != 2 or None in (numbers := [number(each) for each in (*values, default)]):
        raise InputError(f"{name} needs two numbers as its bounds, and one as its default")
    return name, {kind: numbers[:2], "default": numbers[2]} | ({"log": True} if "l" in suffix else {})


def _expression(text: str, draft: Draft) -> str:
    """The same in our language. PCS leaves values unquoted, and its names may hold almost any character."""
    tokens, words, calls = TOKEN.findall(text)[::-1], list[str](), list[bool]()
    while tokens:
        token = tokens.pop()
        if tokens[-2:] == ["{", "in"]:
            if "}" not in tokens:
                raise InputError("a list of values has no closing brace")
            del tokens[-2:]
            values = list(iter(tokens.pop, "}"))
            words.append(draft.membership(token, [_value(each, token, draft) for each in values if each != ","]))
        elif _is_plain_comparison(token, tokens, draft):
            sign, value = tokens.pop(), tokens.pop()
            words.append(draft.comparison(token, "==" if sign == "=" else sign, _value(value, token, draft)))
        elif token in draft.tables:
            words.append(named(token))
        elif token in "()":
            calls = (
                [*calls, bool(words) and words[-1].isidentifier() and words[-1] != "and"]
                if token == "("
                else calls[:-1]
            )
            words.append(token)
        elif token == ",":
            words.append("," if any(calls) else "and")
        elif tokens[-1:] == ["("] or number(token) is not None or not re.search(r"\w", token):
            words.append({"=": "=="}.get(token, token))
        elif words and words[-1] in COMPARISONS:
            words.append(literal(token))
        else:
            draft.table(token)
    return " ".join(words)


def _is_plain_comparison(name: str, rest: list[str], draft: Draft) -> bool:
    """A listed parameter against one value, which may be spelt like the name of another parameter."""
    table = draft.tables.get(name, {})
    values = table.get("choice") or table.get("ordinal")
    if not values or len(rest) < 2 or rest[-1] not in COMPARISONS:
        return False
    return (rest[-2] in values or rest[-2] not in draft.tables) and rest[-3:-2] in ([], ["&&"], ["||"], [","], [")"])


def _value(text: str, name: str, draft: Draft) -> Any:
    table = draft.table(name)
    return text if text in (table.get("choice") or table.get("ordinal") or ()) or number(text) is None else number(text)
