import math
import operator
import re
from datetime import date, datetime, timezone
from itertools import product
from pathlib import Path

import pyarrow as pa
import pytest

from graphmill.datatypes import ARROW_TYPES, INT64_MAX, INT64_MIN
from graphmill.errors import Invalid
from graphmill.expressions.compiler import FUNCTION_NAMES
from graphmill.expressions.functions import AGGREGATES, FUNCTIONS, OPERATORS
from graphmill.expressions.parser import parse
from graphmill.expressions.program import compile_expression, compile_predicate
from graphmill.expressions.syntax import Call, Column, Literal, Months


def utc(*parts):
    return datetime(*parts, tzinfo=timezone.utc)


NOW = utc(2022, 6, 30, 12)
DATA = {
    "i": pa.array([-7, None, INT64_MAX]),
    "x": pa.array([2.5, None, 2.0**63]),
    "s": pa.array(["Éa_%", None, " +12 "], ARROW_TYPES["string"]),
    "b": pa.array([True, None, False]),
    "d": pa.array([date(2022, 5, 31), None, date(1969, 12, 31)]),
    "t": pa.array(
        [utc(2022, 5, 31, 12), None, utc(1969, 12, 31, 23, 59, 58, 500_000)],
        ARROW_TYPES["timestamp"],
    ),
    "n": pa.nulls(3),
}
TYPES = {name: column.type for name, column in DATA.items()}


def run(expression, **columns):
    columns = columns or DATA
    node = parse(expression) if isinstance(expression, str) else expression
    program = compile_expression(node, {name: c.type for name, c in columns.items()}, NOW)
    result = program.evaluate(columns, len(next(iter(columns.values()))))
    assert result.type == program.type
    return result.to_pylist()


