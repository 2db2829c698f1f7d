import os
import time

import pytest

from graphmill.errors import Gone
from graphmill.tables.sweep import sweep
from tests.tables.handles import AGES, Table, add_run, end_grace, end_run, rows_of


@pytest.fixture
def table(store):
    return Table(store).create()


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def push_out(table):
    for age in range(table.store.settings.keep_versions):
        table.publish([(9, age)])


def add_folder(parent, name, idle_seconds=0):
    (parent / name).mkdir()
    (parent / name / "file").touch()
    for path in (parent / name / "file", parent / name):
        os.utime(path, (time.time() - idle_seconds,) * 2)


def test_exactly_the_files_of_kept_versions_stay(table, store):
    table.publish([(1, 1)])
    table.stage([(2, 2)], "crashed")
    push_out(table)
    sweep(store)
    kept = {name for version in table.versions() for name in table.freeze(version).segments}
    assert names_in(store.folders.segments) == kept and len(kept) == 3


def test_an_open_snapshot_outlives_its_files(table, store):
    table.publish([(1, 1)])
    snapshot, (name,) = table.snapshot(), table.freeze().segments
    push_out(table)
    sweep(store)
    assert name not in names_in(store.folders.segments)
    assert rows_of(snapshot) == [("user#1", 1)]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_read_that_races_a_sweep_starts_again(pinned, table, store, other_store, monkeypatch):
    version = table.publish([(1, 1)])

    def sweep_first(name):
        monkeypatch.undo()
        push_out(table)
        sweep(store)
        return other_store.segment(name)

    monkeypatch.setattr(other_store, "segment", sweep_first)
    if pinned:
        with pytest.raises(Gone):
            Table(other_store).rows(version)
    else:
        assert Table(other_store).rows() == [("user#9", 2)]


def test_a_run_keeps_its_inputs_and_its_own_files_until_it_ends(table, store):
    table.write([(1, 1)])
    frozen = table.freeze()
    add_run(store, "r1", "running", [frozen])
    output = table.stage([(2, 2)], "r1")
    add_folder(store.folders.scratch, "r1.1")
    push_out(table)
    sweep(store)
    assert rows_of(frozen.open(store.folders)) == [("user#1", 1)]
    assert output in names_in(store.folders.segments)
    assert names_in(store.folders.scratch) == {"r1.1"}
    end_run(store, "r1")
    sweep(store)
    assert not {output, *frozen.segments} & names_in(store.folders.segments)
    assert not names_in(store.folders.scratch)


def test_a_kept_result_keeps_the_input_that_it_came_from(table, store):
    table.publish([(1, 1)])
    frozen = table.freeze()
    add_run(store, "r1", "succeeded", [frozen])
    Table(store, name="result").create(result=True).publish([], layout=AGES.dict(), run_id="r1")
    push_out(table)
    sweep(store)
    assert rows_of(frozen.open(store.folders)) == [("user#1", 1)]


def test_a_cursor_s_segments_go_only_after_its_grace(table, store, other_store):
    table.publish([(1, 1)])
    table.write([(2, 2)])
    version = table.snapshot().version
    table.swap(*table.merge())
    sweep(store)
    assert Table(other_store).rows(version.number, version.manifest) == table.rows()
    end_grace(store)
    sweep(store)
    assert len(names_in(store.folders.segments)) == 2
    with pytest.raises(Gone):
        table.rows(version.number, version.manifest)


def test_uploads_stay_while_they_arrive_or_wait_and_reports_for_a_month(store):
    add_run(store, "queued", "queued")
    add_run(store, "done", "succeeded")
    add_run(store, "old", "succeeded")
    for name, idle in {"arriving": 0, "abandoned": 7200, "queued": 7200, "done": 0}.items():
        add_folder(store.folders.uploads, name, idle)
    for name, idle in {"done": 7200, "old": 31 * 86400, "deleted": 0}.items():
        add_folder(store.folders.reports, name, idle)
    sweep(store)
    assert names_in(store.folders.uploads) == {"arriving", "queued"}
    assert names_in(store.folders.reports) == {"done"}


def test_a_stray_file_does_not_stop_the_sweep(table, store):
    table.stage([(1, 1)], "crashed")
    for folder in (store.folders.uploads, store.folders.reports, store.folders.scratch):
        (folder / ".DS_Store").touch()
    sweep(store)
    assert not names_in(store.folders.segments)
