"""Terms, typed and ready to run on columns of words.

The expression language computes all that it knows. What is added here works on the words alone:
structs, lists, and the comparing of vertices.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial

import numpy as np
import pyarrow as pa

from graphmill.datatypes import KeyType, plain_integer
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions import compiler
from graphmill.expressions.conversions import typed_scalar
from graphmill.expressions.functions import AGGREGATES
from graphmill.expressions.program import compile_expression
from graphmill.expressions.syntax import Call, Column, Literal, Node, Value
from graphmill.parallel import Array
from graphmill.rules import kinds
from graphmill.rules.kinds import BOOL, DOUBLE, INT, STRING, UNKNOWN, VERTEX, Kind, describe
from graphmill.rules.ordering import distinct_words
from graphmill.rules.syntax import CONTRIBUTORS, FACTOR, FIELD, KNOWN, LIST
from graphmill.rules.values import NAN, NULL, Values

_RENAMED = {
    "as_int": "cast int64",
    "as_double": "cast double",
    "as_string": "cast string",
    "as_boolean": "cast bool",
    "as_date": "cast date",
    "as_timestamp": "cast timestamp",
    "is_null": "is null",
}
FUNCTION_NAMES = {*compiler.FUNCTION_NAMES, *_RENAMED, "like", "ilike", "struct", "size", "append"}


@dataclass(frozen=True)
class Batch:
    values: Values
    columns: Mapping[str, Array]
    size: int


@dataclass(frozen=True, eq=False)
class Formula:
    """`args` are those of a call. One that is `inline` can be part of a larger expression."""

    kind: Kind
    run: Callable[[Batch], Array]
    node: Node
    args: Sequence["Formula"] = ()
    inline: bool = False


@dataclass
class Typing:
    """`labels` are the graph's. It notes the vertices that constants name, and any use of `now`."""

    labels: Mapping[str, KeyType]
    now: datetime
    named: dict[str, set[int | str]] = field(default_factory=dict)
    uses_now: bool = False

    def kind_of(self, value: Value) -> Kind:
        if not isinstance(value, str):
            return typed_scalar(value)[1].type
        label, _, text = value.partition("#")
        key = plain_integer(text) if self.labels.get(label) == "int64" else text or None
        if label not in self.labels or key is None:
            return STRING
        self.named.setdefault(label, set()).add(key)
        return VERTEX

    def compile(self, node: Node, scope: Mapping[str, Kind]) -> Formula:
        if isinstance(node, Literal):
            return self._constant(node)
        name = node.name
        if isinstance(node, Column):
            return Formula(scope[name], lambda batch: batch.columns[name], node)
        name, args = _RENAMED.get(name, name), [self.compile(arg, scope) for arg in node.args]
        if name == CONTRIBUTORS:
            raise Invalid("contributors such as <Y> go last in an aggregate, as in msum(W, <Y>).")
        if name in (FACTOR, KNOWN):
            check = _factor if name == FACTOR else _known
            return Formula(args[0].kind, partial(check, args[0]), node, args)
        if name in _ON_WORDS:
            kind, run = _ON_WORDS[name](args)
            return Formula(kinds.bounded(kind), run, node)
        if name.isidentifier() and name not in (*FUNCTION_NAMES, "and", "or", "not", "negate"):
            if name.lower() in AGGREGATES or name[1:] in AGGREGATES:
                raise Invalid("an aggregate cannot read another. Use two rules.")
            raise Invalid(f"there is no function {quoted(name)}. {choices(name, FUNCTION_NAMES)}")
        return self._call(name, args)

    def _constant(self, node: Literal) -> Formula:
        kind = self.kind_of(node.value)

        @cache
        def word(values: Values) -> int:
            if kind == VERTEX:
                return values.vertices.position_of(str(node.value))
            return int(values.encode(pa.array([node.value], kind))[0])

        return Formula(kind, lambda batch: np.full(batch.size, word(batch.values)), node, (), True)

    def _call(self, name: str, args: Sequence[Formula]) -> Formula:
        """Where only the identity or the order of values counts, their words stand for them."""
        given = [arg.kind for arg in args]
        chosen = {"coalesce": 0, "ifnull": 0, "if": 1}.get(name)
        if name == "is null" or (name in ("=", "!=") and kinds.alike(*given)):
            return self._expression(name, _as_words(args))
        if VERTEX in given and {VERTEX, UNKNOWN}.issuperset(given):
            if name in ("<", "<=", ">", ">=", "least", "greatest"):
                made = self._expression(name, _as_words(args))
                return made if made.kind == BOOL else replace(made, kind=VERTEX, inline=False)
        if chosen is not None and any(k == VERTEX or kinds.parts(k) for k in given[chosen:]):
            kind, options = _unified(name, args[chosen:])
            made = self._expression(name, [*args[:chosen], *_as_words(options)])
            return replace(made, kind=kind, inline=False)
        if nested := [kind for kind in given if kinds.parts(kind)]:
            other = " and ".join(map(describe, given if name in ("=", "!=") else nested[:1]))
            raise Invalid(f"{quoted(name)} cannot take {other}.")
        return self._expression(name, args)

    def _expression(self, name: str, args: Sequence[Formula]) -> Formula:
        inputs: dict[str, Formula] = {}

        def inlined(formula: Formula) -> Node:
            if not formula.inline:
                column = f"#{len(inputs)}"
                inputs[column] = formula
                return Column(column)
            if isinstance(formula.node, Call):
                return Call(formula.node.name, tuple(map(inlined, formula.args)))
            return formula.node

        node = Call(name, tuple(map(inlined, args)))
        types = {column: kinds.arrow_type(each.kind, UNKNOWN) for column, each in inputs.items()}
        program = compile_expression(node, types, self.now)
        if program.aggregates:
            raise Invalid("an aggregate cannot read another. Use two rules.")
        self.uses_now |= program.uses_now

        def run(batch: Batch) -> Array:
            decode = partial(batch.values.decode, unknown=UNKNOWN)
            read = {c: decode(inputs[c].run(batch), inputs[c].kind) for c in program.columns}
            return batch.values.encode(program.evaluate(read, batch.size), computed=True)

        return Formula(program.type, run, node, args, inline=True)


