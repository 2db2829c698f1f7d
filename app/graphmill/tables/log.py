"""The write log: a table's latest small writes, held in the catalog and read as one segment."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import orjson
import pyarrow as pa

from graphmill.catalog.models import LogEntry
from graphmill.datatypes import ARROW_TYPES
from graphmill.storage.segment import Segment, Tombstones
from graphmill.tables.layout import Layout
from graphmill.tables.segments import segment_from_rows

# Past either size the log is folded into a segment, so that rebuilding its tail stays cheap.
MAX_CHANGES = 1000
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Changes:
    """One batch of writes to one table. Its deletions come before its rows.

    A row lists its keys and then its columns, as `logged_values` gives them. Deletions
    name ids.
    """

    rows: list[list[Any]] = field(default_factory=list)
    deleted_vertices: list[str] = field(default_factory=list)
    deleted_edges: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows) + len(self.deleted_vertices) + len(self.deleted_edges)

    def encode(self) -> bytes:
        return orjson.dumps(self)


@dataclass(frozen=True)
class Tail:
    """The log entries that follow the manifests of version `base`, up to `seq`."""

    layout: Layout
    base: int
    seq: int
    written_at: datetime
    batches: tuple[Changes, ...] = ()
    size: int = 0
    stored_bytes: int = 0

    @property
    def is_full(self) -> bool:
        return self.size >= MAX_CHANGES or self.stored_bytes >= MAX_BYTES

    def extended(self, entries: list[LogEntry]) -> "Tail":
        if not entries:
            return self
        batches = [Changes(**orjson.loads(entry.changes)) for entry in entries]
        return replace(
            self,
            seq=entries[-1].seq,
            written_at=entries[-1].written_at,
            batches=(*self.batches, *batches),
            size=self.size + sum(map(len, batches)),
            stored_bytes=self.stored_bytes + sum(len(entry.changes) for entry in entries),
        )

    @cached_property
    def segment(self) -> Segment:
        vertices: set[str] = set()
        edges: set[tuple[str, ...]] = set()
        rows: list[list[Any]] = []
        for batch in reversed(self.batches):
            for row in reversed(batch.rows):
                if vertices or edges:
                    ids = tuple(f"{end.label}#{key}" for end, key in zip(self.layout.ends, row))
                    if ids in edges or not vertices.isdisjoint(ids):
                        continue
                rows.append(row)
            vertices.update(batch.deleted_vertices)
            edges.update(map(tuple, batch.deleted_edges))
        types = [ARROW_TYPES[end.key_type] for end in self.layout.ends]
        types += [column.arrow_type for column in self.layout.columns]
        columns = {
            name: pa.chunked_array([_restore([row[i] for row in reversed(rows)], type)])
            for i, (name, type) in enumerate(zip(self.layout.fields, types))
        }
        deleted = (list(vertices), [edge[0] for edge in edges], [edge[1] for edge in edges])
        tombstones = Tombstones(*(pa.array(ids, pa.large_string()) for ids in deleted))
        return replace(segment_from_rows(self.layout, columns), deleted=tombstones)


def logged_values(values: pa.Array) -> list[Any]:
    """A column's values as the log's rows hold them."""
    if pa.types.is_temporal(values.type):
        values = values.view(pa.int32() if values.type == pa.date32() else pa.int64())
    # JSON has no NaN or infinity, but a float's text does, and reads back exactly.
    elif pa.types.is_floating(values.type):
        return [None if value is None else repr(value) for value in values.to_pylist()]
    return list(values.to_pylist())


def _restore(values: list[Any], type: pa.DataType) -> pa.Array:
    if pa.types.is_floating(type):
        values = [None if value is None else float(value) for value in values]
    return pa.array(values, type)
