from datetime import timedelta

import numpy as np
import pytest

from graphmill.errors import Invalid
from graphmill.projection.building import project
from graphmill.projection.scope import resolve
from graphmill.projection.selection import Selection
from graphmill.tables.layout import Column, Layout
from tests.algorithms.graphs import NOW, layout, links, run, segment, snapshot, table


def projected(tables, now=NOW, vertex_filter=(), **edge_set):
    selection = Selection(edge_sets=[{"label": "e", **edge_set}], vertex_filter=dict(vertex_filter))
    layouts = {name: each.layout for name, each in tables.items()}
    return project(resolve(selection, layouts, now), tables)


def keys(graph, positions=None):
    positions = np.arange(graph.vertex_count) if positions is None else positions
    return [id.partition("#")[2] for id in graph.keys.ids(positions).to_pylist()]


def arcs(graph, view="outgoing"):
    lists = getattr(graph, view)
    return sorted(a + b for a, b in zip(keys(graph, lists.owners()), keys(graph, lists.neighbors)))


def test_one_whole_segment_is_not_copied():
    tables = links(["ab", "bc"])
    graph, stored = projected(tables), tables["e"].segments[0].edges
    assert graph.outgoing.neighbors is stored.outgoing.neighbors
    assert graph.incoming.neighbors is stored.incoming.neighbors


@pytest.mark.parametrize(
    "direction, expected",
    [("natural", ["aa", "ab"]), ("reverse", ["aa", "ba"]), ("undirected", ["aa", "ab", "ba"])],
)
def test_direction_turns_or_doubles_edges_but_a_loop_counts_once(direction, expected):
    graph = projected(links(["aa", "ab"]), direction=direction)
    assert arcs(graph) == expected
    assert arcs(graph, "incoming") == sorted(arc[::-1] for arc in expected)


def test_a_vertex_without_a_row_goes_with_its_last_edge():
    tables = links(["ab", "cd"]) | table("v", layout("v"), [("d",), ("z",)])
    assert keys(projected(tables, filter="src != 'v#c' OR dst = 'v#b'")) == ["a", "b", "d", "z"]


def test_a_rolling_window_drops_its_oldest_day():
    rows = [("a", "b", NOW - timedelta(days=29.5)), ("b", "c", NOW)]
    tables, recent = links(rows, at="timestamp"), "at > now() - interval '30' day"
    assert arcs(projected(tables, filter=recent)) == ["ab", "bc"]
    assert arcs(projected(tables, NOW + timedelta(days=1), filter=recent)) == ["bc"]


def test_a_vertex_filter_reads_other_results_and_sees_null_where_there_is_no_row():
    tables = links(["ab", "bc", "cd", "de"]) | {"groups": run(links(["ab", "cc"]), "wcc").table}
    condition = {"v": "groups.component_id = 'v#a' OR groups.component_size IS NULL"}
    assert arcs(projected(tables, vertex_filter=condition)) == ["ab", "de"]


def test_a_result_with_two_ends_serves_as_an_edge_set():
    stored = links([("a", "b", 0.5), ("b", "c", 2.0)], score="double")["e"]
    shape = Layout(shape="edges", columns=stored.layout.columns)
    tables = {"e": snapshot("e", shape, *stored.segments)} | table("v", layout("v"), [("z",)])
    assert projected(tables, weight="score").outgoing.weights.tolist() == [0.5, 2.0]
    result = run(tables, "wcc", vertex_filter={"v": "id != 'v#c'"})
    assert result["component_id"] == {"v#a": "v#a", "v#b": "v#a"}


def test_a_newer_edge_of_a_unique_table_replaces_the_older():
    shape = layout("v", "v", unique=True, w="int64")
    parts = segment(shape, [("a", "b", -1), ("b", "c", 2)]), segment(shape, [("a", "b", 70_000)])
    graph = projected({"e": snapshot("e", shape, *parts)}, weight="w")
    assert graph.outgoing.weights.tolist() == [70_000, 2]


@pytest.mark.parametrize(
    "type, bad, message",
    [
        ("int64", -5, "2 negative values in 'w', such as -5 on v#c → v#b"),
        ("int64", None, "2 null values in 'w', such as null on v#c → v#b. Set its default_weight"),
        ("double", -0.5, "2 negative values in 'w', such as -0.5 on"),
        ("double", float("nan"), "2 NaN values"),
        ("double", float("inf"), "2 infinite values"),
    ],
)
def test_an_unusable_weight_fails_with_a_count_and_an_example_unless_filtered(type, bad, message):
    shape = layout("v", "v", w=type)
    first = segment(shape, [("a", "b", 1), ("a", "c", 0), ("c", "b", bad)])
    tables = {"e": snapshot("e", shape, first, segment(shape, [("c", "d", bad)]))}
    with pytest.raises(Invalid, match=f"Edge set 'e' has {message}"):
        projected(tables, weight="w")
    assert projected(tables, weight="w", filter="src = 'v#a'").outgoing.weights.tolist() == [1, 0]


@pytest.mark.parametrize("backfill, expected", [(4, 4), (None, 0.25)])
def test_rows_older_than_the_weight_column_take_its_backfill_or_the_default(backfill, expected):
    old = links(["ab"])["e"]
    shape = old.layout.copy(
        update={"columns": (Column(name="w", type="int64", backfill=backfill),)}
    )
    graph = projected({"e": snapshot("e", shape, *old.segments)}, weight="w", default_weight=0.25)
    assert graph.outgoing.weights.tolist() == [expected]


def test_a_filter_that_fails_on_a_row_is_named_but_never_sees_a_deleted_row():
    shape, condition = layout("v", "v", n="string"), "cast(n AS int64) > 0"
    first = segment(shape, [("a", "b", "1"), ("b", "c", "one")])
    with pytest.raises(Invalid, match="In the filter of edge set 'e': .*'one'"):
        projected({"e": snapshot("e", shape, first)}, filter=condition)
    mended = snapshot("e", shape, first, segment(shape, [], vertices=["v#c"]))
    assert arcs(projected({"e": mended}, filter=condition)) == ["ab"]
