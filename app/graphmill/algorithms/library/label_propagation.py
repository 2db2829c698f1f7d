"""Label propagation as LDBC Graphalytics defines it (CDLP). NetworKit's updates in place."""

import numpy as np
from pydantic import Field

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    Context,
    Size,
    ignoring_direction,
)
from graphmill.algorithms.groups import CommunitySummary, community_column, count_communities
from graphmill.algorithms.stable_ids import GroupParameters
from graphmill.engines.simple import is_undirected
from graphmill.inputs import Count
from graphmill.olap import vertex_program
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection


class LabelParameters(GroupParameters):
    max_iteration: Count = Field(10, description="The most rounds to run.")


class Summary(CommunitySummary):
    rounds: int = Field(0, description="The rounds that were run.")
    converged: bool = Field(True, description="Whether the last round changed no label.")


def _memory(parameters: LabelParameters, size: Size, engine: str) -> int:
    return (18 + 4 * thread_count()) * size.vertices + (0 if size.as_stored else 14 * size.edges)


def _run(graph: Projection, parameters: LabelParameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    count, voters = graph.vertex_count, olap.Graph(graph.outgoing, graph.incoming)
    labels, chosen = np.arange(count, dtype=np.uint32), np.empty(count, np.uint32)
    votes, seen = (olap.PerThread(lambda: np.zeros(count + 1, np.uint32)) for _ in range(2))
    # Where the in-edges are the out-edges, they would only double every vote.
    ways = 1 if is_undirected(graph) else 2
    for done in range(parameters.max_iteration):
        context.computing(done / parameters.max_iteration)
        changed = voters.process_vertex_in_range(
            _vote, 0, count, ways, labels, votes, seen, chosen, steps=4 * voters.num_edges()
        )
        labels, chosen = chosen, labels
        if not changed:
            break
    summary = Summary(**count_communities(labels).dict(), rounds=done + 1, converged=not changed)
    return Answer(graph.keys, {"community_id": labels}, summary)


@vertex_program("i8, u4[], u4[]!, u4[]!, u4[]!")
def _vote(
    graph: olap.Graph,
    vertex: int,
    ways: int,
    labels: Array,
    votes: Array,
    seen: Array,
    chosen: Array,
) -> bool:
    """Choose the neighbours' commonest label, and tell whether that is a change."""
    distinct = np.uint64(0)
    for way in range(ways):
        for neighbor in graph.in_edges(vertex) if way else graph.out_edges(vertex):
            label = seen[distinct] = labels[neighbor]
            distinct += np.uint64(votes[label] == 0)
            votes[label] += 1
    # Votes in the high half and the label subtracted, so that one maximum settles ties too.
    best = -np.int64(labels[vertex])
    for label in seen[:distinct]:
        best = max(best, (np.int64(votes[label]) << 32) - np.int64(label))
        votes[label] = 0
    chosen[vertex] = -best & 0xFFFFFFFF
    changed: bool = chosen[vertex] != labels[vertex]
    return changed


ALGORITHM = Algorithm(
    name="label_propagation",
    title="Label propagation",
    description="Finds communities: in each round, every vertex takes the commonest label of its "
    "in- and out-neighbours, and the lowest on a tie. Labels start as ids.",
    parameters=LabelParameters,
    summary=Summary,
    engines=(NATIVE,),
    takes_weights=False,
    columns=community_column,
    memory=_memory,
    run=_run,
    route=ignoring_direction,
)
