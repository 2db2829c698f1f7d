"""A task is an algorithm over a selection of a graph. This checks, estimates and runs one."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from pydantic import BaseModel, Field, StrictStr, ValidationError

from graphmill.algorithms.catalogue import find_algorithm
from graphmill.algorithms.declaration import SPARK, AnyAlgorithm, Context, Parameters
from graphmill.algorithms.estimates import Estimate, estimate
from graphmill.algorithms.includes import MAX_INCLUDED, Included, find_included, with_included
from graphmill.algorithms.results import empty_answer, result_segment
from graphmill.algorithms.stable_ids import EntityCounts, wants_stable_ids, with_entity_ids
from graphmill.engines.spark.streaming import project_by_segment
from graphmill.errors import Invalid, choices, quoted
from graphmill.projection.building import project
from graphmill.projection.census import Census, take_census
from graphmill.projection.scope import Scope, resolve
from graphmill.projection.selection import Selection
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
    include: list[StrictStr] = Field(
        default_factory=list,
        max_items=MAX_INCLUDED,
        description="Vertex properties for the result to carry: `property`, or `table.column`.",
    )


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
    revision: str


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
    included: list[Included]

    @property
    def own_layout(self) -> Layout:
        """The result's layout, less what is added to the algorithm's answer."""
        columns = self.algorithm.columns(self.parameters, self.scope)
        return Layout(shape=self.algorithm.shape, columns=tuple(columns))

    @property
    def layout(self) -> Layout:
        own = self.own_layout
        entity = [ENTITY_ID] if wants_stable_ids(self.parameters) else []
        added = [column for each in self.included for column in each.columns(own.shape).values()]
        return Layout(shape=own.shape, columns=(*own.columns, *entity, *added))

    @property
    def uses(self) -> dict[str, list[str]]:
        uses = self.scope.uses
        for each in self.included:
            for table in each.tables:
                uses[table] = sorted({*uses.get(table, ()), each.stored})
        return uses


def check_task(task: Task, layouts: Mapping[str, Layout]) -> Plan:
    """Raise `Invalid` for all that can be known to be wrong from the graph's tables alone."""
    bound = _bind(task, layouts, datetime.now(timezone.utc))
    bound.parameters.check(bound.scope)
    _refuse_clashes(bound.layout)
    stable_ids = wants_stable_ids(bound.parameters)
    counts = EntityCounts().dict() if stable_ids else {}
    return Plan(
        uses=bound.uses,
        layout=bound.layout,
        engine=bound.engine,
        parameters=bound.parameters.dict(by_alias=True),
        uses_now=bound.scope.uses_now,
        blank_summary=_summary(Census(), bound.algorithm.summary()) | counts,
        stable_ids=stable_ids,
        revision=bound.algorithm.revision,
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
    graph = (project_by_segment if bound.engine == SPARK else project)(bound.scope, tables)
    census = take_census(graph)
    if graph.vertex_count:
        answer = bound.algorithm.run(graph, bound.parameters, bound.engine, context)
    else:
        answer = empty_answer(graph.keys, bound.own_layout, bound.algorithm.summary())
    context.stage("index", 0.85)
    segment = result_segment(answer, bound.own_layout)
    summary = _summary(census, answer.summary)
    next_entity_id = None
    if wants_stable_ids(bound.parameters):
        named = with_entity_ids(segment, layout, context.previous, context.next_entity_id)
        segment, next_entity_id = named.segment, named.next_entity_id
        summary |= named.counts.dict()
    segment = with_included(segment, layout, bound.included, tables)
    return Outcome(segment, layout, summary, next_entity_id)


def _refuse_clashes(layout: Layout) -> None:
    names = ["label", *layout.id_fields, *(column.name for column in layout.columns)]
    for name in (name for place, name in enumerate(names) if name in names[:place]):
        raise Invalid(
            f"include would give the result two columns named '{name}'. List each property once, "
            "and write one that clashes as table.column, which gives the column table_column."
        )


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
    scope = resolve(task, layouts, now)
    included = [find_included(name, scope, layouts) for name in task.include]
    return BoundTask(algorithm, parameters, task.engine or engines[0], scope, included)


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
