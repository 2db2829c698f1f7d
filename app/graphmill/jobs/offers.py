"""The algorithms that a job can name, as the API lists them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from graphmill.algorithms.catalogue import ALGORITHMS
from graphmill.algorithms.declaration import AnyAlgorithm


class OfferedColumn(BaseModel):
    name: str
    type: str
    indexed: bool


class Offer(BaseModel):
    name: str = Field(..., example="pagerank")
    title: str
    description: str
    engines: list[str] = Field(..., description="The first is the default.")
    takes_weights: bool
    shape: Literal["vertices", "edges"] = Field(
        ..., description="Whether a row of the result has an `id`, or `src` and `dst`."
    )
    columns: list[OfferedColumn] = Field(..., description="With default parameters and no weights.")
    parameters: dict[str, Any] = Field(..., description="A JSON Schema.")
    summary: dict[str, Any] = Field(..., description="A JSON Schema of its own summary fields.")


def list_offers() -> list[Offer]:
    return [_offer(algorithm) for algorithm in ALGORITHMS.values()]


def _offer(algorithm: AnyAlgorithm) -> Offer:
    fields = {name: getattr(algorithm, name) for name in Offer.__fields__}
    schemas = {name: fields[name].schema() for name in ("parameters", "summary")}
    return Offer(**fields | schemas | {"columns": algorithm.usual_columns})
