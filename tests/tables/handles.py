"""Changes one table as the services do, a transaction at a time, and reads it as plain rows."""

from contextlib import contextmanager
from datetime import timedelta

import pyarrow as pa

from graphmill.catalog.database import update_where
from graphmill.catalog.lookup import get_table
from graphmill.catalog.models import JobRecord, LogEntry, Manifest, RunRecord, utc_now
from graphmill.datatypes import ARROW_TYPES
from graphmill.tables import publishing
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.log import Changes, logged_values
from graphmill.tables.segments import merge_segments, segment_from_rows

GRAPH_ID = 1
USER = End(label="user", key_type="int64")
AGES = Layout(shape="vertices", ends=[USER], columns=[Column(name="age", type="int64")])


def rows_of(snapshot):
    rows = snapshot.scan(0, snapshot.size)
    return list(zip(*(snapshot.column(name, rows).to_pylist() for name in snapshot.fields)))


def add_run(store, id, status, inputs=()):
    details = {"table": "t", "kind": "algorithm", "trigger": "manual", "definition": {}}
    run = RunRecord(id=id, graph_id=GRAPH_ID, lane=id, status=status, **details)
    run.inputs = [table.to_json() for table in inputs]
    with store.catalog.write() as transaction:
        transaction.add(run)


def end_run(store, id):
    with store.catalog.write() as transaction:
        update_where(transaction, RunRecord, RunRecord.id == id, status="succeeded")


def end_grace(store):
    """As if every cursor had been left for long enough."""
    with store.catalog.write() as transaction:
        for model in (Manifest, LogEntry):
            past = utc_now() - timedelta(seconds=1)
            update_where(transaction, model, model.expires_at.isnot(None), expires_at=past)


class Table:
    """Rows are tuples of bare keys and then columns."""

    def __init__(self, store, layout=AGES, name="t"):
        self.store, self.layout, self.name = store, layout, name

    def create(self, result=False):
        with self.store.catalog.write() as transaction:
            job = JobRecord(graph_id=GRAPH_ID, name=self.name, definition={})
            if result:
                transaction.add(job)
                transaction.flush()
            publishing.create_table(transaction, GRAPH_ID, self.name, self.layout, job.id)
        return self

    @contextmanager
    def change(self):
        with self.store.catalog.write() as transaction:
            yield self.store, transaction, get_table(transaction, GRAPH_ID, self.name)

    def snapshot(self, *version):
        return self.store.snapshot("g", self.name, *version)

    def rows(self, *version):
        return sorted(rows_of(self.snapshot(*version)))

    def versions(self):
        with self.change() as (_, transaction, record):
            return [manifest.version for manifest in publishing.kept_versions(transaction, record)]

    def stage(self, rows, owner="import"):
        columns = zip(self.layout.fields, self._arrays(rows))
        chunked = {name: pa.chunked_array([values]) for name, values in columns}
        return self.store.folders.add_segment(owner, segment_from_rows(self.layout, chunked))

    def publish(self, rows, **details):
        segments = [self.stage(rows)]
        with self.change() as place:
            return publishing.publish(*place, "import", segments, **details).version

    def changes(self, rows=(), vertices=(), edges=()):
        logged = zip(*map(logged_values, self._arrays(rows)))
        return Changes(list(map(list, logged)), list(vertices), list(map(list, edges)))

    def write(self, rows=(), vertices=(), edges=()):
        with self.change() as place:
            publishing.append_changes(*place, self.changes(rows, vertices, edges))
            return place[1].tick()

    def freeze(self, version=None):
        with self.change() as place:
            return publishing.freeze(*place, version)

    def restore(self, version):
        with self.change() as place:
            return publishing.restore(*place, version).version

    def merge(self, start=0, stop=None):
        """The names of some neighbouring segments, and of a new one that reads as they do."""
        whole = self.freeze()
        part = whole.copy(update={"segments": whole.segments[start:stop]})
        merged = merge_segments(part.open(self.store.folders), keep_tombstones=start > 0)
        return part.segments, self.store.folders.add_segment("merge", merged)

    def swap(self, old, new):
        with self.change() as (_, transaction, record):
            return publishing.swap_segments(transaction, record, old, new)

    def _arrays(self, rows):
        types = [ARROW_TYPES[end.key_type] for end in self.layout.ends]
        types += [column.arrow_type for column in self.layout.columns]
        return [pa.array([row[i] for row in rows], type) for i, type in enumerate(types)]