@pytest.mark.parametrize(
    "text, first, last",
    [
        ("x = 9223372036854775807", False, True),
        ("x < 9223372036854775807", True, False),
        ("x in (9223372036854775807, 1)", False, True),
        ("cast(x as bigint)", 2, INT64_MAX),
        ("i / 2", -3.5, 2.0**62),
        ("i % 4", -3, 3),
        ("mod(x, -2)", 0.5, 0.0),
        ("i / 0", None, None),
        ("x % 0", None, None),
        ("sign(i) + floor(-x) * 0 + ceil(0.2)", 0.0, 2.0),
        ("round(-x)", -3.0, -(2.0**63)),
        ("round(x / x * 1.256, 2)", 1.26, 1.26),
        ("power(least(i, 4), 0.5) + i * 0", None, 2.0),
        ("sqrt(least(i, 9)) + i * 0", None, 3.0),
        ("log2(x - 2.5)", None, 63.0),
        ("exp(i * 0) + ln(1) + log10(100)", 3.0, 3.0),
        ("s like '_a\\_\\%'", True, False),
        ("s like '%\\_%'", True, False),
        ("s ilike 'éA%'", True, False),
        ("s not like 'é%'", True, True),
        ("upper(s) || lower(s)", "ÉA_%éa_%", " +12  +12 "),
        ("concat(ltrim(s), rtrim(s))", "Éa_%Éa_%", "+12  +12"),
        ("substring(s, -3, 2)", "a_", "12"),
        ("replace(s, '', 'z')", "Éa_%", " +12 "),
        ("contains(s, '%') and starts_with(s, 'É') and ends_with(s, '_%')", True, False),
        ("regexp_like(s, '[0-9]{2}')", False, True),
        ("t >= now() - INTERVAL 30 DAY", True, False),
        ("t > current_timestamp - INTERVAL '30 days'", False, False),
        ("d >= current_date - INTERVAL 30 DAY", True, False),
        ("d >= now() - INTERVAL 30 DAY", False, False),
        ("now() - t < INTERVAL 5 WEEK", True, False),
        ("current_date - d", 30, 19174),
        ("d + 1", date(2022, 6, 1), date(1970, 1, 1)),
        ("d - INTERVAL 3 MONTH", utc(2022, 2, 28), utc(1969, 9, 30)),
        ("t + INTERVAL 1 MONTH", utc(2022, 6, 30, 12), utc(1970, 1, 31, 23, 59, 58, 500_000)),
        ("d = '2022-05-31'", True, False),
        ("d < '2022-05-31 00:00:01'", True, True),
        ("t in ('2022-05-31T14:00:00+02:00', '2020-01-01')", True, False),
        ("t between '2022-01-01' and d + 1", True, False),
        ("date(t)", date(2022, 5, 31), date(1969, 12, 31)),
        ("year(d) * 10000 + month(t) * 100 + day(t)", 20220531, 19691231),
        ("hour(t) * 10000 + minute(t) * 100 + second(t)", 120000, 235958),
        ("quarter(d) * 10 + weekday(d)", 21, 42),
        ("date_trunc('Week', t)", utc(2022, 5, 30), utc(1969, 12, 29)),
        ("date_trunc('year', t)", utc(2022, 1, 1), utc(1969, 1, 1)),
        ("date_trunc('quarter', t)", utc(2022, 4, 1), utc(1969, 10, 1)),
        ("datediff('1970-01-01', t)", -19143, 1),
        ("from_unixtime(unix_timestamp(t))", utc(2022, 5, 31, 12), utc(1969, 12, 31, 23, 59, 58)),
        ("cast(t as text)", "2022-05-31 12:00:00", "1969-12-31 23:59:58.500000"),
        ("cast(cast(t as text) as timestamp) = t", True, True),
        ("cast(b as int) + cast(b as double)", 2.0, 0.0),
    ],
)
def test_values_are_right_and_null_gives_null(text, first, last):
    assert run(text) == [first, None, last]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("1 + 2", [3, 3, 3]),
        ("-9223372036854775808 % -1", [0, 0, 0]),
        ("n > 1 or n like 'a' or n < now()", [None] * 3),
        ("greatest(i, 0, null)", [0, 0, INT64_MAX]),
        ("least(t, '2000-01-01', d)", [utc(2000, 1, 1), utc(2000, 1, 1), utc(1969, 12, 31)]),
        ("case when i < 0 then i + 1 else 0 end", [-6, 0, 0]),
        ("case when i > 0 then 0 when i + 1 < 0 then 1 else i * 2 end", [1, None, 0]),
        ("case when i = 5 then 9223372036854775807 + 1 else 0 end", [0, 0, 0]),
        ("if(not b, cast(s as int), -1)", [-1, -1, 12]),
        ("ifnull(i, i + 1)", [-7, None, INT64_MAX]),
        ("case when i = 5 then t + interval 9000 year end is null", [True] * 3),
        ("t > now() - if(b, interval 90 day, interval 1 day)", [True, None, False]),
        ("t - d in (interval 12 hour)", [True, None, False]),
        ("i < 0 and i + 1 < 0", [True, None, False]),
        ("b or cast(s as int) = 12", [True, None, True]),
        ("count(*) * 10 + count(i)", [32]),
        ("avg(greatest(i, 9223372036854775807))", [2.0**63]),
        ("sum(i)", [INT64_MAX - 7]),
        ("max(t) > min(d) and bool_or(b) and not bool_and(b)", [True]),
        ("median(length(s)) + variance(length(s))", [5.0]),
        ("stddev(length(s))", [math.sqrt(0.5)]),
    ],
)
def test_constants_branches_and_aggregates(text, expected):
    assert run(text) == expected


@pytest.mark.parametrize("name", ["least", "greatest"])
def test_least_and_greatest_pass_over_nan_wherever_it_stands(name):
    columns = {"a": pa.array([math.nan] * 3), "b": pa.array([1.5, None, math.nan])}
    for arguments in ("a, b", "b, a", "cast('nan' as double), b"):
        assert str(run(f"{name}({arguments})", **columns)) == "[1.5, nan, nan]"


