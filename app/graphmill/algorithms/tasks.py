"""A task is an algorithm over a selection of a graph. This checks, estimates and runs one."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field, StrictStr, ValidationError

from graphmill.algorithms.catalogue import find_algorithm
from graphmill.algorithms.declaration import Answer, AnyAlgorithm, Context, Parameters
from graphmill.algorithms.estimates import Estimate, estimate
from graphmill.algorithms.stable_ids import EntityCounts, wants_stable_ids, with_entity_ids
from graphmill.errors import Invalid, choices, quoted
from graphmill.projection.building import project
from graphmill.projection.census import Census, take_census
from graphmill.projection.scope import Scope, resolve
from graphmill.projection.selection import Selection
from graphmill.storage.indexes import column_order
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Layout
from graphmill.tables.lineage import ENTITY_ID
from graphmill.tables.snapshot import Snapshot

__all__ = [
    "Context",
    "Estimate",
    "Outcome",
    "Plan",
    "Task",
    "bind_task",
    "check_task",
    "estimate_task",
    "run_task",
]


class Task(Selection):
    algorithm: StrictStr = Field(description="The name of an algorithm in the catalogue.")
    parameters: dict[str, Any] = Field(
        default_factory=dict, description="The algorithm's parameters, in camelCase."
    )
    engine: StrictStr | None = Field(None, description="Defaults to the algorithm's first engine.")


@dataclass(frozen=True)
class Plan:
    """`uses` has every table that is read, with the properties needed of it.

    `blank_summary` has every field of a run's summary, each with a value of its type.
    """

    uses: dict[str, list[str]]
    layout: Layout
    engine: str
    parameters: dict[str, Any]
    uses_now: bool
    blank_summary: dict[str, Any]
    stable_ids: bool


@dataclass(frozen=True)
class Outcome:
    segment: Segment
    layout: Layout
    summary: dict[str, Any]
    next_entity_id: int | None = None


@dataclass(frozen=True)
class BoundTask:
    """A task whose names have all been looked up."""

    algorithm: AnyAlgorithm
    parameters: Parameters
    engine: str
    scope: Scope

    @property
    def layout(self) -> Layout:
        columns = self.algorithm.columns(self.parameters, self.scope)
        entity = [ENTITY_ID] if wants_stable_ids(self.parameters) else []
        return Layout(shape="vertices", columns=(*columns, *entity))


def check_task(task: Task, layouts: Mapping[str, Layout]) -> Plan:
    """Raise `Invalid` for all that can be known to be wrong from the graph's tables alone."""
    bound = _bind(task, layouts, datetime.now(timezone.utc))
    bound.parameters.check(bound.scope)
    stable_ids = wants_stable_ids(bound.parameters)
    counts = EntityCounts().dict() if stable_ids else {}
    return Plan(
        uses=bound.scope.uses,
        layout=bound.layout,
        engine=bound.engine,
        parameters=bound.parameters.dict(by_alias=True),
        uses_now=bound.scope.uses_now,
        blank_summary=_summary(Census(), bound.algorithm.summary()) | counts,
        stable_ids=stable_ids,
    )


def bind_task(task: Task, tables: Mapping[str, Snapshot], now: datetime) -> BoundTask:
    return _bind(task, {name: table.layout for name, table in tables.items()}, now)


def estimate_task(task: Task, tables: Mapping[str, Snapshot]) -> Estimate:
    bound = bind_task(task, tables, datetime.now(timezone.utc))
    return estimate(bound.algorithm, bound.parameters, bound.engine, bound.scope, tables)


def run_task(task: Task, tables: Mapping[str, Snapshot], context: Context) -> Outcome:
    context.stage("project", 0.0)
    bound = bind_task(task, tables, context.now)
    layout = bound.layout
    graph = project(bound.scope, tables)
    census = take_census(graph)
    if graph.vertex_count:
        answer = bound.algorithm.run(graph, bound.parameters, bound.engine, context)
    else:
        types = {"id": np.uint32, "int64": np.int64, "double": np.float64, "bool": np.bool_}
        nothing = {column.name: np.empty(0, types[column.type]) for column in layout.columns}
        answer = Answer(graph.keys, nothing, bound.algorithm.summary())
    context.stage("index", 0.85)
    columns = {name: pa.array(values) for name, values in answer.columns.items()}
    orders = {
        name: column_order(columns[name]) for name in columns if name in layout.ranked_columns
    }
    segment = Segment(answer.keys, columns, orders=orders)
    summary = _summary(census, answer.summary)
    if not wants_stable_ids(bound.parameters):
        return Outcome(segment, layout, summary)
    named = with_entity_ids(segment, layout, context.previous, context.next_entity_id)
    return Outcome(named.segment, layout, summary | named.counts.dict(), named.next_entity_id)


def _summary(census: Census, own: BaseModel) -> dict[str, Any]:
    return own.dict() | census.dict()


def _bind(task: Task, layouts: Mapping[str, Layout], now: datetime) -> BoundTask:
    algorithm = find_algorithm(task.algorithm)
    parameters = _read_parameters(algorithm, task.parameters)
    for chosen in task.edge_sets:
        if chosen.weight is not None and not algorithm.takes_weights:
            raise Invalid(
                f"{algorithm.name} ignores weights, but edge set '{chosen.label}' has the weight "
                f"{quoted(chosen.weight)}. Remove it, or use it in a filter."
            )
    engines = parameters.engines(algorithm.engines)
    if task.engine is not None and task.engine not in engines:
        how = " with these parameters" if task.engine in algorithm.engines else ""
        raise Invalid(
            f"{algorithm.name} does not run on the engine {quoted(task.engine)}{how}. "
            f"{choices(task.engine, engines)}"
        )
    return BoundTask(algorithm, parameters, task.engine or engines[0], resolve(task, layouts, now))


def _read_parameters(algorithm: AnyAlgorithm, given: Mapping[str, Any]) -> Parameters:
    model: type[Parameters] = algorithm.parameters
    known = [field.alias for field in model.__fields__.values()]
    for name in given:
        if name not in known:
            raise Invalid(
                f"{algorithm.name} has no parameter {quoted(name)}. {choices(name, known)}"
            )
    try:
        return model.parse_obj(given)
    except ValidationError as errors:
        error = errors.errors()[0]
        name = str(error["loc"][0])
        if name not in given:
            raise Invalid(f"{algorithm.name} needs the parameter '{name}'.") from None
        raise Invalid(
            f"The parameter '{name}' of {algorithm.name} cannot be {quoted(given[name])}: "
            f"{error['msg']}."
        ) from None
