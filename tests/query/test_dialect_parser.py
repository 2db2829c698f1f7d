import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.errors import Invalid
from graphmill.query.dialect.parser import PointQuery, parse_query, point_query
from graphmill.query.dialect.steps import Word


def arguments(steps, bindings=None):
    return parse_query(f'g("g").{steps}', bindings).steps[-1].args


def test_steps_have_their_arguments_and_positions():
    text = """g("my-graph") .V('a?b', -7L).has("w", P.inside(0.5, 1e3)).has("ok", true)"""
    query = parse_query(text)
    assert query.graph == "my-graph"
    assert [(step.name, step.args, step.position - 1) for step in query.steps] == [
        ("V", ("a?b", -7), text.index("V")),
        ("has", ("w", Word("inside", (0.5, 1000.0))), text.index("has")),
        ("has", ("ok", True), text.rindex("has")),
    ]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.booleans())
def test_any_json_string_reads_back(text, ascii_only):
    text = text.replace("\b", "").replace("\f", "")
    assert arguments(f"V({json.dumps(text, ensure_ascii=ascii_only)})") == (text,)


@pytest.mark.parametrize(
    "written",
    [
        r'"{\"match\":{\"a\":\"b)\"}}"',
        r'"{"match":{"a":"b)"}}"',
        r'"\{"match":\{"a":"b)"\}\}"',
        r'"\{\"match\":\{\"a\":\"b)\"\}\}"',
        """'{"match":{"a":"b)"}}'""",
    ],
)
def test_an_index_query_may_be_escaped_in_any_of_the_manuals_ways(written):
    steps = parse_query(f'g("g").V().indexQuery({written}).has("x","}}")').steps
    assert json.loads(steps[1].args[0]) == {"match": {"a": "b)"}}


def test_keys_are_split_and_then_decoded_unless_they_are_bound():
    text = 'g("g").E("1:3;4:3|a%7Cb;6",$1).V("a%3Bb; c;",$1)&&bindings={"$1":"x:y;%41"}'
    edges, vertices = parse_query(text).steps
    assert edges.edge_keys() == [("1", ["3"]), ("4", ["3", "a|b"]), ("6", []), ("x:y;%41", [])]
    assert vertices.keys() == ["a;b", "c", "x:y;%41"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the end at position 1; expected a name"),
        ('g("graph")', r"position 11; expected \.V"),
        ('h("g").V()', r'position 1; expected g\("graph"\)'),
        ('g("long name").V("a" "b")', r"position 22; expected '\)' or ','"),
        ('g("g").V().', "the end at position 12; expected a name"),
        ('g("g").V() # x', "position 12; expected '&&' or '.' or the end"),
        ('g("g").V("a)', "position 13"),
        ('g("g").V(?)', r"position 10: '\?' is no value"),
        ('g("g").V(1e999)', "position 10"),
        ('g("g").V($k)', r"position 10: '\$k' is not bound"),
        ('g("g").V($1)&&bindings={"$1":[1]}', "bind one text"),
        ('g("g").V()&&bindings=[1]', "not a JSON object"),
        ('g("g").V()&&"x"', "position 13; expected bindings"),
        ('g("g").V("\ud800")', "valid Unicode"),
        pytest.param('g("g").V()' + ".out()" * 64, "the limit is 64", id="steps"),
        pytest.param('g("g").V("' + "x" * 250_000 + '")', "limit is 250,000", id="length"),
        pytest.param('g("g").V(' + "P.a(" * 50_000, "position 17", id="nesting"),
        pytest.param('g("g").V(' + '\\"' * 100_000, "position 10", id="quotes"),
    ],
)
def test_a_fault_is_given_with_its_position_and_what_was_expected(text, message):
    with pytest.raises(Invalid, match=message):
        parse_query(text)


@pytest.mark.parametrize(
    "text, id",
    [
        ('g("x").V("user#-92").hasLabel("t")', "user#-92"),
        ('g("x").V("user%23a%3Bb").hasLabel("t")', "user#a;b"),
        ('g("x").V($1).hasLabel("t")', "%41"),
        ('g("x").V($2).hasLabel("t")&&bindings={"$2":"k"}', "k"),
        ('g("x").V("1;2").hasLabel("t")', None),
        ('g("x").V("1").hasLabel("t").count()', None),
        ('g("x").V("1").hasLabel("t")&&"x"', None),
        ('g("x").V($9).hasLabel("t")', None),
    ],
)
def test_only_a_query_for_one_id_in_one_table_is_a_point_query(text, id):
    assert point_query(text, {"$1": "%41"}) == (id and PointQuery("x", "t", id))
