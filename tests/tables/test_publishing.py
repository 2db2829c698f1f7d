from concurrent.futures import ThreadPoolExecutor
from math import isnan

import pytest

from graphmill.errors import Gone, NotFound, NotReady
from graphmill.tables import log
from graphmill.tables.compaction import segments_to_merge
from graphmill.tables.layout import Column
from graphmill.tables.publishing import append_changes, create_table, fold_log, publish
from tests.tables.handles import AGES, GRAPH_ID, Table, rows_of


@pytest.fixture
def table(store):
    return Table(store).create()


def test_only_the_newest_versions_are_kept(table):
    versions = [table.publish([(1, age)]) for age in range(5)]
    assert table.versions() == versions[:1:-1]
    assert table.rows(versions[2]) == [("user#1", 2)]
    with pytest.raises(Gone, match=f"Version {versions[1]} "):
        table.rows(versions[1])
    with pytest.raises(NotFound, match="no version 999"):
        table.rows(999)


def test_small_writes_never_push_out_an_import(table, monkeypatch):
    monkeypatch.setattr(log, "MAX_CHANGES", 2)
    imported = table.publish([(1, 1)])
    written = [table.write([(key, key)]) for key in range(2, 12)]
    assert table.versions() == [written[-1], imported]
    assert len(table.snapshot().segments) == 6


def test_a_replace_can_be_undone_with_the_writes_that_came_before_it(table):
    table.publish([(1, 1)])
    before = table.write([(2, 2)])
    table.publish([(3, 3)])
    assert table.restore(before) > before
    assert table.rows() == [("user#1", 1), ("user#2", 2)]


def test_a_version_in_the_middle_of_the_log_can_be_frozen(table):
    version = table.write([(1, 1)])
    table.write([(2, 2)])
    frozen = table.freeze(version).open(table.store.folders)
    assert (rows_of(frozen), frozen.version) == ([("user#1", 1)], table.snapshot(version).version)


def test_a_result_is_not_ready_until_a_version_is_released(store):
    result = Table(store).create(result=True)
    blocked = result.publish([(1, 1)], layout=AGES.dict(), blocked="too small")
    with pytest.raises(NotReady):
        result.rows()
    result.restore(blocked)
    assert result.rows() == [("user#1", 1)]


def test_blocked_versions_never_push_out_the_served_one(store):
    result = Table(store).create(result=True)
    served = result.publish([(1, 0)], layout=AGES.dict())
    blocked = [result.publish([(1, 9)], layout=AGES.dict(), blocked="odd") for _ in range(5)]
    assert result.versions() == [*blocked[:1:-1], served]
    assert result.rows() == [("user#1", 0)]


def test_a_cursor_keeps_its_row_numbers_through_a_fold_and_a_compaction(table):
    table.publish([(5, 5), (7, 7)])
    table.write([(1, 1), (5, 6)])
    first = table.snapshot()
    assert table.swap(*table.merge())
    again = table.snapshot(first.version.number, first.version.manifest)
    assert rows_of(again) == rows_of(first) != rows_of(table.snapshot())


def test_of_two_merges_of_the_same_segments_only_the_first_is_served(table, other_store):
    for key in range(3):
        table.publish([(key, key)], append=True)
    rival = Table(other_store)
    ours, theirs = table.merge(0, 2), rival.merge(1, 3)
    rival.write([(9, 9)], ["user#0"])
    assert (table.swap(*ours), rival.swap(*theirs), table.swap(*ours)) == (True, False, False)
    assert table.rows() == rival.rows() == [("user#1", 1), ("user#2", 2), ("user#9", 9)]


def test_a_merge_cannot_bring_back_what_a_replace_removed(table, other_store):
    table.publish([(1, 1)])
    merged = table.merge()
    Table(other_store).publish([(2, 2)])
    assert not table.swap(*merged)
    assert table.rows() == [("user#2", 2)]


def test_concurrent_writers_lose_nothing_and_read_their_own_writes(table, other_store, monkeypatch):
    monkeypatch.setattr(log, "MAX_CHANGES", 7)
    handles = [table, Table(other_store)]

    def add(key):
        (handles[key % 2].write if key % 5 else append)([(key, key)])
        assert (f"user#{key}", key) in handles[key % 3 % 2].rows()

    def append(rows):
        table.publish(rows, append=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(60)))
    assert table.rows() == sorted((f"user#{key}", key) for key in range(60))


def test_a_write_that_rolls_back_is_never_read(table, other_store):
    with pytest.raises(ZeroDivisionError), table.change() as place:
        append_changes(*place, table.changes([(1, 1)]))
        fold_log(*place)
        raise ZeroDivisionError
    Table(other_store).write([(2, 2)])
    assert table.rows() == [("user#2", 2)]


@pytest.mark.parametrize("first", ["create", "publish", "write"])
def test_a_write_that_could_not_be_ordered_is_refused_rather_than_lost(first, table):
    with pytest.raises(RuntimeError, match="already changed"), table.change() as place:
        store, transaction, record = place
        if first == "create":
            record = create_table(transaction, GRAPH_ID, "new", AGES)
        elif first == "publish":
            publish(*place, "import", [])
        else:
            append_changes(*place, table.changes([(1, 1)]))
        append_changes(store, transaction, record, table.changes([(2, 2)]))


def test_the_log_keeps_values_that_json_lacks(store):
    layout = AGES.copy(update={"columns": (Column(name="score", type="double"),)})
    table = Table(store, layout).create()
    table.write([(1, float("nan")), (2, float("inf")), (3, None)])
    (_, nan), *rest = table.rows()
    assert isnan(nan) and rest == [("user#2", float("inf")), ("user#3", None)]


def test_stored_rows_follow_a_wider_layout_before_and_after_a_merge(table):
    table.publish([(1, 9), (2, 10)])
    age = Column(name="age", type="string", indexed=True)
    city = Column(name="city", type="string", backfill="Oslo")
    table.layout = AGES.copy(update={"columns": (age, city)})
    with table.change() as (_, transaction, record):
        record.layout = table.layout.dict()
        transaction.tick()
    table.write([(3, "9", None)])
    for _ in range(2):
        assert table.rows() == [
            ("user#1", "9", "Oslo"),
            ("user#2", "10", "Oslo"),
            ("user#3", "9", None),
        ]
        assert table.snapshot().matching("age", "9").tolist() == [0, 2]
        assert table.swap(*table.merge())


@pytest.mark.parametrize(
    "sizes, segment_mb, count",
    [
        ([10] * 3, 100, 0),
        ([10] * 6, 100, 6),
        ([100_000, *[10] * 4], 100, 4),
        ([100_000, *[20_000] * 4], 100, 5),
        ([100_000, *[20_000] * 4], 3, 4),
    ],
)
def test_small_segments_merge_and_a_large_one_waits_for_its_like(table, sizes, segment_mb, count):
    names = {size: table.stage([(key, 0) for key in range(size)]) for size in set(sizes)}
    segments = [table.store.segment(names[size]) for size in sizes]
    assert segments_to_merge(segments, segment_mb) == count
