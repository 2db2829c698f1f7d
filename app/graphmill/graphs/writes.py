"""Small writes: an atomic batch of rows and deletions, which the next read and run see."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa
from pydantic import BaseModel, Field

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import TablesByName, get_graph
from graphmill.catalog.receipts import answer_once
from graphmill.datatypes import ARROW_TYPES, plain_integer
from graphmill.errors import Invalid, choices, quoted
from graphmill.graphs.compacting import compact_if_due
from graphmill.graphs.identity import refuse_shared_keys
from graphmill.graphs.tables import refuse_result
from graphmill.inputs import Input, Key, Name
from graphmill.tables.labels import label_of
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.log import Changes, logged_values
from graphmill.tables.publishing import append_changes
from graphmill.tables.store import Store

MAX_WRITES = 10_000


class VertexKey(Input):
    label: Name
    key: Key


class EdgeKey(Input):
    label: Name
    src: Key
    dst: Key


class VertexWrite(VertexKey):
    properties: dict[str, Any] = Field({}, description="Merged into the row; null clears one.")


class EdgeWrite(EdgeKey):
    properties: dict[str, Any] = {}


_Edge = TypeVar("_Edge", bound=EdgeKey)


class Writes(Input):
    """Deletions are made first, so one batch can replace a vertex or an edge."""

    vertices: list[VertexWrite] = Field([], max_items=MAX_WRITES)
    edges: list[EdgeWrite] = Field([], max_items=MAX_WRITES)
    delete_vertices: list[VertexKey] = Field(
        [], max_items=MAX_WRITES, description="Each goes with all of its edges."
    )
    delete_edges: list[EdgeKey] = Field(
        [], max_items=MAX_WRITES, description="Every edge of the table between the two goes."
    )

    class Config:
        schema_extra = {
            "example": {
                "vertices": [{"label": "user", "key": "7", "properties": {"age": 31}}],
                "edges": [
                    {"label": "relation", "src": "7", "dst": "8", "properties": {"score": 1}}
                ],
                "delete_vertices": [{"label": "user", "key": "9"}],
            }
        }


class Written(BaseModel):
    version: int | None = Field(None, description="The new version of each table that changed.")
    tables: list[str]


def apply_writes(
    store: Store, graph: str, writes: Writes, idempotency_key: str | None = None
) -> dict[str, Any]:
    store.folders.require_room()
    with store.catalog.write() as transaction:
        graph_id = get_graph(transaction, graph).id
        batch = _Batch(store, transaction, graph_id)
        return answer_once(
            transaction, graph_id, idempotency_key, writes.json, lambda: batch.apply(writes).dict()
        )


class _Batch:
    def __init__(self, store: Store, transaction: Transaction, graph_id: int) -> None:
        self._store, self._transaction = store, transaction
        self._tables = TablesByName(transaction, graph_id)
        self._layouts: dict[str, Layout] = {}
        self._changes: dict[str, Changes] = defaultdict(Changes)
        self._unique_keys: dict[str, pa.Array] = {}

    def apply(self, writes: Writes) -> Written:
        for vertex in writes.delete_vertices:
            self._delete_vertex(vertex)
        for edge in writes.delete_edges:
            self._delete_edge(self._in_partition(edge))
        for label, vertices in _by_label(writes.vertices).items():
            self._write_vertices(label, vertices)
        for label, edges in _by_label(self._in_partition(e) for e in writes.edges).items():
            self._write_edges(label, edges)
        for label, changes in self._changes.items():
            if append_changes(self._store, self._transaction, self._tables[label], changes):
                compact_if_due(self._store, self._transaction, self._tables[label])
        for label, keys in self._unique_keys.items():
            refuse_shared_keys(self._store, self._transaction, self._tables, label, keys)
        version = self._transaction.tick() if self._changes else None
        return Written(version=version, tables=list(self._changes))

    def _layout(self, label: str, kind: str) -> Layout:
        if label not in self._layouts:
            if label not in self._tables:
                raise Invalid(f"The graph has no label '{label}'. {choices(label, self._tables)}")
            refuse_result(self._tables[label])
            self._layouts[label] = Layout(**self._tables[label].layout)
        if self._layouts[label].kind != kind:
            raise Invalid(f"'{label}' is not among the graph's {kind} labels.")
        return self._layouts[label]

    @cached_property
    def _partitions(self) -> dict[str, dict[str, Layout]]:
        """The tables of each edge label."""
        labels: dict[str, dict[str, Layout]] = defaultdict(dict)
        for name, table in self._tables.items():
            if (layout := Layout(**table.layout)).kind == "edge":
                labels[label_of(name, layout)][name] = layout
        return labels

    def _in_partition(self, edge: _Edge) -> _Edge:
        """Under a label with several tables, the labels in an edge's ends choose one."""
        if self._tables.get(edge.label) or edge.label not in self._partitions:
            return edge
        tables = self._partitions[edge.label]
        fitting = [
            name
            for name, layout in tables.items()
            if all(
                key.startswith(f"{end.label}#") or "#" not in key
                for end, key in zip(layout.ends, (edge.src, edge.dst))
            )
        ]
        if len(fitting) != 1:
            raise Invalid(
                f"The edge from {quoted(edge.src)} to {quoted(edge.dst)} must fit one table of "
                f"'{edge.label}'. Write its ends as label#key, or name the table. "
                + choices("", tables)
            )
        return edge.copy(update={"label": fitting[0]})

    def _delete_vertex(self, vertex: VertexKey) -> None:
        id = vertex_id(self._layout(vertex.label, "vertex").ends[0], vertex.key)
        for name, table in self._tables.items():
            if any(end["label"] == vertex.label for end in table.layout["ends"]):
                self._changes[name].deleted_vertices.append(id)

    def _delete_edge(self, edge: EdgeKey) -> None:
        layout = self._layout(edge.label, "edge")
        ids = [vertex_id(end, key) for end, key in zip(layout.ends, (edge.src, edge.dst))]
        self._changes[edge.label].deleted_edges.extend(
            [ids] if layout.directed else [ids, ids[::-1]]
        )

    def _write_vertices(self, label: str, vertices: list[VertexWrite]) -> None:
        layout = self._layout(label, "vertex")
        merged: dict[int | str, dict[str, Any]] = defaultdict(dict)
        for vertex in vertices:
            merged[_key(layout.ends[0], vertex.key)] |= vertex.properties
        rows = _rows(label, layout, [[key] for key in merged], list(merged.values()))
        if layout.id_strategy == "KEYS_AS_IDS":
            self._unique_keys[label] = pa.array(
                sorted(merged), ARROW_TYPES[layout.ends[0].key_type]
            )
        partial = [
            column
            for column in layout.columns
            if any(column.name not in given for given in merged.values())
        ]
        if partial:
            self._keep_stored(label, rows, list(merged.values()), partial)
        self._changes[label].rows.extend(rows)

    def _keep_stored(
        self, label: str, rows: list[list[Any]], given: list[dict[str, Any]], columns: list[Column]
    ) -> None:
        """Fill what the writes leave out from the rows that exist and are not being deleted."""
        stored = self._store.load(self._transaction, self._tables[label])
        ids = [f"{label}#{row[0]}" for row in rows]
        found = stored.find(pa.array(ids, pa.large_string()))
        deleted = set(self._changes[label].deleted_vertices)
        existing = [i for i, row in enumerate(found) if row >= 0 and ids[i] not in deleted]
        for column in columns if existing else ():
            place = list(stored.fields).index(column.name)
            for i, value in zip(
                existing, logged_values(stored.column(column.name, found[existing]))
            ):
                if column.name not in given[i]:
                    rows[i][place] = value

    def _write_edges(self, label: str, edges: list[EdgeWrite]) -> None:
        layout = self._layout(label, "edge")
        source, target = layout.ends
        keys = [[_key(source, edge.src), _key(target, edge.dst)] for edge in edges]
        self._changes[label].rows.extend(_rows(label, layout, keys, [e.properties for e in edges]))


