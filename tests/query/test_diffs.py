"""Diffs against plain Python, on random pairs of versions."""

import csv
import io
import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date, datetime, timezone
from itertools import count

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphmill.errors import Invalid
from graphmill.query import pages
from graphmill.query.diffs import recent
from graphmill.query.diffs.comparison import Options
from graphmill.query.diffs.reading import Diff
from graphmill.storage.building import build_segment, number_ends
from graphmill.storage.segment import Tombstones
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.snapshot import Snapshot, Version

NOW = datetime(2022, 6, 1, tzinfo=timezone.utc)
FAR = 2**63 - 1
VALUES = {
    "double": [None, math.nan, math.inf, 0.0, -0.0, 1.0, 2.5, 2.0**53],
    "int64": [None, 0, 1, 300, -(2**63), 2**53, 2**53 + 1],
    "string": [None, "", "1", "a,b"],
    "bool": [None, True, False],
    "date": [None, date(2022, 1, 1), date(1960, 1, 1)],
    "timestamp": [None, NOW, NOW.replace(microsecond=1)],
}
numbers = count(1)


class CacheOwner:
    """Comparisons are kept per store, and need nothing else of it."""


def snapshot(layout, segments):
    number = next(numbers)
    return Snapshot("t", layout, Version(number, NOW, number), segments)


def layout_of(shape, columns, key_type="int64", **rest):
    ends = [End(label="user", key_type=key_type)] * (1 if shape == "vertices" else 2)
    columns = [Column(name=name, type=type) for name, type in columns.items()]
    return Layout(shape=shape, ends=ends, columns=columns, **rest)


def segment_of(layout, rows):
    """Each row is a tuple: its integer keys, and then its columns."""
    data = {}
    for at, (name, column) in enumerate(layout.fields.items()):
        values = pa.chunked_array([[row[at] for row in rows]], _stored(column))
        text = column.type == "id" and layout.ends[0].key_type == "string"
        data[name] = values.cast(pa.large_string()) if text else values
    return segment_from_rows(layout, data)


def _stored(column):
    return pa.int64() if column.type == "id" else column.arrow_type


def table_of(layout, rows):
    return snapshot(layout, [segment_of(layout, rows)])


def random_segments(rng, layout, how_many):
    reach, segments = 60 if layout.shape == "vertices" else 5, []
    for _ in range(how_many):
        rows = [
            [rng.randrange(-2, reach) for _ in layout.id_fields]
            + [rng.choice(VALUES[column.type]) for column in layout.columns]
            for _ in range(rng.choice([1, 30, 150]))
        ]
        gone = pa.array([f"user#{rng.randrange(reach)}"], pa.large_string())
        segments.append(replace(segment_of(layout, rows), deleted=Tombstones(gone)))
    return segments


def random_versions(rng):
    shape = rng.choice(["vertices", "edges"])
    options = {"unique": rng.random() < 0.2}

    def random_layout():
        names = rng.sample("abc", rng.randrange(3))
        columns = {name: rng.choice([*VALUES, "int64", "double"]) for name in names}
        return layout_of(shape, columns, rng.choice(["int64", "int64", "string"]), **options)

    layout = random_layout()
    other = rng.choice([layout, layout, random_layout()])
    shared = random_segments(rng, layout, rng.randrange(3) * (other is layout))
    return (
        snapshot(each, shared + random_segments(rng, each, rng.randrange(3)))
        for each in (layout, other)
    )


def diff_of(old, new, **options):
    return Diff(CacheOwner(), old, new, Options(**options))


def arrow_rows(pieces):
    return pa.ipc.open_stream(b"".join(pieces)).read_all().to_pylist()


def frozen(row):
    """A row that is equal to another exactly when a diff must call it the same."""
    marked = {n: "NaN!" if v != v else (str(v),) if type(v) is bool else v for n, v in row.items()}
    return frozenset((name, value) for name, value in marked.items() if value is not None)


def contents(table):
    return Counter(map(frozen, arrow_rows(pages.export(table, pages.Criteria(), "arrow"))))


def side_of(change, prefix):
    ids = {name: change[name] for name in ("id", "src", "dst") if name in change}
    return frozen(ids | {n[4:]: v for n, v in change.items() if n.startswith(prefix)})


