"""What has become of a stable id."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from graphmill.catalog.lookup import get_graph, get_table
from graphmill.catalog.models import JobRecord
from graphmill.errors import Conflict, Gone, NotFound
from graphmill.tables.lineage import ENTITY_ID, NO_ENTITY, Lineage
from graphmill.tables.publishing import kept_versions
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store, find_served

# A larger entity is traced by this many of its members, evenly spread, which bounds the cost.
MAX_TRACED = 50_000


class NoStableIds(Conflict):
    """Apart from "not found", so that nobody takes it for an answer about the id."""

    code = "no_stable_ids"


@dataclass(frozen=True)
class Entity:
    """A live id is its own successor. `size` is the successor's, or 0 where there is none."""

    entity_id: int
    status: Literal["live", "retired"]
    successor: int | None
    size: int
    traced_from: int | None
    version: int
    published_at: datetime


def find_entity(store: Store, graph: str, table: str, id: int, version: int | None) -> Entity:
    snapshot = store.snapshot(graph, table, version)
    lineage = Lineage.of(snapshot)
    if lineage is None:
        raise NoStableIds(
            f"Version {snapshot.version.number} of '{table}' has no entity ids. Set the parameter "
            "stableIds on a component or community job, and run it."
        )
    successor, traced_from = _resolve(snapshot, lineage, id), None
    if successor is None:
        other, there = _version_that_knows(store, graph, snapshot, lineage, id)
        successor, traced_from = _trace(other, there, snapshot), other.version.number
    return Entity(
        id,
        "live" if successor == id else "retired",
        None if successor == NO_ENTITY else successor,
        len(snapshot.matching(ENTITY_ID.name, successor)),
        traced_from,
        snapshot.version.number,
        snapshot.version.published_at,
    )


def _resolve(table: Snapshot, lineage: Lineage, id: int) -> int | None:
    """The id itself if it is live, or else its successor. None if this version never met it."""
    return id if len(table.matching(ENTITY_ID.name, id)) else lineage.successor_of(id)


def _version_that_knows(
    store: Store, graph: str, table: Snapshot, lineage: Lineage, id: int
) -> tuple[Snapshot, int]:
    """For an id outside a version's own history, a kept version that has it, and its id there.

    It was issued by a blocked run, or before a restore, or before stable ids were switched off.
    """
    with store.catalog.read() as session:
        record = get_table(session, get_graph(session, graph).id, table.name)
        job, served = session.get(JobRecord, record.job_id), find_served(session, record)
        if job is None or served is None or id >= job.next_entity_id:
            raise NotFound(
                f"'{table.name}' has never had an entity {id}. See its entity_id column."
            )
        if id >= lineage.next_id and table.version.number < served.version:
            raise NotFound(
                f"Entity {id} was issued after version {table.version.number} of '{table.name}' "
                "was computed. Ask a later version."
            )
        others = [store.load(session, record, m.version) for m in kept_versions(session, record)]
    known = [
        (other, there)
        for other in others
        if (theirs := Lineage.of(other)) and (there := _resolve(other, theirs, id)) is not None
    ]
    if not known:
        raise Gone(
            f"Entity {id} of '{table.name}' is retired and cannot be traced: it was issued by a "
            "version that was blocked, rolled back or followed by a run without stableIds, and "
            "that is no longer kept. Look up the row of one of its members."
        )
    # The newest in which it is live, or else the newest that has retired it.
    return min(known, key=lambda found: found[1] != id)


def _trace(source: Snapshot, id: int, table: Snapshot) -> int:
    """The entity of `table` that has the most of another version's entity. The lowest wins ties."""
    members = source.matching(ENTITY_ID.name, id)
    members = members[:: len(members) // (MAX_TRACED + 1) + 1]
    rows = table.find(source.column("id", members))
    entities = table.column(ENTITY_ID.name, rows[rows >= 0]).to_numpy()
    found, counts = np.unique(entities, return_counts=True)
    return int(found[counts.argmax()]) if len(found) else NO_ENTITY
