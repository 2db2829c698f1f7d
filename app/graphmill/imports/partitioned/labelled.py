"""The rows of one label, gathered from every file, and the types of their properties."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from graphmill.datatypes import ARROW_TYPES, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.inference import (
    ANY_TYPE,
    best_type,
    find_decimal,
    fitting_types,
    read_exactly,
)
from graphmill.formats.values import TEXT, Spelling, convert, without_missing
from graphmill.imports.partitioned.numbering import groups, picked, taken
from graphmill.imports.partitioned.reading import Part
from graphmill.parallel import Array
from graphmill.tables.layout import Column

_TYPE_DEFAULTS: dict[ValueType, Any] = {
    "int64": 0,
    "double": 0.0,
    "string": "",
    "bool": False,
    "date": "1970-01-01",
    "timestamp": "1970-01-01T00:00:00Z",
}
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class _Piece:
    """One part's share of a label. It has only the columns in which that has a value."""

    part: Part
    size: int
    columns: dict[str, pa.Array]

    def spelling(self, name: str) -> Spelling:
        """A column that is text in the file may be numbers within one label."""
        options, source = self.part.batch.options, self.part.batch.sources[0]
        if options.decimal or not self.is_loose(name):
            return Spelling(options.decimal, options.date_order)
        place = f"{source.file.title}, column {quoted(name)}"
        sample = [(place, self.columns[name][:_SAMPLE_ROWS], False)]
        return Spelling(find_decimal(sample, source.layout.separator), options.date_order)

    def is_loose(self, name: str) -> bool:
        return name in self.part.batch.loose and self.columns[name].type == TEXT


class Labelled:
    """`ends` has the number of each row's id or, for edges, of both its ends' ids."""

    def __init__(self, label: str, pieces: Sequence[_Piece], ends: Sequence[list[Array]]) -> None:
        self.label, self._pieces = label, pieces
        self.ends = [np.concatenate(end) if len(end) > 1 else end[0] for end in zip(*ends)]
        self.names = list(dict.fromkeys(name for each in self._pieces for name in each.columns))
        self.directions = {piece.part.directed for piece in pieces}

    def __len__(self) -> int:
        return len(self.ends[0])

    def inferred(self, name: str, type_default: bool) -> Column:
        """The column that holds all of a property's values."""
        having = [piece for piece in self._pieces if name in piece.columns]
        types = [t for t in ANY_TYPE if all(p.columns[name].type == ARROW_TYPES[t] for p in having)]
        if not types or any(piece.is_loose(name) for piece in having):
            fits = [
                fitting_types(p.columns[name], p.spelling(name), not p.is_loose(name))
                for p in having
            ]
            types = [best_type(tuple(t for t in ANY_TYPE if all(t in each for each in fits)))]
        default = _TYPE_DEFAULTS[types[0]] if type_default else None
        return Column(name=name, type=types[0], default=default)

    def values(self, column: Column) -> pa.Array:
        """A property's values, with its default wherever a row has none."""
        try:
            arrays = [_typed(piece, column) for piece in self._pieces]
        except Invalid as error:
            raise Invalid(f"Property {quoted(column.name)} of '{self.label}': {error}") from None
        values = arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays)
        if column.default is None or not values.null_count:
            return values
        return values.fill_null(column.scalar(column.default))


def by_label(
    parts: Sequence[Part], numbers: dict[Part, list[Array]], known: Array
) -> dict[str, Labelled]:
    """Leaves out the rows with an id that is not `known`.

    It takes the parts' columns and `numbers` away one at a time, so that no row is held twice.
    """
    pieces, own_ends = defaultdict(list), defaultdict(list)
    for part in parts:
        owners, ends = part.owners, numbers.pop(part)
        if not known.all():
            owners = np.where(known[ends[0]] & known[ends[-1]], owners, len(part.labels))
        shares = {part.labels[at]: rows for at, rows in groups(owners) if at < len(part.labels)}
        for label, rows in shares.items():
            own_ends[label].append([picked(end, rows) for end in ends])
            pieces[label].append(_Piece(part, len(own_ends[label][-1][0]), {}))
        del ends
        for name in list(part.columns):
            whole = pa.concat_arrays(part.columns.pop(name))
            pa.default_memory_pool().release_unused()
            for label, rows in shares.items():
                if (values := taken(whole, rows)).null_count < len(values):
                    pieces[label][-1].columns[name] = values
    return {label: Labelled(label, pieces[label], own_ends.pop(label)) for label in sorted(pieces)}


def _typed(piece: _Piece, column: Column) -> pa.Array:
    values, type = piece.columns.get(column.name), column.value_type
    if values is None:
        return pa.nulls(piece.size, column.arrow_type)
    if values.type == column.arrow_type:
        return values
    exact = read_exactly(values, type, piece.spelling(column.name))
    return convert(without_missing(values), type) if exact is None else exact