@pytest.mark.parametrize("seed", range(300))
def test_the_old_version_plus_the_diff_is_the_new_one_and_no_change_is_needless(seed):
    old, new = random_versions(random.Random(seed))
    diff, before, after = diff_of(old, new), contents(old), contents(new)
    changes = arrow_rows(diff.export([], "arrow"))

    taken = Counter(side_of(c, "old_") for c in changes if c["change"] != "added")
    put = Counter(side_of(c, "new_") for c in changes if c["change"] != "removed")
    assert (taken, put) == (before - after, after - before)
    kinds = defaultdict(set)
    for change in changes:
        kinds[tuple(change[name] for name in old.layout.id_fields)].add(change["change"])
    assert not any({"added", "removed"} <= found for found in kinds.values())
    summary = diff.summary(10)
    counted = Counter(added=summary.added, removed=summary.removed, changed=summary.changed)
    assert counted == Counter(change["change"] for change in changes)
    assert summary.unchanged == sum((before & after).values())


def test_changes_come_in_id_order_from_a_table_large_enough_for_several_threads():
    layout, size = layout_of("vertices", {"n": "int64"}), 600_000
    old = table_of(layout, [(key, 0) for key in range(size)])
    new = table_of(layout, [(key, int(key % 1000 == 0)) for key in range(1, size + 1)])
    found = [(c["change"], c["id"]) for c in arrow_rows(diff_of(old, new).export([], "arrow"))]
    changed = [("changed", f"user#{key}") for key in range(1000, size, 1000)]
    assert found == [("removed", "user#0"), *changed, ("added", f"user#{size}")]


def test_an_undirected_edge_turned_round_has_not_changed():
    for directed, expected in ((False, (0, 0)), (True, (1, 1))):
        layout = layout_of("edges", {"w": "int64"}, directed=directed)
        old, new = table_of(layout, [(1, 2, 5)]), table_of(layout, [(2, 1, 5)])
        summary = diff_of(old, new).summary(0)
        assert (summary.added, summary.removed) == expected


def test_a_change_of_shape_removes_and_adds_every_row():
    old = table_of(layout_of("vertices", {}), [(1,)])
    new = table_of(layout_of("edges", {}), [(0, 1)])
    assert diff_of(old, new).page([], 10)[0] == [
        {"change": "removed", "src": None, "dst": None, "id": "user#1"},
        {"change": "added", "src": "user#0", "dst": "user#1", "id": None},
    ]


def test_movers_rank_by_absolute_change_among_those_past_the_tolerance():
    layout = layout_of("vertices", {"score": "double", "entity_id": "int64"})
    scores = [(1000, 1050), (10, 4), (1, 9), (0, 0.5), (None, 99), (math.inf, 1), (5, 5)]
    old = table_of(layout, [(i, pair[0], 1000) for i, pair in enumerate(scores)])
    new = table_of(layout, [(i, pair[1], 1000 + (i == 6)) for i, pair in enumerate(scores)])

    summary = diff_of(old, new, tolerance=0.1).summary(2)
    assert {name: c.changed for name, c in summary.columns.items()} == {"score": 5, "entity_id": 1}
    assert (summary.changed, list(summary.movers)) == (6, ["score"])
    assert summary.movers["score"].dict() == {
        "rose": 2,
        "fell": 1,
        "largest": [
            {"id": "user#2", "old": 1, "new": 9, "delta": 8, "relative": 8},
            {"id": "user#1", "old": 10, "new": 4, "delta": -6, "relative": -0.6},
        ],
    }
    assert diff_of(old, new).summary(1).movers["score"].largest[0]["id"] == "user#0"


def test_large_integers_move_exactly():
    layout = layout_of("vertices", {"n": "int64"})
    old = table_of(layout, [(1, 2**62), (2, FAR)])
    new = table_of(layout, [(1, 2**62 + 1), (2, -FAR)])
    movers = diff_of(old, new).summary(5).movers["n"]
    assert (movers.rose, movers.fell) == (1, 1)
    assert orjson.loads(orjson.dumps([m["delta"] for m in movers.largest])) == [-(2.0**64), 1]


