"""Eigenvector centrality, by NetworkX's power iteration.

Each round adds a vertex's own score, or a bipartite graph would swing between two answers for
ever, as it does in NetworKit 10.0.
"""

import numpy as np
from pydantic import Field

from graphmill.algorithms.declaration import NATIVE, Algorithm, Answer, Context, Parameters, Size
from graphmill.algorithms.scores import RoundSummary, score_column, scored, unit_length
from graphmill.engines.pulling import Pull
from graphmill.engines.simple import simple_arcs
from graphmill.errors import Invalid
from graphmill.inputs import Count, Number
from graphmill.projection.graph import Projection


class PowerParameters(Parameters):
    max_iter: Count = Field(100, description="The run fails if it needs more rounds than this.")
    tol: Number = Field(
        1e-6, description="Stop once a round changes the mean vertex's score by less."
    )

    def unsettled(self) -> Invalid:
        return Invalid(
            f"The scores did not settle in {self.max_iter:,} rounds. Raise maxIter or tol."
        )


def _memory(parameters: PowerParameters, size: Size, engine: str) -> int:
    return 46 * size.vertices + (38 if size.weighted else 9) * size.arcs


def _run(graph: Projection, parameters: PowerParameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    count = graph.vertex_count
    scores, lists = np.full(count, 1 / count), simple_arcs(graph, forward=False)
    for done in range(parameters.max_iter):
        context.computing(done / parameters.max_iter)
        pull = Pull(lists, scores.copy(), np.ones(count), bias=scores)
        pull.step(1.0)
        following = unit_length(pull.values)
        if np.abs(following - scores).sum() < count * parameters.tol:
            return scored(graph, following, done + 1)
        scores[:] = following
    raise parameters.unsettled()


ALGORITHM = Algorithm(
    name="eigenvector",
    title="Eigenvector centrality",
    description="Scores each vertex in proportion to the summed scores of those that point to it. "
    "The squares of the scores sum to 1.",
    parameters=PowerParameters,
    summary=RoundSummary,
    engines=(NATIVE,),
    takes_weights=True,
    columns=score_column,
    memory=_memory,
    run=_run,
)
