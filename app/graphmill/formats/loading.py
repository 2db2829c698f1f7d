"""Turn the blocks of one file into batches of a table, and gather what they show about types."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, KeyType, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.columns import assign_columns
from graphmill.formats.inference import (
    ANY_TYPE,
    find_date_order,
    find_decimal,
    fitting_types,
    read_exactly,
)
from graphmill.formats.options import DateOrder, ReadOptions, Target
from graphmill.formats.sources import Block, Faults, Source
from graphmill.formats.values import EXPECTED, TEXT, Spelling, read, without_missing
from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array

_NUMBERS = ("int64", "double")
_REMEDIES = {
    "double": "Correct it, or set decimal=.",
    "date": "Correct it, or set date_order=.",
    "timestamp": "Correct it, or set date_order=.",
}


@dataclass(frozen=True)
class KeyForm:
    """What some keys are like: `label#key` or not, and plain integers (after that) or not."""

    prefixed: bool
    integers: bool


@dataclass
class Evidence:
    """What some rows show: the forms of each end's keys, and the types that fit each property."""

    keys: list[set[KeyForm]]
    types: dict[str, tuple[ValueType, ...]] = field(default_factory=dict)

    def add(self, other: "Evidence") -> None:
        for forms, more in zip(self.keys, other.keys):
            forms.update(more)
        for name, types in other.types.items():
            self.types[name] = tuple(t for t in self.types.get(name, ANY_TYPE) if t in types)

    def prefixed(self, end: int) -> bool:
        return {form.prefixed for form in self.keys[end]} == {True}

    def integers(self, end: int) -> bool:
        return len(self.keys[end]) < 2 and all(form.integers for form in self.keys[end])


@dataclass(frozen=True)
class Plan:
    """The types to load. `unseen` are the inferred properties that have shown no value so far."""

    key_types: tuple[KeyType, ...]
    properties: Mapping[str, ValueType]
    unseen: frozenset[str]


@dataclass(frozen=True)
class Loaded:
    batch: pa.RecordBatch
    empty_ends: list[Faults]
    bad_rows: list[Faults]