def test_only_the_columns_asked_for_are_compared():
    layout = layout_of("vertices", {"a": "int64", "b": "int64"})
    old, new = table_of(layout, [(1, 0, 0), (2, 0, 0)]), table_of(layout, [(1, 7, 0), (2, 7, 7)])
    assert diff_of(old, new, columns=("b",)).page([], 10)[0] == [
        {"change": "changed", "id": "user#2", "old_b": 0, "new_b": 7}
    ]
    with pytest.raises(Invalid, match="'bb'. Did you mean 'b'"):
        diff_of(old, new, columns=("bb",)).summary(0)


@pytest.mark.parametrize("type", ["int64", "double"])
def test_unreachable_is_spelled_as_in_an_export_and_is_no_mover(type):
    def distances(type, values):
        column = Column(name="distance", type=type, unreachable=True)
        layout = layout_of("vertices", {}).copy(update={"columns": (column,)})
        rows = [
            (key, value if type == "int64" else float(value)) for key, value in enumerate(values)
        ]
        return table_of(layout, rows)

    diff = diff_of(distances("int64", [FAR, FAR, 3]), distances(type, [FAR, 2, FAR, FAR]))

    def pairs(rows):
        return [(row["old_distance"], row["new_distance"]) for row in rows]

    def exported(format):
        return b"".join(diff.export([], format))

    spelled = [(FAR, 2), (3, FAR), (None, FAR)]
    assert pairs(diff.page([], 10)[0]) == spelled
    assert pairs(map(orjson.loads, exported("jsonl").splitlines())) == spelled
    cells = pairs(csv.DictReader(io.StringIO(exported("csv").decode())))
    two = "2" if type == "int64" else "2.0"
    assert cells == [(str(FAR), two), ("3", str(FAR)), ("", str(FAR))]
    parquet = pq.read_table(io.BytesIO(exported("parquet"))).to_pylist()
    assert pairs(parquet) == [(None, 2), (3, None), (None, None)]
    assert diff.summary(10).movers["distance"].largest == []


def grouping(groups):
    """A result that puts each key in the group named by its lowest member."""
    keys, (ends,) = number_ends([("user", pa.chunked_array([sum(groups, [])], pa.int64()))])
    names = [keys.position_of(f"user#{min(group)}") for group in groups for _ in group]
    columns = {"team_id": pa.chunked_array([names], pa.uint32())}
    layout = Layout(shape="vertices", columns=[Column(name="team_id", type="id", indexed=True)])
    return snapshot(layout, [build_segment(keys, [ends], columns, ["team_id"], False)])


@pytest.mark.parametrize("seed", range(30))
def test_merges_and_splits_are_the_groups_that_overlap_several(seed):
    rng = random.Random(seed)

    def random_groups():
        groups, how_many = defaultdict(list), rng.choice([1, 5, 40])
        for key in rng.sample(range(70), 60):
            groups[rng.randrange(how_many)].append(key)
        return sorted(groups.values(), key=min)

    def expected(wholes, others):
        found = []
        for whole in sorted(wholes, key=len, reverse=True):
            parts = [{"id": f"user#{min(o)}", "members": len({*o} & {*whole})} for o in others]
            parts = sorted((p for p in parts if p["members"]), key=lambda p: -p["members"])
            if len(parts) > 1:
                named = {"id": f"user#{min(whole)}", "size": len(whole)}
                found.append(named | {"part_count": len(parts), "parts": parts[:10]})
        return {"count": len(found), "largest": found[:3]}

    old, new = random_groups(), random_groups()
    summary = diff_of(grouping(old), grouping(new)).summary(3)
    assert summary.groups["team_id"] == {"merges": expected(new, old), "splits": expected(old, new)}
    before, after = ({key: min(g) for g in groups for key in g} for groups in (old, new))
    assert summary.changed == sum(before[key] != after[key] for key in before.keys() & after)


def test_the_last_few_comparisons_are_kept_for_paging():
    store, table = CacheOwner(), table_of(layout_of("vertices", {}), [(1,)])

    def comparison(tolerance):
        return recent.recent_comparison(store, table, table, Options(tolerance))

    first, second, *_ = map(comparison, range(4))
    assert comparison(0) is first
    comparison(4)
    assert comparison(0) is first
    assert comparison(1) is not second
