"""The selection engine against plain Python, on random tables of several segments."""

import random
from dataclasses import replace
from datetime import datetime, timezone

import orjson
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.query.cursors import Cursor
from graphmill.query.limits import Deadline, OverLimit
from graphmill.query.pages import Criteria, Reading
from graphmill.query.points import find_row, lookup_edges_json, lookup_json
from graphmill.storage.segment import Tombstones
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.snapshot import Snapshot, Version

NOW = datetime(2022, 6, 1, tzinfo=timezone.utc)
USER = End(label="user", key_type="int64")
FILTERS = {
    None: lambda r: True,
    "score > 0.5": lambda r: r["score"] is not None and r["score"] > 0.5,
    "score <= 1 AND age >= 3": lambda r: r["score"] is not None and r["score"] <= 1 <= r["age"] - 2,
    "age BETWEEN 2 AND 3.5": lambda r: 2 <= r["age"] <= 3.5,
    "age > 4 AND age < 2": lambda r: False,
    "city IN ('a', 'c') OR age = 1": lambda r: r["city"] in ("a", "c") or r["age"] == 1,
    "city IS NULL": lambda r: r["city"] is None,
    "city < 'c' AND age != 2": lambda r: r["city"] in ("a", "b") and r["age"] != 2,
}


def random_table(rng, shape, directed=True):
    """A snapshot, and the rows that a reader must see in it."""
    indexed = rng.random() < 0.7
    types = {"score": "double", "age": "int64", "city": "string"}
    columns = [Column(name=name, type=type, indexed=indexed) for name, type in types.items()]
    ends = (USER,) if shape == "vertices" else (USER, USER)
    layout = Layout(shape=shape, ends=ends, columns=columns, directed=directed)
    segments, live, reach = [], [], 900 if shape == "vertices" else 25
    for _ in range(rng.choice([1, 1, 2, 4])):
        gone = [f"user#{rng.randrange(-5, reach)}" for _ in range(reach // 10 * bool(segments))]
        live = [row for row in live if not {row[f] for f in layout.id_fields} & set(gone)]
        new = [
            {field: rng.randrange(-5, reach) for field in layout.id_fields}
            | {"score": rng.choice([None, 0.5, 1.0, rng.random() * 2]), "age": rng.randrange(7)}
            | {"city": rng.choice([None, *"abcd"])}
            for _ in range(rng.choice([3, 90, 700]))
        ]
        kinds = layout.arrow_types | dict.fromkeys(layout.id_fields, pa.int64())
        data = {f: pa.chunked_array([[row[f] for row in new]], t) for f, t in kinds.items()}
        deleted = Tombstones(pa.array(gone, pa.large_string()))
        segments.append(replace(segment_from_rows(layout, data), deleted=deleted))
        live += [r | {f: f"user#{r[f]}" for f in layout.id_fields} | {"label": "t"} for r in new]
        if shape == "vertices":
            live = list({row["id"]: row for row in live}.values())
    return Snapshot("t", layout, Version(1, NOW, 1), segments), live


def in_order(rows, fields):
    for field in reversed(fields):
        name = field.lstrip("-")
        key = (lambda v: int(v[5:])) if name in ("id", "src", "dst") else (lambda v: v)
        present = [row for row in rows if row[name] is not None]
        present.sort(key=lambda row: key(row[name]), reverse=field != name)  # noqa: B023
        rows = present + [row for row in rows if row[name] is None]
    return rows


def starting_at(id, edges, directed):
    turned = [e | {"src": id, "dst": e["src"]} for e in edges if e["dst"] == id != e["src"]]
    return [edge for edge in edges if edge["src"] == id] + ([] if directed else turned)


def every_page(table, criteria, limit):
    rows, cursor = [], None
    while True:
        page = Reading("g", table, cursor, Deadline()).page(criteria, limit)
        rows += page.data
        if page.next_cursor is None:
            return rows
        assert len(page.data) == limit
        cursor = Cursor.decode(page.next_cursor)


def shown(rows, fields):
    return [[row[field.lstrip("-")] for field in fields] for row in rows]


def bag(rows):
    return sorted(repr(sorted(row.items())) for row in rows)


@pytest.mark.parametrize("seed", range(30))
def test_pages_hold_the_matching_rows_in_order(seed):
    rng = random.Random(seed)
    table, live = random_table(rng, ["vertices", "edges"][seed % 2], directed=seed % 4 != 3)
    ids = table.layout.id_fields
    for _ in range(12):
        filter, rows, match = rng.choice(list(FILTERS)), live, []
        if rng.random() < 0.5:
            field = rng.choice([ids[0], "age", "city", *ids[1:] * table.layout.directed])
            value = rng.choice(live)[field] or 0
            match = [f"{field}:{value}"]
            if field == "src":
                rows = starting_at(value, rows, table.layout.directed)
            rows = [row for row in rows if row[field] == value]
        order = [
            rng.choice(["", "-"]) + f for f in rng.sample(list(table.fields), rng.randrange(3))
        ]
        wanted = in_order([row for row in rows if FILTERS[filter](row)], [*order, *ids])
        criteria = Criteria(match, filter, ",".join(order))
        found = every_page(table, criteria, rng.choice([len(wanted) // 12 + 1, 1000]))
        assert bag(found) == bag(wanted), criteria
        if order:
            assert shown(found, [*order, *ids]) == shown(wanted, [*order, *ids]), criteria


@pytest.mark.parametrize("seed", range(6))
def test_lookups_give_each_live_row_or_none(seed):
    table, live = random_table(random.Random(seed), "vertices")
    by_id, keys = {row["id"]: row for row in live}, range(-9, 300)
    wanted = [by_id.get(f"user#{key}") for key in keys]
    assert orjson.loads(lookup_json(table, list(keys)))["data"] == wanted
    assert [find_row(table, f"user#{key}") for key in keys] == wanted


@pytest.mark.parametrize("seed", range(8))
def test_edge_lookups_give_the_best_out_edges_and_name_those_cut_short(seed):
    directed = seed % 2 == 0
    table, live = random_table(random.Random(seed), "edges", directed)
    ids = [f"user#{key}" for key in [*range(-7, 27), 3]]
    answer = orjson.loads(lookup_edges_json(table, ids, 4, Deadline()))
    for id, found in zip(ids, answer["data"], strict=True):
        edges = in_order(starting_at(id, live, directed), ["-score", "dst"])
        if any(id in (edge["src"], edge["dst"]) for edge in live):
            assert shown(found, ["src", "dst", "score"]) == shown(
                edges[:4], ["src", "dst", "score"]
            )
        else:
            assert found is None
        assert (id in answer["truncated"]) == (len(edges) > 4)


def test_a_scan_stops_at_its_deadline():
    table, _ = random_table(random.Random(0), "vertices")
    with pytest.raises(OverLimit, match="GRAPHMILL_QUERY_TIME_LIMIT_MS"):
        Reading("g", table, None, Deadline(-1)).page(Criteria(filter="age % 2 = 0"), 10)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.text('ab"\\,]#é\n', min_size=1), st.none() | st.text('x"\\,]\0 ')))
def test_lookups_keep_any_text_as_it_is(notes):
    ends, columns = [End(label="p", key_type="string")], [Column(name='a"b', type="string")]
    layout = Layout(shape="vertices", ends=ends, columns=columns)
    data = {"id": list(notes), 'a"b': list(notes.values())}
    segment = segment_from_rows(
        layout, {name: pa.chunked_array([data[name]], pa.large_string()) for name in data}
    )
    table = Snapshot("t", layout, Version(1, NOW, 1), [segment])
    wanted = [{"id": f"p#{key}", "label": "t", 'a"b': note} for key, note in notes.items()]
    ids = [row["id"] for row in wanted]
    assert orjson.loads(lookup_json(table, ids))["data"] == wanted
    assert orjson.loads(lookup_json(table, ["z", *ids, "z"]))["data"] == [None, *wanted, None]
