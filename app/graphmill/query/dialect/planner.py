"""Turns a query's steps into one lazy stream, and checks every step before any row is read."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from graphmill.datatypes import INT64_MAX
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.syntax import Call, Column, Node
from graphmill.query.conditions import all_of, field_of
from graphmill.query.dialect import moves, predicates, shaping
from graphmill.query.dialect.scans import scan_table, scan_tables
from graphmill.query.dialect.steps import Argument, Step, Word
from graphmill.query.dialect.streams import Condition, Elements, Ids, Scan, Stream, Values, always
from graphmill.query.dialect.view import GraphView
from graphmill.query.edges import OPPOSITE, End
from graphmill.query.ids import full_id, id_array, labels_of
from graphmill.query.ordering import SortKey
from graphmill.tables.labels import edge_tables_of
from graphmill.tables.snapshot import Snapshot

_ENDS: dict[str, tuple[End, ...]] = {"out": ("src",), "in": ("dst",), "both": ("src", "dst")}
_DESCENDING = {"decr": True, "desc": True, "incr": False, "asc": False}


def plan(steps: Sequence[Step], view: GraphView) -> Values:
    return _Planner(steps, view).run()


class _Planner:
    """Each method takes the stream so far and a step, and may take the steps that modify it."""

    def __init__(self, steps: Sequence[Step], view: GraphView) -> None:
        self._steps, self._view, self._current = deque(steps), view, steps[0]
        self._methods: dict[str, Callable[[Stream, Step], Stream]] = {
            **dict.fromkeys([*_ENDS, "outE", "inE", "bothE"], self._move),
            **dict.fromkeys(["outV", "inV"], self._end),
            **dict.fromkeys(["limit", "range"], self._range),
            "hasLabel": self._has_label,
            "has": partial(self._filter, predicates.has_condition),
            "filter": partial(self._filter, predicates.filter_condition),
            "indexQuery": partial(self._filter, predicates.index_condition),
            "fields": self._fields,
            "values": self._values,
            "count": self._count,
            "dedup": self._dedup,
            "groupCount": self._group_count,
            "order": self._order,
        }

    def run(self) -> Values:
        try:
            stream = self._start(self._next())
            while self._steps:
                self._view.deadline.check()
                step = self._next()
                if step.name == "by":
                    raise Invalid("It must follow order(), groupCount() or dedup().")
                if step.name not in self._methods:
                    raise Invalid(f"There is no such step. {choices(step.name, self._methods)}")
                stream = self._methods[step.name](stream, step)
        except Invalid as error:
            step = self._current
            where = f"{quoted(step.name)[1:-1]}() at position {step.position}"
            raise type(error)(f"In {where}: {error}") from None
        return stream if isinstance(stream, Values) else shaping.finished(self._elements(stream))

    def _next(self) -> Step:
        self._current = self._steps.popleft()
        return self._current

    def _next_if(self, name: str) -> Step | None:
        return self._next() if self._steps and self._steps[0].name == name else None

    def _tables(self, step: Step, shape: str) -> list[Snapshot]:
        names = step.names(least=1)
        if shape == "edges":
            found = (table for name in names for table in edge_tables_of(name, self._view.layouts))
            names = list(dict.fromkeys(found))
        return [self._view.table(name, shape) for name in names]

    def _start(self, step: Step) -> Stream:
        view = self._view
        if step.name == "E":
            label = self._next_if("hasLabel")
            tables = view.edge_tables() if label is None else self._tables(label, "edges")
            if step.args:
                return moves.keyed_edges(view, step.edge_keys(), tables)
            return scan_tables(view, "edges", tables)
        if step.name != "V":
            raise Invalid('A traversal starts with V or E, as in g("graph").V("user#7").')
        if step.args:
            return self._keyed_vertices(step)
        if label := self._next_if("hasLabel"):
            return scan_tables(view, "vertices", self._tables(label, "vertices"))
        return scan_tables(view, "vertices", view.vertex_tables(view.vertex_labels))

    def _keyed_vertices(self, step: Step) -> Ids:
        labels = self._bare_key_labels()
        self._current = step
        ids = id_array([id for key in step.keys() for id in self._candidates(key, labels)])
        return Ids(self._view.vertex_labels, lambda: iter([ids]), exist=False)

    def _candidates(self, key: Argument, labels: set[str]) -> list[str]:
        """Where keys are unique in the graph, a bare key is tried with every label."""
        if len(labels) > 1 and "#" not in str(key):
            tables = self._view.vertex_tables(labels)
            if all(table.layout.id_strategy == "KEYS_AS_IDS" for table in tables):
                return [full_id(key, [table.name]) for table in tables]
        return [full_id(key, labels)]

    def _bare_key_labels(self) -> set[str]:
        """The labels that the first `hasLabel` or move allows."""
        for step in self._steps:
            self._current, ends = step, _ENDS.get(step.name.removesuffix("E"))
            if step.name == "hasLabel":
                return set().union(*map(labels_of, self._tables(step, "vertices")))
            if ends and step.args:
                tables = self._tables(step, "edges")
                return set().union(*(labels_of(table, end) for table in tables for end in ends))
            if ends:
                break
        return self._view.vertex_labels

    def _elements(self, stream: Stream) -> Elements:
        if isinstance(stream, Values):
            raise Invalid("Only limit(), range() and count() can follow counts or mixed values.")
        if isinstance(stream, Ids):
            return moves.read_in(self._view, stream, self._view.vertex_tables(stream.labels))
        return stream

    def _of_shape(self, stream: Stream, shape: str | None = None) -> Elements:
        elements = self._elements(stream)
        found = elements.shape if elements.value is None else "values"
        if found == "values" or shape not in (None, found):
            raise Invalid(f"It works on {shape or 'vertices or edges'}, but follows {found}.")
        return elements

    def _ids(self, stream: Stream) -> Ids:
        if isinstance(stream, Ids):
            return stream
        vertices = self._of_shape(stream, "vertices")
        return moves.to_ends(vertices, ["id"] * len(vertices.tables))

    def _move(self, stream: Stream, step: Step) -> Stream:
        tables = self._tables(step, "edges") if step.args else self._view.edge_tables()
        ways = moves.ways_of(tables, _ENDS[step.name.removesuffix("E")])
        edges = moves.to_edges(self._view, self._ids(stream), ways)
        if step.name in _ENDS:
            return moves.to_ends(edges, [OPPOSITE[end] for _, end in ways])
        return edges

    def _end(self, stream: Stream, step: Step) -> Stream:
        step.no_arguments()
        edges = self._of_shape(stream, "edges")
        return moves.to_ends(edges, ["dst" if step.name == "inV" else "src"] * len(edges.tables))

    def _has_label(self, stream: Stream, step: Step) -> Stream:
        if isinstance(stream, Elements) and stream.shape == "edges":
            return moves.only_tables(self._of_shape(stream), self._tables(step, "edges"))
        return moves.read_in(self._view, self._ids(stream), self._tables(step, "vertices"))

    def _filter(
        self, read: Callable[[Elements, Step], Condition], stream: Stream, step: Step
    ) -> Stream:
        elements = self._of_shape(stream)
        return self._where(elements, read(elements, step))

    def _where(self, elements: Elements, condition: Condition) -> Elements:
        if elements.scan is not None and not _reads_label(node := condition(elements.tables[0])):
            both = all_of([elements.scan.condition, node])
            return self._rescan(elements, replace(elements.scan, condition=both))
        return elements.filtered(self._view, condition)

    def _rescan(self, elements: Elements, scan: Scan) -> Elements:
        found = scan_table(self._view, elements.tables[0], scan)
        return replace(found, shown=elements.shown, value=elements.value)

    def _order(self, stream: Stream, step: Step) -> Stream:
        step.no_arguments()
        elements, keys = self._elements(stream), []
        while by := self._next_if("by"):
            last = by.args[-1] if by.args else None
            way = last.name if isinstance(last, Word) and last.name in _DESCENDING else None
            fields = replace(by, args=by.args[:-1]) if way else by
            if len(fields.args) > 1:
                raise by.takes("a field, and Order.incr or Order.decr")
            field = self._by_field(elements, fields) or elements.id_fields[0]
            keys.append(SortKey(field, _DESCENDING[way or "asc"]))
        keys = keys or [SortKey(self._by_field(elements, None) or elements.id_fields[0])]
        if elements.scan is not None and all(key.field != "label" for key in keys):
            return self._rescan(elements, replace(elements.scan, order=tuple(keys)))
        return shaping.ordered(self._view, elements, keys)

    def _by_field(self, elements: Elements, by: Step | None) -> str | None:
        """The field that a `by` names, or else the one that tells the elements apart, if any."""
        if by is not None and by.args:
            name: str | None = self._of_shape(elements).field(by.names(1, 1)[0])
        else:
            name = elements.value or ("id" if elements.shape == "vertices" else None)
        for table in elements.tables:
            if name in table.fields:
                field_of(table, name)
        return name

    def _dedup(self, stream: Stream, step: Step) -> Stream:
        step.no_arguments()
        elements = self._elements(stream)
        return shaping.distinct(elements, self._by_field(elements, self._next_if("by")))

    def _group_count(self, stream: Stream, step: Step) -> Stream:
        step.no_arguments()
        elements = self._elements(stream)
        field = self._by_field(elements, self._next_if("by"))
        if field is None:
            raise Invalid('Edges are grouped by a field, as in groupCount().by("dst").')
        return shaping.group_counts(elements, field)

    def _range(self, stream: Stream, step: Step) -> Stream:
        start, stop = [0, *step.integers(1)] if step.name == "limit" else step.integers(2)
        stop = INT64_MAX if stop == -1 else stop
        if not 0 <= start <= stop:
            raise step.takes("a start from 0 up, and a stop that is no less, or -1 for the end")
        if isinstance(stream, Values):
            return shaping.sliced_values(stream, start, stop)
        return shaping.sliced(self._elements(stream), start, stop)

    def _count(self, stream: Stream, step: Step) -> Stream:
        step.no_arguments()
        return shaping.counted(stream if isinstance(stream, Values) else self._elements(stream))

    def _fields(self, stream: Stream, step: Step) -> Stream:
        elements = self._of_shape(stream)
        return shaping.showing(elements, list(map(elements.field, step.names(least=1))))

    def _values(self, stream: Stream, step: Step) -> Stream:
        elements = self._of_shape(stream)
        every = (column.name for table in elements.tables for column in table.layout.columns)
        fields = list(dict.fromkeys(map(elements.field, step.names() or every)))
        if len(fields) != 1:
            return shaping.field_values(elements, fields)
        present = always(predicates.is_present(fields[0]))
        return replace(self._where(elements, present), value=fields[0])


def _reads_label(node: Node) -> bool:
    """No table stores `label`, so the selection engine cannot test it."""
    return any(map(_reads_label, node.args)) if isinstance(node, Call) else node == Column("label")