@pytest.mark.parametrize("symbol, name", [("=", "eq"), ("!=", "ne"), ("<", "lt"), (">=", "ge")])
def test_integers_and_doubles_compare_exactly_but_for_the_unreachable_mark(symbol, name):
    ints = [INT64_MIN, INT64_MIN + 1, 0, 2**53, 2**53 + 1, INT64_MAX - 1, INT64_MAX]
    doubles = [-math.inf, -(2.0**63), -0.0, 0.5, 2.0**53, 2.0**63, 1e19, math.nan]
    for left, right in [*product(ints, ints + doubles), *product(doubles, ints)]:
        exact = [INT64_MAX if value == 2**63 else value for value in (left, right)]
        expected = [getattr(operator, name)(*exact)]
        for other in (Column("r"), Literal(right)):
            columns = {"l": pa.array([left]), "r": pa.array([right])}
            assert run(Call(symbol, (Column("l"), other)), **columns) == expected, (left, right)
            if symbol == "=":
                assert run(Call("in", (Column("l"), other)), **columns) == expected, (left, right)


@pytest.mark.parametrize(
    "text, message",
    [
        ("i + 1", "9223372036854775807 and 1: overflow"),
        ("-(i * 0 - 9223372036854775807 - 1)", "-9223372036854775808: overflow"),
        ("x * 1e300", "e\\+18 and 1e\\+300: overflow"),
        ("case when i > 0 then i * 2 end", "9223372036854775807 and 2"),
        ("case when b then 9223372036854775807 + 1 end", "overflow"),
        ("cast(s as int)", "'Éa_%': it is not a whole number"),
        ("cast(s as double)", "'Éa_%'"),
        ("cast(s as date)", "'Éa_%': it is not an ISO 8601"),
        ("cast(x * 2 as int)", "1.8446744073709552e\\+19"),
        ("t + interval 9000 year", "outside the years"),
        ("t + interval 500000 week", "3500000 days"),
        ("d + i", "9223372036854775807"),
        ("sum(abs(i))", "9223372036854775814 overflows"),
        ("sum(x / x * 1e308)", "overflows a double"),
        ("replace(" * 30 + "s" + ", 'a', 'aaaaaaaa')" * 30, "grows by over"),
    ],
    ids=lambda value: value[:30],
)
def test_a_data_fault_names_the_value(text, message):
    program = compile_expression(parse(text), TYPES, NOW)
    with pytest.raises(Invalid, match=message):
        program.evaluate(DATA, 3)


@pytest.mark.parametrize(
    "text, message",
    [
        ("ii > 0", "Unknown column 'ii'. Did you mean 'i'"),
        ("lenght(s) > 0", "Did you mean 'length'"),
        ("s > 1", r"cannot take \(string, int64\)"),
        ("b = 1", r"cannot take \(bool, int64\)"),
        ("abs(i, i) > 0", r"It takes \(int64\) or \(double\)"),
        ("s like s", "const string"),
        ("i in (1, 'a')", "one type"),
        ("case when i then b end", "WHEN needs a condition"),
        ("if(b, s, 1) = 1", "one type"),
        ("now(1) > t", "no arguments"),
        ("d > 'soon'", "'soon' is not a date"),
        ("regexp_like(s, '(')", "Invalid regular expression"),
        ("date_trunc('eon', t) = t", "'eon': the unit must be"),
        ("substr(s, 0) = s", "count from 1"),
        ("i < 9223372036854775808", "does not fit in int64"),
        ("i < 9223372036854775807 + 1", "overflow"),
        ("i < cast('0x10' as int)", "'0x10'"),
        ("s = '\ud800'", "valid Unicode"),
        ("i + 1", "A filter needs a condition"),
        ("count(*) > 1", "cannot use an aggregate"),
        ("max(min(i)) > 1", "inside another"),
        ("abs(distinct i) > 1", "DISTINCT"),
    ],
    ids=ascii,
)
def test_a_bad_predicate_is_refused_without_data(text, message):
    with pytest.raises(Invalid, match=message):
        compile_predicate(parse(text), TYPES, NOW)


@pytest.mark.parametrize(
    "text, message", [("i + max(i)", "'i' has a value"), ("t - t", "interval")]
)
def test_a_result_needs_one_shape_and_a_column_type(text, message):
    with pytest.raises(Invalid, match=message):
        compile_expression(parse(text), TYPES, NOW)


