"""Text to a syntax tree."""

import math
import re
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any

from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lark import Lark
from lark.lexer import Token
from lark.visitors import Transformer, v_args

from graphmill.datatypes import ARROW_TYPES
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.conversions import read_time
from graphmill.expressions.syntax import MAX_DEPTH, TOO_DEEP, Call, Column, Literal, Months, Node

MAX_LENGTH = 250_000

_GRAMMAR = r"""
named: any_of ["AS"i NAME]
?any_of: all_of ("OR"i all_of)*
?all_of: negation ("AND"i negation)*
?negation: test | NOT negation
?test: text
    | text COMPARE text -> binary
    | text "IS"i [NOT] "NULL"i -> is_null
    | text [NOT] IN "(" _list? ")" -> negatable
    | text [NOT] BETWEEN text "AND"i text -> negatable
    | text [NOT] (LIKE | ILIKE) text -> negatable
?text: sum | text CONCAT sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: signed | product (STAR | DIVIDE) signed -> binary
?signed: atom | (PLUS | MINUS) signed
?atom: "(" any_of ")"
    | NUMBER -> number
    | STRING -> string
    | (TRUE | FALSE) -> truth
    | "NULL"i -> null
    | NAME -> column
    | NAME STRING -> time
    | INTERVAL [MINUS] (NUMBER | STRING) [NAME] -> interval
    | NAME "(" [DISTINCT] _list? ")" -> call
    | NAME "(" STAR ")" -> count_rows
    | "CAST"i "(" any_of "AS"i NAME ")" -> cast
    | "CASE"i [any_of] ("WHEN"i any_of "THEN"i any_of)+ ["ELSE"i any_of] "END"i -> case
_list: any_of ("," any_of)*

NOT: "NOT"i
IN: "IN"i
BETWEEN: "BETWEEN"i
LIKE: "LIKE"i
ILIKE: "ILIKE"i
TRUE: "TRUE"i
FALSE: "FALSE"i
INTERVAL: "INTERVAL"i
DISTINCT: "DISTINCT"i
COMPARE: /<>|[<>=!]=|[<>=]/
CONCAT: "||"
PLUS: "+"
// In SQL two hyphens start a comment, so reading them as two signs would mislead.
MINUS: /-(?!-)/
STAR: "*"
DIVIDE: "/" | "%"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?/i
STRING: /'[^']*(''[^']*)*'|"[^"]*(""[^"]*)*"/
NAME: /([^\W\d]\w*|(`[^`]+`)+)(\.([^\W\d]\w*|(`[^`]+`)+))*/i
%ignore /\s+/
"""

_SPELLINGS = {"==": "=", "<>": "!="}
_TYPES = {
    **{name: name for name in ARROW_TYPES},
    **dict.fromkeys(["int", "integer", "bigint", "long"], "int64"),
    **dict.fromkeys(["float", "real"], "double"),
    **dict.fromkeys(["text", "varchar"], "string"),
    "boolean": "bool",
}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "year": 12}
_TOKEN_WORDS = {"RPAR": "')'", "LPAR": "'('", "COMMA": "','", "NAME": "a name", "$END": "the end"}


@lru_cache(maxsize=512)
def parse(text: str) -> Node:
    """The tree of an expression. Names and types are checked later, when it is compiled."""
    node: Node = _read(text, "any_of")
    return node


def parse_named(text: str) -> tuple[Node, str | None]:
    """The tree of `expression AS name`, and the name if there is one."""
    named: tuple[Node, str | None] = _read(text, "named")
    return named


