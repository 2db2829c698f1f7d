"""Entity lookups and default diff versions, across blocked, restored and evicted versions."""

import pytest

from graphmill.algorithms.tasks import Context, run_task
from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import GraphRecord, JobRecord
from graphmill.errors import Gone, NotFound
from graphmill.query import entities
from graphmill.query.diffs.comparison import Options
from graphmill.query.diffs.reading import Diff, Span
from graphmill.settings import Settings
from graphmill.tables import publishing
from graphmill.tables.layout import Layout
from graphmill.tables.store import Store, find_served
from tests.algorithms.phones import NOW, phone_tables, task
from tests.tables.handles import Table


class Result(Table):
    def run(self, *groups, blocked=None, **parameters):
        with self.change() as (store, transaction, record):
            job = transaction.get(JobRecord, record.job_id)
            previous = find_served(transaction, record) and store.load(transaction, record)
            context = Context(
                NOW, store.folders.scratch, lambda *_: None, previous, job.next_entity_id
            )
            outcome = run_task(task(**parameters), phone_tables(groups), context)
            job.next_entity_id = outcome.next_entity_id or job.next_entity_id
            segments = [store.folders.add_segment("run", outcome.segment)]
            details = {"layout": outcome.layout.dict(), "blocked": blocked}
            return publishing.publish(
                store, transaction, record, "run", segments, **details
            ).version

    def entity(self, id, version=None):
        found = entities.find_entity(self.store, "g", self.name, id, version)
        return found.status, found.successor, found.size, found.traced_from

    def diff(self, start=None, end=None, cursor=None):
        return Diff.open(self.store, "g", self.name, Span(start, end), Options(), cursor)

    def compared(self, start=None, end=None):
        diff = self.diff(start, end)
        return diff.old.version.number, diff.new.version.number


@pytest.fixture
def result(tmp_path):
    store = Store(Settings(data_dir=tmp_path, keep_versions=3))
    migrate(store.catalog)
    with store.catalog.write() as transaction:
        transaction.add(GraphRecord(name="g"))
    return Result(store, Layout(shape="vertices")).create(result=True)


def test_an_id_is_live_merged_or_emptied_as_of_the_version_read(result):
    first = result.run([1], [2, 3], [4])
    result.run([1, 2, 3], [5])
    assert result.entity(1) == ("retired", 2, 3, None)
    assert result.entity(2) == ("live", 2, 3, None)
    assert result.entity(3) == ("retired", None, 0, None)
    assert result.entity(1, first) == ("live", 1, 1, None)
    with pytest.raises(NotFound, match=f"issued after version {first}"):
        result.entity(4, first)
    with pytest.raises(NotFound, match="never had an entity 5"):
        result.entity(5)


def test_a_rolled_back_id_is_traced_while_its_version_is_kept(result):
    first = result.run([1, 2, 3, 4], [5, 6, 7, 8, 9])
    second = result.run([1, 2, 3], [4, 5, 6], [7, 8, 9], [10])
    result.restore(first)
    assert result.entity(3) == ("retired", 2, 5, second)
    assert result.entity(4) == ("retired", None, 0, second)
    result.run([1, 2, 3, 4], [5, 6, 7, 8, 9], [10])
    assert result.entity(4) == ("retired", 5, 1, second)
    result.run([1])
    with pytest.raises(Gone, match="cannot be traced"):
        result.entity(4)


def test_an_id_of_a_blocked_version_is_traced_until_that_is_released(result):
    result.run([1, 2, 3])
    blocked = result.run([1, 2], [3], blocked="too many")
    assert result.entity(2) == ("retired", 1, 3, blocked)
    assert result.entity(2, blocked) == ("live", 2, 1, None)
    result.restore(blocked)
    assert result.entity(2) == ("live", 2, 1, None)


def test_ids_from_before_a_pause_are_traced_even_if_they_had_retired(result):
    result.run([1], [2, 3])
    merged = result.run([1, 2, 3])
    result.run([1, 2, 3], stableIds=False)
    with pytest.raises(entities.NoStableIds, match="stableIds"):
        result.entity(1)
    result.run([1, 2, 3])
    assert result.entity(1) == result.entity(2) == ("retired", 3, 3, merged)


def test_a_large_entity_is_traced_by_members_from_all_over_it(result):
    size = 3 * entities.MAX_TRACED
    first = result.run(range(size // 3 + 9), range(size // 3 + 9, size))
    result.run([-1])
    whole = result.run(range(size))
    result.restore(first)
    assert result.entity(4) == ("retired", 2, size - size // 3 - 9, whole)


def test_a_diff_passes_over_blocked_versions_unless_they_are_named(result):
    first = result.run([1])
    with pytest.raises(NotFound, match=f"no published version before {first}"):
        result.diff()
    blocked = result.run([2], blocked="too few")
    second = result.run([3])
    assert result.compared() == (first, second)
    assert result.compared(end=blocked) == (first, blocked)
    assert result.compared(start=blocked) == (blocked, second)


def test_a_cursor_stays_on_its_versions_until_one_is_evicted(result):
    result.run([1])
    result.run([1], [2], [3])
    cursor = result.diff().page([], 1)[1]
    result.run([9])
    assert [change["id"] for change in result.diff(cursor=cursor).page([], 5)[0]] == ["user#3"]
    result.run([9])
    with pytest.raises(Gone):
        result.diff(cursor=cursor)
