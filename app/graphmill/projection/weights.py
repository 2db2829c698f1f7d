"""Reads an edge set's weights, and refuses those that no algorithm can use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid
from graphmill.parallel import Array
from graphmill.projection.selection import EdgeSet
from graphmill.storage.segment import Segment
from graphmill.tables.columns import read_field, read_positions
from graphmill.tables.snapshot import Snapshot

_REMEDY = "Weights must be finite and zero or more: correct these edges, or filter them out."
_FAULTS: list[tuple[str, Callable[[Array], Array]]] = [
    ("NaN", np.isnan),
    ("negative", lambda weights: weights < 0),
    ("infinite", np.isinf),
]


class FaultyWeights(Invalid):
    """`text` names the property, and gives an example and the remedy."""

    def __init__(self, label: str, count: int, kind: str, text: str) -> None:
        values = f"{count:,} {kind} value{'s' * (count > 1)}"
        super().__init__(f"Edge set '{label}' has {values} in {text}")
        self.label, self.count, self.kind, self.text = label, count, kind, text

    @classmethod
    def together(cls, faults: Sequence["FaultyWeights"]) -> "FaultyWeights":
        """The fault of a whole edge set, from those of its segments."""
        first = min(faults, key=lambda fault: ["null", *dict(_FAULTS)].index(fault.kind))
        count = sum(fault.count for fault in faults if fault.kind == first.kind)
        return cls(first.label, count, first.kind, first.text)


@dataclass(frozen=True)
class _Stored:
    segment: Segment
    values: pa.Array
    keep: Array | None


def read_weights(chosen: EdgeSet, table: Snapshot, keeps: Sequence[Array | None]) -> list[Array]:
    """For each segment, the weight of every row, as narrow as stored. Kept rows are checked."""
    if chosen.weight is None:
        return [np.ones(len(segment), np.uint8) for segment in table.segments]
    parts = [
        _Stored(segment, _read(table, segment, chosen.weight), keep)
        for segment, keep in zip(table.segments, keeps)
    ]
    if chosen.default_weight is None and any(part.values.null_count for part in parts):
        nulls = [part.values.is_null().to_numpy(zero_copy_only=False) for part in parts]
        _refuse(chosen, parts, nulls, "null", "Set its default_weight, or filter them out.")
    weights = [_numbers(part.values, chosen.default_weight or 0) for part in parts]
    # NaN fails both comparisons.
    if not all(each.min(initial=0) >= 0 and each.max(initial=0) < np.inf for each in weights):
        for kind, is_faulty in _FAULTS:
            _refuse(chosen, parts, [is_faulty(each) for each in weights], kind, _REMEDY)
    return weights


def _read(table: Snapshot, segment: Segment, name: str) -> pa.Array:
    stored = segment.columns.get(name)
    if stored is not None and pa.types.is_integer(stored.type):
        return stored
    return read_field(segment, table.fields[name])


def _numbers(values: pa.Array, default: float) -> Array:
    if values.null_count:
        values = values.cast(pa.float64(), safe=False).fill_null(float(default))
    numbers: Array = values.to_numpy()
    return numbers


def _refuse(
    chosen: EdgeSet, parts: Sequence[_Stored], masks: Sequence[Array], kind: str, remedy: str
) -> None:
    """Raise an error with a count and an example, if any kept row is in the masks."""
    kept = [mask if part.keep is None else mask & part.keep for part, mask in zip(parts, masks)]
    count = sum(map(np.count_nonzero, kept))
    if not count:
        return
    part, mask = next((part, mask) for part, mask in zip(parts, kept) if mask.any())
    row = np.array([mask.argmax()])
    src, dst = (
        part.segment.keys.id_at(int(read_positions(part.segment, end, row)[0]))
        for end in ("src", "dst")
    )
    value = part.values[row[0]].as_py()
    example = f"{'null' if value is None else value} on {src} → {dst}"
    text = f"'{chosen.weight}', such as {example}. {remedy}"
    raise FaultyWeights(chosen.label, count, kind, text)
