"""PageRank, on the native pull kernel, on Spark, or on NetworKit, which cannot personalise it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, validator

from graphmill.algorithms.declaration import (
    NATIVE,
    NETWORKIT,
    SPARK,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    VertexId,
)
from graphmill.algorithms.scores import score_column
from graphmill.algorithms.spark.ranks import ranks_on_spark
from graphmill.engines import networkit
from graphmill.engines.numbering import busiest_last
from graphmill.engines.pulling import Pull
from graphmill.inputs import Count, Number
from graphmill.parallel import Array, kernel, parallel_map, weighted_spans
from graphmill.projection.graph import Projection, Side
from graphmill.storage.adjacency import Adjacency, add_degrees, stack
from graphmill.storage.sorting import gather

_MAX_SOURCES = 100_000


class RankParameters(Parameters):
    max_iteration: Count = Field(100, description="The most rounds to run.")
    damping_factor: Number = Field(
        0.85, description="The share of a score that follows out-edges; below 1."
    )
    tolerance: Number = Field(
        1e-9,
        description="Stop once the scores change by this little in sum. 0 runs every round.",
    )
    dangling: Literal["drop", "redistribute"] = Field(
        "drop",
        description="What becomes of the score of a vertex with no out-edge. "
        "With `redistribute`, scores sum to 1.",
    )
    source_ids: list[VertexId] | None = Field(
        None,
        min_items=1,
        max_items=_MAX_SOURCES,
        description="Personalises it: the start and all teleports go to these `label#key` ids.",
    )

    @validator("damping_factor")
    def _check_damping(cls, value: Any) -> Any:
        if value >= 1:
            raise ValueError("it must be below 1")
        return value

    def engines(self, offered: Sequence[str]) -> Sequence[str]:
        return offered if self.source_ids is None else [NATIVE, SPARK]


class Summary(BaseModel):
    rounds: int = Field(0, description="The rounds that were run.")
    converged: bool = Field(True, description="Whether `tolerance` ended it before `maxIteration`.")
    dangling_vertices: int = Field(0, description="Vertices with no out-edge of any weight.")
    max_score: float = Field(0.0, description="The highest score.")
    total_score: float = Field(0.0, description="The sum of all scores.")


def _memory(parameters: RankParameters, size: Size, engine: str) -> int:
    if engine == NATIVE:
        per_vertex, per_arc = 32, (26 if size.weighted else 2) + (0 if size.as_stored else 5)
    else:
        per_vertex, per_arc = (260, 46) if size.weighted else (150, 20)
    return per_vertex * size.vertices + per_arc * size.arcs


@dataclass(frozen=True)
class _Flows:
    """The in-lists, with any weights turned into shares of their source's score.

    `splits` is what a score is divided by before it flows: the out-degree, or 1 where there are
    shares, and 0 for a dangling vertex. Teleports go to `sources`, or else to every vertex.
    """

    sides: list[Side]
    splits: Array
    sources: Array | None
    weighted: bool


def _run(graph: Projection, parameters: RankParameters, engine: str, context: Context) -> Answer:
    sources = None
    if parameters.source_ids is not None:
        sources = np.unique([graph.position_of(id, "source") for id in parameters.source_ids])
    if engine == SPARK:
        found = ranks_on_spark(
            graph,
            sources,
            context,
            max_rounds=parameters.max_iteration,
            damping=parameters.damping_factor,
            tolerance=parameters.tolerance,
            redistribute=parameters.dangling == "redistribute",
        )
        return _answer(graph, parameters, *found)
    context.stage("load", 0.1)
    sides, degrees = _shares(graph) if graph.weighted else _in_lists(graph)
    numbers = busiest_last(degrees)
    if numbers is not None:
        sides = [(lists, numbers.take(moves, mode="clip")) for lists, moves in sides]
        sources = None if sources is None else numbers[sources]
        degrees[numbers] = degrees.copy()
    splits = np.minimum(degrees, 1) if graph.weighted else degrees
    iterate = _on_native if engine == NATIVE else _on_networkit
    scores, rounds = iterate(_Flows(sides, splits, sources, graph.weighted), parameters, context)
    column = scores if numbers is None else gather(scores, numbers)
    return _answer(graph, parameters, column, rounds, len(splits) - np.count_nonzero(splits))


def _answer(
    graph: Projection, parameters: RankParameters, scores: Array, rounds: int, dangling: int
) -> Answer:
    summary = Summary(
        rounds=rounds,
        converged=rounds < parameters.max_iteration,
        dangling_vertices=dangling,
        max_score=scores.max(),
        total_score=scores.sum(),
    )
    return Answer(graph.keys, {"score": scores}, summary)


def _in_lists(graph: Projection) -> tuple[list[Side], Array]:
    """The in-lists, and the out-degrees."""
    degrees = np.zeros(graph.vertex_count, np.int64)
    for lists, moves in graph.sides(forward=True):
        add_degrees(lists, moves, degrees)
    return graph.sides(forward=False), degrees


def _shares(graph: Projection) -> tuple[list[Side], Array]:
    """As `_in_lists`, with shares for weights, and without the edges that would carry nothing."""
    outgoing = graph.outgoing
    assert outgoing.weights is not None
    if not outgoing.weights.all():
        outgoing = outgoing.filtered(outgoing.weights > 0)
    shares = np.array(outgoing.weights, np.float64)
    spans = weighted_spans(outgoing.offsets)
    parallel_map(lambda span: _as_shares(outgoing.offsets, *span, shares), spans)
    incoming = replace(outgoing, weights=shares).transposed()
    return [(incoming, np.arange(graph.vertex_count, dtype=np.uint32))], outgoing.degrees()


def _on_native(flows: _Flows, parameters: RankParameters, context: Context) -> tuple[Array, int]:
    damping, count = parameters.damping_factor, len(flows.splits)
    scales = np.divide(damping, flows.splits, out=np.zeros(count), where=flows.splits > 0)
    bias = None if flows.sources is None else np.bincount(flows.sources, minlength=count) * 1.0
    targets = count if flows.sources is None else len(flows.sources)
    start = np.full(count, 1 / count) if bias is None else bias / targets
    pull = Pull(stack(flows.sides, count), start, scales, bias)
    for done in range(parameters.max_iteration):
        context.computing(done / parameters.max_iteration)
        handed_on = damping * pull.held if parameters.dangling == "redistribute" else 0
        change = pull.step((1 - damping + handed_on) / targets)
        if parameters.tolerance and change <= parameters.tolerance:
            break
    return pull.values, done + 1


def _on_networkit(flows: _Flows, parameters: RankParameters, context: Context) -> tuple[Array, int]:
    """NetworKit rescales the scores to sum to 1 after dropping those of dangling vertices.

    An added vertex with only a loop keeps its starting score in every round, and so shows by how
    much they were rescaled.
    """
    sides, splits = flows.sides, flows.splits
    count, drops = len(splits), parameters.dangling == "drop"
    if drops:
        weights = np.ones(1) if flows.weighted else None
        loop = Adjacency(np.array([0, 1]), np.zeros(1, np.uint32), weights)
        sides, splits = [*sides, (loop, np.array([count], np.uint32))], np.append(splits, 1)
    loaded = networkit.load_incoming(stack(sides, len(splits)), splits, context.scratch)
    context.stage("compute", 0.3)
    centrality = networkit.library().centrality
    sinks = centrality.SinkHandling
    ranking = centrality.PageRank(
        loaded,
        damp=parameters.damping_factor,
        tol=parameters.tolerance * count / len(splits) if parameters.tolerance else -1,
        distributeSinks=sinks.NoSinkHandling if drops else sinks.DistributeSinks,
    )
    ranking.norm, ranking.maxIterations = centrality.Norm.l1norm, parameters.max_iteration
    scores = networkit.as_array(ranking.run().scores(), np.float64)
    if drops:
        scores = scores[:count] / (scores[count] * count)
    return scores, ranking.numberOfIterations()


@kernel("i8[], i8, i8, f8[]!")
def _as_shares(offsets: Array, start: int, stop: int, weights: Array) -> None:
    """Scale each list to sum to 1; first by its largest weight, so that no sum overflows."""
    for vertex in range(start, stop):
        places = range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1]))
        largest = total = 0.0
        for place in places:
            largest = max(largest, weights[place])
        for place in places:
            weights[place] /= largest
            total += weights[place]
        for place in places:
            weights[place] /= total


ALGORITHM = Algorithm(
    name="pagerank",
    title="PageRank",
    description="Scores each vertex by the scores of those that point to it. "
    "Weights split a vertex's score among its out-edges.",
    parameters=RankParameters,
    summary=Summary,
    engines=(NETWORKIT, NATIVE, SPARK),
    takes_weights=True,
    columns=score_column,
    memory=_memory,
    run=_run,
)
