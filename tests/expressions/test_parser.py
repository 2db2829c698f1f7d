import subprocess
import sys
from datetime import date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.errors import Invalid
from graphmill.expressions.parser import MAX_LENGTH, parse
from graphmill.expressions.syntax import Call, Column, Comparison, Literal, Months, comparisons


@pytest.mark.parametrize(
    "text, bracketed",
    [
        ("a or b and not c", "a OR (b AND (NOT c))"),
        ("not a = b", "NOT (a = b)"),
        ("a - b - c * -d % e", "(a - b) - ((c * (-d)) % e)"),
        ("a between 1 and 2 and b", "(a BETWEEN 1 AND 2) AND b"),
        ("a || b + c = d", "(a || (b + c)) = d"),
        ("a == 1 and b <> 2", "a = 1 AND b != 2"),
        ("a is not null", "NOT (a IS NULL)"),
        ("a Not In (1)", "NOT (a IN (1))"),
        ("LOWER(a)", "lower(a)"),
    ],
)
def test_operators_bind_as_in_sql(text, bracketed):
    assert parse(text) == parse(bracketed)


@pytest.mark.parametrize(
    "text, value",
    [
        ("-9223372036854775808", -(2**63)),
        ("1e3", 1000.0),
        (".5", 0.5),
        ("007", 7),
        ("True", True),
        ("null", None),
        ("'it''s \\n'", "it's \\n"),
        ('"say ""a"""', 'say "a"'),
        ("date '2022-06-30'", date(2022, 6, 30)),
        ("TIMESTAMP '2022-06-30T02:00:00+02:00'", datetime(2022, 6, 30, tzinfo=timezone.utc)),
        ("INTERVAL 30 DAY", timedelta(days=30)),
        ("interval '30 days'", timedelta(days=30)),
        ("INTERVAL '1.5' hours", timedelta(minutes=90)),
        ("INTERVAL -2 YEAR", Months(-24)),
    ],
)
def test_literals_keep_their_value_and_type(text, value):
    assert parse(text) == Literal(value)


def test_literals_of_different_types_differ():
    assert len({Literal(1), Literal(1.0), Literal(True)}) == 3


@pytest.mark.parametrize(
    "text, name",
    [
        ("previous.vertices", "previous.vertices"),
        ("`end`", "end"),
        ("t.`a ``b`", "t.a `b"),
        ("`current_date`", "current_date"),
        *((name, name) for name in ["date", "android", "notes", "in_degree", "Größe", "case.id"]),
    ],
)
def test_column_names_are_read_whole(text, name):
    assert parse(text) == Column(name)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the end at position 1; expected a value"),
        ("a >", "the end at position 4; expected a value"),
        ("a b", "'b' at position 3; expected an operator"),
        ("a < b < c", "'<' at position 7"),
        ("a is 3", "position 6; expected NOT or NULL"),
        ("a = 'x", "position 5; expected a closing quote"),
        ("a = 1; drop table t", "position 6"),
        ("a --1", "position 3"),
        ("a 'x'", "position 3; expected an operator"),
        ("sum(*)", "only count"),
        ("1e999", "below 1.8e308"),
        ("9" * 5000, "below 1.8e308"),
        ("cast(a as strng)", "Did you mean 'string'"),
        ("date '2022-02-30'", "'2022-02-30' is not a date"),
        ("date '0000-01-01'", "is not a date"),
        ("interval 30", "as in 30 DAY"),
        ("interval 1.5 month", "'1.5 month'"),
        ("interval 999999999 week", "10,000 years"),
        ("a" * (MAX_LENGTH + 1), "the limit is 250,000"),
        ("(" * 100_000, "64 levels"),
        ("not " * 50_000 + "a", "64 levels"),
        ("1" + "+a" * 50_000, "64 levels"),
        ("abs(" * 65 + "a" + ")" * 65, "64 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused_with_the_place_and_remedy(text, message):
    with pytest.raises(Invalid, match=message):
        parse(text)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("a1.e'\"`()-*<=, \n\0é", max_size=10))
def test_any_text_gives_a_tree_or_invalid(text):
    try:
        assert isinstance(parse(text), Literal | Column | Call)
    except Invalid as error:
        assert "position" in str(error)


def test_importing_does_not_build_the_parser():
    code = "from graphmill.expressions import parser; print(parser._parser.cache_info().currsize)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_the_process_that_runs_are_forked_from_has_built_it():
    code = "import graphmill.jobs.computing; from graphmill.expressions import parser"
    code += "; print(parser._parser.cache_info().currsize)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_comparisons_are_the_terms_that_every_passing_row_meets():
    text = "a = 1 and (5 < b and c between 'x' and 'y') and (d = 1 or e = 2) and f = g and h = null"
    assert comparisons(parse(text)) == [
        Comparison("a", "=", 1),
        Comparison("b", ">", 5),
        Comparison("c", ">=", "x"),
        Comparison("c", "<=", "y"),
    ]
    assert comparisons(parse("not a = 1")) == comparisons(parse("a")) == []
