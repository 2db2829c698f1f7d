"""`include` carries vertex properties, and other results' columns, into a result."""

import pytest

from graphmill.errors import Invalid
from tests.algorithms.graphs import layout, run, table

TABLES = (
    table("user", layout("user", name="string", age="int64"), [(1, "Ann", 30), (3, "Cy", None)])
    | table("phone", layout("phone", name="string", age="double"), [("x", "Work", 0.5)])
    | table("e", layout("user", "phone"), [(1, "x"), (2, "x"), (2, "y")])
)


def test_a_property_comes_from_each_label_and_is_null_without_a_row():
    result = run(TABLES, "wcc", include=["name", "user.age"])
    absent = dict.fromkeys(["phone#x", "phone#y", "user#1", "user#2", "user#3"])
    assert result["name"] == absent | {"phone#x": "Work", "user#1": "Ann", "user#3": "Cy"}
    assert result["user_age"] == absent | {"user#1": 30}


def test_a_result_of_pairs_has_the_property_at_both_ends():
    result = run(TABLES, "transitive_closure", include=["name"])
    assert list(result.table.fields) == ["src", "dst", "src_name", "dst_name"]
    assert result.rows() == [
        ("user#1", "phone#x", "Ann", "Work"),
        ("user#2", "phone#x", None, "Work"),
        ("user#2", "phone#y", None, None),
    ]


def test_another_result_s_ids_come_along_as_text():
    groups = run(TABLES, "wcc", parameters={"memberLabel": "user"})
    result = run(TABLES | {"groups": groups.table}, "degree", include=["groups.component_id"])
    phones = {"phone#x": None, "phone#y": None}
    assert result["groups_component_id"] == phones | groups["component_id"]


def test_an_empty_result_still_has_the_columns():
    result = run(TABLES, "wcc", vertex_filter={"user": "false", "phone": "false"}, include=["name"])
    assert result["name"] == {}


@pytest.mark.parametrize(
    "include, message",
    [
        (["nam"], "Did you mean 'name'"),
        (["age"], "double in 'phone' and int64 in 'user'"),
        (["name", "name"], "two columns named 'name'"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(include, message):
    with pytest.raises(Invalid, match=message):
        run(TABLES, "wcc", include=include)
