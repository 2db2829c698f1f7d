"""`@output`: the table that a predicate is published as."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from graphmill.errors import quoted
from graphmill.inputs import Name
from graphmill.operators.frames import Frame
from graphmill.parallel import Array
from graphmill.rules import kinds
from graphmill.rules.aggregates import Gathering
from graphmill.rules.bindings import Binding
from graphmill.rules.graph_functions import Analysis
from graphmill.rules.kinds import UNKNOWN, VERTEX, Kind, describe
from graphmill.rules.ordering import reordered, sort_rows
from graphmill.rules.program import Output, Program
from graphmill.rules.values import NULL, Values
from graphmill.tables.layout import Column, Layout

_COLUMN_NAME = re.compile(r"[^\W\d]\w{0,99}")
_ID_FIELDS = {"vertices": ("id",), "edges": ("src", "dst"), "rows": ()}


def keyed_predicates(program: Program, layouts: Mapping[str, Layout]) -> set[str]:
    """Predicates that are sure to have at most one fact for each first argument."""
    keyed, clauses = set(), defaultdict(list)
    for stratum in program.strata:
        for clause in stratum.clauses:
            clauses[clause.head.predicate].append(clause)
        for name in stratum.predicates:
            source, merge = program.sources.get(name), program.merges.get(name)
            if isinstance(source, Binding):
                sure = not source.is_file and source.fields(layouts)[0] == "id"
                sure = sure and layouts[source.source].shape == "vertices"
            elif isinstance(source, Analysis):
                sure = source.columns[0] == "id"
            elif source is not None:
                sure = isinstance(source, Gathering) and source.width == 1
            else:
                own = clauses[name]
                first, *others = own[0].head.variables
                sure = not others or (len(others) == 1 and bool(merge and merge.position == 1))
                atoms = [(atom.predicate in keyed, atom.variables[0]) for atom in own[0].atoms]
                sure |= len(own) == 1 and set(atoms) == {(True, first)}
            if sure:
                keyed.add(name)
    return keyed


def output_layout(output: Output, given: Sequence[Kind], keyed: bool) -> Layout:
    """Facts about one vertex, or about two, make a table that is looked up by those."""
    try:
        Name.check(output.predicate)
    except ValueError as error:
        raise output.at.error(f"{error}.") from None
    names, vertices = list(output.names), [kind == VERTEX for kind in given]
    if not output.named and vertices[:2] == [True, True]:
        names[:2] = "src", "dst"
    elif not output.named and keyed and vertices[0] and sum(vertices) == 1:
        names[0] = "id"
    shape = next(shape for shape, ids in _ID_FIELDS.items() if tuple(names[: len(ids)]) == ids)
    ends = len(_ID_FIELDS[shape])
    for place, (name, kind) in enumerate(zip(names, given)):
        if place < ends and kind not in (VERTEX, UNKNOWN):
            shape, ends = "rows", 0
        reserved = name == "label" or (ends and name in ("id", "src", "dst") and place >= ends)
        if reserved or name in names[:place] or not _COLUMN_NAME.fullmatch(name):
            raise output.at.error(
                f"{quoted(name)} cannot name this {describe(kind)} column. Give each column a name "
                "of its own in letters, digits and '_', other than label, and id, src and dst."
            )
    columns = [_column(name, kind) for name, kind in zip(names, given)][ends:]
    if shape == "rows" and not columns[0].is_nested:
        columns[0] = columns[0].copy(update={"indexed": True})
    return Layout(shape=shape, columns=tuple(columns), sorts_numbers=shape == "vertices")


def _column(name: str, kind: Kind) -> Column:
    return (
        Column(name=name, type="id") if kind == VERTEX else Column.of(name, kinds.arrow_type(kind))
    )


def output_frame(
    output: Output, layout: Layout, facts: Sequence[Array], given: Sequence[Kind], values: Values
) -> Frame:
    """The rows are sorted by their columns, from left to right."""
    ends = len(layout.id_fields)
    if any((column == NULL).any() for column in facts[:ends]):
        raise output.at.error("a fact has null for its vertex. Add a condition: not is_null(X).")
    if layout.shape == "rows" or (layout.shape == "edges" and layout.columns):
        order, _ = sort_rows(map(values.ranks, facts, given), len(facts[0]))
        facts = [reordered(column, order) for column in facts]
    fields: dict[str, pa.Array] = {}
    columns = []
    for column, words, kind in zip(layout.fields.values(), facts, given):
        if column.type == "id" and (len(fields) < ends or _are_ids(words, facts[0], layout)):
            fields[column.name] = pa.array(words.astype(np.uint32))
        else:
            fields[column.name] = values.decode(words, kind)
            column = column.copy(update={"type": "string"}) if column.type == "id" else column
        columns.append(column)
    frame = Frame.of(
        layout.copy(update={"columns": tuple(columns[ends:])}), values.vertices, fields
    )
    if len(frame) < len(facts[0]):
        vertex = values.vertices.id_at(int(np.bincount(facts[0]).argmax()))
        raise output.at.error(
            f"{vertex} has several facts, but a table with the column id has one row for each "
            "vertex. Give that column another name."
        )
    return frame


def _are_ids(words: Array, first: Array, layout: Layout) -> bool:
    """A column of ids has no null, and in a vertex table names only vertices that have a row."""
    return bool((np.isin(words, first) if layout.shape == "vertices" else words != NULL).all())
