"""Checking that Graphmill and a baseline gave the same answer for every vertex."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.baselines.script import COLUMNS
from benchmarks.workloads import Workload

SAME = "same"
UNCHECKED = "not checked"
_SCORE_TOLERANCE = 1e-9


def from_sqlite(database: Path, algorithm: str, workload: Workload) -> pa.Table:
    """The script's table, in the form of Graphmill's export."""
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute(f"SELECT * FROM {algorithm}").fetchall()
    columns = [pa.array([row[place] for row in rows]) for place in (0, 1)]
    return with_labels(pa.table(columns, names=["id", COLUMNS[algorithm]]), workload)


def with_labels(table: pa.Table, workload: Workload) -> pa.Table:
    """Baselines leave the label out of their ids where there is only one. Put it back."""
    if len(workload.labels) > 1:
        return table
    for place, name in enumerate(table.column_names):
        if name in ("id", "component_id"):
            keys = table[name].cast(pa.string())
            ids = pc.binary_join_element_wise(workload.labels[0], keys, "#")
            table = table.set_column(place, name, ids)
    return table


def compare(actual: pa.Table, expected: pa.Table) -> str:
    """`SAME`, or else what differs. Row order, and further columns in `actual`, do not matter."""
    column = expected.column_names[1]
    if not {"id", column} <= set(actual.column_names):
        return f"columns {actual.column_names} lack id or {column}"
    if len(actual) != len(expected):
        return f"{len(actual):,} rows, not {len(expected):,}"
    ids = actual["id"].cast(pa.string())
    found = actual[column].cast(expected[column].type)
    # Both sides usually come in id order, which spares a hash join of millions of strings.
    if not ids.equals(expected["id"]):
        places = pc.index_in(expected["id"], value_set=ids.combine_chunks())
        if places.null_count:
            return f"no row for {expected['id'].filter(places.is_null())[0]}"
        found = found.take(places)

    wanted = expected[column]
    if column == "score":
        agree = np.isclose(found.to_numpy(), wanted.to_numpy(), rtol=_SCORE_TOLERANCE, atol=0)
    else:
        both_null = pc.and_(found.is_null(), wanted.is_null())
        agree = pc.or_(pc.equal(found, wanted).fill_null(False), both_null).to_numpy()
    if agree.all():
        return SAME
    at = int(agree.argmin())
    return (
        f"{column} differs in {np.count_nonzero(~agree):,} rows: "
        f"{expected['id'][at]} has {found[at]}, not {wanted[at]}"
    )


def worst(*verdicts: str) -> str:
    """The first difference, if there is one; `SAME` only if everything was checked."""
    return min(verdicts, key=lambda verdict: (verdict == SAME, verdict == UNCHECKED))
