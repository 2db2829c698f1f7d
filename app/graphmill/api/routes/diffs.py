"""What changed between two versions of a table."""

from datetime import datetime

from fastapi import Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Extra, Field

from graphmill.api.routes.rows import version_headers
from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.datatypes import INT64_MAX
from graphmill.formats.writing import MEDIA_TYPES, ExportFormat
from graphmill.query.diffs.changes import Kind
from graphmill.query.diffs.comparison import Options
from graphmill.query.diffs.highlights import MAX_EXAMPLES
from graphmill.query.diffs.reading import Diff, Span, Summary
from graphmill.query.limits import MAX_ROWS
from graphmill.tables.store import Store

router = new_router("History")

_DIFF = "/graphs/{graph}/tables/{table}/diff"
_READER = [Depends(reader)]
_FROM = Query(
    None, alias="from", ge=1, le=INT64_MAX, description="By default, the published one before `to`."
)
_TO = Query(None, ge=1, le=INT64_MAX, description="By default, the served version.")
_KINDS = Query([], description="Only changes of these kinds; by default, all.")


class ComparedVersion(BaseModel):
    version: int = Field(..., example=42)
    published_at: datetime
    row_count: int


class Between(BaseModel):
    start: ComparedVersion = Field(..., alias="from")
    end: ComparedVersion = Field(..., alias="to")


class DiffSummary(Summary, Between):
    pass


class Change(BaseModel):
    """The row's `id`, or `src` and `dst`, and then `old_<column>` and `new_<column>` of each."""

    change: Kind

    class Config:
        extra = Extra.allow
        schema_extra = {
            "example": {"change": "changed", "id": "user#7", "old_score": 0.25, "new_score": 0.5}
        }


class ChangePage(Between):
    data: list[Change]
    next_cursor: str | None


def _span(start: int | None = _FROM, to: int | None = _TO) -> Span:
    return Span(start, to)


def _options(
    tolerance: float = Query(
        0, ge=0, le=1e18, description="A number counts as changed past this share of its old size."
    ),
    columns: str = Query("", description="Compare only these, such as `entity_id,score`."),
) -> Options:
    return Options(tolerance, tuple(columns.split(",")) if columns else ())


@router.get(_DIFF, response_model=DiffSummary, dependencies=_READER)
def get_diff(
    graph: str,
    table: str,
    span: Span = Depends(_span),
    options: Options = Depends(_options),
    examples: int = Query(10, ge=0, le=MAX_EXAMPLES, description="The length of each `largest`."),
    store: Store = Depends(get_store),
) -> Response:
    """Counts of rows added, removed and changed; merges and splits; and the biggest movers."""
    diff = Diff.open(store, graph, table, span, options)
    return Json(_between(diff) | dict(diff.summary(examples)))


@router.get(f"{_DIFF}/rows", response_model=ChangePage, dependencies=_READER)
def list_changes(
    graph: str,
    table: str,
    span: Span = Depends(_span),
    options: Options = Depends(_options),
    change: list[Kind] = _KINDS,
    limit: int = Query(100, ge=1, le=MAX_ROWS, description="The most changes in one page."),
    cursor: str | None = Query(None, description="The `next_cursor` of the page before."),
    store: Store = Depends(get_store),
) -> Response:
    """A page of the changes, in id order. Its cursor stays on the two versions."""
    diff = Diff.open(store, graph, table, span, options, cursor)
    data, following = diff.page(change, limit)
    return Json({"data": data, "next_cursor": following, **_between(diff)})


@router.get(
    f"{_DIFF}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {type: {} for type in MEDIA_TYPES.values()}}},
    dependencies=_READER,
)
def export_changes(
    graph: str,
    table: str,
    format: ExportFormat = "csv",
    span: Span = Depends(_span),
    options: Options = Depends(_options),
    change: list[Kind] = _KINDS,
    store: Store = Depends(get_store),
) -> Response:
    """Every change, as a file. Applied to the old version's export, it gives the new one's."""
    diff = Diff.open(store, graph, table, span, options)
    start, end = diff.old.version.number, diff.new.version.number
    headers = version_headers(diff.new.version) | {
        "Graphmill-From-Version": str(start),
        "Content-Disposition": f'attachment; filename="{diff.new.name}-{start}-{end}.{format}"',
    }
    pieces = diff.export(change, format)
    return StreamingResponse(pieces, media_type=MEDIA_TYPES[format], headers=headers)


def _between(diff: Diff) -> dict[str, object]:
    return {
        end: ComparedVersion(
            version=table.version.number,
            published_at=table.version.published_at,
            row_count=table.row_count,
        )
        for end, table in (("from", diff.old), ("to", diff.new))
    }