def converted(formula: Formula, wider: Kind) -> Formula:
    if kinds.alike(formula.kind, wider):
        return formula

    def run(batch: Batch) -> Array:
        return batch.values.convert(formula.run(batch), formula.kind, wider)

    return Formula(wider, run, Call("cast double"), [formula])


def _as_words(args: Sequence[Formula]) -> list[Formula]:
    return [replace(arg, kind=INT, inline=False) for arg in args]


def _unified(name: str, args: Sequence[Formula]) -> tuple[Kind, list[Formula]]:
    kind = UNKNOWN
    for arg in args:
        if (wider := kinds.common(kind, arg.kind)) is None:
            raise Invalid(f"{name} needs one type, not {describe(kind)} and {describe(arg.kind)}.")
        kind = wider
    return kind, [converted(arg, kind) for arg in args]


def _factor(formula: Formula, batch: Batch) -> Array:
    words = formula.run(batch)
    if (negative := words[words < 0]).size:
        value = batch.values.decode(negative[:1], formula.kind)[0]
        raise Invalid(
            f"an aggregate that is still changing cannot be scaled by {value}, which would turn "
            "its direction round. Leave out negative factors with a condition."
        )
    return words


def _known(formula: Formula, batch: Batch) -> Array:
    words = formula.run(batch)
    if (words == NULL).any() or (formula.kind == DOUBLE and (words == NAN).any()):
        raise Invalid(
            "an aggregate that is still changing is null or NaN here, so least or greatest would "
            "skip a value that may yet come. Keep such values out of the aggregate."
        )
    return words


_Made = tuple[Kind, Callable[[Batch], Array]]


def _packed(members: Sequence[Formula]) -> Callable[[Batch], Array]:
    return lambda batch: batch.values.pack_fields([m.run(batch) for m in members], batch.size)


def _struct(args: Sequence[Formula]) -> _Made:
    names = [arg.node.value if isinstance(arg.node, Literal) else None for arg in args[::2]]
    if not args or len(args) % 2 or not all(name and isinstance(name, str) for name in names):
        raise Invalid('struct takes names and values in turn, as in struct("id", X, "name", N).')
    if len(set(names)) < len(names):
        raise Invalid("two fields of this struct have the same name. Rename one.")
    return pa.struct(zip(names, (arg.kind for arg in args[1::2]))), _packed(args[1::2])


def _field(args: Sequence[Formula]) -> _Made:
    struct, names = args[0], kinds.field_names(args[0].kind)
    assert isinstance(node := args[1].node, Literal) and isinstance(name := node.value, str)
    if struct.kind == UNKNOWN:
        return UNKNOWN, struct.run
    if name not in names:
        remedy = choices(name, names) if names else "Only a struct has fields."
        raise Invalid(f"{describe(struct.kind)} has no field {quoted(name)}. {remedy}")
    place = names.index(name)
    return struct.kind[place].type, lambda b: b.values.fields(struct.run(b), place + 1)[place]


def _list(args: Sequence[Formula]) -> _Made:
    kind, items = _unified("a list", args)
    return pa.large_list(kind), _packed(items)


def _list_and_item(form: str, args: Sequence[Formula]) -> tuple[Formula, Formula]:
    """A list and a value, converted so that the list could hold the value."""
    if len(args) != 2 or not (args[0].kind == UNKNOWN or pa.types.is_large_list(args[0].kind)):
        raise Invalid(f"{form} needs a list L.")
    kind, (lists, _) = _unified(form, [args[0], replace(args[1], kind=pa.large_list(args[1].kind))])
    return replace(lists, kind=kind), converted(args[1], kind.value_type)


def _size(args: Sequence[Formula]) -> _Made:
    if len(args) != 1 or not (args[0].kind == UNKNOWN or pa.types.is_large_list(args[0].kind)):
        raise Invalid("size(L) needs a list L.")

    def run(batch: Batch) -> Array:
        return np.where((words := args[0].run(batch)) == NULL, NULL, batch.values.lengths(words))

    return INT, run


def _append(args: Sequence[Formula]) -> _Made:
    lists, item = _list_and_item("append(L, X)", args)

    def run(batch: Batch) -> Array:
        items, offsets = batch.values.unpack(words := lists.run(batch))
        items = np.insert(items, offsets[1:], item.run(batch))
        longer = batch.values.pack(items, offsets + np.arange(len(offsets)))
        return np.where(words == NULL, NULL, longer)

    return lists.kind, run


def _member(args: Sequence[Formula]) -> _Made:
    lists, item = _list_and_item("X in L", args[::-1])

    def run(batch: Batch) -> Array:
        words, wanted = lists.run(batch), item.run(batch)
        distinct, which = distinct_words(words)
        items, offsets = batch.values.unpack(distinct)
        owners = np.append(which, np.repeat(np.arange(len(distinct)), np.diff(offsets)))
        pairs = owners << 32 | distinct_words(np.append(wanted, items))[1]
        found = np.isin(pairs[: batch.size], pairs[batch.size :])
        return np.where((words == NULL) | (wanted == NULL), NULL, found)

    return BOOL, run


_ON_WORDS: dict[str, Callable[[Sequence[Formula]], _Made]] = {
    "struct": _struct,
    FIELD: _field,
    LIST: _list,
    "size": _size,
    "append": _append,
    "in": _member,
}
