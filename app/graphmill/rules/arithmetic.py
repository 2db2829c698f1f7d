"""A short cut for everyday arithmetic, so that a deep recursion need not leave compiled code.

A call into Arrow costs a hundred times what a round over one fact does. This code gives up on all
that is out of the ordinary, such as a null, an overflow or a zero divisor. The expression language
then computes that batch, so it alone decides what those mean.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from graphmill.datatypes import INT64_MIN
from graphmill.expressions.syntax import Call, Column
from graphmill.parallel import kernel
from graphmill.rules.formulas import Formula
from graphmill.rules.kinds import BOOL, DOUBLE, INT, STRING, UNKNOWN, VERTEX
from graphmill.rules.memory import as_double, as_word, words_at
from graphmill.rules.syntax import FACTOR, KNOWN
from graphmill.rules.values import NULL

# A comparison is the sum of the outcomes that make it true: less 1, equal 2, greater 4.
_COMPARISONS = {"<": 1, "=": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _LEAST, _GREATEST = range(8, 14)
_FILL, _COPY, _IS_NULL, _NOT, _TO_DOUBLE, _NOT_NEGATIVE = range(16, 22)
_ON_DOUBLES = 32
_OPERATIONS = {"+": _ADD, "-": _SUBTRACT, "*": _MULTIPLY, "least": _LEAST, "greatest": _GREATEST}
# What an operation means on each kind, where `_DIVIDE` of integers is their remainder.
_BINARY = {
    INT: _COMPARISONS | _OPERATIONS | {"mod": _DIVIDE},
    DOUBLE: {
        n: op + _ON_DOUBLES for n, op in (_COMPARISONS | _OPERATIONS | {"/": _DIVIDE}).items()
    },
    BOOL: {"and": _LEAST, "or": _GREATEST},
}
_UNARY = {("is null", INT): _IS_NULL, ("not", BOOL): _NOT, ("cast int64", BOOL): _COPY}
_UNARY["cast double", INT] = _TO_DOUBLE
_UNARY |= {(FACTOR, INT): _NOT_NEGATIVE, (FACTOR, DOUBLE): _NOT_NEGATIVE}
# The least of a value and itself is that value, unless it is out of the ordinary.
_UNARY |= {(KNOWN, INT): _LEAST, (KNOWN, VERTEX): _LEAST, (KNOWN, DOUBLE): _LEAST + _ON_DOUBLES}
_MAX_INSTRUCTIONS = 32


class _Unusual(Exception):
    pass


def translate(
    formula: Formula,
    target: int,
    column_of: Callable[[str], int],
    spare: Callable[[], int],
    constant: Callable[[Formula], int],
) -> list[int] | None:
    """Instructions (operation, result, left, right) that leave the formula's value in `target`.

    The operands are the addresses of columns, of which `spare` gives a new one.
    """
    code: list[int] = []

    def emit(operation: int, left: int, right: int | None = None) -> int:
        if len(code) > 4 * _MAX_INSTRUCTIONS:
            raise _Unusual
        code.extend([operation, spare(), left, left if right is None else right])
        return code[-3]

    def visit(each: Formula) -> int:
        if isinstance(each.node, Column):
            return column_of(each.node.name)
        if not isinstance(each.node, Call):
            return emit(_FILL, constant(each))
        name, given = each.node.name, [arg.kind for arg in each.args]
        if len(given) == 1 and (name, given[0]) in _UNARY:
            return emit(_UNARY[name, given[0]], visit(each.args[0]))
        if len(given) < 2 or {STRING, VERTEX, UNKNOWN} & set(given):
            raise _Unusual
        real = {INT, DOUBLE}.issuperset(given) and (DOUBLE in given or name == "/")
        kind = DOUBLE if real else given[0]
        if name not in _BINARY.get(kind, ()) or not (real or set(given) == {kind}):
            raise _Unusual
        operands = [
            emit(_TO_DOUBLE, visit(arg)) if arg.kind != kind else visit(arg) for arg in each.args
        ]
        return reduce(lambda left, right: emit(_BINARY[kind][name], left, right), operands)

    try:
        if (result := visit(formula)) and not code:
            emit(_COPY, result)
    except _Unusual:
        return None
    code[-3] = target
    return code


@kernel()
def calculate(code: Any, size: int) -> bool:
    """Run a list of instructions on so many rows, and say whether all were ordinary."""
    for at in range(1, code[0], 4):
        operation, result = code[at], words_at(code[at + 1])
        left, right, ordinary = words_at(code[at + 2]), words_at(code[at + 3]), True
        if operation == _FILL:
            for i in range(size):
                result[i] = code[at + 2]
        elif operation == _COPY or operation == _IS_NULL:
            for i in range(size):
                result[i] = left[i] if operation == _COPY else left[i] == NULL
        else:
            for i in range(size):
                word = _apply(operation, left[i], right[i])
                ordinary &= (word != NULL) & (left[i] != NULL) & (right[i] != NULL)
                result[i] = word
        if not ordinary:
            return False
    return True


@kernel()
def _apply(operation: int, a: int, b: int) -> int:
    """The result, or NULL to give up."""
    if operation >= _ON_DOUBLES:
        return _on_doubles(operation - _ON_DOUBLES, as_double(a), as_double(b))
    if operation < _ADD:
        return operation >> ((a >= b) + (a > b)) & 1
    if operation == _ADD:
        return checked_sum(a, b)
    if operation == _SUBTRACT:
        return NULL if b == INT64_MIN else checked_sum(a, -b)
    if operation == _MULTIPLY:
        return NULL if abs(float(a) * float(b)) > 9e18 else a * b
    if operation == _DIVIDE:
        return NULL if a < 0 or b <= 0 else a % b
    if operation == _TO_DOUBLE:
        return NULL if abs(float(a)) >= 2.0**53 else as_word(float(a))
    if operation == _NOT:
        return 1 - a
    if operation == _NOT_NEGATIVE:
        return NULL if a < 0 else a
    return min(a, b) if operation == _LEAST else max(a, b)


@kernel()
def checked_sum(a: int, b: int) -> int:
    """NULL on overflow. It adds unsigned, as the compiler assumes that no signed sum wraps."""
    total: int = np.int64(np.uint64(a) + np.uint64(b))
    return NULL if (a ^ total) & (b ^ total) < 0 else total


@kernel()
def _on_doubles(operation: int, x: float, y: float) -> int:
    if np.isnan(x) or np.isnan(y):
        return NULL
    if operation < _ADD:
        return operation >> ((x >= y) + (x > y)) & 1
    if operation == _LEAST or operation == _GREATEST:
        return as_word(min(x, y) if operation == _LEAST else max(x, y))
    if operation == _ADD or operation == _SUBTRACT:
        number = x + y if operation == _ADD else x - y
    else:
        number = x * y if operation == _MULTIPLY else x / y
    return as_word(number) if np.isfinite(number) else NULL
