"""The syntax of conditions, forbidden rules and dependent bounds. It takes Python's spelling and R's."""

import re
from functools import cache, lru_cache

from lark import Lark, Token, Tree, UnexpectedInput

from tunewright.errors import InputError

LONGEST_EXPRESSION = 20_000
DEEPEST_EXPRESSION = 50

GRAMMAR = r"""
?either: both (("or" | "||" | "|") both)*
?both: negated (("and" | "&&" | "&") negated)*
?negated: ("not" | "!") negated -> negation
        | comparison
?comparison: sum (COMPARE sum)*
           | sum "in" items -> member
           | sum "not" "in" items -> stranger
?sum: product ((PLUS | MINUS) product)*
?product: special (TIMES special)*
?special: signed (REMAINDER signed)*
        | signed "%in%" vector -> match
?signed: MINUS signed -> minus
       | power
?power: atom (("**" | "^") signed)?
?atom: NUMBER -> number
     | TEXT -> text
     | ("true" | "True" | "TRUE") -> true
     | ("false" | "False" | "FALSE") -> false
     | "None" -> none
     | (NAME | QUOTED_NAME) -> name
     | NAME "(" either ("," either)* ")" -> call
     | "(" either ")"
items: "[" sum ("," sum)* ","? "]" | "(" sum ("," sum)* ","? ")"
vector: "c"? "(" element ("," element)* ")" | range | NUMBER | TEXT
?element: sum | range
range: RANGE

RANGE.2: /-?\d+\s*:\s*-?\d+/
REMAINDER: "%%" | "%/%"
COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
PLUS: "+"
MINUS: "-"
TIMES: /\*(?!\*)/ | "/" | "%"
NAME: /(\.+[^\W\d]|[^\W\d])[\w.]*/
QUOTED_NAME: /`[^`]+`/
NUMBER: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?L?/
TEXT: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""


OWN_WORDS = ("or", "and", "not", "in", "true", "True", "TRUE", "false", "False", "FALSE", "None")


def is_plain_name(name: str) -> bool:
    """Whether it can stand in an expression without backticks."""
    return bool(re.fullmatch(r"[^\W\d][\w.]*", name)) and name not in OWN_WORDS


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="either", parser="lalr")


@lru_cache(maxsize=4_096)
def parse(text: str) -> Tree[Token]:
    if len(text) > LONGEST_EXPRESSION:
        raise InputError(f"it is longer than the limit of {LONGEST_EXPRESSION:,} characters")
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        if getattr(error, "token", None) == "":
            raise InputError("it ends too early") from None
        rest = text[error.pos_in_stream :]
        hint = "; write == to compare" if rest.startswith("=") else ""
        raise InputError(f"it cannot be read from {rest[:20]!r} on{hint}") from None
    level = [tree]
    for _ in range(DEEPEST_EXPRESSION):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        raise InputError(f"it is nested deeper than the limit of {DEEPEST_EXPRESSION} levels")
    return tree
