"""The part of a run's summary that accounts for its input."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.parallel import Array, kernel
from graphmill.projection.graph import Projection

_HUBS = 5


class Hub(BaseModel):
    id: str
    degree: int


class Census(BaseModel):
    vertices: int = Field(0, description="The vertices that the run saw.")
    edges: int = Field(0, description="The edges that it saw. An undirected one counts once.")
    isolated_vertices: int = Field(0, description="Vertices with no edge.")
    self_loops: int = Field(0, description="Edges from a vertex to itself.")
    filtered_edges: int = Field(0, description="Edges that the filters left out.")
    max_degree: int = Field(0, description="The most edges, in and out, at any one vertex.")
    hubs: list[Hub] = Field([], description="The five vertices with the most edges.")


def take_census(graph: Projection) -> Census:
    degrees = graph.degrees
    hubs = [
        Hub(id=graph.keys.id_at(position), degree=int(degrees[position]))
        for position in _largest(degrees, _HUBS).tolist()
        if position >= 0
    ]
    return Census(
        vertices=graph.vertex_count,
        edges=graph.edge_count,
        isolated_vertices=graph.vertex_count - np.count_nonzero(degrees),
        self_loops=sum(piece.loops for piece in graph.pieces),
        filtered_edges=graph.filtered_edges,
        max_degree=hubs[0].degree if hubs else 0,
        hubs=hubs,
    )


@kernel("i8[], i8")
def _largest(values: Array, count: int) -> Array:
    """The places of the largest positive values, ties by lowest place, filled up with -1."""
    places, best = np.full(count, -1), np.zeros(count, np.int64)
    for place, value in enumerate(values):
        rank = count - 1
        if value > best[rank]:
            while rank and value > best[rank - 1]:
                places[rank], best[rank] = places[rank - 1], best[rank - 1]
                rank -= 1
            places[rank], best[rank] = place, value
    return places
