"""Each vertex's most similar others, among its neighbours' neighbours.

Only neighbours that are not hubs are walked through, which bounds the work by `maxDegree` for each
edge. Hubs still count in the scores: they are added for just the candidates that could make the
list. NetworKit's link predictors score given pairs, and cannot find the best ones.
"""

from typing import Literal

import numpy as np
from pydantic import Field, StrictBool

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    ignoring_direction,
)
from graphmill.algorithms.rows import BYTES_PER_ROW, RowSummary, check_row_bound
from graphmill.algorithms.scores import score_column
from graphmill.engines.simple import simple_links
from graphmill.inputs import Count
from graphmill.olap import vertex_program
from graphmill.olap.structs import Struct, method
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection

# A shared neighbour's worth is a whole multiple of this, so that equal sums are equal in any order.
_UNIT = 2.0**-40


class _TopCount(Count):
    le = 10_000


class SimilarityParameters(Parameters):
    metric: Literal["jaccard", "adamic_adar", "common_neighbors"] = Field(
        "jaccard", description="How shared neighbours make a score."
    )
    top_k: _TopCount = Field(
        10, description="The most rows for a vertex. Ties go to the lowest id."
    )
    exclude_neighbors: StrictBool = Field(True, description="Leave out its own neighbours.")
    max_degree: Count = Field(
        1000,
        description="A vertex with more distinct neighbours does not make them candidates for each "
        "other. It still counts in the score of a pair that shares another neighbour.",
    )


class Summary(RowSummary):
    ignored_hubs: int = Field(0, description="Vertices past `maxDegree`, which proposed no pair.")


class _Best(Struct, vertices="u4[]!", scores="f8[]!"):
    """A heap of the best candidates so far, with the worst on top. A score of 0 is a free place."""

    def __init__(self, size: int) -> None:
        self.vertices, self.scores = np.zeros(size, np.uint32), np.zeros(size)

    @method
    def is_beaten(self, place: int, score: float, vertex: int) -> bool:
        held = self.scores[place]
        return bool(score > held or (score == held and vertex < self.vertices[place]))

    @method
    def replace_worst(self, score: float, vertex: int) -> None:
        place, child, size = 0, 1, len(self.scores)
        while child < size:
            if child + 1 < size:
                child += self.is_beaten(child + 1, self.scores[child], self.vertices[child])
            if not self.is_beaten(child, score, vertex):
                break
            self.scores[place], self.vertices[place] = self.scores[child], self.vertices[child]
            place, child = child, 2 * child + 1
        self.scores[place], self.vertices[place] = score, vertex


class _Sharing(Struct, shared="f8[]!", hub_worth="f8[]!", candidates="u4[]!"):
    """What each candidate shares with the vertex in hand, and what each of its hubs is worth."""

    def __init__(self, count: int) -> None:
        self.shared, self.hub_worth = np.zeros(count), np.zeros(count)
        self.candidates = np.empty(count + 1, np.uint32)


def _memory(parameters: SimilarityParameters, size: Size, engine: str) -> int:
    rows = size.vertices * min(parameters.top_k, size.vertices)
    return BYTES_PER_ROW * rows + (24 + 20 * thread_count()) * size.vertices + 20 * size.edges


def _run(
    graph: Projection, parameters: SimilarityParameters, engine: str, context: Context
) -> Answer:
    context.stage("load", 0.1)
    count, lists = graph.vertex_count, simple_links(graph)
    top_k, degrees = min(parameters.top_k, count), lists.degrees()
    capacity = check_row_bound(top_k * count, "Lower topK.")
    hubs, worth = degrees > parameters.max_degree, np.ones(count)
    if parameters.metric == "adamic_adar":
        worth = np.round(1 / np.log(np.maximum(degrees, 2)) / _UNIT) * _UNIT
    # Each vertex's hubs stand as its in-edges, and its other neighbours too as its out-edges.
    both = olap.Graph(lists, lists.filtered(hubs[lists.neighbors]))
    context.computing()
    rows, targets = olap.ParallelVector(capacity), np.empty(capacity, np.uint32)
    scores, jaccard = np.empty(capacity), parameters.metric == "jaccard"
    both.process_vertex_in_range(
        _choose,
        0,
        count,
        *(hubs, worth, jaccard, parameters.exclude_neighbors),
        *(olap.PerThread(lambda: _Sharing(count)), olap.PerThread(lambda: _Best(top_k))),
        *(rows, targets, scores),
        steps=int(np.square(degrees[~hubs]).sum()),
        progress=context.computing,
    )
    summary = Summary(rows=len(rows), ignored_hubs=np.count_nonzero(hubs))
    ends = rows.data(), targets[: len(rows)]
    return Answer(graph.keys, {"score": scores[: len(rows)]}, summary, ends)


@olap.function
def _score(shared: float, degrees: int, jaccard: bool) -> float:
    return shared / (degrees - shared) if jaccard else shared


@vertex_program("b1[], f8[], b1, b1, _Sharing, _Best, ParallelVector, u4[]!, f8[]!")
def _choose(
    graph: olap.Graph,
    vertex: int,
    hubs: Array,
    worth: Array,
    jaccard: bool,
    strangers_only: bool,
    sharing: _Sharing,
    best: _Best,
    rows: olap.ParallelVector,
    targets: Array,
    scores: Array,
) -> None:
    shared, candidates, found = sharing.shared, sharing.candidates, np.uint64(0)
    neighbors, own_hubs, most = graph.out_edges(vertex), graph.in_edges(vertex), 0.0
    # What is not zero is never listed as a candidate.
    shared[vertex] = 1.0
    for neighbor in neighbors:
        shared[neighbor] = strangers_only
    for hub in own_hubs:
        sharing.hub_worth[hub], most = worth[hub], max(most, worth[hub])
    for neighbor in neighbors:
        if not hubs[neighbor]:
            gain = worth[neighbor]
            for other in graph.out_edges(neighbor):
                candidates[found] = other
                found += np.uint64(shared[other] == 0)
                shared[other] += gain
    for other in candidates[:found]:
        total, degrees = shared[other], len(neighbors) + graph.out_degree(other)
        shared[other], their_hubs = 0.0, graph.in_edges(other)
        bound = total + most * min(len(own_hubs), len(their_hubs))
        if best.is_beaten(0, _score(bound, degrees, jaccard), other):
            for hub in their_hubs:
                total += sharing.hub_worth[hub]
            if best.is_beaten(0, _score(total, degrees, jaccard), other):
                best.replace_worst(_score(total, degrees, jaccard), other)
    shared[vertex] = 0.0
    for neighbor in neighbors:
        shared[neighbor] = sharing.hub_worth[neighbor] = 0.0
    row = rows.claim(min(np.int64(found), len(best.scores)))
    for place in range(len(best.scores) if found else 0):
        if best.scores[place]:
            rows.cells[row], targets[row] = vertex, best.vertices[place]
            scores[row], best.scores[place], row = best.scores[place], 0.0, row + 1


ALGORITHM = Algorithm(
    name="similar_vertices",
    title="Similar vertices",
    description="For each vertex, the others that share the most neighbours with it, whatever the "
    "edges' direction: friend recommendations.",
    parameters=SimilarityParameters,
    summary=Summary,
    engines=(NATIVE,),
    takes_weights=False,
    columns=score_column,
    memory=_memory,
    run=_run,
    route=ignoring_direction,
    shape="edges",
)
