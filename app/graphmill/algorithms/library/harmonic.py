"""Harmonic centrality, by the distances into each vertex, as NetworkX has it."""

from dataclasses import replace
from typing import Any

from graphmill.algorithms.declaration import NETWORKIT, Answer, Context, Parameters, Size
from graphmill.algorithms.distances import networkit_search_bytes
from graphmill.algorithms.library import closeness
from graphmill.algorithms.scores import scored
from graphmill.projection.graph import Projection


def _harmonic(centrality: Any, loaded: Any) -> Any:
    return centrality.HarmonicCloseness(loaded, normalized=False)


def _memory(parameters: Parameters, size: Size, engine: str) -> int:
    if engine == NETWORKIT:
        return networkit_search_bytes(size)
    return closeness.ALGORITHM.memory(closeness.ClosenessParameters(), size, engine)


def _run(graph: Projection, parameters: Parameters, engine: str, context: Context) -> Answer:
    if engine == NETWORKIT:
        return scored(graph, closeness.on_networkit(graph, context, _harmonic))
    return scored(graph, closeness.nearness(graph, context).inverse_sums)


ALGORITHM = replace(
    closeness.ALGORITHM,
    name="harmonic",
    title="Harmonic centrality",
    description="The sum of one over the distance to a vertex from each other that reaches it. "
    "Weights are lengths.",
    parameters=Parameters,
    memory=_memory,
    run=_run,
)
