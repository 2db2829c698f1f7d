import numpy as np
from pydantic import Field

from graphmill import olap
from graphmill.algorithms.procedures import Parameters, VertexId, procedure


class Start(Parameters):
    source: VertexId = Field(description="The vertex that paths start from.")


@olap.vertex_program("f8[]!, ParallelBitset")
def widen(graph, vertex, widths, widened):
    for neighbor, capacity in zip(graph.out_edges(vertex), graph.out_weights(vertex)):
        if olap.write_max(widths, neighbor, min(widths[vertex], capacity)):
            widened.add(neighbor)


@procedure(columns={"width": "double"}, parameters=Start, weights=True)
def widest_path(graph, run):
    """The most that one path can carry from the source. A path is as wide as its lightest edge."""
    source, widths = run.vertex(run.parameters.source), graph.alloc_vertex_array()
    active, widened = graph.alloc_vertex_subset(), graph.alloc_vertex_subset()
    widths[source] = np.inf
    active.add(source)
    while active.count():
        graph.process_vertex_active(widen, active, widths, widened)
        active.swap(widened)
        widened.clear()
    return {"width": np.ma.masked_invalid(widths)}
