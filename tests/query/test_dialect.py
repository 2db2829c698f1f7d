"""The dialect on a graph that is small enough to work out by hand."""

import random

import pytest

from graphmill.errors import Gone, GraphmillError, Invalid, NotFound, NotReady
from graphmill.query.dialect import shaping
from graphmill.query.limits import OverLimit
from tests.query.graphs import FAR, social_graph, users


@pytest.fixture
def social(own_store):
    return social_graph(own_store)


@pytest.mark.parametrize(
    "steps, wanted",
    [
        (
            'V("1").out("knows").hasLabel("rank").order().by("score",Order.decr).limit(2)',
            users(3, 10),
        ),
        ('V().hasLabel("rank").order().by("score",desc).limit(1).in("knows")', users(1, 4)),
        ('V().hasLabel("rank").has("score",P.gt(0.15)).hasLabel("user").has("age")', users(3, 4)),
        ('V("3").out("similar").hasLabel("rank").has("score",P.lt(0.1))', users(5)),
        ('V("1;2;10").hasLabel("user")', users(1, 10)),
        ('V(4,"1").hasLabel("user")', users(4, 1)),
        ('V("4").both()', users(3, 5, 1)),
        ('V("1").outE().filter("weight<=0.6 AND weight>0.1").inV()', users(3)),
        ('V("3").inE("knows").outV().out().dedup().order()', users(3, 4, 5, 10)),
        ('V().hasLabel("user").has("born","1990-01-31")', users(1)),
        ('V().hasLabel("user").has("vip",false)', users(3)),
        ('V().has("city","Oslo").dedup().by("city")', users(1)),
        ('V().hasLabel("cc").has("componentId","user#11")', users(11)),
        ('V().hasLabel("cc").filter("componentId != \'user#1\'")', users(11)),
        ('V().hasLabel("cc").indexQuery("{"match":{"componentId":"11"}}")', users(11)),
        (
            'V().hasLabel("user").indexQuery("{"andnot":[{"match":{"city":"Oslo"}},'
            '{"match":{"vip":true}}]}")',
            users(4),
        ),
        (
            'V().hasLabel("user").indexQuery("{"and":[{"match":{"city":"Oslo"}},'
            '{"match":{"age":"27"}}]}")',
            users(1),
        ),
        (f'V().hasLabel("far").has("distance",{FAR})', users(6)),
        (f'V().hasLabel("far").filter("distance < {FAR}")', users(1, 3)),
        ('V().hasLabel("rank").range(5,-1)', users(10, 11)),
    ],
)
def test_a_traversal_reaches_these_vertices(social, steps, wanted):
    assert [row["id"] for row in social.ask(steps)] == wanted
    assert [row["id"] for row in social.ask(steps, limit=1)] == wanted


@pytest.mark.parametrize(
    "steps, wanted",
    [
        (
            'V("user#11").hasLabel("cc")',
            [{"id": "user#11", "label": "cc", "component_id": "user#11", "componentId": "user#11"}],
        ),
        ('V("user#2").hasLabel("cc")', []),
        ('V("6").hasLabel("far").values("distance")', [FAR]),
        ('V("1").fields("born")', [{"id": "user#1", "label": "user", "born": "1990-01-31"}]),
        ('V("3").values("city","born","age")', ["Lima", 10]),
        ('E("1:3;4:3|5;6").hasLabel("knows").values("weight")', [0.5, 0.6, 1.0, 0.2]),
        ('V().hasLabel("cc").groupCount().by("componentId")', [{"user#1": 6, "user#11": 1}]),
        ('V().hasLabel("user").count()', [6]),
        ('E().groupCount().by("label")', [{"knows": 6}]),
    ],
)
def test_an_answer_has_this_shape(social, steps, wanted):
    assert social.ask(steps) == wanted


@pytest.mark.parametrize("table", ["user", "cc", "far"])
def test_a_point_query_gives_what_the_planner_gives(social, table):
    for key in ["user#1", "3", "6", "user#10", "user#2", "item#1", "007", ""]:
        point = f'V("{key}").hasLabel("{table}")'
        assert social.ask(point) == social.ask(f"{point}.limit(9)")


def test_a_bound_value_is_one_value_and_never_syntax(social):
    assert social.ask('V($1).values("city")', bindings={"$1": 1}) == ["Oslo"]
    assert social.ask("V($1)", bindings={"$1": "1;3"}) == []
    assert social.ask('V().has("city",$c)', bindings={"c": "x' OR 1=1 OR city='"}) == []
    with pytest.raises(Invalid, match="never syntax"):
        social.ask("V().filter($1)", bindings={"$1": "age > 1"})


