"""Explains a result: a shortest path over the edges that the run behind it saw."""

import threading
from functools import lru_cache

from sqlmodel import select

from graphmill.algorithms.explanations import Explainer, Explanation
from graphmill.catalog.lookup import get_graph, get_table
from graphmill.catalog.models import RunRecord
from graphmill.errors import Gone, Invalid
from graphmill.jobs.algorithms import AlgorithmJob
from graphmill.jobs.spark import require_explainable
from graphmill.query.ids import full_id, labels_of
from graphmill.tables.folders import FrozenTable
from graphmill.tables.store import Store, manifest_under, served_manifest

# What an erasure leaves in a run's record in the place of a vertex.
ERASED = "[erased]"

# Preparing a filtered graph is a pass over its edges, which is done once and one at a time.
_preparing = threading.Lock()


class ResultExplanation(Explanation):
    version: int
    run_id: str


def explain_result(
    store: Store, graph: str, name: str, source: str, target: str, version: int | None = None
) -> ResultExplanation:
    with store.catalog.read() as session:
        table = get_table(session, get_graph(session, graph).id, name)
        if table.job_id is None:
            raise Invalid(f"'{name}' is not a job's result, so there is no run to explain.")
        manifest = (
            manifest_under(session, table, version) if version else served_manifest(session, table)
        )
        assert manifest.run_id is not None
        labels = labels_of(store.load(session, table, manifest.version))
    with _preparing:
        explainer = _explainer(store, manifest.run_id, manifest.id)
    found = explainer.explain(full_id(source, labels), full_id(target, labels))
    return ResultExplanation.construct(
        **dict(found), version=manifest.version, run_id=manifest.run_id
    )


@lru_cache(2)
def _explainer(store: Store, run_id: str, manifest: int) -> Explainer:
    """An erasure changes a run's inputs, and gives its result a new manifest."""
    with store.catalog.read() as session:
        run = session.exec(select(RunRecord).where(RunRecord.id == run_id)).one()
    assert run.started_at is not None
    if run.kind != "algorithm":
        raise Invalid(f"Only an algorithm job's result can be explained, not a {run.kind} job's.")
    definition = AlgorithmJob(**run.definition)
    filters = [*definition.vertex_filter.values(), *(each.filter for each in definition.edge_sets)]
    if any(ERASED in (text or "") for text in filters) or any(ERASED in t for t in run.inputs):
        raise Gone(
            "An erasure has removed part of this run's filter, or a table that it read, so the "
            "edges that it saw are no longer known. Run the job again."
        )
    tables = {table["name"]: FrozenTable(**table).open(store.folders) for table in run.inputs}
    require_explainable(store.settings, definition, tables)
    return Explainer(definition, tables, run.started_at)