def _read(text: str, start: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise Invalid(f"The expression has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    parser = _parser().parse_interactive(text, start)
    try:
        for _ in parser.iter_parse():
            # A level of nesting holds at most six states, so this refuses a flood of brackets
            # without reading it to its end.
            if len(parser.parser_state.state_stack) > 7 * MAX_DEPTH:
                raise Invalid(TOO_DEEP)
        return parser.feed_eof()
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        expected = "a closing quote" if text[at] in "'\"`" else _expected(set(parser.choices()))
        raise _unexpected(quoted(text[at:]), at, expected) from None
    except UnexpectedToken as error:
        token, expected = error.token, _expected(error.expected)
        if token.type == "$END":
            raise _unexpected("the end", len(text), expected) from None
        raise _unexpected(quoted(token.value), token.start_pos, expected) from None


@cache
def _parser() -> Any:
    starts = ["any_of", "named"]
    return Lark(_GRAMMAR, start=starts, parser="lalr", lexer="basic", transformer=_Builder())


def _expected(tokens: set[str]) -> str:
    if "CASE" in tokens:
        return "a value, a column (in backquotes if it is a keyword) or a function"
    if tokens & {"OR", "PLUS"}:
        return "an operator, or the end of what is open (a bracket, a CASE, the expression)"
    return " or ".join(sorted(_TOKEN_WORDS.get(name, name) for name in tokens if name.isupper()))


def _unexpected(found: str, offset: int | None, expected: str) -> Invalid:
    position = (offset or 0) + 1
    return Invalid(f"The expression has {found} at position {position}; expected {expected}.")


def _unquote(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0])


def _unquote_name(name: Token) -> str:
    return re.sub("(`[^`]+`)+", lambda part: _unquote(part[0]), str(name))


def _flat(name: str, terms: tuple[Node, ...]) -> Node:
    """Merge bracketed chains of one operator, which generated filters nest deeply."""
    parts = (t.args if isinstance(t, Call) and t.name == name else (t,) for t in terms)
    return Call(name, tuple(term for part in parts for term in part))


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    """Makes each node as its rule is reduced, so that parsing never recurses."""

    def named(self, node: Node, name: Token | None) -> tuple[Node, str | None]:
        return node, None if name is None else _unquote_name(name)

    def any_of(self, *terms: Node) -> Node:
        return _flat("or", terms)

    def all_of(self, *terms: Node) -> Node:
        return _flat("and", terms)

    def negation(self, negated: Token | None, node: Node) -> Node:
        return Call("not", (node,)) if negated else node

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return Call(_SPELLINGS.get(operator, operator.value), (left, right))

    def is_null(self, value: Node, negated: Token | None) -> Node:
        return self.negation(negated, Call("is null", (value,)))

    def negatable(self, value: Node, negated: Token | None, word: Token, *rest: Node) -> Node:
        return self.negation(negated, Call(word.type.lower(), (value, *rest)))

    def signed(self, sign: Token, node: Node) -> Node:
        # The sign joins the literal, as -9223372036854775808 has no positive twin.
        value: Any = node.value if isinstance(node, Literal) else None
        if type(value) in (int, float):
            return Literal(-value if sign == "-" else value)
        return Call("negate", (node,)) if sign == "-" else Call("*", (node, Literal(1)))

    def number(self, token: Token) -> Node:
        if math.isinf(float(token)):
            raise _unexpected(quoted(token.value), token.start_pos, "a number below 1.8e308")
        return Literal(int(token.lstrip("0") or 0) if token.isdigit() else float(token))

    def string(self, token: Token) -> Node:
        return Literal(_unquote(token))

    def truth(self, token: Token) -> Node:
        return Literal(token.type == "TRUE")

    def null(self) -> Node:
        return Literal(None)

    def column(self, name: Token) -> Node:
        if name.lower() in ("current_date", "current_timestamp"):
            return Call(name.lower())
        return Column(_unquote_name(name))

    def time(self, word: Token, text: Token) -> Node:
        # DATE and TIMESTAMP are not keywords, because columns often have those names.
        if word.lower() not in ("date", "timestamp"):
            raise _unexpected(quoted(text.value), text.start_pos, "an operator")
        moment = read_time(_unquote(text))
        return Literal(moment.date() if word.lower() == "date" else moment)

    def interval(self, word: Token, minus: Token | None, size: Token, unit: Token | None) -> Node:
        text = f"{_unquote(size) if size.type == 'STRING' else size} {unit or ''}".strip()
        found = re.fullmatch(r"([+-]?[0-9]{1,9}(?:\.[0-9]+)?) *([a-z]+?)s?", text.lower())
        if found:
            count, name = float(found[1]) * (-1 if minus else 1), found[2]
            if name in _SECONDS and abs(count * _SECONDS[name]) < 4e11:
                return Literal(timedelta(seconds=count * _SECONDS[name]))
            if name in _MONTHS and count.is_integer() and abs(count * _MONTHS[name]) < 150_000:
                return Literal(Months(int(count) * _MONTHS[name]))
        expected = f"up to 10,000 years in one unit ({', '.join(_SECONDS | _MONTHS)}), as in 30 DAY"
        raise _unexpected(f"the interval {quoted(text)}", word.start_pos, expected)

    def call(self, name: Token, distinct: Token | None, *args: Node) -> Node:
        return Call(name.lower(), args, distinct is not None)

    def count_rows(self, name: Token, star: Token) -> Node:
        if name.lower() != "count":
            raise _unexpected("'*'", star.start_pos, "a value, since only count takes *")
        return Call("count")

    def cast(self, value: Node, name: Token) -> Node:
        if name.lower() not in _TYPES:
            raise Invalid(f"Unknown type {quoted(name.value)}. {choices(name.lower(), _TYPES)}")
        return Call(f"cast {_TYPES[name.lower()]}", (value,))

    def case(self, value: Node | None, *parts: Any) -> Node:
        branches = (*parts[:-1], parts[-1] or Literal(None))
        return Call("case of", (value, *branches)) if value else Call("case", branches)
