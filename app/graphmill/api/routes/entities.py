"""Looking up the stable id of a component or community."""

from typing import Literal

from fastapi import Depends, Path, Response
from pydantic import Field

from graphmill.api.routes.rows import VERSION, Seen
from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.datatypes import INT64_MAX
from graphmill.query.entities import find_entity
from graphmill.tables.store import Store

router = new_router("History")


class EntityAnswer(Seen):
    entity_id: int = Field(..., example=17)
    status: Literal["live", "retired"] = Field(..., example="retired")
    successor: int | None = Field(
        ..., description="The id to use now: itself if live; null if no member is left.", example=4
    )
    size: int = Field(..., description="How many members the successor has.", example=12)
    traced_from: int | None = Field(
        ..., description="For an id outside this version's history, the version that had it."
    )


@router.get(
    "/graphs/{graph}/tables/{table}/entities/{entity_id}",
    response_model=EntityAnswer,
    dependencies=[Depends(reader)],
)
def get_entity(
    graph: str,
    table: str,
    entity_id: int = Path(..., ge=1, le=INT64_MAX),
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """Whether an id from a job with `stableIds` is live or retired, and what it has become."""
    return Json(find_entity(store, graph, table, entity_id, version))
