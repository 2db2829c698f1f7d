"""The rounds of a Pregel computation. They give what sending along every edge in every round would.

Only a message that reads a changed state can differ from the last round's. So a vertex that is
unchanged, and receives no such message, would compute the state that it has, and is left alone.
Any other needs all its messages again; unless its update only keeps the best value that it has
seen, for then the old messages can do no more than they have done.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from graphmill.expressions.arrays import pack, truths
from graphmill.expressions.grouping import Groups
from graphmill.expressions.program import Program
from graphmill.operators.fields import Evaluator, Fields
from graphmill.operators.frames import Frame, places
from graphmill.operators.states import States
from graphmill.parallel import Array, kernel
from graphmill.projection.scope import blaming
from graphmill.storage.sorting import gather

End = Literal["src", "dst"]
_STATES: dict[End, str] = {"src": "a.state", "dst": "c.state"}
# Past this share of the edges, picking them out costs more than sending along them all.
_MOST_PICKED = 0.25


@dataclass(frozen=True)
class Channel:
    """Messages to one end of each edge."""

    name: str
    to: End
    program: Program


@dataclass(frozen=True)
class Behaviour:
    """`update` is given vertices' rows and their aggregated messages, and gives their states."""

    channels: list[Channel]
    fields: Fields
    aggregate: Program
    update: Callable[[Array, pa.Array], pa.Array]
    keeps_best: bool


class Rounds:
    """Vertices go by their rows in `vertices`, and edges by theirs in `edges`."""

    def __init__(
        self,
        vertices: Frame,
        edges: Frame,
        states: States,
        behaviour: Behaviour,
        evaluator: Evaluator,
    ) -> None:
        self._vertices, self._edges, self._states = vertices, edges, states
        self._behaviour, self._evaluator = behaviour, evaluator
        self._all = np.arange(len(vertices), dtype=np.uint32)
        self._slots = np.zeros(len(vertices), np.uint32)
        self._changed: Array | None = None
        # Which vertices the last round would have sent a message, and how many those are.
        self._hears, self._hearers = np.zeros(len(vertices), np.bool_), 0

    def advance(self) -> bool:
        """Run a round. False if it sent no message or changed no state."""
        picked, active = self._plan()
        sent = [self._send(*pair) for pair in zip(self._behaviour.channels, picked)]
        receivers = np.concatenate([rows for rows, _ in sent])
        messages = pa.concat_arrays([piece for _, pieces in sent for piece in pieces])
        if active is None:
            active, codes = self._all, receivers
        else:
            active = self._distinct(active, receivers)
            codes = gather(self._slots, receivers)
        groups = Groups(codes, len(active))
        heard = groups.sizes > 0
        self._hearers += np.count_nonzero(heard) - np.count_nonzero(self._hears[active])
        self._hears[active] = heard
        if not self._hearers:
            return False
        with blaming("aggregate"):
            program, keys = self._behaviour.aggregate, self._edges.keys
            totals = program.evaluate({"msg": messages}, len(messages), groups, keys)
        if not heard.all():
            totals = totals.take(pack(self._all[: len(active)], heard, pa.uint32()))
        self._changed = self._states.change(active, self._behaviour.update(active, totals))
        return len(self._changed) > 0

    def _plan(self) -> tuple[list[Array | None], Array | None]:
        """Each channel's edges, and vertices to update besides the receivers. None means all."""
        channels, changed = self._behaviour.channels, self._changed
        if changed is None:
            return [None] * len(channels), None
        picked = [self._affected(channel, changed) for channel in channels]
        if self._behaviour.keeps_best:
            return picked, None if any(rows is None for rows in picked) else changed[:0]
        if all(rows is not None for rows in picked):
            reached = [self._receivers(c)[rows] for c, rows in zip(channels, picked)]
            active = self._distinct(changed, *reached)
            picked = [self._edges_at(channel.to, active) for channel in channels]
            if all(rows is not None for rows in picked):
                return picked, active
        return [None] * len(channels), None

    def _affected(self, channel: Channel, changed: Array) -> Array | None:
        """The edges whose message reads a changed state. One may come twice."""
        ends = [end for end, name in _STATES.items() if name in channel.program.columns]
        found = [self._edges_at(end, changed) for end in ends]
        if any(rows is None for rows in found):
            return None
        return np.concatenate([changed[:0], *found])

    def _edges_at(self, end: End, rows: Array) -> Array | None:
        links, positions = self._edges.links, self._vertices.ids[rows]
        if len(rows) > _MOST_PICKED * len(self._all):
            return None
        lists = links.outgoing if end == "src" else links.incoming
        count = int((lists.offsets[positions + 1] - lists.offsets[positions]).sum())
        if count > _MOST_PICKED * len(lists):
            return None
        found = _places_of(lists.offsets, positions, count)
        return found if end == "src" else gather(links.rows_in, found)

    def _receivers(self, channel: Channel) -> Array:
        return self._edges.rows_at(channel.to, self._vertices)

    def _send(self, channel: Channel, rows: Array | None) -> tuple[Array, list[pa.Array]]:
        """The receivers, and their messages in pieces. Null is no message."""
        with blaming(channel.name):
            chosen = len(self._edges) if rows is None else rows
            pieces = self._evaluator.batches(channel.program, self._behaviour.fields, chosen)
        receivers = self._receivers(channel)
        if any(piece.null_count for piece in pieces):
            sent = places(np.concatenate([truths(piece.is_valid()) for piece in pieces]))
            rows = sent if rows is None else gather(rows, sent)
            pieces = [piece.drop_null() for piece in pieces]
        return receivers if rows is None else gather(receivers, rows), pieces

    def _distinct(self, *parts: Array) -> Array:
        """Each of these vertices once. `_slots` is left with their places in the answer."""
        return _number(np.concatenate(parts), self._slots)


@kernel("i8[], u4[], i8")
def _places_of(offsets: Array, vertices: Array, count: int) -> Array:
    found, size = np.empty(count, np.uint32), 0
    for vertex in vertices:
        for place in range(offsets[vertex], offsets[vertex + 1]):
            found[size] = place
            size += 1
    return found


@kernel("u4[], u4[]!")
def _number(rows: Array, slots: Array) -> Array:
    """A slot counts only if it points back to its vertex, so the slots never need clearing."""
    found, count = np.empty(len(rows), np.uint32), 0
    for row in rows:
        if slots[row] >= count or found[slots[row]] != row:
            slots[row], found[count] = count, row
            count += 1
    return found[:count]
