"""`filter`, `has` and `indexQuery`, as conditions in the expression language."""

from dataclasses import replace
from typing import Any

from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.parser import parse
from graphmill.expressions.syntax import Call, Column, Literal, Node
from graphmill.query.conditions import equals, typed_value
from graphmill.query.dialect.steps import Step, Word, inner_json
from graphmill.query.dialect.streams import Condition, Elements, always
from graphmill.tables.snapshot import Snapshot

MAX_NESTING = 16

_COMPARISONS = {"eq": "=", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_RANGES = {"inside": ("and", ">", "<"), "outside": ("or", "<", ">"), "between": ("and", ">=", "<")}
_LISTS = ("within", "without")
_INDEX_FORMS = '{"match":{field:term}}, or "and", "or" or "andnot" with a list of such queries'


def filter_condition(elements: Elements, step: Step) -> Condition:
    def respelled(node: Node) -> Node:
        if isinstance(node, Call):
            return replace(node, args=tuple(map(respelled, node.args)))
        return Column(elements.field(node.name)) if isinstance(node, Column) else node

    return always(respelled(parse(step.source_text())))


def has_condition(elements: Elements, step: Step) -> Condition:
    if len(step.args) not in (1, 2):
        raise step.takes("a field, and a value or a predicate such as P.gt(3)")
    name = elements.field(replace(step, args=step.args[:1]).names(1, 1)[0])
    if len(step.args) == 1:
        return always(is_present(name))
    test = step.args[1] if isinstance(step.args[1], Word) else Word("eq", step.args[1:])
    known = [*_COMPARISONS, *_RANGES, *_LISTS]
    if test.name not in known:
        raise Invalid(f"There is no predicate {quoted(test.name)}. {choices(test.name, known)}")
    count = len(test.args) if test.name in _LISTS else 2 if test.name in _RANGES else 1
    if len(test.args) != count:
        raise Invalid(f"P.{test.name} takes {count} value(s), not {len(test.args)}.")

    def condition(table: Snapshot) -> Node:
        column, values = Column(name), [Literal(_term(table, name, arg)) for arg in test.args]
        if test.name in _COMPARISONS:
            return Call(_COMPARISONS[test.name], (column, *values))
        if test.name in _RANGES:
            connective, *operators = _RANGES[test.name]
            return Call(connective, tuple(Call(o, (column, v)) for o, v in zip(operators, values)))
        within = Call("in", (column, *values))
        without = Call("and", (is_present(name), Call("not", (within,))))
        return within if test.name == "within" else without

    return condition


def is_present(name: str) -> Node:
    return Call("not", (Call("is null", (Column(name),)),))


def index_condition(elements: Elements, step: Step) -> Condition:
    try:
        query = inner_json(step.source_text())
    except ValueError as error:
        raise Invalid(f"Its text is not JSON: {error}. Write {_INDEX_FORMS}.") from None

    def build(table: Snapshot, node: Any, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise Invalid(f"It nests more than {MAX_NESTING} levels deep. Write it more simply.")
        kind, body = next(iter(node.items())) if type(node) is dict and len(node) == 1 else ("", 0)
        if kind == "match" and body and type(body) is dict:
            named = [(elements.field(name), term) for name, term in body.items()]
            return _joined("and", [equals(name, _term(table, name, term)) for name, term in named])
        if kind not in ("and", "or", "andnot") or not body or type(body) is not list:
            raise Invalid(f"{quoted(node)} is not an index query. Write {_INDEX_FORMS}.")
        first, *rest = (build(table, part, depth + 1) for part in body)
        if kind != "andnot":
            return _joined(kind, [first, *rest])
        # A row whose field is null matches no term, so none takes it away.
        kept = [Call("not", (Call("coalesce", (minus, Literal(False))),)) for minus in rest]
        return _joined("and", [first, *kept])

    return lambda table: build(table, query, 1)


def _joined(connective: str, terms: list[Node]) -> Node:
    return terms[0] if len(terms) == 1 else Call(connective, tuple(terms))


def _term(table: Snapshot, name: str, term: Any) -> Any:
    if not isinstance(term, (str, int, float)) or term != term:
        raise Invalid(f"{quoted(term)} is not a value. Give a text in quotes or a number.")
    term = str(term) if isinstance(term, str) else term
    column = table.fields.get(name)
    # A number stays as it is, so that an integer field can be compared with 2.5.
    if column is None or (column.type in ("int64", "double") and type(term) in (int, float)):
        return term
    return typed_value(table, name, term)
