"""The state of each vertex in a Pregel computation, changed in place."""

import numpy as np
import pyarrow as pa

from graphmill.expressions.arrays import pack, truths, unpack
from graphmill.operators.fields import Rows
from graphmill.parallel import Array
from graphmill.storage.sorting import gather


class States:
    """An Arrow array cannot be changed, and a new one would cost each round a whole pass."""

    def __init__(self, initial: pa.Array) -> None:
        self.type = initial.type
        values, valid = self._unpack(initial)
        self._values, self._valid = values.copy(), valid.copy()
        self._has_nulls = bool(initial.null_count)

    def read(self, rows: Rows) -> pa.Array:
        if self.type == pa.large_string():
            return pa.array(self._values[rows], self.type)
        valid = _some(self._valid, rows) if self._has_nulls else None
        return pack(_some(self._values, rows), valid, self.type)

    def change(self, rows: Array, new: pa.Array) -> Array:
        """Those of the rows whose state is now another. Null is null, and NaN is NaN."""
        (values, valid), old = self._unpack(new), self._values[rows]
        differs = (values != old) & ((values == values) | (old == old))
        changed = (valid != self._valid[rows]) | (valid & differs)
        rows = rows[changed]
        self._values[rows], self._valid[rows] = values[changed], valid[changed]
        self._has_nulls |= bool(new.null_count)
        return rows

    def _unpack(self, values: pa.Array) -> tuple[Array, Array]:
        if self.type == pa.large_string():
            return values.to_numpy(zero_copy_only=False), truths(values.is_valid())
        plain, valid = unpack(values)
        return plain, np.ones(len(plain), np.bool_) if valid is None else valid


def _some(values: Array, rows: Rows) -> Array:
    return values[rows] if isinstance(rows, slice) else gather(values, rows)
