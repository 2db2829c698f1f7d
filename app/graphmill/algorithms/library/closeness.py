"""Closeness centrality, by the distances into each vertex, as NetworkX has it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pydantic import Field, StrictBool

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    NETWORKIT,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    by_least_weight,
)
from graphmill.algorithms.distances import check_lengths
from graphmill.algorithms.scores import ScoreSummary, score_column, scored
from graphmill.engines import networkit
from graphmill.engines.nearness import Nearness, measure_nearness
from graphmill.engines.simple import simple_arcs
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection


class ClosenessParameters(Parameters):
    wf_improved: StrictBool = Field(
        True, description="Scale each score by the share of the other vertices that reach it."
    )

    def engines(self, offered: Sequence[str]) -> Sequence[str]:
        return offered if self.wf_improved else [NATIVE]


def _memory(parameters: Parameters, size: Size, engine: str) -> int:
    if size.weighted:
        per_vertex, per_arc = (8 if engine == NATIVE else 150) + 26 * thread_count(), 32
    elif engine == NATIVE:
        per_vertex, per_arc = 20 + 44 * thread_count(), 3 if size.as_stored else 6
    else:
        per_vertex, per_arc = 90 + 14 * thread_count(), 11
    return per_vertex * size.vertices + per_arc * size.arcs


def nearness(graph: Projection, context: Context) -> Nearness:
    context.stage("load", 0.1)
    lists = simple_arcs(graph)
    check_lengths(graph, lists)
    context.computing()
    return measure_nearness(olap.Graph(lists), context.computing)


def on_networkit(graph: Projection, context: Context, measure: Callable[[Any, Any], Any]) -> Array:
    """`measure` is given NetworKit's `centrality` and a graph. It goes by the distances out."""
    context.stage("load", 0.1)
    lists = simple_arcs(graph, forward=False)
    check_lengths(graph, lists)
    loaded = networkit.load_outgoing(lists, context.scratch)
    context.computing()
    found = measure(networkit.library().centrality, loaded).run()
    return networkit.as_array(found.scores(), np.float64)


def _closeness(centrality: Any, loaded: Any) -> Any:
    return centrality.Closeness(loaded, True, centrality.ClosenessVariant.Generalized)


def _run(
    graph: Projection, parameters: ClosenessParameters, engine: str, context: Context
) -> Answer:
    if engine == NETWORKIT:
        return scored(graph, on_networkit(graph, context, _closeness))
    near, count = nearness(graph, context), graph.vertex_count
    sums = near.distance_sums
    scores = np.divide(near.sources, sums, out=np.zeros(count), where=sums > 0)
    if parameters.wf_improved:
        scores *= near.sources / max(1, count - 1)
    return scored(graph, scores)


ALGORITHM = Algorithm(
    name="closeness",
    title="Closeness centrality",
    description="One over the mean distance to a vertex from those that reach it. "
    "Weights are lengths.",
    parameters=ClosenessParameters,
    summary=ScoreSummary,
    engines=(NATIVE, NETWORKIT),
    takes_weights=True,
    columns=score_column,
    memory=_memory,
    run=_run,
    route=by_least_weight,
)
