"""Which edges and vertices a job reads, as its user writes it."""

from typing import Any, Literal

from pydantic import Field, StrictStr, validator

from graphmill.inputs import Input, Name, Number

Direction = Literal["natural", "reverse", "undirected"]
MAX_EDGE_SETS = 100


class EdgeSet(Input):
    label: Name = Field(description="An edge table, or a label that has a table for each pair.")
    weight: StrictStr | None = Field(
        None, description="The numeric property that weighs each edge. Without it, edges weigh 1."
    )
    default_weight: Number | None = Field(
        None, description="Stands in for a null weight, which otherwise fails the run."
    )
    filter: StrictStr | None = Field(
        None, description="A condition on the edge's properties, `src` and `dst`."
    )
    direction: Direction = Field(
        "natural", description="Follow edges as stored, against it, or both ways."
    )


class Selection(Input):
    edge_sets: list[EdgeSet] = Field(
        min_items=1, max_items=MAX_EDGE_SETS, description="The edges to read. A bare label will do."
    )
    vertex_filter: dict[str, StrictStr] = Field(
        default_factory=dict,
        description="A condition for each label, on the vertex's `id`, its properties and other "
        "jobs' results (`result_table.column`). Other labels pass.",
    )

    @validator("edge_sets", pre=True)
    def _expand_labels(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return [{"label": item} if isinstance(item, str) else item for item in value]
