"""Turn the blocks of one file into batches of a table, and gather what they show about types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, RESERVED_COLUMNS, KeyType, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.columns import assign_columns
from graphmill.formats.inference import (
    ANY_TYPE,
    find_date_order,
    find_decimal,
    fitting_types,
    read_exactly,
    serial_date_type,
    types_holding,
    why_text,
)
from graphmill.formats.keys import (
    integer_keys,
    keys_in,
    odd_key,
    refuse_formatted,
    refuse_rounded,
    shared_label,
    string_keys,
    without_prefix,
)
from graphmill.formats.options import DateOrder, ReadOptions, Target
from graphmill.formats.sources import Block, Faults, Source
from graphmill.formats.values import EXPECTED, TEXT, Spelling, read, without_missing
from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array

_NUMBERS = ("int64", "double")
_DIRECTIONS = {"directed", "undirected"}
_REMEDIES = {
    "double": "Correct it, or set decimal=.",
    **dict.fromkeys(("date", "timestamp"), "Correct it, or set date_order= or serial_dates=true."),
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
        self.source, self._target, self._options = source, target, options
        self._typed = source.layout.typed
        self.columns = assign_columns(source, target, options)
        sample = source.sample(self.columns.used)
        self._key_notes = list(self._check_keys(sample))
        self.undirected = source.layout.undirected or self._directions(sample) == {"undirected"}
        texts = {
            name: values
            for name, at in self.columns.properties.items()
            if (values := sample.column(at, True)).type == TEXT
        }
        declared = self.columns.types if target.properties is None else target.properties
        guess = target.properties is None and not self._typed
        self._inferred = {
            name: sample.column(at, True)
            for name, at in self.columns.properties.items()
            if guess and name not in declared
        }
        numbers = [
            (self._place(self.columns.properties[name]), values, name in declared)
            for name, values in texts.items()
            if name in self._inferred or declared.get(name) in _NUMBERS
        ]
        in_sheet = source.layout.format == "xlsx"
        separator = None if in_sheet else source.layout.separator
        self.decimal = options.decimal or find_decimal(numbers, separator)
        if in_sheet and self.decimal == "," and not options.decimal:
            raise Invalid(
                f"{source.file.title} has text that looks like numbers with commas. Name their "
                "decimal mark with decimal=. or decimal=,"
            )
        self.date_orders = {
            name: order
            for name, values in texts.items()
            if name in self._inferred or declared.get(name) in ("date", "timestamp")
            if (order := options.date_order or self._date_order(name, values))
        }
        self.columns = replace(self.columns, types=self.columns.types | dict(self._serial_dates()))
        self.evidence = self.survey(sample)

    def survey(self, block: Block) -> Evidence:
        ends = [keys_in(block, at, True) for at in self.columns.ends]
        keep = pa.array(~_any_null(ends))
        evidence = Evidence([set() for _ in ends])
        for end, keys in enumerate(ends if keep.true_count else ()):
            keys = keys.filter(keep)
            bare = without_prefix(keys, self._target.ends[end].label)
            integers = integer_keys(keys if bare is None else bare) is not None
            if not integers and not self._target.declared_key_type(end):
                refuse_rounded(self._place(self.columns.ends[end]), keys)
                if not self._typed:
                    refuse_formatted(self._place(self.columns.ends[end]), keys)
            evidence.keys[end].add(KeyForm(bare is not None, integers))
        if self._target.properties is None:
            for name, at in self.columns.properties.items():
                if stated := self.columns.types.get(name):
                    evidence.types[name] = types_holding(stated)
                    continue
                values = block.column(at, True).filter(keep)
                evidence.types[name] = fitting_types(values, self._spelling(name), self._typed)
        return evidence

    def load(self, block: Block, plan: Plan) -> Loaded | None:
        """The block's rows, or None if they contradict what was inferred."""
        ends = [
            keys_in(block, at, type == "int64")
            for at, type in zip(self.columns.ends, plan.key_types)
        ]
        if self._directions(block) - {"undirected" if self.undirected else "directed"}:
            raise Invalid(
                f"{self.source.file.title} has both directed and undirected edges, but a table "
                "has one kind. Set directed=true or directed=false."
            )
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
                if (keys := without_prefix(keys, self._target.ends[end].label)) is None:
                    return None
            if key_type == "string":
                arrays.append(string_keys(keys))
            elif self._target.declared_key_type(end):
                arrays.append(declared(keys, self.columns.ends[end], key_type, Spelling()))
            else:
                arrays.append(integer_keys(keys))
        for name, type in plan.properties.items():
            if (at := self.columns.properties.get(name)) is None:
                default = self._target.defaults.get(name, pa.scalar(None, ARROW_TYPES[type]))
                arrays.append(read(pa.repeat(default, len(bad)), type, Spelling()))
                continue
            values, spelling = kept(block.column(at, type in _NUMBERS)), self._spelling(name)
            if self._target.properties is not None or name in self.columns.types:
                values = values if type == "string" else without_missing(values)
                arrays.append(declared(values, at, type, spelling))
            elif name in plan.unseen and fitting_types(values, spelling, self._typed) != ANY_TYPE:
                return None
            elif self._typed and values.type == TEXT and type != "string":
                if type not in fitting_types(values, spelling, typed=True):
                    return None
                arrays.append(pa.nulls(len(values), ARROW_TYPES[type]))
            else:
                arrays.append(read_exactly(values, type, spelling))
        if any(array is None for array in arrays):
            return None
        names = ["id"] if len(ends) == 1 else ["src", "dst"]
        batch = pa.record_batch(arrays, [*names, *plan.properties])
        return Loaded(batch.filter(pa.array(~bad)) if bad.any() else batch, empty_ends, bad_rows)

    def notes(self, types: Mapping[str, ValueType]) -> Iterator[str]:
        """What the sample shows that the user may not expect of a table with these types."""
        yield from self._key_notes
        for name, values in self._inferred.items():
            if types[name] == "string" and (cause := why_text(values, self._spelling(name))):
                yield f"Column {quoted(name)} is text, since {cause}"

    def _check_keys(self, sample: Block) -> Iterator[str]:
        """Refuses keys that can be read two ways, and gives notes on those that may surprise."""
        strangers = []
        for role, end, at in zip(("source", "target"), self._target.ends, self.columns.ends):
            keys, name = keys_in(sample, at, True).drop_null(), self.columns.names[at]
            if not end.key_type and (odd := odd_key(keys)):
                yield f"Keys in {quoted(name)} are text because of {quoted(odd)}."
            label = shared_label(keys) if name in RESERVED_COLUMNS else None
            if label not in (None, end.label):
                strangers.append(f"{role}={label}")
                yield f"The keys keep their '{label}#', since their label is '{end.label}'."
        if strangers and self._target.labels_guessed:
            raise Invalid(
                f"{self.source.file.title} has ids that name their labels, as an export does. Set "
                f"{' and '.join(strangers)}, or name other labels to keep the ids as keys."
            )

    def _serial_dates(self) -> Iterator[tuple[str, ValueType]]:
        wanted = self._options.serial_dates
        for name, values in self._inferred.items() if wanted is not False else ():
            if type := serial_date_type(name, values, self._spelling(name)):
                if wanted is None:
                    first = without_missing(values).drop_null()[0].as_py()
                    raise Invalid(
                        f"{self._place(self.columns.properties[name])}: {quoted(first)} could be a "
                        "number or a spreadsheet's date. Set serial_dates=true or "
                        "serial_dates=false."
                    )
                yield name, type

    def _directions(self, block: Block) -> set[str]:
        """What the rows say of their own direction, as Gephi's and GraphML's do."""
        if self.columns.direction is None or self._target.directed is not None:
            return set()
        words = pc.unique(as_text(block.column(self.columns.direction, False)))
        return set(pc.unique(pc.ascii_lower(words))[:100].to_pylist()) & _DIRECTIONS

    def _date_order(self, name: str, values: pa.Array) -> DateOrder | None:
        return find_date_order(self._place(self.columns.properties[name]), values)

    def _spelling(self, name: str) -> Spelling:
        order = self.date_orders.get(name, self._options.date_order)
        return Spelling(self.decimal, order, bool(self._options.serial_dates))

    def _place(self, at: int) -> str:
        return f"{self.source.file.title}, column {quoted(self.columns.names[at])}"


def _any_null(columns: list[pa.Array]) -> Array:
    masks = [np.asarray(column.is_null()) for column in columns if column.null_count]
    return reduce(np.logical_or, masks, np.zeros(len(columns[0]), np.bool_))
