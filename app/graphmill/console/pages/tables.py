"""One table: its rows and their distribution, its versions, and what changed between two."""

from typing import Any

from fastapi import APIRouter, Query, Response

from graphmill.catalog.paging import Paging
from graphmill.console.charts import histogram
from graphmill.console.examples import leading_column
from graphmill.console.rendering import VISIT, Visit
from graphmill.datatypes import INT64_MAX
from graphmill.errors import Gone, Invalid, NotFound
from graphmill.graphs.tables import list_versions, read_table
from graphmill.inputs import KEY_PADDING
from graphmill.query.diffs.comparison import Options
from graphmill.query.diffs.reading import Diff, Span
from graphmill.query.distributions import distribution_of, plottable
from graphmill.query.pages import Criteria, Page, Reading
from graphmill.sources.sources import describe_source
from graphmill.tables.snapshot import Snapshot

router = APIRouter(prefix="/graphs/{graph}/tables/{name}")

_ROWS, _VERSIONS, _EXAMPLES = 25, 100, 8
_VERSION = Query(None, ge=1, le=INT64_MAX)
# A plot reads its whole column, so a larger table's is drawn only when it is asked for.
_PLOTTED_UNASKED = 2_000_000


@router.get("")
def rows(
    graph: str,
    name: str,
    id: str | None = None,
    match: str | None = None,
    filter: str | None = None,
    order: str | None = None,
    plot: str | None = None,
    cursor: str | None = None,
    version: int | None = _VERSION,
    visit: Visit = VISIT,
) -> Response:
    table, source = read_table(visit.store, graph, name), describe_source(visit.store, graph, name)
    if table.version is None and version is None:
        return visit.page("table.html", graph, table=table, source=source, snapshot=None)
    reading = Reading.open(visit.store, graph, name, version, cursor)
    snapshot, id = reading.table, (id or "").strip(KEY_PADDING)
    if order is None and (column := leading_column(snapshot.layout)):
        order = column.name if column.unreachable else f"-{column.name}"
    page, problem = None, None
    try:
        page = _page(reading, id, Criteria([match] if match else [], filter, order))
    except (Invalid, NotFound) as error:
        problem = str(error)
    asked = {"id": id, "match": match, "filter": filter, "order": order, "plot": plot}
    return visit.page(
        "table.html",
        graph,
        table=table,
        source=source,
        snapshot=snapshot,
        page=page,
        problem=problem,
        is_later_page=cursor is not None,
        asked={name: value or None for name, value in asked.items()} | {"version": version},
        **_plot(snapshot, plot),
    )


@router.get("/versions")
def versions(graph: str, name: str, visit: Visit = VISIT) -> Response:
    kept = list_versions(visit.store, graph, name, Paging(limit=_VERSIONS)).data
    table = read_table(visit.store, graph, name)
    return visit.page("versions.html", graph, table=table, versions=kept)


@router.get("/diff")
def diff(
    graph: str,
    name: str,
    start: int | None = Query(None, alias="from", ge=1, le=INT64_MAX),
    to: int | None = _VERSION,
    cursor: str | None = None,
    visit: Visit = VISIT,
) -> Response:
    store = visit.store
    table = read_table(store, graph, name)
    kept = list_versions(store, graph, name, Paging(limit=_VERSIONS)).data
    shown: dict[str, Any] = {"diff": None, "problem": None}
    if len(kept) > 1:
        try:
            found = Diff.open(store, graph, name, Span(start, to), Options(), cursor)
            changes, more = found.page([], _ROWS)
            summary = found.summary(_EXAMPLES)
            shown |= {"diff": found, "summary": summary, "changes": changes, "more": more}
        except (Invalid, NotFound, Gone) as error:
            shown["problem"] = str(error)
    return visit.page("diff.html", graph, table=table, versions=kept, **shown)


def _page(reading: Reading, id: str, criteria: Criteria) -> Page:
    if not id:
        return reading.page(criteria, _ROWS)
    found, version = reading.at_vertex(id, _ROWS), reading.table.version
    if isinstance(found, Page):
        return found
    return Page([found], None, version.number, version.published_at)


def _plot(table: Snapshot, asked: str | None) -> dict[str, Any]:
    columns = plottable(table.layout) if table.row_count else []
    unasked = columns[0] if columns and table.row_count <= _PLOTTED_UNASKED else None
    column = asked if asked in columns else unasked
    spread = None if column is None else distribution_of(table, column)
    return {"plottable": columns, "spread": spread, "chart": spread and histogram(spread)}
