"""Query text to steps.

Applications send the same few queries with other keys in them. So one regular expression lifts the
literals out, and the grammar reads only the shape that is left, such as `g(?).V(?).out()`, once.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lark import Lark
from lark.lexer import Token
from lark.visitors import Transformer, v_args

from graphmill.errors import Invalid, quoted
from graphmill.query.dialect.steps import Argument, Scalar, Step, Word, Written, decoded, inner_json

MAX_LENGTH = 250_000
MAX_STEPS = 64
# A parsed shape takes some hundred bytes a character, so a long one is not worth keeping.
_LONGEST_CACHED = 1000

# Nothing in it nests, so no query can make the parser or the planner recurse.
_GRAMMAR = r"""
query: step ("." step)* ("&&" VALUE)?
step: NAME "(" (argument ("," argument)*)? ")"
?argument: VALUE | word | predicate
word: NAME ("." NAME)?
predicate: word "(" (_values | "[" _values? "]")? ")"
_values: (VALUE | word) ("," (VALUE | word))*

NAME: /[A-Za-z_][A-Za-z0-9_]*/
VALUE: "?"
%ignore /\s+/
"""
_STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'"""
# What is left open runs to the end of the text, so that no character is read twice.
_LITERAL = re.compile(
    rf"""(?=["'$?b\d-])(
        (?<=indexQuery\() "\\?\{{ .*? (?: \}}\ *"(?=\s*\)) | \Z )
        | {_STRING} | ["'].*
        | (?<!\w) -?\d+ (?:\.\d+)? (?:[eE][-+]?\d+)? [LlDdFf]?
        | \$\w+ | \? | (?<=&&) bindings=.*
    )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_WHOLE_STRING = re.compile(_STRING, re.DOTALL)
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\[nrt\\"'{}$]""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_TOKEN_WORDS = {"NAME": "a name", "VALUE": "a value", "$END": "the end"}
_POINT_SHAPE = "g(?).V(?).hasLabel(?)"


@dataclass(frozen=True)
class Query:
    graph: str
    steps: tuple[Step, ...]


class PointQuery(NamedTuple):
    graph: str
    table: str
    id: str


def point_query(text: str, bindings: Mapping[str, Any] | None = None) -> PointQuery | None:
    """The parts of `g("x").V("id").hasLabel("t")`. Any other query, or a faulty one, gives None."""
    parts = _LITERAL.split(text, 5)
    suffix = "&&?" if len(parts) > 7 and parts[7].startswith("bindings=") else ""
    if "?".join(parts[::2]) != _POINT_SHAPE + suffix or len(text) > MAX_LENGTH:
        return None
    try:
        bound = _bindings(parts[-2], bindings)
        graph, key, table = (
            _value(parts[1], bound),
            _value(parts[3], bound),
            _value(parts[5], bound),
        )
    except Invalid:
        return None
    if not (isinstance(graph, str) and isinstance(key, str) and isinstance(table, str)):
        return None
    if ";" in key or ";" in table or table != table.strip():
        return None
    return PointQuery(str(graph), str(table), decoded(key) if isinstance(key, Written) else key)


def parse_query(text: str, bindings: Mapping[str, Any] | None = None) -> Query:
    """The steps after `g(...)`, with their bindings filled in. The planner checks their names."""
    if len(text) > MAX_LENGTH:
        raise Invalid(f"The query has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    reading = _Reading(text, bindings)
    first, *steps = reading.steps()
    if first.name != "g" or len(first.args) != 1 or not isinstance(first.args[0], str):
        raise _unexpected(text, first.position, 'g("graph")')
    if not steps:
        raise _unexpected(text, len(text) + 1, ".V(...) or .E(...)")
    return Query(str(first.args[0]), tuple(steps))


class _Reading:
    """Puts one query's literals back into its parsed shape, in the order that they come."""

    def __init__(self, text: str, bindings: Mapping[str, Any] | None) -> None:
        parts = _LITERAL.split(text)
        self._text, self._shape, self._literals = text, "?".join(parts[::2]), parts[1::2]
        self._bound = _bindings(parts[-2] if self._literals else "", bindings)
        self._taken = self._shift = 0

    def steps(self) -> list[Step]:
        is_long = len(self._shape) > _LONGEST_CACHED
        shape = _parse_shape(self._shape) if is_long else _parse_usual_shape(self._shape)
        if isinstance(shape, _Fault):
            before = self._literals[: self._shape.count("?", 0, shape.offset)]
            position = shape.offset + sum(map(len, before)) - len(before) + 1
            raise _unexpected(self._text, position, shape.expected)
        if len(shape) > MAX_STEPS:
            raise Invalid(f"The query has {len(shape):,} steps; the limit is {MAX_STEPS}.")
        steps = []
        for step in shape:
            position = step.position + self._shift
            steps.append(Step(step.name, tuple(map(self._fill, step.args)), position))
        left = self._literals[self._taken :]
        if left and not left[0].startswith("bindings="):
            raise _unexpected(self._text, self._text.rindex(left[0]) + 1, "bindings={...}")
        return steps

    def _fill(self, arg: Argument) -> Argument:
        if isinstance(arg, Word):
            return Word(arg.name, tuple(map(self._fill, arg.args)))
        if not isinstance(arg, Token):
            return arg
        literal, position = self._literals[self._taken], (arg.start_pos or 0) + self._shift + 1
        self._taken, self._shift = self._taken + 1, self._shift + len(literal) - 1
        try:
            return _value(literal, self._bound)
        except Invalid as error:
            raise Invalid(f"At position {position}: {error}") from None


def _bindings(literal: str, given: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if not literal.startswith("bindings="):
        return given or {}
    try:
        return {**inner_json(literal.removeprefix("bindings=")), **(given or {})}
    except (ValueError, TypeError):
        raise Invalid(f'{quoted(literal)} is not a JSON object such as {{"$1":"7"}}.') from None


def _value(literal: str, bindings: Mapping[str, Any]) -> Scalar:
    first = literal[0]
    if first in "\"'":
        return _text(_well_formed(literal))
    if first == "$":
        value = bindings.get(literal, bindings.get(literal[1:]))
        if value is None:
            raise Invalid(f"{quoted(literal)} is not bound. Add it to the bindings.")
        if not isinstance(value, (str, int, float)):
            raise Invalid(f"{literal} is {quoted(value)}; bind one text, number, true or false.")
        return _well_formed(value) if isinstance(value, str) else value
    number = literal.rstrip("LlDdFf")
    if first in "?b" or math.isinf(float(number)):
        raise Invalid(f"{quoted(literal)} is no value; expected text, a number or a binding.")
    return int(number) if number.lstrip("-").isdigit() and len(number) < 40 else float(number)


def _well_formed(text: str) -> str:
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise Invalid(f"{quoted(text)} has half of a surrogate pair; expected valid Unicode.")
    return text


def _text(literal: str) -> Written:
    body = literal[1:-1]
    if _WHOLE_STRING.fullmatch(literal):
        return Written(_ESCAPE.sub(_unescape, body) if "\\" in body else body)
    if body.startswith(("{", "\\{")) and literal[-1] == '"' and body.rstrip().endswith("}"):
        # An indexQuery whose inner quotes are bare. Its other escapes belong to the JSON.
        return Written(re.sub(r"(\\\\)|\\([{}])", r"\1\2", body))
    raise Invalid(f"{quoted(literal)} is left open; expected a closing quote or brace.")


def _unescape(escape: re.Match[str]) -> str:
    if escape[0][1] == "u":
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROLS.get(escape[0][1], escape[0][1])


def _unexpected(text: str, position: int, expected: str) -> Invalid:
    found = quoted(text[position - 1 : position + 19]) if position <= len(text) else "the end"
    return Invalid(f"The query has {found} at position {position}; expected {expected}.")


class _Fault(NamedTuple):
    offset: int
    expected: str


def _parse_shape(shape: str) -> list[Step] | _Fault:
    parser = _parser().parse_interactive(shape)
    try:
        parser.exhaust_lexer()
        steps: list[Step] = parser.feed_eof()
        return steps
    except UnexpectedCharacters as error:
        offset = error.pos_in_stream or 0
    except UnexpectedToken as error:
        offset = len(shape) if error.token.type == "$END" else error.token.start_pos
    tokens = [name for name in parser.choices() if name.isupper()]
    words = (_TOKEN_WORDS.get(t) or repr(_parser().get_terminal(t).pattern.value) for t in tokens)
    return _Fault(offset, " or ".join(sorted(words)))


_parse_usual_shape = lru_cache(maxsize=512)(_parse_shape)


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, start="query", parser="lalr", lexer="basic", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer[Token, list[Step]]):
    """Leaves a token in the place of each literal."""

    def query(self, *parts: Step | Token) -> list[Step]:
        return [part for part in parts if isinstance(part, Step)]

    def step(self, name: Token, *args: Argument) -> Step:
        return Step(name.value, args, (name.start_pos or 0) + 1)

    def word(self, *names: Token) -> Argument:
        return {"true": True, "false": False}.get(names[-1].value, Word(names[-1].value))

    def predicate(self, word: Argument, *args: Argument) -> Word:
        return Word(repr(word), args)
