"""Checks the ids of edges, generates them, and decides whether each label keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import IdStrategy
from graphmill.errors import Conflict, Invalid, quoted
from graphmill.formats.keys import integer_keys, string_keys, trimmed
from graphmill.formats.writing import as_text
from graphmill.graphs.identity import EDGE_ID, strategy_of
from graphmill.imports.options import GraphImportOptions
from graphmill.imports.partitioned.labelled import Labelled
from graphmill.imports.partitioned.numbering import number_ids, repeated
from graphmill.imports.partitioned.stored import Stored
from graphmill.parallel import Array
from graphmill.tables.labels import label_of
from graphmill.tables.snapshot import Snapshot


@dataclass(frozen=True)
class EdgeIds:
    """`kept` has the ids of the labels that keep them."""

    strategies: dict[str, IdStrategy]
    kept: dict[str, pa.Array]
    first_generated: int | None


def identify_edges(
    edges: Mapping[str, Labelled], stored: Stored, options: GraphImportOptions
) -> EdgeIds:
    given = {label: _given(rows) for label, rows in edges.items() if EDGE_ID in rows.names}
    ranks = _ranks(given)
    strategies = {
        label: stored.strategy(
            stored.tables_of("edge", [label]),
            options.retain_edge_ids,
            options.partition_edge_ids,
            "KEYS_AS_IDS" if label in given or options.edge_ids else "UNSTABLE_GENERATED_IDS",
        )
        for label in edges
    }
    keeping = [label for label in edges if strategies[label] != "UNSTABLE_GENERATED_IDS"]
    others = stored.staying("edge") if keeping else []
    others = [table for table in others if strategy_of(table.layout) != "UNSTABLE_GENERATED_IDS"]
    if options.edge_ids == "AUTO_GENERATED":
        first = max(map(_next_id, others), default=0)
        if len(ranks) < len(edges):
            sizes = np.cumsum([len(rows) for rows in edges.values()])
            ranks = dict(zip(edges, np.split(np.arange(sizes[-1]), sizes[:-1])))
        kept = {label: pa.array(ranks[label].astype(np.int64) + first) for label in keeping}
        return EdgeIds(strategies, kept, first)
    for label in sorted({*keeping} - given.keys()):
        raise Invalid(
            f"The edges of '{label}' are to keep their ids, but have none. Give them a column "
            f"named {EDGE_ID}, or set edge_ids=AUTO_GENERATED."
        )
    for table in others:
        keyed = table.layout.id_strategy == "KEYS_AS_IDS"
        own = label_of(table.name, table.layout)
        rivals = [k for k in keeping if k == own or (keyed and strategies[k] == "KEYS_AS_IDS")]
        _refuse_taken(table, [given[label] for label in rivals])
    return EdgeIds(strategies, {label: given[label] for label in keeping}, None)


def _given(rows: Labelled) -> pa.Array:
    ids = trimmed(rows.values(rows.inferred(EDGE_ID, type_default=False)))
    if ids.null_count:
        raise Invalid(
            f"{ids.null_count:,} of the edges of '{rows.label}' have no id. Give each one, or none."
        )
    numbers = integer_keys(ids)
    return string_keys(ids) if numbers is None else numbers


def _ranks(given: Mapping[str, pa.Array]) -> dict[str, Array]:
    """Each id's place among them all. Refuses one that comes twice."""
    distinct, ranks = number_ids([pa.chunked_array([ids]) for ids in given.values()])
    if len(distinct) < sum(map(len, ranks)):
        every = np.concatenate(ranks)
        raise Invalid(
            f"The id {quoted(distinct[every[repeated(every)[0]]].as_py())} is given to two edges. "
            "Ids are unique across labels. To go without, leave their column out with exclude=."
        )
    return dict(zip(given, ranks))


def _stored_ids(table: Snapshot) -> pa.Array:
    return table.column(EDGE_ID, table.scan(0, table.size))


def _next_id(table: Snapshot) -> int:
    if table.fields[EDGE_ID].type != "int64":
        return 0
    highest: int | None = pc.max(_stored_ids(table)).as_py()
    return 0 if highest is None else max(highest + 1, 0)


def _refuse_taken(table: Snapshot, rivals: list[pa.Array]) -> None:
    for ids in rivals:
        old = _stored_ids(table)
        if old.type != ids.type:
            old, ids = as_text(old), as_text(ids)
        if len(shared := old.filter(pc.is_in(old, value_set=ids))):
            raise Conflict(
                f"The id {quoted(shared[0].as_py())} is already an edge of '{table.name}'. Give "
                "the new edge another, or set mode=replace."
            )