class Loader:
    """One file's columns, their spelling, and the `evidence` of its sample."""

    def __init__(self, source: Source, target: Target, options: ReadOptions) -> None:
        self.source, self._target = source, target
        self._typed = source.layout.separator is None
        self.columns = assign_columns(source.file, source.layout, target, options, self._is_numeric)
        sample = source.sample(self.columns.used)
        self._refuse_float_keys(sample)
        texts = {
            name: values
            for name, at in self.columns.properties.items()
            if (values := sample.column(at, True)).type == TEXT
        }
        declared = target.properties or {}
        guess = target.properties is None and not self._typed
        numbers = [
            (self._place(self.columns.properties[name]), values, not guess)
            for name, values in texts.items()
            if guess or declared.get(name) in _NUMBERS
        ]
        self.decimal = options.decimal or find_decimal(numbers, source.layout.separator)
        self.date_orders = {
            name: order
            for name, values in texts.items()
            if guess or declared.get(name) in ("date", "timestamp")
            if (order := options.date_order or self._date_order(name, values))
        }
        self._date_order_given = options.date_order
        self.evidence = self.survey(sample)

    def survey(self, block: Block) -> Evidence:
        ends = [self._keys(block, at, True) for at in self.columns.ends]
        keep = pa.array(~_any_null(ends))
        evidence = Evidence([set() for _ in ends])
        for end, keys in enumerate(ends if keep.true_count else ()):
            keys = keys.filter(keep)
            bare = self._without_prefix(keys, end)
            integers = _integer_keys(keys if bare is None else bare) is not None
            evidence.keys[end].add(KeyForm(bare is not None, integers))
        if self._target.properties is None:
            for name, at in self.columns.properties.items():
                values = block.column(at, True).filter(keep)
                evidence.types[name] = fitting_types(values, self._spelling(name), self._typed)
        return evidence

    def load(self, block: Block, plan: Plan) -> Loaded | None:
        """The block's rows, or None if they contradict what was inferred."""
        ends = [
            self._keys(block, at, type == "int64")
            for at, type in zip(self.columns.ends, plan.key_types)
        ]
        dropped = _any_null(ends)
        rows = np.flatnonzero(~dropped) if dropped.any() else None
        empty_ends, bad_rows = [], list(block.malformed)
        if rows is not None:
            reasons = pa.repeat("a key is empty.", len(dropped) - len(rows))
            empty_ends.append(block.faults(np.flatnonzero(dropped), reasons))
        bad = np.zeros(len(dropped) if rows is None else len(rows), np.bool_)

        def kept(values: pa.Array) -> pa.Array:
            return values if rows is None else values.take(rows)

        def declared(values: pa.Array, at: int, type: ValueType, spelling: Spelling) -> pa.Array:
            result = read(values, type, spelling)
            if result.null_count > values.null_count:
                unfit = np.flatnonzero(_any_null([result]) & ~_any_null([values]) & ~bad)
                bad[unfit] = True
                reasons = concatenate(
                    f"column {quoted(self.columns.names[at])} holds '",
                    pc.utf8_slice_codeunits(as_text(values.take(unfit)), 0, 80),
                    f"', which is not {EXPECTED[type]}. "
                    + _REMEDIES.get(type, "Correct it, or declare another type."),
                )
                bad_rows.append(block.faults(unfit if rows is None else rows[unfit], reasons))
            return result

        arrays = []
        for end, (keys, key_type) in enumerate(zip(map(kept, ends), plan.key_types)):
            if len(keys) and not self.evidence.keys[end]:
                return None
            if len(keys) and self.evidence.prefixed(end):
                if (keys := self._without_prefix(keys, end)) is None:
                    return None
            if key_type == "string":
                arrays.append(_string_keys(keys))
            elif self._target.declared_key_type(end):
                arrays.append(declared(keys, self.columns.ends[end], key_type, Spelling()))
            else:
                arrays.append(_integer_keys(keys))
        for name, type in plan.properties.items():
            if (at := self.columns.properties.get(name)) is None:
                default = self._target.defaults.get(name, pa.scalar(None, ARROW_TYPES[type]))
                arrays.append(read(pa.repeat(default, len(bad)), type, Spelling()))
                continue
            values, spelling = kept(block.column(at, type in _NUMBERS)), self._spelling(name)
            if self._target.properties is not None:
                values = values if type == "string" else without_missing(values)
                arrays.append(declared(values, at, type, spelling))
            elif name in plan.unseen and fitting_types(values, spelling, self._typed) != ANY_TYPE:
                return None
            else:
                arrays.append(read_exactly(values, type, spelling))
        if any(array is None for array in arrays):
            return None
        names = ["id"] if len(ends) == 1 else ["src", "dst"]
        batch = pa.record_batch(arrays, [*names, *plan.properties])
        return Loaded(batch.filter(pa.array(~bad)) if bad.any() else batch, empty_ends, bad_rows)

    def _keys(self, block: Block, at: int, integers: bool) -> pa.Array:
        """A column of keys, with null for each empty one."""
        keys = block.column(at, integers)
        if keys.type == pa.float64():
            return pc.if_else(pc.is_nan(keys), None, keys)
        if keys.type != TEXT or not block.padded:
            return keys
        keys = pc.ascii_trim(keys, " \t")
        empty = pc.or_(pc.equal(keys, ""), pc.equal(keys, "\\N"))
        return pc.if_else(empty, None, keys) if pc.any(empty).as_py() else keys

    def _without_prefix(self, keys: pa.Array, end: int) -> pa.Array | None:
        """The bare keys, if every one is an id of this end's label."""
        prefix = f"{self._target.ends[end].label}#"
        if keys.type != TEXT or not pc.all(pc.starts_with(keys, prefix)).as_py():
            return None
        length = len(prefix.encode())
        if pc.min(pc.binary_length(keys)).as_py() == length:
            return None
        return pc.binary_replace_slice(keys, 0, length, "")

    def _refuse_float_keys(self, sample: Block) -> None:
        """pandas writes 7 as 7.0 in a column that has gaps; as text, they would be two vertices."""
        for end, at in zip(self._target.ends, self.columns.ends):
            keys = self._keys(sample, at, True).drop_null()
            if end.key_type or keys.type != TEXT or self._typed:
                continue
            floats = keys.filter(pc.ends_with(keys, ".0"))
            if len(floats) and pc.all(pc.match_substring_regex(keys, r"^-?\d+(\.0)?$")).as_py():
                raise Invalid(
                    f"{self._place(at)}: the key {quoted(floats[0].as_py())} could be a number or "
                    f"text. Declare {quoted(end.label)} with the key_type int64 or string."
                )

    def _is_numeric(self, at: int) -> bool:
        values = without_missing(self.source.sample([at]).column(at, True))
        return any(
            read(values, "double", spelling).null_count == values.null_count
            for spelling in (Spelling("."), Spelling(","))
        )

    def _date_order(self, name: str, values: pa.Array) -> DateOrder | None:
        return find_date_order(self._place(self.columns.properties[name]), values)

    def _spelling(self, name: str) -> Spelling:
        return Spelling(self.decimal, self.date_orders.get(name, self._date_order_given))

    def _place(self, at: int) -> str:
        return f"{self.source.file.title}, column {quoted(self.columns.names[at])}"


def _any_null(columns: list[pa.Array]) -> Array:
    masks = [np.asarray(column.is_null()) for column in columns if column.null_count]
    return reduce(np.logical_or, masks, np.zeros(len(columns[0]), np.bool_))


def _integer_keys(keys: pa.Array) -> pa.Array | None:
    numbers = plain_integers(keys) if keys.type == TEXT else read(keys, "int64", Spelling())
    return None if numbers.null_count else numbers


def _string_keys(keys: pa.Array) -> pa.Array:
    if keys.type == pa.float64():
        return pc.coalesce(as_text(read(keys, "int64", Spelling())), as_text(keys))
    return as_text(keys)
