"""PCS, the parameter files of ParamILS and SMAC: the old dialect, and the new one with its type words."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.drafts import Draft, literal, named
from tunewright.formats.text import blamed_on, number, numbered_lines

TYPES = {"categorical": "choice", "ordinal": "ordinal", "real": "real", "integer": "integer"}
PARAMETER = re.compile(r"([^\s\[{|]+)(?:\s+(\w+))?\s*(\[[^\]]*\]|\{[^}]*\})\s*\[([^\]]*)\]\s*([\w ]*)")
CONNECTIVE = re.compile(r"(\{[^}]*\}|&&|\|\||,)")
EQUALITY = re.compile(r"([^\s=!]+)\s*([=!]?=)\s*(.*)")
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
    tokens, words, calls = _tokens(text, draft)[::-1], list[str](), list[bool]()
    while tokens:
        token = tokens.pop()
        if tokens[-1:] == ["in"]:
            if len(tokens) < 2 or len(listed := tokens[-2]) < 2 or listed[0] != "{":
                raise InputError("after in comes a list of values in {braces}")
            del tokens[-2:]
            words.append(draft.membership(token, [_value(e.strip(), token, draft) for e in listed[1:-1].split(",")]))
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


def _tokens(text: str, draft: Draft) -> list[str]:
    """A listed value may hold spaces and signs, and a name may hold signs of arithmetic."""
    tokens: list[str] = []
    for clause in map(str.strip, CONNECTIVE.split(text)):
        equality = EQUALITY.fullmatch(clause)
        if equality and equality[3] in _listed(equality[1], draft):
            tokens += equality.groups()
        elif CONNECTIVE.fullmatch(clause):
            tokens.append(clause)
        else:
            for word in TOKEN.findall(clause):
                tokens += (
                    [word]
                    if tokens[-1:] and tokens[-1] in COMPARISONS and word in _listed("".join(tokens[-2:-1]), draft)
                    else _operands(word, draft)
                )
    return tokens


def _operands(word: str, draft: Draft) -> list[str]:
    for signs in (r"([+*/^%])", r"([-+*/^%])"):
        parts = [each for each in re.split(signs, word) if each]
        is_sum = all(each in draft.tables or number(each) is not None or each in "-+*/^%" for each in parts)
        if word not in draft.tables and number(word) is None and is_sum:
            return parts
    return [word]


def _listed(name: str, draft: Draft) -> list[str]:
    table = draft.tables.get(name, {})
    return table.get("choice") or table.get("ordinal") or []


def _is_plain_comparison(name: str, rest: list[str], draft: Draft) -> bool:
    """A listed parameter against one value, which may be spelt like the name of another parameter."""
    values = _listed(name, draft)
    if not values or len(rest) < 2 or rest[-1] not in COMPARISONS:
        return False
    return (rest[-2] in values or rest[-2] not in draft.tables) and rest[-3:-2] in ([], ["&&"], ["||"], [","], [")"])


def _value(text: str, name: str, draft: Draft) -> Any:
    return text if text in _listed(name, draft) or number(text) is None else number(text)
