"""Fills a store's tables directly, so that a test of reading can have any result that it likes."""

import uuid
from datetime import date
from functools import cache

import numpy as np
import pyarrow as pa

from graphmill.access.keys import Principal
from graphmill.catalog.lookup import find_table, get_graph, tables_of
from graphmill.catalog.models import GraphRecord, JobRecord
from graphmill.query.dialect.answers import answer_query
from graphmill.settings import Settings
from graphmill.storage.building import build_segment, number_ends
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.log import Changes
from graphmill.tables.publishing import append_changes, create_table, fold_log, publish
from graphmill.tables.store import Store

USER = ("user", "int64")
FAR = 2**63 - 1
_TYPES = {int: "int64", float: "double", str: "string", bool: "bool"}


class StoredGraph:
    def __init__(self, store):
        self.store, self.name = store, f"g_{uuid.uuid4().hex[:12]}"
        with store.catalog.write() as transaction:
            transaction.add(GraphRecord(name=self.name))

    def declare(self, name, ends, columns, **options):
        """`ends` has each end's label and key type, and `columns` each one's type or details."""
        layout = Layout(
            shape="vertices" if len(ends) == 1 else "edges",
            ends=[End(label=label, key_type=key_type) for label, key_type in ends],
            columns=[
                Column(name=name, **({"type": spec} if isinstance(spec, str) else spec))
                for name, spec in columns.items()
            ],
            **options,
        )
        with self.store.catalog.write() as transaction:
            create_table(transaction, get_graph(transaction, self.name).id, name, layout)

    def write(self, deleted=(), **rows):
        """Delete vertices, and then add to each named table its rows: keys and then columns."""
        with self.store.catalog.write() as transaction:
            for name, table in self._own_tables(transaction).items():
                if changes := Changes(list(map(list, rows.get(name, []))), list(deleted)):
                    append_changes(self.store, transaction, table, changes)

    def fold(self):
        with self.store.catalog.write() as transaction:
            for table in self._own_tables(transaction).values():
                fold_log(self.store, transaction, table)

    def publish(self, name, columns, integer_labels=("user",)):
        """A new version of a result, or with no rows at all, one that has never been run.

        Columns that are named as ids are, and `distance` can be unreachable.
        """
        ends = [field for field in ("id", "src", "dst") if field in columns]
        layout = Layout(
            shape="vertices" if "id" in columns else "edges",
            columns=[_column(field, columns[field]) for field in columns if field not in ends],
        )
        with self.store.catalog.write() as transaction:
            graph_id = get_graph(transaction, self.name).id
            table = find_table(transaction, graph_id, name)
            if table is None:
                transaction.add(job := JobRecord(graph_id=graph_id, name=name, definition={}))
                transaction.flush()
                table = create_table(transaction, graph_id, name, layout, job.id)
            if columns[ends[0]] is None:
                return None
            segment = _segment(layout, columns, integer_labels)
            stored = [self.store.folders.add_segment("test", segment)]
            details = {"layout": layout.dict()}
            return publish(self.store, transaction, table, "run", stored, **details).version

    def answer(self, steps, **options):
        reader = Principal("test", "reader")
        return answer_query(self.store, reader, f'g("{self.name}").{steps}', **options)

    def ask(self, steps, limit=10_000, bindings=None):
        """Every page of a query's answer."""
        items, cursor = [], None
        while True:
            answer = self.answer(steps, bindings=bindings, limit=limit, cursor=cursor)
            items += answer.data
            assert answer.truncated == (answer.next_cursor is not None)
            if (cursor := answer.next_cursor) is None:
                return items

    def _own_tables(self, transaction):
        tables = tables_of(transaction, get_graph(transaction, self.name).id)
        return {name: table for name, table in tables.items() if table.job_id is None}


def users(*keys):
    return [f"user#{key}" for key in keys]


def social_graph(store):
    """Small enough to work answers out by hand."""
    stored = StoredGraph(store)
    city = {"type": "string", "indexed": True}
    stored.declare("user", [USER], {"city": city, "age": "int64", "born": "date", "vip": "bool"})
    stored.declare("knows", [USER, USER], {"weight": "double"})
    born = (date(1990, 1, 31) - date(1970, 1, 1)).days
    stored.write(
        user=[(1, "Oslo", 27, born, True), (3, "Lima", 10, None, False), (4, "Oslo", 40, 0, None)],
        knows=[(1, 3, 0.5), (1, 4, 0.9), (1, 10, 0.1), (4, 3, 0.6), (4, 5, 1.0), (6, 1, 0.2)],
    )
    everyone = users(1, 3, 4, 5, 6, 10, 11)
    stored.publish("rank", {"id": everyone, "score": [0.1, 0.3, 0.2, 0.05, 0.01, 0.25, 0.09]})
    stored.publish("cc", {"id": everyone, "component_id": users(1, 1, 1, 1, 1, 1, 11)})
    stored.publish("far", {"id": users(1, 3, 6), "distance": [0.0, 0.5, float(FAR)]})
    stored.publish("similar", {"src": users(3, 3), "dst": users(5, 10), "score": [0.5, 0.7]})
    return stored


@cache
def store_of(server, **settings):
    """A second process's way into a running server's data."""
    catalog = server.settings.get("database_url")
    return Store(Settings(data_dir=server.data_dir, database_url=catalog, **settings))


def _column(name, values):
    if name.endswith("_id"):
        return Column(name=name, type="id", indexed=True)
    return Column(name=name, type=_TYPES[type(values[0])], unreachable=name == "distance")


def _segment(layout, columns, integer_labels):
    by_label = {}
    for label, _, key in (id.partition("#") for end in layout.id_fields for id in columns[end]):
        by_label.setdefault(label, []).append(int(key) if label in integer_labels else key)
    keys, _ = number_ends(
        [
            (label, pa.chunked_array([found], None if label in integer_labels else "large_string"))
            for label, found in by_label.items()
        ]
    )
    values = {
        name: pa.array(columns[name], column.arrow_type) for name, column in layout.fields.items()
    }
    for name in (name for name, column in layout.fields.items() if column.type == "id"):
        values[name] = pa.array(keys.find(values[name]).astype(np.uint32))
    ends = [values.pop(end).to_numpy().copy() for end in layout.id_fields]
    chunked = {name: pa.chunked_array([array]) for name, array in values.items()}
    return build_segment(keys, ends, chunked, layout.ranked_columns, False)