def test_a_program_says_what_it_reads():
    program = compile_predicate(parse("t > now() and i > 0"), TYPES, NOW)
    assert (program.columns, program.uses_now, program.aggregates) == ({"t", "i"}, True, False)
    program = compile_expression(parse("count(*)"), TYPES, NOW)
    assert (program.columns, program.uses_now, program.aggregates) == (set(), False, True)
    assert program.evaluate({}, 0).to_pylist() == [0]


def test_a_bound_value_is_never_syntax():
    assert run(Call("=", (Column("s"), Literal("' or 1=1 or '")))) == [False, None, False]
    with pytest.raises(Invalid, match=r"\[1\] cannot be used"):
        run(Literal([1]))


@pytest.mark.parametrize("size, chunk", [(0, 1), (20, 3), (60_000, 25_001)])
def test_a_mask_is_false_for_null_however_columns_are_chunked(size, chunk):
    values = [None if row % 7 == 0 else row % 3 == 0 for row in range(size)]
    whole = pa.array([True, *values], pa.bool_())[1:]
    chunked = pa.chunked_array([whole[at : at + chunk] for at in range(0, size, chunk)], pa.bool_())
    for text in ("b", "b and c"):
        program = compile_predicate(parse(text), {"b": pa.bool_(), "c": pa.bool_()}, NOW)
        assert program.mask({"b": chunked, "c": whole}, size).tolist() == list(map(bool, values))


def test_long_lists_and_deep_nesting_work():
    assert run(f"i in ({', '.join(map(str, range(-5000, 0)))})") == [True, None, False]
    assert run(" or ".join(f"i = -{n}" for n in range(2000))) == [True, None, False]
    assert run("(" * 63 + "b" + " between true and true)" * 63) == [True, None, False]
    assert run("case " * 63 + "b" + " when true then true when false then false end" * 63) == [
        True,
        None,
        False,
    ]


@pytest.mark.parametrize("name", [*OPERATORS, *FUNCTIONS, *AGGREGATES])
def test_every_signature_takes_constants_and_null_empty_and_chunked_columns(name):
    columns = dict(zip(ARROW_TYPES, "ixsbdt"))
    constants = {"int64": 2, "string": "day", "months": Months(1)}
    data = {key: column[:1] for key, column in DATA.items()} | {"s": pa.array(["1"], TYPES["s"])}
    if name in ("date", "cast date", "cast timestamp"):
        data["s"] = pa.array(["2022-06-30"], TYPES["s"])
    signatures = (OPERATORS | FUNCTIONS | AGGREGATES)[name].forms
    for signature, anything in product(signatures, ARROW_TYPES):
        kinds = re.sub("T|any", anything, signature).split(" ->")[0].split(", ")
        kinds = kinds[:1] * 2 if "..." in kinds else kinds
        if "interval" in signature:
            continue
        args = [
            Column(columns[kind]) if kind in columns else Literal(constants[kind.split()[1]])
            for kind in kinds
        ]
        node = Call(name, tuple(args))
        nothing = {"count": 0, "is null": True}.get(name)
        nulls = {key: pa.nulls(1, column.type) for key, column in data.items()}
        assert run(node, **nulls) == [nothing]
        assert run(node, **{key: pa.nulls(1) for key in data}) == [nothing]
        empty = {key: pa.chunked_array([], column.type) for key, column in data.items()}
        assert run(node, **empty) == [nothing] * (name in AGGREGATES)
        for at, arg in enumerate(args):
            if isinstance(arg, Column):
                for source in (data, nulls):
                    value = Literal(source[arg.name][0].as_py())
                    bound = Call(name, (*args[:at], value, *args[at + 1 :]))
                    assert run(bound, **source) == run(node, **source)


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "expressions.md").read_text()
    assert [name for name in FUNCTION_NAMES if f"`{name}`" not in manual] == []
    assert [name for name, f in (FUNCTIONS | AGGREGATES).items() if f.doc not in manual] == []
