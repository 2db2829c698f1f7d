"""When an old value and a new one count as the same.

Null equals null, NaN equals NaN, and unreachable equals unreachable. A column that one version
lacks is null there. Numbers compare across `int64` and `double`; no other two types are equal.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX
from graphmill.expressions.arrays import truths
from graphmill.formats.writing import as_text
from graphmill.parallel import Array
from graphmill.query.diffs.sides import Side
from graphmill.query.output import FAR
from graphmill.storage.encoding import encode_keys
from graphmill.storage.sorting import as_words
from graphmill.tables.lineage import ENTITY_ID

_NUMBERS = {"int64", "double"}


@dataclass(frozen=True)
class ColumnPair:
    """One column in both versions. Methods take rows of the old version and of the new."""

    name: str
    old: Side
    new: Side

    @property
    def types(self) -> set[str | None]:
        columns = (side.table.fields.get(self.name) for side in (self.old, self.new))
        return {None if column is None else column.type for column in columns}

    @property
    def is_measure(self) -> bool:
        """Whether its values can be near each other. Entity 1000 is not nearly entity 1001."""
        return self.types <= _NUMBERS and self.name != ENTITY_ID.name

    def differs(self, old_rows: Array, new_rows: Array, tolerance: float) -> Array:
        old, new = self._read(old_rows, new_rows)
        if old.type == new.type:
            same = truths(pc.equal(old, new))
            if pa.types.is_floating(old.type):
                same |= truths(pc.and_(pc.is_nan(old), pc.is_nan(new)))
        elif self.types <= _NUMBERS:
            same = truths(pc.equal(*self._as_integers(old, new)))
        else:
            same = np.zeros(len(old), np.bool_)
        if old.null_count and new.null_count:
            same |= truths(pc.and_(old.is_null(), new.is_null()))
        if tolerance and self.is_measure:
            before, steps = self._steps(old, new)
            with np.errstate(over="ignore", invalid="ignore"):
                same |= np.abs(steps) <= tolerance * np.abs(before)
        differs: Array = ~same
        return differs

    def steps(self, old_rows: Array, new_rows: Array) -> Array:
        """New minus old, as doubles; NaN unless both are finite, reachable numbers."""
        return self._steps(*self._read(old_rows, new_rows))[1]

    def codes(self, old_rows: Array, new_rows: Array) -> Array:
        """For the old rows and then the new, uint32 numbers that are equal where the values are."""
        old, new = self._read(old_rows, new_rows)
        if old.type != new.type and self.types <= _NUMBERS:
            old, new = self._as_integers(old, new, others=True)
        if old.type == new.type:
            return _codes(pa.concat_arrays([old, new]))
        before, after = _codes(old), _codes(new)
        return np.concatenate([before, np.where(after, after + before.max(initial=0), after)])

    def _read(self, old_rows: Array, new_rows: Array) -> tuple[pa.Array, pa.Array]:
        def read(side: Side, rows: Array) -> pa.Array:
            if self.types == {"id"}:
                return pa.array(side.vertices(self.name, rows))
            if self.name not in side.table.fields:
                return pa.nulls(len(rows))
            values = side.table.column(self.name, rows)
            return as_text(values) if pa.types.is_nested(values.type) else values

        old, new = read(self.old, old_rows), read(self.new, new_rows)
        return old, new

    def _steps(self, old: pa.Array, new: pa.Array) -> tuple[Array, Array]:
        before, after = self._finite(self.old, old), self._finite(self.new, new)
        with np.errstate(over="ignore"):
            steps = after - before
        if old.type == new.type == pa.int64():
            # Doubles cannot tell large integers apart, but those that are near subtract exactly.
            exact = new.fill_null(0).to_numpy() - old.fill_null(0).to_numpy()
            steps = np.where(np.abs(steps) < 2.0**53, exact, steps)
        return before, steps

    def _finite(self, side: Side, values: pa.Array) -> Array:
        numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        usable = np.isfinite(numbers)
        if side.table.fields[self.name].unreachable:
            usable &= numbers != FAR
        return np.where(usable, numbers, np.nan)

    def _as_integers(
        self, old: pa.Array, new: pa.Array, others: bool = False
    ) -> tuple[pa.Array, pa.Array]:
        """An `int64` and a `double` column in one exact form.

        A double that equals no integer is null or, with `others`, text unlike any integer's.
        """

        def exact(side: Side, values: pa.Array) -> pa.Array:
            whole = values
            if pa.types.is_floating(values.type):
                numbers = values.to_numpy(zero_copy_only=False)
                fits = (numbers == np.floor(numbers)) & (numbers >= -FAR) & (numbers < FAR)
                far = (numbers == FAR) & side.table.fields[self.name].unreachable
                integers = np.where(fits, numbers, 0).astype(np.int64)
                whole = pa.array(np.where(far, INT64_MAX, integers), mask=~(fits | far))
            text = pa.large_string()
            return pc.coalesce(whole.cast(text), values.cast(text)) if others else whole

        return exact(self.old, old), exact(self.new, new)


def _codes(values: pa.Array) -> Array:
    """0 for null, and from 1 up in the order of the values."""
    codes = np.zeros(len(values), np.uint32)
    if values.null_count < len(values):
        present = values.drop_null()
        if present.type != pa.large_string():
            numbers = present.to_numpy(zero_copy_only=False)
            words = as_words(numbers.view(np.int64) if numbers.dtype.kind == "M" else numbers)
            present = pa.array((words ^ np.uint64(1 << 63)).view(np.int64))
        codes[truths(values.is_valid())] = encode_keys(pa.chunked_array([present]))[1] + 1
    return codes
