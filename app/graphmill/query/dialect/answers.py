"""Runs a query, and gives a page of its answer."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from graphmill.access.keys import Principal
from graphmill.errors import Invalid
from graphmill.query.cursors import Cursor, ForeignCursor, fingerprint
from graphmill.query.dialect.parser import Query, parse_query, point_query
from graphmill.query.dialect.planner import plan
from graphmill.query.dialect.streams import with_both_spellings
from graphmill.query.dialect.view import plan_on_graph
from graphmill.query.limits import MAX_ROWS
from graphmill.query.points import find_row
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store


@dataclass
class VersionRead:
    version: int
    published_at: datetime


@dataclass
class Answer:
    data: list[Any]
    truncated: bool
    next_cursor: str | None
    versions: dict[str, VersionRead]


def answer_point(table: Snapshot, id: str) -> Answer | None:
    """The answer to a point query, or None where this one table does not settle it."""
    if table.layout.shape != "vertices":
        return None
    row = find_row(table, id)
    if row is None and not table.layout.is_result:
        # Edges may name the vertex all the same.
        return None
    return Answer(
        [] if row is None else [with_both_spellings(row)], False, None, _versions([table])
    )


def answer_query(
    store: Store,
    principal: Principal,
    text: str,
    bindings: Mapping[str, Any] | None = None,
    limit: int = MAX_ROWS,
    cursor: str | None = None,
) -> Answer:
    """Up to `limit` items. Only the query names its graph, so access is checked here."""
    query = parse_query(text, bindings)
    principal.require("reader", query.graph)
    point = point_query(text, bindings) if cursor is None else None
    if point is not None:
        # The planner meets the same fault, and says where in the query it is.
        with suppress(Invalid):
            if answer := answer_point(store.snapshot(point.graph, point.table), point.id):
                return answer
    return _answer_page(store, query, limit, cursor)


def _answer_page(store: Store, query: Query, limit: int, cursor: str | None) -> Answer:
    """A cursor runs the query again on the same versions, and skips ahead."""
    place = None if cursor is None else Cursor.decode(cursor)
    if place is not None and place.request != fingerprint(query):
        raise ForeignCursor()
    values, view = plan_on_graph(store, query.graph, place, partial(plan, query.steps))
    start = 0 if place is None else place.position
    data, following = values.read(start, start + limit + 1), None
    if len(data) > limit:
        tables = {name: (t.version.number, t.version.manifest) for name, t in view.read.items()}
        following = Cursor(
            request=fingerprint(query), position=start + limit, now=view.now, tables=tables
        ).encode()
    return Answer(data[:limit], following is not None, following, _versions(view.read.values()))


def _versions(tables: Iterable[Snapshot]) -> dict[str, VersionRead]:
    return {t.name: VersionRead(t.version.number, t.version.published_at) for t in tables}
