"""The query dialect."""

from typing import Any

from fastapi import Body, Depends, Response
from pydantic import BaseModel, Field, StrictStr

from graphmill.access.keys import Principal
from graphmill.api.routes.rows import Seen
from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.inputs import Count, Input
from graphmill.query.dialect.answers import answer_query
from graphmill.query.limits import MAX_ROWS
from graphmill.tables.store import Store

router = new_router("Query")

_EXAMPLES = {
    "point": {
        "summary": "One vertex's result",
        "value": {"query": 'g("social").V("user#7").hasLabel("cc_result")'},
    },
    "component": {
        "summary": "The members of a component",
        "value": {
            "query": 'g("social").V().hasLabel("cc_result").has("component_id",$1)',
            "bindings": {"$1": "user#1"},
        },
    },
    "friends": {
        "summary": "A user's ten highest-ranked friends",
        "value": {
            "query": 'g("social").V($1).out("relation").hasLabel("pagerank_result")'
            '.order().by("score",Order.decr).limit(10)',
            "bindings": {"$1": "user#7"},
        },
    },
}


class _PageSize(Count):
    le = MAX_ROWS


class QueryRequest(Input):
    query: StrictStr = Field(..., description="A traversal in Graph Compute's subset of Gremlin.")
    bindings: dict[str, Any] | None = Field(
        None, description="A text, number or boolean for each `$name` in the query."
    )
    limit: _PageSize = Field(MAX_ROWS, description="The most items in one answer.")
    cursor: StrictStr | None = Field(None, description="The `next_cursor` of the answer before.")


class QueryAnswer(BaseModel):
    data: list[Any] = Field(
        ...,
        description="Rows; or bare values after `values`, `count` and `groupCount`.",
        example=[{"id": "user#8", "label": "pagerank_result", "score": 0.031}],
    )
    truncated: bool = Field(..., description="Whether there is more.", example=False)
    next_cursor: str | None = Field(None, description="Send it with the same query for the rest.")
    versions: dict[str, Seen] = Field(..., description="Each table that the query read.")


@router.post("/query", response_model=QueryAnswer)
def run_query(
    request: QueryRequest = Body(..., examples=_EXAMPLES),
    principal: Principal = Depends(reader),
    store: Store = Depends(get_store),
) -> Response:
    """Reads every table as of one moment. A cursor stays on the versions of its first page."""
    return Json(
        answer_query(
            store, principal, request.query, request.bindings, request.limit, request.cursor
        )
    )
