"""Putting data in: imports of files, and small writes."""

import re

from fastapi import Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.api.routing import FILE_BODY, Json, from_query, get_store, new_router, writer
from graphmill.api.waiting import STARTED, WAIT, answer_started
from graphmill.errors import Invalid
from graphmill.graphs.writes import Writes, Written, apply_writes
from graphmill.imports.options import GraphImportOptions, ImportOptions, UploadOptions
from graphmill.imports.uploads import Upload
from graphmill.inputs import Name
from graphmill.tables.store import Store

router = new_router("Imports and writes")

_WRITER = [Depends(writer)]
_IDEMPOTENCY_KEY = Header(
    None, max_length=255, description="A repeat within a day gets the first answer again."
)
_SIZE = Query(0, ge=0, description="The file's size in bytes.")
_SPOOL_BYTES = 4 << 20
_CURL_TYPE = "application/x-www-form-urlencoded"
_LINE_BREAK_OR_BINARY = re.compile(rb"[\n\r\0]")


@router.post(
    "/graphs/{graph}/tables/{table}/imports",
    responses=STARTED,
    dependencies=_WRITER,
    openapi_extra=FILE_BODY,
)
async def import_file(
    request: Request,
    graph: str,
    table: Name,
    options: ImportOptions = from_query(ImportOptions),
    wait: float = WAIT,
    idempotency_key: str | None = _IDEMPOTENCY_KEY,
    store: Store = Depends(get_store),
) -> Response:
    """Load the body, a file or an archive of files, as a new version: all of it or nothing."""
    return await _receive(request, store, graph, table, options, idempotency_key, wait)


@router.post("/graphs/{graph}/tables/{table}/imports/check", status_code=204, dependencies=_WRITER)
def check_import(
    graph: str,
    table: Name,
    options: ImportOptions = from_query(ImportOptions),
    size: int = _SIZE,
    idempotency_key: str | None = _IDEMPOTENCY_KEY,
    store: Store = Depends(get_store),
) -> Response:
    """The refusal, if any, that an import would meet before its file is read. It takes no body."""
    Upload(store, graph, table, options, size, idempotency_key).close()
    return Response(status_code=204)


@router.post(
    "/graphs/{graph}/imports", responses=STARTED, dependencies=_WRITER, openapi_extra=FILE_BODY
)
async def import_graph(
    request: Request,
    graph: str,
    options: GraphImportOptions = from_query(GraphImportOptions),
    wait: float = WAIT,
    idempotency_key: str | None = _IDEMPOTENCY_KEY,
    store: Store = Depends(get_store),
) -> Response:
    """Load vertices and edges of several labels into a table for each: all of them or none."""
    return await _receive(request, store, graph, "", options, idempotency_key, wait)


@router.post("/graphs/{graph}/imports/check", status_code=204, dependencies=_WRITER)
def check_graph_import(
    graph: str,
    options: GraphImportOptions = from_query(GraphImportOptions),
    size: int = _SIZE,
    idempotency_key: str | None = _IDEMPOTENCY_KEY,
    store: Store = Depends(get_store),
) -> Response:
    """The refusal, if any, that a graph's import would meet before its files are read."""
    Upload(store, graph, "", options, size, idempotency_key).close()
    return Response(status_code=204)


@router.post("/graphs/{graph}/writes", response_model=Written, dependencies=_WRITER)
def write(
    graph: str,
    writes: Writes,
    idempotency_key: str | None = _IDEMPOTENCY_KEY,
    store: Store = Depends(get_store),
) -> Response:
    """Write and delete vertices and edges: all of the batch or none, and on disk when answered."""
    return Json(apply_writes(store, graph, writes, idempotency_key))


async def _receive(
    request: Request,
    store: Store,
    graph: str,
    table: str,
    options: UploadOptions,
    idempotency_key: str | None,
    wait: float,
) -> Response:
    promised = int(request.headers.get("content-length", 0))
    upload = await run_in_threadpool(
        Upload, store, graph, table, options, promised, idempotency_key
    )
    try:
        chunks, held = [], 0
        flattened = request.headers.get("content-type") == _CURL_TYPE
        async for chunk in request.stream():
            chunks.append(chunk)
            flattened = flattened and not _LINE_BREAK_OR_BINARY.search(chunk)
            if (held := held + len(chunk)) >= _SPOOL_BYTES:
                await run_in_threadpool(upload.write, chunks)
                chunks, held = [], 0
        if flattened and promised:
            raise Invalid(
                "The body has no line break, as when curl's -d has dropped them. Send the file "
                "with --data-binary @FILE or, if it is one line, with Content-Type: text/plain."
            )
        await run_in_threadpool(upload.write, chunks)
        id = await run_in_threadpool(upload.finish)
    finally:
        await run_in_threadpool(upload.close)
    return await answer_started(request, id, wait)
