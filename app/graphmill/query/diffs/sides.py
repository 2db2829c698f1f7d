"""Two versions of a table, with one numbering of the vertices of both."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array
from graphmill.storage.encoding import encode_keys
from graphmill.storage.keys import KeyIndex, LabelKeys, union
from graphmill.storage.segment import NO_ROWS, Segment
from graphmill.storage.sorting import sort_words
from graphmill.tables.columns import read_positions
from graphmill.tables.snapshot import Snapshot


@dataclass(frozen=True)
class _Part:
    """The rows of a segment that need comparing (None for all), and its vertices' numbers."""

    segment: Segment
    start: int
    rows: Array | None
    numbers: Array

    @property
    def size(self) -> int:
        return len(self.segment if self.rows is None else self.rows)


@dataclass(frozen=True)
class Side:
    table: Snapshot
    parts: list[_Part] = field(repr=False)

    def keyed_rows(self, undirected: bool) -> tuple[Array, Array]:
        """A uint64 for the id, or the two ends, of each row to compare; and the rows. Sorted."""
        found_words, found_rows = [np.empty(0, np.uint64)], [NO_ROWS]
        for part in self.parts:
            ends = [
                part.numbers[read_positions(part.segment, name, part.rows)]
                if name != "id" or part.rows is not None
                else part.numbers
                for name in self.table.layout.id_fields
            ]
            if undirected and len(ends) == 2:
                ends = [np.minimum(*ends), np.maximum(*ends)]
            # Plain rows have no id, so they are like parallel edges between one pair of vertices.
            words = ends[0].astype(np.uint64) if ends else np.zeros(part.size, np.uint64)
            if len(ends) == 2:
                words <<= np.uint64(32)
                words |= ends[1]
            found_words.append(words)
            stop = part.start + len(part.segment)
            found_rows.append(
                np.arange(part.start, stop) if part.rows is None else part.rows + part.start
            )
        words, rows = (_joined(found) for found in (found_words, found_rows))
        if (words[1:] >= words[:-1]).all():
            return words, rows
        words, order = sort_words(words)
        return words, rows[order]

    def vertices(self, name: str, rows: Array) -> Array:
        """An id column in these rows, as numbers that both sides share."""
        numbers = np.empty(len(rows), np.uint32)
        for part in self.parts:
            local = rows - part.start
            inside = (local >= 0) & (local < len(part.segment))
            numbers[inside] = part.numbers[read_positions(part.segment, name, local[inside])]
        return numbers


def open_sides(old: Snapshot, new: Snapshot) -> tuple[Side, Side]:
    """Rows that both versions read from the same segment are the same, and are left out."""
    chosen = [_own_rows(old, new), _own_rows(new, old)]
    segments = list(dict.fromkeys(segment for side in chosen for segment, _, _ in side))
    numbers = dict(zip(segments, _shared_numbers([segment.keys for segment in segments])))
    before, after = ([_Part(*part, numbers[part[0]]) for part in side] for side in chosen)
    return Side(old, before), Side(new, after)


def _own_rows(table: Snapshot, other: Snapshot) -> list[tuple[Segment, int, Array | None]]:
    found = []
    for number, segment in enumerate(table.segments):
        rows: Array | None
        if segment in other.segments and table.layout == other.layout:
            lost = other.hidden[other.segments.index(segment)]
            rows = lost[table.is_live(number, lost)]
        else:
            live = table.live_mask(number)
            rows = None if live is None else np.flatnonzero(live)
        if len(segment if rows is None else rows):
            found.append((segment, table.starts[number], rows))
    return found


def _shared_numbers(indexes: list[KeyIndex]) -> list[Array]:
    kinds = {(part.label, part.is_text) for index in indexes for part in index.parts.values()}
    mixed = {label for label, is_text in kinds if (label, not is_text) in kinds}
    if not mixed:
        return union(indexes)[1]
    spelled = [_as_text(index, mixed) for index in indexes]
    moves = union([index for index, _ in spelled])[1]
    return [move[positions] for move, (_, positions) in zip(moves, spelled)]


def _as_text(index: KeyIndex, labels: Collection[str]) -> tuple[KeyIndex, Array]:
    """`user#7` is one vertex whether its key is stored as a number or as text."""
    parts, positions = [], np.arange(len(index), dtype=np.uint32)
    for label, part in index.parts.items():
        if label in labels and not part.is_text:
            keys, places = encode_keys(pa.chunked_array([part.array.cast(pa.large_string())]))
            span = index.span(label)
            positions[span], part = places + span.start, LabelKeys(label, keys)
        parts.append(part)
    return KeyIndex(parts), positions


def _joined(arrays: list[Array]) -> Array:
    """The first array is an empty one, so a lone second needs no copy."""
    return arrays[-1] if len(arrays) <= 2 else np.concatenate(arrays)
