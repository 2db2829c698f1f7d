"""Katz centrality, by NetworkX's iteration. NetworKit 10.0 gives zeros where it diverges."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field, StrictBool

from graphmill.algorithms.declaration import Answer, Context
from graphmill.algorithms.library import eigenvector
from graphmill.algorithms.scores import scored, unit_length
from graphmill.engines.pulling import Pull
from graphmill.engines.simple import simple_arcs
from graphmill.errors import Invalid
from graphmill.inputs import Count, Number
from graphmill.projection.graph import Projection


class KatzParameters(eigenvector.PowerParameters):
    max_iter: Count = Field(1000, description="The run fails if it needs more rounds than this.")
    alpha: Number = Field(
        0.1,
        description="What each hop multiplies a walk's worth by. It must be below one over the "
        "graph's largest eigenvalue; if it is not, the run fails and suggests a value.",
    )
    beta: Number = Field(1.0, description="What each vertex is worth by itself.")
    normalized: StrictBool = Field(True, description="Scale the scores' squares to sum to 1.")


def _run(graph: Projection, parameters: KatzParameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    count, alpha = graph.vertex_count, float(parameters.alpha)
    pull = Pull(simple_arcs(graph, forward=False), np.zeros(count), np.full(count, alpha))
    changes: list[float] = []
    while len(changes) < parameters.max_iter:
        context.computing(len(changes) / parameters.max_iter)
        change = pull.step(float(parameters.beta))
        if change < count * parameters.tol:
            scores = unit_length(pull.values) if parameters.normalized else pull.values
            return scored(graph, scores, len(changes) + 1)
        if not math.isfinite(change):
            break
        changes.append(change)
    # Over two rounds, since a bipartite graph's changes alternate.
    growth = math.sqrt(changes[-1] / changes[-3]) if len(changes) > 2 else 0
    if growth >= 1:
        raise Invalid(
            f"The scores grow without end with an alpha of {alpha:g}. On this graph it must be "
            f"below about {alpha / growth:.3g}; try {alpha / growth / 2:.1g}."
        )
    if not math.isfinite(change):
        raise Invalid("The scores overflow. Lower alpha, or scale the weights down.")
    raise parameters.unsettled()


ALGORITHM = replace(
    eigenvector.ALGORITHM,
    name="katz",
    title="Katz centrality",
    description="Scores each vertex by the walks that end at it, the longer ones less.",
    parameters=KatzParameters,
    run=_run,
)
