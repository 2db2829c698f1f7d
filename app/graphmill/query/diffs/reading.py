"""A diff as one request reads it: its summary, a page of its changes, or all of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from graphmill.catalog.lookup import get_graph, get_table
from graphmill.catalog.models import utc_now
from graphmill.errors import Invalid, NotFound
from graphmill.formats.writing import ExportFormat
from graphmill.query.cursors import Cursor, fingerprint
from graphmill.query.diffs.changes import Changes, Kind
from graphmill.query.diffs.comparison import ColumnChanges, Options
from graphmill.query.diffs.highlights import GroupChanges, Movers, Regroupings
from graphmill.query.diffs.recent import recent_comparison
from graphmill.query.output import Row
from graphmill.storage.segment import NO_ROWS
from graphmill.tables.publishing import kept_versions
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store

_Listed = TypeVar("_Listed", Regroupings, Movers)


@dataclass(frozen=True)
class Span:
    """The versions asked for. By default, the served one and the published one before it."""

    start: int | None = None
    end: int | None = None


class Summary(BaseModel):
    added: int
    removed: int
    changed: int
    unchanged: int
    columns: dict[str, ColumnChanges]
    groups: dict[str, GroupChanges]
    movers: dict[str, Movers]


@dataclass(frozen=True)
class Diff:
    store: Store
    old: Snapshot
    new: Snapshot
    options: Options
    cursor: Cursor | None = None

    @classmethod
    def open(
        cls,
        store: Store,
        graph: str,
        table: str,
        span: Span,
        options: Options,
        cursor: str | None = None,
    ) -> "Diff":
        if cursor is None:
            new = store.snapshot(graph, table, span.end)
            old = store.snapshot(graph, table, span.start or _published_before(store, graph, new))
            return cls(store, old, new, options)
        place = Cursor.decode(cursor)
        asked = {"from": span.start, "to": span.end}
        if place.tables.keys() != asked.keys() or any(
            version not in (None, place.tables[end][0]) for end, version in asked.items()
        ):
            raise _foreign_cursor()
        old, new = (store.snapshot(graph, table, *place.tables[end]) for end in asked)
        return cls(store, old, new, options, place)

    def summary(self, examples: int) -> Summary:
        found = self._changes().comparison

        def cut(listed: _Listed) -> _Listed:
            return listed.copy(update={"largest": listed.largest[:examples]})

        return Summary(
            added=found.added,
            removed=found.removed,
            changed=found.changed,
            unchanged=self.new.row_count - found.added - found.changed,
            columns=found.columns,
            groups={
                name: GroupChanges(merges=cut(groups.merges), splits=cut(groups.splits))
                for name, groups in found.groups.items()
            },
            movers={name: cut(movers) for name, movers in found.movers.items()},
        )

    def page(self, kinds: Collection[Kind], limit: int) -> tuple[list[Row], str | None]:
        """Some changes, and the cursor of the next. It stays on both versions."""
        ends = {"from": self.old, "to": self.new}
        request = fingerprint(self.new.name, self.new.layout, self.options, sorted(set(kinds)))
        if self.cursor is not None and self.cursor.request != request:
            raise _foreign_cursor()
        changes, places = self._changes(), NO_ROWS
        for chunk in changes.places(kinds, self.cursor.position if self.cursor else 0, limit + 1):
            places = np.concatenate([places, chunk])
            if len(places) > limit:
                following = Cursor(
                    request=request,
                    position=int(places[limit]),
                    now=utc_now(),
                    tables={end: (t.version.number, t.version.manifest) for end, t in ends.items()},
                )
                return changes.json_rows(places[:limit]), following.encode()
        return changes.json_rows(places), None

    def export(self, kinds: Collection[Kind], format: ExportFormat) -> Iterator[bytes]:
        """The versions are compared here, while an error can still be sent."""
        return self._changes().export(kinds, format)

    def _changes(self) -> Changes:
        comparison = recent_comparison(self.store, self.old, self.new, self.options)
        return Changes(self.old, self.new, comparison)


def _published_before(store: Store, graph: str, table: Snapshot) -> int:
    with store.catalog.read() as session:
        record = get_table(session, get_graph(session, graph).id, table.name)
        for manifest in kept_versions(session, record):
            # A stream of small writes is one version, however much of it has been folded.
            same_stream = manifest.id == table.version.manifest and manifest.cause == "writes"
            earlier = manifest.version < table.version.number and not same_stream
            if earlier and manifest.blocked is None:
                return manifest.version
    raise NotFound(
        f"'{table.name}' keeps no published version before {table.version.number} to compare it "
        "with. Name one with 'from', or export the whole table."
    )


def _foreign_cursor() -> Invalid:
    return Invalid(
        "The cursor belongs to another request. Repeat that one's table, from, to, tolerance, "
        "columns and change, or start again with no cursor."
    )
