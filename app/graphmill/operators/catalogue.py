"""Every operator."""

from typing import Any, Literal

from pydantic import BaseModel, Field, StrictBool, StrictStr

from graphmill.algorithms.tasks import Context, Task, check_task
from graphmill.errors import Invalid
from graphmill.inputs import Number
from graphmill.operators import collecting, filtering, mapping, vertices
from graphmill.operators.algorithms import run_on_frame
from graphmill.operators.combining import aligned, with_ids_as_text
from graphmill.operators.fields import distinctly_named
from graphmill.operators.frames import Frame
from graphmill.operators.pregel import Pregel
from graphmill.operators.steps import Made, Step, TripletStep
from graphmill.operators.variants import by_tag, read_variant
from graphmill.operators.workspace import Workspace
from graphmill.projection.selection import Direction


class RunAlgorithm(TripletStep):
    """The result of any algorithm in the catalogue."""

    op: Literal["algorithm"]
    algorithm: StrictStr = Field(..., description="The name of an algorithm in the catalogue.")
    parameters: dict[str, Any] = Field({}, description="The algorithm's, in camelCase.")
    weight: StrictStr | None = Field(None, description="The numeric column that weighs an edge.")
    default_weight: Number | None = Field(None, description="Stands in for a null weight.")
    direction: Direction = Field("natural", description="How edges are followed.")
    engine: StrictStr | None = Field(None, description="Defaults to the algorithm's first engine.")
    keep_columns: StrictBool = Field(False, description="Give each vertex its own columns too.")

    def compute(self, work: Workspace) -> Frame:
        rows, edges = work.graph(self.edges, self.vertices)
        label = self.edges if isinstance(self.edges, str) else self.edges[0]
        edge_set = self.dict(include={"weight", "default_weight", "direction"}) | {"label": label}
        task = Task(
            **self.dict(include={"algorithm", "parameters", "engine"}), edge_sets=[edge_set]
        )
        if work.is_trial:
            plan = check_task(task, {**work.layouts, label: edges.layout})
            if plan.stable_ids:
                raise Invalid(
                    "A step remembers no earlier run. For stableIds, use an algorithm job."
                )
            work.evaluator.properties.update(plan.uses[label])
            work.revisions.append(plan.revision)
        quiet = Context(work.context.now, work.context.scratch, lambda *_: None)
        answer, work.summaries[self.result] = run_on_frame(task, edges, quiet, rows.ids)
        if not self.keep_columns:
            return answer
        if answer.layout.shape != "vertices":
            raise Invalid(
                f"keep_columns needs a row for each vertex, and {self.algorithm} gives edges."
            )
        kept = with_ids_as_text(aligned(rows, answer.ids))
        return answer.with_columns(
            distinctly_named([*kept.columns.items(), *answer.columns.items()])
        )

    def make(self, work: Workspace) -> list[Made]:
        return [Made(m.name, m.frame, m.indexes, as_stored=True) for m in super().make(work)]


AnyStep = (
    filtering.Subgraph
    | filtering.FilterVertices
    | filtering.FilterEdges
    | filtering.Mask
    | mapping.MapVertices
    | mapping.MapEdges
    | mapping.MapTriplets
    | mapping.ReverseEdges
    | mapping.GroupEdges
    | mapping.Triplets
    | vertices.InDegrees
    | vertices.OutDegrees
    | vertices.Degrees
    | vertices.FromEdges
    | vertices.JoinVertices
    | vertices.InnerJoinVertices
    | vertices.OuterJoinVertices
    | collecting.CollectNeighbors
    | collecting.CollectEdges
    | Pregel
    | RunAlgorithm
)
OPERATORS: dict[str, type[Step]] = by_tag(AnyStep, "op")


class StepInput(BaseModel):
    """A step of any `op`."""

    __root__: AnyStep

    @classmethod
    def validate(cls, value: Any) -> Any:
        return read_variant(OPERATORS, "op", value)


class Operator(BaseModel):
    op: str
    description: str
    step_schema: dict[str, Any] = Field(..., alias="schema", description="The step's JSON Schema.")


def list_operators() -> list[Operator]:
    return [
        Operator(op=op, description=model.__doc__, schema=model.schema())
        for op, model in OPERATORS.items()
    ]
