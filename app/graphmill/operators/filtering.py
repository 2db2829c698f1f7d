"""Steps that keep some of a graph's vertices and edges."""

from typing import Literal

import numpy as np
from pydantic import Field, StrictStr

from graphmill.operators.combining import among, both_ways, from_both_ends
from graphmill.operators.fields import fields_of, triplet_fields
from graphmill.operators.frames import Frame
from graphmill.operators.steps import EdgeStep, GraphStep, Tables
from graphmill.operators.workspace import Workspace
from graphmill.parallel import Array, kernel, parallel_map, weighted_spans


class Subgraph(GraphStep):
    """The vertices that pass one filter, and the edges among them that pass another."""

    op: Literal["subgraph"]
    vertex_filter: StrictStr | None = Field(None, description="A condition on a vertex.")
    edge_filter: StrictStr | None = Field(
        None, description="A condition on `a` (source), `b` (edge) and `c` (destination)."
    )

    def compute(self, work: Workspace) -> tuple[Frame, Frame]:
        vertices, edges = _induced(self, work, self.vertex_filter, "vertex_filter")
        fields = triplet_fields(edges, vertices, fields_of(vertices))
        return vertices, work.evaluator.passing(edges, self.edge_filter, fields, "edge_filter")


class FilterVertices(GraphStep):
    """The vertices that pass a filter, and the edges among them."""

    op: Literal["filter_vertices"]
    filter: StrictStr = Field(..., description="A condition on a vertex.")

    def compute(self, work: Workspace) -> tuple[Frame, Frame]:
        return _induced(self, work, self.filter, "filter")


class FilterEdges(EdgeStep):
    """The edges that pass a filter."""

    op: Literal["filter_edges"]
    filter: StrictStr = Field(..., description="A condition on an edge.")

    def compute(self, work: Workspace) -> Frame:
        edges = work.edges(self.edges)
        return work.evaluator.passing(edges, self.filter, fields_of(edges), "filter")


class Mask(GraphStep):
    """The vertices and edges that another graph has too, with their own columns."""

    op: Literal["mask"]
    other_edges: Tables = Field(..., description="The other graph's edges.")
    other_vertices: Tables | None = Field(None, description="By default, those that they join.")

    def compute(self, work: Workspace) -> tuple[Frame, Frame]:
        vertices, edges = work.graph(self.edges, self.vertices)
        other_vertices, other_edges = work.graph(self.other_edges, self.other_vertices)
        if edges.layout.directed:
            theirs = both_ways(other_edges).links.outgoing
        else:
            theirs = from_both_ends(other_edges.links, loops_twice=False)[0].outgoing
        ours, keep = edges.links.outgoing, np.empty(len(edges), np.bool_)
        lists = ours.offsets, ours.neighbors, theirs.offsets, theirs.neighbors
        parallel_map(lambda span: _mark_shared(*lists, *span, keep), weighted_spans(ours.offsets))
        return vertices.filtered(other_vertices.members()[vertices.ids]), edges.filtered(keep)


def _induced(
    step: GraphStep, work: Workspace, condition: str | None, role: str
) -> tuple[Frame, Frame]:
    vertices, edges = work.graph(step.edges, step.vertices)
    kept = work.evaluator.passing(vertices, condition, fields_of(vertices), role)
    return kept, edges if kept is vertices else among(edges, kept)


@kernel("i8[], u4[], i8[], u4[], i8, i8, b1[]!")
def _mark_shared(
    offsets: Array, ours: Array, bounds: Array, theirs: Array, start: int, stop: int, keep: Array
) -> None:
    for vertex in range(start, stop):
        other, last = np.uint64(bounds[vertex]), np.uint64(bounds[vertex + 1])
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            while other < last and theirs[other] < ours[place]:
                other += np.uint64(1)
            keep[place] = other < last and theirs[other] == ours[place]
