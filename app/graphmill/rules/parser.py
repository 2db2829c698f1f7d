"""Text to rules and annotations."""

import math
import re
from collections import Counter
from itertools import takewhile
from typing import Any

import orjson
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lark import Lark
from lark.lexer import Token
from lark.visitors import Transformer, v_args

from graphmill.datatypes import INT64_MIN
from graphmill.errors import Invalid, quoted
from graphmill.expressions.syntax import MAX_DEPTH, TOO_DEEP, Call, Column, Literal, Value
from graphmill.rules.syntax import (
    CONTRIBUTORS,
    FIELD,
    LIST,
    Annotation,
    Applied,
    GraphCall,
    Negated,
    Place,
    Rule,
    Term,
)

MAX_LENGTH = 250_000

_GRAMMAR = r"""
program: (rule | annotation)*
rule: applied (_IF _literal ("," _literal)*)? "."
annotation: ANNOTATION "(" STRING ("," STRING)* ")" "."?
_literal: any_of | graph_call
graph_call: FUNCTION "(" NAME ("," signed)* ")"

?any_of: all_of (("or" | "||") all_of)*
?all_of: negation (("and" | "&&") negation)*
?negation: test | NOT negation
?test: sum | sum (COMPARE | LESS | GREATER | IN) sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: signed | product TIMES signed -> binary
?signed: value | MINUS signed
?value: "(" any_of ")"
    | applied
    | NUMBER -> number
    | STRING -> string
    | (TRUE | FALSE | NULL) -> word
    | VARIABLE -> variable
    | OPEN (any_of ("," any_of)*)? "]" -> listed
applied: NAME "(" (_argument ("," _argument)*)? ")"
_argument: any_of | contributors
contributors: LESS sum ("," sum)* GREATER

_IF: ":-"
NOT: "not"
IN: "in"
TRUE: "true"
FALSE: "false"
NULL: "null"
OPEN: "["
COMPARE.2: /<>|[<>=!]=|=/
LESS: "<"
GREATER: ">"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/"
NUMBER: /[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?/
STRING: /"[^"\\\n]*(\\.[^"\\\n]*)*"/
NAME: /[a-z][A-Za-z0-9_]*/
// A name with a bracket after it starts the next rule, and is no field.
VARIABLE: /[A-Z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*\b(?!\s*\())*/
FUNCTION: /#[A-Za-z]+/
ANNOTATION: /@[A-Za-z]+/
%ignore /\s+|%[^\n]*|\A\ufeff/
"""

_SPELLINGS = {"==": "=", "<>": "!="}
_WORDS = {"TRUE": True, "FALSE": False, "NULL": None}
_QUOTES = "Text goes between two double quotes on one line."


def parse(text: str) -> list[Rule | Annotation]:
    if len(text) > MAX_LENGTH:
        raise Invalid(
            f"The program has {len(text):,} characters; the limit is {MAX_LENGTH:,}. Put its facts "
            "in a table or a file, and @bind that."
        )
    if odd := re.search("[\0\ud800-\udfff]", text):
        before = text[: odd.start()].split("\n")
        raise Place(len(before), len(before[-1]) + 1).error(f"{ascii(odd[0])} is not a character.")
    parser, read = _PARSER.parse_interactive(text), []
    try:
        for token in parser.iter_parse():
            read.append(token)
            # A level of nesting holds at most six states.
            if len(parser.parser_state.state_stack) > 7 * MAX_DEPTH:
                raise _place(token).error(TOO_DEEP)
        statements: list[Rule | Annotation] = parser.feed_eof(read[-1] if read else None)
    except UnexpectedCharacters as error:
        mark = text[error.pos_in_stream or 0]
        remedy = _QUOTES if mark in "\"'" else _expected(set(parser.choices()), read)
        at = Place(error.line, error.column)
        raise at.error(f"{quoted(mark)} cannot stand here. {remedy}") from None
    except UnexpectedToken as error:
        if (token := error.token).type == "$END":
            at = Place(read[-1].end_line, read[-1].end_column)
            raise at.error(
                f"the program ends too soon. {_expected(error.expected, read)}"
            ) from None
        remedy = _expected(error.expected, read[:-1])
        raise _place(token).error(f"{quoted(token.value)} cannot stand here. {remedy}") from None
    return statements


