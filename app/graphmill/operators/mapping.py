"""Steps that compute new columns, or turn or group edges."""

from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
from pydantic import StrictStr

from graphmill.expressions.grouping import Groups
from graphmill.expressions.syntax import Node
from graphmill.operators.combining import both_ways, turned
from graphmill.operators.fields import distinctly_named, fields_of, holding, triplet_fields
from graphmill.operators.frames import Frame, Reader
from graphmill.operators.steps import (
    VERTICES,
    EdgeStep,
    Tables,
    TableStep,
    TripletStep,
    columns_field,
)
from graphmill.operators.workspace import Workspace
from graphmill.parallel import Array
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.encoding import run_starts
from graphmill.tables.layout import Column


class MapVertices(TableStep):
    """Each vertex with new columns in place of its own."""

    op: Literal["map_vertices"]
    vertices: Tables = VERTICES
    columns: list[StrictStr] = columns_field("the vertex", required=True)

    def compute(self, work: Workspace) -> Frame:
        rows = work.vertices(self.vertices)
        return rows.with_columns(work.evaluator.columns(self.columns, rows, fields_of(rows)))


class MapEdges(EdgeStep):
    """Each edge with new columns in place of its own."""

    op: Literal["map_edges"]
    columns: list[StrictStr] = columns_field("the edge")

    def compute(self, work: Workspace) -> Frame:
        rows = work.edges(self.edges)
        return rows.with_columns(work.evaluator.columns(self.columns, rows, fields_of(rows)))


class MapTriplets(TripletStep):
    """Each edge with new columns, computed from it and its two ends."""

    op: Literal["map_triplets"]
    columns: list[StrictStr] = columns_field("`a` (source), `b` (edge) and `c` (destination)")

    def compute(self, work: Workspace) -> Frame:
        vertices, edges = work.graph(self.edges, self.vertices)
        edges = both_ways(edges)
        fields = triplet_fields(edges, vertices, fields_of(vertices))
        return edges.with_columns(work.evaluator.columns(self.columns, edges, fields))


class Triplets(TripletStep):
    """Each edge with its own columns, its source's as `src_*` and its destination's as `dest_*`."""

    op: Literal["triplets"]

    def compute(self, work: Workspace) -> Frame:
        vertices, edges = work.graph(self.edges, self.vertices)
        edges = both_ways(edges)
        fields = triplet_fields(edges, vertices, fields_of(vertices))
        of_ends = [
            (column.copy(update={"name": prefix + column.name}), fields[alias + column.name].whole)
            for alias, prefix in (("a.", "src_"), ("c.", "dest_"))
            for column in vertices.layout.columns
        ]
        return edges.with_columns(distinctly_named([*edges.columns.items(), *of_ends]))


class ReverseEdges(EdgeStep):
    """Each edge the other way round."""

    op: Literal["reverse_edges"]

    def compute(self, work: Workspace) -> Frame:
        return turned(work.edges(self.edges))


class GroupEdges(EdgeStep):
    """One edge for each pair of ends, with aggregates of the edges between them."""

    op: Literal["group_edges"]
    columns: list[StrictStr] = columns_field("the pair's edges, inside aggregates")

    def compute(self, work: Workspace) -> Frame:
        edges = work.edges(self.edges)
        edges = edges if edges.layout.directed else _lower_end_first(edges)
        first, fields = _first_of_pairs(edges.links.outgoing), fields_of(edges)
        pairs = edges.with_columns({}).filtered_by_ends(_first_of_pairs)
        groups = Groups(np.cumsum(first, dtype=np.uint32) - np.uint32(1), len(pairs))

        def aggregate(node: Node, name: str) -> tuple[Column, Reader]:
            program = work.evaluator.compile_grouped(node, fields)
            columns = {read: fields[read].whole() for read in program.columns}
            return holding(name, program.evaluate(columns, len(edges), groups, edges.keys))

        return pairs.with_columns(work.evaluator.columns(self.columns, pairs, fields, aggregate))


def _first_of_pairs(lists: Adjacency) -> Array:
    first = run_starts(lists.neighbors)
    first[lists.offsets[lists.offsets < len(lists)]] = True
    return first


def _lower_end_first(edges: Frame) -> Frame:
    ends = edges.links.sources, edges.links.outgoing.neighbors
    sorted_ends = {"src": np.minimum(*ends), "dst": np.maximum(*ends)}
    readers = {name: partial(pa.array, positions) for name, positions in sorted_ends.items()}
    return Frame.sorting(edges.layout, edges.keys, edges.readers | readers)
