"""A selection checked against a graph's tables. Every check that needs no rows happens here."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa

from graphmill.datatypes import INT64_MAX, INT64_MIN, KeyType
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.parser import parse
from graphmill.expressions.program import Program, compile_predicate
from graphmill.projection.selection import Direction, EdgeSet, Selection
from graphmill.tables.labels import edge_tables_of
from graphmill.tables.layout import Layout


@dataclass(frozen=True)
class EdgeScope:
    """`direction` allows for the table's own: an undirected table is always followed both ways."""

    chosen: EdgeSet
    direction: Direction
    filter: Program | None
    whole_weights: bool


@dataclass(frozen=True)
class VertexFilter:
    """`fields` has the table and column behind each name in the condition, other than `id`."""

    program: Program
    fields: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Scope:
    """Every row of `vertex_tables` is a vertex. `key_types` has the labels that may occur.

    A result that serves as an edge set may hold any label, and brings in no vertex table.
    """

    edge_sets: list[EdgeScope]
    vertex_tables: list[str]
    vertex_filters: Mapping[str, VertexFilter]
    filtered_tables: list[str]
    key_types: Mapping[str, KeyType]

    @property
    def weighted(self) -> bool:
        return any(each.chosen.weight is not None for each in self.edge_sets)

    @property
    def whole_weights(self) -> bool:
        return all(each.whole_weights for each in self.edge_sets)

    @property
    def uses_now(self) -> bool:
        programs = [each.filter for each in self.edge_sets if each.filter is not None]
        programs += [each.program for each in self.vertex_filters.values()]
        return any(program.uses_now for program in programs)

    @property
    def uses(self) -> dict[str, list[str]]:
        """Every table that is read, with the properties that are needed of it."""
        found: dict[str, set[str]] = {
            name: set() for name in (*self.vertex_tables, *self.filtered_tables)
        }
        for each in self.edge_sets:
            names = found.setdefault(each.chosen.label, set())
            if each.filter is not None:
                names |= each.filter.columns - {"src", "dst"}
            if each.chosen.weight is not None:
                names.add(each.chosen.weight)
        for condition in self.vertex_filters.values():
            for table, column in condition.fields.values():
                found.setdefault(table, set()).add(column)
        return {table: sorted(names) for table, names in sorted(found.items())}

    def check_label(self, label: str, role: str) -> None:
        _check_label(label, role, self.key_types)

    def check_vertex(self, label: str, key: str, role: str) -> None:
        """Refuse a vertex that no data could ever hold."""
        self.check_label(label, role)
        if self.key_types[label] == "int64" and not _is_integer_key(key):
            raise Invalid(
                f"{role} names the key {quoted(key)}, but the keys of '{label}' are 64-bit "
                "integers. Write it in plain digits."
            )


def resolve(selection: Selection, layouts: Mapping[str, Layout], now: datetime) -> Scope:
    by_table = [
        chosen.copy(update={"label": name})
        for chosen in selection.edge_sets
        for name in edge_tables_of(chosen.label, layouts)
    ]
    edge_sets = [_edge_scope(chosen, layouts, now) for chosen in by_table]
    counts = Counter(tuple(chosen) for chosen in by_table)
    for chosen in by_table:
        if counts[tuple(chosen)] > 1:
            raise Invalid(f"Edge set '{chosen.label}' is listed twice. Remove one.")
    read = [layouts[chosen.label] for chosen in by_table]
    key_types = {end.label: end.key_type for layout in read for end in layout.ends}
    tables = sorted(name for name in key_types if name in layouts)
    if any(layout.is_result for layout in read):
        key_types = {end.label: end.key_type for each in layouts.values() for end in each.ends}
    filters = {}
    for label, text in selection.vertex_filter.items():
        _check_label(label, "vertex_filter", key_types)
        filters[label] = _vertex_filter(label, text, layouts, now)
    filtered = sorted(label for label in filters if label in layouts)
    return Scope(edge_sets, tables, filters, filtered, key_types)


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Say which of a job's expressions an error is about."""
    try:
        yield
    except Invalid as error:
        raise Invalid(f"In {subject}: {error}") from None


def _edge_scope(chosen: EdgeSet, layouts: Mapping[str, Layout], now: datetime) -> EdgeScope:
    layout = layouts.get(chosen.label)
    if layout is None or layout.shape != "edges":
        known = [name for name, each in layouts.items() if each.shape == "edges"]
        raise Invalid(f"There is no edge table '{chosen.label}'. {choices(chosen.label, known)}")
    program = None
    if chosen.filter is not None:
        with blaming(f"the filter of edge set '{chosen.label}'"):
            program = compile_predicate(parse(chosen.filter), layout.arrow_types, now)
    direction = chosen.direction if layout.directed else "undirected"
    return EdgeScope(chosen, direction, program, _check_weight(chosen, layout))


def _check_weight(chosen: EdgeSet, layout: Layout) -> bool:
    """Whether every weight is a whole number."""
    if chosen.weight is None:
        if chosen.default_weight is not None:
            raise Invalid(
                f"Edge set '{chosen.label}' has a default_weight but no weight. Name the property "
                "that it stands in for."
            )
        return True
    types = {column.name: column.type for column in layout.columns}
    numeric = [name for name, type in types.items() if type in ("int64", "double")]
    if chosen.weight not in numeric:
        fault = f"is of type {types[chosen.weight]}" if chosen.weight in types else "does not exist"
        raise Invalid(
            f"The weight of edge set '{chosen.label}' must be a numeric property, and "
            f"{quoted(chosen.weight)} {fault}. {choices(chosen.weight, numeric)}"
        )
    return types[chosen.weight] == "int64" and (chosen.default_weight or 0) % 1 == 0


def _vertex_filter(
    label: str, text: str, layouts: Mapping[str, Layout], now: datetime
) -> VertexFilter:
    fields = {
        f"{name}.{column.name}": (name, column.name)
        for name, layout in layouts.items()
        if layout.is_result and layout.shape == "vertices"
        for column in layout.columns
    }
    if label in layouts:
        fields |= {column.name: (label, column.name) for column in layouts[label].columns}
    types = {name: layouts[table].fields[at].arrow_type for name, (table, at) in fields.items()}
    with blaming(f"the vertex_filter of '{label}'"):
        program = compile_predicate(parse(text), types | {"id": pa.large_string()}, now)
    return VertexFilter(program, {name: fields[name] for name in program.columns - {"id"}})


def _check_label(label: str, role: str, known: Mapping[str, KeyType]) -> None:
    if label not in known:
        raise Invalid(
            f"{role} names the label {quoted(label)}, which the edge sets do not connect. "
            f"{choices(label, known)}"
        )


def _is_integer_key(key: str) -> bool:
    try:
        return str(int(key)) == key and INT64_MIN <= int(key) <= INT64_MAX
    except ValueError:
        return False
