"""The two routes that Graph Compute's Go SDK calls. They are outside `/api/v1`."""

from typing import Any

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from graphmill.access.keys import Principal
from graphmill.api.routing import Json, get_store, new_router, reader, writer
from graphmill.query.dialect.answers import answer_query
from graphmill.query.sdk import apply_update, query_in, read_reply
from graphmill.tables.store import Store

router = new_router("Graph Compute SDK")
# Their query strings are no lists of known parameters, which is what our own route class demands.
router.route_class = APIRoute


class SdkResult(BaseModel):
    data: list[dict[str, Any]] = Field(
        ...,
        description='Rows. A bare value comes as `{"value": ...}`.',
        example=[{"id": "user#7", "label": "pagerank_result", "score": 0.031}],
    )
    trace_info: dict[str, str] = Field(..., example={})
    error_info: list[str] = Field(..., description="Says so if `data` is cut off.", example=[])


class SdkRead(BaseModel):
    result: list[SdkResult]
    error_info: list[str] = Field(..., example=[])


class SdkWrite(BaseModel):
    errno: int = Field(..., example=0)


@router.get("/app", response_model=SdkRead)
def sdk_read(
    request: Request, principal: Principal = Depends(reader), store: Store = Depends(get_store)
) -> Response:
    """`/app?app=gremlin&src=S&ip=127.0.0.1?QUERY`, with the query percent-encoded."""
    return Json(read_reply(answer_query(store, principal, query_in(request.scope["query_string"]))))


@router.get("/update", response_model=SdkWrite)
def sdk_write(
    request: Request, principal: Principal = Depends(writer), store: Store = Depends(get_store)
) -> Response:
    """`/update?table=GRAPH_LABEL&type=1&pkey=KEY[&skey=KEY]&field=value`. Type 2 deletes."""
    apply_update(store, principal, request.scope["query_string"])
    # It is a GET, which a cache on the way would otherwise be free to answer the next time.
    return Json(SdkWrite(errno=0), headers={"Cache-Control": "no-store"})
