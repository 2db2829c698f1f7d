"""Generated expressions give SQLite's answers, wherever the two languages mean to agree."""

import random
import re
import sqlite3
from datetime import datetime

import pyarrow as pa
import pytest

from graphmill.datatypes import ARROW_TYPES
from graphmill.expressions.parser import parse
from graphmill.expressions.program import compile_expression

VALUES = {
    "int64": [0, 1, -1, 2, 7, -13, 40],
    "double": [0.0, 0.5, -2.5, 2.0, 7.0, 12.25],
    "string": ["", "a", "ab", "Ab", "b_a", " é ", "a%b", "a\nb"],
    "bool": [True, False],
}
COLUMNS = {f"{kind}_{copy}": kind for kind in VALUES for copy in (1, 2)}

# <T> is the type being made, <N> either number, and <A> any one type.
ANY_TYPE = [
    "CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> ELSE <T> END",
    "CASE <A> WHEN <A> THEN <T> WHEN <A> THEN <T> END",
    "coalesce(<T>, <T>, <T>)",
    "nullif(<T>, <T>)",
]
ARITHMETIC = ["<T> + <T>", "<T> - <T>", "<T> * <T>", "- <T>", "abs(<T>)"]
FORMS = {
    "int64": [*ARITHMETIC, "<T> % <T>", "length(<string>)", "CAST(<double> AS INTEGER)"],
    "double": [*ARITHMETIC, "CAST(<N> AS REAL) / <N>", "<T> + <int64>", "round(<T>)"],
    "string": [
        "<T> || <T>",
        "trim(<T>)",
        "substr(<T>, 2)",
        "substr(<T>, 1, 2)",
        "substr(<T>, -1)",
        "replace(<T>, 'a', 'bb')",
        "CAST(<int64> AS TEXT)",
    ],
    "bool": [
        *(f"<{t}> {op} <{t}>" for op in ("=", "<>", "<", "<=", ">", ">=") for t in "AN"),
        *("<T> AND <T> OR <T>", "<T> OR <T> AND NOT <T>", "<A> IS NULL", "<A> IS NOT NULL"),
        *("<A> IN (<A>, <A>, <A>)", "<N> NOT IN (<N>, <N>)", "<N> IN ()"),
        *("<A> BETWEEN <A> AND <A>", "<N> NOT BETWEEN <N> AND <N>"),
        *(f"<string> LIKE '{pattern}'" for pattern in ("a%", "%b", "%a%", "a_b", "_", "", "%")),
    ],
}


def generate(rng, kind, depth):
    if depth == 0 or rng.random() < 0.15:
        constant = rng.choice(VALUES[kind])
        constant = f"'{constant}'" if kind == "string" else str(constant)
        return rng.choices([f"{kind}_1", f"{kind}_2", constant, "NULL"], [4, 4, 5, 1])[0]
    kinds = {"T": kind, "A": rng.choice(list(VALUES))}

    def fill(slot):
        wanted = rng.choice(["int64", "double"]) if slot[1] == "N" else kinds.get(slot[1], slot[1])
        return f"({generate(rng, wanted, depth - 1)})"

    return re.sub(r"<(\w+)>", fill, rng.choice(FORMS[kind] + ANY_TYPE))


@pytest.fixture(params=range(4))
def world(request):
    rng = random.Random(request.param)
    rows = [[rng.choice([*VALUES[kind], None]) for kind in COLUMNS.values()] for _ in range(43)]
    # Slices, because several Arrow kernels have mishandled offsets.
    columns = {
        name: pa.array(values, ARROW_TYPES[kind])[3:]
        for (name, kind), values in zip(COLUMNS.items(), zip(*rows))
    }
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA case_sensitive_like = ON")
    database.execute(f"CREATE TABLE t ({', '.join(COLUMNS)})")
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(COLUMNS))})", rows[3:])

    def check(text):
        types = {name: column.type for name, column in columns.items()}
        program = compile_expression(parse(text), types, datetime(2022, 6, 30))
        found = program.evaluate(columns, 40)
        expected = [value for (value,) in database.execute(f"SELECT {text} FROM t")]
        if program.type == pa.float64():
            expected = pytest.approx(expected)
        assert (found.type, found.to_pylist()) == (program.type, expected), text

    yield rng, check
    database.close()


@pytest.mark.parametrize("kind", VALUES)
def test_row_expressions_agree(world, kind):
    rng, check = world
    for _ in range(60):
        check(generate(rng, kind, rng.randint(1, 3)))


def test_aggregates_agree(world):
    rng, check = world
    for kind in VALUES:
        names = ["count", "min", "max"] + ["sum", "avg"] * (kind in ("int64", "double"))
        for name in names:
            for distinct in ("", "DISTINCT"):
                check(f"{name}({distinct} {generate(rng, kind, 2)})")