def _expected(choices: set[str], read: list[Token]) -> str:
    """After a term, the parser's choices are those of every place that a term can have."""
    if "ANNOTATION" in choices:
        return "Expected a fact, a rule or an annotation; a predicate starts in lower case."
    if "VARIABLE" in choices:
        return "Expected a variable, a constant, a function or a predicate."
    if "LPAR" in choices:
        return "Expected '(' after a name. A variable starts with a capital; text is in quotes."
    if choices & {"STRING", "NAME"}:
        return f"Expected {'text in quotes' if 'STRING' in choices else 'a predicate'}."
    seen = Counter(token.type for token in takewhile(lambda t: t.type != "DOT", reversed(read)))
    if seen["LPAR"] + seen["OPEN"] > seen["RPAR"] + seen["RSQB"]:
        return "Expected ',' or a closing bracket."
    return "Expected ',' or '.'." if seen["_IF"] else "Expected ':-' or '.'."


def _place(token: Token) -> Place:
    return Place(token.line, token.column)


def _call(name: str, at: Place, *terms: Term) -> Term:
    with at.blamed():
        return Term(Call(name, tuple(term.node for term in terms)), at)


def _text(token: Token) -> str:
    try:
        return str(orjson.loads(token.value.replace("\t", "\\t")))
    except orjson.JSONDecodeError:
        raise _place(token).error(
            f"{quoted(token.value)} is not valid text. Escapes are as in JSON: write \\\\ for \\."
        ) from None


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Makes each node as its rule is reduced, so that parsing never recurses."""

    def program(self, *statements: Rule | Annotation) -> list[Rule | Annotation]:
        return list(statements)

    def rule(self, head: Applied, *body: Term | GraphCall) -> Rule:
        return Rule(head, body)

    def annotation(self, name: Token, *arguments: Token) -> Annotation:
        return Annotation(name[1:], tuple(map(_text, arguments)), _place(name))

    def graph_call(self, name: Token, edges: Token, *arguments: Term) -> GraphCall:
        constants: list[Value] = []
        for argument in arguments:
            if not isinstance(argument.node, Literal):
                raise argument.at.error(f"{name} takes only constants after its predicate.")
            constants.append(argument.node.value)
        return GraphCall(name[1:], edges.value, tuple(constants), _place(name))

    def any_of(self, *terms: Term) -> Term:
        return _call("or", terms[0].at, *terms)

    def all_of(self, *terms: Term) -> Term:
        return _call("and", terms[0].at, *terms)

    def negation(self, word: Token, term: Term) -> Term:
        made = _call("not", _place(word), term)
        return Negated(made.node, made.at, term) if isinstance(term, Applied) else made

    def binary(self, left: Term, operator: Token, right: Term) -> Term:
        return _call(_SPELLINGS.get(operator, operator.value), left.at, left, right)

    def signed(self, minus: Token, term: Term) -> Term:
        # The sign joins the literal, as -9223372036854775808 has no positive twin.
        value: Any = term.node.value if isinstance(term.node, Literal) else None
        if type(value) in (int, float):
            return Term(Literal(-value), _place(minus))
        return _call("negate", _place(minus), term)

    def number(self, token: Token) -> Term:
        if token.isdigit() and float(token) <= -INT64_MIN:
            return Term(Literal(int(token.lstrip("0") or 0)), _place(token))
        if token.isdigit() or math.isinf(float(token)):
            kind = "int64. Add '.0' to make it a double" if token.isdigit() else "a double"
            raise _place(token).error(f"{quoted(token.value)} does not fit in {kind}.")
        return Term(Literal(float(token)), _place(token))

    def string(self, token: Token) -> Term:
        return Term(Literal(_text(token)), _place(token))

    def word(self, token: Token) -> Term:
        return Term(Literal(_WORDS[token.type]), _place(token))

    def variable(self, token: Token) -> Term:
        name, *fields = token.split(".")
        term = Term(Column(name), at := _place(token))
        for field in fields:
            term = _call(FIELD, at, term, Term(Literal(field), at))
        return term

    def listed(self, bracket: Token, *items: Term) -> Term:
        return _call(LIST, _place(bracket), *items)

    def applied(self, name: Token, *arguments: Term) -> Applied:
        made = _call(name.value, _place(name), *arguments)
        return Applied(made.node, made.at, name.value, arguments)

    def contributors(self, less: Token, *rest: Any) -> Term:
        return _call(CONTRIBUTORS, _place(less), *rest[:-1])


# Made on import, so that the process of a run is forked with it.
_PARSER: Any = Lark(_GRAMMAR, start="program", parser="lalr", lexer="basic", transformer=_Builder())
