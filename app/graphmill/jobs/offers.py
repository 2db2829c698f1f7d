"""The algorithms that a job can name, as the API lists them."""

from typing import Any

from pydantic import BaseModel, Field

from graphmill.algorithms.catalogue import ALGORITHMS


class Offer(BaseModel):
    name: str = Field(..., example="pagerank")
    title: str
    description: str
    engines: list[str] = Field(..., description="The first is the default.")
    takes_weights: bool
    parameters: dict[str, Any] = Field(..., description="A JSON Schema.")
    summary: dict[str, Any] = Field(..., description="A JSON Schema of its own summary fields.")


def list_offers() -> list[Offer]:
    offers = []
    for algorithm in ALGORITHMS.values():
        fields = {name: getattr(algorithm, name) for name in Offer.__fields__}
        schemas = {name: fields[name].schema() for name in ("parameters", "summary")}
        offers.append(Offer(**fields | schemas))
    return offers