@pytest.mark.parametrize(
    "steps, error, message",
    [
        ("V().ot()", Invalid, r"ot\(\) at position 25: .*Did you mean 'out'"),
        ('V().has("cty","a")', Invalid, "position 25: .*Did you mean 'city'"),
        ('V().has("age","old")', Invalid, "'age' holds a whole number"),
        ('V().has("age",P.near(1))', Invalid, "no predicate 'near'"),
        ('V().filter("age >")', Invalid, r"filter\(\) at position 25"),
        ("V().inV()", Invalid, "works on edges, but follows vertices"),
        ('V("1").hasLabel("knows")', Invalid, "position 28: 'knows' holds edges"),
        ("V().count().out()", Invalid, "Only limit"),
        ("V().limit(-2)", Invalid, "a whole number"),
        ("out()", Invalid, "starts with V or E"),
        ('V("1").hasLabel("rnk")', NotFound, "Did you mean 'rank'"),
        pytest.param(
            'V().indexQuery("' + '{"or":[' * 17 + '{"match":{"age":1}}' + "]}" * 17 + '")',
            Invalid,
            "more than 16 levels",
            id="nesting",
        ),
        *(
            pytest.param(form % ("[" * depth + "]" * depth), Invalid, "JSON", id=f"{depth} deep")
            for form in ('V().indexQuery("%s")', 'V($1)&&bindings={"$1":%s}')
            for depth in (900, 100_000)
        ),
        ('V().indexQuery("{"match":{"age":NaN}}")', Invalid, "nan is not a value"),
    ],
)
def test_a_fault_names_its_step_and_the_remedy(social, steps, error, message):
    with pytest.raises(error, match=message):
        social.ask(steps)


def test_an_unpublished_result_is_not_taken_for_an_empty_one(social):
    social.publish("later", {"id": None})
    for steps in ('V("user#1").hasLabel("later")', 'V().hasLabel("later").count()'):
        with pytest.raises(NotReady):
            social.ask(steps)


def test_a_cursor_stays_on_the_versions_of_its_first_page_until_they_are_gone(social):
    text = 'V("1").out("knows").hasLabel("rank").values("score")'
    first = social.answer(text, limit=1)
    assert (first.data, first.truncated) == ([0.3], True)
    social.write(users(4), knows=[(1, 11, 0.5)])
    social.fold()
    social.publish("rank", {"id": users(3), "score": [9.0]})
    rest = social.answer(text, cursor=first.next_cursor)
    assert (rest.data, rest.truncated, rest.versions) == ([0.2, 0.25], False, first.versions)
    with pytest.raises(Invalid, match="another request"):
        social.answer(f"{text}.limit(5)", cursor=first.next_cursor)
    for _ in range(social.store.settings.keep_versions):
        social.publish("rank", {"id": users(3), "score": [9.0]})
    with pytest.raises(Gone):
        social.answer(text, cursor=first.next_cursor)


def test_a_walk_that_explodes_stops_at_the_time_limit(social, monkeypatch):
    monkeypatch.setattr(social.store.settings, "query_time_limit_ms", 200)
    with pytest.raises(OverLimit, match="200 ms"):
        social.ask("V()" + ".both()" * 60 + ".count()")
    monkeypatch.undo()
    assert len(social.ask("V()" + ".both()" * 20 + ".limit(3)")) == 3


def test_a_step_that_would_hold_too_much_is_refused(social, monkeypatch):
    monkeypatch.setattr(shaping, "MAX_FRONTIER", 5)
    monkeypatch.setattr(shaping, "MAX_GROUPS", 5)
    for ending in ("order()", "dedup()", "groupCount()"):
        with pytest.raises(OverLimit, match="over 5"):
            social.ask(f"V().both().{ending}")
    assert len(social.ask("V().both().order().limit(5)")) == 5


NAMES = "user knows rank cc far similar id src dst label city age born vip weight score distance"
ARGUMENTS = [
    *(
        f'"{name}"'
        for name in [*NAMES.split(), "componentId", "", "1", "user#1", "1:3", "\0", "%ff"]
    ),
    *["0", "1", "-1", "2.5", str(FAR), str(2**64), "1e300", "true", "id", "label", "Order.decr"],
    *["P.gt(1)", 'P.lt("a")', "P.within()", 'P.within(1,"1",true)', f"P.between(0,{10**30})"],
    *['"age>1"', '"1/0=1"', "\"label='user'\"", '"{"match":{"label":1}}"', '"user;rank;far"'],
]
STEPS = """hasLabel has has has filter indexQuery out in both outE inE bothE inV outV fields values
values limit range count dedup groupCount order order().by dedup().by groupCount().by""".split()


@pytest.mark.parametrize("seed", range(3))
def test_any_chain_of_steps_is_answered_or_refused_cleanly(social, seed):
    rng, answered = random.Random(seed), 0

    def step(name):
        return f"{name}({','.join(rng.choices(ARGUMENTS, k=rng.choice([0, 1, 1, 2])))})"

    starts = ["V()", "E()", 'V("1;5").hasLabel("user","rank","far")', 'V(3).outE("similar;knows")']
    for _ in range(60):
        steps = rng.choice([*starts, 'V().hasLabel("far")', 'V("2")'])
        for _ in range(25):
            longer = f"{steps}.{step(rng.choice(STEPS))}" if rng.random() < 0.9 else step("V")
            try:
                social.ask(longer)
            except GraphmillError:
                continue
            steps, answered = longer, answered + 1
    assert answered > 50
