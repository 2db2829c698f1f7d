"""Steps that give each vertex a list: of its neighbours, or of its edges."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field, validator

from graphmill.operators.combining import both_ways, from_both_ends
from graphmill.operators.fields import holding
from graphmill.operators.frames import Frame, Links
from graphmill.operators.steps import EDGES, EDGES_VERTICES, Tables, TableStep
from graphmill.operators.workspace import Workspace
from graphmill.parallel import Array
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.building import take_values
from graphmill.tables.layout import Column


class _Collect(TableStep):
    edges: Tables = EDGES
    vertices: Tables | None = EDGES_VERTICES
    direction: Literal["in", "out", "both"] = Field(..., description="Which edges to follow.")

    @validator("direction", pre=True)
    def _in_any_case(cls, value: Any) -> Any:  # noqa: B902
        return value.lower() if isinstance(value, str) else value

    def lists(self, edges: Frame) -> tuple[Frame, Adjacency, Array | None]:
        """The edges as directed ones, each vertex's list, and the rows if they are not in order."""
        if not edges.layout.directed or self.direction == "out":
            edges = both_ways(edges)
            return edges, edges.links.outgoing, None
        if self.direction == "in":
            return edges, edges.links.incoming, edges.links.rows_in
        links, rows = from_both_ends(edges.links, loops_twice=True)
        return edges, links.outgoing, rows


class CollectNeighbors(_Collect):
    """`neighbors`: for each edge at a vertex, the id and columns of the vertex at its other end."""

    op: Literal["collect_neighbors"]

    def compute(self, work: Workspace) -> Frame:
        vertices, edges = work.graph(self.edges, self.vertices)
        _, lists, _ = self.lists(edges)
        return _listing("neighbors", vertices, lists, vertices, vertices.rows_of(lists.neighbors))


class CollectEdges(_Collect):
    """`edges`: each edge at a vertex, with its ends and columns."""

    op: Literal["collect_edges"]

    def compute(self, work: Workspace) -> Frame:
        edges = work.edges(self.edges)
        vertices = work.vertices_of(edges, self.edges, self.vertices)
        edges, lists, rows = self.lists(edges)
        if not (keep := vertices.members()[Links(lists).sources]).all():
            lists, rows = lists.filtered(keep), np.flatnonzero(keep) if rows is None else rows[keep]
        return _listing("edges", vertices, lists, edges, rows)


def _listing(name: str, vertices: Frame, lists: Adjacency, of: Frame, rows: Array | None) -> Frame:
    """`rows` of the frame `of` are the lists' items. Only `vertices` have lists."""

    def member(column: Column) -> pa.Array:
        values = of.column(column.name)
        if rows is not None:
            values = take_values(values, rows.astype(np.uint32, copy=False))
        return of.keys.spell(values) if column.type == "id" else values.cast(column.arrow_type)

    fields = of.layout.fields
    items = pa.StructArray.from_arrays(list(map(member, fields.values())), list(fields))
    offsets = np.append(lists.offsets[vertices.ids], len(lists))
    return vertices.with_columns(
        dict([holding(name, pa.LargeListArray.from_arrays(pa.array(offsets), items))])
    )
