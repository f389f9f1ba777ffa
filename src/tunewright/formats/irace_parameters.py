"""irace's parameter file, and the file of forbidden rules that goes with it before version 4."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest, whole
from tunewright.formats.drafts import Draft, named
from tunewright.formats.text import LONGEST_LINE, blamed_on, number, numbered_lines
from tunewright.space.parameters import decimals

USUAL_DIGITS = 4
TYPES = {"r": "real", "i": "integer", "c": "choice", "o": "ordinal", "r,log": "real", "i,log": "integer"}
QUOTED = r""""[^"]*"|'[^']*'"""
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^#])*")
HEAD = re.compile(rf"""([^\s"']+)\s*({QUOTED})\s*(\w+(?:\s*,\s*\w+)?)\s*(?:c\s*)?\(""")
SEQUENCE = re.compile(r"\bseq\(\s*(-?\d+)\s*,\s*(-?\d+)\s*\)")
DOMAIN_PART = re.compile(r'"[^"]*"|.')
TEXT_OR_WORD = re.compile(rf"{QUOTED}|`[^`]*`|%\w+%|(?<![\w.])[^\W\d][\w.]*")


def read_irace_parameters(path: Path, digits: int = USUAL_DIGITS, forbidden: Path | None = None) -> Draft:
    draft, section = Draft(str(path)), ""
    conditions, rules = list[tuple[str, str, str]](), list(_lines(forbidden)) if forbidden else []
    for place, line in _lines(path):
        with blamed_on(place):
            if line.startswith("["):
                if (section := line.strip("[] ")) not in ("forbidden", "global"):
                    raise InputError(f"{line[:40]} is not a section; {suggest(section, ['forbidden', 'global'])}")
            elif section == "forbidden":
                rules.append((place, line))
            elif section == "global":
                key, value = (each.strip() for each in line.replace("<-", "=").partition("=")[::2])
                if key != "digits":
                    raise InputError(f"[global] takes only digits = N, not {line[:40]!r}")
                digits = whole("digits", number(value) or value, 1, 15)
            else:
                name, table, condition = _parameter(line)
                draft.add(place, name, table)
                conditions += [(place, name, condition)] if condition else []
    for table in draft.tables.values():
        # irace refuses bounds that are finer than its digits. Rounding would put most values on one of them.
        if "real" in table and all(isinstance(e, str) or decimals(e) <= digits for e in table["real"]):
            table["digits"] = digits
    for place, name, condition in conditions:
        draft.restrict(place, name, _from_r(condition, draft))
    for place, rule in rules:
        with blamed_on(place):
            draft.forbid(place, _from_r(rule, draft))
    return draft


def without_comment(line: str) -> str:
    found = BEFORE_COMMENT.match(line)
    return found[0].strip() if found else line


def _lines(path: Path) -> list[tuple[str, str]]:
    """A rule that ends in an operator goes on in the next line."""
    lines = list[tuple[str, str]]()
    for place, line in numbered_lines(path):
        if not (text := without_comment(line).removesuffix(";")):
            continue
        if lines and lines[-1][1].endswith(("&", "|")) and len(lines[-1][1]) < LONGEST_LINE and not HEAD.match(text):
            lines[-1] = lines[-1][0], f"{lines[-1][1]} {text}"
        else:
            lines.append((place, text))
    return lines


def _parameter(line: str) -> tuple[str, dict[str, Any], str]:
    if not (head := HEAD.match(line)):
        raise InputError(f'{line[:60]!r} cannot be read; expected: name "switch" type (values) | condition')
    name, switch, kind = head[1], head[2][1:-1], re.sub(r"\s", "", head[3])
    if kind not in TYPES:
        raise InputError(f"{name} has the type {kind!r}; {suggest(kind, TYPES)}")
    values, rest = _domain(line[head.end() :])
    if rest and (rest[0] != "|" or not rest[1:].strip()):
        raise InputError(f"{name}: after its values comes {rest[:40]!r}; expected | and a condition, or nothing")
    table: dict[str, Any] = {TYPES[kind]: values, "flag": switch + "{}"}
    if kind[0] in "ri":
        bounds = table[TYPES[kind]] = [each if number(each) is None else number(each) for each in values]
        if len(bounds) != 2 or not all(isinstance(each, str) or math.isfinite(each or 0) for each in bounds):
            raise InputError(f"{name} needs a finite lower and upper bound, not ({', '.join(values)[:60]})")
        table |= {"log": True} if "log" in kind else {}
    elif any(not value or re.search(r"""[\s'\\]""", value) for value in values):
        table["flag"] = [switch + value for value in values]  # irace's shell would split, unquote or drop these.
    return name, table, rest[1:].strip()


def _domain(text: str) -> tuple[list[str], str]:
    """The values up to the closing bracket, and what follows it."""
    values, depth = [""], 0
    for part in DOMAIN_PART.finditer(text):
        depth += (part[0] == "(") - (part[0] == ")")
        if depth < 0:
            if not all(stripped := [each.strip() for each in values]):
                raise InputError('a value is missing; write an empty one as ""')
            return [each[1:-1] if each[0] == each[-1] == '"' else each for each in stripped], text[part.end() :].strip()
        if part[0] == "," and not depth:
            values.append("")
        else:
            values[-1] += part[0]
    raise InputError("the list of values has no closing bracket")


def _from_r(text: str, draft: Draft) -> str:
    """Our language reads R's, except where a name is one of its own words, T or F, and for seq."""

    def spelt(word: re.Match[str]) -> str:
        return named(word[0]) if word[0] in draft.tables else {"T": "TRUE", "F": "FALSE"}.get(word[0], word[0])

    return TEXT_OR_WORD.sub(spelt, SEQUENCE.sub(r"\1:\2", text))
