"""The meaning of expressions. They are checked against the parameters once and never passed to `eval`.

Logic is three-valued: an inactive parameter is unknown (None), and so is whatever depends on it, unless the other
side of an ``and`` or an ``or`` settles the matter. A rule holds only when it is known to be true.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from tunewright.errors import InputError, suggest
from tunewright.space.parameters import Listed, Ordinal, Parameter

Evaluate: TypeAlias = Callable[[Mapping[str, Any]], Any]

ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else a * math.inf,
    "%": operator.mod,
    "%%": operator.mod,
    "%/%": operator.floordiv,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "round": lambda value, digits=0: round(value, int(digits)),
    "trunc": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
    "sqrt": math.sqrt,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "exp": math.exp,
    "xor": lambda a, b: bool(a) != bool(b),
}
ARGUMENTS = {
    "min": (2, math.inf),
    "max": (2, math.inf),
    "round": (1, 2),
    "log": (1, 2),
    "xor": (2, 2),
    "ifelse": (3, 3),
}
# These take any value. What is not a number converts to an unknown.
CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "as.numeric": lambda value: _as_number(value),
    "as.integer": lambda value: None if (number := _as_number(value)) is None else math.trunc(number),
    "as.logical": lambda value: None if (number := _as_number(str(value).upper())) is None else number != 0,
}
UNCHANGED = ("c", "as.character", "as.factor")
TRUTHS = {"TRUE": 1.0, "FALSE": 0.0}  # As an irace file lists them.


@dataclass(frozen=True)
class Expression:
    """A checked expression: its text, the parameters that it names, and a function of a configuration.

    `doubts` are its comparisons with a value that a parameter cannot take.
    """

    text: str
    names: tuple[str, ...]
    evaluate: Evaluate
    doubts: tuple[str, ...]


def compile_expression(
    text: str, parameters: Mapping[str, Parameter], kind: Literal["truth", "number"], label: str, *, strict: bool = True
) -> Expression:
    """Check `text` against the parameters. An error begins with `label`. If `strict`, a doubt is an error."""
    from tunewright.space.grammar import parse  # A space without rules need not pay for the parser.

    if not isinstance(text, str):
        raise InputError(f'{label} must be text such as "size > 10", not {text!r}')
    compiler = _Compiler(parameters)
    try:
        tree = parse(text)
        evaluate = compiler.truth(tree) if kind == "truth" else compiler.numeric(tree)
        if strict and compiler.doubts:
            raise InputError(compiler.doubts[0])
    except InputError as error:
        raise InputError(f"{label} {text[:200]!r}: {error}") from None
    return Expression(text, tuple(compiler.names), evaluate, tuple(f"{label}: {each}" for each in compiler.doubts))


@dataclass(frozen=True)
class _Term:
    evaluate: Evaluate
    label: str = ""
    values: tuple[Any, ...] = ()  # All that a literal or a listed parameter can be.
    parameter: Parameter | None = None

    @property
    def words(self) -> list[str]:
        return [each for each in self.values if _as_number(each) is None]

    @property
    def is_literal(self) -> bool:
        return bool(self.values) and self.parameter is None


class _Compiler:
    """Turns a syntax tree into nested closures, with one method for each rule of the grammar."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = parameters
        self.names: dict[str, None] = {}
        self.doubts: list[str] = []

    def term(self, tree: Any) -> _Term:
        result: _Term = getattr(self, f"_{tree.data}")(*tree.children)
        return result

    def numeric(self, tree: Any) -> Evaluate:
        return _numeric(self.term(tree))

    def truth(self, tree: Any) -> Evaluate:
        term = self.term(tree)
        if term.words:
            raise InputError(f"{term.label} is not true or false; compare it, as in {term.label} == {term.words[0]!r}")
        number = _numeric(term)
        return lambda config: None if (value := number(config)) is None else value != 0

    def _number(self, token: str) -> _Term:
        return _literal(float(token.removesuffix("L")), token)

    def _text(self, token: str) -> _Term:
        return _literal(token[1:-1], token)

    def _true(self) -> _Term:
        return _literal(True, "true")

    def _false(self) -> _Term:
        return _literal(False, "false")

    def _none(self) -> _Term:
        return _literal("None", "None")

    def _name(self, token: str) -> _Term:
        name = token.strip("`")
        if name not in self.parameters:
            hint = "put text in quotes, and a name with unusual characters in `backticks`"
            raise InputError(f"{name!r} is not a parameter ({hint}); {suggest(name, self.parameters)}")
        self.names[name] = None
        parameter = self.parameters[name]
        values = parameter.values if isinstance(parameter, Listed) else ()
        if None in values:  # Here None means unknown, so the value None goes by its name.
            spelt = tuple("None" if each is None else each for each in values)
            return _Term(lambda c: "None" if c.get(name, 0) is None else c.get(name), name, spelt, parameter)
        return _Term(lambda config: config.get(name), name, tuple(values), parameter)

    def _either(self, *trees: Any) -> _Term:
        return _connect([self.truth(each) for each in trees], settled_by=True)

    def _both(self, *trees: Any) -> _Term:
        return _connect([self.truth(each) for each in trees], settled_by=False)

    def _negation(self, tree: Any) -> _Term:
        return _apply(operator.not_, self.truth(tree))

    def _comparison(self, *parts: Any) -> _Term:
        pairs = pairwise(self.term(each) for each in parts[::2])
        tests = [self._compare(left, sign, right) for (left, right), sign in zip(pairs, parts[1::2], strict=True)]
        return _connect(tests, settled_by=False)

    def _member(self, tree: Any, items: Any) -> _Term:
        left = self.term(tree)
        return _connect([self._compare(left, "==", self.term(each)) for each in items.children], settled_by=True)

    def _stranger(self, tree: Any, items: Any) -> _Term:
        return _apply(operator.not_, self._member(tree, items).evaluate)

    def _match(self, tree: Any, vector: Any) -> _Term:
        """R's %in%, which is false and not unknown for an inactive parameter."""
        left, tests = self.term(tree), []
        for each in vector.children:
            if isinstance(each, str):
                tests.append(self._compare(left, "==", (self._text if each[0] in "'\"" else self._number)(each)))
            elif each.data == "range":
                tests.append(
                    _apply(partial(_in_range, *sorted(map(float, each.children[0].split(":")))), left.evaluate).evaluate
                )
            else:
                tests.append(self._compare(left, "==", self.term(each)))
        return _Term(lambda config: any(test(config) for test in tests))

    def _sum(self, *parts: Any) -> _Term:
        operations = [ARITHMETIC[sign] for sign in parts[1::2]]

        def fold(total: float, *others: float) -> float:
            for operation, other in zip(operations, others, strict=True):
                total = operation(total, other)
            return total

        return _apply(fold, *map(self.numeric, parts[::2]))

    _product = _special = _sum

    def _minus(self, _: str, tree: Any) -> _Term:
        return _apply(operator.neg, self.numeric(tree))

    def _power(self, base: Any, exponent: Any) -> _Term:
        return _apply(math.pow, self.numeric(base), self.numeric(exponent))

    def _call(self, token: str, *trees: Any) -> _Term:
        name = str(token)
        if name not in (*FUNCTIONS, *CONVERSIONS, *UNCHANGED, "is.na", "ifelse"):
            raise InputError(f"{name!r} is not a function; {suggest(name, FUNCTIONS)}")
        least, most = ARGUMENTS.get(name, (1, 1))
        if not least <= len(trees) <= most:
            counts: dict[float, str] = {
                1: "one argument",
                2: "two arguments" if least == 2 else "one or two arguments",
                3: "three arguments",
            }
            raise InputError(f"{name} takes {counts.get(most, 'two or more arguments')}")
        if name in UNCHANGED:
            return self.term(trees[0])
        if name in CONVERSIONS:
            return _apply(CONVERSIONS[name], self.term(trees[0]).evaluate)
        if name == "ifelse":
            test, yes, no = self.truth(trees[0]), self.term(trees[1]).evaluate, self.term(trees[2]).evaluate
            return _Term(lambda config: None if (holds := test(config)) is None else (yes if holds else no)(config))
        if name == "is.na":
            value = self.term(trees[0]).evaluate
            return _Term(lambda config: value(config) is None)
        return _apply(FUNCTIONS[name], *map(self.numeric, trees))

    def _compare(self, left: _Term, sign: str, right: _Term) -> Evaluate:
        for one, other in ((left, right), (right, left)):
            by_position = sign in ORDER and isinstance(one.parameter, Ordinal) and bool(one.words)
            if other.is_literal and one.parameter and (sign not in ORDER or by_position):
                self._check_possible(one, other)
            if by_position:
                return _apply(ORDER[sign], _position(left, one), _position(right, one)).evaluate
        if sign in ORDER:
            ordered, inclusive = ORDER[sign], "=" in sign
            return _apply(
                lambda a, b: inclusive if _equal(a, b) else ordered(a, b), _numeric(left), _numeric(right)
            ).evaluate
        return _apply(_equal if sign == "==" else lambda a, b: not _equal(a, b), left.evaluate, right.evaluate).evaluate

    def _check_possible(self, named: _Term, literal: _Term) -> None:
        """A misspelt value would silently switch a parameter off for good."""
        value = literal.values[0]
        if not named.values:
            _numeric(literal)
        elif not any(_equal(value, each) for each in named.values):
            self.doubts.append(f"{named.label} is never {literal.label}; {suggest(value, named.values)}")


