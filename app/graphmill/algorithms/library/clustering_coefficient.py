"""The local clustering coefficient of LDBC Graphalytics. NetworKit's takes no directed graph."""

from dataclasses import replace

import numpy as np

from graphmill.algorithms.declaration import NATIVE, Answer, Context, Parameters
from graphmill.algorithms.library import triangle_count
from graphmill.algorithms.scores import ScoreSummary, score_column, scored
from graphmill.engines.triangles import count_at_corners, orient
from graphmill.projection.graph import Projection


def _run(graph: Projection, parameters: Parameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    upward = orient(graph)
    context.computing()
    possible = upward.degrees * (upward.degrees - 1.0)
    return scored(
        graph, count_at_corners(upward, True, context.computing) / np.maximum(possible, 1)
    )


ALGORITHM = replace(
    triangle_count.ALGORITHM,
    name="clustering_coefficient",
    title="Clustering coefficient",
    description="The share of the possible arcs among a vertex's in- and out-neighbours that "
    "exist. An undirected edge is two arcs. With fewer than two neighbours, it is 0.",
    summary=ScoreSummary,
    engines=(NATIVE,),
    columns=score_column,
    run=_run,
)
