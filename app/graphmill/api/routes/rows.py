"""Reading a table's rows: by id, by the page, and whole."""

from datetime import datetime
from typing import Any

from fastapi import Depends, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Extra, Field
from starlette.convertors import PathConvertor, register_url_convertor

from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.datatypes import INT64_MAX
from graphmill.formats.writing import MEDIA_TYPES, ExportFormat
from graphmill.inputs import Count, Input
from graphmill.query import pages
from graphmill.query.limits import MAX_ROWS
from graphmill.query.pages import Criteria, Reading
from graphmill.tables.snapshot import Version
from graphmill.tables.store import Store


class _AnyText(PathConvertor):
    """Starlette 0.19's `path` stops at a line break, and so would read "a\\n" as the key "a"."""

    regex = r"[\s\S]*"


register_url_convertor("text", _AnyText())
router = new_router("Rows")

_TABLE = "/graphs/{graph}/tables/{table}"
_READER = [Depends(reader)]
_PAGE_ROWS = 100
_LIMIT = Query(_PAGE_ROWS, ge=1, le=MAX_ROWS, description="The most rows in one page.")
_CURSOR = Query(None, description="The `next_cursor` of the page before.")
VERSION = Query(None, ge=1, le=INT64_MAX, description="A kept version; by default the served one.")


class Row(BaseModel):
    """A vertex row has `id`, an edge row `src` and `dst`. The table's columns follow."""

    id: str | None = Field(None, example="user#7")
    src: str | None = None
    dst: str | None = None
    label: str = Field(..., description="The table's name.")

    class Config:
        extra = Extra.allow
        schema_extra = {"example": {"id": "user#7", "label": "cc_result", "component_id": "user#1"}}


class Seen(BaseModel):
    version: int = Field(..., example=42)
    published_at: datetime


class RowPage(Seen):
    data: list[Row]
    next_cursor: str | None


class Lookup(Input):
    # The service checks each id, in a hundredth of the time that Pydantic would take.
    ids: list[Any] = Field(..., description="Ids, or bare keys.", example=["user#7", "user#8"])
    limit: Count = Field(_PAGE_ROWS, description="On an edge table, the most edges for each id.")


class LookupAnswer(Seen):
    data: list[Row | list[Row] | None] = Field(
        ..., description="For each id its row, or on an edge table its edges; null where absent."
    )
    truncated: list[str] | None = Field(
        None, description="On an edge table, the ids that have more edges than `limit`."
    )


def version_headers(version: Version) -> dict[str, str]:
    return {
        "Graphmill-Version": str(version.number),
        "Graphmill-Published-At": version.published_at.isoformat().replace("+00:00", "Z"),
    }


def _criteria(
    match: list[str] = Query([], description="`field:value`. A row must meet every one."),
    filter: str | None = Query(None, description="An expression, such as `score > 0.5`."),
    order: str | None = Query(None, description="Fields, with `-` for falling: `-score,id`."),
) -> Criteria:
    return Criteria(match, filter, order)


@router.get(f"{_TABLE}/rows", response_model=RowPage, dependencies=_READER)
def list_rows(
    graph: str,
    table: str,
    criteria: Criteria = Depends(_criteria),
    limit: int = _LIMIT,
    cursor: str | None = _CURSOR,
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """A page of the rows that match. Its cursor stays on the version that the first page read."""
    return Json(Reading.open(store, graph, table, version, cursor).page(criteria, limit))


_ROW_OR_EDGES: Any = Row | RowPage


@router.get(f"{_TABLE}/rows/{{id:text}}", response_model=_ROW_OR_EDGES, dependencies=_READER)
def get_row(
    graph: str,
    table: str,
    id: str = Path(..., description="`label#key`, with `#` as `%23`, or a bare key."),
    limit: int = _LIMIT,
    cursor: str | None = _CURSOR,
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """One vertex's row. On an edge table, a page of its out-edges, best first."""
    reading = Reading.open(store, graph, table, version, cursor)
    return Json(reading.at_vertex(id, limit), headers=version_headers(reading.table.version))


@router.post(f"{_TABLE}/lookup", response_model=LookupAnswer, dependencies=_READER)
def look_up_rows(
    graph: str,
    table: str,
    lookup: Lookup,
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """The rows of up to 10,000 vertices, in the order asked."""
    body = Reading.open(store, graph, table, version, None).lookup(lookup.ids, lookup.limit)
    return Response(body, media_type="application/json")


@router.get(
    f"{_TABLE}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {type: {} for type in MEDIA_TYPES.values()}}},
    dependencies=_READER,
)
def export_rows(
    graph: str,
    table: str,
    format: ExportFormat = "csv",
    criteria: Criteria = Depends(_criteria),
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """Every row that matches, as a file."""
    snapshot = store.snapshot(graph, table, version)
    headers = version_headers(snapshot.version)
    headers["Content-Disposition"] = f'attachment; filename="{snapshot.name}.{format}"'
    pieces = pages.export(snapshot, criteria, format)
    return StreamingResponse(pieces, media_type=MEDIA_TYPES[format], headers=headers)