def _literal(value: Any, label: str) -> _Term:
    return _Term(lambda _: value, str(label), (value,))


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (ValueError, OverflowError):
        return TRUTHS.get(value)


def _in_range(low: float, high: float, value: Any) -> bool:
    return (number := _as_number(value)) is not None and low <= number <= high and number.is_integer()


def _numeric(term: _Term) -> Evaluate:
    if term.words:
        raise InputError(
            f"{term.label} is not a number" + ("" if term.is_literal else f" when it is {term.words[0]!r}")
        )
    evaluate = term.evaluate
    return lambda config: None if (value := evaluate(config)) is None else _as_number(value)


def _apply(function: Callable[..., Any], *arguments: Evaluate) -> _Term:
    def evaluate(config: Mapping[str, Any]) -> Any:
        values = [argument(config) for argument in arguments]
        if None in values:
            return None
        try:
            result = function(*values)
        except OverflowError:
            return math.inf
        except (ValueError, ZeroDivisionError):
            return None
        return result if result == result else None

    return _Term(evaluate)


def _connect(tests: list[Evaluate], *, settled_by: bool) -> _Term:
    def evaluate(config: Mapping[str, Any]) -> bool | None:
        result: bool | None = not settled_by
        for test in tests:
            value = test(config)
            if value is None:
                result = None
            elif value == settled_by:
                return settled_by
        return result

    return _Term(tests[0] if len(tests) == 1 else evaluate)


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, str) and isinstance(b, str):
        return a == b
    a, b = _as_number(a), _as_number(b)
    # 0.1 + 0.2 == 0.3 must hold in a rule about parameters that move in steps of 0.1.
    return a is not None and b is not None and math.isclose(a, b, rel_tol=1e-14)


def _position(term: _Term, scale: _Term) -> Evaluate:
    if not term.values or not set(term.values) <= set(scale.values):
        raise InputError(f"{scale.label} can be ordered only against its own values")
    return _apply(scale.values.index, term.evaluate).evaluate
