"""Sorting by several fields. Nulls come last whichever way a field is sorted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array


@dataclass(frozen=True)
class SortKey:
    field: str
    descending: bool = False

    @property
    def direction(self) -> str:
        return "descending" if self.descending else "ascending"


def first_in_order(
    items: Array,
    order: Sequence[SortKey],
    read: Callable[[str, Array], pa.Array],
    count: int | None,
) -> Array:
    """The first `count` items, or all, sorted stably. `read` gives a field of some of them."""
    if len(items) < 2:
        return items[:count]
    if count and 8 * count < len(items):
        items = _contenders(items, read(order[0].field, items), order[0], count)
    keys = pa.table({str(i): read(key.field, items) for i, key in enumerate(order)})
    places = pc.sort_indices(keys, [(str(i), key.direction) for i, key in enumerate(order)])
    found: Array = items[places.to_numpy()[:count]]
    return found


def _contenders(items: Array, values: pa.Array, key: SortKey, count: int) -> Array:
    """The items whose first key is no worse than that of the last one wanted."""
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        return items
    # Null becomes NaN, and integers beside it doubles, whose rounding only adds contenders.
    numbers = values.to_numpy(zero_copy_only=False)
    if key.descending:
        numbers = -numbers if numbers.dtype.kind == "f" else ~numbers
    worst = np.partition(numbers, count - 1)[count - 1]
    found: Array = items if np.isnan(worst) else items[numbers <= worst]
    return found
