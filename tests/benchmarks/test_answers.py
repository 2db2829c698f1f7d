import pyarrow as pa
import pytest

from benchmarks.answers import SAME, UNCHECKED, compare, worst

IDS = ["user#1", "user#2", "user#3"]
RIGHT = {
    "component_id": ["user#1", "user#1", "user#3"],
    "distance": [0, 7, None],
    "score": [1e-12, 0.25, 0.5],
}


def table(column, values, ids=IDS):
    return pa.table({"id": ids, column: values})


@pytest.mark.parametrize("column", RIGHT)
def test_row_order_string_width_and_further_columns_do_not_matter(column):
    actual = table(column, RIGHT[column][::-1], pa.array(IDS[::-1], pa.large_string()))
    actual = actual.append_column("more", [[1, 2, 3]])
    assert compare(actual, table(column, RIGHT[column])) == SAME


@pytest.mark.parametrize(
    "column, values, vertex",
    [
        ("component_id", ["user#1", "user#2", "user#3"], "user#2"),
        ("distance", [0, 8, None], "user#2"),
        ("distance", [0, None, None], "user#2"),
        ("distance", [0, 7, 0], "user#3"),
        ("score", [1.00001e-12, 0.25, 0.5], "user#1"),
        ("score", [1e-12, float("nan"), 0.5], "user#2"),
    ],
)
def test_one_wrong_value_is_found_and_named(column, values, vertex):
    verdict = compare(table(column, values), table(column, RIGHT[column]))
    assert verdict.startswith(f"{column} differs in 1 rows: {vertex} has")


def test_missing_rows_and_columns_are_found():
    expected = table("distance", [0, 7, 7])
    assert compare(expected[:2], expected) == "2 rows, not 3"
    assert compare(expected.take([0, 1, 1]), expected) == "no row for user#3"
    assert "lack id or distance" in compare(expected.drop(["distance"]), expected)


def test_a_difference_outranks_an_unchecked_answer_which_outranks_agreement():
    assert worst(SAME, UNCHECKED, "2 rows, not 3") == "2 rows, not 3"
    assert worst(SAME, UNCHECKED) == UNCHECKED
