"""Finds the results into which a job may have copied an erased vertex's data, out of reach.

A row of an algorithm's result is about the vertices that it names. Rules and expressions can put
any value in any row, and nothing records whose it was.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from sqlmodel import Session, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import jobs_of, tables_of
from graphmill.catalog.models import Manifest, RunRecord
from graphmill.jobs.explaining import ERASED
from graphmill.jobs.pipelines import jobs_in_order
from graphmill.jobs.triggers import trigger
from graphmill.rules.program import read_program
from graphmill.tables.folders import Folders
from graphmill.tables.layout import Layout
from graphmill.tables.store import find_served


@dataclass(frozen=True)
class Origin:
    """The segments that a result was made from. `partial` says that some are no longer known.

    A job that `computes` has rules or expressions. One that `carries` passes on columns as it
    finds them, each in a row about the same vertices.
    """

    kind: str
    inputs: list[str]
    partial: bool
    computes: bool
    carries: bool

    @classmethod
    def of(cls, run: RunRecord) -> "Origin":
        steps = run.definition.get("steps", ())
        return cls(
            run.kind,
            [each for read in run.inputs for each in read["segments"]],
            any(ERASED in read for read in run.inputs),
            run.kind == "rules" or any(s.get("columns") or s["op"] == "pregel" for s in steps),
            bool(steps) or any("." in name for name in run.definition.get("include", ())),
        )


# A result that is kept only as an input may have been made from anything.
_UNKNOWN = Origin("rules", [], partial=True, computes=True, carries=True)


def find_untraceable(
    origins: Mapping[str, Origin],
    cleared: Mapping[str, str],
    layouts: Mapping[str, Layout],
    folders: Folders,
) -> set[str]:
    """The results that must go, by their segments' names before the erasure.

    `cleared` has what takes each segment's place. `origins` lists the oldest first.
    """
    held, untraceable = {name for name, new in cleared.items() if new != name}, set[str]()
    if not held:
        return untraceable
    lost = {name: _UNKNOWN for name in layouts if layouts[name].is_result and name not in origins}
    for name, origin in {**lost, **origins}.items():
        if name not in cleared or not (origin.partial or held.intersection(origin.inputs)):
            continue
        held.add(name)
        layout, values = layouts[name], list[pa.Array]()
        if origin.computes or (origin.carries and untraceable.intersection(origin.inputs)):
            columns = folders.open_segment(cleared[name]).columns
            plain = (columns[each.name] for each in layout.columns if each.type != "id")
            values = [each for column in plain for each in _values_in(column, origin.kind)]
        # Where the inputs are not known, any vertex of the graph will do.
        sources = cleared if origin.partial else [name, *origin.inputs]
        known = [cleared[each] for each in sources if each in cleared]
        if layout.shape == "rows" or not all(_are_ids(each, known, folders) for each in values):
            untraceable.add(name)
    return untraceable


def origins_of(session: Session, graph_id: int) -> dict[str, Origin]:
    """For the segment of each kept result, in the order in which they were made."""
    query = select(Manifest, RunRecord).where(
        Manifest.run_id == RunRecord.id, RunRecord.graph_id == graph_id
    )
    return {
        name: Origin.of(run)
        for manifest, run in session.exec(query.order_by(RunRecord.finished_at))
        if manifest.layout is not None
        for name in manifest.segments
    }


def recompute(
    transaction: Transaction, graph_id: int, emptied: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The jobs of these tables that are queued, and those that are paused or lack an input."""
    tables, queued, waiting = tables_of(transaction, graph_id), [], []
    owners = {tables[name].job_id for name in emptied}
    for job in jobs_in_order(transaction, graph_id):
        if job.id not in owners:
            continue
        if job.definition["paused"] or not all(
            find_served(transaction, tables[name]) for name in job.uses
        ):
            waiting.append(job.name)
        else:
            trigger(transaction, job, "upstream")
            queued.append(job.name)
    return queued, waiting


def bound_files(session: Session, graph_id: int) -> list[str]:
    """The files that the graph's rules read."""
    return sorted(
        {
            binding.source
            for job in jobs_of(session, graph_id).values()
            if job.definition["kind"] == "rules"
            for binding in read_program(job.definition["program"]).bindings.values()
            if binding.is_file
        }
    )


def _values_in(column: pa.Array, kind: str) -> Iterator[pa.Array]:
    """A transform's struct is about the vertices that it names, and goes with them."""
    if pa.types.is_large_list(column.type):
        yield from _values_in(column.flatten(), kind)
    elif pa.types.is_struct(column.type):
        members = dict(zip((member.name for member in column.type), column.flatten()))
        ids = members.keys() & {"id", "src", "dst"} if kind == "transform" else set()
        for name in ids or members:
            yield from _values_in(members[name], kind)
    elif column.null_count < len(column):
        yield column.drop_null()


def _are_ids(values: pa.Array, segments: Sequence[str], folders: Folders) -> bool:
    """Whether each value is a vertex of one of the segments."""
    found = np.zeros(len(values), np.bool_)
    for name in segments if values.type == pa.large_string() else ():
        found |= folders.open_segment(name).keys.find(values) >= 0
    return bool(found.all())
