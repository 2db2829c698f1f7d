"""The result of an algorithm that gives each vertex a score."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import Answer, Parameters
from graphmill.errors import Invalid
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.tables.layout import Column


class ScoreSummary(BaseModel):
    max_score: float = Field(0.0, description="The highest score.")
    mean_score: float = Field(0.0, description="The mean of all scores.")


class RoundSummary(ScoreSummary):
    rounds: int = Field(0, description="The rounds that were run.")


def score_column(parameters: Parameters, scope: Scope) -> list[Column]:
    return [Column(name="score", type="double")]


def unit_length(scores: Array) -> Array:
    """Scaled so that their squares sum to 1; first by the largest, so that none overflows."""
    scaled: Array = scores / (_finite(scores.max()) or 1)
    scaled /= np.sqrt(np.square(scaled).sum()) or 1
    return scaled


def scored(graph: Projection, scores: Array, rounds: int | None = None) -> Answer:
    summary = ScoreSummary(max_score=scores.max(), mean_score=_finite(scores.mean()))
    if rounds is not None:
        summary = RoundSummary(**summary.dict(), rounds=rounds)
    return Answer(graph.keys, {"score": scores}, summary)


def _finite(value: float) -> float:
    if not np.isfinite(value):
        raise Invalid("The scores overflow. Scale the weights towards 1.")
    return value
