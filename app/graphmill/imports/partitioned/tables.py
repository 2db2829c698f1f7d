"""Makes a table of each vertex label, and of each edge label for each pair that it joins."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from graphmill.errors import Conflict, Invalid
from graphmill.formats.values import convert
from graphmill.graphs.identity import EDGE_ID
from graphmill.imports.options import GraphImportOptions
from graphmill.imports.partitioned.edge_ids import EdgeIds
from graphmill.imports.partitioned.labelled import Labelled
from graphmill.imports.partitioned.numbering import Rows, groups, picked, taken
from graphmill.imports.partitioned.stored import Stored
from graphmill.imports.partitioned.vertices import Vertices
from graphmill.inputs import Name
from graphmill.storage.encoding import gather_keys
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.storage.segment import Segment
from graphmill.tables.labels import partition_name
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows


@dataclass(frozen=True)
class Partition:
    """Some of a label's rows, and the table that they go into."""

    name: str
    layout: Layout
    declares: bool
    source: Labelled
    rows: Rows


class Partitioner:
    """`undeclared` are the vertex tables that only edges have implied so far."""

    def __init__(
        self,
        stored: Stored,
        undeclared: frozenset[str],
        vertices: Vertices,
        edge_ids: EdgeIds,
        options: GraphImportOptions,
    ) -> None:
        self._stored, self._undeclared, self._options = stored, undeclared, options
        self._vertices, self._edge_ids = vertices, edge_ids
        self._values: dict[tuple[Labelled, str, str], pa.Array] = {}

    def vertex_layout(self, label: str) -> Layout:
        """With no property yet."""
        ends = (self._vertices.end(label),)
        return Layout(shape="vertices", ends=ends, id_strategy=self._vertices.strategy)

    def of_vertices(self, rows: Labelled) -> Partition:
        layout = self._stored.layouts.get(rows.label)
        if layout and rows.label not in self._undeclared:
            return Partition(rows.label, layout, False, rows, slice(None))
        layout = self.vertex_layout(rows.label).copy(update={"columns": self._columns(rows, {})})
        return Partition(rows.label, layout, True, rows, slice(None))

    def of_edges(self, rows: Labelled) -> Iterator[Partition]:
        vertices, layouts = self._vertices, self._stored.layouts
        count, model = len(vertices.labels), None
        pairs = picked(vertices.owners * count, rows.ends[0])
        pairs += picked(vertices.owners, rows.ends[1])
        for pair, among in groups(pairs):
            ends = tuple(vertices.end(vertices.labels[at]) for at in divmod(pair, count))
            name = self._edge_table(rows.label, ends)
            if name not in layouts:
                model = model or self._edge_layout(rows)
            layout = (
                model.copy(update={"ends": ends})
                if model and name not in layouts
                else layouts[name]
            )
            if self._options.directed not in (None, layout.directed):
                raise Conflict(
                    f"Edge label '{rows.label}' is declared with directed="
                    f"{str(layout.directed).lower()}. Leave directed= out, or change the config."
                )
            yield Partition(name, layout, name not in layouts, rows, among)

    def segment(self, partition: Partition) -> Segment:
        """Built on each key's place within its label, which sorts as the key does."""
        layout, source, rows = partition.layout, partition.source, partition.rows
        places = (pa.array(picked(self._vertices.places, picked(end, rows))) for end in source.ends)
        columns = dict(zip(layout.id_fields, places))
        columns |= {c.name: taken(self._property(source, c), rows) for c in layout.columns}
        chunked = {name: pa.chunked_array([columns.pop(name)]) for name in list(columns)}
        segment = segment_from_rows(layout, chunked)
        keys = [
            LabelKeys(label, gather_keys(self._vertices.keys[label], used))
            for label, part in segment.keys.parts.items()
            for used in [part.array.to_numpy().astype(np.uint32)]
        ]
        return replace(segment, keys=KeyIndex(keys))

    def _property(self, source: Labelled, column: Column) -> pa.Array:
        """A label's partitions come one after another, and share the work."""
        self._values = {key: values for key, values in self._values.items() if key[0] is source}
        key = source, column.name, repr(column)
        if key not in self._values:
            ids = self._edge_ids.kept.get(source.label) if len(source.ends) == 2 else None
            is_id = ids is not None and column.name == EDGE_ID
            self._values[key] = convert(ids, column.value_type) if is_id else source.values(column)
        return self._values[key]

    def _columns(self, rows: Labelled, declared: Mapping[str, Column]) -> tuple[Column, ...]:
        own = {EDGE_ID} if len(rows.ends) == 2 else set()
        new = [name for name in rows.names if name not in declared and name not in own]
        fill = self._options.type_defaults
        return *declared.values(), *(rows.inferred(name, fill) for name in new)

    def _edge_layout(self, rows: Labelled) -> Layout:
        """A new partition is like the label's others, so that a job can treat them all alike."""
        siblings = [self._stored.layouts[n] for n in self._stored.tables_of("edge", [rows.label])]
        declared = {column.name: column for layout in siblings for column in layout.columns}
        if siblings:
            return siblings[0].copy(update={"columns": self._columns(rows, declared)})
        if len(rows.directions) > 1:
            raise Invalid(
                f"Only some of the files say that the edges of '{rows.label}' are undirected. Set "
                "directed=true or directed=false."
            )
        layout = Layout(shape="edges", directed=min(rows.directions))
        if (ids := self._edge_ids.kept.get(rows.label)) is not None:
            type = "int64" if ids.type == pa.int64() else "string"
            declared = {EDGE_ID: Column(name=EDGE_ID, type=type, indexed=True)}
            layout = layout.copy(update={"id_strategy": self._edge_ids.strategies[rows.label]})
        return layout.copy(update={"columns": self._columns(rows, declared)})

    def _edge_table(self, label: str, ends: tuple[End, ...]) -> str:
        """A table that has the label's own name takes all of its edges."""
        layouts, (source, target) = self._stored.layouts, (end.label for end in ends)
        whole = label in layouts and layouts[label].shape == "edges"
        name = label if whole else partition_name(label, source, target)
        subject = f"Edges of '{label}' from '{source}' to '{target}' belong in table '{name}'"
        if name in self._vertices.labels or (name in layouts and layouts[name].ends != ends):
            raise Conflict(f"{subject}, which holds something else. Give them another label.")
        try:
            return Name.check(name)
        except ValueError:
            raise Invalid(
                f"{subject}, but a name has up to 100 characters. Shorten a label."
            ) from None
