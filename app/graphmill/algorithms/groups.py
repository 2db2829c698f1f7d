"""The result of an algorithm that puts each vertex in a component or a community."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import Parameters
from graphmill.parallel import Array, kernel
from graphmill.projection.scope import Scope
from graphmill.storage.sorting import gather
from graphmill.tables.layout import Column


class ComponentSummary(BaseModel):
    members: int = Field(0, description="The rows of the result.")
    components: int = Field(0, description="Components that have a member.")
    largest_component: int = Field(0, description="The members of the largest component.")
    singletons: int = Field(0, description="Components with only one member.")


class CommunitySummary(BaseModel):
    communities: int = Field(0, description="How many communities there are.")
    largest_community: int = Field(0, description="The members of the largest one.")


def component_columns(parameters: Parameters, scope: Scope) -> list[Column]:
    return [
        Column(name="component_id", type="id", indexed=True),
        Column(name="component_size", type="int64"),
    ]


def community_column(parameters: Parameters, scope: Scope) -> list[Column]:
    return [Column(name="community_id", type="id", indexed=True)]


def describe_components(components: Array) -> tuple[dict[str, Array], ComponentSummary]:
    """From a number for each member, which is the same for just those of one component."""
    lowest, sizes = _tally(components, int(components.max(initial=0)) + 1)
    summary = ComponentSummary(
        members=len(components),
        components=np.count_nonzero(sizes),
        largest_component=sizes.max(),
        singletons=np.count_nonzero(sizes == 1),
    )
    columns = {"component_id": lowest, "component_size": sizes}
    return {name: gather(each, components) for name, each in columns.items()}, summary


def count_communities(communities: Array) -> CommunitySummary:
    sizes = np.bincount(communities)
    return CommunitySummary(communities=np.count_nonzero(sizes), largest_community=sizes.max())


@kernel("u4[], i8")
def _tally(components: Array, count: int) -> tuple[Array, Array]:
    """Each component's lowest member, and its size."""
    lowest, sizes = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    for member in range(len(components) - 1, -1, -1):
        lowest[components[member]] = member
        sizes[components[member]] += 1
    return lowest, sizes
