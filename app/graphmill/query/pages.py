"""A table's rows by `match`, `filter` and `order`: a page at a time, or all as an export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import Any

from graphmill.catalog.models import utc_now
from graphmill.errors import Invalid, quoted
from graphmill.expressions.parser import parse
from graphmill.formats.writing import ExportFormat, write_batches
from graphmill.query.conditions import all_of, equals, field_of, typed_value
from graphmill.query.cursors import Cursor, ForeignCursor, fingerprint
from graphmill.query.edges import OPPOSITE, edges_at, names_vertices
from graphmill.query.ids import full_id, id_array, labels_of
from graphmill.query.limits import Deadline
from graphmill.query.ordering import SortKey
from graphmill.query.output import Row, arrow_batch, arrow_schema, json_rows
from graphmill.query.points import best_first, find_row, lookup_edges_json, lookup_json, no_row
from graphmill.query.selection import Selection
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store


@dataclass(frozen=True)
class Criteria:
    """As a URL has them: `match` terms are `field:value`, and `order` is like `-score,id`."""

    match: Sequence[str] = ()
    filter: str | None = None
    order: str | None = None


@dataclass(frozen=True)
class Page:
    data: list[Row]
    next_cursor: str | None
    version: int
    published_at: datetime


@dataclass(frozen=True)
class Reading:
    """A table as one request reads it: the version asked for, or the one that its cursor is on."""

    graph: str
    table: Snapshot
    cursor: Cursor | None
    deadline: Deadline

    @classmethod
    def open(
        cls, store: Store, graph: str, table: str, version: int | None, cursor: str | None
    ) -> "Reading":
        place, manifest = None if cursor is None else Cursor.decode(cursor), None
        if place is not None:
            if table not in place.tables or version not in (None, place.tables[table][0]):
                raise ForeignCursor()
            version, manifest = place.tables[table]
        snapshot = store.snapshot(graph, table, version, manifest)
        return cls(graph, snapshot, place, Deadline(store.settings.query_time_limit_ms))

    def page(self, criteria: Criteria, limit: int) -> Page:
        table, version = self.table, self.table.version
        now = utc_now() if self.cursor is None else self.cursor.now
        selection = _select(table, criteria, now, self.deadline)
        # A new index changes the plan, and with it what a position means.
        plan = selection.condition, selection.order, table.layout.ranked_columns
        request = fingerprint(self.graph, table.name, len(criteria.match), *plan)
        if self.cursor is not None and self.cursor.request != request:
            raise ForeignCursor()
        rows, position = selection.page(self.cursor.position if self.cursor else 0, limit)
        following = None
        if position is not None:
            tables = {table.name: (version.number, version.manifest)}
            following = Cursor(request=request, position=position, now=now, tables=tables).encode()
        return Page(json_rows(table, rows), following, version.number, version.published_at)

    def at_vertex(self, key: str, limit: int) -> Row | Page:
        """A vertex's row or, in an edge table, a page of its edges."""
        if self._has_edges():
            return self._out_edges(key, limit)
        row = find_row(self.table, key)
        if row is None:
            raise no_row(self.table, key)
        return row

    def lookup(self, keys: list[Any], limit: int) -> bytes:
        if self._has_edges():
            return lookup_edges_json(self.table, keys, limit, self.deadline)
        return lookup_json(self.table, keys)

    def _has_edges(self) -> bool:
        """Or else vertices: a read by id needs the one or the other."""
        if self.table.layout.shape == "rows":
            raise Invalid(
                f"'{self.table.name}' holds plain rows, which have no id to look up. Read its rows "
                "with match=column:value, or a filter."
            )
        return self.table.layout.shape == "edges"

    def _out_edges(self, key: str, limit: int) -> Page:
        """The page's cursor also continues `match=src:ID` in the same order."""
        id = full_id(key, labels_of(self.table, "src"))
        order = "-score" if best_first(self.table) else None
        page = self.page(Criteria([f"src:{id}"], order=order), limit)
        if not page.data and not names_vertices(self.table, id_array([id])).any():
            raise no_row(self.table, key)
        return page


def export(table: Snapshot, criteria: Criteria, format: ExportFormat) -> Iterator[bytes]:
    """The file, piece by piece. The first rows are read here, while an error can still be sent."""
    chunks = _select(table, criteria, utc_now(), Deadline()).chunks()
    batches = (arrow_batch(table, rows) for rows, _ in chunks if len(rows))
    first = list(islice(batches, 1))
    return write_batches(format, arrow_schema(table), chain(first, batches))


def _select(table: Snapshot, criteria: Criteria, now: datetime, deadline: Deadline) -> Selection:
    terms, among = [], None
    for term in criteria.match:
        name, colon, text = term.partition(":")
        if not colon:
            raise Invalid(f"The match {quoted(term)} has no ':'. Write it as field:value.")
        value = typed_value(table, name, text)
        terms.append(equals(name, value))
        if name in OPPOSITE and not table.layout.directed and among is None:
            among = edges_at(table, id_array([value]), "src" if name == "src" else "dst")[0]
    condition = all_of([*terms, parse(criteria.filter) if criteria.filter else None])
    # A '+' that was not escaped in the URL arrives as a space.
    words = [word.strip() for word in criteria.order.split(",")] if criteria.order else []
    order = tuple(
        SortKey(field_of(table, word.removeprefix("-").removeprefix("+")).name, word[:1] == "-")
        for word in dict.fromkeys(words)
    )
    return Selection(table, condition, order, now, deadline, among)
