"""Trying an import out."""

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.api.routing import (
    FILE_BODY,
    Json,
    from_query,
    get_store,
    new_router,
    read_body,
    writer,
)
from graphmill.imports import previews
from graphmill.imports.options import ImportOptions
from graphmill.imports.previews import MAX_PREVIEW_BYTES, Preview, too_large_to_preview
from graphmill.inputs import Name
from graphmill.tables.store import Store

router = new_router("Imports and writes")


@router.post(
    "/graphs/{graph}/tables/{table}/imports/preview",
    response_model=Preview,
    dependencies=[Depends(writer)],
    openapi_extra=FILE_BODY,
)
async def preview_import(
    request: Request,
    graph: str,
    table: Name,
    options: ImportOptions = from_query(ImportOptions),
    partial: bool = Query(False, description="The body is only the start of a text file."),
    store: Store = Depends(get_store),
) -> Response:
    """How an import with these options would read the body, of up to 64 MB. Nothing is stored."""
    content = await read_body(request, MAX_PREVIEW_BYTES, too_large_to_preview())
    arguments = store, graph, table, options, content, partial
    return Json(await run_in_threadpool(previews.preview_import, *arguments))