def _by_label(items: Iterable[Any]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.label].append(item)
    return groups


def _key(end: End, text: str) -> int | str:
    """As in a file, a key may be given as a whole id of its label."""
    key = text.removeprefix(f"{end.label}#") or text
    if end.key_type == "string":
        return key
    number = plain_integer(key)
    if number is None:
        raise Invalid(f"Keys of '{end.label}' are plain 64-bit integers, unlike {quoted(text)}.")
    return number


def vertex_id(end: End, text: str) -> str:
    return f"{end.label}#{_key(end, text)}"


def _rows(
    label: str, layout: Layout, rows: list[list[Any]], properties: list[dict[str, Any]]
) -> list[list[Any]]:
    """`rows`, which hold keys, with each property added as the log holds it."""
    declared = {column.name for column in layout.columns}
    if unknown := {name for given in properties for name in given} - declared:
        name = min(unknown)
        raise Invalid(
            f"'{label}' has no property {quoted(name)}; add it to the graph's config. "
            + choices(name, declared)
        )
    for column in layout.columns:
        values = [given.get(column.name, column.default) for given in properties]
        try:
            for row, value in zip(rows, _logged(column, values)):
                row.append(value)
        except Invalid as error:
            raise Invalid(f"Property {quoted(column.name)} of '{label}': {error}") from None
    return rows


def _logged(column: Column, values: list[Any]) -> list[Any]:
    """Values of each JSON type are converted apart, since an Arrow array holds only one."""
    logged: list[Any] = [None] * len(values)
    for kind in {type(value) for value in values} - {type(None)}:
        places = [i for i, value in enumerate(values) if type(value) is kind]
        typed = column.array([values[i] for i in places])
        for i, value in zip(places, logged_values(typed)):
            logged[i] = value
    return logged
